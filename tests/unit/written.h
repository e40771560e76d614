// Checks on what an output says.
#ifndef EBPROF_TESTS_WRITTEN_H
#define EBPROF_TESTS_WRITTEN_H

#include <string.h>

#include "sample_profile.h"
#include "unit.h"

#define written(profile, ...) \
    sample_written(profile, (struct ebprof_write_options){__VA_ARGS__}, NULL)

static inline void assert_says(const char *text, const char *words) {
    if (!strstr(text, words))
        assert_string_equal(text, words);
}

// Each of `expected`, which NULL ends, comes after the one before.
static inline void assert_written(const struct ebprof_profile *profile, enum ebprof_format format,
                                  const char *const *expected) {
    char *text = sample_written(profile, (struct ebprof_write_options){.format = format}, NULL);
    for (const char *rest = text; *expected; expected++) {
        assert_says(rest, *expected);
        rest = strstr(rest, *expected);
    }
    free(text);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline size_t count_of(const char *text, const char *words) {
    size_t count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

#endif
