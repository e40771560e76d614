// The fields of a row, in the JSON report's order. Merging, intervals, copying, the JSON writer and
// reader, and docs/report.schema.json (`make schema`) all follow this table.
//
// Whoever includes it defines these two, so it has no guard:
//   FIELD(key, member, type, rule, flags, description, ...)   see struct field in layout.h
//   COUNTER(member, source, description)   a sum that BPF keeps in `source` of struct counters

// clang-format off
FIELD("object", object, TEXT, LABEL, KEY | PATH, "The file's path; null unless this is a function.")
FIELD("line", line, U64, LABEL, KEY | SPARSE,
      "Where a function of Python 3.9 or 3.10 begins, since its name has no class.")
FIELD("calls", times.count, U64, NO_RULE, REQUIRED, "Seen from entry to return, after warm-up.")
FIELD("unfinished", unfinished, U64, SUM, 0, "Entered and not seen to return.")
COUNTER(untimed, untimed, "Entered, with a return that could not be watched; see `lost`.")
FIELD("min_ns", times.min, U64, NO_RULE, DERIVED | IF_CALLED, NULL)
FIELD("median_ns", median_ns, U64, NO_RULE, DERIVED | IF_CALLED, NULL)
FIELD("mean_ns", mean_ns, REAL, NO_RULE, DERIVED | IF_CALLED, NULL)
FIELD("p90_ns", p90_ns, U64, NO_RULE, DERIVED | IF_CALLED, NULL)
FIELD("p99_ns", p99_ns, U64, NO_RULE, DERIVED | IF_CALLED, NULL)
FIELD("max_ns", times.max, U64, NO_RULE, DERIVED | IF_CALLED, NULL)
FIELD("last_ns", last_ns, U64, NO_RULE, IF_CALLED, NULL)
FIELD("total_ns", total_ns, U64, SUM, REQUIRED, "Time inside; a recursive stretch counts once.")
FIELD("self_ns", self_ns, U64, SUM, REQUIRED, "Less the time inside other probed functions.")
FIELD("sampled_ns", sampled_ns, U64, SUM, IF_KNOWN,
      "For a function that exists only inlined, an estimate of its total from samples; else null.",
      KNOWN(is_sampled))
FIELD("causes", causes, CAUSES, SUM, IF_KNOWN, "`total_ns` by cause. Null without --why.",
      KNOWN(has_causes))
FIELD("percent", percent, REAL, NO_RULE, DERIVED,
      "`self_ns` over that of all functions; for a span, of all spans.")
FIELD("wall_percent", wall_percent, REAL, NO_RULE, DERIVED,
      "`total_ns` over `duration_ns` less `absent_ns`.")
COUNTER(warmup_calls, warmup_calls, "Skipped by --warmup.")
FIELD("slow_calls", slow_calls, U64, SUM, 0, "Longer than --slow.")
FIELD("root_percent", root_percent, REAL, NO_RULE, DERIVED,
      "`estimated_total_ns` over the root's; without --root, over the largest.")
FIELD("calls_per_loop", calls_per_loop, REAL, NO_RULE, DERIVED | IF_LOOPED,
      "`estimated_calls` over the root's. Null unless the root has calls.")
FIELD("ns_per_loop", ns_per_loop, REAL, NO_RULE, DERIVED | IF_LOOPED, NULL)
FIELD("overlapped_ns", overlapped_ns, U64, SUM, 0,
      "With --root, the part of `total_ns` that ran beside its own calls on other threads.")
FIELD("parallelism", parallelism, REAL, NO_RULE, DERIVED | IF_LOOPED,
      "How many threads ran it at once for one call of the root; at least 1.")
FIELD("root_elapsed_percent", root_elapsed_percent, REAL, NO_RULE, DERIVED | IF_LOOPED,
      "`root_percent` over `parallelism`: its share of the time that a loop takes.")
FIELD("elapsed_ns_per_loop", elapsed_ns_per_loop, REAL, NO_RULE, DERIVED | IF_LOOPED,
      "`ns_per_loop` over `parallelism`.")
