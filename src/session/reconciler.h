// Makes the kernel's probes equal to the catalog, in the targets as they are. A change is planned
// and attached a little at a time, so the loop goes on meanwhile; it then takes effect whole, or is
// undone and tried again later. A row counts only while all its probes are in.
#ifndef EBPROF_SESSION_RECONCILER_H
#define EBPROF_SESSION_RECONCILER_H

#include "kernel/backend.h"
#include "session/catalog.h"

// How long one turn of the loop may spend on a change.
#define RECONCILER_SLICE_NS UINT64_C(20000000)

struct reconciler;

// NULL when out of memory.
struct reconciler *reconciler_new(const struct request *request, struct catalog *catalog,
                                  struct targets *targets, struct journal *journal);
void reconciler_free(struct reconciler *self);

// Plans for a kernel, and waits for that. It needs no programs, so their maps can be sized by the
// result, which is the number of probes.
int reconciler_plan(struct reconciler *self, const struct features *features,
                    struct ebprof_error *error);

// From now on it can attach. False when out of memory.
bool reconciler_connect(struct reconciler *self, struct backend *backend);

// Detaches everything, for good.
void reconciler_stop(struct reconciler *self);

// Stops the rows that are no longer active from counting. Then works until nothing is left to do,
// and returns true; or until the deadline. A failure becomes a warning and a loss.
bool reconciler_run(struct reconciler *self, uint64_t deadline_ns);

// Does only that first part.
void reconciler_disable_rows(struct reconciler *self);

// As reconciler_run() with no deadline, for a caller that is not counting and hands a failure on.
int reconciler_settle(struct reconciler *self, struct ebprof_error *error);

// While it is, the targets' address spaces and the catalog's functions must stay as they are.
bool reconciler_is_busy(const struct reconciler *self);

// Whether the last change failed, so that probes are missing.
bool reconciler_has_failed(const struct reconciler *self);

// Whether the kernel keeps the probes to the targets; and whether any function's row counts.
bool reconciler_is_filtered(const struct reconciler *self);
bool reconciler_counts_any(const struct reconciler *self);

// The plan that is attached; NULL while a change is due or under way. The next four need one.
const struct plan *reconciler_current_plan(const struct reconciler *self);
uint64_t reconciler_hits(const struct reconciler *self, const struct planned_probe *probe);
void reconciler_clear_hits(struct reconciler *self);
size_t reconciler_spare_probes(const struct reconciler *self);
// As planner_try_site().
int reconciler_try_site(struct reconciler *self, const struct probe_spec *spec,
                        struct code_location return_address, enum way way, uint64_t deadline_ns);

// The plan whose probes are in, for each row that counts, though others' may be coming and going;
// or NULL. Each plan has a serial number of its own.
const struct plan *reconciler_attached_plan(const struct reconciler *self, uint64_t *serial);
bool reconciler_row_counts(const struct reconciler *self, uint32_t row);

// From now on, each probe is added there before it is attached.
struct breakpoints;
void reconciler_record_in(struct reconciler *self, struct breakpoints *breakpoints);

// For a CONTROL_RETURN_SITE event.
void reconciler_learn_return_site(struct reconciler *self, const struct target *target,
                                  const struct control_event *event);

// For an object that is about to be closed. Not while it is busy.
void reconciler_forget(struct reconciler *self, const struct object *object);

// After the programs have been loaded again. Not while it is busy.
void reconciler_note_reload(struct reconciler *self);

// As links_clean_children(), unless links are still closing. Not while it is busy.
bool reconciler_clean_children(struct reconciler *self, uint64_t deadline_ns);

#endif
