#include "binary/dynamic.h"

#include <string.h>

enum {
    TAGS_LIMIT = 1 << 20, // In bytes.
    BATCH = 512,
    // Names may share their ends, but only a hostile table has all of them in one long string.
    NAME_SHARING_LIMIT = 16,
    NAME_ALLOWANCE = 1 << 20,
};

const char *symbol_table_string(const struct symbol_table *table, uint64_t offset) {
    return offset < table->strings_size ? table->strings + offset : "";
}

// Keeps all later work on the names linear in the size of the file.
static bool names_are_bounded(const struct symbol_table *table) {
    uint64_t left = NAME_SHARING_LIMIT * table->strings_size + NAME_ALLOWANCE;
    list_each (symbol, table) {
        size_t length = strlen(symbol_table_string(table, symbol->st_name));
        if (length > left)
            return false;
        left -= length;
    }
    return true;
}

static bool adopt_symbols(struct symbol_table *table, Elf64_Sym *items, size_t count) {
    table->items = items;
    table->count = count;
    if (items && table->strings && names_are_bounded(table))
        return true;
    list_free(table);
    return false;
}

bool symbol_table_load(const struct elf_file *file, struct symbol_table *table) {
    const Elf64_Shdr *section = file_section_of_type(file, SHT_SYMTAB);
    if (!section)
        return true;
    if (section->sh_link >= file->sections.count)
        return false;
    const Elf64_Shdr *strings = &file->sections.items[section->sh_link];
    table->strings = strings->sh_type == SHT_STRTAB ? file_load_section(file, strings) : NULL;
    table->strings_size = table->strings ? strings->sh_size : 0;
    return adopt_symbols(table, file_load_section(file, section),
                         section->sh_size / sizeof(Elf64_Sym));
}

void symbol_table_free(struct symbol_table *table) {
    free(table->items);
    free(table->strings);
    free(table->versions);
    *table = (struct symbol_table){0};
}

uint64_t dynamic_value(const struct dynamic *dynamic, int64_t tag) {
    list_each (entry, &dynamic->tags)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

bool dynamic_load(const struct elf_file *file, struct dynamic *dynamic) {
    const Elf64_Phdr *segment = file_segment(file, PT_DYNAMIC);
    if (!segment || segment->p_filesz == 0)
        return true;
    uint64_t size = segment->p_filesz < TAGS_LIMIT ? segment->p_filesz : TAGS_LIMIT;
    Elf64_Dyn *tags = dynamic->tags.items = file_load_at(file, segment->p_vaddr, size);
    if (!tags)
        return false;
    while (dynamic->tags.count < size / sizeof *tags && tags[dynamic->tags.count].d_tag != DT_NULL)
        dynamic->tags.count++;
    size = dynamic_value(dynamic, DT_STRSZ);
    dynamic->symbols.strings = file_load_at(file, dynamic_value(dynamic, DT_STRTAB), size);
    dynamic->symbols.strings_size = dynamic->symbols.strings ? size : 0;
    return dynamic->symbols.strings != NULL;
}

void dynamic_free(struct dynamic *dynamic) {
    free(dynamic->tags.items);
    symbol_table_free(&dynamic->symbols);
}

// The last symbol ends the chain of the highest bucket.
static size_t count_by_gnu_hash(const struct elf_file *file, elf_address table) {
    struct {
        uint32_t buckets, first_symbol, bloom_words, bloom_shift;
    } header;
    if (!file_read_at(file, table, &header, sizeof header))
        return 0;
    elf_address buckets_at = table + sizeof header + 8ULL * header.bloom_words;
    uint32_t *buckets = file_load_at(file, buckets_at, 4ULL * header.buckets);
    size_t last = 0;
    for (size_t i = 0; buckets && i < header.buckets; i++)
        last = buckets[i] > last ? buckets[i] : last;
    free(buckets);
    if (last < header.first_symbol)
        return header.first_symbol;
    elf_address chains = buckets_at + 4ULL * header.buckets - 4ULL * header.first_symbol;
    uint32_t hash = 0;
    for (size_t i = last; i < last + BATCH && file_read_at(file, chains + 4 * i, &hash, 4); i++)
        if (hash & 1)
            return i + 1;
    return 0;
}

static bool note_highest_symbol(const Elf64_Rela *relocation, bool of_plt, void *context) {
    (void)of_plt;
    size_t *count = context;
    if (ELF64_R_SYM(relocation->r_info) >= *count)
        *count = ELF64_R_SYM(relocation->r_info) + 1;
    return true;
}

static size_t count_symbols(const struct elf_file *file, const struct dynamic *dynamic) {
    const Elf64_Shdr *section = file_section_of_type(file, SHT_DYNSYM);
    if (section)
        return section->sh_size / sizeof(Elf64_Sym);
    uint32_t sizes[2];
    elf_address hash = dynamic_value(dynamic, DT_HASH);
    if (hash && file_read_at(file, hash, sizes, sizeof sizes))
        return sizes[1];
    hash = dynamic_value(dynamic, DT_GNU_HASH);
    size_t count = hash ? count_by_gnu_hash(file, hash) : 0;
    // The hash table of a program that exports nothing does not count its imports.
    dynamic_each_relocation(file, dynamic, note_highest_symbol, &count);
    return count;
}

bool dynamic_load_symbols(const struct elf_file *file, struct dynamic *dynamic) {
    elf_address symbols = dynamic_value(dynamic, DT_SYMTAB);
    elf_address versions = dynamic_value(dynamic, DT_VERSYM);
    if (!symbols)
        return true;
    size_t count = count_symbols(file, dynamic);
    if (!adopt_symbols(&dynamic->symbols, file_load_at(file, symbols, count * sizeof(Elf64_Sym)),
                       count))
        return false;
    if (versions)
        dynamic->symbols.versions = file_load_at(file, versions, count * sizeof(Elf64_Versym));
    return !versions || dynamic->symbols.versions;
}

struct relocation_walk {
    const struct elf_file *file;
    relocation_visitor *visit;
    void *context;
};

static bool walk_plain(const struct relocation_walk *walk, elf_address table, uint64_t size,
                       bool of_plt) {
    if (size > TABLE_LIMIT)
        return false;
    Elf64_Rela batch[BATCH];
    for (size_t done = 0, total = size / sizeof *batch; done < total; done += BATCH) {
        size_t count = total - done < BATCH ? total - done : BATCH;
        if (!file_read_at(walk->file, table + done * sizeof *batch, batch, count * sizeof *batch))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!walk->visit(&batch[i], of_plt, walk->context))
                return false;
    }
    return true;
}

