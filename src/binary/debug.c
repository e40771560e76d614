#include "binary/debug.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "binary/private.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define CHECKSUM_LIMIT (2ULL << 30)

enum { BLOCK = 1 << 14, LINK_LIMIT = PATH_MAX + BUILD_ID_LIMIT };

// What tells the right file from one of another build.
struct wanted {
    const struct elf_file *owner;
    struct build_id id;
    char name[NAME_MAX + 1]; // From .gnu_debuglink, as is the checksum; may be empty.
    uint32_t checksum;
};

static struct elf_file *read_descriptor(int fd) {
    struct elf_file *file = NULL;
    if (fd >= 0)
        file_open(fd, "", &file, NULL);
    return file;
}

// Links cannot lead out of `root`, which is -1 for our own. Opening a device or a FIFO has effects,
// so the file is held by O_PATH until it is known to be regular.
static struct elf_file *open_in(int root, const char *path) {
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int handle = root < 0 ? open(path, O_PATH | O_CLOEXEC)
                          : (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (handle < 0)
        return NULL;
    struct stat about;
    char again[32];
    snprintf(again, sizeof again, "/proc/self/fd/%d", handle);
    bool regular = fstat(handle, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0;
    int fd = regular ? open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    close(handle);
    return read_descriptor(fd);
}

// The CRC-32 of a part of a file; -1 if that cannot be read.
static int64_t checksum_of(const struct elf_file *file, uint64_t offset, uint64_t size) {
    uint8_t block[BLOCK];
    uLong sum = 0;
    for (uint64_t at = 0; at < size; at += BLOCK) {
        size_t part = size - at < BLOCK ? size - at : BLOCK;
        if (size > CHECKSUM_LIMIT || !file_read(file, offset + at, block, part))
            return -1;
        sum = crc32_z(sum, block, part);
    }
    return (int64_t)sum;
}

static bool is_of_build(const struct elf_file *file, const struct wanted *wanted) {
    if (wanted->id.size && file->build_id.size)
        return build_id_equal(&wanted->id, &file->build_id);
    return wanted->name[0] && checksum_of(file, 0, file->size) == wanted->checksum;
}

// Recognises an unstripped copy that has no build ID.
static bool has_same_code(const struct elf_file *copy, const struct elf_file *file) {
    const Elf64_Shdr *a = file_section(copy, ".text"), *b = file_section(file, ".text");
    if (!a || !b || a->sh_addr != b->sh_addr || a->sh_size != b->sh_size)
        return false;
    int64_t sum = checksum_of(copy, a->sh_offset, a->sh_size);
    return sum >= 0 && sum == checksum_of(file, b->sh_offset, b->sh_size);
}

static bool has_dwarf(const struct elf_file *file) {
    return file_section(file, ".debug_info") || file_section(file, ".zdebug_info");
}

static struct elf_file *keep_if_wanted(struct elf_file *file, const struct wanted *wanted) {
    if (file && (file->inode != wanted->owner->inode || file->device != wanted->owner->device) &&
        (file_section_of_type(file, SHT_SYMTAB) || has_dwarf(file) ||
         file_section(file, ".debug_str")) &&
        is_of_build(file, wanted))
        return file;
    file_close(file);
    return NULL;
}

// Looks in the target's file system, then in ours. Frees `path`.
static struct elf_file *look_at(const struct debug_files *files, const struct wanted *wanted,
                                char *path) {
    struct elf_file *file = NULL;
    if (path && files->root >= 0)
        file = keep_if_wanted(open_in(files->root, path), wanted);
    if (path && !file)
        file = keep_if_wanted(open_in(-1, path), wanted);
    free(path);
    return file;
}

static struct elf_file *find_by_id(const struct debug_files *files, const struct wanted *wanted) {
    char hex[2 * BUILD_ID_LIMIT + 1];
    if (wanted->id.size < 2)
        return NULL;
    build_id_format(&wanted->id, hex);
    return look_at(files, wanted,
                   text_format(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2));
}

static struct elf_file *find_beside(const struct debug_files *files, const struct wanted *wanted,
                                    const char *path) {
    static const struct {
        const char *before, *after;
    } folders[] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER "/", ""}};
    int folder = (int)(text_file_name(path) - path);
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < COUNT_OF(folders); i++)
        file = look_at(files, wanted,
                       text_format("%s%.*s%s%s", folders[i].before, folder, path, folders[i].after,
                                   wanted->name));
    return file;
}

static struct elf_file *find_by_link(const struct debug_files *files, const struct wanted *wanted,
                                     const char *path) {
    if (!wanted->name[0])
        return NULL;
    struct elf_file *file = find_beside(files, wanted, path);
    char *real = file || files->root >= 0 ? NULL : realpath(path, NULL);
    if (real && strcmp(real, path) != 0)
        file = find_beside(files, wanted, real);
    free(real);
    return file;
}

