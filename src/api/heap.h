// The heap's part of a run. It owns the unwinder, which slow calls use too.
#ifndef EBPROF_API_HEAP_H
#define EBPROF_API_HEAP_H

#include "ebprof/events.h"
#include "kernel/programs.h"
#include "target/address_space.h"

struct heap_profiler;

// Checks the options; with neither the heap nor slow calls among them, the rest does nothing.
// `options` must outlast it, and so must the objects of every image that it is given.
int heap_profiler_new(const struct ebprof_options *options, struct heap_profiler **heap,
                      struct ebprof_error *error);
void heap_profiler_free(struct heap_profiler *heap);

// ---- Planning

struct heap_probe {
    struct code_location location;
    const char *name;
    uint32_t role;
    uint8_t argument_mask; // Bit N is set when argument N + 1 is needed.
    bool wants_result;
};
struct heap_probes {
    struct heap_probe *items;
    size_t count;
};

// Appends the allocator functions of an image. Call it again whenever the image changes.
int heap_profiler_find(struct heap_profiler *heap, const struct address_space *space,
                       struct heap_probes *probes, struct ebprof_error *error);

// After the first images have been searched: fails if a pool's function is missing, or if they
// have no known allocator and nothing else was asked for.
int heap_profiler_explain_miss(struct heap_profiler *heap,
                               const struct address_space *const *spaces, size_t count,
                               struct ebprof_error *error);

// ---- Running

// Before loading.
void heap_profiler_configure(struct heap_profiler *heap, struct programs *programs);

// After loading, and before anything below. Creates the log. `programs` must stay where it is.
int heap_profiler_start(struct heap_profiler *heap, struct programs *programs,
                        struct ebprof_error *error);

// For each process before its probes are armed, and again whenever its code changes.
int heap_profiler_add_image(struct heap_profiler *heap, const struct address_space *space,
                            struct ebprof_error *error);

// Says, once, that all or part of a process's heap cannot be seen; otherwise NULL.
const char *heap_profiler_warning(struct heap_profiler *heap, const struct address_space *space);

// When a process has exited.
void heap_profiler_remove_process(struct heap_profiler *heap, int pid);

// Here and below, `origin_ns` is the clock's reading at which `at_ns` is 0.

// Call it every 50 ms or so, and just before `control.counting` changes.
void heap_profiler_tick(struct heap_profiler *heap, uint64_t origin_ns);

// Just after the epoch has risen.
void heap_profiler_reset(struct heap_profiler *heap);

// Takes every record of the kind EVENT_HEAP, whoever listens: mappings are counted from them.
// Writes the log, and calls `tell` for each event that it makes of the record.
void heap_profiler_take_event(struct heap_profiler *heap, const void *record, size_t size,
                              uint64_t origin_ns, ebprof_listener_fn *tell, void *context);

// Sets the profile's heap, but for its latencies, and adds its warnings. Drain the ring
// first, and for the last profile set `control.finished`, which gives every site its stack.
// `function_of_row` has an index into the profile's functions for each row, or -1.
int heap_profiler_collect(struct heap_profiler *heap, const int64_t *function_of_row,
                          size_t row_count, uint64_t origin_ns, struct ebprof_profile *profile);

// Only the losses. False when out of memory.
bool heap_profiler_add_losses(struct heap_profiler *heap, struct ebprof_profile *profile);

// The name of the allocator that a probe's role belongs to. It lasts as long as `heap`.
const char *heap_profiler_allocator(const struct heap_profiler *heap, uint32_t role);

// Names the stack of a slow call. False when out of memory.
bool heap_profiler_stack(struct heap_profiler *heap, uint64_t id, struct ebprof_stack *stack);

uint64_t heap_profiler_live_bytes(const struct heap_profiler *heap);

#endif
