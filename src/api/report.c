// The public face of src/format.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "api/options.h"
#include "base/error.h"
#include "format/file.h"
#include "format/formats.h"
#include "format/output.h"
#include "format/reader.h"

// Here NULL means the defaults, which `ours` already holds.
static int take_options(void *ours, size_t our_size, const void *given,
                        struct ebprof_error *error) {
    return given ? options_copy(ours, our_size, given, error) : 0;
}

char *ebprof_format_ns(double ns, char *buffer, size_t size) {
    snprintf(buffer, size, "%s", in_time(ns).text);
    return buffer;
}

char *ebprof_format_bytes(double bytes, char *buffer, size_t size) {
    snprintf(buffer, size, "%s", in_bytes(bytes).text);
    return buffer;
}

int ebprof_format_named(const char *name, struct ebprof_error *error) {
    return format_named(name ? name : "", error);
}

int ebprof_format_of_path(const char *path, struct ebprof_error *error) {
    return format_of_path(path ? path : "", error);
}

int ebprof_column_named(const char *name, struct ebprof_error *error) {
    return column_named(name ? name : "", error);
}

const char *ebprof_format_lacks(const struct ebprof_profile *profile, enum ebprof_format format) {
    return profile ? format_lacks(profile, format) : NULL;
}

int ebprof_profile_write(const struct ebprof_profile *profile,
                         const struct ebprof_write_options *options, FILE *stream,
                         struct ebprof_error *error) {
    struct ebprof_write_options ours = {0};
    if (!profile || !stream)
        return fail_usage(error, "writing needs a profile and a stream");
    return take_options(&ours, sizeof ours, options, error)
               ?: format_write(profile, &ours, stream, "the report", error);
}

int ebprof_profile_save(const struct ebprof_profile *profile,
                        const struct ebprof_write_options *options, const char *path,
                        struct ebprof_error *error) {
    if (!profile || !path)
        return fail_usage(error, "saving needs a profile and a path");
    int format = options ? 0 : format_of_path(path, error);
    if (format < 0)
        return format;
    struct ebprof_write_options ours = {.format = (enum ebprof_format)format};
    struct saved_file file = {0};
    int status = take_options(&ours, sizeof ours, options, error);
    if (status == 0)
        status = file_begin(&file, path, error);
    if (status < 0)
        return status;
    status = format_write(profile, &ours, file.stream, path, error);
    if (status >= 0)
        return file_commit(&file, error);
    file_abandon(&file);
    return status;
}

int ebprof_check_writable(const char *path, struct ebprof_error *error) {
    return file_check(path ? path : "", error);
}

int ebprof_profile_load(const char *path, struct ebprof_profile **profile,
                        struct ebprof_error *error) {
    if (!path || !profile)
        return fail_usage(error, "loading needs a path and a place for the profile");
    *profile = NULL;
    if (strcmp(path, "-") == 0)
        return report_read(STDIN_FILENO, "standard input", profile, error);
    int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return fail(error, -errno, "cannot read %s: %s", path, strerror(errno));
    int status = report_read(fd, path, profile, error);
    close(fd);
    return status;
}

int ebprof_profile_diff(const struct ebprof_profile *before, const struct ebprof_profile *after,
                        const struct ebprof_diff_options *options, FILE *stream,
                        struct ebprof_error *error) {
    struct ebprof_diff_options ours = {0};
    if (!before || !after || !stream)
        return fail_usage(error, "a diff needs two profiles and a stream");
    return take_options(&ours, sizeof ours, options, error)
               ?: format_write_diff(before, after, &ours, stream, "the diff", error);
}

int ebprof_profile_save_diff(const struct ebprof_profile *before,
                             const struct ebprof_profile *after,
                             const struct ebprof_diff_options *options, const char *path,
                             struct ebprof_error *error) {
    if (!before || !after || !path)
        return fail_usage(error, "saving a diff needs two profiles and a path");
    int format = options ? 0 : format_of_path(path, error);
    if (format < 0)
        return format;
    struct ebprof_diff_options ours = {.format = (enum ebprof_format)format};
    struct saved_file file = {0};
    int status = take_options(&ours, sizeof ours, options, error) ?: file_begin(&file, path, error);
    if (status < 0)
        return status;
    int regressions = format_write_diff(before, after, &ours, file.stream, path, error);
    if (regressions >= 0)
        return file_commit(&file, error) ?: regressions;
    file_abandon(&file);
    return regressions;
}
