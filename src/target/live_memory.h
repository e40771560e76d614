// A process's memory as it is now. It stays bound to one program: after an exec, reads give
// nothing.
#ifndef EBPROF_TARGET_LIVE_MEMORY_H
#define EBPROF_TARGET_LIVE_MEMORY_H

#include "target/maps.h"

enum { MEMORY_CACHED_PAGES = 512 };

struct memory {
    LIST(struct maps_line) regions; // By address.
    char *maps;
    int bytes_fd, pages_fd;
    uint64_t first_cached_page, pages[MEMORY_CACHED_PAGES];
};

// `access` is O_RDONLY or O_RDWR. Returns 0 or a negative errno, which is -ESRCH if it is gone.
int memory_open(int pid, int access, struct memory *memory);
void memory_close(struct memory *memory);

// NULL where nothing is mapped.
const struct maps_line *memory_region_at(const struct memory *memory, struct run_address address);

// Whether the process has a page of its own here, which may differ from any file. This faults
// nothing in.
bool memory_is_private(struct memory *memory, struct run_address address);

bool memory_read(const struct memory *memory, struct run_address address, void *buffer,
                 size_t size);
bool memory_write(const struct memory *memory, struct run_address address, const void *bytes,
                  size_t size);

// Whether a region holds code that the process has made or copied itself.
bool region_is_made_code(const struct maps_line *region);

#endif
