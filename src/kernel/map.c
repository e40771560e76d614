#include "kernel/map.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>

enum { BATCH = 256 };

int map_each(int map, map_visit_fn *visit, void *context) {
    struct bpf_map_info info = {0};
    __u32 info_size = sizeof info;
    int status = bpf_obj_get_info_by_fd(map, &info, &info_size);
    if (status < 0)
        return status;
    char *keys = malloc((size_t)BATCH * info.key_size);
    char *values = malloc((size_t)BATCH * info.value_size);
    status = keys && values ? 0 : -ENOMEM;
    __u64 position = 0;
    for (void *from = NULL; status == 0; from = &position) {
        __u32 count = BATCH;
        status = bpf_map_lookup_batch(map, from, &position, keys, values, &count, NULL);
        for (size_t i = 0; i < count && (status == 0 || status == -ENOENT); i++)
            if (!visit(keys + i * info.key_size, values + i * info.value_size, context))
                status = -ENOMEM;
    }
    free(keys);
    free(values);
    return status == -ENOENT ? 0 : status;
}

struct deletion {
    int map;
    map_visit_fn *is_unwanted;
    void *context;
};

static bool delete_if_unwanted(const void *key, const void *value, void *context) {
    const struct deletion *deletion = context;
    if (!deletion->is_unwanted || deletion->is_unwanted(key, value, deletion->context))
        map_delete(deletion->map, key);
    return true;
}

int map_delete_if(int map, map_visit_fn *is_unwanted, void *context) {
    struct deletion deletion = {map, is_unwanted, context};
    return map_each(map, delete_if_unwanted, &deletion);
}

int map_get(int map, const void *key, void *value) {
    return bpf_map_lookup_elem(map, key, value);
}

int map_put(int map, const void *key, const void *value) {
    return bpf_map_update_elem(map, key, value, BPF_ANY);
}

int map_put_all(int map, const void *keys, const void *values, size_t count) {
    uint32_t done = (uint32_t)count;
    return bpf_map_update_batch(map, keys, values, &done, NULL);
}

int map_delete(int map, const void *key) {
    return bpf_map_delete_elem(map, key);
}
