// The functions that the user has gone down into, by which to come back.
#ifndef EBPROF_CLI_TUI_TRAIL_H
#define EBPROF_CLI_TUI_TRAIL_H

#include "table.h"

struct step {
    char *pattern;    // For the library: the function in its file.
    const char *name; // Within `pattern`.
    bool was_timed;   // Before this step.
    int tab;          // Where the user was.
};

struct trail {
    struct step *items;
    size_t count;
};

// NULL, or why the entry cannot be gone into. It may be NULL itself.
const char *trail_push(struct trail *trail, const struct entry *entry, bool was_timed, int tab);

const struct step *trail_last(const struct trail *trail);
void trail_pop(struct trail *trail);
void trail_free(struct trail *trail);

#endif
