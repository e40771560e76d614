// What the rows of the BPF programs stand for.
#ifndef EBPROF_STATS_ROWS_H
#define EBPROF_STATS_ROWS_H

#include "binary/object.h"
#include "fetch/format.h"

enum row_kind {
    ROW_HIDDEN, // The calibration's, or a function that only marks a point.
    ROW_OF_FUNCTION,
    ROW_OF_ALLOCATOR,
    ROW_OF_GROUP,
    ROW_OF_SPAN,
};

struct row_label {
    enum row_kind kind;
    const char *name;
    const struct object *object; // NULL once it has been closed.
    const char *path, *build_id;
    uint32_t line; // Of a Python function whose name is not qualified; otherwise 0.
    const char *method;
    const char *allocator;
    bool named; // By the user, and not by a glob.
    bool is_point;
    bool is_sampled; // It exists only inlined, and has no probe.
    uint64_t groups; // A bit for each that it belongs to.
    struct fetch_format by, value;

    // As they are at the snapshot.
    uint64_t resolution_ns, own_uncertainty_ns;
    uint32_t cost_error_percent, waiting_percent; // See struct probe_error.
    struct nesting nesting;
    bool throttled;
    uint64_t absent_ns, since_ns;
    bool removed;
};

#endif
