// Recognises a Go program, and finds its function table with or without sections and symbols.
#include "binary/private.h"

// A magic number whose low bits tell the layout, two zeros, and the sizes of the shortest
// instruction and of a pointer.
#define HEADER_WORD (0xfffffff0 | (uint64_t)ABI_SHORTEST_INSTRUCTION << 48 | 8ULL << 56)

enum {
    HEADER_SIZE = 72,
    SCAN_BLOCK = 1 << 16,
    // In words, within the runtime's description of a module.
    MODULE_TEXT = 22,
};

static enum go_layout layout_of(uint64_t first_word) {
    switch (first_word ^ HEADER_WORD) {
    case 0xa:
        return GO_1_16;
    case 0:
        return GO_1_18;
    case 1:
        return GO_1_20;
    default:
        return GO_NO_TABLE;
    }
}

static bool read_header(struct object *object, elf_address address, struct go_table *table) {
    uint8_t bytes[HEADER_SIZE];
    struct cursor header = cursor_over(bytes, object_read(object, address, bytes, sizeof bytes));
    *table = (struct go_table){.layout = layout_of(cursor_number(&header, 8)), .header = address};
    table->count = cursor_number(&header, 8);
    cursor_take(&header, 8);
    if (table->layout != GO_1_16)
        table->text = cursor_number(&header, 8);
    elf_address *parts[] = {&table->names, &table->units, &table->files, &table->values,
                            &table->functions};
    uint64_t offset = 0, size = file_locate(object->file, address, &offset), previous = 1;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        offset = cursor_number(&header, 8);
        if (offset < previous || offset >= size || offset > TABLE_LIMIT)
            return false;
        *parts[i] = address + offset;
        previous = offset;
    }
    return table->layout != GO_NO_TABLE && table->count && table->count < (size - offset) / 8;
}

// Calls `found` for each aligned word that has the bits of `value` under `mask`, until it accepts.
struct word_search {
    uint64_t value, mask;
    bool (*found)(struct object *object, elf_address address, void *context);
    uint32_t segment_flags; // Which the segment must have.
    void *context;
};

static bool search_words(struct object *object, struct word_search search) {
    uint64_t *block = malloc(SCAN_BLOCK);
    size_t budget = TABLE_LIMIT / SCAN_BLOCK, tries = 1024;
    bool done = false;
    list_each (segment, &object->file->segments) {
        if (!block || segment->p_type != PT_LOAD || (~segment->p_flags & search.segment_flags))
            continue;
        for (uint64_t at = -segment->p_vaddr & 7; at < segment->p_filesz && budget && !done;
             at += SCAN_BLOCK, budget--) {
            size_t count = object_read(object, segment->p_vaddr + at, block, SCAN_BLOCK) / 8;
            for (size_t i = 0; i < count && tries && !done; i++)
                if ((block[i] & search.mask) == search.value) {
                    tries--;
                    done = search.found(object, segment->p_vaddr + at + 8 * i, search.context);
                }
        }
    }
    free(block);
    return done;
}

struct module {
    elf_address address;
    uint64_t words[GO_MODULE_WORDS];
};

// lld leaves zeros where the loader will write.
static bool relocate_module(const Elf64_Rela *relocation, bool of_plt, void *context) {
    (void)of_plt;
    struct module *module = context;
    uint64_t index = (relocation->r_offset - module->address) / 8;
    if (ELF64_R_TYPE(relocation->r_info) == RELOCATION_RELATIVE && index < GO_MODULE_WORDS)
        module->words[index] = (uint64_t)relocation->r_addend;
    return true;
}

static bool try_module(struct object *object, elf_address address, void *context) {
    uint64_t *words = context;
    memset(words, 0, GO_MODULE_WORDS * sizeof *words);
    object_read(object, address, words, GO_MODULE_WORDS * sizeof *words);
    return words[1] == object->go.names;
}

