// Tables of functions, groups, spans and categories, and the details of one row.

/** @param {Row} row */
function rowName(row) {
  return row.key ?? row.name;
}

/** @param {Row} row */
function throttledTag(row) {
  return row.throttled &&
    tag("throttled", "Under --budget, only a part of its calls is counted and timed");
}

/** @param {Row} row */
function doubtfulTag(row) {
  return row.doubtful && tag("doubtful", "The probes may have put its times several times off");
}

/** Null where it is too small to matter.
 * @param {Row} row */
function shownUncertainty(row) {
  return row.median_ns != null && row.uncertainty_ns > row.median_ns / 10 ? row.uncertainty_ns : null;
}

/** @param {Row} row */
function rowTags(row) {
  return [
    doubtfulTag(row),
    throttledTag(row),
    !!row.allocator && tag(row.allocator, "The allocator that this function belongs to"),
    !!row.removed && tag("removed", "It was no longer timed when the run ended"),
    !!row.point && tag("point", "A USDT probe or a line of source: it is counted, and has no time"),
    row.sampled_ns != null &&
      tag("estimate", "It exists only inlined, so it has no calls, and its total is from samples"),
    row.untimed > 0 && tag("untimed", "Some of its returns could not be watched"),
    row.too_short && tag("too short", "Its median is within the probes' own noise"),
    !row.calls && !!row.warmup_calls && tag("warm-up only", "--warmup skipped all of its calls"),
  ];
}

/** A name that gives way to its tags when room is short.
 * @param {Child[]} name @param {Child[]} tags */
function nameCell(name, tags) {
  return html("div", { class: "name" }, html("span", {}, ...name), ...tags);
}

/** @param {Row[]} rows @param {string} title @returns {(Column<Row> | false)[]} */
function rowColumns(rows, title) {
  const timed = rows.filter((row) => row.calls > 0);
  const most = mostOf(timed, (row) => row.histogram.max);
  const least = timed.reduce((low, row) => Math.min(low, row.histogram.min), most);
  const scale = logScale(least / 1.2, most * 1.2 + 1, asTime);
  const severalFiles = new Set(rows.map((row) => row.object)).size > 1;
  return [
    { title, value: rowName, cell: (row) => nameCell([
      rowName(row), severalFiles && html("small", {}, fileName(row.object)),
    ], rowTags(row)) },
    { title: "Calls", unit: asCount, value: (row) => row.calls },
    { title: "Min", unit: asTime, value: (row) => row.min_ns },
    { title: "Median", unit: asTime, value: (row) => row.median_ns },
    rows.some(shownUncertainty) && { title: "±", unit: asTime, value: shownUncertainty,
      hint: "How far the probes may have moved the median, where that is over 10%" },
    { title: "Mean", unit: asTime, value: (row) => row.mean_ns },
    { title: "p90", unit: asTime, value: (row) => row.p90_ns },
    { title: "p99", unit: asTime, value: (row) => row.p99_ns },
    { title: "Max", unit: asTime, value: (row) => row.max_ns },
    { title: "Total", unit: asTime, value: (row) => row.sampled_ns ?? row.total_ns,
      hint: "Time inside it; a recursive stretch counts once" },
    { title: "Self", unit: asTime, value: (row) => row.self_ns,
      hint: "Total, less the time inside other probed functions" },
    rows.some((row) => row.slow_calls) &&
      { title: "Slow", unit: asCount, value: (row) => row.slow_calls },
    rows.some((row) => row.value_sum) &&
      { title: "Value", unit: asAmount, value: (row) => row.value_sum, hint: "The sum of --value" },
    { title: "Share", unit: asPercent, value: (row) => row.percent,
      cell: (row) => meter(row.percent), hint: "Its part of all functions' self time, or all spans'" },
    causesColumn(rows),
    { title: "Spread", cell: (row) => histogramSketch(row.histogram, scale),
      hint: `Time per call, on a logarithmic scale from ${asTime(least)} to ${asTime(most)}` },
  ];
}

