// Which processes a file's links are for: each target that maps it, or all processes.
#ifndef EBPROF_SESSION_SCOPE_H
#define EBPROF_SESSION_SCOPE_H

#include "kernel/links.h"
#include "session/journal.h"

// Starts as zeros, but for the first member.
struct scope {
    const char *unfiltered; // Why the links are for every process; or NULL.
    bool has_filtered_links, needs_new_links;
};

// Before a plan: gives up the filter if the kernel cannot keep it.
void scope_review(struct scope *scope, const struct targets *targets,
                  const struct features *features, struct journal *journal);

// Whether new links would have a filter that lets nothing through.
bool scope_has_lost_filter(const struct scope *scope, const struct targets *targets);

struct uprobe_keys {
    struct uprobe_key *items;
    size_t count;
};

// Appends a key, with no offset, for each filter that an object needs. False when out of memory.
bool scope_list_keys(const struct scope *scope, const struct targets *targets,
                     struct object *object, struct uprobe_keys *keys);

#endif
