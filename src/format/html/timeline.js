// Calls, latency and live memory through the run.

const MARKS_IN_TOOLTIP = 3;

/** @param {Mark[]} marks */
function markFlags(marks) {
  return marks.map(({ at_ns, name }) => ({ at: Number(at_ns), label: name }));
}

/** @param {Point} point */
function endOf(point) {
  return Number(point.at_ns) + Number(point.length_ns);
}

/** A level for each stretch, joined to the one before unless there is a gap between them.
 * @param {Point[]} points @param {(point: Point) => number} level
 * @param {ToPixels} x */
function stepPath(points, level, x) {
  return points.map((point, index) => {
    const joined = index > 0 && x(point.at_ns) - x(endOf(points[index - 1])) < 1;
    return `${joined ? "L" : "M"}${x(point.at_ns)} ${level(point)}H${x(endOf(point))}`;
  }).join("");
}

/** What lies between the points, where it is long enough to be seen.
 * @param {Point[]} points @param {number} end @returns {Gap[]} */
function gapsIn(points, end) {
  return [0, ...points.map(endOf)]
    .map((from, index) => ({ from, to: Number(points[index]?.at_ns ?? end) }))
    .filter(({ from, to }) => to - from > end / 200);
}

/** @param {Mark[]} marks @param {number} from @param {number} to */
function marksText(marks, from, to) {
  const within = marks.filter(({ at_ns }) => at_ns >= from && at_ns < to);
  const names = [...new Set(within.map((mark) => mark.name))];
  const rest = names.length > MARKS_IN_TOOLTIP ? ", …" : "";
  return !names.length ? ""
    : `${counted(within.length, "mark")}: ${names.slice(0, MARKS_IN_TOOLTIP).join(", ")}${rest}`;
}

/** The last moment that was profiled, where every chart ends.
 * @param {Report} report */
function endOfRun({ history = [], duration_ns }) {
  return Math.max(mostOf(history, endOf), duration_ns);
}

/** @param {Point[]} points @param {Report} report */
function historyFrame(points, report) {
  const end = Math.max(mostOf(points, endOf), endOfRun(report)), { marks } = report;
  const gaps = gapsIn(points, end);
  /** @param {number} from @param {number} to @param {string[]} lines */
  const stop = (from, to, lines) => ({
    at: (Number(from) + to) / 2,
    lines: () => [`${asClock(from)} to ${asClock(to)}`, ...lines, marksText(marks, from, to)],
  });
  const stops = [
    ...gaps.map(({ from, to }) => stop(from, to, ["not recorded"])),
    ...points.map((point) => stop(point.at_ns, endOf(point), [
      `${counted(point.calls, "call")}, ${asAmount(perSecond(point.calls, point.length_ns))}/s`,
      point.calls ? `median ${asTime(point.median_ns)}, p99 ${asTime(point.p99_ns)}` : "",
    ])),
  ].sort((a, b) => a.at - b.at);
  const flags = markFlags(marks).filter(({ at }) => at <= end);
  return { x: clockScale(end), stops, gaps, flags };
}

/** @param {Gap[]} gaps @returns {Record<string, string>} */
function gapKey(gaps) {
  return gaps.length ? { unrecorded: "not recorded" } : {};
}

/** @param {Point[]} points @param {Report} report @param {boolean} throttled */
function callsFigure(points, report, throttled) {
  /** @param {Point} point */
  const rate = (point) => perSecond(point.calls, point.length_ns);
  const frame = historyFrame(points, report);
  return figure(`${throttled ? "Counted calls" : "Calls"} per second`, gapKey(frame.gaps), plot({
    ...frame,
    label: `Calls per second through the run, at most ${asAmount(mostOf(points, rate))}`,
    y: linearScale(mostOf(points, rate), asAmount),
    shapes: (x, y) => [
      svg("path", { class: "area first", d: points.map((point) =>
        `M${x(point.at_ns)} ${y(0)}V${y(rate(point))}H${x(endOf(point))}V${y(0)}z`).join("") }),
      svg("path", { class: "line first", d: stepPath(points, (point) => y(rate(point)), x) }),
    ],
  }));
}

/** @param {Point[]} points @param {Report} report */
function latencyFigure(points, report) {
  const busy = points.filter((point) => point.calls > 0);
  const most = mostOf(busy, (point) => point.p99_ns);
  const least = busy.reduce((low, point) => Math.min(low, point.median_ns), most);
  return most > 0 && figure("Latency over time", { first: "median", second: "p99" }, plot({
    ...historyFrame(points, report),
    label: `Median and p99 through the run, from ${asTime(least)} to ${asTime(most)}`,
    y: most > 30 * least ? logScale(least / 2, most * 2, asTime) : linearScale(most, asTime),
    shapes: (x, y) => [
      svg("path", { class: "line second", d: stepPath(busy, (point) => y(point.p99_ns), x) }),
      svg("path", { class: "line first", d: stepPath(busy, (point) => y(point.median_ns), x) }),
    ],
  }));
}

/** Says what a row's charts leave out.
 * @param {Row} row @param {Report} report */
function historyNote({ history = [], calls, throttled, estimated_calls }, { runs }) {
  const charted = sumOf(history, (point) => point.calls);
  if (!history.length) {
    return calls > 0 && note(runs > 1 ? "Merged runs have no charts over time."
      : "This report does not hold its calls over time.");
  }
  if (throttled) {
    return note(`Its probes were in for only a part of each stretch, so the charts hold ` +
      `${asCount(charted)} of about ${counted(Number(estimated_calls), "call")}.`);
  }
  return charted < calls && note(`The charts hold ${asCount(charted)} of ${counted(calls, "call")}.`);
}

/** @param {Heap} heap @param {Report} report */
function heapFigure({ timeline: points, absent_ns }, report) {
  const { marks, history } = report;
  const gaps = absent_ns ? [{ from: 0, to: Number(points[0].at_ns) }] : [];
  /** @param {HeapPoint} point */
  const peak = (point) => Math.max(point.peak_bytes, point.live_bytes);
  const stops = [
    ...points.map((point) => ({ at: point.at_ns, lines: () => [
      asClock(point.at_ns), `live ${asBytes(point.live_bytes)}`, `peak ${asBytes(peak(point))}`,
    ] })),
    ...marks.map((mark) => ({ at: mark.at_ns, lines: () => [
      mark.name, asClock(mark.at_ns), `live ${asBytes(mark.live_bytes)}`,
    ] })),
  ].sort((a, b) => a.at - b.at);
  const legend = { first: "live", second: "peak between readings", ...gapKey(gaps) };
  return figure("Live memory", legend, plot({
    label: `Live memory through the run, at most ${asBytes(mostOf(points, peak))}`,
    x: clockScale(history?.length ? endOfRun(report) : mostOf(stops, (stop) => stop.at)),
    y: linearScale(mostOf(points, peak), asBytes),
    stops,
    gaps,
    flags: markFlags(marks),
    shapes: (x, y) => {
      /** @param {(point: HeapPoint) => number} bytes */
      const line = (bytes) =>
        "M" + points.map((point) => `${x(point.at_ns)} ${y(bytes(point))}`).join("L") + "h0";
      const live = line((point) => point.live_bytes);
      return [
        svg("path", { class: "area first", d: `${live}V${y(0)}H${x(points[0].at_ns)}z` }),
        svg("path", { class: "line thin second", d: line(peak) }),
        svg("path", { class: "line first", d: live }),
      ];
    },
  }));
}
