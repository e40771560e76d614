// The frame that charts share: scales, axes, and a cursor that the pointer or the arrow keys move.

/**
 * @typedef {object} Scale
 * @property {(value: number) => number} place From 0 to 1.
 * @property {number[]} ticks
 * @property {Unit} unit
 */

/** @typedef {(value: number) => number} ToPixels */
/** @typedef {{at: number, label: string}} Flag */
/** @typedef {{from: number, to: number}} Gap */

/**
 * @typedef {object} PlotOptions
 * @property {string} label
 * @property {Scale} x
 * @property {Scale} y
 * @property {(x: ToPixels, y: ToPixels) => Child[]} shapes
 * @property {{at: number, lines: () => string[]}[]} stops Where the cursor can rest.
 * @property {Flag[]} [flags]
 * @property {Gap[]} [gaps] Where nothing was recorded.
 */

const PLOT = { height: 190, left: 62, right: 14, top: 22, bottom: 24 };
const LETTER_WIDTH = 6.5;
const LONGEST_FLAG = 24;
const ROOM_FOR_A_FLAG = 50;

/** @param {number} most @param {Unit} unit @param {number} tickCount @returns {Scale} */
function linearScale(most, unit, tickCount = 4) {
  const rough = (most || tickCount) / tickCount;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = unit === asBytes ? 2 ** Math.max(0, Math.ceil(Math.log2(rough)))
    : decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  const steps = Math.max(1, Math.ceil(most / step));
  const ticks = Array.from({ length: steps + 1 }, (_, index) => index * step);
  return { place: (value) => value / (steps * step), ticks, unit };
}

/** @param {number} endNs @returns {Scale} */
function clockScale(endNs) {
  const ticks = linearScale(endNs, asClock, 8).ticks.filter((ns) => ns <= endNs);
  return { place: (ns) => ns / (endNs || 1), ticks, unit: asClock };
}

/** It adds 1 to each value, to have room for 0.
 * @param {number} least @param {number} most @param {Unit} unit @returns {Scale} */
function logScale(least, most, unit) {
  const low = Math.log1p(least), span = Math.log1p(most) - low || 1;
  const [base, factors] = unit === asBytes ? [2, [1]] : [10, span > 9 ? [1] : [1, 2, 5]];
  /** @type {number[]} */
  let ticks = [];
  for (let power = 1; power <= most; power *= base)
    ticks.push(...factors.map((factor) => factor * power));
  if (ticks.filter((tick) => tick >= least && tick <= most).length < 2)
    ticks = linearScale(most, unit, 10).ticks.filter(Number.isInteger);
  ticks = ticks.filter((tick) => tick >= least && tick <= most);
  return { place: (value) => (Math.log1p(value) - low) / span, ticks, unit };
}

/** @param {Unit} unit @param {number} tick */
function tickLabel(unit, tick) {
  return tick === 0 ? "0" : unit(tick).replace(/\.0+(?!\d)|(\.\d)0(?!\d)/, "$1");
}

/** @param {PlotOptions} options @param {ToPixels} x @param {ToPixels} y @param {number} width */
function axes(options, x, y, width) {
  const shapes = [];
  let lastY = Infinity, lastX = -Infinity;
  for (const tick of options.y.ticks) {
    if (lastY - y(tick) < 20) continue;
    lastY = y(tick);
    shapes.push(
      svg("path", { class: "grid", d: `M${PLOT.left} ${lastY}H${width - PLOT.right}` }),
      svg("text", { x: PLOT.left - 8, y: lastY + 4, "text-anchor": "end" },
        tickLabel(options.y.unit, tick)));
  }
  for (const tick of options.x.ticks) {
    const label = tickLabel(options.x.unit, tick), half = (label.length * LETTER_WIDTH) / 2;
    if (x(tick) - half < lastX + 12 || x(tick) + half > width) continue;
    lastX = x(tick) + half;
    shapes.push(
      svg("path", { class: "grid", d: `M${x(tick)} ${PLOT.height - PLOT.bottom}v5` }),
      svg("text", { x: x(tick), y: PLOT.height - 6, "text-anchor": "middle" }, label));
  }
  return shapes;
}

/** Where flags would crowd a chart, only the rarest labels keep theirs.
 * @param {Flag[]} flags @param {number} room */
function rareFlags(flags, room) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { label } of flags) counts.set(label, (counts.get(label) ?? 0) + 1);
  /** @param {Flag} flag */
  const countOf = (flag) => counts.get(flag.label) ?? 0;
  const tooCommon = flags.map(countOf).sort((a, b) => a - b)[room] ?? Infinity;
  return new Set(flags.filter((flag) => countOf(flag) < tooCommon));
}

/** Upright lines, or for a crowd ticks along the top. A label that would run into the one before it
 * is left to the tooltip.
 * @param {Flag[]} flags @param {ToPixels} x @param {number} width */
