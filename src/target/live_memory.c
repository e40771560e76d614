// /proc/PID/mem, unlike process_vm_readv(), reads code that is only executable, and does not make
// a forked child copy the pages that it shares.
#include "target/live_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "target/procfs.h"

static int open_files(int entry, int access, struct memory *memory) {
    char path[PROCFS_PATH_SIZE];
    if ((memory->bytes_fd = open(procfs_path(path, entry, "mem"), access | O_CLOEXEC)) < 0 ||
        (memory->pages_fd = open(procfs_path(path, entry, "pagemap"), O_RDONLY | O_CLOEXEC)) < 0)
        return errno == ENOENT ? -ESRCH : -errno;
    ssize_t length = procfs_read(entry, "maps", &memory->maps);
    if (length <= 0)
        return length ? (int)length : -ESRCH;
    struct maps_line line;
    for (char *cursor = memory->maps; maps_next_line(&cursor, &line);)
        if (!list_push(&memory->regions, line))
            return -ENOMEM;
    return 0;
}

int memory_open(int pid, int access, struct memory *memory) {
    *memory = (struct memory){.bytes_fd = -1, .pages_fd = -1, .first_cached_page = UINT64_MAX};
    int entry = process_live_entry(pid);
    int status = entry < 0 ? entry : open_files(entry, access, memory);
    if (status == 0)
        return 0;
    memory_close(memory);
    // The files of a thread that is exiting become root's.
    return process_live_entry(pid) != entry ? -ESRCH : status;
}

void memory_close(struct memory *memory) {
    if (memory->bytes_fd >= 0)
        close(memory->bytes_fd);
    if (memory->pages_fd >= 0)
        close(memory->pages_fd);
    list_free(&memory->regions);
    free(memory->maps);
}

static int compare_to_region(const void *key, const void *item) {
    uint64_t address = ((const struct run_address *)key)->value;
    const struct mapping *region = &((const struct maps_line *)item)->mapping;
    return (address >= region->end.value) - (address < region->start.value);
}

const struct maps_line *memory_region_at(const struct memory *memory, struct run_address address) {
    return bsearch(&address, memory->regions.items, memory->regions.count,
                   sizeof *memory->regions.items, compare_to_region);
}

bool memory_is_private(struct memory *memory, struct run_address address) {
    enum { OF_FILE = 61, SWAPPED = 62, PRESENT = 63 }; // Bits of an entry in the page map.
    uint64_t page = address.value / (uint64_t)getpagesize();
    uint64_t first = page - page % MEMORY_CACHED_PAGES;
    if (first != memory->first_cached_page &&
        pread(memory->pages_fd, memory->pages, sizeof memory->pages,
              (off_t)(first * sizeof *memory->pages)) != sizeof memory->pages)
        return false;
    memory->first_cached_page = first;
    uint64_t entry = memory->pages[page - first];
    return (entry >> PRESENT | entry >> SWAPPED) & ~(entry >> OF_FILE) & 1;
}

bool memory_read(const struct memory *memory, struct run_address address, void *buffer,
                 size_t size) {
    return pread(memory->bytes_fd, buffer, size, (off_t)address.value) == (ssize_t)size;
}

bool memory_write(const struct memory *memory, struct run_address address, const void *bytes,
                  size_t size) {
    return pwrite(memory->bytes_fd, bytes, size, (off_t)address.value) == (ssize_t)size;
}

// Huge pages, shared memory and memfds look like deleted files.
bool region_is_made_code(const struct maps_line *region) {
    const struct mapping *mapping = &region->mapping;
    return region->executable && (!mapping->inode || mapping->deleted) &&
           !text_starts_with(mapping->path, "[uprobes") && !text_starts_with(mapping->path, "[v");
}
