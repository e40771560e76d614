#include "stats/tree.h"

#include "base/counter.h"
#include "base/list.h"

static int compare_by_parent(const void *left, const void *right) {
    const struct raw_node *a = left, *b = right;
    return ORDER_OF(a->stats.parent, b->stats.parent) ?: ORDER_OF(a->function, b->function);
}

static size_t first_child(const struct raw_tree *raw, uint64_t parent) {
    size_t low = 0, high = raw->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (raw->items[middle].stats.parent < parent)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// A call that has not returned has no time yet, though its callees do.
static void cover_children(struct ebprof_profile *profile, uint64_t *beneath) {
    for (size_t i = profile->tree.count; i-- > 0;) {
        struct ebprof_tree_node *node = profile->tree.items[i];
        if (node->total_ns < beneath[i])
            node->total_ns = beneath[i];
        if (node->parent >= 0)
            beneath[node->parent] += node->total_ns;
    }
}

bool tree_fill(struct raw_tree *raw, struct ebprof_profile *profile) {
    list_sort(raw, compare_by_parent);
    uint64_t *keys = calloc(2 * raw->count + 1, sizeof *keys);
    if (!keys)
        return false;
    for (int64_t parent = -1; parent < (int64_t)profile->tree.count; parent++) {
        uint64_t key = parent < 0 ? 0 : keys[parent];
        for (size_t i = first_child(raw, key);
             i < raw->count && raw->items[i].stats.parent == key &&
             profile->tree.count < raw->count;
             i++) {
            const struct raw_node *child = &raw->items[i];
            keys[profile->tree.count] = child->key;
            struct ebprof_tree_node *node = list_push_new(&profile->tree);
            if (!node) {
                free(keys);
                return false;
            }
            *node = (struct ebprof_tree_node){parent, child->function, child->stats.calls,
                                              child->stats.total_ns,
                                              not_negative(child->stats.self_ns)};
        }
    }
    cover_children(profile, keys + raw->count);
    free(keys);
    return true;
}
