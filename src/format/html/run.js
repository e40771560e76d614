// The run as a whole: its summary, what it missed, and how it was made.

const COSTLY_PERCENT = 10;

/** @typedef {{reason: string, count: number, advice: string | undefined}} Loss */

/** @param {Report} report @returns {Loss[]} */
function lossesOf(report) {
  const advice = new Map(Object.entries(report.lost_advice ?? {}));
  return Object.entries(report.lost).filter(([, count]) => count > 0)
    .map(([reason, count]) => ({ reason, count, advice: advice.get(reason) }));
}

/** @param {Loss[]} losses */
function lossList(losses) {
  return fill(html("ul"), losses.map(({ reason, count, advice }) => html("li", {},
    html("code", {}, reason), " ", html("strong", {}, asCount(count)), advice && ` – ${advice}`)));
}

/** @param {Report} report */
function titleOf({ targets }) {
  const names = [...new Set(targets.map((target) => target.comm).filter(Boolean))];
  const others = names.length > 3 ? ` and ${names.length - 3} more` : "";
  return names.slice(0, 3).join(", ") + others || "Profile";
}

/** @param {Report} report */
function subtitleOf({ targets, runs, host, started_unix_ns }) {
  return [
    targets.length === 1 ? `PID ${targets[0].pid}` : counted(targets.length, "process", "processes"),
    runs > 1 && `${runs} runs merged`,
    host,
    Number(started_unix_ns) > 0 && asDate(Number(started_unix_ns)).replace(/\.\d+/, ""),
  ].filter(Boolean).join("  ·  ");
}

/** @param {Report} report */
function costTile({ probe_cost_ns, target_cpu_ns, duration_ns }) {
  const percent = percentOf(probe_cost_ns, target_cpu_ns || duration_ns) ?? 0;
  return tile("Probes cost", asPercent(percent),
    target_cpu_ns ? "of the target's CPU" : "of one CPU",
    percent >= COSTLY_PERCENT ? "warning" : "");
}

/** @param {Report} report */
function summaryTiles(report) {
  const { functions, heap, duration_ns } = report;
  const calls = sumOf(functions, (row) => row.calls);
  const called = functions.filter((row) => row.calls > 0);
  const busiest = called.reduce((best, row) => (row.percent > best.percent ? row : best), called[0]);
  const lost = sumOf(lossesOf(report), (loss) => loss.count);
  return html("div", { class: "tiles" },
    tile("Profiled", asClock(duration_ns),
      functions.length ? `${asCount(called.length)} of ${counted(functions.length, "function")} ran`
        : "no functions timed"),
    functions.length > 0 &&
      tile("Calls", asCount(calls), `${asAmount(perSecond(calls, duration_ns))} a second`),
    busiest && tile("Most self time", asPercent(busiest.percent), shownName(busiest.name)),
    hottestTile(report),
    heap && tile("Heap peak", asBytes(heap.peak_bytes),
      `${asBytes(heap.live_bytes)} ${liveLabel(report).toLowerCase()}`),
    (!report.has_samples || report.probe_cost_ns > 0) && costTile(report),
    tile("Lost", asCount(lost), lost ? "see Losses below" : report.may_miss_calls
      ? "but see the warnings" : "nothing was missed",
      lost ? "warning" : ""));
}

/** @param {Finding[]} findings */
function findingsList(findings) {
  return findings.length > 0 && fill(html("dl", { class: "card findings" }), findings.map(
    ({ topic, text, is_command }) => html("div", { "data-topic": topic },
      html("dt", {}, topic), html("dd", {}, is_command ? html("code", {}, text) : text))));
}

/** @param {string[]} warnings */
function warningList(warnings) {
  return warnings.length > 0 && html("div", { class: "alert" },
    fill(html("ul"), warnings.map((warning) => html("li", {}, warning))));
}

/** @param {Report} report @param {Finding[]} findings @returns {Child[]} */
function summarySection(report, findings) {
  const { history = [], functions, warnings, raw } = report;
  const charts = !history.some((point) => point.calls) ? [] : [
    callsFigure(history, report, functions.some((row) => row.throttled)),
    latencyFigure(history, report),
  ];
  return [
    html("h1", {}, titleOf(report)),
    html("p", { class: "subtitle" }, subtitleOf(report)),
    findingsList(findings),
    warningList(warnings),
    summaryTiles(report),
    raw && note("The probes' own cost was left in these times (", html("code", {}, "--raw"), ")."),
    sideBySide(...charts.map((chart) => chart && card("", chart))),
  ];
}

/** @param {Report} report @returns {Child[]} */
function processesSection({ functions }) {
  /** @type {Map<string, Share>} */
  const sums = new Map();
  for (const share of functions.flatMap((row) => row.processes ?? [])) {
    const key = `${share.pid} ${share.comm} ${share.cgroup}`;
    const sum = sums.get(key) ?? { ...share, calls: 0, total_ns: 0, self_ns: 0 };
    sum.calls += Number(share.calls);
    // Totals of functions that call each other overlap; their self times add up to the whole.
    sum.total_ns = sum.self_ns += Number(share.self_ns);
    sums.set(key, sum);
  }
  return [sums.size > 0 && card("", sharesTable([...sums.values()], "Processes"))];
}

/** @param {Report} report @returns {Child[]} */
function lossesSection(report) {
  const losses = lossesOf(report);
  const unfinished = sumOf(report.functions, (row) => row.unfinished);
  return [
    losses.length ? html("div", { class: "alert" }, lossList(losses))
      : note(!report.may_miss_calls ? "Nothing was lost."
        : "No loss was counted, but calls may be missed: see the warnings."),
    unfinished > 0 && note(`${counted(unfinished, "call")} began and had no return in the run: `,
      "unwound, jumped out of, or still running."),
  ];
}

/** @param {Report} report @returns {Child[]} */
function runSection(report) {
  const { options, calibration, targets, marks } = report;
  return [
    sideBySide(
      card("Machine", facts([
        ["Host", report.host], ["Kernel", report.kernel],
        ["CPUs", report.cpus > 0 && asCount(report.cpus)], ["ebprof", report.ebprof_version],
      ])),
      options.length > 0 &&
        card("Options", facts(options.map(({ name, value }) => [name, value || "yes"]))),
      calibration.length > 0 && card("Calibration",
        facts(calibration.map(({ name, ns }) => [name.replace(/_/g, " "), asTime(ns)])))),
    targets.length > 0 && card("", table({
      label: "Targets", items: targets, sort: "Target",
      searched: ({ comm, pid, executable, host, cgroup }) =>
        [comm, pid, executable, report.runs > 1 && host, cgroup],
      columns: [
        { title: "Target", value: (target) => target.comm, cell: (target) => nameCell(
          [target.comm, html("small", {}, target.executable)],
          [target.signal ? tag("killed", `By signal ${target.signal}`)
            : target.exited && tag("exited", "It ended during the run")]) },
        report.runs > 1 && { title: "Host", value: (target) => target.host },
        { title: "PID", unit: asId, value: (target) => target.pid },
        targets.some(isInCgroup) && { title: "Cgroup", value: (target) => target.cgroup },
      ],
    })),
    marks.length > 0 && card("", table({
      label: "Marks", items: marks, sort: "At",
      columns: [
        { title: "Mark", value: (mark) => mark.name },
        { title: "At", unit: asClock, value: (mark) => mark.at_ns },
        !!report.heap && { title: "Live", unit: asBytes, value: (mark) => mark.live_bytes },
      ],
    })),
  ];
}
