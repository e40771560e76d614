#include "binary/symbols.h"

#include <sys/auxv.h>

#include "base/counter.h"
#include "binary/names.h"
#include "binary/private.h"

enum { VERSION_HIDDEN = 0x8000 };
// In symbols, for all of an object's searches. Its USDT notes may ask for any number of them.
enum { DATA_SEARCH_BUDGET = 1 << 27 };

// A label without a type may be data, which a breakpoint would corrupt. An unwind entry that starts
// there proves it to be code. Local ones are left out, but for the parts that clang splits off.
static bool is_function(struct object *object, const Elf64_Sym *entry, const char *name) {
    unsigned type = ELF64_ST_TYPE(entry->st_info);
    if (type != STT_NOTYPE ||
        (ELF64_ST_BIND(entry->st_info) == STB_LOCAL && name_clone_kind(name, false) != CLONE_COLD))
        return type == STT_FUNC || type == STT_GNU_IFUNC;
    const struct fde *unwind = sorted_floor(&object_eh_frame(object)->entries, entry->st_value);
    return unwind && unwind->start == entry->st_value;
}

static bool is_go_marker(const struct object *object, const char *name) {
    return object->facts.go &&
           (strcmp(name, "runtime.text") == 0 || strcmp(name, "runtime.etext") == 0);
}

// Where an IFUNC's address must be a constant, linkers move its symbol to a PLT entry. This moves
// it back, and is false for any other symbol in a PLT, such as mold's "f$plt".
static bool leave_plt(struct object *object, struct symbol *symbol) {
    bool in_plt = extent_holding(&object->plts, symbol->address) != NULL;
    if (!in_plt && (object->file->sections.count || symbol->size))
        return true;
    const struct slot *slot =
        strchr(symbol->raw_name, '$') ? NULL : object_plt_slot(object, symbol->address);
    if (!slot || !slot->ifunc || slot->symbol)
        return !in_plt;
    symbol->address = slot->target;
    symbol->size = 0;
    symbol->ifunc = true;
    return true;
}

static bool add_table(struct object *object, const struct symbol_table *table, bool dynamic) {
    list_each (entry, table) {
        const char *name = symbol_table_string(table, entry->st_name);
        const struct extent *code = extent_holding(&object->code, entry->st_value);
        if (entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS || !code || !*name ||
            *name == '@' || is_go_marker(object, name))
            continue;
        if (ELF64_ST_TYPE(entry->st_info) == STT_OBJECT &&
            !list_push(&object->data_in_code, entry->st_value))
            return false;
        uint64_t room = code->end - entry->st_value;
        bool global = ELF64_ST_BIND(entry->st_info) != STB_LOCAL;
        struct symbol symbol = {
            .address = entry->st_value,
            .size = entry->st_size < room ? entry->st_size : room,
            .raw_name = name,
            .ifunc = ELF64_ST_TYPE(entry->st_info) == STT_GNU_IFUNC,
            .exported = dynamic && global,
            .old_version =
                table->versions && (table->versions[entry - table->items] & VERSION_HIDDEN),
            .global = global,
        };
        if (is_function(object, entry, name) && leave_plt(object, &symbol) &&
            !list_push(&object->symbols, symbol))
            return false;
    }
    return true;
}

// In .symtab a version is part of the name: "f@OLD", or "f@@DEFAULT". Names can share their ends,
// so all are looked at before any is cut.
static void cut_versions(struct symbol *symbols, size_t count, char *strings) {
    for (size_t i = 0; i < count; i++) {
        const char *version = strchr(symbols[i].raw_name, '@');
        symbols[i].old_version = version && version[1] != '@';
    }
    for (size_t i = 0; i < count; i++)
        *strchrnul(strings + (symbols[i].raw_name - strings), '@') = '\0';
}

static bool add_file(struct object *object, const struct elf_file *file) {
    struct symbol_table table = {0};
    size_t first = object->symbols.count;
    bool ok = !file || (symbol_table_load(file, &table) && add_table(object, &table, false));
    if (object->symbols.count > first) {
        if (!object->facts.go)
            cut_versions(object->symbols.items + first, object->symbols.count - first,
                         table.strings);
        if (!object_own(object, table.strings)) {
            object->symbols.count = first;
            ok = false;
        }
        table.strings = NULL;
    }
    symbol_table_free(&table);
    return ok;
}

