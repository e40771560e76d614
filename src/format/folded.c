// Folded stacks, for flame graphs: sampled or self time in nanoseconds, or allocated bytes.
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "format/stacks.h"
#include "model/causes.h"

// flamegraph.pl would take a last word that is a number for the count of an earlier profile.
static void join_last_number(char *name) {
    char *space = strrchr(name, ' ');
    if (space && isdigit((uint8_t)space[1]) && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
}

// The format has no escapes, so its separators are replaced.
static void put_frame(struct output *output, const char *function) {
    char *name = text_printable(*function ? function : "[unnamed]");
    output->failed |= !name;
    if (name)
        join_last_number(name);
    for (const char *c = name; c && *c; c++)
        fputc(*c == ';' ? ':' : *c, output->stream);
    free(name);
}

static void put_sample(const struct sample *sample, void *context) {
    struct output *output = context;
    const struct ebprof_sample *sampled = sample->sampled;
    if (sampled)
        fprintf(output->stream, "%s[%s];",
                sample_is_wait_outside(sampled) ? "[waits outside calls];" : "",
                cause_name(sampled->cause));
    for (size_t i = sample->frames.count; i-- > 0;) {
        put_frame(output, sample->frames.items[i].function);
        fputs(frame_is_kernel(&sample->frames.items[i]) ? "_[k]" : "", output->stream);
        fputc(i ? ';' : ' ', output->stream);
    }
    fprintf(output->stream, "%" PRIu64 "\n",
            sampled        ? sampled->ns
            : sample->site ? sample->site->allocated_bytes
                           : sample->self_ns);
}

void folded_write(struct output *output) {
    if (output->profile->has_samples && !output->options->heap_stacks)
        each_cause_sample(output, put_sample, output);
    else if (output->options->heap_stacks || output->profile->functions.count == 0)
        each_heap_sample(output, put_sample, output);
    else
        each_time_sample(output, put_sample, output);
}
