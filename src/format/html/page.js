// Puts the page together from what is embedded in it.

/** A section with nothing in it is left out.
 * @typedef {[title: string, build: () => Child[]]} Section */

/** @param {Report} report @param {Guide} guide @returns {Section[]} */
function sectionsOf(report, guide) {
  /** @param {Row[]} rows @param {string} title */
  const rowsIfAny = (rows, title) => rows.length > 0 && rowsTable(rows, title, report, guide);
  const timed = report.functions.length > 0;
  const onlySampled = !timed && report.has_samples;
  return [
    ["Summary", () => summarySection(report, guide.findings)],
    ["Functions", () => [rowsIfAny(report.functions, "Function") ||
      (!onlySampled && notRecorded("any function", "-f FUNCTIONS"))]],
    ["Groups", () => [rowsIfAny(report.groups, "Group")]],
    ["Spans", () => [rowsIfAny(report.spans, "Span")]],
    ["Slow calls", () => (timed || report.spans.length || (report.heap && report.slow_ns)
      ? slowSection(report, guide.stalls) : [])],
    ["Samples", () => (timed || report.spans.length || onlySampled ? samplesSection(report) : [])],
    ["Processes", () => processesSection(report)],
    ["Call tree", () => (timed ? treeSection(report) : [])],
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

/** @param {HTMLElement} section @param {string} title */
function linkTo(section, title) {
  const link = html("a", { href: `#${section.id}` }, title);
  // To follow it would drop the rest of the address.
  link.addEventListener("click", (event) => {
    event.preventDefault();
    remember({}, section);
    goTo(section);
  });
  return link;
}

/** @param {HTMLElement} section */
function goTo(section) {
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

/** @param {Section[]} sections */
function drawSections(sections) {
  hideTooltip();
  document.documentElement.dataset.names = showsWholeNames() ? "whole" : "short";
  byId("names")?.setAttribute("aria-pressed", String(showsWholeNames()));
  fill(byId("contents"), []);
  fill(byId("main"), sections.map(([title, build], index) => {
    const content = contentOf(build);
    if (!content.length) return false;
    const section = html("section", { id: slug(title), "aria-label": title, tabindex: -1 },
      index > 0 && html("h2", {}, title), ...content);
    byId("contents").append(linkTo(section, title));
    return section;
  }));
  revealSelectedRows();
}

/** @param {Section[]} sections */
function openAddress(sections) {
  address = readAddress();
  applyTheme();
  drawSections(sections);
  const section =
    [...document.querySelectorAll("section")].find(({ id }) => id === addressedSection()) ??
    document.querySelector("[data-addressed]")?.closest("section");
  if (section) goTo(section);
}

const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");

function isDark() {
  return address.has("theme") ? address.get("theme") === "dark" : SYSTEM_IS_DARK.matches;
}

function applyTheme() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
}

function toggleTheme() {
  remember({ theme: isDark() ? "light" : "dark" });
  applyTheme();
}

/** @param {Section[]} sections */
function namesSwitch(sections) {
  return setAttributes(button("Whole names", () => {
    const { scrollY } = window;
    remember({ names: showsWholeNames() ? "" : "whole" });
    drawSections(sections);
    scrollTo(0, scrollY);
  }), { id: "names" });
}

/** @param {string} id */
function saveJson(id) {
  const blob = new Blob([byId(id).textContent ?? ""], { type: "application/json" });
  html("a", { href: URL.createObjectURL(blob), download: `ebprof-${id}.json` }).click();
}

/** @param {string} id */
function embedded(id) {
  return JSON.parse(byId(id).textContent ?? "");
}

function showPage() {
  /** @type {[Report, Guide]} */
  const [report, guide] = [embedded("report"), embedded("guide")], isDiff = !!byId("diff");
  const sections = isDiff ? diffSections(embedded("diff"), embedded("old-report"), report, guide)
    : sectionsOf(report, guide);
  shortNames = new Map(guide.short_names);
  document.title = `${printable(titleOf(report))} – ebprof${isDiff ? " diff" : ""}`;
  fill(byId("actions"), [
    shortNames.size > 0 && namesSwitch(sections),
    button("Save JSON", () => saveJson(isDiff ? "diff" : "report")),
    button("Light / dark", toggleTheme),
  ]);
  openAddress(sections);
  addEventListener("hashchange", () => openAddress(sections));
  addEventListener("scroll", scrollTooltip, { capture: true });
}

applyTheme();
SYSTEM_IS_DARK.addEventListener("change", applyTheme);
document.addEventListener("DOMContentLoaded", showPage);
