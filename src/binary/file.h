// The headers and raw bytes of an ELF file. Nothing is mapped: the file's owner can truncate it
// at any moment, which would turn a read into SIGBUS.
//
// libelf reads the headers and notes. It allocates whatever a file claims, so their counts are
// checked first, and it is not given the large tables: it would fill memory with the holes of a
// sparse file, and read and keep all of a section for the sake of one function (see mirror.h).
#ifndef EBPROF_BINARY_FILE_H
#define EBPROF_BINARY_FILE_H

#include <sys/stat.h>

#include "binary/arch/arch.h"

enum {
    TABLE_LIMIT = 1 << 30, // In bytes, for any one table.
    TABLE_GUARD = 16,      // Zeros after a table, which end any string or number that runs off it.
    BUILD_ID_LIMIT = 64,
};

struct build_id {
    uint8_t bytes[BUILD_ID_LIMIT];
    size_t size;
};

struct elf_file {
    int fd;
    uint8_t *memory; // The content, when there is no descriptor.
    uint64_t size;
    dev_t device;
    ino_t inode;
    Elf64_Ehdr header;
    LIST(Elf64_Phdr) segments;
    LIST(Elf64_Shdr) sections;
    char *section_names;
    uint64_t section_names_size;
    struct build_id build_id;
    bool go_note, landing_pads;
};

// Both take over their first argument, also when they fail.
int file_open(int fd, const char *path, struct elf_file **file, struct ebprof_error *error);
struct elf_file *file_from_memory(uint8_t *memory, size_t size);
void file_close(struct elf_file *file);

bool file_holds(const struct elf_file *file, uint64_t offset, uint64_t size);
bool file_read(const struct elf_file *file, uint64_t offset, void *buffer, size_t size);

// A copy for the caller to free, with TABLE_GUARD; NULL if it is missing or past TABLE_LIMIT.
void *file_load(const struct elf_file *file, uint64_t offset, uint64_t size);
void *file_load_section(const struct elf_file *file, const Elf64_Shdr *section);

// Each gives the first that fits, or NULL. A section without content is never found.
const Elf64_Phdr *file_segment(const struct elf_file *file, uint32_t type);
const Elf64_Shdr *file_section_of_type(const struct elf_file *file, uint32_t type);
const Elf64_Shdr *file_section(const struct elf_file *file, const char *name);
const char *file_section_name(const struct elf_file *file, const Elf64_Shdr *section);

// Where an address is in the file. Returns how many bytes follow in its segment; 0 if none has it.
uint64_t file_locate(const struct elf_file *file, elf_address address, uint64_t *offset);
bool file_read_at(const struct elf_file *file, elf_address address, void *buffer, size_t size);
void *file_load_at(const struct elf_file *file, elf_address address, uint64_t size);

bool build_id_equal(const struct build_id *a, const struct build_id *b);
void build_id_format(const struct build_id *id, char hex[2 * BUILD_ID_LIMIT + 1]);

#endif
