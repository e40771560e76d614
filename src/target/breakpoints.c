#include "target/breakpoints.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/table.h"
#include "target/arch/arch.h"
#include "target/live_memory.h"

enum {
    REACH = 32, // How many bytes are compared on each side of a breakpoint.
    // So many equal bytes in a row prove a copy; or fewer, if they are a whole function.
    ENOUGH_BYTES = 16,
    ENOUGH_OF_A_FUNCTION = 3,
    BLOCK_BYTES = 4096,
};

// The bytes around an address, which is at REACH. Those from `first` to before `end` are known.
struct window {
    uint8_t bytes[2 * REACH];
    uint8_t first, end;
};

struct breakpoint {
    elf_address address;
    const struct probed_file *file;
    struct window code;
    uint8_t function_first, function_end; // In the window; both 0 unless the function fits there.
    UT_hash_handle hh;
};

struct probed_file {
    const struct object *object; // Only a key: the loop's thread alone may use it.
    uint32_t low_inode;          // An overlay may change the high bits.
    struct breakpoint *breakpoints;
    UT_hash_handle hh;
};

struct breakpoints {
    pthread_mutex_t lock;
    struct probed_file *files;
    _Atomic uint64_t restored;
};

struct breakpoints *breakpoints_new(void) {
    struct breakpoints *self = malloc(sizeof *self);
    if (self)
        *self = (struct breakpoints){.lock = PTHREAD_MUTEX_INITIALIZER};
    return self;
}

static void free_file(struct probed_file *file) {
    table_free(file->breakpoints, free);
    free(file);
}

void breakpoints_free(struct breakpoints *self) {
    if (self)
        table_free(self->files, free_file);
    free(self);
}

static void describe(struct breakpoint *breakpoint, struct object *object) {
    struct window *code = &breakpoint->code;
    elf_address origin = breakpoint->address - REACH;
    const uint8_t *bytes;
    size_t size = 0;
    // The segment may begin within the window.
    while (!(bytes = object_bytes(object, origin + code->first, &size)) && code->first < REACH)
        code->first++;
    code->end = (uint8_t)counter_min(code->first + (bytes ? size : 0), sizeof code->bytes);
    if (bytes)
        memcpy(code->bytes + code->first, bytes, code->end - code->first);
    const struct extent *function = object_extent_at(object, breakpoint->address);
    if (function && function->start >= origin && function->end <= origin + code->end) {
        breakpoint->function_first = (uint8_t)(function->start - origin);
        breakpoint->function_end = (uint8_t)(function->end - origin);
    }
}

// NULL when out of memory.
static struct probed_file *add_file(struct breakpoints *self, const struct object *object) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the key is the pointer.
    return table_find_or_add(self->files, object, object);
}

bool breakpoints_add(struct breakpoints *self, struct code_location location) {
    const struct object *object = location.object;
    pthread_mutex_lock(&self->lock);
    struct probed_file *file = add_file(self, object);
    struct breakpoint *breakpoint =
        file ? table_find_or_add(file->breakpoints, address, location.address) : NULL;
    if (breakpoint && !breakpoint->file) {
        breakpoint->file = file;
        file->low_inode = (uint32_t)object_facts(object)->inode;
        describe(breakpoint, location.object);
    }
    pthread_mutex_unlock(&self->lock);
    return breakpoint;
}

void breakpoints_forget(struct breakpoints *self, const struct object *object) {
    pthread_mutex_lock(&self->lock);
    table_remove_if(self->files, file, file->object == object, free_file);
    pthread_mutex_unlock(&self->lock);
}

uint64_t breakpoints_restored(const struct breakpoints *self) {
    return self->restored;
}

// ---- Knowing a copy

// A probed file that has been deleted looks like made code, but its breakpoints are the kernel's.
static bool may_hold_copy(const struct breakpoints *self, const struct maps_line *region) {
    if (!region || !region_is_made_code(region))
        return false;
    table_each (file, self->files)
        if (file->low_inode == (uint32_t)region->mapping.inode)
            return false;
    return true;
}

static bool read_window(const struct breakpoints *self, const struct memory *memory,
                        struct run_address address, struct window *window) {
    const struct maps_line *region = memory_region_at(memory, address);
    if (!may_hold_copy(self, region))
        return false;
    uint64_t before = counter_min(address.value - region->mapping.start.value, REACH);
    uint64_t after = counter_min(region->mapping.end.value - address.value, REACH);
    *window = (struct window){.first = (uint8_t)(REACH - before), .end = (uint8_t)(REACH + after)};
    return memory_read(memory, (struct run_address){address.value - before},
                       window->bytes + window->first, before + after);
}

static bool agrees_at(const struct breakpoint *breakpoint, const struct window *found, int at) {
    const struct window *code = &breakpoint->code;
    if (at < code->first || at < found->first || at >= code->end || at >= found->end)
        return false;
    if (!is_breakpoint(found->bytes, (size_t)at) || is_breakpoint(code->bytes, (size_t)at))
        return found->bytes[at] == code->bytes[at];
    elf_address address = breakpoint->address - REACH + (elf_address)(at - at % BREAKPOINT_SIZE);
    const struct breakpoint *neighbour;
    HASH_FIND(hh, breakpoint->file->breakpoints, &address, sizeof address, neighbour);
    return neighbour;
}

// How many bytes around it show that this is a copy of the breakpoint; 0 if they are too few.
static int evidence_of(const struct breakpoint *breakpoint, const struct window *found) {
    int first = REACH, end = REACH + 1, count = 0;
    while (agrees_at(breakpoint, found, first - 1))
        first--;
    while (agrees_at(breakpoint, found, end))
        end++;
    // Padding is made of breakpoints, and proves nothing.
    for (int at = first; at < end; at++)
        count += !is_breakpoint(found->bytes, (size_t)at);
    bool is_function = first <= breakpoint->function_first && end >= breakpoint->function_end;
    return count >= (is_function ? ENOUGH_OF_A_FUNCTION : ENOUGH_BYTES) &&
                   agrees_at(breakpoint, found, REACH)
               ? count
               : 0;
}

