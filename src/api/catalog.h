// The functions that a run has found, and the rows that they are counted in.
#ifndef EBPROF_API_CATALOG_H
#define EBPROF_API_CATALOG_H

#include "api/request.h"
#include "plan/planner.h"
#include "stats/rows.h"

// What is known of a row. Several functions may share one: clones, and statics of one name.
struct catalog_row {
    uint32_t index;
    struct row_label label;
    char *key;                            // The object, the kind and the name.
    const struct catalog_function *first; // Of those that have a probe, if any has.
    bool timed, marks, is_root;
    uint16_t spans_begun, spans_ended;
    uint32_t heap_role;
    bool tracks_heap; // One of its functions is an allocator's, so its probes always stay in.
    bool probed;      // The plan has a probe for it.
    bool throttled;
    bool dropped; // It was only tried.
    const char *no_uretprobe;
    UT_hash_handle hh;
};

struct catalog_function {
    struct probe_spec request;
    const char *unusable; // Why it is left out of every plan; or NULL.
    char *told;           // What listeners were last told of it.
    UT_hash_handle hh;
};

struct catalog {
    const struct request *request;
    LIST(struct catalog_row *) rows;
    struct catalog_row *rows_by_key;
    struct catalog_function *functions; // By place, in the order found.
    LIST(struct object *) searched;
    uint32_t first_group_row, first_span_row;
    size_t row_limit;
    uint64_t changes; // Rises whenever a new plan is needed.
};

// The rows below `first_row` are hidden.
int catalog_open(struct catalog *catalog, const struct request *request, uint32_t first_row,
                 struct ebprof_error *error);
void catalog_close(struct catalog *catalog);

// Adds what is wished for in an object, unless it has been searched before.
int catalog_search(struct catalog *catalog, const struct address_space *space,
                   struct object *object, struct ebprof_error *error);

// Each returns the row's index, or a negative errno.
int catalog_add_timed(struct catalog *catalog, struct code_location location, const char *name,
                      struct ebprof_error *error);
int catalog_add_allocator(struct catalog *catalog, struct code_location location, const char *name,
                          uint32_t role, uint32_t arguments, bool wants_result,
                          struct ebprof_error *error);
int catalog_add_loader_hook(struct catalog *catalog, struct code_location location,
                            struct ebprof_error *error);

// Fills in what the planner must keep readable for a function, going by its row.
void catalog_settle_needs(const struct catalog *catalog, struct catalog_function *function);

bool catalog_has_object(const struct catalog *catalog, const struct object *object);

// The name of the root, or NULL.
const char *catalog_root(const struct catalog *catalog);

#endif
