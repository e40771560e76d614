#include "kernel/fetch_maps.h"

#include "kernel/map.h"
#include "kernel/skeleton.h"

enum { OPEN_CALL_TEXTS = 1 << 14 };

void fetch_maps_configure(struct programs *programs) {
    const struct settings *settings = programs->settings;
    __auto_type maps = &programs->skeleton->maps;
    bpf_map__set_max_entries(maps->fetches, settings->fetch_args ? MAX_FETCHES : 1);
    bpf_map__set_max_entries(maps->fetch_sets, settings->fetch_args ? MAX_FETCHES : 1);
    bpf_map__set_max_entries(maps->call_texts,
                             settings->strings && settings->slow_ns ? OPEN_CALL_TEXTS : 1);
}

int fetch_maps_put_program(const struct programs *programs, uint32_t id,
                           const struct fetch *fetch) {
    return map_put(bpf_map__fd(programs->skeleton->maps.fetches), &id, fetch);
}

int fetch_maps_put_set(const struct programs *programs, uint32_t id, const struct fetch_set *set) {
    return map_put(bpf_map__fd(programs->skeleton->maps.fetch_sets), &id, set);
}
