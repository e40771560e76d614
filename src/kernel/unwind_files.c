#include "kernel/unwind_files.h"

#include <string.h>
#include <sys/stat.h>

#include "base/table.h"
#include "binary/code_layout.h"
#include "kernel/map.h"

struct identified_file {
    uint64_t id;
    struct object *object;
    UT_hash_handle hh;
};

struct numbered_file {
    uint64_t number, id;
    char name[UNWIND_NAME_SIZE + 1];
    UT_hash_handle hh;
};

bool unwind_files_add(struct unwind_files *files, struct object *object, uint32_t number,
                      struct unwind_rows rows) {
    struct stat status;
    if (fstat(object_facts(object)->fd, &status) != 0)
        return true;
    uint64_t id = unwind_file_id((uint32_t)status.st_ino, (uint64_t)status.st_size,
                                 (uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec);
    struct identified_file *file = table_find_or_add(files->known, id, id);
    if (!file)
        return false;
    file->object = object;
    // In nearly all files, the first run is the whole of the code.
    struct code_run run = lay_out_code(object).runs[0];
    struct unwind_mapping mapping = {.start = run.start - run.shift,
                                     .end = run.end - run.shift,
                                     .bias = -run.shift,
                                     .first_row = rows.first,
                                     .object = number,
                                     .rows = rows.count};
    // If this fails the file passes for unread, and that is counted.
    map_put(files->known_fd, &id, &mapping);
    return true;
}

void unwind_files_clear(struct unwind_files *files) {
    table_free(files->known, free);
    table_free(files->unread, free);
}

static bool take_unread(const void *key, const void *value, void *context) {
    struct unwind_files *files = context;
    const struct unread_file *unread = value;
    uint64_t number = unread->number;
    struct numbered_file *file = table_find_or_add(files->unread, number, number);
    if (file) {
        file->id = *(const uint64_t *)key;
        memcpy(file->name, unread->name, sizeof unread->name);
    }
    return file != NULL;
}

static const struct numbered_file *find_unread(struct unwind_files *files, uint64_t number) {
    struct numbered_file *file = NULL;
    HASH_FIND(hh, files->unread, &number, sizeof number, file);
    return file;
}

static struct code_location location_at_offset(struct object *object, uint64_t offset) {
    struct extents code = object_code(object);
    list_each (extent, &code) {
        struct file_offset start;
        if (object_offset_of(object, extent->start, &start) &&
            offset - start.value < extent->end - extent->start)
            return (struct code_location){object, extent->start + offset - start.value};
    }
    return (struct code_location){NULL, offset};
}

struct code_location unwind_files_locate(struct unwind_files *files, uint64_t number,
                                         uint64_t offset, const char **name) {
    if (!find_unread(files, number))
        map_each(files->unread_fd, take_unread, files);
    const struct numbered_file *file = find_unread(files, number);
    struct identified_file *known = NULL;
    if (file)
        HASH_FIND(hh, files->known, &file->id, sizeof file->id, known);
    struct code_location location =
        known ? location_at_offset(known->object, offset) : (struct code_location){NULL, offset};
    *name = file && !location.object ? file->name : NULL;
    return location;
}
