// The call tree and the slow calls.

const CALLERS_NAMED = 8;
const STALLS_SHOWN = 2; // After the slowest of a kind.

/** @param {string[]} names Innermost first. */
function withCallers(names) {
  const [name, ...callers] = names.map(shownName);
  return [name, html("small", {}, callers.map((caller) => `‹ ${caller}`).join(" "))];
}

/** @param {Stacked} item */
function stackNames(item) {
  return item.stack.map((frame) => frame.function);
}

/** @param {Stacked} item */
function stackList({ stack, stack_complete }) {
  const frames = stack.map((frame) => html("li",
    { title: frame.file ?? frame.object ?? "", class: frame.object === KERNEL ? "kernel" : "" },
    shownName(frame.function),
    html("small", {},
      frame.file ? `${fileName(frame.file)}:${frame.line}` : fileName(frame.object))));
  return html("div", { class: "stack", tabindex: 0, role: "group", "aria-label": "Stack" },
    fill(html("ol", { start: 0 }), frames),
    !stack_complete && note("The stack is cut short here."));
}

/** Without a tree, each function stands alone with its self time.
 * @param {Report} report */
function timeFlames({ has_tree, tree, functions }) {
  const root = new Flame("all probed functions");
  /** @type {TreeNode[]} */
  const nodes = has_tree ? tree
    : functions.map((row, index) => ({ ...row, parent: -1, function: index }));
  /** @type {Flame[]} */
  const flames = [];
  for (const node of nodes) {
    const { name, object, line } = functions[node.function];
    const flame = (flames[node.parent] ?? root).child(name, `${fileName(object)}:${line}:${name}`);
    flame.own += Number(node.self_ns);
    flame.detail =
      `${counted(node.calls, "call")}, total ${asTime(node.total_ns)}, self ${asTime(flame.own)}`;
    if (functions[node.function].throttled) flame.detail += " (throttled)";
    if (functions[node.function].doubtful) flame.detail += " (doubtful)";
    flames.push(flame);
  }
  return root;
}

/** @param {Report} report */
function pathsTable({ tree, functions }) {
  /** @param {TreeNode} node */
  const path = (node) => {
    const names = [];
    for (; node && names.length <= CALLERS_NAMED; node = tree[node.parent])
      names.push(functions[node.function].name);
    return names;
  };
  return table({
    label: "Paths", items: tree, sort: "Total",
    searched: (node) => [functions[node.function].name, path(node).map(shownName).join(" ‹ ")],
    matchesWith: (node) => tree[node.parent],
    columns: [
      { title: "Path", value: (node) => path(node).join(" ‹ "),
        cell: (node) => nameCell(withCallers(path(node)),
          [doubtfulTag(functions[node.function]), throttledTag(functions[node.function])]) },
      { title: "Calls", unit: asCount, value: (node) => node.calls },
      { title: "Mean", unit: asTime,
        value: (node) => (node.calls ? node.total_ns / node.calls : null) },
      { title: "Total", unit: asTime, value: (node) => node.total_ns },
      { title: "Self", unit: asTime, value: (node) => node.self_ns },
    ],
  });
}

/** @param {Report} report @returns {Child[]} */
function treeSection(report) {
  const root = timeFlames(report);
  return [
    !report.has_tree && notRecorded("which function called which", "--tree"),
    report.has_tree && !report.tree.length && note("No call returned."),
    root.children.size > 0 && card("", new FlameGraph("time", "call-tree.").show(root, asTime)),
    report.tree.length > 0 && card("", pathsTable(report)),
  ];
}

/** @param {SlowCall} call */
function callText({ name, category, duration_ns }) {
  return `${shownName(name)}${category ? `[${category}]` : ""}, of ${asTime(duration_ns)}`;
}

/** Most registers hold no argument, so they are shown only on request.
 * @param {SlowCall} call */
function registerList({ result, arguments: registers = [] }) {
  /** @type {[string, Child][]} */
  const values = registers.map((value, index) => [`arg${index + 1}`, value]);
  return registers.some(Boolean) && html("details", {},
    html("summary", { class: "note" }, "Registers"), facts([...values, ["ret", result]]));
}

