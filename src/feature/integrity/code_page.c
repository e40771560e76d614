#include "feature/integrity/code_page.h"

#include <string.h>

#include "target/arch/arch.h"

static struct run_address start_of(const struct code_page *page) {
    return (struct run_address){page->code.start + page->loaded->bias};
}

static bool is_of_file(const struct code_page *page, const struct mapping *region) {
    struct file_offset offset;
    return region->inode == page->loaded->inode &&
           object_offset_of(page->loaded->object, page->code.start, &offset) &&
           offset.value - region->offset.value == start_of(page).value - region->start.value;
}

static bool advance(struct code_page *page) {
    struct extents sections = object_code(page->loaded->object);
    list_each (section, &sections) {
        if (section->end <= page->code.end)
            continue;
        elf_address start = counter_max(section->start, page->code.end);
        page->code =
            (struct extent){start, counter_min(section->end, (start | (CODE_PAGE_BYTES - 1)) + 1)};
        return true;
    }
    return false;
}

bool code_page_next(struct code_page *page) {
    while (advance(page)) {
        const struct maps_line *region = memory_region_at(page->memory, start_of(page));
        page->is_moved = region && !is_of_file(page, &region->mapping);
        if (region && (!page->is_moved || region_is_made_code(region)))
            return true;
    }
    return false;
}

bool code_page_is_private(const struct code_page *page) {
    return memory_is_private(page->memory, start_of(page));
}

bool code_page_read(struct code_page *page) {
    size_t size = page->code.end - page->code.start;
    return memory_read(page->memory, start_of(page), page->now, size) &&
           object_read(page->loaded->object, page->code.start, page->file, size) == size &&
           code_resembles(page->now, page->file, size);
}

bool code_page_has_breakpoint(const struct code_page *page, elf_address address) {
    size_t at = address - page->code.start;
    return is_breakpoint(page->now, at) && !is_breakpoint(page->file, at);
}

static bool has_optimised_probes(const struct memory *memory) {
    list_each (region, &memory->regions)
        if (strcmp(region->mapping.path, OPTIMISED_PROBES_REGION) == 0)
            return true;
    return false;
}

// Ours never are, but another tool's may be.
static bool is_in_optimised_probe(const struct code_page *page, elf_address address) {
    static const struct {
        const char *bytes;
        size_t size;
    } nops[] = OPTIMISABLE_NOPS;
    for (size_t i = 0; i < COUNT_OF(nops); i++) {
        uint8_t around[32];
        size_t size = object_read(page->loaded->object, address - (nops[i].size - 1), around,
                                  2 * nops[i].size - 1);
        if (memmem(around, size, nops[i].bytes, nops[i].size))
            return has_optimised_probes(page->memory);
    }
    return false;
}

static bool is_new_patch(const struct code_page *page, elf_address address) {
    size_t at = address - page->code.start;
    return page->now[at] != page->file[at] && !is_breakpoint(page->now, at) &&
           !object_why_off_limits(page->loaded->object, (struct extent){address, address + 1}) &&
           !is_in_optimised_probe(page, address);
}

static bool is_same_word(const struct code_page *page, elf_address address) {
    size_t at = address - page->code.start;
    return page->code.end - address >= sizeof(uint64_t) &&
           memcmp(page->now + at, page->file + at, sizeof(uint64_t)) == 0;
}

struct extent code_page_find_patch(const struct code_page *page, elf_address from) {
    while (from < page->code.end && !is_new_patch(page, from))
        from += is_same_word(page, from) ? sizeof(uint64_t) : 1;
    struct extent patch = {from, from};
    while (patch.end < page->code.end && is_new_patch(page, patch.end))
        patch.end++;
    return patch;
}

bool code_page_note_patches(const struct code_page *page) {
    bool any = false;
    for (struct extent patch = code_page_find_patch(page, page->code.start);
         patch.start < patch.end; patch = code_page_find_patch(page, patch.end))
        any |= object_put_off_limits(page->loaded->object, patch,
                                     "its code has been patched in memory, where a probe would "
                                     "corrupt it");
    return any;
}
