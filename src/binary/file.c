#include "binary/file.h"

#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"

enum {
    SEGMENT_LIMIT = 1024,
    SECTION_LIMIT = 1 << 17,
    NOTES_LIMIT = 1 << 16,
    SPARSE_FROM = 1 << 20, // Smaller reads are not worth a search for holes.
};

bool file_holds(const struct elf_file *file, uint64_t offset, uint64_t size) {
    return offset <= file->size && size <= file->size - offset;
}

bool file_read(const struct elf_file *file, uint64_t offset, void *buffer, size_t size) {
    if (!file_holds(file, offset, size))
        return false;
    if (file->memory) {
        memcpy(buffer, file->memory + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

// Leaves the zeros untouched, and so without memory behind them, where the file has holes.
static bool read_sparse(const struct elf_file *file, uint64_t offset, void *zeros, size_t size) {
    if (file->memory || size < SPARSE_FROM)
        return file_read(file, offset, zeros, size);
    char *buffer = zeros;
    off_t start = (off_t)offset, end = (off_t)(offset + size);
    for (off_t at = start; at < end;) {
        off_t data = lseek(file->fd, at, SEEK_DATA);
        if (data >= end || (data < 0 && errno == ENXIO))
            break;
        off_t hole = data < at ? end : lseek(file->fd, data, SEEK_HOLE);
        data = data < at ? at : data;
        at = hole <= data || hole > end ? end : hole;
        if (!file_read(file, (uint64_t)data, buffer + (data - start), (size_t)(at - data)))
            return false;
    }
    // What was cut off the file looks like a hole.
    return file_read(file, offset + size - 1, buffer + size - 1, 1);
}

void *file_load(const struct elf_file *file, uint64_t offset, uint64_t size) {
    if (size > TABLE_LIMIT || !file_holds(file, offset, size))
        return NULL;
    void *copy = calloc(1, size + TABLE_GUARD);
    if (copy && read_sparse(file, offset, copy, size))
        return copy;
    free(copy);
    return NULL;
}

void *file_load_section(const struct elf_file *file, const Elf64_Shdr *section) {
    return section ? file_load(file, section->sh_offset, section->sh_size) : NULL;
}

const Elf64_Phdr *file_segment(const struct elf_file *file, uint32_t type) {
    list_each (segment, &file->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

const Elf64_Shdr *file_section_of_type(const struct elf_file *file, uint32_t type) {
    list_each (section, &file->sections)
        if (section->sh_type == type && section->sh_size)
            return section;
    return NULL;
}

const char *file_section_name(const struct elf_file *file, const Elf64_Shdr *section) {
    return section->sh_name < file->section_names_size ? file->section_names + section->sh_name
                                                       : "";
}

const Elf64_Shdr *file_section(const struct elf_file *file, const char *name) {
    list_each (section, &file->sections)
        if (section->sh_type != SHT_NOBITS && section->sh_size &&
            strcmp(file_section_name(file, section), name) == 0)
            return section;
    return NULL;
}

uint64_t file_locate(const struct elf_file *file, elf_address address, uint64_t *offset) {
    list_each (segment, &file->segments) {
        uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_filesz) {
            *offset = segment->p_offset + into;
            return segment->p_filesz - into;
        }
    }
    return 0;
}

bool file_read_at(const struct elf_file *file, elf_address address, void *buffer, size_t size) {
    uint64_t offset = 0;
    return file_locate(file, address, &offset) >= size && file_read(file, offset, buffer, size);
}

void *file_load_at(const struct elf_file *file, elf_address address, uint64_t size) {
    uint64_t offset = 0;
    return file_locate(file, address, &offset) >= size ? file_load(file, offset, size) : NULL;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b) {
    return a->size && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

void build_id_format(const struct build_id *id, char hex[2 * BUILD_ID_LIMIT + 1]) {
    hex[0] = '\0';
    for (size_t i = 0; i < id->size; i++)
        snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
}

static void read_notes(struct elf_file *file, Elf *elf, uint64_t offset, uint64_t size,
                       uint64_t alignment) {
    Elf_Type type = alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR;
    Elf_Data *notes =
        size <= NOTES_LIMIT ? elf_getdata_rawchunk(elf, (int64_t)offset, size, type) : NULL;
    GElf_Nhdr note;
    for (size_t at = 0, name, content;
         notes && (at = gelf_getnote(notes, at, &note, &name, &content));) {
        const char *bytes = notes->d_buf;
        file->go_note |= note.n_namesz >= sizeof "Go" && !memcmp(bytes + name, "Go", sizeof "Go");
        file->landing_pads |= note.n_type == NT_GNU_PROPERTY_TYPE_0 &&
                              abi_has_landing_pads(cursor_over(bytes + content, note.n_descsz));
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            !memcmp(bytes + name, "GNU", sizeof "GNU") && note.n_descsz <= BUILD_ID_LIMIT)
            memcpy(file->build_id.bytes, bytes + content, file->build_id.size = note.n_descsz);
    }
}

// Sections come first, since the segments of a debug file describe the file it was split from.
static void read_all_notes(struct elf_file *file, Elf *elf) {
    size_t tried = 0;
    list_each (section, &file->sections)
        if (section->sh_type == SHT_NOTE && tried++ < SEGMENT_LIMIT)
            read_notes(file, elf, section->sh_offset, section->sh_size, section->sh_addralign);
    list_each (segment, &file->segments)
        if (segment->p_type == PT_NOTE && !tried)
            read_notes(file, elf, segment->p_offset, segment->p_filesz, segment->p_align);
}

// libelf takes a table that is cut off for a shorter one, so the counts are the header's own.
static bool copy_headers(struct elf_file *file, Elf *elf, size_t section_count) {
    GElf_Phdr segment;
    for (int i = 0; i < file->header.e_phnum; i++)
        if (!gelf_getphdr(elf, i, &segment) || !list_push(&file->segments, segment))
            return false;
    GElf_Shdr section;
    for (size_t i = 0; i < section_count; i++)
        if (!gelf_getshdr(elf_getscn(elf, i), &section) || !list_push(&file->sections, section))
            return false;
    size_t names;
    if (!section_count || elf_getshdrstrndx(elf, &names) != 0 || names >= section_count)
        return !section_count;
    file->section_names = file_load_section(file, &file->sections.items[names]);
    file->section_names_size = file->sections.items[names].sh_size;
    return file->section_names != NULL;
}

static bool read_tables(struct elf_file *file) {
    const Elf64_Ehdr *header = &file->header;
    // A count too big for the file's header is in the first section's.
    Elf64_Shdr first = {0};
    file_read(file, header->e_shoff, &first, sizeof first);
    uint64_t section_count = header->e_shoff ? header->e_shnum ?: first.sh_size : 0;
    if (header->e_phnum > SEGMENT_LIMIT || section_count > SECTION_LIMIT)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = file->memory ? elf_memory((char *)file->memory, file->size)
                            : elf_begin(file->fd, ELF_C_READ, NULL);
    bool whole = elf && copy_headers(file, elf, section_count);
    if (whole)
        read_all_notes(file, elf);
    elf_end(elf);
    return whole;
}

static int read_headers(struct elf_file *file, const char *path, struct ebprof_error *error) {
    if (!file_read(file, 0, file->header.e_ident, SELFMAG) ||
        memcmp(file->header.e_ident, ELFMAG, SELFMAG) != 0)
        return fail(error, -ENOEXEC, "%s is not an ELF file; name a compiled program or library",
                    path);
    if (!file_read(file, 0, &file->header, sizeof file->header))
        return fail(error, -ENOEXEC, "%s is truncated inside its ELF header; use a whole copy",
                    path);
    const unsigned char *identity = file->header.e_ident;
    if (identity[EI_CLASS] != ELFCLASS64 || identity[EI_DATA] != ELFDATA2LSB ||
        file->header.e_machine != ABI_MACHINE)
        return fail(error, -ENOEXEC, "%s is %s; only " ABI_NAME " code can be profiled", path,
                    identity[EI_CLASS] == ELFCLASS32 ? "a 32-bit file" : "for another processor");
    errno = 0;
    if (!read_tables(file))
        return errno && errno != ENXIO // Which only says that the rest is a hole.
                   ? fail(error, -errno, "cannot read the headers of %s: %m", path)
                   : fail(error, -ENOEXEC,
                          "%s is truncated or corrupt: its headers reach past its end, or are "
                          "malformed or too many; use a whole copy",
                          path);
    return 0;
}

static int read_identity(struct elf_file *file, const char *path, struct ebprof_error *error) {
    struct stat about;
    if (fstat(file->fd, &about) != 0)
        return fail(error, -errno, "cannot read %s: %m", path);
    if (!S_ISREG(about.st_mode))
        return fail(error, -ENOEXEC, "%s is %s; name a compiled program or library", path,
                    S_ISDIR(about.st_mode) ? "a directory" : "not a regular file");
    file->size = (uint64_t)about.st_size;
    file->device = about.st_dev;
    file->inode = about.st_ino;
    return 0;
}

int file_open(int fd, const char *path, struct elf_file **file, struct ebprof_error *error) {
    struct elf_file *opened = calloc(1, sizeof *opened);
    *file = NULL;
    if (!opened) {
        close(fd);
        return fail_memory(error);
    }
    opened->fd = fd;
    int status = read_identity(opened, path, error);
    if (!status)
        status = read_headers(opened, path, error);
    if (status)
        file_close(opened);
    else
        *file = opened;
    return status;
}

struct elf_file *file_from_memory(uint8_t *memory, size_t size) {
    struct elf_file *file = calloc(1, sizeof *file);
    if (!file) {
        free(memory);
        return NULL;
    }
    *file = (struct elf_file){.fd = -1, .memory = memory, .size = size};
    if (read_headers(file, "", NULL) == 0)
        return file;
    file_close(file);
    return NULL;
}

void file_close(struct elf_file *file) {
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    free(file->memory);
    free(file->segments.items);
    free(file->sections.items);
    free(file->section_names);
    free(file);
}
