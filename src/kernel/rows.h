// The programs' table of rows. Nothing else writes to it.
#ifndef EBPROF_KERNEL_ROWS_H
#define EBPROF_KERNEL_ROWS_H

#include "kernel/programs.h"

// Sets what a row measures, and whether it counts. A row that is enabled anew ignores the calls
// that began before.
void rows_define(struct programs *programs, uint32_t index, const struct row *meaning,
                 bool enabled);

// Which of ROW_TELLS_START and ROW_TELLS_END it has.
void rows_set_events(struct programs *programs, uint32_t index, uint32_t flags);

// Before a row's callers are read; see note_caller() in the programs.
void rows_set_at_sites(struct programs *programs, uint32_t index, bool at_sites);

// What the programs have noticed of a row.
struct row_signs {
    bool met_unwinder, lost_a_caller;
};
struct row_signs rows_signs(const struct programs *programs, uint32_t index);

struct nesting rows_nesting(const struct programs *programs, uint32_t index);

// The details of calls that are no slower are not sent.
void rows_set_slow_floor(struct programs *programs, uint32_t index, uint64_t floor_ns);

// With a root, only its warm-up counts, and ends that of all rows.
// What a span reads when a Python function begins it.
void rows_set_python_sources(struct programs *programs, uint32_t index, struct python_source by,
                             struct python_source value);

void rows_end_warmup(struct programs *programs, uint32_t index);
bool rows_are_skipping_loops(const struct programs *programs);

// Since the last reset.
struct counters rows_counters(const struct programs *programs, uint32_t row);

#endif