static int compare_identity(const void *left, const void *right) {
    const struct symbol *a = left, *b = right;
    int order = compare_addresses(a, b);
    return order ? order : strcmp(a->raw_name, b->raw_name);
}

// Lower is more likely the name that a person knows.
static uint64_t alias_rank(const struct symbol *symbol) {
    size_t underscores = strspn(symbol->raw_name, "_");
    return (uint64_t)symbol->old_version << 63 | (uint64_t)!symbol->exported << 62 |
           (uint64_t)(underscores < 3 ? underscores : 3) << 60 | (uint64_t)!symbol->global << 59 |
           strlen(symbol->raw_name);
}

static int compare_aliases(const void *left, const void *right) {
    uint64_t a = alias_rank(left), b = alias_rank(right);
    return ORDER_OF(a, b) ?: compare_identity(left, right);
}

static bool merge_if_same(struct symbol *kept, const struct symbol *same) {
    if (compare_identity(kept, same) != 0)
        return false;
    if (kept->exported == same->exported)
        kept->old_version &= same->old_version;
    else if (same->exported)
        kept->old_version = same->old_version;
    kept->exported |= same->exported;
    kept->global |= same->global;
    kept->ifunc |= same->ifunc;
    kept->size = same->size > kept->size ? same->size : kept->size;
    return true;
}

static void sort_and_merge(struct object *object) {
    sort_and_thin(&object->symbols, compare_identity, kept, next, merge_if_same(kept, next));
    struct symbol *items = object->symbols.items;
    size_t count = object->symbols.count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t size = 0;
        for (; end < count && items[end].address == items[first].address; end++)
            size = items[end].size > size ? items[end].size : size;
        for (size_t i = first; i < end; i++)
            items[i].size = items[i].size ? items[i].size : size;
        qsort(items + first, end - first, sizeof *items, compare_aliases);
    }
}

static void read_symbols(struct object *object) {
    bool ok = add_table(object, object_dynamic_symbols(object), true);
    ok &= add_file(object, object->file);
    object_check(object, ok, "symbol table");
    const struct elf_file *debug_file = object_debug_files(object)->main;
    object_check(object, add_file(object, debug_file), "debug file's symbol table");
    if (!debug_file || !file_section_of_type(debug_file, SHT_SYMTAB)) {
        struct elf_file *embedded = NULL;
        ok = debug_open_embedded(object->file, &embedded) && add_file(object, embedded);
        object_check(object, ok, "MiniDebugInfo");
        file_close(embedded);
    }
    if (object->go.count) {
        list_sort(&object->symbols, compare_addresses);
        object_check(object, go_add_symbols(object), "Go function table");
    }
    sort_and_merge(object);
    list_sort(&object->data_in_code, compare_addresses);
}

struct symbols object_symbols(struct object *object) {
    if (object_first_use(object, PART_SYMBOLS))
        read_symbols(object);
    return (struct symbols){object->symbols.items, object->symbols.count};
}

struct symbols object_aliases_at(struct object *object, elf_address address) {
    struct symbols all = object_symbols(object);
    size_t first = first_index_past(all.count, i, all.items[i].address < address);
    size_t end = first_index_past(all.count, i, all.items[i].address <= address);
    return (struct symbols){end > first ? all.items + first : NULL, end - first};
}

const struct symbol *object_symbol_at(struct object *object, elf_address address) {
    struct symbols symbols = object_symbols(object);
    const struct symbol *symbol = sorted_floor(&symbols, address);
    if (!symbol)
        return NULL;
    symbol = symbols.items +
             first_index_past(symbols.count, i, symbols.items[i].address < symbol->address);
    if (address == symbol->address || address - symbol->address < symbol->size)
        return symbol;
    const struct extent *extent = object_extent_at(object, address);
    return extent && extent->start == symbol->address ? symbol : NULL;
}

