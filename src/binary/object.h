// One ELF file, which is untrusted. Each table is read when it is first asked for; one that
// is damaged reads as empty. What a function returns lasts as long as the object.
#ifndef EBPROF_BINARY_OBJECT_H
#define EBPROF_BINARY_OBJECT_H

#include <sys/types.h>

#include "base/address.h"
#include "base/list.h"

struct object;

// Where else to look for symbols and lines.
struct debug_search {
    const char *root;            // The target's file system, such as /proc/PID/root; may be NULL.
    struct ebprof_strings files; // Each is used for the object whose build it matches.
    bool debuginfod;
};

// Fails, saying what is missing, if debug_search.debuginfod could find nothing.
int debuginfod_check(struct ebprof_error *error);

struct object_facts {
    int fd;                  // What the kernel attaches to.
    const char *path;        // Only a label.
    const char *soname;      // May be NULL.
    const char *build_id;    // In hex; may be NULL.
    const char *interpreter; // May be NULL.
    dev_t device;
    ino_t inode;
    elf_address entry;
    bool position_independent;
    bool go, go_register_abi;
    bool exception_tables;
    bool landing_pads; // It asks the processor to check where indirect branches lead in it.
};

// Takes over `fd`, also when it fails. `search` is copied, and may be NULL.
int object_open(int fd, const char *path, const struct debug_search *search, struct object **object,
                struct ebprof_error *error);
void object_close(struct object *object);
const struct object_facts *object_facts(const struct object *object);

// Whether these ELF notes, as a PT_NOTE segment has them, name the object's build.
bool object_has_build_id_in(const struct object *object, const void *notes, size_t size);

// The first table that has read as empty or short, because it is damaged, over 1 GiB or past the
// memory at hand, such as "symbol table"; NULL if none has. Its absences then prove nothing.
const char *object_damage(const struct object *object);

// Frees the copies of code, unwind tables and DWARF, which are read again when needed. What
// object_bytes gave then reads as zeros; all other pointers stay valid.
void object_trim(struct object *object);

// The bytes at an address; NULL outside the file's segments. `available` covers the rest of the
// extent there (up to 64 MiB) or 64 KiB, whichever is more, unless the segment ends first.
const uint8_t *object_bytes(struct object *object, elf_address address, size_t *available);
// Copies bytes and keeps none, for scans. Returns how many: fewer where the segment ends.
size_t object_read(const struct object *object, elf_address address, void *buffer, size_t size);
bool object_offset_of(const struct object *object, elf_address address, struct file_offset *offset);

struct extent {
    elf_address start, end;
};
struct extents {
    const struct extent *items;
    size_t count;
};

// Where the code is: the executable sections, or segments when there are none. Sorted.
struct extents object_code(struct object *object);

// The bounds of every piece of code, named or not: unwind entries, Go's table, and symbols. A
// symbol without a size reaches to the next piece, and each symbol starts one. Sorted, with no
// overlap; PLTs are left out.
struct extents object_extents(struct object *object);
const struct extent *object_extent_at(struct object *object, elf_address address);

// How far the object reaches in memory, data included.
elf_address object_end(const struct object *object);

// Keeps probes off some code: a process has changed it or relies on it, or has it elsewhere. The
// reason is a constant. Does nothing, and is false, where part of it is off limits already.
bool object_put_off_limits(struct object *object, struct extent code, const char *reason);

// Why some of this code is off limits; or NULL.
const char *object_why_off_limits(const struct object *object, struct extent code);
// The same for the whole function that holds an address.
const char *object_why_function_off_limits(struct object *object, elf_address address);

// What a Go program was built to take for GODEBUG, for the caller to free; or NULL.
char *object_go_default_settings(const struct object *object);

#endif
