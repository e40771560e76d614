// A page of an object's code as a process has it, beside the file's bytes.
#ifndef EBPROF_FEATURE_INTEGRITY_CODE_PAGE_H
#define EBPROF_FEATURE_INTEGRITY_CODE_PAGE_H

#include "target/address_space.h"
#include "target/live_memory.h"

enum { CODE_PAGE_BYTES = 4096 };

// Starts as zeros, but for the first two members.
struct code_page {
    struct memory *memory;
    const struct loaded_object *loaded;

    struct extent code; // The part of the page that is one section's.
    bool is_moved;      // No probe reaches it, since the file no longer backs it.
    uint8_t now[CODE_PAGE_BYTES], file[CODE_PAGE_BYTES];
};

// Goes on to the code after `code.end` that the process maps. False when there is no more.
bool code_page_next(struct code_page *page);

// Whether its bytes can differ from the file's. This reads none of them.
bool code_page_is_private(const struct code_page *page);

// False if it cannot be read, or other code has come in its place.
bool code_page_read(struct code_page *page);

// The rest need a page that has been read.
bool code_page_has_breakpoint(const struct code_page *page, elf_address address);

// The first run of bytes from an address on that differ from the file's, are no tool's probe, and
// are not off limits yet. It is empty if there is none.
struct extent code_page_find_patch(const struct code_page *page, elf_address from);

// Puts all of those off limits, and returns whether there were any.
bool code_page_note_patches(const struct code_page *page);

#endif