function flagShapes(flags, x, width) {
  const rare = rareFlags(flags, Math.max(2, Math.floor(width / ROOM_FOR_A_FLAG)));
  const ticks = new Set(flags.filter((flag) => !rare.has(flag)).map(({ at }) => Math.round(x(at))));
  const crowd = ticks.size > 0 &&
    svg("path", { class: "ticks", d: [...ticks].map((at) => `M${at} ${PLOT.top - 5}v4`).join("") });
  let freeFrom = 0, lastLine = -Infinity;
  const lines = [...rare].sort((a, b) => a.at - b.at).flatMap(({ at, label }) => {
    if (x(at) - lastLine < 2) return [];
    lastLine = x(at);
    const text = label.length > LONGEST_FLAG ? label.slice(0, LONGEST_FLAG) + "…" : label;
    const length = text.length * LETTER_WIDTH;
    const left = Math.max(freeFrom, Math.min(x(at) - length / 2, width - length));
    const fits = left <= x(at) + 8 && left + length <= width;
    if (fits) freeFrom = left + length + 6;
    return [
      svg("path", { class: "flag", d: `M${x(at)} ${PLOT.top - 5}V${PLOT.height - PLOT.bottom}` }),
      fits && svg("text", { class: "flag-label", x: left, y: PLOT.top - 9 }, text),
    ];
  });
  return [crowd, ...lines];
}

/** @param {Gap} gap @param {ToPixels} x */
function gapShape({ from, to }, x) {
  const left = x(from), width = x(to) - left, height = PLOT.height - PLOT.top - PLOT.bottom;
  let stripes = "";
  for (let offset = -height; offset < width; offset += 7)
    stripes += `M${offset} ${height}l${height} -${height}`;
  return svg("svg", { class: "gap", x: left, y: PLOT.top, width, height },
    svg("rect", { width, height }), svg("path", { d: stripes }));
}

/** @param {HTMLElement} node @param {PlotOptions["stops"]} stops @param {ToPixels} x */
function addCursor(node, stops, x) {
  const cursor = html("div", { class: "cursor", hidden: "" });
  let index = -1;
  /** @param {number} next */
  const moveTo = (next) => {
    index = Math.max(0, Math.min(next, stops.length - 1));
    const offset = x(stops[index].at);
    cursor.hidden = false;
    cursor.style.left = `${offset}px`;
    showTooltipOn(node, stops[index].lines(), offset, PLOT.top - 4);
  };
  const leave = () => {
    cursor.hidden = true;
    hideTooltip();
  };
  node.append(cursor);
  /** @param {MouseEvent} event */
  const point = (event) => {
    const offset = event.clientX - node.getBoundingClientRect().left;
    const distances = stops.map(({ at }) => Math.abs(x(at) - offset));
    moveTo(distances.reduce((best, distance, i) => (distance < distances[best] ? i : best), 0));
  };
  node.addEventListener("pointermove", point);
  node.addEventListener("click", point);
  node.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Escape") leave();
    if (!step) return;
    event.preventDefault();
    moveTo(index + step);
  });
  // A finger leaves as it lifts, which is when its owner starts to read.
  node.addEventListener("pointerleave", (event) => event.pointerType === "touch" || leave());
  node.addEventListener("pointercancel", leave);
  node.addEventListener("blur", leave);
}

/** @param {PlotOptions} options */
function plot(options) {
  const canvas = svg("svg", { height: PLOT.height, width: "100%" });
  const node = html("div", { class: "plot", role: "img", "aria-label": options.label }, canvas);
  let width = 600;
  /** @param {Scale} scale @param {number} value */
  const within = (scale, value) => Math.max(0, Math.min(1, scale.place(Number(value))));
  /** @type {ToPixels} */
  const x = (value) => PLOT.left + within(options.x, value) * (width - PLOT.left - PLOT.right);
  /** @type {ToPixels} */
  const y = (value) =>
    PLOT.top + (1 - within(options.y, value)) * (PLOT.height - PLOT.top - PLOT.bottom);
  const draw = () => fill(canvas, [
    ...(options.gaps ?? []).map((gap) => gapShape(gap, x)),
    ...axes(options, x, y, width), ...options.shapes(x, y),
    ...flagShapes(options.flags ?? [], x, width),
  ]);
  draw();
  new ResizeObserver(() => {
    width = node.clientWidth || width;
    draw();
  }).observe(node);
  if (options.stops.length) addCursor(setAttributes(node, { tabindex: 0 }), options.stops, x);
  return node;
}

/** @param {string} title @param {Record<string, string>} legend Labels by class.
 * @param {Child} chart */
function figure(title, legend, chart) {
  const keys = Object.entries(legend).map(([kind, label]) =>
    html("span", { class: `key ${kind}` }, label));
  return html("figure", {}, html("figcaption", {}, html("h4", {}, title), ...keys), chart);
}