static struct elf_file *download(const struct debug_files *files, const struct wanted *wanted) {
    if (!files->debuginfod || !wanted->id.size)
        return NULL;
    return keep_if_wanted(read_descriptor(debug_download(&wanted->id)), wanted);
}

// A link is a name, a NUL, and then what `rest` is set to. The caller frees the name.
static char *read_link(const struct elf_file *file, const char *section_name, struct cursor *rest) {
    const Elf64_Shdr *section = file_section(file, section_name);
    char *name =
        section && section->sh_size <= LINK_LIMIT ? file_load_section(file, section) : NULL;
    *rest = cursor_over(name, name ? section->sh_size : 0);
    cursor_take(rest, name ? strlen(name) + 1 : 0);
    return name;
}

static struct wanted wanted_for(const struct elf_file *file) {
    struct wanted wanted = {.owner = file, .id = file->build_id};
    struct cursor rest;
    char *name = read_link(file, ".gnu_debuglink", &rest);
    size_t size = name ? strlen(name) + 1 : 0;
    cursor_take(&rest, -size & 3);
    wanted.checksum = (uint32_t)cursor_number(&rest, 4);
    if (name && !rest.failed && size <= sizeof wanted.name && !strchr(name, '/'))
        memcpy(wanted.name, name, size);
    free(name);
    return wanted;
}

struct elf_file *debug_open_file(const char *path) {
    return path ? open_in(-1, path) : NULL;
}

static struct elf_file *open_named(const char *path, const struct wanted *wanted) {
    struct elf_file *file = open_in(-1, path);
    bool both_have_ids = file && file->build_id.size && wanted->id.size;
    if (file &&
        (is_of_build(file, wanted) || (!both_have_ids && has_same_code(file, wanted->owner))))
        return file;
    file_close(file);
    return NULL;
}

bool object_uses_debug_file(struct object *object, size_t index) {
    if (index >= object->debug.named.count)
        return false;
    struct wanted wanted = wanted_for(object->file);
    struct elf_file *file = open_named(object->debug.named.items[index], &wanted);
    bool matches = file != NULL;
    file_close(file);
    return matches;
}

static struct elf_file *find_main(const struct object *object) {
    const struct debug_files *files = &object->debug;
    struct wanted wanted = wanted_for(object->file);
    struct elf_file *file = NULL;
    list_each (path, &files->named)
        if ((file = open_named(*path, &wanted)))
            return file;
    if (has_dwarf(object->file) && file_section_of_type(object->file, SHT_SYMTAB))
        return NULL;
    file = find_by_id(files, &wanted);
    if (!file)
        file = find_by_link(files, &wanted, object->facts.path);
    return file ? file : download(files, &wanted);
}

static struct elf_file *find_shared(const struct object *object, const struct elf_file *owner) {
    const struct debug_files *files = &object->debug;
    struct cursor id;
    char *name = read_link(owner, ".gnu_debugaltlink", &id);
    struct wanted wanted = {.owner = owner, .id.size = cursor_left(&id)};
    if (wanted.id.size == 0 || wanted.id.size > BUILD_ID_LIMIT) {
        free(name);
        return NULL;
    }
    memcpy(wanted.id.bytes, id.at, wanted.id.size);
    const char *path = object->facts.path;
    int folder = name[0] == '/' ? 0 : (int)(text_file_name(path) - path);
    struct elf_file *file = find_by_id(files, &wanted);
    if (!file)
        file = look_at(files, &wanted, text_format("%.*s%s", folder, path, name));
    // A relative name counts from the debug file's folder, but by custom ends in this one.
    if (!file)
        file = look_at(files, &wanted, text_format(DEBUG_FOLDER "/.dwz/%s", text_file_name(name)));
    free(name);
    return file ? file : download(files, &wanted);
}

static void find_missing(struct object *object) {
    struct debug_files *files = &object->debug;
    if (!files->main)
        files->main = find_main(object);
    files->dwarf = files->main && has_dwarf(files->main) ? files->main
                   : has_dwarf(object->file)             ? object->file
                                                         : NULL;
    if (files->dwarf && !files->shared)
        files->shared = find_shared(object, files->dwarf);
}

// The target's file system is searched at once, since it may go, and a descriptor for it would keep
// it mounted. Downloads wait until something is needed.
bool debug_files_init(struct object *object, const struct debug_search *search) {
    struct debug_files *files = &object->debug;
    list_each (path, &search->files) {
        const char *copy = object_own(object, strdup(*path));
        if (!copy || !list_push(&files->named, copy))
            return false;
    }
    files->root = search->root ? open(search->root, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (files->root >= 0) {
        find_missing(object);
        close(files->root);
        files->root = -1;
    }
    files->debuginfod = search->debuginfod;
    return true;
}

const struct debug_files *object_debug_files(struct object *object) {
    if (object_first_use(object, PART_DEBUG_FILES))
        find_missing(object);
    return &object->debug;
}
