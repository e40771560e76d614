#include "binary/dwarf_image.h"

#include <endian.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

// Also the image's table of section names.
static const char wanted[DWARF_SECTIONS][24] = {
    ".debug_info",        ".debug_abbrev", ".debug_str",      ".debug_line",
    ".debug_line_str",    ".debug_ranges", ".debug_rnglists", ".debug_addr",
    ".debug_str_offsets", ".debug_types",  ".debug_loc",      ".debug_loclists"};
enum { FIRST_OF_LOCATIONS = DWARF_SECTIONS - 2 };

// Keeps a small file from growing huge: libdw needs many times the unpacked size again.
enum { PACKING_LIMIT = 64, PACKING_ALLOWANCE = 1 << 20 };

// As ch_type numbers them. Debian 12's libelf and <elf.h> do not know zstd.
enum { PACKING_NONE, PACKING_ZLIB, PACKING_ZSTD };

// Where a section's content is in the file, and its size when unpacked.
struct content {
    uint64_t offset, stored_size, size;
    uint32_t packing;
};

static bool find_content(const struct elf_file *file, const char *name, struct content *content) {
    char old_name[2 * sizeof *wanted];
    snprintf(old_name, sizeof old_name, ".z%s", name + 1);
    char split_name[2 * sizeof *wanted];
    snprintf(split_name, sizeof split_name, "%s.dwo", name);
    const Elf64_Shdr *modern = file_section(file, name) ?: file_section(file, split_name);
    const Elf64_Shdr *section = modern ? modern : file_section(file, old_name);
    if (!section)
        return true;
    uint64_t skipped = 0, size = section->sh_size;
    uint32_t packing = modern ? PACKING_NONE : PACKING_ZLIB;
    if (!modern) {
        skipped = strlen("ZLIB") + sizeof size;
        if (!file_read(file, section->sh_offset + strlen("ZLIB"), &size, sizeof size))
            return false;
        size = be64toh(size);
    } else if (section->sh_flags & SHF_COMPRESSED) {
        Elf64_Chdr header;
        skipped = sizeof header;
        if (!file_read(file, section->sh_offset, &header, sizeof header) ||
            (header.ch_type != PACKING_ZLIB && header.ch_type != PACKING_ZSTD))
            return false;
        size = header.ch_size;
        packing = header.ch_type;
    }
    *content =
        (struct content){section->sh_offset + skipped, section->sh_size - skipped, size, packing};
    return size <= TABLE_LIMIT && file_holds(file, content->offset, content->stored_size) &&
           size <= PACKING_LIMIT * content->stored_size + PACKING_ALLOWANCE;
}

static bool unpack(const struct content *content, const uint8_t *stored, uint8_t *bytes) {
    uLongf size = content->size;
    return content->packing == PACKING_ZSTD
               ? !ZSTD_isError(ZSTD_decompress(bytes, size, stored, content->stored_size))
               : uncompress(bytes, &size, stored, content->stored_size) == Z_OK;
}

static void *load_content(const struct elf_file *file, const struct content *content) {
    uint8_t *stored = file_load(file, content->offset, content->stored_size);
    if (!stored || content->packing == PACKING_NONE)
        return stored;
    uint8_t *bytes = calloc(1, content->size + TABLE_GUARD);
    if (bytes && !unpack(content, stored, bytes)) {
        free(bytes);
        bytes = NULL;
    }
    free(stored);
    return bytes;
}

void *dwarf_load_section(const struct elf_file *file, const char *name, uint64_t *size) {
    struct content content = {0};
    if (!find_content(file, name, &content) || !content.size)
        return NULL;
    *size = content.size;
    return load_content(file, &content);
}

static bool add_section(Elf *elf, Elf64_Shdr header, const void *bytes) {
    Elf_Scn *section = bytes ? elf_newscn(elf) : NULL;
    Elf_Data *data = elf_newdata(section);
    if (!data)
        return false;
    *elf64_getshdr(section) = header;
    data->d_buf = (void *)bytes;
    data->d_size = header.sh_size;
    return true;
}

