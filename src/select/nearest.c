#include "select/nearest.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

void nearest_offer(struct nearest *nearest, const char *name, unsigned distance) {
    size_t at = 0;
    for (size_t i = 0; i < nearest->count; i++) {
        if (strncmp(nearest->items[i].name, name, SHOWN_BYTES - 1) == 0)
            return;
        at += nearest->items[i].distance <= distance;
    }
    if (distance == TEXT_FAR || at == SUGGESTIONS)
        return;
    nearest->count += nearest->count < SUGGESTIONS;
    for (size_t i = nearest->count - 1; i > at; i--)
        nearest->items[i] = nearest->items[i - 1];
    snprintf(nearest->items[at].name, SHOWN_BYTES, "%s", name);
    nearest->items[at].distance = distance;
}

void nearest_write_question(const struct nearest *nearest, char *text, size_t size) {
    size_t used = 0;
    *text = '\0';
    for (size_t i = 0; i < nearest->count; i++) {
        bool last = i + 1 == nearest->count;
        const char *lead = i == 0 ? "; did you mean " : last ? " or " : ", ";
        used += (size_t)snprintf(text + used, size - used, "%s%s%s", lead, nearest->items[i].name,
                                 last ? "?" : "");
    }
}