// Seeded by this process's random bytes, so that a file cannot be made of names that collide.
static size_t hash_name(const char *name) {
    uint64_t hash = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds a pointer.
    memcpy(&hash, (const void *)getauxval(AT_RANDOM), sizeof hash);
    for (size_t left = strlen(name), size; left; left -= size, name += size) {
        uint64_t word = 0;
        size = left < sizeof word ? left : sizeof word;
        memcpy(&word, name, size);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    }
    return hash >> 32;
}

// The name's cell in the index, or the empty one where it would go.
static uint32_t *find_cell(const struct object *object, const char *name) {
    for (size_t i = hash_name(name);; i++) {
        uint32_t *cell = &object->name_index[i % object->name_index_size];
        if (!*cell || strcmp(object->symbols.items[*cell - 1].raw_name, name) == 0)
            return cell;
    }
}

static int binding_strength(const struct symbol *symbol) {
    return symbol->exported ? 3 - symbol->old_version : symbol->global;
}

static bool index_names(struct object *object) {
    struct symbols symbols = object_symbols(object);
    object->name_index_size = 2 * symbols.count + 1;
    object->name_index = calloc(object->name_index_size, sizeof *object->name_index);
    if (!object->name_index)
        return false;
    for (uint32_t i = 0; i < symbols.count; i++) {
        uint32_t *cell = find_cell(object, symbols.items[i].raw_name);
        if (!*cell ||
            binding_strength(&symbols.items[i]) > binding_strength(&symbols.items[*cell - 1]))
            *cell = i + 1;
    }
    return true;
}

const struct symbol *object_symbol_named(struct object *object, const char *raw_name) {
    if (!object->name_index && !object_check(object, index_names(object), "symbol table"))
        return NULL;
    uint32_t position = *find_cell(object, raw_name);
    return position ? &object->symbols.items[position - 1] : NULL;
}

struct data_search {
    const char *name;
    elf_address address;
    bool found, is_doubtful; // It is thread-local, or one of several.
    size_t spent;
};

static void search_table(const struct symbol_table *table, struct data_search *search) {
    search->spent += table->count;
    list_each (entry, table) {
        unsigned type = ELF64_ST_TYPE(entry->st_info);
        if (entry->st_shndx == SHN_UNDEF || (type != STT_OBJECT && type != STT_TLS) ||
            strcmp(symbol_table_string(table, entry->st_name), search->name) != 0)
            continue;
        search->is_doubtful |=
            type == STT_TLS || (search->found && search->address != entry->st_value);
        search->address = entry->st_value;
        search->found = true;
    }
}

static void search_file(const struct elf_file *file, struct data_search *search) {
    struct symbol_table table = {0};
    if (file && symbol_table_load(file, &table))
        search_table(&table, search);
    symbol_table_free(&table);
}

static struct data_search search_data(struct object *object, const char *raw_name) {
    struct data_search search = {.name = raw_name};
    search_table(object_dynamic_symbols(object), &search);
    search_file(object->file, &search);
    search_file(object_debug_files(object)->main, &search);
    return search;
}

bool object_find_data(struct object *object, const char *raw_name, elf_address *address) {
    if (!object_check(object, object->spent_on_data < DATA_SEARCH_BUDGET, "table of USDT probes"))
        return false;
    struct data_search search = search_data(object, raw_name);
    object->spent_on_data += search.spent;
    *address = search.address;
    return search.found && !search.is_doubtful;
}

bool object_has_data_named(struct object *object, const char *raw_name) {
    return search_data(object, raw_name).found;
}

static elf_address find_global(const struct symbol_table *table, const char *name) {
    list_each (entry, table)
        if (entry->st_shndx != SHN_UNDEF && ELF64_ST_BIND(entry->st_info) != STB_LOCAL &&
            strcmp(symbol_table_string(table, entry->st_name), name) == 0)
            return entry->st_value;
    return 0;
}

elf_address object_exported(struct object *object, const char *raw_name) {
    const struct symbol_table *dynamic = object_dynamic_symbols(object);
    if (dynamic->count > 1 || object->facts.go)
        return find_global(dynamic, raw_name);
    struct symbol_table table = {0};
    elf_address found = symbol_table_load(object->file, &table) ? find_global(&table, raw_name) : 0;
    symbol_table_free(&table);
    return found;
}