static bool build(const struct elf_file *file, struct dwarf_image *image) {
    struct content contents[DWARF_SECTIONS] = {0};
    for (size_t i = 0; i < DWARF_SECTIONS; i++) {
        if (!find_content(file, wanted[i], &contents[i]))
            return false;
        image->size += i < FIRST_OF_LOCATIONS ? contents[i].size : 0;
    }
    // A new, empty ELF file. Only elf_update() would use the descriptor, which is read-only.
    image->elf = elf_begin(file->fd, ELF_C_WRITE, NULL);
    Elf64_Ehdr *header = elf64_newehdr(image->elf);
    if (!header || image->size > TABLE_LIMIT)
        return false;
    *header = file->header;
    header->e_shstrndx = 1;
    Elf64_Shdr names = {.sh_name = sizeof wanted - 1, SHT_STRTAB, .sh_size = sizeof wanted};
    bool ok = add_section(image->elf, names, wanted);
    for (uint32_t i = 0; ok && i < DWARF_SECTIONS; i++) {
        Elf64_Shdr section = {i * sizeof *wanted, SHT_PROGBITS, .sh_size = contents[i].size};
        // libdw refuses a file of strings alone, which dwz can make.
        if (section.sh_size == 0 && strcmp(wanted[i], ".debug_line") == 0)
            section.sh_size = TABLE_GUARD / 2;
        image->sizes[i] = contents[i].size;
        image->sections[i] = i < FIRST_OF_LOCATIONS ? load_content(file, &contents[i])
                                                    : calloc(1, contents[i].size + TABLE_GUARD);
        ok = add_section(image->elf, section, image->sections[i]);
    }
    return ok;
}

bool dwarf_image_open(const struct elf_file *file, struct dwarf_image *image) {
    elf_version(EV_CURRENT);
    if (file && build(file, image))
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!image->dwarf)
        dwarf_image_close(image);
    return image->dwarf != NULL;
}

static Elf_Data *data_of(const struct dwarf_image *image, const char *name) {
    enum { FIRST_SECTION = 2 }; // After the null section and the names.
    size_t index = 0;
    while (strcmp(wanted[index], name) != 0)
        index++;
    return elf_getdata(elf_getscn(image->elf, FIRST_SECTION + index), NULL);
}

static bool lend(const struct dwarf_image *from, const struct dwarf_image *to, const char *name,
                 uint64_t offset) {
    Elf_Data *whole = data_of(from, name), *part = data_of(to, name);
    if (!whole || !part || offset > whole->d_size)
        return false;
    part->d_buf = (char *)whole->d_buf + offset;
    part->d_size = whole->d_size - offset;
    return true;
}

// libdw links a split unit to its skeleton only if it has opened the file itself. So the unit gets
// its own part of the tables that stay behind, as if they were its.
bool dwarf_image_open_split(const struct elf_file *file, const struct dwarf_image *main,
                            uint64_t addresses_base, uint64_t ranges_base,
                            struct dwarf_image *image) {
    if (file && build(file, image) && lend(main, image, ".debug_addr", addresses_base) &&
        lend(main, image, ".debug_ranges", ranges_base))
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!image->dwarf)
        dwarf_image_close(image);
    return image->dwarf != NULL;
}

void dwarf_image_load_locations(const struct elf_file *file, struct dwarf_image *image) {
    for (size_t i = FIRST_OF_LOCATIONS; !image->has_locations && i < DWARF_SECTIONS; i++) {
        struct content content = {0};
        // The file may have been changed since, and the room for it has not.
        void *bytes = find_content(file, wanted[i], &content) && content.size == image->sizes[i]
                          ? load_content(file, &content)
                          : NULL;
        if (bytes)
            memcpy(image->sections[i], bytes, content.size);
        free(bytes);
    }
    image->has_locations = true;
}

void dwarf_image_close(struct dwarf_image *image) {
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    for (size_t i = 0; i < DWARF_SECTIONS; i++)
        free(image->sections[i]);
    *image = (struct dwarf_image){0};
}
