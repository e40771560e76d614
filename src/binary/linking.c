#include "binary/linking.h"

#include "binary/private.h"

struct slot_reader {
    struct object *object;
    const struct symbol_table *symbols;
    const Elf64_Shdr *got, *got_plt;
};

static bool section_holds(const Elf64_Shdr *section, elf_address address) {
    return section && address - section->sh_addr < section->sh_size;
}

// False for a word that does not hold the symbol's own address.
static bool name_slot(const struct symbol_table *symbols, const Elf64_Rela *relocation,
                      struct slot *slot) {
    size_t index = ELF64_R_SYM(relocation->r_info);
    if (index == 0 || index >= symbols->count ||
        (ELF64_R_TYPE(relocation->r_info) == RELOCATION_ABSOLUTE && relocation->r_addend))
        return false;
    const Elf64_Sym *symbol = &symbols->items[index];
    bool defined = symbol->st_shndx != SHN_UNDEF;
    slot->symbol = symbol_table_string(symbols, symbol->st_name);
    slot->target = defined ? symbol->st_value : 0;
    slot->ifunc = defined && ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
    return true;
}

static bool add_slot(const Elf64_Rela *relocation, bool of_plt, void *context) {
    const struct slot_reader *reader = context;
    struct slot slot = {.address = relocation->r_offset, .target = (uint64_t)relocation->r_addend};
    slot.got = of_plt || section_holds(reader->got, slot.address) ||
               section_holds(reader->got_plt, slot.address);
    bool wanted = false;
    switch (ELF64_R_TYPE(relocation->r_info)) {
    case RELOCATION_JUMP_SLOT:
    case RELOCATION_GLOB_DAT:
        slot.got = true;
        __attribute__((fallthrough));
    case RELOCATION_ABSOLUTE:
        wanted = name_slot(reader->symbols, relocation, &slot);
        break;
    case RELOCATION_IRELATIVE:
        slot.ifunc = true;
        __attribute__((fallthrough));
    case RELOCATION_RELATIVE:
        wanted = extent_holding(&reader->object->code, slot.target) != NULL;
        break;
    default:
        break;
    }
    return !wanted || list_push(&reader->object->slots, slot);
}

static void sort_slots(struct object *object) {
    sort_and_thin(&object->slots, compare_addresses, kept, next, next->address == kept->address);
}

// At a fixed address, the linker fills in the table's entries for the program's own functions.
static bool add_fixed_slots(struct object *object, const Elf64_Shdr *got) {
    uint64_t *words = file_load_section(object->file, got);
    size_t relocated = object->slots.count;
    bool ok = words != NULL;
    for (size_t i = 0; ok && i < got->sh_size / 8; i++) {
        struct slot slot = {.address = got->sh_addr + 8 * i, .target = words[i], .got = true};
        if (!extent_holding(&object->code, slot.target))
            continue;
        const struct slot *known =
            find_floor(object->slots.items, relocated, sizeof slot, slot.address);
        if (!known || known->address != slot.address)
            ok = list_push(&object->slots, slot);
    }
    free(words);
    sort_slots(object);
    return ok;
}

// lld lists the PLT's IFUNC slots among other relocations. Without sections they are known by their
// position: after the PLT's other slots, or where the program cannot write.
static void mark_ifunc_slots(struct object *object) {
    const Elf64_Phdr *sealed = file_segment(object->file, PT_GNU_RELRO);
    elf_address next = dynamic_value(&object->dynamic, DT_PLTGOT) + 8ULL * ABI_RESERVED_SLOTS;
    list_each (slot, &object->slots) {
        if (slot->ifunc && !slot->symbol)
            slot->got |= slot->address == next ||
                         (sealed && slot->address - sealed->p_vaddr < sealed->p_memsz);
        if (slot->got && slot->address == next)
            next += 8;
    }
}

static bool read_slots(struct object *object) {
    struct slot_reader reader = {object, object_dynamic_symbols(object),
                                 file_section(object->file, ".got"),
                                 file_section(object->file, ".got.plt")};
    bool ok = dynamic_each_relocation(object->file, &object->dynamic, add_slot, &reader);
    sort_slots(object);
    if (!object->file->sections.count)
        mark_ifunc_slots(object);
    return ok && (object->facts.position_independent || !reader.got ||
                  add_fixed_slots(object, reader.got));
}

struct slots object_slots(struct object *object) {
    if (object_first_use(object, PART_SLOTS))
        object_check(object, read_slots(object), "relocation table");
    return (struct slots){object->slots.items, object->slots.count};
}

const struct slot *object_slot_at(struct object *object, elf_address address) {
    struct slots slots = object_slots(object);
    const struct slot *slot = sorted_floor(&slots, address);
    return slot && slot->address == address ? slot : NULL;
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool read_imports(struct object *object) {
    const struct symbol_table *table = object_dynamic_symbols(object);
    bool ok = true;
    list_each (symbol, table) {
        const char *name = symbol_table_string(table, symbol->st_name);
        if (ok && symbol->st_shndx == SHN_UNDEF && *name)
            ok = list_push(&object->imports, name);
    }
    list_sort(&object->imports, compare_strings);
    return ok;
}

bool object_imports(struct object *object, const char *raw_name) {
    if (object_first_use(object, PART_IMPORTS))
        object_check(object, read_imports(object), "dynamic symbol table");
    return object->imports.count && bsearch(&raw_name, object->imports.items, object->imports.count,
                                            sizeof raw_name, compare_strings);
}

struct ebprof_strings object_needed(struct object *object) {
    return (struct ebprof_strings){object->needed.items, object->needed.count};
}

const struct slot *object_plt_slot(struct object *object, elf_address entry) {
    elf_address word = abi_plt_word(object, entry);
    const struct slot *slot = word ? object_slot_at(object, word) : NULL;
    return slot && slot->got ? slot : NULL;
}

bool object_looks_like_plt(struct object *object, elf_address address) {
    elf_address word = abi_plt_word(object, address);
    return word &&
           (word == dynamic_value(&object->dynamic, DT_PLTGOT) + 8ULL * ABI_PLT_HEADER_SLOT ||
            object_plt_slot(object, address));
}

bool object_in_plt(struct object *object, elf_address address) {
    if (object->file->sections.count)
        return extent_holding(&object->plts, address) != NULL;
    return extent_holding(&object->code, address) && !object_extent_at(object, address) &&
           object_looks_like_plt(object, address);
}

elf_address object_plt_word(struct object *object, elf_address entry) {
    return object_in_plt(object, entry) ? abi_plt_word(object, entry) : 0;
}
