// A profile as Jansson values. All that return a pointer return NULL when out of memory.
#ifndef EBPROF_FORMAT_JSON_H
#define EBPROF_FORMAT_JSON_H

#include <jansson.h>

#include "format/output.h"
#include "model/layout.h"

// A record's keys without its details, such as a row's histogram and history.
json_t *summary_to_json(struct output *output, const struct layout *layout, const void *record);

// These take over the value and return the container. If either is NULL, or memory runs out, they
// free both and return NULL, so that calls can be chained and checked once.
json_t *with_item(json_t *array, json_t *item);
json_t *with_member(json_t *object, const char *key, json_t *value);

// Untrusted text, with `\xNN` for each byte that is not valid UTF-8; null for NULL.
json_t *text_to_json(const char *text);

// A number; past the 63 bits that Jansson holds, a string of digits.
json_t *count_to_json(uint64_t count);

// An integer if it is whole, and null if it is not finite.
json_t *real_to_json(double value);

// The functions' names, innermost first.
json_t *stack_to_json(const struct ebprof_stack *stack);

// Each cause with its nanoseconds.
json_t *causes_to_json(const uint64_t *causes);

// Each reason with its count, or with its advice.
json_t *losses_to_json(const struct ebprof_profile *profile, bool advice);

// A call's arguments in hex, with null for those that were not read.
json_t *arguments_to_json(const struct ebprof_call *call);
json_t *hex_to_json(uint64_t value);

// Writes a value on one line, in ASCII, and frees it. NULL marks the output as failed.
void json_put(struct output *output, json_t *value);

#endif
