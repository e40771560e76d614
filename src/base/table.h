// Hash tables: uthash, set up so that running out of memory is an error and not an exit.
#ifndef EBPROF_BASE_TABLE_H
#define EBPROF_BASE_TABLE_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

// After HASH_ADD: false when the item was left out for want of memory.
#define table_added(item) ((item)->hh.tbl != NULL)

// The item whose `field` is `key`; a new one is zeros but for that. NULL when out of memory.
// `key` is a variable of the field's own type.
#define table_find_or_add(head, field, key)                                \
    ({                                                                     \
        __typeof__(head) table_item;                                       \
        HASH_FIND(hh, head, &(key), sizeof(key), table_item);              \
        if (!table_item && (table_item = calloc(1, sizeof *table_item))) { \
            table_item->field = (key);                                     \
            HASH_ADD(hh, head, field, sizeof(key), table_item);            \
            if (!table_added(table_item)) {                                \
                free(table_item);                                          \
                table_item = NULL;                                         \
            }                                                              \
        }                                                                  \
        table_item;                                                        \
    })

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here.

// In the order in which they were added. The body may remove `item`, but no other.
#define table_each(item, head)                            \
    for (__typeof__(&*(head)) item = (head), item##_next; \
         item && (item##_next = item->hh.next, true); item = item##_next)

// Takes out each `item` for which `condition` holds, and calls `destroy` on it.
#define table_remove_if(head, item, condition, destroy) \
    table_each (item, head)                             \
        if (condition) {                                \
            HASH_DEL(head, item);                       \
            destroy(item);                              \
        }

// NOLINTEND(bugprone-macro-parentheses)

// Empties a table, and calls `destroy` on each item.
#define table_free(head, destroy)                   \
    do {                                            \
        __typeof__(head) table_item = (head);       \
        HASH_CLEAR(hh, head);                       \
        while (table_item) {                        \
            void *table_next = table_item->hh.next; \
            destroy(table_item);                    \
            table_item = table_next;                \
        }                                           \
    } while (0)

#endif