/** @param {Row} row @param {Report} report */
function rowFacts(row, report) {
  /** @param {Figure} count */
  const ifAny = (count) => !!count && asCount(count);
  const hasValue = row.value_sum != null, hasRoot = !!report.root;
  const isParallel = Number(row.parallelism) > 1;
  return facts([
    ["Calls per second",
      asAmount(perSecond(row.calls, report.duration_ns - (row.absent_ns ?? 0)))],
    ["Of wall time", asPercent(row.wall_percent)],
    ["Last call", asTime(row.last_ns)],
    ["Uncertainty of the median", row.calls > 0 && `±${asTime(row.uncertainty_ns)}`],
    ["Timed from", !!row.since_ns && asClock(row.since_ns)],
    ["Probes cost", !!row.probe_cost_ns && asTime(row.probe_cost_ns)],
    ["Estimated true calls", row.throttled && asCount(row.estimated_calls)],
    ["Estimated true total", row.throttled && asTime(row.estimated_total_ns)],
    ["Unfinished", ifAny(row.unfinished)],
    ["Untimed", ifAny(row.untimed)],
    ["Skipped as warm-up", ifAny(row.warmup_calls)],
    ["Slow calls", ifAny(row.slow_calls)],
    ["Resolution", row.too_short && asTime(row.resolution_ns)],
    [`Of ${report.root}`, hasRoot && asPercent(row.root_elapsed_percent)],
    ["Calls per loop", hasRoot && asAmount(row.calls_per_loop)],
    ["Time per loop", hasRoot && asTime(row.elapsed_ns_per_loop)],
    ["Threads at once", isParallel && asAmount(row.parallelism)],
    ["Per loop on all threads", isParallel && asTime(row.ns_per_loop)],
    ["Value", hasValue && asAmount(row.value_sum)],
    ["Mean value", hasValue && asAmount(row.value_mean)],
    ["Share of value", hasValue && asPercent(row.value_percent)],
    ["Value per second", hasValue && asAmount(row.value_per_second)],
  ]);
}

/** @param {Share | Target} process */
function isInCgroup({ cgroup }) {
  return !!cgroup && cgroup !== "/";
}

/** @param {Share[]} shares */
function sharesTable(shares) {
  const self = sumOf(shares, (share) => share.self_ns);
  return table({
    label: "Processes", items: shares, sort: "Self",
    searchText: (share) => [share.comm, share.pid, share.cgroup].join(" "),
    columns: [
      { title: "Process", value: (share) => share.comm },
      { title: "PID", unit: asId, value: (share) => share.pid },
      shares.some(isInCgroup) && { title: "Cgroup", value: (share) => share.cgroup },
      { title: "Calls", unit: asCount, value: (share) => share.calls },
      { title: "Total", unit: asTime, value: (share) => share.total_ns },
      { title: "Self", unit: asTime, value: (share) => share.self_ns },
      { title: "Share", unit: asPercent, value: (share) => share.self_ns,
        cell: (share) => meter(percentOf(share.self_ns, self)) },
    ],
  });
}

/** @param {Row} row @param {Report} report @returns {Child[]} */
function rowDetails(row, report) {
  const { categories = [], processes = [], history = [], members = [] } = row;
  return [
    html("h3", { class: "code" }, rowName(row)),
    row.object && note(row.line ? `${row.object}:${row.line}` : row.object),
    rowFacts(row, report),
    causesFigure(row.causes),
    row.costliest_beneath && note("For truer times, leave out (-x) what is called beneath it, " +
      `above all ${row.costliest_beneath.join(", ")}.`),
    sideBySide(
      histogramFigure("Time per call", row.histogram, asTime, "call",
        { median: row.median_ns, p99: row.p99_ns }),
      history.length > 1 && callsFigure(history, report.marks),
      history.length > 1 && latencyFigure(history, report.marks)),
    categories.length > 0 && table({
      label: "Categories", items: categories, sort: "Total",
      columns: rowColumns(categories, "Category"),
    }),
    processes.length > 0 && sharesTable(processes),
    members.length > 0 && note(`Members: ${members.join(", ")}`),
    row.method && note(`Probes: ${row.method}`),
  ];
}

/** @typedef {{sort: string, top: number}} Order */

/** @param {Row[]} rows @param {string} title @param {Report} report @param {Order} order */
function rowsTable(rows, title, report, order) {
  return tableWithDetails({
    label: `${title}s`, items: rows, columns: rowColumns(rows, title), ...order,
    searchText: (row) => `${row.name} ${fileName(row.object)}`,
  }, (row) => rowDetails(row, report));
}
