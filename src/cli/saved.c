// The subcommands that work on saved reports: report, merge and diff.
#include <stdlib.h>

#include "actions.h"
#include "outputs.h"

// Merging a batch at a time bounds the memory, however many hosts there are.
enum { MERGE_BATCH = 16 };

struct batch {
    struct ebprof_profile *profiles[MERGE_BATCH];
    size_t count;
};

static void batch_clear(struct batch *batch) {
    while (batch->count)
        ebprof_profile_free(batch->profiles[--batch->count]);
}

static int batch_load(struct batch *batch, const char *path, struct ebprof_error *error) {
    int result = ebprof_profile_load(path, &batch->profiles[batch->count], error);
    batch->count += result >= 0;
    return result;
}

static int batch_merge(struct batch *batch, struct ebprof_error *error) {
    struct ebprof_profile *merged;
    int result = ebprof_profile_merge((const struct ebprof_profile *const *)batch->profiles,
                                      batch->count, &merged, error);
    batch_clear(batch);
    if (result >= 0)
        batch->profiles[batch->count++] = merged;
    return result;
}

// Leaves one profile in the batch.
static int load_as_one(struct ebprof_strings paths, struct batch *batch,
                       struct ebprof_error *error) {
    int result = 0;
    for (size_t i = 0; result >= 0 && i < paths.count; i++) {
        result = batch_load(batch, paths.items[i], error);
        if (result >= 0 && i > 0 && (batch->count == MERGE_BATCH || i + 1 == paths.count))
            result = batch_merge(batch, error);
    }
    return result;
}

// A reader that has seen enough, such as head, is no failure.
static int stdout_status(int result, const struct ebprof_error *error) {
    return result < 0 && result != -EPIPE ? complain(error) : finish_stdout(STATUS_DONE);
}

static int write_outputs(const struct outputs *outputs, const struct ebprof_profile *profile) {
    size_t failures = outputs_save(outputs, profile, say);
    const struct output *standard = outputs_standard(outputs);
    struct ebprof_error error;
    struct rendering text = {0};
    int result = standard ? render(profile, &standard->options, &text, &error) : 0;
    if (text.bytes)
        fwrite(text.bytes, 1, text.size, stdout);
    free(text.bytes);
    int status = stdout_status(result, &error);
    return failures ? STATUS_FAILED : status;
}

int action_report(const struct request *request) {
    struct outputs outputs;
    struct batch batch = {0};
    struct ebprof_error error;
    bool ready = outputs_resolve(request, &outputs, &error) >= 0 &&
                 outputs_check(&outputs, &error) >= 0 &&
                 load_as_one(request->operands, &batch, &error) >= 0;
    int status = ready ? write_outputs(&outputs, batch.profiles[0]) : complain(&error);
    batch_clear(&batch);
    free(outputs.items);
    return status;
}

int action_merge(const struct request *request) {
    if (request->outputs.count || request->format != FORMAT_NOT_GIVEN)
        return action_report(request);
    say("merge needs -o FILE for the result; -o - shows it as a table");
    return STATUS_USAGE;
}

// In memory first, so that the verdict stands even if the reader goes away.
static int print_diff(const struct batch *pair, const struct ebprof_diff_options *options,
                      struct ebprof_error *error) {
    struct rendering text = {0};
    FILE *stream = open_memstream(&text.bytes, &text.size);
    int result =
        stream ? ebprof_profile_diff(pair->profiles[0], pair->profiles[1], options, stream, error)
               : fail_memory(error);
    if (stream && fclose(stream) != 0)
        result = fail_memory(error);
    if (result >= 0)
        fwrite(text.bytes, 1, text.size, stdout);
    free(text.bytes);
    return result;
}

static int write_diffs(const struct request *request, const struct outputs *outputs,
                       const struct batch *pair) {
    struct ebprof_diff_options options = {
        .size = sizeof options,
        .top = request->top,
        .full_names = request->full_names,
        .has_limit = request->fail_over_percent >= 0,
        .limit_percent = request->fail_over_percent >= 0 ? request->fail_over_percent : 0,
    };
    int regressions = 0;
    list_each (output, outputs) {
        struct ebprof_error error;
        options.format = output->options.format;
        regressions = output->path ? ebprof_profile_save_diff(pair->profiles[0], pair->profiles[1],
                                                              &options, output->path, &error)
                                   : print_diff(pair, &options, &error);
        if (regressions < 0)
            return complain(&error);
    }
    return finish_stdout(options.has_limit && regressions > 0 ? STATUS_REGRESSION : STATUS_DONE);
}

int action_diff(const struct request *request) {
    struct outputs outputs;
    struct batch pair = {0};
    struct ebprof_error error;
    bool ready = outputs_resolve(request, &outputs, &error) >= 0 &&
                 outputs_check(&outputs, &error) >= 0 &&
                 batch_load(&pair, request->operands.items[0], &error) >= 0 &&
                 batch_load(&pair, request->operands.items[1], &error) >= 0;
    int status = ready ? write_diffs(request, &outputs, &pair) : complain(&error);
    batch_clear(&pair);
    free(outputs.items);
    return status;
}
