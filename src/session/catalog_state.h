// What the files behind session/catalog.h share.
#ifndef EBPROF_SESSION_CATALOG_STATE_H
#define EBPROF_SESSION_CATALOG_STATE_H

#include "session/catalog.h"
#include "session/fetch_table.h"

// What tells the contents of one inode apart.
struct file_version {
    uint64_t size, modified_ns;
};
struct file_version file_version_now(const struct object *object);

struct catalog_object {
    struct object *object;
    struct file_version version; // When it got its first function.
    bool has_rows, announced;
    UT_hash_handle hh;
};

struct catalog {
    const struct request *request;
    struct journal *journal;
    const struct programs *programs;
    const struct run_clock *clock; // NULL until the run has started.

    LIST(struct catalog_row *) rows;
    struct catalog_row *rows_by_key;
    size_t used_rows, row_limit, last_reused; // The rows of Python functions lie past the limit.
    struct absence python_change;             // Of one that was asked for at the last change.
    uint32_t last_rank;

    struct catalog_function *functions; // By location, in the order found.
    struct catalog_object *objects;     // Those that have any.
    size_t awaited, sampled_rows;
    const char *halted; // Why no function gets a probe any more; or NULL.
    bool all_suspended, expects_suspensions, hides_arrivals;
    struct catalog_changes changes;

    struct fetch_table fetches;
    struct rule_outcome *outcomes;
    bool has_rules, has_checked_sources;
};

// Before a plan: compiles new sources, and gives them to the kernel. False when out of memory.
bool catalog_settle_sources(struct catalog *catalog);
void catalog_free_sources(struct catalog *catalog);

// NULL if no function starts there.
struct catalog_function *catalog_function_at(const struct catalog *catalog,
                                             struct code_location location);

// Finds or makes the row of a name in a file; `object` is NULL for a group or a span. Overloads of
// an allocator function are told apart by `role`.
int catalog_row_for(struct catalog *catalog, enum row_kind kind, const struct object *object,
                    uint32_t role, const char *name, struct catalog_row **found,
                    struct ebprof_error *error);
void catalog_row_free(struct catalog_row *row);

// Makes hidden rows up to this one, if need be. NULL when out of memory.
struct catalog_row *catalog_make_row(struct catalog *catalog, uint32_t index);

// Just before it is timed as a function.
void catalog_row_arrive(struct catalog *catalog, struct catalog_row *row, bool is_late);
void catalog_python_row_arrive(struct catalog *catalog, struct catalog_row *row, bool is_late);

// Copies what it needs of its object, which is about to be closed.
void catalog_row_outlive(struct catalog_row *row);

#endif
