// Patterns that name points in the code: usdt:[OBJECT:]PROVIDER:NAME and [OBJECT:]FILE:LINE.
#ifndef EBPROF_SELECT_POINTS_H
#define EBPROF_SELECT_POINTS_H

#include "binary/usdt.h"
#include "select/select.h"

// Fills in a pattern from its text, if that has one of those forms.
int point_pattern_parse(struct pattern *pattern, struct ebprof_error *error);

// A point's name has no scopes or types, so it is compared whole.
bool point_name_fits(const struct pattern *pattern, const char *name);

// The name of its row, for the caller to free; NULL when out of memory.
char *usdt_row_name(const struct usdt_probe *probe);

// As select_functions(), for these patterns. A USDT probe is selected once for each of its places.
int select_points(const struct address_space *space, struct object *object,
                  const struct patterns *patterns, const struct patterns *excluded, bool *matched,
                  struct selection *selection, struct ebprof_error *error);

// ---- points_lines.c

// Appends the lines that fit and have a single place. False when out of memory.
bool select_lines(struct object *object, const struct pattern *pattern,
                  struct selection *selection);

// If the object has the pattern's file, fails and says why nothing in it was selected.
int explain_line(struct object *object, const struct pattern *pattern, struct ebprof_error *error);

#endif
