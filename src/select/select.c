#include "select/select.h"

#include <inttypes.h>
#include <string.h>

#include "base/counter.h"
#include "base/error.h"
#include "base/text.h"
#include "select/pattern_search.h"
#include "select/points.h"

// A pattern that selects the function at a location, or excludes it.
struct match {
    struct code_location location;
    const struct symbol *symbol; // NULL for an address without one.
    const struct pattern *pattern;
    const char *skipped;
    bool by_glob, excludes;
};
struct matches {
    struct match *items;
    size_t count;
};

static bool same_object_part(const struct pattern *a, const struct pattern *b) {
    return a->object && b->object && strcmp(a->object, b->object) == 0;
}

// Splits the patterns that apply to an object into names and addresses.
static bool split_patterns(const struct address_space *space, const struct object *object,
                           const struct patterns *patterns, struct pattern_refs *names,
                           struct pattern_refs *addresses) {
    bool fits = false;
    list_each (pattern, patterns) {
        // Looking at an object takes system calls, and a long list repeats it on every line.
        if (pattern == patterns->items || pattern->python || pattern[-1].python ||
            !same_object_part(pattern, pattern - 1))
            fits = pattern_fits_loaded(pattern, space, object);
        if (fits && !pattern->point.kind && !list_push(pattern->name ? names : addresses, pattern))
            return false;
    }
    return true;
}

static bool search_object(struct object *object, const struct pattern_refs *names,
                          struct hits *hits) {
    return names->count == 0 ||
           pattern_search(names, object_symbols(object), object_facts(object)->go, hits);
}

static void raise_best(const struct patterns *patterns, const struct hits *hits, enum fit *best) {
    list_each (hit, hits) {
        size_t index = (size_t)(hit->pattern - patterns->items);
        best[index] = hit->fit > best[index] ? hit->fit : best[index];
    }
}

static bool could_fit_better(const struct pattern *pattern, enum fit fit) {
    if (fit == FIT_GLOB)
        return strchr(pattern->name, '[') || strstr(pattern->name, "operator*");
    return fit == FIT_GLOB_INNER || fit == FIT_INNER_ROUGHLY || fit == FIT_INNER;
}

// "read" means libc's, and not also std::istream::read. The executable's own matches are always
// kept, or any library function would hide a method of the same name.
static bool search_other_objects(const struct address_space *space, const struct object *object,
                                 const struct patterns *patterns, enum fit *best) {
    if (space->objects.count == 0 || space->objects.items[0].object == object)
        return true;
    struct pattern_refs ambiguous = {0};
    struct hits hits = {0};
    bool done = true;
    for (size_t i = 0; i < patterns->count; i++)
        if (!patterns->items[i].object && could_fit_better(&patterns->items[i], best[i]))
            done = done && list_push(&ambiguous, &patterns->items[i]);
    list_each (other, &space->objects)
        done = done && (other->object == object || search_object(other->object, &ambiguous, &hits));
    raise_best(patterns, &hits, best);
    list_free(&ambiguous);
    list_free(&hits);
    return done;
}

static bool match_hit(const struct address_space *space, struct object *object,
                      const struct hit *hit, bool excludes, struct matches *matches) {
    struct match match = {.location = {object, hit->symbol->address},
                          .symbol = hit->symbol,
                          .pattern = hit->pattern,
                          .by_glob = hit->fit <= FIT_GLOB,
                          .excludes = excludes};
    if (hit->symbol->ifunc) {
        const char *reason;
        struct code_location implementation = space_explain_ifunc(space, match.location, &reason);
        if (implementation.object)
            match.location = implementation;
        else
            match.skipped = reason;
    }
    return list_push(matches, match);
}

static bool match_names(const struct address_space *space, struct object *object,
                        const struct patterns *patterns, const struct pattern_refs *names,
                        bool excludes, struct matches *matches) {
    if (names->count == 0)
        return true;
    struct hits hits = {0};
    enum fit *best = calloc(patterns->count, sizeof *best);
    bool done = best && search_object(object, names, &hits);
    if (done)
        raise_best(patterns, &hits, best);
    done = done && (excludes || search_other_objects(space, object, patterns, best));
    list_each (hit, &hits)
        if (done && hit->fit == best[hit->pattern - patterns->items])
            done = match_hit(space, object, hit, excludes, matches);
    free(best);
    list_free(&hits);
    return done;
}

char *select_name_at(struct code_location location) {
    const struct object_facts *facts = object_facts(location.object);
    const struct symbol *symbol = object_aliases_at(location.object, location.address).items;
    return symbol ? name_display(symbol->raw_name, facts->go)
                  : text_format("%s+0x%" PRIx64, text_file_name(facts->path), location.address);
}

// The kernel takes any offset, and one within an instruction corrupts the target.
static int match_address(struct object *object, const struct pattern *pattern, bool excludes,
                         struct matches *matches, struct ebprof_error *error) {
    const char *path = object_facts(object)->path;
    struct match match = {{object, pattern->address}, .pattern = pattern, .excludes = excludes};
    match.symbol = object_aliases_at(object, pattern->address).items;
    const struct extent *extent = object_extent_at(object, pattern->address);
    if (!match.symbol && !extent)
        return fail(error, -EINVAL,
                    "no known function of %s starts at 0x%" PRIx64
                    "; give the address that nm or objdump shows for one",
                    path, pattern->address);
    if (!match.symbol && extent->start != pattern->address)
        return fail(error, -EINVAL,
                    "0x%" PRIx64 " is not the start of a function in %s; the one that holds it "
                    "starts at 0x%" PRIx64,
                    pattern->address, path, extent->start);
    if (match.symbol &&
        name_clone_kind(match.symbol->raw_name, object_facts(object)->go) == CLONE_COLD)
        match.skipped = "it is the cold part of a function, which is jumped to and never called";
    return list_push(matches, match) ? 0 : fail_memory(error);
}

