// Making and searching sorted lists.
#ifndef EBPROF_BINARY_SORTED_H
#define EBPROF_BINARY_SORTED_H

#include "binary/object.h"

typedef LIST(struct extent) extent_list;

// NOLINTBEGIN(bugprone-macro-parentheses): `index`, `kept` and `item` are declared here.

// By binary search, the first `index` below `count` at which `is_before` stops holding; or `count`.
#define first_index_past(count, index, is_before)                       \
    ({                                                                  \
        size_t search_low = 0, search_high = (count);                   \
        while (search_low < search_high) {                              \
            size_t index = search_low + (search_high - search_low) / 2; \
            if (is_before)                                              \
                search_low = index + 1;                                 \
            else                                                        \
                search_high = index;                                    \
        }                                                               \
        search_low;                                                     \
    })

// Sorts a list, and drops each `item` for which `drop` holds; `kept` is the last one that stayed.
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

static inline const void *find_floor(const void *items, size_t count, size_t item_size,
                                     elf_address address) {
    const char *bytes = items;
    size_t above =
        first_index_past(count, i, compare_addresses(bytes + i * item_size, &address) <= 0);
    return above ? bytes + (above - 1) * item_size : NULL;
}

// The last item at or below the address, or NULL. Each item begins with its elf_address.
#define sorted_floor(list, address)                                               \
    ((const __typeof__(*(list)->items) *)find_floor((list)->items, (list)->count, \
                                                    sizeof *(list)->items, address))

static inline const struct extent *extent_holding(const extent_list *list, elf_address address) {
    const struct extent *extent = sorted_floor(list, address);
    return extent && address < extent->end ? extent : NULL;
}

#endif
