// The heap: totals, timeline, flame graph, sites and allocators.

/** Blocks have leaked only once their process has exited.
 * @param {Report} report */
function liveLabel(report) {
  return report.targets_exited ? "Leaked" : "Still live";
}

/** @param {Heap} heap @param {Report} report */
function heapTiles(heap, report) {
  /** @param {number} count */
  const rate = (count) => perSecond(count, report.duration_ns - (heap.absent_ns ?? 0));
  return html("div", { class: "tiles" },
    tile(liveLabel(report), asBytes(heap.live_bytes), `in ${counted(heap.live_blocks, "block")}`),
    tile("Peak", asBytes(heap.peak_bytes), `mean ${asBytes(heap.mean_bytes)}`),
    tile("Allocated", asBytes(heap.allocated_bytes), `${asBytes(rate(heap.allocated_bytes))}/s`),
    tile("Allocations", asCount(heap.allocations),
      `${asAmount(rate(heap.allocations))}/s, ${asCount(heap.failed)} failed`),
    tile("Frees", asCount(heap.frees), `${asCount(heap.unknown_frees)} of unknown blocks`));
}

/** @param {Site[]} sites @param {(site: Site) => number} weight */
function heapFlames(sites, weight) {
  const root = new Flame("all allocations");
  for (const site of sites.filter(weight)) {
    const base = site.label == null ? root : root.child(`[${site.label}]`);
    const top = site.stack_complete ? base : base.child("[stack cut short]");
    const leaf = site.stack.reduceRight((caller, frame) => caller.child(frame.function), top);
    leaf.own += Number(weight(site));
  }
  return root;
}

/** A pool's memory comes from the heap or mmap, so to draw them together would count it twice.
 * @param {Heap} heap @param {Report} report */
function heapFlameGraph(heap, report) {
  /** @type {[string, Unit, (site: Site) => number][]} */
  const measures = [
    [`${liveLabel(report)} bytes`, asBytes, (site) => site.live_bytes],
    ["Allocated bytes", asBytes, (site) => site.allocated_bytes],
    ["Allocations", asCount, (site) => site.allocations],
  ];
  const apart = heap.allocators.filter((each) => each.separate).map((each) => each.name);
  const draw = () => {
    const [, unit, weight] = measures[measure.selectedIndex];
    const sites = heap.sites.filter((site) =>
      apart.indexOf(site.allocator) + 1 === source.selectedIndex);
    return graph.show(heapFlames(sites, weight), unit);
  };
  const measure =
    chooser("heap.", "Measure", measures.map(([label]) => label), draw, heap.live_bytes ? 0 : 1);
  const source = chooser("heap.", "Allocator", ["Heap", ...apart], draw);
  const graph = new FlameGraph("heap", "heap.", measure, apart.length > 0 && source);
  return draw();
}

/** @param {Site} site */
function siteNames(site) {
  const names = site.stack.slice(0, CALLERS_NAMED + 1).map((frame) => frame.function);
  return names.length ? names : ["[no stack]"];
}

/** @param {Heap} heap @param {Report} report */
function sitesTable(heap, report) {
  const allocators = new Map(heap.allocators.map((each) => [each.name, each]));
  /** @param {Site} site */
  const whole = (site) => {
    const allocator = allocators.get(site.allocator);
    return allocator?.separate ? allocator : heap;
  };
  /** @param {Site} site @param {"live_bytes" | "allocated_bytes"} bytes */
  const share = (site, bytes) => percentOf(site[bytes], whole(site)[bytes]);
  const live = liveLabel(report), isAnyLive = heap.sites.some((site) => site.live_bytes);
  /** @param {"live_bytes" | "allocated_bytes"} bytes @returns {Column<Site>} */
  const shareColumn = (bytes) => ({
    title: "Share", unit: asPercent, value: (site) => share(site, bytes),
    cell: (site) => meter(share(site, bytes)),
    hint: `Its part of the ${bytes.replace("_", " ")} of the heap, or of its pool`,
  });
  return tableWithDetails({
    label: "Sites", items: heap.sites, sort: isAnyLive ? live : "Allocated",
    searched: (site) => [whole(site) !== heap && site.allocator, site.label, ...stackNames(site)],
    columns: [
      { title: "Site", value: (site) => siteNames(site).join(" ‹ "),
        cell: (site) => nameCell(withCallers(siteNames(site)), [
          whole(site) !== heap && tag(site.allocator, "Left out of the heap's totals"),
          site.label != null && tag(site.label, "The label of its blocks"),
          site.growing && tag("growing", "Its live bytes kept rising through the run"),
        ]) },
      { title: live, unit: asBytes, value: (site) => site.live_bytes },
      isAnyLive && shareColumn("live_bytes"),
      { title: "Allocations", unit: asCount, value: (site) => site.allocations },
      { title: "Allocated", unit: asBytes, value: (site) => site.allocated_bytes },
      !isAnyLive && shareColumn("allocated_bytes"),
    ],
  }, (site) => [
    html("h3", { class: "code" }, siteNames(site)[0]),
    facts([
      ["Allocator", site.allocator],
      [`Share of ${live.toLowerCase()} bytes`, isAnyLive && asPercent(share(site, "live_bytes"))],
      ["Share of allocated bytes", asPercent(share(site, "allocated_bytes"))],
      ["Mean size", asBytes(site.allocated_bytes / site.allocations)],
      ["Live blocks", asCount(site.live_blocks)],
      ["Their mean age", site.live_blocks > 0 && asTime(site.mean_age_ns)],
      [`Freed within ${asTime(heap.short_lived_ns)}`, asCount(site.short_lived)],
    ]),
    stackList(site),
  ], "beside");
}

