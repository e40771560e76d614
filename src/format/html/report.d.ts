// The parts of the JSON report that the page reads.

interface Histogram {
  count: number; sum: number; min: number; median: number; max: number;
  buckets: [floor: number, count: number][];
}

interface Point {
  at_ns: number; length_ns: number; calls: number; sum_ns: number;
  median_ns: number; p99_ns: number;
}

interface Share {
  pid: number; comm: string; cgroup: string | null; calls: number; total_ns: number; self_ns: number;
}

type Figure = number | null | undefined;

type Cause = "cpu" | "cpu_queue" | "lock" | "disk" | "io" | "sleep" | "suspended" | "other";
type Causes = Partial<Record<Cause, number>>;

interface Row {
  name: string; key?: string; object?: string | null; line?: number; method?: string | null;
  allocator?: string; absent_ns?: number;
  calls: number; unfinished: number; untimed: number; warmup_calls?: number; slow_calls?: number;
  min_ns: Figure; median_ns: Figure; mean_ns: Figure; p90_ns: Figure; p99_ns: Figure;
  max_ns: Figure; last_ns: Figure; total_ns: number; self_ns: number;
  percent: number; wall_percent: number; probe_cost_ns: number; resolution_ns: number;
  root_percent: Figure; calls_per_loop: Figure; ns_per_loop: Figure;
  parallelism: Figure; root_elapsed_percent: Figure; elapsed_ns_per_loop: Figure;
  value_sum: Figure; value_mean: Figure; value_percent: Figure; value_per_second: Figure;
  too_short: boolean; throttled: boolean; estimated_calls: Figure; estimated_total_ns: Figure;
  uncertainty_ns: number; doubtful: boolean; costliest_beneath?: string[];
  histogram: Histogram; causes?: Causes | null;
  point?: boolean; sampled_ns?: Figure;
  named?: boolean; removed?: boolean; since_ns?: number;
  categories?: Row[]; processes?: Share[]; history?: Point[]; members?: string[];
}

interface TreeNode {
  parent: number; function: number; calls: number; total_ns: number; self_ns: number;
}

interface Frame {
  function: string; object?: string | null; file?: string | null; line?: number | null;
}

interface Stacked { stack: Frame[]; stack_complete: boolean; }

interface Sample extends Stacked { function: string | null; cause: Cause; ns: number; }

interface Waker extends Stacked { pid: number; tid: number; thread_name?: string | null; }

interface Wait extends Stacked { cause: Cause; ns: number; waker: Waker | null; }

interface SlowCall extends Stacked {
  name: string; function: number | null; pid: number; tid: number; at_ns: number; duration_ns: number;
  thread_name?: string | null; category?: string | null; off_cpu_ns: Figure;
  result?: string | null; arguments?: (string | null)[]; causes?: Causes | null; waits?: Wait[];
  text?: string; parameters?: { name: string; value: string }[];
}

interface Mark { name: string; at_ns: number; live_bytes: number; }

interface HeapTotals {
  allocations: number; frees: number; allocated_bytes: number; live_bytes: number;
  live_blocks: number; peak_bytes: number; mean_bytes: number; unknown_frees: number;
  failed: number; sizes: Histogram; lifetimes: Histogram;
}

interface Allocator extends HeapTotals { name: string; separate: boolean; }

interface Site extends Stacked {
  allocator: string; allocations: number; allocated_bytes: number; live_bytes: number;
  live_blocks: number; short_lived: number; mean_age_ns: number; growing: boolean;
  label: string | null;
}

interface HeapPart {
  label?: string; function?: string; key?: string; allocator: string | null; allocations: number;
  allocated_bytes: number; frees: number; live_bytes: number; peak_bytes: number;
  mean_lifetime_ns: number;
}

interface HeapFunction {
  name: string; function: number; allocations: number; allocated_bytes: number;
}

interface HeapPoint { at_ns: number; live_bytes: number; peak_bytes: number; }

interface Heap extends HeapTotals {
  allocators: Allocator[]; sites: Site[]; latencies: Row[]; functions: HeapFunction[];
  timeline: HeapPoint[]; short_lived_ns: number; sample_bytes: number; absent_ns?: number;
  labels?: HeapPart[]; categories?: HeapPart[];
}

interface Target {
  pid: number; comm: string | null; executable: string | null; host: string | null;
  cgroup: string | null; exited: boolean; signal: number;
}

interface Report {
  ebprof_version: string | null; host: string | null; kernel: string | null; cpus: number;
  runs: number; started_unix_ns: string; duration_ns: number; probe_cost_ns: number;
  target_cpu_ns: number; raw: boolean; targets_exited: boolean; has_tree: boolean;
  may_miss_calls: boolean;
  slow_ns: number; root: string | null;
  targets: Target[]; options: { name: string; value: string | null }[];
  calibration: { name: string; ns: number }[];
  functions: Row[]; groups: Row[]; spans: Row[]; tree: TreeNode[]; slow_calls: SlowCall[];
  has_samples: boolean; sample_hz: number; samples: Sample[];
  marks: Mark[]; history?: Point[]; heap?: Heap; warnings: string[];
  lost: Record<string, number>; lost_advice?: Record<string, string>;
}

// What the text report works out, beside the report.

interface Finding { topic: string; text: string; is_command: boolean; }

/** `call` and `around` are places among the slow calls, and `kind` among the stalls. */
interface Stall { call: number; around: number[]; kind: number; }

interface Guide {
  sort: string; top: number; short_names: [whole: string, short: string][];
  findings: Finding[]; stalls: Stall[];
}

// A comparison.

interface Change { name: string; verdict: string; regression: boolean; change_percent: Figure; }

interface RowChange extends Change {
  kind: "function" | "group" | "span" | "category";
  object: string | null; parent: string | null; key: string | null;
  figure: "median" | "p90" | "p99" | null;
  cause: Cause | null; old_cause_ns: Figure; new_cause_ns: Figure;
  old_calls: Figure; old_median_ns: Figure; old_p99_ns: Figure; old_total_ns: Figure;
  new_calls: Figure; new_median_ns: Figure; new_p99_ns: Figure; new_total_ns: Figure;
  old_throttled: boolean; new_throttled: boolean;
}

interface HeapChange extends Change { figure: string; old: number; new: number; }

interface SiteChange {
  allocator: string; label: string | null; stack: string[];
  old_live_bytes: number; new_live_bytes: number;
  old_allocated_bytes: number; new_allocated_bytes: number;
}

interface Diff {
  regressions: number; rows: RowChange[]; heap: HeapChange[]; sites: SiteChange[];
  warnings: string[];
}
