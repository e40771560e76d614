#include "outputs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <unistd.h>

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

struct ebprof_write_options write_options(const struct request *request, enum ebprof_format format,
                                          int fd) {
    struct winsize window;
    return (struct ebprof_write_options){
        .size = sizeof(struct ebprof_write_options),
        .format = format,
        .sort = request->sort,
        .top = request->top,
        .width = fd >= 0 && ioctl(fd, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0,
        .heap_stacks = request->heap_stacks,
        .full_names = request->full_names,
    };
}

static bool every_name_tells_a_format(struct ebprof_strings paths) {
    for (size_t i = 0; i < paths.count; i++)
        if (ebprof_format_of_path(paths.items[i], NULL) < 0)
            return false;
    return true;
}

// --format is for the names that tell no format; if there are none, it overrides the endings.
static int format_for(const struct request *request, const char *path, struct ebprof_error *error) {
    int by_ending = ebprof_format_of_path(path, error);
    if (request->format != FORMAT_NOT_GIVEN &&
        (by_ending < 0 || every_name_tells_a_format(request->outputs)))
        return request->format;
    if (by_ending >= 0)
        return by_ending;
    error->usage = true;
    return is_standard(path) ? EBPROF_FORMAT_TEXT : by_ending;
}

static int add_output(const struct request *request, const char *path, struct outputs *outputs,
                      struct ebprof_error *error) {
    int format = format_for(request, path, error);
    if (format < 0)
        return format;
    if (request->profiler.heap_log && strcmp(path, request->profiler.heap_log) == 0)
        return fail_usage(error, "-o and --heap-log both name %s; give each its own file", path);
    bool standard = is_standard(path);
    if (standard && request->json_lines)
        return fail_usage(
            error, "--json-lines takes standard output; give the report a file with -o FILE");
    if (standard && format == EBPROF_FORMAT_PPROF && isatty(STDOUT_FILENO))
        return fail_usage(error, "pprof output is binary; send it to a pipe, or use -o FILE.pb.gz");
    if (standard && outputs_standard(outputs))
        return 0;
    struct output output = {standard ? NULL : path,
                            write_options(request, format, standard ? STDOUT_FILENO : -1)};
    return list_push(outputs, output) ? 0 : fail_memory(error);
}

int outputs_resolve(const struct request *request, struct outputs *outputs,
                    struct ebprof_error *error) {
    struct ebprof_strings paths = request->outputs;
    *outputs = (struct outputs){0};
    bool prints = request->action == ACTION_REPORT || request->action == ACTION_DIFF;
    if (!paths.count && (request->format != FORMAT_NOT_GIVEN || prints))
        return add_output(request, "-", outputs, error);
    int result = 0;
    for (size_t i = 0; result == 0 && i < paths.count; i++)
        result = add_output(request, paths.items[i], outputs, error);
    return result;
}

int outputs_check(const struct outputs *outputs, struct ebprof_error *error) {
    int result = 0;
    for (size_t i = 0; result >= 0 && i < outputs->count; i++)
        if (outputs->items[i].path)
            result = ebprof_check_writable(outputs->items[i].path, error);
    return result;
}

void outputs_require(const struct outputs *outputs, struct ebprof_options *options) {
    for (size_t i = 0; i < outputs->count; i++) {
        enum ebprof_format format = outputs->items[i].options.format;
        options->tree |= format == EBPROF_FORMAT_PPROF || format == EBPROF_FORMAT_FOLDED;
        options->record_calls |= format == EBPROF_FORMAT_TRACE;
    }
}

const struct output *outputs_standard(const struct outputs *outputs) {
    for (size_t i = 0; i < outputs->count; i++)
        if (!outputs->items[i].path)
            return &outputs->items[i];
    return NULL;
}

static const char *what_it_lacks(const struct output *output,
                                 const struct ebprof_profile *profile) {
    if (output->options.format == EBPROF_FORMAT_FOLDED && output->options.heap_stacks)
        return profile->heap ? NULL : "the run did not record the heap; profile with --heap";
    return ebprof_format_lacks(profile, output->options.format);
}

size_t outputs_save(const struct outputs *outputs, const struct ebprof_profile *profile,
                    say_fn *tell) {
    size_t failures = 0;
    list_each (output, outputs) {
        const char *lack = what_it_lacks(output, profile);
        if (lack)
            tell("%s: %s", output->path ? output->path : "standard output", lack);
        struct ebprof_error error;
        if (output->path &&
            ebprof_profile_save(profile, &output->options, output->path, &error) < 0) {
            tell("%s", error.message);
            failures++;
        }
    }
    return failures;
}

static bool overflows_terminal(const struct rendering *rendering) {
    struct winsize window = {0};
    size_t lines = 0;
    for (size_t i = 0; i < rendering->size; i++)
        lines += rendering->bytes[i] == '\n';
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0)
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    return window.ws_row > 0 && lines > window.ws_row;
}

// A terminal shows the end of a long report, so the findings would be out of sight.
static int repeat_findings(const struct ebprof_profile *profile,
                           struct ebprof_write_options options, FILE *stream,
                           const struct rendering *rendering, struct ebprof_error *error) {
    if (options.format != EBPROF_FORMAT_TEXT || !options.width || profile->interval ||
        fflush(stream) != 0 || !overflows_terminal(rendering))
        return 0;
    fputc('\n', stream);
    options.format = EBPROF_FORMAT_FINDINGS;
    return ebprof_profile_write(profile, &options, stream, error);
}

int render(const struct ebprof_profile *profile, const struct ebprof_write_options *options,
           struct rendering *rendering, struct ebprof_error *error) {
    *rendering = (struct rendering){0};
    FILE *stream = open_memstream(&rendering->bytes, &rendering->size);
    if (!stream)
        return fail_memory(error);
    int result = ebprof_profile_write(profile, options, stream, error)
                     ?: repeat_findings(profile, *options, stream, rendering, error);
    if ((fclose(stream) != 0 || !rendering->bytes) && result >= 0)
        result = fail_memory(error);
    if (result < 0) {
        free(rendering->bytes);
        *rendering = (struct rendering){0};
    }
    return result;
}

void rescue(const struct ebprof_profile *profile, say_fn *tell) {
    const char *folders[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    struct ebprof_write_options options = {.size = sizeof options, .format = EBPROF_FORMAT_JSON};
    struct ebprof_error error = {0};
    // Others can write to these folders, so they must not be able to guess the name.
    uint64_t nonce = 0;
    bool unguessable = getrandom(&nonce, sizeof nonce, 0) == sizeof nonce;
    for (size_t i = 0; unguessable && i < COUNT_OF(folders); i++) {
        if (!folders[i] || !*folders[i])
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/ebprof-%016llx.json", folders[i],
                 (unsigned long long)nonce);
        if (ebprof_profile_save(profile, &options, path, &error) >= 0) {
            tell("the profile is safe in %s; 'ebprof report' shows or converts it", path);
            return;
        }
    }
    tell("no temporary folder could take the profile either: %s", error.message);
}
