// Freeing, copying, adding and subtracting any struct of a profile, by its layout. A `list` is the
// address of a list of pointers to such structs. False or NULL means that memory ran out.
#ifndef EBPROF_MODEL_RECORD_H
#define EBPROF_MODEL_RECORD_H

#include "model/layout.h"
#include "model/lookup.h"

// Frees what the record points to. record_free() frees the record too, and takes NULL.
void record_clear(const struct layout *layout, void *record);
void record_free(const struct layout *layout, void *record);
void records_free(const struct layout *layout, void *list);

// Overwrites `copy`, which can be cleared afterwards even if this fails.
bool record_copy(const struct layout *layout, void *copy, const void *from);

// These append a record and return it: one of zeros, a whole copy, or one with only the labels.
void *records_push(const struct layout *layout, void *list);
void *records_push_copy(const struct layout *layout, void *list, const void *from);
void *records_push_like(const struct layout *layout, void *list, const void *from);

// The place in `list` of the key that was just built in `places`. For a new key it appends a record
// with the labels of `from`. LOOKUP_NONE when out of memory.
size_t records_place(const struct layout *layout, void *list, struct lookup *places,
                     const void *from);

// Each of these deals with the fields that have a rule. `record` and `difference` start as zeros.
bool record_copy_labels(const struct layout *layout, void *record, const void *from);
bool record_add(const struct layout *layout, void *sum, const void *from);
bool record_subtract(const struct layout *layout, void *difference, const void *earlier,
                     const void *later);

// Whether record_add() would have to cap a counter.
bool record_overflows(const struct layout *layout, const void *sum, const void *from);

#endif
