#include "kernel/unwind_rows.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sched.h>

#include "stacks/unwind_rules.h"

enum { ADD_ATTEMPTS = 16 };

bool unwind_map_add(int map_fd, uint32_t table, uint32_t index, const void *value) {
    struct unwind_key key = {.table = table, .index = index};
    // Such a map draws on a small reserve that an interrupt refills, so ENOMEM passes.
    for (int attempt = 0; attempt < ADD_ATTEMPTS; attempt++) {
        if (bpf_map_update_elem(map_fd, &key, value, BPF_ANY) == 0)
            return true;
        if (errno != ENOMEM && errno != EBUSY)
            break;
        sched_yield();
    }
    return false;
}

struct loader {
    int fd;
    uint32_t number;
    struct unwind_rows rows; // Counts those in the map.
    struct unwind_page page;
    uint32_t filled;
};

static bool flush_page(struct loader *loader) {
    uint32_t index = loader->rows.count / UNWIND_PAGE_ROWS;
    if (loader->filled && !unwind_map_add(loader->fd, loader->number, index, &loader->page))
        return false;
    loader->rows.count += loader->filled;
    loader->filled = 0;
    return true;
}

static bool add_row(elf_address start, union unwind_rule rule, void *context) {
    struct loader *loader = context;
    if (loader->rows.count + loader->filled == 0)
        loader->rows.first = start;
    if (start - loader->rows.first > UINT32_MAX || loader->rows.count >= 1U << UNWIND_ROW_BITS)
        return false;
    loader->page.starts[loader->filled] = (uint32_t)(start - loader->rows.first);
    loader->page.rules[loader->filled++] = rule;
    return loader->filled < UNWIND_PAGE_ROWS || flush_page(loader);
}

struct unwind_rows unwind_rows_load(int pages_fd, struct object *object, uint32_t number) {
    struct loader loader = {.fd = pages_fd, .number = number};
    if (!unwind_rules_each(object, add_row, &loader) || !flush_page(&loader)) {
        // The last row would be taken for all the code after it.
        loader.rows.count = 0;
        loader.rows.refused = true;
    }
    return loader.rows;
}
