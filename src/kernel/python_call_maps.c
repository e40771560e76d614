#include "kernel/python_call_maps.h"

#include "kernel/map.h"
#include "kernel/skeleton.h"

static volatile struct python_control *control_of(const struct programs *programs) {
    return &programs->skeleton->bss->python_control;
}

void python_call_maps_configure(struct programs *programs) {
    const struct settings *settings = programs->settings;
    __auto_type maps = &programs->skeleton->maps;
    if (!settings->python)
        return;
    // These find a thread's frames, for stacks too.
    bpf_map__set_autocreate(maps->python_thread_cache, true);
    bpf_map__set_autocreate(maps->thread_python_walks, true);
    uint32_t rows = settings->row_capacity - settings->first_python_row;
    bpf_map__set_max_entries(maps->python_rules, PYTHON_MAX_RULES);
    bpf_map__set_max_entries(maps->python_row_cache, 1U << (PYTHON_ROW_CACHE_BITS - 1));
    bpf_map__set_max_entries(maps->python_rows, rows);
    bpf_map__set_max_entries(maps->python_announcements, rows);
    bpf_map__set_max_entries(maps->python_seen, PYTHON_MAX_SEEN);
}

bool python_call_maps_put_rule(const struct programs *programs, uint32_t index,
                               const struct python_rule *rule) {
    return map_put(bpf_map__fd(programs->skeleton->maps.python_rules), &index, rule) == 0;
}

void python_call_maps_use_rules(struct programs *programs, uint32_t count, bool are_new) {
    volatile struct python_control *control = control_of(programs);
    if (!are_new)
        control->first_late_rule = count;
    __atomic_store_n(&control->rule_count, count, __ATOMIC_RELEASE);
    __atomic_store_n(&control->edition, control->edition + are_new, __ATOMIC_RELEASE);
}

bool python_call_maps_has_matched(const struct programs *programs, uint32_t index) {
    struct python_rule rule;
    return map_get(bpf_map__fd(programs->skeleton->maps.python_rules), &index, &rule) == 0 &&
           rule.has_matched;
}

void python_call_maps_set_events(struct programs *programs, uint32_t flags) {
    control_of(programs)->new_row_flags = flags;
}

uint32_t python_call_maps_announcements(const struct programs *programs) {
    return __atomic_load_n(&control_of(programs)->announcements, __ATOMIC_ACQUIRE);
}

void python_call_maps_take_announcements(const struct programs *programs, map_visit_fn *take,
                                         void *context) {
    map_delete_if(bpf_map__fd(programs->skeleton->maps.python_announcements), take, context);
}

void python_call_maps_each_seen(const struct programs *programs, map_visit_fn *visit,
                                void *context) {
    map_each(bpf_map__fd(programs->skeleton->maps.python_seen), visit, context);
}