static int find_matches(const struct address_space *space, struct object *object,
                        const struct patterns *patterns, bool excludes, struct matches *matches,
                        struct ebprof_error *error) {
    struct pattern_refs names = {0}, addresses = {0};
    int result = 0;
    if (!split_patterns(space, object, patterns, &names, &addresses) ||
        !match_names(space, object, patterns, &names, excludes, matches))
        result = fail_memory(error);
    list_each (pattern, &addresses)
        if (result == 0)
            result = match_address(object, *pattern, excludes, matches, error);
    list_free(&names);
    list_free(&addresses);
    return result;
}

static bool is_ifunc(const struct match *match) {
    return match->symbol && match->symbol->ifunc;
}

// By location, and there the match that names the row comes first.
static int by_location_and_priority(const void *left, const void *right) {
    const struct match *a = left, *b = right;
    int order = ORDER_OF((uintptr_t)a->location.object, (uintptr_t)b->location.object);
    order = order ? order : ORDER_OF(a->location.address, b->location.address);
    order = order ? order : ORDER_OF(a->excludes, b->excludes);
    order = order ? order : ORDER_OF(a->by_glob, b->by_glob);
    order = order || a->by_glob ? order : ORDER_OF((uintptr_t)a->pattern, (uintptr_t)b->pattern);
    order = order ? order : ORDER_OF(is_ifunc(b), is_ifunc(a));
    return order ? order : ORDER_OF((uintptr_t)a->symbol, (uintptr_t)b->symbol);
}

// A name excludes its aliases too. A glob does not, or "_*" would take malloc with __libc_malloc.
static bool is_excluded(const struct match *first, const struct match *end) {
    for (const struct match *match = first; match < end; match++)
        if (match->excludes && (!match->by_glob || match->symbol == first->symbol))
            return true;
    return false;
}

static bool take(struct object *object, const struct match *match, struct selection *selection) {
    struct selected selected = {.location = match->location,
                                .by_name = *match->pattern->text && !match->by_glob,
                                .skipped = match->skipped};
    bool go = object_facts(object)->go;
    if (match->symbol) {
        selected.raw_name = match->symbol->raw_name;
        selected.clone = name_clone_kind(selected.raw_name, go);
    }
    selected.name =
        match->symbol ? name_display(selected.raw_name, go) : select_name_at(match->location);
    if (selected.name && list_push(selection, selected))
        return true;
    free(selected.name);
    return false;
}

static bool take_aliases(struct object *object, const struct match *first, const struct match *end,
                         struct selection *selection) {
    for (const struct match *match = first + 1; match < end && !match->excludes; match++)
        if (match->symbol && (match->symbol->exported || !match->by_glob) &&
            !is_excluded(match, end) && !take(object, match, selection))
            return false;
    return true;
}

static int select_matches(struct object *object, struct matches *matches, bool listing,
                          struct selection *selection, struct ebprof_error *error) {
    list_sort(matches, by_location_and_priority);
    for (size_t first = 0, end = 0; first < matches->count; first = end) {
        const struct match *match = &matches->items[first];
        while (end < matches->count &&
               matches->items[end].location.object == match->location.object &&
               matches->items[end].location.address == match->location.address)
            end++;
        if (is_excluded(match, matches->items + end))
            continue;
        if (!listing && selection->count >= SELECT_MAX_FUNCTIONS)
            return fail(error, -E2BIG,
                        "too many functions match '%s': the limit is %d; narrow the pattern, name "
                        "an object (OBJECT:PATTERN), or leave some out with -x",
                        match->pattern->text, SELECT_MAX_FUNCTIONS);
        if (!take(object, match, selection) ||
            (listing && !take_aliases(object, match, matches->items + end, selection)))
            return fail_memory(error);
    }
    return 0;
}

static int select_in(bool listing, const struct address_space *space, struct object *object,
                     const struct patterns *patterns, const struct patterns *excluded,
                     bool *matched, struct selection *selection, struct ebprof_error *error) {
    struct matches matches = {0};
    int result = find_matches(space, object, patterns, false, &matches, error);
    for (size_t i = 0; matched && i < matches.count; i++)
        matched[matches.items[i].pattern - patterns->items] = true;
    if (result == 0 && excluded && matches.count > 0)
        result = find_matches(space, object, excluded, true, &matches, error);
    if (result == 0)
        result = select_matches(object, &matches, listing, selection, error);
    list_free(&matches);
    return result ?: select_points(space, object, patterns, excluded, matched, selection, error);
}

int select_functions(const struct address_space *space, struct object *object,
                     const struct patterns *patterns, const struct patterns *excluded,
                     bool *matched, struct selection *selection, struct ebprof_error *error) {
    return select_in(false, space, object, patterns, excluded, matched, selection, error);
}

int select_for_listing(const struct address_space *space, struct object *object,
                       const struct patterns *patterns, const struct patterns *excluded,
                       bool *matched, struct selection *selection, struct ebprof_error *error) {
    return select_in(true, space, object, patterns, excluded, matched, selection, error);
}

int select_at(const struct address_space *space, struct code_location location,
              const struct patterns *excluded, struct selection *selection,
              struct ebprof_error *error) {
    struct pattern pattern = {.text = "", .address = location.address};
    struct matches matches = {0};
    int result = match_address(location.object, &pattern, false, &matches, error)
                     ?: find_matches(space, location.object, excluded, true, &matches, error)
                     ?: select_matches(location.object, &matches, false, selection, error);
    list_free(&matches);
    return result;
}

void selection_free(struct selection *selection) {
    list_each (selected, selection)
        free(selected->name);
    list_free(selection);
}
