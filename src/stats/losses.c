#include "stats/losses.h"

struct loss_label loss_label(enum loss loss) {
    static const struct loss_label labels[LOSS_KINDS] = {
        [LOSS_PYTHON_UNREAD] = {"python_calls_unread",
                                "these Python calls came before their process had been read, or "
                                "their names could not be; chosen ones among them are not counted"},
        [LOSS_PYTHON_ROWS] = {"python_calls_without_rows",
                              "more Python functions match than there are rows for, and these "
                              "calls are not counted; narrow -f, or leave some out with -x"},
        [LOSS_PYTHON_JIT] = {"python_jit",
                             "Python ran its JIT's code so often, and calls made there are not "
                             "seen; start it with PYTHON_JIT=0"},
        [LOSS_THREAD_STATE] = {"probe_hits_without_memory",
                               "the kernel had no memory for a thread's state, so these entries or "
                               "exits were not seen"},
        [LOSS_FRAMES_FULL] =
            {"too_many_open_calls",
             "these calls are untimed; probe fewer recursive or long-lived functions"},
        [LOSS_URETPROBE_DEPTH] = {"trampoline_depth",
                                  "the kernel nests only 64 uretprobes, so these calls are "
                                  "untimed; --returns sites has no such limit"},
        [LOSS_NEW_CALLER] = {"new_caller", "these calls of a busy function came from a caller that "
                                           "had no probe yet, and are untimed"},
        [LOSS_RETURNED_OR_UNWOUND] = {"returned_or_unwound",
                                      "it is not known whether these calls returned, or an "
                                      "exception or longjmp ended them; they are untimed"},
        [LOSS_SIGNAL_STACK] =
            {"on_signal_stack",
             "a uretprobe there is unsafe, so these calls are untimed; --returns sites times them"},
        [LOSS_UNKNOWN_TAIL_CALL] = {"unknown_tail_call",
                                    "these calls left by a jump through a pointer before their "
                                    "caller had a probe, and are untimed"},
        [LOSS_TAIL_CHAIN] = {"tail_chain_too_long",
                             "only 4,096 tail calls in a row are timed, and these came after"},
        [LOSS_NO_EXITS] = {"exits_not_found",
                           "these calls are untimed; -v says why for each function"},
        [LOSS_HISTOGRAMS_FULL] =
            {"histograms_full",
             "these calls are untimed; probe fewer functions, or lower --max-categories"},
        [LOSS_TREE_FULL] = {"tree_paths", "these calls were over 128 deep or on a path too many; "
                                          "the tree shows them as their caller's own time"},
        [LOSS_CGROUPS_FULL] = {"cgroups_full", "so many times a cgroup could not be named; "
                                               "narrow the targets, or start a new run"},
        [LOSS_SHARES_FULL] = {"process_shares",
                              "these calls are in their rows, but not in the breakdown by process"},
        [LOSS_PROCESSES_FULL] =
            {"too_many_processes",
             "some processes were not followed; narrow the targets with --comm or --cgroup"},
        [LOSS_CALL_EVENTS] = {"call_events", "single calls came faster than they were read, but "
                                             "their counts are exact; raise --ring-size"},
        [LOSS_SLOW_DETAILS] = {"slow_call_details",
                               "these slow calls are counted, but their details were dropped; "
                               "raise --ring-size or --slow"},
        [LOSS_MARKS] = {"marks", "marks came faster than they were read, or past the limit of "
                                 "10,000; mark a quieter function"},
        [LOSS_CONTROL_EVENTS] = {"control_events",
                                 "forks, exits or new code came faster than they were read, so "
                                 "some probes may have been late; narrow the targets"},
        [LOSS_VALUES] = {"unread_values",
                         "the source of --value met a null or bad pointer in these "
                         "calls, or was unavailable, so they add nothing"},
    };
    return labels[loss];
}
