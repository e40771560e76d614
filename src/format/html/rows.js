// Tables of functions, groups, spans and categories, and the details of one row.

const CATEGORIES_SHOWN = 5;
const IDLE_NAMED = 5;

/** @param {Row} row */
function rowName(row) {
  return row.key ?? row.name;
}

/** @param {Row} row */
function throttledTag(row) {
  return row.throttled &&
    tag("throttled", "Under --budget, only a part of its calls is counted and timed", "throttled");
}

/** @param {Row} row */
function doubtfulTag(row) {
  return row.doubtful &&
    tag("doubtful", "The probes may have put its times several times off", "doubtful");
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

/** Nothing for a point, whose calls take no time.
 * @param {string} title @param {(row: Row) => Figure} time @returns {Column<Row>} */
function timeColumn(title, time) {
  return { title, unit: asTime, value: (row) => (row.point ? null : time(row)) };
}

/** Rows show their file only where that tells them apart.
 * @param {Row[]} rows @returns {(row: Row) => string} */
function shownFile(rows) {
  const several = new Set(rows.map((row) => row.object)).size > 1;
  return (row) => (several ? fileName(row.object) : "");
}

/** @param {Row[]} rows @returns {Column<Row>[]} */
function loopColumns(rows) {
  return rows.every((row) => row.calls_per_loop == null) ? [] : [
    { title: "Calls/loop", unit: asAmount, value: (row) => row.calls_per_loop,
      hint: "Calls for each call of the root" },
    { title: "Time/loop", unit: asTime, value: (row) => row.elapsed_ns_per_loop,
      hint: "Time for each call of the root; parallel work counts once" },
    { title: "Of loop", unit: asPercent, value: (row) => row.root_elapsed_percent,
      hint: "Its part of the root's time" },
  ];
}

/** @param {Row[]} rows @param {string} title @returns {(Column<Row> | false)[]} */
function rowColumns(rows, title) {
  const scale = sketchScale(rows.map((row) => row.histogram)), fileOf = shownFile(rows);
  return [
    { title, value: rowName, cell: (row) => nameCell(
      [row.key ?? shownName(row.name), html("small", {}, fileOf(row))], rowTags(row)) },
    { title: "Calls", unit: asCount, value: (row) => row.calls },
    ...loopColumns(rows),
    { ...timeColumn("Min", (row) => row.min_ns), spare: true },
    timeColumn("Median", (row) => row.median_ns),
    rows.some(shownUncertainty) && { title: "±", unit: asTime, value: shownUncertainty,
      hint: "How far the probes may have moved the median, where that is over 10%" },
    { ...timeColumn("Mean", (row) => row.mean_ns), spare: true },
    { ...timeColumn("p90", (row) => row.p90_ns), spare: true },
    timeColumn("p99", (row) => row.p99_ns),
    timeColumn("Max", (row) => row.max_ns),
    { title: "Total", unit: asTime, value: (row) => row.sampled_ns ?? row.total_ns,
      hint: "Time inside it; a recursive stretch counts once" },
    { title: "Self", unit: asTime, value: (row) => row.self_ns,
      hint: "Total, less the time inside other probed functions" },
    rows.some((row) => row.slow_calls) &&
      { title: "Slow", unit: asCount, value: (row) => row.slow_calls },
    rows.some((row) => row.value_sum) &&
      { title: "Value", unit: asAmount, value: (row) => row.value_sum, hint: "The sum of --value" },
    { title: "Share", unit: asPercent, value: (row) => row.percent,
      cell: (row) => meter(row.percent),
      hint: "Its part of all functions' self time, or all spans'" },
    causesColumn(rows),
    { title: "Spread", cell: (row) => row.histogram.max > 0 && histogramSketch(row.histogram, scale),
      hint: `Time per call, on a log scale from ${asTime(scale.min)} to ${asTime(scale.max)}` },
  ];
}

/** @param {Row} row */
function timeFacts(row) {
  if (row.point) return facts([["Calls", asCount(row.calls)]]);
  return facts([
    ["Calls", asCount(row.calls)], ["Min", asTime(row.min_ns)], ["Median", asTime(row.median_ns)],
    ["Mean", asTime(row.mean_ns)], ["p90", asTime(row.p90_ns)], ["p99", asTime(row.p99_ns)],
    ["Max", asTime(row.max_ns)], ["Total", asTime(row.sampled_ns ?? row.total_ns)],
    ["Self", asTime(row.self_ns)],
  ]);
}

/** @param {Row} row @param {Report} report */
function rowFacts(row, report) {
  /** @param {Figure} count */
  const ifAny = (count) => !!count && asCount(count);
  const hasValue = row.value_sum != null, hasRoot = !!report.root;
  const isParallel = Number(row.parallelism) > 1, isTimed = row.calls > 0 && !row.point;
  return facts([
    ["Calls per second",
      asAmount(perSecond(row.calls, report.duration_ns - (row.absent_ns ?? 0)))],
    ["Of wall time", isTimed && asPercent(row.wall_percent)],
    ["Last call", isTimed && asTime(row.last_ns)],
    ["Uncertainty of the median", isTimed && `±${asTime(row.uncertainty_ns)}`],
    ["Timed from", !!row.since_ns && asClock(row.since_ns)],
    ["Probes cost", !!row.probe_cost_ns && asTime(row.probe_cost_ns)],
    ["Estimated true calls", row.throttled && asCount(row.estimated_calls)],
    ["Estimated true total", row.throttled && asTime(row.estimated_total_ns)],
    ["Unfinished", ifAny(row.unfinished)],
    ["Untimed", ifAny(row.untimed)],
    ["Skipped as warm-up", ifAny(row.warmup_calls)],
    ["Slow calls", ifAny(row.slow_calls)],
    ["Resolution", row.too_short && asTime(row.resolution_ns)],
    [`Of ${shownName(report.root ?? "")}`, hasRoot && asPercent(row.root_elapsed_percent)],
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

/** @param {Share[]} shares @param {string} label */
function sharesTable(shares, label) {
  const self = sumOf(shares, (share) => share.self_ns);
  return table({
    label, items: shares, sort: "Self",
    searched: (share) => [share.comm, share.pid, share.cgroup],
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

/** @param {Row} row @param {string} name @param {Report} report @returns {Child[]} */
function rowDetails(row, name, report) {
  const { processes = [], history = [], members = [] } = row;
  return [
    html("h3", { class: "code" }, name),
    row.object && note(row.line ? `${row.object}:${row.line}` : row.object),
    timeFacts(row),
    rowFacts(row, report),
    causesFigure(row.causes),
    row.costliest_beneath && note("For truer times, leave out (-x) what is called beneath it, " +
      `above all ${row.costliest_beneath.map(shownName).join(", ")}.`),
    sideBySide(
      histogramFigure("Time per call", row.histogram, asTime, "call",
        { median: row.median_ns, p99: row.p99_ns }),
      history.length > 0 && callsFigure(history, report, row.throttled),
      latencyFigure(history, report)),
    historyNote(row, report),
    processes.length > 0 && sharesTable(processes, "Its processes"),
    members.length > 0 && note(`Members: ${members.map(shownName).join(", ")}`),
    row.method && note(`Probes: ${row.method}`),
  ];
}

/** @param {Row} row */
function isIdle(row) {
  const { named, calls, unfinished, untimed, warmup_calls, estimated_calls } = row;
  return !(named || calls || unfinished || untimed || warmup_calls || estimated_calls ||
    row.sampled_ns);
}

/** @param {Row[]} rows */
function idleText(rows) {
  const names = rows.slice(0, IDLE_NAMED).map((row) => shownName(row.name)).join(", ");
  return `${asCount(rows.length)} never called: ${names}${rows.length > IDLE_NAMED ? ", …" : ""}`;
}

/** Each row's name, after its file if another has the same; a category's is "row[key]".
 * @param {Row[]} rows */
function distinctNames(rows) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { name } of rows) counts.set(name, (counts.get(name) ?? 0) + 1);
  /** @type {Map<Row, string>} */
  const names = new Map();
  for (const row of rows) {
    const file = fileName(row.object) + (row.line ? `:${row.line}` : "");
    const name = counts.get(row.name) === 1 ? row.name : `${file}:${row.name}`;
    names.set(row, name);
    for (const category of row.categories ?? []) names.set(category, `${name}[${rowName(category)}]`);
  }
  return names;
}

/** @param {Row[]} rows @param {string} title @param {Report} report @param {Guide} guide */
function rowsTable(rows, title, report, { sort, top }) {
  const names = distinctNames(rows), fileOf = shownFile(rows), isMain = rows === report.functions;
  /** @param {Row} row */
  const id = (row) => names.get(row) ?? "";
  return tableWithDetails({
    label: `${title}s`, items: rows, columns: rowColumns(rows, title), sort, top, id,
    prefix: isMain ? "" : undefined,
    searched: (row) => [rowName(row), fileOf(row)],
    parts: { of: (row) => row.categories ?? [], shown: CATEGORIES_SHOWN,
      more: (count) => `${asCount(count)} more categories` },
    dull: isMain ? { test: isIdle, text: idleText } : undefined,
  }, (row) => rowDetails(row, id(row), report));
}