struct best_match {
    const struct breakpoint *breakpoint;
    int evidence;
};

static void consider(struct best_match *best, const struct breakpoint *breakpoint,
                     const struct window *found) {
    int evidence = evidence_of(breakpoint, found);
    if (evidence > best->evidence)
        *best = (struct best_match){breakpoint, evidence};
}

// ---- Restoring

static bool restore(struct breakpoints *self, const struct memory *memory,
                    const struct breakpoint *breakpoint, struct run_address address) {
    bool written = memory_write(memory, address, breakpoint->code.bytes + REACH, BREAKPOINT_SIZE);
    self->restored += written;
    return written;
}

// The others of its file are likely to have come along, each at its own distance.
static bool restore_copy(struct breakpoints *self, const struct memory *memory,
                         struct best_match match, struct run_address address) {
    if (!restore(self, memory, match.breakpoint, address))
        return false;
    struct window found;
    table_each (other, match.breakpoint->file->breakpoints) {
        struct run_address there = {address.value - match.breakpoint->address + other->address};
        if (read_window(self, memory, there, &found) && is_breakpoint(found.bytes, REACH) &&
            evidence_of(other, &found))
            restore(self, memory, other, there);
    }
    return true;
}

bool breakpoints_restore_at(struct breakpoints *self, int pid, struct run_address address) {
    struct memory memory;
    if (memory_open(pid, O_RDWR, &memory) < 0)
        return false;
    pthread_mutex_lock(&self->lock);
    struct best_match best = {0};
    struct window found;
    if (read_window(self, &memory, address, &found))
        table_each (file, self->files)
            table_each (breakpoint, file->breakpoints)
                consider(&best, breakpoint, &found);
    // Another thread's trap may have had it restored already.
    bool restored = best.breakpoint && (!is_breakpoint(found.bytes, REACH) ||
                                        restore_copy(self, &memory, best, address));
    pthread_mutex_unlock(&self->lock);
    memory_close(&memory);
    return restored;
}

// ---- Searching

// Breakpoints by the two bytes on either side. One with another that close is missed, and is
// restored along with the rest of its copy.
struct keyed_breakpoint {
    uint32_t key;
    const struct breakpoint *breakpoint;
};
struct search {
    struct breakpoints *breakpoints;
    struct memory memory;
    LIST(struct keyed_breakpoint) index;
    bool restored;
};

static uint32_t key_around(const uint8_t *byte) {
    const uint8_t *after = byte + BREAKPOINT_SIZE;
    return (uint32_t)byte[-2] << 24 | (uint32_t)byte[-1] << 16 | (uint32_t)after[0] << 8 | after[1];
}

static int compare_keys(const void *left, const void *right) {
    return ORDER_OF(((const struct keyed_breakpoint *)left)->key,
                    ((const struct keyed_breakpoint *)right)->key);
}

static void make_index(struct search *search) {
    table_each (file, search->breakpoints->files) {
        table_each (breakpoint, file->breakpoints) {
            struct keyed_breakpoint keyed = {key_around(breakpoint->code.bytes + REACH),
                                             breakpoint};
            if (keyed.key != (uint8_t)BREAKPOINT_CODE[0] * 0x01010101U &&
                !list_push(&search->index, keyed))
                break;
        }
    }
    list_sort(&search->index, compare_keys);
}

static void examine(struct search *search, uint32_t key, struct run_address address) {
    const struct keyed_breakpoint *first = search->index.items, *end = first + search->index.count;
    const struct keyed_breakpoint *keyed =
        bsearch(&(struct keyed_breakpoint){.key = key}, first, search->index.count, sizeof *first,
                compare_keys);
    struct window found;
    if (!keyed || !read_window(search->breakpoints, &search->memory, address, &found) ||
        !is_breakpoint(found.bytes, REACH))
        return;
    while (keyed > first && keyed[-1].key == key)
        keyed--;
    struct best_match best = {0};
    for (; keyed < end && keyed->key == key; keyed++)
        consider(&best, keyed->breakpoint, &found);
    if (best.breakpoint)
        search->restored |= restore_copy(search->breakpoints, &search->memory, best, address);
}

static void search_region(struct search *search, const struct mapping *region) {
    uint8_t block[BLOCK_BYTES];
    const size_t margin = counter_max(2, BREAKPOINT_SIZE);
    for (struct run_address at = region->start; at.value < region->end.value;
         at.value += sizeof block) {
        // A JIT reserves far more than it uses.
        if ((!region->inode && !memory_is_private(&search->memory, at)) ||
            !memory_read(&search->memory, at, block, sizeof block))
            continue;
        if (!search->index.count)
            make_index(search);
        for (size_t i = margin; search->index.count && i < sizeof block - margin;
             i += BREAKPOINT_SIZE)
            if (is_breakpoint(block, i))
                examine(search, key_around(block + i), (struct run_address){at.value + i});
    }
}

bool breakpoints_restore_all(struct breakpoints *self, int pid) {
    struct search search = {.breakpoints = self};
    if (memory_open(pid, O_RDWR, &search.memory) < 0)
        return false;
    pthread_mutex_lock(&self->lock);
    list_each (region, &search.memory.regions)
        if (self->files && may_hold_copy(self, region))
            search_region(&search, &region->mapping);
    pthread_mutex_unlock(&self->lock);
    list_free(&search.index);
    memory_close(&search.memory);
    return search.restored;
}
