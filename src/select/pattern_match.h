// Comparing one pattern with one name.
#ifndef EBPROF_SELECT_PATTERN_MATCH_H
#define EBPROF_SELECT_PATTERN_MATCH_H

#include "select/select.h"

// A glob has *, ? and [...], and a backslash to escape them. A star that can only be a pointer, as
// in "(char*)" or ".(*T)", is no wildcard.
bool glob_has_wildcard(const char *glob);
bool glob_matches(const char *glob, const char *text);

// Taking the pattern letter by letter, and as a glob.
enum fit pattern_fit_literally(const struct pattern *pattern, const struct name_forms *name);
enum fit pattern_fit_as_glob(const struct pattern *pattern, const struct name_forms *name);

#endif
