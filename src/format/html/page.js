// Puts the page together from the report that is embedded in it.

/** A section with nothing in it is left out.
 * @param {Report} report @param {Order} order @returns {[string, () => Child[]][]} */
function sectionsOf(report, order) {
  /** @param {Row[]} rows @param {string} title */
  const rowsIfAny = (rows, title) => rows.length > 0 && rowsTable(rows, title, report, order);
  const timed = report.functions.length > 0;
  const onlySampled = !timed && report.has_samples;
  return [
    ["Summary", () => summarySection(report)],
    ["Functions", () => [rowsIfAny(report.functions, "Function") ||
      (!onlySampled && notRecorded("any function", "-f FUNCTIONS"))]],
    ["Groups", () => [rowsIfAny(report.groups, "Group")]],
    ["Spans", () => [rowsIfAny(report.spans, "Span")]],
    ["Samples", () => (timed || report.spans.length || onlySampled ? samplesSection(report) : [])],
    ["Processes", () => processesSection(report)],
    ["Call tree", () => (timed ? treeSection(report) : [])],
    ["Slow calls", () => (timed || report.spans.length ? slowSection(report) : [])],
    ["Other waits", () => outsideWaitsSection(report)],
    ["Heap", () => heapSection(report)],
    ["Losses", () => lossesSection(report)],
    ["Run", () => runSection(report)],
  ];
}

/** A fault in one section is shown there, and spares the others.
 * @param {() => Child[]} build */
function contentOf(build) {
  try {
    return build().filter(Boolean);
  } catch (error) {
    console.error(error);
    return [html("p", { class: "alert" }, `This section could not be drawn: ${error}`)];
  }
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

function followSystemTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.addEventListener("change", () => setTheme(system.matches));
  setTheme(system.matches);
}

function toggleTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
}

/** @param {string} json */
function saveJson(json) {
  const href = URL.createObjectURL(new Blob([json], { type: "application/json" }));
  html("a", { href, download: "ebprof-report.json" }).click();
}

function showReport() {
  const source = byId("report"), json = source.textContent ?? "";
  /** @type {Report} */
  const report = JSON.parse(json);
  const order = { sort: source.dataset.sort ?? "", top: Number(source.dataset.top) };
  document.title = `${printable(titleOf(report))} – ebprof`;
  fill(byId("main"), sectionsOf(report, order).map(([title, build], index) => {
    const id = title.toLowerCase().replace(" ", "-"), content = contentOf(build);
    if (!content.length) return false;
    byId("contents").append(html("a", { href: `#${id}` }, title));
    return html("section", { id, "aria-label": title }, index > 0 && html("h2", {}, title),
      ...content);
  }));
  fill(byId("actions"),
    [button("Save JSON", () => saveJson(json)), button("Light / dark", toggleTheme)]);
  addEventListener("scroll", scrollTooltip, { capture: true });
}

followSystemTheme();
document.addEventListener("DOMContentLoaded", showReport);