/** @param {Stall} stall @param {Report} report @returns {Child[]} */
function stallDetails(stall, report) {
  const call = report.slow_calls[stall.call];
  const around = stall.around.map((place) => callText(report.slow_calls[place])).reverse();
  const started = report.runs === 1 && Number(report.started_unix_ns);
  /** @type {[string, Child][]} */
  const values = (call.parameters ?? []).map(({ name, value }) => [name, value]);
  return [
    html("h3", { class: "code" }, call.name),
    facts([
      ["Took", asTime(call.duration_ns)],
      ["Off the CPU", call.off_cpu_ns != null && asTime(call.off_cpu_ns)],
      ["When", !!started && asDate(started + Number(call.at_ns))],
      ["Process", asId(call.pid)],
      ["Thread", `${call.tid} ${call.thread_name ?? ""}`],
      ["Category", call.category],
      ["Text", call.text],
      ...values,
    ]),
    around.length > 0 && note(`Within ${around.join("; within ")}.`),
    causesFigure(call.causes),
    contrastNote(call, report),
    ...waitList(call.waits ?? []),
    !!call.waits?.length && html("h4", {}, "Its stack"),
    stackList(call),
    !values.length && registerList(call),
  ];
}

/** The slowest of each kind, with the others that share its stack beneath it.
 * @param {Stall[]} stalls @param {Report} report */
function stallsTable(stalls, report) {
  const { slow_calls, functions } = report;
  /** @type {Map<Stall, Stall[]>} */
  const kinds = new Map();
  for (const stall of stalls) {
    if (stall === stalls[stall.kind]) kinds.set(stall, []);
    else kinds.get(stalls[stall.kind])?.push(stall);
  }
  /** @param {Stall} stall */
  const callOf = (stall) => slow_calls[stall.call];
  /** @param {Stall} stall */
  const name = (stall) => {
    const call = callOf(stall), row = call.function === null ? null : functions[call.function];
    const others = kinds.get(stall)?.length ?? 0;
    return nameCell([shownName(call.name), html("small", {}, call.text ?? call.category)], [
      others > 0 && tag(`×${others + 1}`, "So many share this stack", "plain"),
      row ? throttledTag(row) : tag("span", "Its stack is that of its end"),
      !!row?.costliest_beneath && doubtfulTag(row),
    ]);
  };
  const causes = causesColumn(slow_calls);
  return tableWithDetails({
    label: "Slow calls", items: [...kinds.keys()], sort: "Took", id: (stall) => `${stall.call + 1}`,
    searched: (stall) => [stall.call, ...stall.around].map((place) => slow_calls[place]).flatMap(
      ({ name, category, text, thread_name, tid, ...call }) =>
        [name, category, text, thread_name, tid, ...stackNames(call)]),
    parts: { of: (stall) => kinds.get(stall) ?? [], shown: STALLS_SHOWN,
      more: (count) => `${asCount(count)} more with that stack` },
    columns: [
      { title: "Function", value: (stall) => callOf(stall).name, cell: name },
      { title: "Took", unit: asTime, value: (stall) => callOf(stall).duration_ns },
      causes ? { ...causes, value: (stall) => causes.value?.(callOf(stall)),
        cell: (stall) => causes.cell?.(callOf(stall)) }
        : { title: "Off CPU", unit: asTime, value: (stall) => callOf(stall).off_cpu_ns,
          hint: "Time spent asleep, or waiting for a CPU" },
      { title: "At", unit: asClock, value: (stall) => callOf(stall).at_ns },
      { title: "Thread", unit: asId, value: (stall) => callOf(stall).tid },
    ],
  }, (stall) => stallDetails(stall, report));
}

/** @param {Report} report */
function slowAllocatorNote({ heap }) {
  const slow = (heap?.latencies ?? []).filter((row) => row.slow_calls);
  const counts = slow.map((row) =>
    `${asCount(row.slow_calls)} of ${shownName(row.name)}, up to ${asTime(row.max_ns)}`);
  return slow.length > 0 && note(`Slow calls in the allocator: ${counts.join("; ")}. `,
    "Details are kept only of functions that are timed with ", html("code", {}, "-f"), ".");
}

/** @param {Report} report @param {Stall[]} stalls @returns {Child[]} */
function slowSection(report, stalls) {
  const { slow_ns, slow_calls, functions } = report, rows = [...functions, ...report.spans];
  if (!slow_ns && !slow_calls.length) return [notRecorded("slow calls", "--slow DURATION")];
  const count = sumOf(rows, (row) => row.slow_calls ?? 0);
  return [
    rows.length > 0 && note(`${counted(count, "call")} took longer than ${asTime(slow_ns)}.`,
      count > slow_calls.length && ` The details of ${asCount(slow_calls.length)} were kept.`,
      stalls.length < slow_calls.length &&
        ` They are ${counted(stalls.length, "stall")}, since nested calls are slow together.`,
      rows.some((row) => row.throttled) && " That is partial: throttled rows missed calls."),
    slowAllocatorNote(report),
    stalls.length > 0 && stallsTable(stalls, report),
  ];
}
