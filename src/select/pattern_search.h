// Comparing many patterns with all the symbols of an object, in time that is linear in each.
#ifndef EBPROF_SELECT_PATTERN_SEARCH_H
#define EBPROF_SELECT_PATTERN_SEARCH_H

#include "select/select.h"

struct hit {
    const struct pattern *pattern;
    const struct symbol *symbol;
    enum fit fit;
};
struct hits {
    struct hit *items;
    size_t count;
};

struct pattern_refs {
    const struct pattern **items;
    size_t count;
};

// Appends a hit, or several alike, for each pattern and symbol that fit. The patterns are names,
// and their objects are not looked at. False when out of memory.
bool pattern_search(const struct pattern_refs *patterns, struct symbols symbols, bool go,
                    struct hits *hits);

#endif
