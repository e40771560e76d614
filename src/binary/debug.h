// Finds the files that hold an object's symbols and DWARF when it was stripped of them.
#ifndef EBPROF_BINARY_DEBUG_H
#define EBPROF_BINARY_DEBUG_H

#include "binary/file.h"
#include "binary/object.h"

struct debug_files {
    int root; // The target's, while it is being searched; otherwise -1.
    LIST(const char *) named;
    bool debuginfod;
    struct elf_file *main;
    const struct elf_file *dwarf; // That one or the object itself; NULL if neither has any.
    struct elf_file *shared;      // What dwz moved out of several debug files.
};

bool debug_files_init(struct object *object, const struct debug_search *search);

// Searches on the first call.
const struct debug_files *object_debug_files(struct object *object);

// Opens a file that a target names, in our own file system; NULL unless it is regular and ELF.
struct elf_file *debug_open_file(const char *path);

// Unpacks MiniDebugInfo, if there is any. False when it is damaged or too big.
bool debug_open_embedded(const struct elf_file *file, struct elf_file **embedded);

// A descriptor for the debug file from the servers in DEBUGINFOD_URLS, or a negative number.
int debug_download(const struct build_id *id);

#endif
