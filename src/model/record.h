// Freeing, copying, adding and subtracting any struct of a profile, by its layout. A `list` is the
// address of a list of pointers to such structs. False or NULL means that memory ran out.
#ifndef EBPROF_MODEL_RECORD_H
#define EBPROF_MODEL_RECORD_H

#include "model/layout.h"
#include "model/lookup.h"

// The record may be NULL.
void record_free(const struct layout *layout, void *record);
void records_free(const struct layout *layout, void *list);

void *record_clone(const struct layout *layout, const void *from);

// These append a record and return it: one of zeros, or a whole copy.
void *records_push(const struct layout *layout, void *list);
void *records_push_copy(const struct layout *layout, void *list, const void *from);

// Each of these deals with the fields that have a rule. `record` and `difference` start as zeros.
bool record_copy_labels(const struct layout *layout, void *record, const void *from);
typedef bool add_fn(const struct layout *layout, void *sum, const void *from);
add_fn record_add;
bool record_subtract(const struct layout *layout, void *difference, const void *earlier,
                     const void *later);

// Whether record_add() would have to cap a counter.
bool record_overflows(const struct layout *layout, const void *sum, const void *from);

// Finds the records of a list by their key fields. The list may grow meanwhile.
struct index {
    const struct layout *layout;
    const void *list;
    enum field_flag key; // KEY_IN_RUN or KEY_ACROSS_RUNS.
    struct lookup places;
    size_t known;
    bool overflowed; // index_add() had to cap a counter.
};

#define INDEX(of, in, by) ((struct index){.layout = (of), .list = (in), .key = (by)})

// False if memory ran out while it was in use. Sets `*overflowed`, unless NULL, after a cap.
bool index_end(struct index *index, bool *overflowed);

// The place of the first record with the key of `like`, or LOOKUP_NONE.
size_t index_find(struct index *index, const void *like);

// Adds `from` to the record with its key, or else to a new one with its labels. Returns the place;
// LOOKUP_NONE when out of memory.
size_t index_add(struct index *index, const void *from, add_fn *add);

// The same for each record of the list `from`, across runs. `overflowed` may be NULL.
bool records_add(const struct layout *layout, void *list, const void *from, add_fn *add,
                 bool *overflowed);

#endif
