// A differential flame graph: the shape of one run, coloured by how it differs from the other.

/**
 * @typedef {object} Measure
 * @property {string} label
 * @property {Unit} unit
 * @property {(report: Report) => Flame} flames
 * @property {boolean} [isLevel] It does not add up over a run.
 */

/** Pools and mmap are left out, as they are from the heap's totals.
 * @param {Report} report @param {(site: Site) => number} weight */
function wholeHeapFlames({ heap }, weight) {
  const apart = (heap?.allocators ?? []).filter((each) => each.separate).map((each) => each.name);
  return heapFlames((heap?.sites ?? []).filter((site) => !apart.includes(site.allocator)), weight);
}

/** Those that both runs have recorded.
 * @param {Report[]} reports @returns {Measure[]} */
function sharedMeasures(reports) {
  /** @param {(report: Report) => unknown} has */
  const both = (has) => reports.every(has);
  const keepCallers = reports.some((report) => hasOutsideSamples(workSamples(report)));
  const isTree = both((report) => report.has_tree), hasHeap = both((report) => report.heap);
  /** @type {(Measure | false)[]} */
  const measures = [
    both((report) => report.has_samples) && { label: "Sampled time", unit: asTime,
      flames: (report) => sampleFlames("all work", workSamples(report), false, keepCallers) },
    both((report) => report.functions.length) && { label: "Time in probed functions", unit: asTime,
      flames: (report) => timeFlames({ ...report, has_tree: isTree }) },
    hasHeap && { label: "Live bytes", unit: asBytes, isLevel: true,
      flames: (report) => wholeHeapFlames(report, (site) => site.live_bytes) },
    hasHeap && { label: "Allocated bytes", unit: asBytes,
      flames: (report) => wholeHeapFlames(report, (site) => site.allocated_bytes) },
  ];
  return measures.flatMap((measure) => (measure ? [measure] : []));
}

/** @param {Flame} root @param {number} divisor */
function scaledFlames(root, divisor) {
  for (const flame of root.family()) flame.own /= divisor || 1;
  return root.weigh();
}

/** Colours each frame of one run by how far its weight has moved, against the one that moved most.
 * @param {Flame[]} roots Old and new. @param {number} drawn @param {Unit} unit */
function compareFlames(roots, drawn, unit) {
  /** @type {[Flame, Flame | undefined][]} */
  const pairs = [[roots[drawn], roots[1 - drawn]]];
  for (const [flame, other] of pairs) {
    const weights = [other?.weight ?? 0, flame.weight];
    const [before, after] = drawn ? weights : weights.reverse();
    const shift = before ? asChange(changeOf(before, after)) : "new";
    flame.change = after - before;
    flame.detail = `${fromTo(unit, before, after)} (${shift})`;
    for (const [key, child] of flame.children) pairs.push([child, other?.children.get(key)]);
  }
  const most = mostOf(pairs, ([flame]) => Math.abs(flame.change ?? 0));
  // Where next to nothing has moved, the colours stay pale.
  const full = Math.max(most, roots[drawn].weight / 10) || 1;
  for (const [flame] of pairs) flame.change = (flame.change ?? 0) / full;
  return roots[drawn];
}

/** @param {Report} before @param {Report} after @returns {Child[]} */
function diffFlamesSection(before, after) {
  const reports = [before, after], measures = sharedMeasures(reports), prefix = "flame-graph.";
  if (!measures.length) return [];
  const draw = () => {
    const { flames, unit, isLevel } = measures[measure.selectedIndex];
    const isRate = !isLevel && scale.selectedIndex === 0;
    scale.disabled = !!isLevel;
    const roots = reports.map((report) =>
      scaledFlames(flames(report), isRate ? report.duration_ns / 1e9 : report.runs));
    return graph.show(compareFlames(roots, 1 - shape.selectedIndex, unit), unit);
  };
  // Commands that ran to their end have done the same work, however long they took.
  const ended = reports.every((report) => report.targets_exited);
  const measure = chooser(prefix, "Measure", measures.map(({ label }) => label), draw);
  const scale = chooser(prefix, "Scale", ["Per second", "Per run"], draw, ended ? 1 : 0);
  const shape = chooser(prefix, "Shape", ["New run", "Old run"], draw);
  const graph = new FlameGraph("changes", prefix, measure, scale, shape);
  return [card("", draw(), html("p", { class: "note keys" },
    html("span", { class: "key", "data-change": "more" }, "more in the new run"),
    html("span", { class: "key", "data-change": "less" }, "less"),
    html("small", {}, "Colours have no test for noise. The old run shows what has gone.")))];
}
