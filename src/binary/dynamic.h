// Symbol tables, and the other tables that the dynamic linker reads.
#ifndef EBPROF_BINARY_DYNAMIC_H
#define EBPROF_BINARY_DYNAMIC_H

#include "binary/file.h"

struct symbol_table {
    Elf64_Sym *items;
    size_t count;
    char *strings;
    uint64_t strings_size;
    Elf64_Versym *versions; // One for each symbol, or NULL.
};

struct dynamic {
    LIST(Elf64_Dyn) tags;
    struct symbol_table symbols;
};

// Each of these that returns a bool gives false when its table is there but cannot be read.

bool symbol_table_load(const struct elf_file *file, struct symbol_table *table); // .symtab
void symbol_table_free(struct symbol_table *table);
const char *symbol_table_string(const struct symbol_table *table, uint64_t offset);

// Reads the tags and the strings.
bool dynamic_load(const struct elf_file *file, struct dynamic *dynamic);
bool dynamic_load_symbols(const struct elf_file *file, struct dynamic *dynamic);
void dynamic_free(struct dynamic *dynamic);
uint64_t dynamic_value(const struct dynamic *dynamic, int64_t tag); // 0 if it is absent.

// Packed relocations are visited as RELOCATION_RELATIVE. Stops, and fails, when `visit` does.
typedef bool relocation_visitor(const Elf64_Rela *relocation, bool of_plt, void *context);
bool dynamic_each_relocation(const struct elf_file *file, const struct dynamic *dynamic,
                             relocation_visitor *visit, void *context);

#endif
