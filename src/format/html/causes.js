// Time by cause: its bar, its key, and a slow call's waits.

/** @type {Record<Cause, string>} */
const CAUSE_MEANINGS = {
  cpu: "Running, in the program or in the kernel",
  cpu_queue: "Ready, and waiting for a CPU or for its cgroup's quota",
  lock: "Waiting on a futex, a semaphore or a file lock",
  disk: "Waiting for storage, page faults included",
  io: "Waiting on a socket, a pipe, a terminal or a poll",
  sleep: "Asleep for a set time",
  suspended: "On no thread: a parked goroutine, fiber or coroutine",
  other: "In any other wait",
};
const CAUSES = /** @type {Cause[]} */ (Object.keys(CAUSE_MEANINGS));

/** @typedef {{cause: Cause, ns: number, percent: number}} CausePart */

/** The causes that took any time, in their fixed order.
 * @param {Causes | null | undefined} causes @returns {CausePart[]} */
function causeParts(causes) {
  /** @param {Cause} cause */
  const nsOf = (cause) => Number(causes?.[cause] ?? 0);
  const total = sumOf(CAUSES, nsOf);
  return CAUSES.filter(nsOf)
    .map((cause) => ({ cause, ns: nsOf(cause), percent: (100 * nsOf(cause)) / total }));
}

/** @param {Causes | null | undefined} causes @returns {Cause | undefined} */
function chiefCause(causes) {
  return causeParts(causes).sort((a, b) => b.ns - a.ns)[0]?.cause;
}

/** @param {Causes} sum @param {Cause} cause @param {number} ns */
function addCause(sum, cause, ns) {
  sum[cause] = (sum[cause] ?? 0) + Number(ns);
}

/** @param {Causes | null | undefined} causes */
function causesText(causes) {
  return causeParts(causes).map(({ cause, percent }) => `${cause} ${asPercent(percent)}`).join(", ");
}

/** @param {Causes | null | undefined} causes */
function causeBar(causes) {
  const text = causesText(causes);
  const parts = causeParts(causes).map(({ cause, percent }) => {
    const part = html("span", { "data-cause": cause });
    part.style.width = `${percent}%`;
    return part;
  });
  return text && fill(html("div", { class: "causes", role: "img", title: text }), parts);
}

/** @param {Cause} cause @param {Child[]} more */
function causeKey(cause, ...more) {
  return html("span", { class: "cause", "data-cause": cause, title: CAUSE_MEANINGS[cause] },
    cause, ...more);
}

/** A wide bar, with each cause's figures beneath it.
 * @param {Causes | null | undefined} causes */
function causesFigure(causes) {
  const keys = causeParts(causes).map(({ cause, ns, percent }) =>
    causeKey(cause, " ", html("strong", {}, asTime(ns)), " ", html("small", {}, asPercent(percent))));
  return keys.length > 0 && html("div", { class: "breakdown" }, causeBar(causes),
    html("div", { class: "cause-keys" }, ...keys));
}

/** @param {Causes | null | undefined} causes */
function causesCell(causes) {
  const [chief] = causeParts(causes).sort((a, b) => b.ns - a.ns);
  return chief && html("div", { class: "causes-cell" },
    html("small", {}, `${chief.cause} ${Math.round(chief.percent)}%`), causeBar(causes));
}

/** @template {{causes?: Causes | null}} T
 * @param {T[]} items @returns {Column<T> | false} */
function causesColumn(items) {
  /** @param {T} item */
  const offCpu = ({ causes }) => (chiefCause(causes)
    ? sumOf(causeParts(causes), ({ cause, percent }) => (cause === "cpu" ? 0 : percent)) : null);
  return items.some((item) => item.causes) && {
    title: "Causes", unit: asPercent, value: offCpu, cell: (item) => causesCell(item.causes),
    hint: "Its time by cause, and the largest part. It sorts by the part that is off the CPU",
  };
}

/** Holds a slow call against its row's other calls, less the slow ones that were kept.
 * @param {SlowCall} call @param {Report} report */
function contrastNote(call, { functions, spans, slow_calls }) {
  const row = call.function === null
    ? spans.find((span) => span.name === call.name) : functions[call.function];
  const slow = slow_calls.filter((each) =>
    each.causes && each.function === call.function && each.name === call.name);
  if (!row?.causes || row.calls <= slow.length) return false;
  const [most] = causeParts(call.causes).map(({ cause, ns }) => {
    const rest = Number(row.causes?.[cause] ?? 0) - sumOf(slow, (each) => each.causes?.[cause] ?? 0);
    return { cause, ns, usual: Math.max(0, rest) / (row.calls - slow.length) };
  }).sort((a, b) => b.ns - b.usual - (a.ns - a.usual));
  return most && most.ns > most.usual && note(`It differs most in ${most.cause}: ` +
    `${asTime(most.ns)}, against a mean of ${asTime(most.usual)} in the other calls.`);
}

/** @param {Waker} waker */
function wakerText({ pid, tid, thread_name }) {
  return `thread ${tid}${thread_name ? ` (${thread_name})` : ""} of process ${pid}`;
}

/** The longest is open.
 * @param {Wait[]} waits @returns {Child[]} */
function waitList(waits) {
  const items = waits.map((wait, index) =>
    html("details", index ? { class: "wait" } : { class: "wait", open: "" },
      html("summary", {}, causeKey(wait.cause, " ", html("strong", {}, asTime(wait.ns))),
        wait.waker && `, ended by ${wakerText(wait.waker)}`),
      sideBySide(
        html("div", {}, html("h4", {}, "It waited in"), stackList(wait)),
        wait.waker && html("div", {}, html("h4", {}, "It was woken from"), stackList(wait.waker)))));
  return items.length ? [html("h4", {}, "Longest waits"), ...items] : [];
}
