// A report's bytes: their size, encoding and nesting, checked before any JSON is built.
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/error.h"
#include "format/reader.h"

enum {
    MOST_DEPTH = 32,
    FIRST_READ = 1 << 16,
    // Jansson's memory for an object, an array and any other value, roughly.
    OBJECT_BYTES = 240,
    ARRAY_BYTES = 120,
    VALUE_BYTES = 64,
};

#define MOST_PARSED_BYTES (UINT64_C(3) << 30)

static int fail_oversized(const char *name, struct ebprof_error *error) {
    return fail(error, -EFBIG,
                "%s is too large: a report may have at most %d MiB; record fewer functions, "
                "calls or sites",
                name, REPORT_MOST_MIB);
}

// Looks at the first character alone, in any encoding, so that a foreign file is not read through.
static int check_opening(const char *bytes, size_t size, const char *name,
                         struct ebprof_error *error) {
    static const char marks_and_space[] = "\xef\xbb\xbf\xfe\xff \t\r\n";
    size_t at = 0;
    while (at < size && (bytes[at] ? strchr(marks_and_space, bytes[at]) != NULL
                                   : at + 1 == size || bytes[at + 1]))
        at++;
    if (at == size || bytes[at] == '{')
        return 0;
    if (size > 1 && memcmp(bytes, "\x1f\x8b", 2) == 0)
        return fail(error, -EINVAL,
                    "%s is not an ebprof report: it is gzip data; give the .json file that "
                    "-o wrote, uncompressed",
                    name);
    return fail(error, -EINVAL,
                "%s is not an ebprof report: it is not a JSON object; give a file that "
                "-o FILE.json wrote",
                name);
}

static int check_nesting(const char *text, size_t size, const char *name,
                         struct ebprof_error *error) {
    int depth = 0;
    uint64_t parsed_bytes = 0;
    bool quoted = false;
    for (size_t i = 0; i < size; i++) {
        char c = text[i];
        if (c == '"')
            quoted = !quoted;
        else if (quoted)
            i += c == '\\';
        else if (c == ',' || c == ':')
            parsed_bytes += VALUE_BYTES;
        else if (c == '}' || c == ']')
            depth -= depth > 0;
        else if (c == '{' || c == '[') {
            parsed_bytes += c == '{' ? OBJECT_BYTES : ARRAY_BYTES;
            if (++depth > MOST_DEPTH)
                return fail(error, -EINVAL,
                            "%s is not an ebprof report: it is nested more than %d deep", name,
                            MOST_DEPTH);
        }
    }
    if (parsed_bytes > MOST_PARSED_BYTES)
        return fail(error, -EFBIG, "%s is too large: its values would take over %d GiB to read",
                    name, (int)(MOST_PARSED_BYTES >> 30));
    return 0;
}

static int fail_syntax(const json_error_t *fault, const char *text, size_t size, const char *name,
                       struct ebprof_error *error) {
    enum json_error_code code = json_error_code(fault);
    // Jansson takes most failed allocations for errors of syntax.
    if (code == json_error_out_of_memory || errno == ENOMEM)
        return fail_memory(error);
    if (code == json_error_end_of_input_expected)
        return fail(error, -EINVAL,
                    "%s is damaged: more follows its JSON object at line %d; a report is one "
                    "object, as -o FILE.json writes it",
                    name, fault->line);
    // A cut can also leave half a word or half a character.
    if (code == json_error_premature_end_of_input ||
        ((size_t)fault->position + 3 >= size && text[size - 1] != '}'))
        return fail(error, -EINVAL,
                    "%s is truncated: its JSON ends early, at line %d; copy it again", name,
                    fault->line);
    return fail(error, -EINVAL, "%s is damaged: invalid JSON at line %d, column %d: %s", name,
                fault->line, fault->column,
                code == json_error_null_character ? "a NUL in a string" : fault->text);
}

static int parse_utf8(const char *text, size_t size, const char *name,
                      struct ebprof_profile **profile, struct ebprof_error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    while (size >= 3 && memcmp(text, byte_order_mark, 3) == 0) {
        text += 3;
        size -= 3;
    }
    // DOS tools end a file with Ctrl-Z.
    while (size > 0 && text[size - 1] && strchr(" \t\r\n\x1a", text[size - 1]))
        size--;
    if (size == 0)
        return fail(error, -EINVAL, "%s is empty; give a file that -o FILE.json wrote", name);
    int status = check_nesting(text, size, name, error);
    if (status < 0)
        return status;
    json_error_t fault = {0};
    errno = 0;
    json_t *report = json_loadb(text, size, JSON_REJECT_DUPLICATES, &fault);
    // jq spells out large reals as if they were integers.
    if (!report && json_error_code(&fault) == json_error_numeric_overflow)
        report = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);
    if (!report)
        return fail_syntax(&fault, text, size, name, error);
    status = profile_from_json(report, name, profile, error);
    json_decref(report);
    return status;
}

int report_parse(const char *bytes, size_t size, const char *name, struct ebprof_profile **profile,
                 struct ebprof_error *error) {
    int status = check_opening(bytes, size, name, error);
    if (status < 0)
        return status;
    char *text;
    status = encoding_to_utf8(bytes, &size, &text);
    if (status == -ENOMEM)
        status = fail_memory(error);
    else if (status == -ENOTSUP)
        status = fail(error, status, "%s " ENCODING_UNSUPPORTED, name);
    else if (status == -EILSEQ)
        status = fail(error, -EINVAL, "%s is damaged: it is not valid UTF-16", name);
    else // A file that is cut within a character is found to be truncated.
        status = parse_utf8(text ?: bytes, size, name, profile, error);
    free(text);
    return status;
}

static int read_all(int fd, const char *name, char **bytes, size_t *size,
                    struct ebprof_error *error) {
    for (size_t room = 0;;) {
        if (*size > REPORT_MOST_BYTES)
            return fail_oversized(name, error);
        if (*size == room) {
            int status = room == FIRST_READ ? check_opening(*bytes, *size, name, error) : 0;
            if (status < 0)
                return status;
            room = room == 0 ? FIRST_READ : room < REPORT_MOST_BYTES ? room * 2 : room + 1;
            char *grown = realloc(*bytes, room);
            if (!grown)
                return fail_memory(error);
            *bytes = grown;
        }
        ssize_t length = read(fd, *bytes + *size, room - *size);
        if (length == 0)
            return 0;
        if (length < 0 && errno != EINTR)
            return fail(error, -errno, "cannot read %s: %s", name, strerror(errno));
        *size += length > 0 ? (size_t)length : 0;
    }
}

int report_read(int fd, const char *name, struct ebprof_profile **profile,
                struct ebprof_error *error) {
    struct stat file;
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && (size_t)file.st_size > REPORT_MOST_BYTES)
        return fail_oversized(name, error);
    char *bytes = NULL;
    size_t size = 0;
    int status = read_all(fd, name, &bytes, &size, error);
    if (status == 0)
        status = report_parse(bytes, size, name, profile, error);
    free(bytes);
    return status;
}
