// From what the user typed to functions.
#ifndef EBPROF_SELECT_SELECT_H
#define EBPROF_SELECT_SELECT_H

#include "binary/names.h"
#include "binary/point.h"
#include "select/nearest.h"
#include "select/pattern_forms.h"
#include "target/address_space.h"

enum { SELECT_MAX_FUNCTIONS = 50000 };

struct pattern {
    char *text;   // As typed.
    char *object; // NULL for any.
    char *name;   // NULL when it is an address, or names Python functions.
    char *python; // Within `text`, the glob after "py:"; or NULL. No object fits such a pattern.
    elf_address address;
    bool glob;
    bool anchored;           // It began with "::", and so fits nothing within a scope.
    struct name_forms forms; // Of `name`, unless it is a point's.
    struct point point;      // If it names points in the code. `name` is then as their rows' are.
};
struct patterns {
    struct pattern *items;
    size_t count;
};

// Appends the patterns of one -f argument: "[OBJECT:]PATTERN,..." or "@FILE".
int patterns_parse(const char *argument, struct patterns *patterns, struct ebprof_error *error);
void patterns_free(struct patterns *patterns);

// For an option that needs functions; `label` starts the message.
int patterns_refuse_points(const struct patterns *patterns, const char *label,
                           struct ebprof_error *error);

// Whether the pattern applies to this object. OBJECT may also be the name that the program was
// started by, or a path in its container.
bool pattern_fits_loaded(const struct pattern *pattern, const struct address_space *space,
                         const struct object *object);

// If the pattern's OBJECT is mapped but could not be read, the message that says why; else NULL.
const char *pattern_unreadable_object(const struct pattern *pattern,
                                      const struct address_space *space);

// How well a pattern fits a name. Of the names that it fits, a pattern means only the best.
enum fit {
    FIT_NONE,
    FIT_GLOB_INNER, // "Parser::*" for ns::Parser::next
    FIT_GLOB,
    FIT_INNER_ROUGHLY,
    FIT_INNER,   // "parse" for ns::parse
    FIT_ROUGHLY, // "f(const char *)" for f(char const*)
    FIT_EXACT,
};

// For names that are already demangled, as a row's is.
enum fit pattern_fit(const struct pattern *pattern, const char *display_name);
bool pattern_fits_name(const struct pattern *pattern, const char *display_name);

// A row's name has no module, so any part of the pattern before a dot may be one.
bool python_pattern_fits_row(const struct pattern *pattern, const char *name);

struct selected {
    struct code_location location; // For an IFUNC, the implementation.
    const char *raw_name;          // NULL for an address without a symbol.
    char *name;                    // Of the row: for an alias, the name that the user asked for.
    enum clone_kind clone;
    bool by_name;        // The user typed its name or address, and not a glob.
    const char *skipped; // Why it cannot be probed, such as an IFUNC that did not resolve; or NULL.
    struct point point;
};
struct selection {
    struct selected *items;
    size_t count;
};

// Appends the functions and points of one object of the address space that fit a pattern and no
// exclusion, once for each address. A name brings its clones, but never a cold part. Sets
// `matched[i]`, if that is not NULL, for each pattern that fits anything. Past SELECT_MAX_FUNCTIONS
// in all, fails with -E2BIG.
int select_functions(const struct address_space *space, struct object *object,
                     const struct patterns *patterns, const struct patterns *excluded,
                     bool *matched, struct selection *selection, struct ebprof_error *error);
// The same without the limit, and with an entry for each exported alias.
int select_for_listing(const struct address_space *space, struct object *object,
                       const struct patterns *patterns, const struct patterns *excluded,
                       bool *matched, struct selection *selection, struct ebprof_error *error);
// Appends the function that starts at a location, unless it is excluded. Fails if none does.
int select_at(const struct address_space *space, struct code_location location,
              const struct patterns *excluded, struct selection *selection,
              struct ebprof_error *error);
// Fills an empty selection with the inlined functions that a name fits, which have no address.
// False when out of memory.
bool select_inlined(const struct address_space *space, struct object *object,
                    const struct pattern *pattern, const struct patterns *excluded,
                    struct selection *selection);
void selection_free(struct selection *selection);

// The name of the function that starts at a location, or OBJECT+0xADDRESS. The caller frees it;
// NULL when out of memory.
char *select_name_at(struct code_location location);

// Fails with -ENOENT and says why the pattern fits nothing in these address spaces: the nearest
// names, a function that was always inlined is data or a USDT probe, a stripped file. Sets
// `*suggests`, if that is not NULL, when it names a near function.
int select_explain_miss(const struct address_space *const *spaces, size_t count,
                        const struct pattern *pattern, bool *suggests, struct ebprof_error *error);

// Whether a pattern that fits nothing is meant for code that is loaded already.
bool select_cannot_match_later(const struct address_space *const *spaces, size_t count,
                               const struct pattern *pattern);

#endif
