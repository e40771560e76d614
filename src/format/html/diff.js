// The page of a comparison: its verdicts, and each row's histograms side by side.

const CHANGES_NAMED = 5;
/** @type {Record<string, string | undefined>} */
const VERDICT_TONES = { slower: "worse", bigger: "worse", faster: "better", smaller: "better" };

/** @type {Unit} */
const asChange = (percent) => (percent == null ? "–"
  : `${percent >= 0.5 ? "+" : ""}${asCount(Math.round(percent) || 0)}%`);

/** @param {Figure} before @param {Figure} after */
function changeOf(before, after) {
  return before && after != null ? (100 * (after - before)) / before : null;
}

/** @param {Unit} unit @param {Figure} before @param {Figure} after */
function fromTo(unit, before, after) {
  return `from ${unit(before)} to ${unit(after)}`;
}

/** @param {Change} change */
function verdictTag({ verdict, regression }) {
  return tag(regression ? `${verdict}: regression` : verdict,
    verdict === "unsure" ? "Too few calls to tell a shift from noise, or too many probes beneath them"
      : "", VERDICT_TONES[verdict] ?? "plain");
}

/** @param {RowChange} change */
function changeName({ name, parent, key }) {
  return parent === null ? shownName(name) : `${shownName(parent)}[${key}]`;
}

/** @param {HeapChange} change */
function heapUnit({ figure }) {
  return figure.endsWith("bytes") ? asBytes : asAmount;
}

/** @param {HeapChange} change */
function heapChangeName({ name, figure }) {
  return `${name} ${figure.replace(/_/g, " ")}`;
}

/** Finds the row of one run that a change is about. Files match by name, whatever their folder, and
 * the total tells namesakes apart.
 * @param {Report} report @param {number} isNew @returns {(change: RowChange) => Row | undefined} */
function rowFinder({ functions, groups, spans }, isNew) {
  /** @type {Map<string, Row>} */
  const rows = new Map();
  /** @param {Searched[]} parts */
  const keyOf = (...parts) => JSON.stringify(parts);
  for (const [kind, list] of Object.entries({ function: functions, group: groups, span: spans })) {
    for (const row of list) {
      const file = fileName(row.object);
      rows.set(keyOf(kind, file, row.name, null, row.total_ns), row);
      for (const part of row.categories ?? [])
        rows.set(keyOf("category", file, row.name, rowName(part), part.total_ns), part);
    }
  }
  return ({ kind, object, parent, name, key, old_total_ns, new_total_ns }) =>
    rows.get(keyOf(kind, fileName(object), parent ?? name, key, isNew ? new_total_ns : old_total_ns));
}

/** @param {RowChange} change */
function causeText({ cause, old_cause_ns, new_cause_ns }) {
  const way = Number(new_cause_ns) > Number(old_cause_ns) ? "grew" : "shrank";
  return !cause ? ""
    : `In the mean call, ${cause} ${way} most: ${fromTo(asTime, old_cause_ns, new_cause_ns)}.`;
}

/** @param {RowChange} change @param {(Row | undefined)[]} rows Old and new. @returns {Child[]} */
function changeDetails(change, rows) {
  const range = sketchScale(rows.flatMap((row) => (row ? [row.histogram] : [])));
  const sides = rows.map((row, index) => {
    const title = index ? "New" : "Old";
    return html("div", { class: `side ${slug(title)}` }, ...(!row?.calls
      ? [html("h4", {}, title), html("p", { class: "missing" }, row ? "No calls." : "Not timed.")]
      : [histogramFigure(`${title}: time per call`, row.histogram, asTime, "call",
          { median: row.median_ns, p99: row.p99_ns }, range),
        timeFacts(row), causesFigure(row.causes), nameCell([], rowTags(row))]));
  });
  return [
    html("h3", { class: "code" }, change.name),
    change.object && note(change.object),
    change.cause && html("p", {}, causeText(change)),
    sideBySide(...sides),
  ];
}

/** @param {string} title @param {Unit} unit
 * @param {(change: RowChange) => Figure} before @param {(change: RowChange) => Figure} after
 * @returns {Column<RowChange>[]} */
function changeColumns(title, unit, before, after) {
  /** @param {RowChange} change */
  const shift = (change) => changeOf(before(change), after(change));
  return [
    { title: `Old ${title}`, unit, value: before, spare: true },
    { title: `New ${title}`, unit, value: after, spare: true },
    { title: `Δ ${title}`, unit: asChange, value: shift },
  ];
}

/** @param {Diff} diff @param {Report[]} reports @param {Guide} guide */
function changesTable({ rows }, reports, { top }) {
  const finders = reports.map(rowFinder), places = new Map(rows.map((row, place) => [row, place]));
  const severalFiles = new Set(rows.map((row) => fileName(row.object)).filter(Boolean)).size > 1;
  /** @param {RowChange} change */
  const where = ({ object, kind }) => (!object ? kind : severalFiles ? fileName(object) : "");
  return tableWithDetails({
    label: "Changes", items: rows, sort: "Verdict", prefix: "", top,
    id: (change) => [where(change), change.name].filter(Boolean).join(":"),
    searched: (change) => [change.name, changeName(change), where(change), change.verdict],
    dull: { test: (change) => !change.old_calls && !change.new_calls,
      text: (idle) => `${asCount(idle.length)} never called in either run` },
    columns: [
      { title: "Name", value: (change) => change.name, cell: (change) =>
        nameCell([changeName(change), html("small", {}, where(change))],
          [(change.old_throttled || change.new_throttled) &&
            tag("throttled", "Only a part of its calls was counted and timed", "throttled")]) },
      // They come worst first.
      { title: "Verdict", unit: asCount, value: (change) => rows.length - (places.get(change) ?? 0),
        cell: verdictTag },
      ...changeColumns("median", asTime, (row) => row.old_median_ns, (row) => row.new_median_ns),
      ...changeColumns("p99", asTime, (row) => row.old_p99_ns, (row) => row.new_p99_ns),
      ...changeColumns("calls", asCount, (row) => row.old_calls, (row) => row.new_calls),
    ],
  }, (change) => changeDetails(change, finders.map((find) => find(change))));
}

