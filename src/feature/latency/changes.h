// The functions that are added and removed during a run. A change is checked at once, made when
// the catalog may change, and made again in each file that is loaded later.
#ifndef EBPROF_FEATURE_LATENCY_CHANGES_H
#define EBPROF_FEATURE_LATENCY_CHANGES_H

#include "feature/latency/callees.h"
#include "select/select.h"
#include "session/feature.h"

struct change {
    enum change_kind kind;
    char *text;
    struct patterns patterns;
    bool is_made;
};

// Starts as zeros, but for the first two.
struct changes {
    const struct session *session;
    struct callees *callees;
    LIST(struct change) all; // In the order in which they were asked for.
};

void changes_clear(struct changes *changes);

int changes_queue(struct changes *changes, enum change_kind kind, const char *text,
                  struct ebprof_error *error);

// Neither of these while the reconciler is busy.
void changes_make(struct changes *changes);
int changes_repeat(struct changes *changes, const struct address_space *space,
                   struct object *object, struct ebprof_error *error);

#endif
