// Histograms on a logarithmic axis.

const HISTOGRAM_BINS = 64;
const NARROW_BUCKET = 0.1; // Of a bin.
const SKETCH = { bins: 40, width: 120, height: 18 };

/** There are 64 buckets to each power of two.
 * @param {number} floor */
function bucketEnd(floor) {
  return floor + (floor < 64 ? 1 : 2 ** (Math.floor(Math.log2(floor)) - 6));
}

/** Equal bins along a scale. A bucket that is not narrow is shared among the bins it overlaps.
 * @param {Histogram} histogram @param {Scale} scale @param {number} binCount */
function binsOf(histogram, scale, binCount) {
  const bins = /** @type {number[]} */ (Array(binCount).fill(0));
  for (const [floor, count] of histogram.buckets) {
    const least = Math.max(floor, histogram.min);
    const end = Math.min(bucketEnd(Number(floor)), Number(histogram.max) + 1);
    const from = Math.max(0, scale.place(least) * binCount);
    const to = Math.min(binCount, scale.place(end) * binCount);
    if (to - from < NARROW_BUCKET) bins[Math.min(Math.floor(from), binCount - 1)] += Number(count);
    else for (let bin = Math.floor(from); bin < to; bin++)
      bins[bin] += (count * (Math.min(to, bin + 1) - Math.max(from, bin))) / (to - from);
  }
  return bins;
}

/** @param {string} title @param {Histogram} histogram @param {Unit} unit @param {string} thing
 * @param {Record<string, Figure>} quantiles
 * @param {{min: number, max: number}} range Wider than its own, to share an axis with another. */
function histogramFigure(title, histogram, unit, thing, quantiles, range = histogram) {
  if (!histogram.count || !range.max) return null;
  const least = Math.floor(range.min / 1.15), most = Math.ceil(range.max * 1.15) + 1;
  const scale = logScale(least, most, unit), bins = binsOf(histogram, scale, HISTOGRAM_BINS);
  /** @param {number} bin */
  const edge = (bin) => (least + 1) * ((most + 1) / (least + 1)) ** (bin / HISTOGRAM_BINS) - 1;
  const used = bins.flatMap((count, bin) => (count > 0 ? [{ count, bin }] : []));
  let passed = 0;
  return figure(title, {}, plot({
    label: `${title}: from ${unit(histogram.min)} to ${unit(histogram.max)}`,
    x: scale,
    y: linearScale(Math.max(4, ...bins), asAmount),
    // The rare call is often the one that matters, so no bar is too low to see.
    shapes: (x, y) => used.map(({ count, bin }) => {
      const height = Math.max(2, y(0) - y(count)), left = x(edge(bin));
      const width = Math.max(1, x(edge(bin + 1)) - left - 1);
      return svg("rect", { class: "bar", x: left, y: y(0) - height, width, height, rx: 1 });
    }),
    stops: used.map(({ count, bin }) => {
      const below = (passed += count);
      return { at: edge(bin + 0.5), lines: () => [
        `${unit(Math.round(edge(bin)))} to ${unit(Math.round(edge(bin + 1)))}`,
        `about ${counted(Math.max(1, Math.round(count)), thing)}`,
        `${asPercent(percentOf(below, histogram.count))} are this or less`,
      ] };
    }),
    flags: Object.entries(quantiles).flatMap(([label, at]) => (at == null ? [] : [{ at, label }])),
  }));
}

/** One scale for the sketches of all these.
 * @param {Histogram[]} histograms */
function sketchScale(histograms) {
  const used = histograms.filter((histogram) => histogram.count > 0);
  const max = mostOf(used, (histogram) => histogram.max);
  const min = used.reduce((low, histogram) => Math.min(low, histogram.min), max);
  return { min, max, ...logScale(min / 1.2, max * 1.2 + 1, asTime) };
}

/** A histogram that fits a table's cell. Rows share `scale`, so that they can be compared.
 * @param {Histogram} histogram @param {Scale} scale */
function histogramSketch(histogram, scale) {
  const { width, height } = SKETCH, bins = binsOf(histogram, scale, SKETCH.bins);
  const most = Math.max(...bins), step = width / SKETCH.bins;
  const bars = bins.map((count, bin) => count > 0
    ? `M${bin * step} ${height}v-${Math.max(1.5, (count / most) * height)}h${step - 0.5}V${height}z`
    : "");
  return svg("svg", { class: "sketch", width, height, "aria-hidden": "true" },
    svg("path", { class: "bar", d: bars.join("") }));
}
