// The rules that choose Python functions, and what the programs have found by them.
#ifndef EBPROF_KERNEL_PYTHON_CALL_MAPS_H
#define EBPROF_KERNEL_PYTHON_CALL_MAPS_H

#include "kernel/programs.h"

// Sizes the maps by the settings, before loading.
void python_call_maps_configure(struct programs *programs);

// A rule does nothing until it is among those in use. With `are_new`, every function is matched
// afresh.
bool python_call_maps_put_rule(const struct programs *programs, uint32_t index,
                               const struct python_rule *rule);
void python_call_maps_use_rules(struct programs *programs, uint32_t count, bool are_new);
bool python_call_maps_has_matched(const struct programs *programs, uint32_t index);

// Which of ROW_TELLS_START and ROW_TELLS_END a new row has.
void python_call_maps_set_events(struct programs *programs, uint32_t flags);

// How many there have been. One stays until `take` has returned true for it.
uint32_t python_call_maps_announcements(const struct programs *programs);
void python_call_maps_take_announcements(const struct programs *programs, map_visit_fn *take,
                                         void *context);

void python_call_maps_each_seen(const struct programs *programs, map_visit_fn *visit,
                                void *context);

#endif
