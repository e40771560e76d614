// The call tree and the slow calls.

const CALLERS_NAMED = 8;

/** @param {string[]} names Innermost first. */
function withCallers([name, ...callers]) {
  return [name, html("small", {}, callers.map((caller) => `‹ ${caller}`).join(" "))];
}

/** @param {Stacked} item */
function stackText(item) {
  return item.stack.map((frame) => frame.function).join(" ");
}

/** @param {Stacked} item */
function stackList({ stack, stack_complete }) {
  const frames = stack.map((frame) => html("li", { title: frame.file ?? frame.object ?? "" },
    frame.function,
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
  nodes.forEach((node, index) => {
    const flame = (flames[node.parent] ?? root).child(functions[node.function].name, index);
    flame.own = Number(node.self_ns);
    flame.detail =
      `${counted(node.calls, "call")}, total ${asTime(node.total_ns)}, self ${asTime(flame.own)}`;
    if (functions[node.function].throttled) flame.detail += " (throttled)";
    if (functions[node.function].doubtful) flame.detail += " (doubtful)";
    flames.push(flame);
  });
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
    root.children.size > 0 && card("", new FlameGraph("time").show(root, asTime)),
    report.tree.length > 0 && card("", pathsTable(report)),
  ];
}

/** @param {SlowCall} call @param {Report} report @returns {Child[]} */
function slowCallDetails(call, report) {
  const started = report.runs === 1 && Number(report.started_unix_ns);
  /** @type {[string, Child][]} */
  const values = call.parameters?.length
    ? call.parameters.map(({ name, value }) => [name, value])
    : [["Returned", call.result], ...(call.arguments ?? []).map((value, index) =>
      /** @type {[string, Child]} */ ([`arg${index + 1}`, value]))];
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
    causesFigure(call.causes),
    contrastNote(call, report),
    ...waitList(call.waits ?? []),
    !!call.waits?.length && html("h4", {}, "Its stack"),
    stackList(call),
  ];
}

/** @param {Report} report @returns {Child[]} */
function slowSection(report) {
  const { slow_ns, slow_calls, functions } = report, rows = [...functions, ...report.spans];
  if (!slow_ns && !slow_calls.length) return [notRecorded("slow calls", "--slow DURATION")];
  const count = sumOf(rows, (row) => row.slow_calls ?? 0);
  return [
    note(`${counted(count, "call")} took longer than ${asTime(slow_ns)}.`,
      count > slow_calls.length && ` The details of ${asCount(slow_calls.length)} were kept.`,
      rows.some((row) => row.throttled) && " That is partial: throttled rows missed calls."),
    slow_calls.length > 0 && tableWithDetails({
      label: "Slow calls", items: slow_calls, sort: "Took",
      searchText: (call) =>
        [call.name, call.category, call.text, call.thread_name, call.tid, stackText(call)].join(" "),
      columns: [
        { title: "Function", value: (call) => call.name,
          cell: (call) => nameCell([call.name, html("small", {}, call.category)], [
            call.function === null ? tag("span", "Its stack is that of its end")
              : throttledTag(functions[call.function]),
            call.function !== null && !!functions[call.function].costliest_beneath &&
              doubtfulTag(functions[call.function]),
          ]) },
        { title: "Took", unit: asTime, value: (call) => call.duration_ns },
        { title: "Off CPU", unit: asTime, value: (call) => call.off_cpu_ns,
          hint: "Time spent asleep, or waiting for a CPU" },
        causesColumn(slow_calls),
        { title: "At", unit: asClock, value: (call) => call.at_ns },
        { title: "Thread", unit: asId, value: (call) => call.tid },
      ],
    }, (call) => slowCallDetails(call, report), "beside"),
  ];
}
