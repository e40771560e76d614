#include "target/maps.h"

#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/text.h"

// A newline is the one byte that the kernel escapes.
static void unescape_path(char *path) {
    char *out = path;
    for (const char *in = path; *in;) {
        bool newline = text_starts_with(in, "\\012");
        *out++ = (char)(newline ? '\n' : *in);
        in += newline ? 4 : 1;
    }
    *out = '\0';
}

static uint64_t take_number(char **cursor, int base) {
    uint64_t value = strtoull(*cursor, cursor, base);
    if (**cursor)
        ++*cursor;
    return value;
}

static bool parse_line(char *text, struct maps_line *line) {
    static const char deleted[] = " (deleted)";
    *line = (struct maps_line){0};
    struct mapping *mapping = &line->mapping;
    mapping->start.value = take_number(&text, 16);
    mapping->end.value = take_number(&text, 16);
    if (strnlen(text, 5) < 5)
        return false;
    line->accessible = !text_starts_with(text, "---");
    line->writable = text[1] == 'w';
    line->executable = text[2] == 'x';
    mapping->probeable = !line->writable && text[3] == 'p';
    text += 5;
    mapping->offset.value = take_number(&text, 16);
    unsigned device_major = (unsigned)take_number(&text, 16);
    mapping->device = makedev(device_major, (unsigned)take_number(&text, 16));
    mapping->inode = take_number(&text, 10);
    mapping->path = text + strspn(text, " ");
    unescape_path(mapping->path);
    mapping->deleted = text_ends_with(mapping->path, deleted);
    if (mapping->deleted)
        mapping->path[strlen(mapping->path) - strlen(deleted)] = '\0';
    return true;
}

bool maps_next_line(char **cursor, struct maps_line *line) {
    for (char *text; (text = strsep(cursor, "\n"));)
        if (parse_line(text, line))
            return true;
    return false;
}

static bool add_mapping(struct process *process, struct mapping mapping) {
    mapping.path = strdup(mapping.path);
    if (mapping.path && list_push(&process->mappings, mapping))
        return true;
    free(mapping.path);
    return false;
}

bool maps_parse(char *text, struct process *process, struct maps_summary *summary) {
    *summary = (struct maps_summary){0};
    bool executable_stack = false, stack_like = false;
    uint64_t guard_end = 0;
    for (struct maps_line line; maps_next_line(&text, &line);) {
        const struct mapping *mapping = &line.mapping;
        if ((int64_t)mapping->start.value < 0) // A page that the kernel shows of its own.
            continue;
        summary->highest_address = mapping->end.value;
        if (!line.accessible)
            guard_end = mapping->end.value;
        if (!line.executable)
            continue;

        if (mapping->inode != 0) {
            if (!add_mapping(process, *mapping))
                return false;
        } else if (strcmp(mapping->path, "[vdso]") == 0) {
            process->vdso_start = mapping->start;
            process->vdso_end = mapping->end;
        } else if (strcmp(mapping->path, "[uprobes]") == 0) {
            summary->uprobe_pages +=
                (mapping->end.value - mapping->start.value) / (uint64_t)getpagesize();
        } else if (strcmp(mapping->path, "[stack]") == 0) {
            executable_stack = true;
        } else if (line.writable && mapping->start.value == guard_end) {
            stack_like = true;
        } else if (!text_starts_with(mapping->path, "[uprobes")) {
            process->generated_code = true;
        }
    }
    // Threads' stacks have no label, and are executable only when the main one is.
    process->generated_code |= stack_like && !executable_stack;
    return true;
}