// Bit N stands for the Nth word from `start`, which holds its own addend.
static bool walk_bitmap(const struct relocation_walk *walk, elf_address start, uint64_t bits) {
    int64_t words[64];
    size_t count = bits ? 64 - (size_t)__builtin_clzll(bits) : 0;
    if (!file_read_at(walk->file, start, words, count * sizeof *words))
        return false;
    for (size_t i = 0; i < count; i++) {
        Elf64_Rela relocation = {start + 8 * i, RELOCATION_RELATIVE, words[i]};
        if ((bits >> i & 1) && !walk->visit(&relocation, false, walk->context))
            return false;
    }
    return true;
}

// An even entry is an address; an odd one is a bitmap of the next 63 words.
static bool walk_packed(const struct relocation_walk *walk, elf_address table, uint64_t size) {
    uint64_t *entries = file_load_at(walk->file, table, size);
    bool ok = entries != NULL;
    elf_address next = 0;
    // No more words can be relocated than the file has.
    int64_t words_left = (int64_t)(walk->file->size / 8);
    for (size_t i = 0; ok && i < size / 8; i++) {
        bool bitmap = entries[i] & 1;
        uint64_t bits = bitmap ? entries[i] >> 1 : 1;
        elf_address start = bitmap ? next : entries[i];
        words_left -= __builtin_popcountll(bits);
        ok = entries[i] && words_left >= 0 && walk_bitmap(walk, start, bits);
        next = start + (bitmap ? 63 * 8 : 8);
    }
    free(entries);
    return ok;
}

bool dynamic_each_relocation(const struct elf_file *file, const struct dynamic *dynamic,
                             relocation_visitor *visit, void *context) {
    struct relocation_walk walk = {file, visit, context};
    if (dynamic->tags.count == 0) {
        // A static program resolves its own IFUNCs, from a table that linkers name differently.
        static const char *const names[] = {".rela.plt", ".rela.iplt", ".rela.dyn"};
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            const Elf64_Shdr *table = file_section(file, names[i]);
            if (table && !walk_plain(&walk, table->sh_addr, table->sh_size, false))
                return false;
        }
        return true;
    }
    return walk_plain(&walk, dynamic_value(dynamic, DT_RELA), dynamic_value(dynamic, DT_RELASZ),
                      false) &&
           walk_plain(&walk, dynamic_value(dynamic, DT_JMPREL), dynamic_value(dynamic, DT_PLTRELSZ),
                      true) &&
           walk_packed(&walk, dynamic_value(dynamic, DT_RELR), dynamic_value(dynamic, DT_RELRSZ));
}
