// Long function names, shortened as far as they stay distinct from each other. ".." stands for
// what is left out, as in "..Map<..>::insert(..)".
#ifndef EBPROF_BASE_SHORT_NAMES_H
#define EBPROF_BASE_SHORT_NAMES_H

#include <stdbool.h>

enum { NAME_SHORT_ENOUGH = 56 };

// Starts as zeros. When memory runs out, names stay whole.
struct short_names {
    struct short_name *table;
};

// Add every name, and then finish. A name must outlive the set.
void short_names_add(struct short_names *names, const char *whole);
void short_names_finish(struct short_names *names);

// `whole` itself if it is NULL, short enough, or was not added.
const char *short_name(const struct short_names *names, const char *whole);

// Visits each name that is shown shorter.
void short_names_each(const struct short_names *names,
                      void (*visit)(const char *whole, const char *shown, void *context),
                      void *context);

void short_names_clear(struct short_names *names);

// Without template arguments and parameters, as -f takes it. NULL when out of memory.
char *name_without_arguments(const char *name);

#endif