/** @param {HeapTotals} totals */
function blockFigures({ sizes, lifetimes }) {
  return sideBySide(
    histogramFigure("Block sizes", sizes, asBytes, "block", { median: sizes.median }),
    histogramFigure("Lifetimes", lifetimes, asTime, "block", { median: lifetimes.median }));
}

/** @param {Heap} heap @param {Report} report */
function allocatorsTable(heap, report) {
  return tableWithDetails({
    label: "Allocators", items: heap.allocators, sort: "Allocations",
    columns: [
      { title: "Allocator", value: (each) => each.name, cell: (each) =>
        nameCell([each.name], [each.separate && tag("apart", "Left out of the heap's totals")]) },
      { title: "Allocations", unit: asCount, value: (each) => each.allocations },
      { title: "Frees", unit: asCount, value: (each) => each.frees },
      { title: "Allocated", unit: asBytes, value: (each) => each.allocated_bytes },
      { title: liveLabel(report), unit: asBytes, value: (each) => each.live_bytes },
      { title: "Peak", unit: asBytes, value: (each) => each.peak_bytes },
      { title: "Failed", unit: asCount, value: (each) => each.failed },
      { title: "Unknown frees", unit: asCount, value: (each) => each.unknown_frees },
    ],
  }, (each) => [html("h3", { class: "code" }, each.name), blockFigures(each)]);
}

/** @param {HeapFunction[]} functions @param {Report} report */
function heapFunctionsTable(functions, report) {
  return table({
    label: "Allocations by function", items: functions, sort: "Allocated",
    columns: [
      { title: "Function", value: (each) => each.name,
        cell: (each) =>
          nameCell([shownName(each.name)], [throttledTag(report.functions[each.function])]) },
      { title: "Allocations", unit: asCount, value: (each) => each.allocations },
      { title: "Allocated", unit: asBytes, value: (each) => each.allocated_bytes },
    ],
  });
}

/** @param {string} title @param {HeapPart[] | undefined} parts @param {Report} report */
function heapPartsCard(title, parts, report) {
  /** @param {HeapPart} part */
  const name = (part) => part.label ?? `${shownName(part.function ?? "")}[${part.key}]`;
  return !!parts && card(title, table({
    label: title, items: parts, sort: "Peak",
    columns: [
      { title: "Name", value: name, cell: (part) => nameCell([name(part)],
        [part.allocator != null && tag(part.allocator, "Left out of the heap's totals")]) },
      { title: liveLabel(report), unit: asBytes, value: (part) => part.live_bytes },
      { title: "Peak", unit: asBytes, value: (part) => part.peak_bytes },
      { title: "Allocations", unit: asCount, value: (part) => part.allocations },
      { title: "Allocated", unit: asBytes, value: (part) => part.allocated_bytes },
      { title: "Mean lifetime", unit: asTime,
        value: (part) => part.frees ? part.mean_lifetime_ns : null },
    ],
  }));
}

/** @param {Report} report @returns {Child[]} */
function heapSection(report) {
  const { heap } = report;
  if (!heap) return [notRecorded("the heap", "--heap")];
  const losses = lossesOf(report).filter(({ reason }) => reason.startsWith("heap_"));
  const latencies = heap.latencies.filter((row) => row.calls > 0);
  return [
    heapTiles(heap, report),
    losses.length > 0 && html("div", { class: "alert" }, lossList(losses)),
    heap.sample_bytes > 0 &&
      note(`The sites are estimates, from one stack in every ${asBytes(heap.sample_bytes)}.`),
    heap.timeline.length > 0 && card("", heapFigure(heap, report)),
    heap.sites.length > 0 && card("", heapFlameGraph(heap, report)),
    heapPartsCard("Memory by label", heap.labels, report),
    heapPartsCard("Allocated inside each category", heap.categories, report),
    heap.sites.length > 0 && sitesTable(heap, report),
    heap.functions.length > 0 &&
      card("Allocated inside probed functions", heapFunctionsTable(heap.functions, report)),
    heap.allocators.length > 0 && allocatorsTable(heap, report),
    latencies.length > 0 && card("Time in the allocator", table({
      label: "Allocator functions", items: latencies, sort: "Total",
      columns: rowColumns(latencies, "Function"),
    })),
  ];
}
