// Functions that have no code of their own, because every call of them was inlined.
#include <string.h>

#include "binary/lines.h"
#include "select/select.h"

enum { DEMANGLE_BUDGET = 1 << 12 };

struct search {
    const struct address_space *space;
    struct object *object;
    const struct pattern *pattern;
    const struct patterns *excluded;
    const char *last_part; // Of the pattern's name. Any raw name that fits holds it.
    size_t budget;
    enum fit best;
    struct selection *selection;
};

static bool is_wanted(const struct search *search, const char *name) {
    list_each (pattern, search->excluded)
        if (pattern_fits_name(pattern, name) &&
            pattern_fits_loaded(pattern, search->space, search->object))
            return false;
    list_each (selected, search->selection)
        if (strcmp(selected->name, name) == 0)
            return false;
    return true;
}

static bool consider(const char *raw_name, void *context) {
    struct search *search = context;
    if (!strstr(raw_name, search->last_part) || !search->budget)
        return true;
    search->budget--;
    struct selected selected = {.location = {search->object, 0},
                                .name = name_display(raw_name, object_facts(search->object)->go)};
    if (!selected.name)
        return false;
    enum fit fit = pattern_fit(search->pattern, selected.name);
    if (fit > search->best)
        selection_free(search->selection);
    search->best = counter_max(search->best, fit);
    bool takes = fit && fit == search->best && is_wanted(search, selected.name);
    if (takes && list_push(search->selection, selected))
        return true;
    free(selected.name);
    return !takes;
}

bool select_inlined(const struct address_space *space, struct object *object,
                    const struct pattern *pattern, const struct patterns *excluded,
                    struct selection *selection) {
    if (!pattern->name || pattern->glob || pattern->point.kind ||
        !pattern_fits_loaded(pattern, space, object))
        return true;
    struct search search = {space,           object,   pattern,  excluded, pattern->forms.bare,
                            DEMANGLE_BUDGET, FIT_NONE, selection};
    for (const char *rest; (rest = name_without_scope(search.last_part));)
        search.last_part = rest;
    // Mangling has codes for operators and destructors.
    if (strstr(search.last_part, "operator") || *search.last_part == '~')
        search.last_part = "";
    return object_each_inlined(object, consider, &search);
}
