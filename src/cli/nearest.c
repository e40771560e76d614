#include "nearest.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

void nearest_offer(struct nearest *nearest, const char *word) {
    size_t length = strnlen(nearest->typed, TEXT_LONGEST_COMPARED);
    size_t distance = text_distance(nearest->typed, word, TEXT_LONGEST_COMPARED);
    if (length >= 3 && strncmp(nearest->typed, word, length) == 0)
        distance = MIN(distance, 1);
    if (distance > (length + 1) / 3 || (nearest->best && distance >= nearest->distance))
        return;
    nearest->best = word;
    nearest->distance = distance;
}
