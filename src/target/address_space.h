// A process together with its open objects.
#ifndef EBPROF_TARGET_ADDRESS_SPACE_H
#define EBPROF_TARGET_ADDRESS_SPACE_H

#include "binary/symbols.h"
#include "target/process.h"

// Opens each file once, however many processes map it, and owns the objects until it is freed.
struct object_pool;

struct object_pool *object_pool_new(struct ebprof_strings debug_files, bool debuginfod);
void object_pool_free(struct object_pool *pool);
int object_pool_open(struct object_pool *pool, const char *path, struct object **object,
                     struct ebprof_error *error);
void object_pool_trim(struct object_pool *pool);

// Fails, naming the file, if a debug file is of the build of no object in the pool.
int object_pool_check_debug_files(struct object_pool *pool, struct ebprof_error *error);

struct loaded_object {
    struct object *object;
    uint64_t bias;                 // A run address less the ELF address.
    struct run_address start, end; // Of its code.
    ino_t inode;                   // As the process's maps give it.
    bool probeable;
};

struct address_space {
    struct process process;             // Its PID is 0 for a lone file.
    LIST(struct loaded_object) objects; // In the order in which the loader looks for symbols.
    LIST(char *) unreadable;            // A message for each mapped file that could not be read.
    LIST(struct loaded_object) copies;  // Further mappings of those objects, as dlmopen() makes.
    size_t startup_count;               // How many of `objects` came with the program.
    struct extent checked_code;         // Of the program; see self_check.h.
};

int space_read(struct object_pool *pool, int pid, struct address_space **space,
               struct ebprof_error *error);
int space_of_file(struct object_pool *pool, const char *path, struct address_space **space,
                  struct ebprof_error *error);
// Keeps in `space` those objects of an earlier reading whose code the process has since moved to
// memory of its own at the same address. False when out of memory.
bool space_keep_moved(struct address_space *space, const struct address_space *earlier);

// Whether these bytes of a process are mostly those of the file, whatever probes and patches have
// done to them.
bool code_resembles(const uint8_t *bytes, const uint8_t *file, size_t size);

void space_free(struct address_space *space);

struct code_location {
    struct object *object; // NULL when unknown.
    elf_address address;
};

const struct loaded_object *space_find_object(const struct address_space *space,
                                              const struct object *object);
struct code_location space_locate(const struct address_space *space, struct run_address address);

// The code that a call through a slot of the global offset table reaches in this process, whether
// or not the slot is bound yet. IFUNCs are resolved.
struct code_location space_resolve_slot(const struct address_space *space, struct object *object,
                                        elf_address slot);

// The implementation that this process uses for the IFUNC whose resolver is at `resolver`.
struct code_location space_resolve_ifunc(const struct address_space *space,
                                         struct code_location resolver);
// The same; when it is unknown, `*reason` is a constant string that says why.
struct code_location space_explain_ifunc(const struct address_space *space,
                                         struct code_location resolver, const char **reason);

// What the loader has put in a slot; 0 while it is unbound or cannot be read.
struct run_address space_bound_value(const struct address_space *space,
                                     const struct loaded_object *loaded, elf_address slot);

#endif
