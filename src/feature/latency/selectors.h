// Matches the request's selectors against the targets' files, and explains those that fit nothing.
#ifndef EBPROF_FEATURE_LATENCY_SELECTORS_H
#define EBPROF_FEATURE_LATENCY_SELECTORS_H

#include "session/session.h"
#include "session/targets.h"

struct selector_state {
    bool *matched; // For each pattern.
    bool has_functions;
};

struct selectors {
    const struct session *session;
    LIST(struct selector_state) states; // For each of the request's.
    bool is_checked;
};

// False when out of memory.
bool selectors_open(struct selectors *selectors, const struct session *session);
void selectors_close(struct selectors *selectors);

// Adds the matches in one object to the catalog.
int selectors_search(struct selectors *selectors, const struct address_space *space,
                     struct object *object, struct ebprof_error *error);

// At the start: opens the files that are named but not loaded, and fails for a pattern that can
// never match.
int selectors_check(struct selectors *selectors, struct ebprof_error *error);

// How many rows the matches in code that comes later may need.
size_t selectors_future_rows(const struct selectors *selectors);

void selectors_warn_of_misses(const struct selectors *selectors);

#endif