// Stops at the relocation that points to the table's header.
static bool find_module_relocation(const Elf64_Rela *relocation, bool of_plt, void *context) {
    (void)of_plt;
    struct module *module = context;
    if ((uint64_t)relocation->r_addend != module->words[0])
        return true;
    module->address = relocation->r_offset;
    return false;
}

// It begins with a pointer to the header.
bool go_read_module(struct object *object, uint64_t words[GO_MODULE_WORDS]) {
    elf_address header = object->go.header;
    if (search_words(object, (struct word_search){header, UINT64_MAX, try_module, PF_W, words}))
        return true;
    struct module module = {.words = {header}};
    dynamic_each_relocation(object->file, &object->dynamic, find_module_relocation, &module);
    dynamic_each_relocation(object->file, &object->dynamic, relocate_module, &module);
    memcpy(words, module.words, sizeof module.words);
    return words[1] == object->go.names;
}

// When the header does not say where the code starts, the module does.
static bool find_text(struct object *object) {
    uint64_t words[GO_MODULE_WORDS];
    if (object->go.layout == GO_1_16 || object->go.text)
        return true;
    if (!go_read_module(object, words))
        return false;
    object->go.text = words[MODULE_TEXT];
    return true;
}

static bool try_table(struct object *object, elf_address address, void *context) {
    (void)context;
    struct go_table table;
    if (!read_header(object, address, &table))
        return false;
    object->go = table;
    if (!find_text(object))
        object->go.count = 0;
    return true;
}

static bool find_table(struct object *object) {
    const Elf64_Shdr *section = file_section(object->file, ".gopclntab");
    if (!section)
        section = file_section(object->file, ".data.rel.ro.gopclntab");
    if (section)
        return try_table(object, section->sh_addr, NULL);
    // A C linker merges the table into other data. That of a program comes after any table that
    // it merely embeds, which is read-only.
    struct word_search search = {HEADER_WORD, ~0xfULL, try_table, PF_W, NULL};
    if (search_words(object, search))
        return true;
    search.segment_flags = PF_R;
    return search_words(object, search);
}

static bool has_build_info(struct object *object, elf_address address, void *context) {
    (void)context;
    static const char magic[] = "\xff Go buildinf:";
    char bytes[sizeof magic - 1];
    return object_read(object, address, bytes, sizeof bytes) == sizeof bytes &&
           memcmp(bytes, magic, sizeof bytes) == 0;
}

static bool is_go(struct object *object) {
    const struct elf_file *file = object->file;
    if (file->go_note || file->sections.count)
        return file->go_note || file_section(file, ".go.buildinfo") ||
               file_section(file, ".gopclntab");
    struct word_search search = {0, UINT64_MAX, has_build_info, PF_W, NULL};
    memcpy(&search.value, "\xff Go bui", sizeof search.value);
    return search_words(object, search);
}

void go_recognise(struct object *object) {
    static const char since_1_17[] = "runtime.spillArgs";
    struct go_table *table = &object->go;
    object->facts.go = is_go(object);
    if (!object->facts.go)
        return;
    if (find_table(object))
        table->name_strings = object_own(
            object, file_load_at(object->file, table->names, table->units - table->names));
    if (!object_check(object, table->name_strings && table->count, "Go function table")) {
        table->count = 0;
        return;
    }
    object->facts.go_register_abi =
        table->layout != GO_1_16 ||
        (ABI_GO_1_17_USES_REGISTERS &&
         memmem(table->name_strings, table->units - table->names, since_1_17, sizeof since_1_17));
}

char *object_go_default_settings(const struct object *object) {
    static const char key[] = "\nbuild\tDefaultGODEBUG=";
    const Elf64_Shdr *section = file_section(object->file, ".go.buildinfo");
    char *info = section ? file_load_section(object->file, section) : NULL;
    const char *line = info ? memmem(info, section->sh_size, key, strlen(key)) : NULL;
    char *settings = line ? strndup(line + strlen(key), strcspn(line + strlen(key), "\n")) : NULL;
    free(info);
    return settings;
}
