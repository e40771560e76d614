// The few names that are nearest to one that fits nothing.
#ifndef EBPROF_SELECT_NEAREST_H
#define EBPROF_SELECT_NEAREST_H

#include <stddef.h>

enum { SUGGESTIONS = 3, SHOWN_BYTES = 160, QUESTION_BYTES = SUGGESTIONS * SHOWN_BYTES + 64 };

// Starts as zeros.
struct nearest {
    struct {
        char name[SHOWN_BYTES];
        unsigned distance;
    } items[SUGGESTIONS];
    size_t count;
};

// A name at the distance TEXT_FAR is not taken.
void nearest_offer(struct nearest *nearest, const char *name, unsigned distance);

// "; did you mean a, b or c?", or nothing.
void nearest_write_question(const struct nearest *nearest, char *text, size_t size);

#endif
