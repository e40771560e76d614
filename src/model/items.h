// Lists that own what their items point to.
#ifndef EBPROF_MODEL_ITEMS_H
#define EBPROF_MODEL_ITEMS_H

#include "base/list.h"
#include "model/layout.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `destroy` is called.

#define items_free(list, destroy)                    \
    do {                                             \
        while ((list)->count > 0)                    \
            destroy((list)->items[--(list)->count]); \
        list_free(list);                             \
    } while (0)

// Appends a new item and returns it. If the item is NULL or memory runs out, returns NULL.
#define items_adopt(list, item, destroy)             \
    ({                                               \
        __typeof__(*(list)->items) adopted = (item); \
        if (adopted && !list_push(list, adopted)) {  \
            destroy(adopted);                        \
            adopted = NULL;                          \
        }                                            \
        adopted;                                     \
    })

// NOLINTEND(bugprone-macro-parentheses)

#endif
