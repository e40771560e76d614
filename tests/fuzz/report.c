// Whatever the reader accepts must go through every writer, and be accepted again once saved.
#include <stdlib.h>

#include "ebprof/report.h"
#include "format/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_all(const struct ebprof_profile *profile, unsigned width) {
    for (int format = 0; format <= EBPROF_FORMAT_JSON_LINE; format++) {
        struct ebprof_write_options options = {
            .size = sizeof options,
            .format = format,
            .width = width,
            .heap_stacks = width % 2,
        };
        struct ebprof_diff_options diff = {
            .size = sizeof diff, .format = format, .has_limit = true, .limit_percent = 10};
        struct ebprof_profile *again = NULL;
        char *text = NULL;
        size_t size = 0;
        FILE *stream = open_memstream(&text, &size);
        if (!stream || ebprof_profile_write(profile, &options, stream, NULL) < 0)
            abort();
        if (format == EBPROF_FORMAT_JSON && report_parse(text, size, "again", &again, NULL) < 0)
            abort();
        if (ebprof_profile_diff(profile, profile, &diff, stream, NULL) > 0)
            abort();
        fclose(stream);
        free(text);
        ebprof_profile_free(again);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ebprof_profile *profile = NULL, *merged = NULL, *interval = NULL;
    struct ebprof_error error;
    if (report_parse((const char *)data, size, "input", &profile, &error) < 0)
        return 0;
    write_all(profile, size % 3 ? size % 150 : 0);
    const struct ebprof_profile *twice[] = {profile, profile};
    if (ebprof_profile_merge(twice, 2, &merged, NULL) == 0 &&
        ebprof_profile_interval(profile, merged, &interval, NULL) == 0)
        write_all(interval, size % 150);
    ebprof_profile_free(interval);
    ebprof_profile_free(merged);
    ebprof_profile_free(profile);
    return 0;
}