/** @param {Diff} diff @param {Report[]} reports @returns {Finding[]} */
function diffFindings({ rows, heap, regressions }, reports) {
  const finders = reports.map(rowFinder);
  /** @param {RowChange} change */
  const rowText = (change) => {
    const figure = change.figure ?? "median";
    const [before, after] = finders.map((find) => find(change)?.[`${figure}_ns`]);
    return `${changeName(change)}: its ${figure} went ${fromTo(asTime, before, after)} ` +
      `(${asChange(change.change_percent)}). ${causeText(change)}`;
  };
  /** @param {HeapChange} change */
  const heapText = (change) =>
    `${heapChangeName(change)}: ${fromTo(heapUnit(change), change.old, change.new)}.`;
  /** @template {Change} T @param {T[]} changes @param {(change: T) => string} text */
  const describe = (changes, text) => changes.slice(0, CHANGES_NAMED).map((change) =>
    [change.verdict[0].toUpperCase() + change.verdict.slice(1), text(change)]);
  /** @param {Change} change */
  const isReal = (change) => !!VERDICT_TONES[change.verdict];
  const count = rows.filter(isReal).length + heap.filter(isReal).length;
  return [
    ["Verdict", `${count ? asCount(count) : "Nothing"} changed beyond noise.` +
      (regressions ? ` ${counted(regressions, "regression")} over the limit.` : "")],
    ...describe(rows.filter(isReal), rowText),
    ...describe(heap.filter(isReal), heapText),
  ].map(([topic, text]) => ({ topic, text, is_command: false }));
}

/** @param {Diff} diff @param {Report[]} reports @returns {Child[]} */
function diffSummary(diff, reports) {
  return [
    html("h1", {}, `${titleOf(reports[1])}: old and new`),
    findingsList(diffFindings(diff, reports)),
    warningList(diff.warnings),
    sideBySide(...reports.map((report, index) =>
      card(`${index ? "New" : "Old"}: ${titleOf(report)}`,
        note(`${asClock(report.duration_ns)} profiled  ·  ${subtitleOf(report)}`),
        lossesOf(report).length > 0 && html("div", { class: "alert" }, lossList(lossesOf(report)))))),
  ];
}

/** @param {Diff} diff @returns {Child[]} */
function heapChangesSection({ heap, sites }) {
  /** @param {SiteChange} site */
  const names = ({ stack }) => (stack.length ? stack.slice(0, CALLERS_NAMED + 1) : ["[no stack]"]);
  return [
    heap.length > 0 && card("", table({
      label: "Heap figures", items: heap, sort: "Figure",
      columns: [
        { title: "Figure", value: heapChangeName },
        { title: "Verdict", cell: verdictTag },
        { title: "Old", unit: asAmount, value: (row) => row.old,
          cell: (row) => heapUnit(row)(row.old) },
        { title: "New", unit: asAmount, value: (row) => row.new,
          cell: (row) => heapUnit(row)(row.new) },
        { title: "Change", unit: asChange, value: (row) => row.change_percent },
      ],
    })),
    sites.length > 0 && tableWithDetails({
      label: "Sites", items: sites, sort: "Growth", searched: (site) => [site.label, ...site.stack],
      columns: [
        { title: "Site", value: (site) => names(site).join(" ‹ "), cell: (site) =>
          nameCell(withCallers(names(site)),
            [site.label != null && tag(site.label, "The label of its blocks")]) },
        { title: "Growth", unit: asBytes, value: (site) => site.new_live_bytes - site.old_live_bytes,
          hint: "Of its live bytes" },
        { title: "Old allocated", unit: asBytes, value: (site) => site.old_allocated_bytes },
        { title: "New allocated", unit: asBytes, value: (site) => site.new_allocated_bytes },
      ],
    }, (site) => [
      html("h3", { class: "code" }, names(site)[0]),
      facts([["Allocator", site.allocator], ["Old live", asBytes(site.old_live_bytes)],
        ["New live", asBytes(site.new_live_bytes)]]),
      stackList({ stack: site.stack.map((name) => ({ function: name })), stack_complete: true }),
    ], "beside"),
  ];
}

/** @param {Diff} diff @param {Report} before @param {Report} after @param {Guide} guide
 * @returns {Section[]} */
function diffSections(diff, before, after, guide) {
  return [
    ["Summary", () => diffSummary(diff, [before, after])],
    ["Changes", () => [diff.rows.length > 0 && changesTable(diff, [before, after], guide)]],
    ["Flame graph", () => diffFlamesSection(before, after)],
    ["Heap", () => heapChangesSection(diff)],
  ];
}
