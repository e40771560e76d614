// Lists sorted by an elf_address, which is the first member of each item.
#ifndef EBPROF_BINARY_SORTED_H
#define EBPROF_BINARY_SORTED_H

#include "binary/object.h"

typedef LIST(struct extent) extent_list;

static inline const void *find_floor(const void *items, size_t count, size_t item_size,
                                     elf_address address) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_addresses((const char *)items + middle * item_size, &address) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (const char *)items + (low - 1) * item_size : NULL;
}

// The last item at or below the address, or NULL.
#define sorted_floor(list, address)                                               \
    ((const __typeof__(*(list)->items) *)find_floor((list)->items, (list)->count, \
                                                    sizeof *(list)->items, address))

// Sorts a list, and drops each `item` for which `drop` holds; `kept` is the last one that stayed.
// NOLINTBEGIN(bugprone-macro-parentheses): `kept` and `item` are declared here.
#define sort_and_thin(list, compare, kept, item, drop)                          \
    do {                                                                        \
        list_sort(list, compare);                                               \
        __typeof__((list)->items) kept = (list)->items;                         \
        list_each (item, list)                                                  \
            if (item > kept && !(drop))                                         \
                *++kept = *item;                                                \
        (list)->count = (list)->count ? (size_t)(kept - (list)->items) + 1 : 0; \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

static inline const struct extent *extent_holding(const extent_list *list, elf_address address) {
    const struct extent *extent = sorted_floor(list, address);
    return extent && address < extent->end ? extent : NULL;
}

#endif