FIELD("value_sum", value_sum, REAL, SUM, IF_KNOWN, "Null without --value.", KNOWN(has_value))
FIELD("value_mean", value_mean, REAL, NO_RULE, DERIVED | IF_CALLED | IF_KNOWN, NULL,
      KNOWN(has_value))
FIELD("value_percent", value_percent, REAL, NO_RULE, DERIVED | IF_KNOWN,
      "Of all functions' sum, or all spans'; in a category, of its row's.", KNOWN(has_value))
FIELD("value_per_second", value_per_second, REAL, NO_RULE, DERIVED | IF_KNOWN,
      "`value_sum` over the time profiled.", KNOWN(has_value))
FIELD("throttled", throttled, BOOL, EXTREME, 0,
      "--budget took its probes out for a time, or left out calls that other probes slowed.")
FIELD("estimated_calls", estimated_calls, U64, SUM, 0, "Equal to `calls` unless throttled.")
FIELD("estimated_total_ns", estimated_total_ns, U64, NO_RULE, 0,
      "Equal to `total_ns` unless throttled.")
FIELD("absent_ns", absent_ns, U64, SUM, 0,
      "The time profiled before it was added to the run, or after it was removed.")
FIELD("since_ns", since_ns, U64, EXTREME, 0, "When it began to count, if it was added later.")
FIELD("removed", removed, BOOL, EXTREME, 0, "It was taken out during the run.")
FIELD("named", named, BOOL, EXTREME, 0, "It was asked for by its name, and not by a glob.")
FIELD("point", is_point, BOOL, EXTREME, 0,
      "It is a USDT probe or a line of source, which is counted and has no time.")
FIELD("too_short", too_short, BOOL, NO_RULE, DERIVED, "The median is under `resolution_ns`.")
FIELD("resolution_ns", resolution_ns, U64, EXTREME, 0,
      "Shorter times cannot be told from the probes' noise.")
COUNTER(stepped_returns, stepped_returns, "Calls whose return took a single-stepped probe of its own.")
FIELD("uncertainty_ns", uncertainty_ns, U64, NO_RULE, DERIVED,
      "How far `median_ns` may be from the truth because of probes, its own and those beneath it.")
FIELD("doubtful", doubtful, BOOL, NO_RULE, DERIVED,
      "`uncertainty_ns` is half the median or more, and not only because the row is too short.")
FIELD("own_uncertainty_ns", own_uncertainty_ns, U64, EXTREME, 0,
      "The part of `uncertainty_ns` that its own entry and exit cause.")
FIELD("probe_cost_beneath_ns", probe_cost_beneath_ns, U64, SUM, 0,
      "What the probes that were hit during its calls cost.")
FIELD("probe_cost_error_percent", probe_cost_error_percent, U64, EXTREME, 0,
      "How far `probe_cost_beneath_ns` may be off.")
FIELD("costliest_beneath", costliest_beneath, TEXTS, LABEL, SPARSE,
      "The costliest rows that ran beneath it, where they make its times uncertain.")
COUNTER(probe_cost_ns, cost_ns, "What its probes cost the target.")
FIELD("allocator", allocator, TEXT, LABEL, SPARSE, "Whose function it is, in the heap's latencies.")
FIELD("build_id", build_id, TEXT, LABEL, SPARSE | DETAIL, NULL)
FIELD("method", method, TEXT, LABEL, SPARSE | DETAIL, "Where its probes are, and why.")
FIELD("members", members, TEXTS, LABEL, SPARSE | DETAIL, "Of a group.")
FIELD("processes", processes, RECORDS, NO_RULE, SPARSE, NULL, .layout = &share_layout)
FIELD("histogram", times, HISTOGRAM, SUM, REQUIRED | DETAIL, NULL)
FIELD("history", history, RECORDS, NO_RULE, SPARSE | DETAIL,
      "Its calls over time. Time between points was not recorded.", .layout = &point_layout)
// clang-format on

#undef FIELD
#undef COUNTER
