// The user-space side of bpf/unwind_files.h.
#ifndef EBPROF_KERNEL_UNWIND_FILES_H
#define EBPROF_KERNEL_UNWIND_FILES_H

#include "bpf/wire/unwind.h"
#include "kernel/unwind_rows.h"
#include "target/address_space.h"

// Starts as zeros, but for the descriptors.
struct unwind_files {
    int known_fd, unread_fd;
    struct identified_file *known;
    struct numbered_file *unread;
};

// Lets the programs use an object's rules in any process that maps it. False when out of memory.
bool unwind_files_add(struct unwind_files *files, struct object *object, uint32_t number,
                      struct unwind_rows rows);
void unwind_files_clear(struct unwind_files *files);

// The place of an offset in a file that was unread when the programs gave it this number. If it
// still is, the place keeps the offset and `*name` is set, to a text that lasts as long as `files`.
struct code_location unwind_files_locate(struct unwind_files *files, uint64_t number,
                                         uint64_t offset, const char **name);

#endif
