// Gives libdw an ELF file, built with libelf, of just the sections that lines, inlined calls and
// variables need. Given the file itself, libdw 0.188 reads past the end of an unterminated
// .debug_str, unpacks sections of any size, follows paths that the file names, and loads unused
// ones (2 MB for libc).
#ifndef EBPROF_BINARY_DWARF_IMAGE_H
#define EBPROF_BINARY_DWARF_IMAGE_H

#include <elfutils/libdw.h>

#include "binary/file.h"

enum { DWARF_SECTIONS = 12 };

// Starts as zeros.
struct dwarf_image {
    void *sections[DWARF_SECTIONS];
    uint64_t sizes[DWARF_SECTIONS];
    size_t size; // Of all but the locations.
    bool has_locations;
    Elf *elf;
    Dwarf *dwarf;
};

// False if there is no DWARF, or it is damaged, or larger than TABLE_LIMIT in all.
bool dwarf_image_open(const struct elf_file *file, struct dwarf_image *image);
// For a .dwo file, with the bases that its skeleton gives. `main` must outlast the image.
bool dwarf_image_open_split(const struct elf_file *file, const struct dwarf_image *main,
                            uint64_t addresses_base, uint64_t ranges_base,
                            struct dwarf_image *image);
// The lists of locations are large and seldom wanted, so they read as zeros until this is called.
void dwarf_image_load_locations(const struct elf_file *file, struct dwarf_image *image);
void dwarf_image_close(struct dwarf_image *image);

// An unpacked copy of one section, for the caller to free; NULL if it is missing or damaged.
void *dwarf_load_section(const struct elf_file *file, const char *name, uint64_t *size);

#endif
