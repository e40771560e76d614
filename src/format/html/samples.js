// The stacks where the time went: flame graphs by cause and by function, and the costliest code.

const KERNEL = "[kernel]";

/** Such a thread often just has nothing to do.
 * @param {Sample} sample */
function isOutsideWait(sample) {
  return sample.function == null && sample.cause !== "cpu";
}

/** @param {Sample[]} samples */
function causesOf(samples) {
  /** @type {Causes} */
  const causes = {};
  for (const { cause, ns } of samples) addCause(causes, cause, ns);
  return causes;
}

/** Outermost first. Without `keepCallers`, a probed call's starts at that function.
 * @param {Sample} sample @param {boolean} keepCallers @returns {Frame[]} */
function pathOf(sample, keepCallers) {
  const frames = [...sample.stack].reverse();
  const start = frames.findIndex((frame) => frame.function === sample.function);
  if (start >= 0 && !keepCallers) return frames.slice(start);
  const above = [start < 0 && sample.function, !sample.stack_complete && "[stack cut short]"];
  return [...above.flatMap((name) => (name ? [{ function: name }] : [])), ...frames];
}

/** Stacks inside probed calls must then keep their callers, to join those outside.
 * @param {Sample[]} samples */
function hasOutsideSamples(samples) {
  return samples.some((sample) => sample.function == null);
}

/** @param {string} title @param {Sample[]} samples @param {boolean} byCause */
function sampleFlames(title, samples, byCause, keepCallers = hasOutsideSamples(samples)) {
  const root = new Flame(title);
  for (const sample of samples) {
    let flame = byCause ? root.child(sample.cause) : root;
    for (const frame of pathOf(sample, keepCallers)) {
      flame = flame.child(frame.function);
      flame.detail ||= fileName(frame.file ?? frame.object);
    }
    flame.own += Number(sample.ns);
    for (let above = flame; above.parent; above = above.parent)
      addCause(above.causes ??= {}, sample.cause, sample.ns);
  }
  return root;
}

/** @param {string} title @param {string} prefix @param {Sample[]} samples */
function samplesFlameGraph(title, prefix, samples) {
  const causes = causeParts(causesOf(samples)).map((part) => part.cause);
  const draw = () => {
    const only = causes[cause.selectedIndex - 1];
    const chosen = samples.filter((sample) => !only || sample.cause === only);
    return graph.show(sampleFlames(title, chosen, split.selectedIndex === 0), asTime);
  };
  const split = chooser(prefix, "Split", ["By cause", "By function"], draw);
  const cause = chooser(prefix, "Cause", ["All causes", ...causes], draw);
  const graph = new FlameGraph("samples", prefix, split, causes.length > 1 && cause);
  return draw();
}

/** @typedef {{name: string, ns: number, causes: Causes, heaviest: Sample}} Spot */

/** Time in the kernel goes to the code that entered it, or every wait would be the scheduler's.
 * @param {Sample} sample */
function ownFrames({ stack }) {
  return stack.slice(Math.max(0, stack.findIndex((frame) => frame.object !== KERNEL)));
}

/** The samples by their innermost function.
 * @param {Sample[]} samples */
function spotsOf(samples) {
  /** @type {Map<string, Spot>} */
  const spots = new Map();
  for (const sample of samples) {
    const name = ownFrames(sample)[0]?.function ?? "[no stack]";
    const spot = spots.get(name) ?? { name, ns: 0, causes: {}, heaviest: sample };
    spot.ns += Number(sample.ns);
    addCause(spot.causes, sample.cause, sample.ns);
    if (Number(sample.ns) > Number(spot.heaviest.ns)) spot.heaviest = sample;
    spots.set(name, spot);
  }
  return [...spots.values()];
}

/** @param {string} prefix @param {Sample[]} samples */
function spotsTable(prefix, samples) {
  const spots = spotsOf(samples), total = sumOf(spots, (spot) => spot.ns);
  /** @param {Spot} spot */
  const callers = (spot) =>
    ownFrames(spot.heaviest).slice(1, CALLERS_NAMED + 1).map((frame) => frame.function);
  return tableWithDetails({
    label: "Sampled functions", items: spots, sort: "Self", prefix, id: (spot) => spot.name,
    searched: (spot) => [spot.name, ...stackNames(spot.heaviest)],
    columns: [
      { title: "Function", value: (spot) => spot.name,
        cell: (spot) => nameCell(withCallers([spot.name, ...callers(spot)]), []) },
      { title: "Self", unit: asTime, value: (spot) => spot.ns,
        hint: "Time in its own code, and in the kernel on its behalf" },
      { title: "Share", unit: asPercent, value: (spot) => spot.ns,
        cell: (spot) => meter(percentOf(spot.ns, total)) },
      causesColumn(spots),
    ],
  }, (spot) => [
    html("h3", { class: "code" }, spot.name),
    causesFigure(spot.causes),
    html("h4", {}, `Its heaviest stack, with ${asTime(spot.heaviest.ns)}`),
    stackList(spot.heaviest),
  ], "beside");
}

/** @param {string} title @param {string} prefix @param {Sample[]} samples @returns {Child[]} */
function samplesCards(title, prefix, samples) {
  return [card("", causesFigure(causesOf(samples)), samplesFlameGraph(title, prefix, samples)),
    spotsTable(prefix, samples)];
}

/** All but the waits outside probed calls.
 * @param {Report} report */
function workSamples({ samples }) {
  return samples.filter((sample) => !isOutsideWait(sample));
}

/** @param {Report} report @returns {Child[]} */
function samplesSection(report) {
  if (!report.has_samples) return [notRecorded("where the time went", "--why")];
  const samples = workSamples(report);
  if (!samples.length) return [note("No thread was sampled at work.")];
  return [
    !!report.sample_hz &&
      note(`Time on a CPU is estimated from ${asCount(report.sample_hz)} samples a second.`),
    ...samplesCards("all work", "samples.", samples),
  ];
}

/** @param {Report} report @returns {Child[]} */
function outsideWaitsSection({ samples }) {
  const waits = samples.filter(isOutsideWait);
  return waits.length ? [
    note("These waits were outside any probed call. Many are threads with nothing to do."),
    ...samplesCards("all other waits", "other-waits.", waits),
  ] : [];
}

/** @param {Report} report */
function hottestTile(report) {
  const spots = spotsOf(workSamples(report).filter((sample) => sample.cause === "cpu"));
  const [hottest] = spots.sort((a, b) => b.ns - a.ns);
  return hottest && tile("Most CPU time",
    asPercent(percentOf(hottest.ns, sumOf(spots, (spot) => spot.ns))), shownName(hottest.name));
}
