// What the files of this folder share about an object.
#ifndef EBPROF_BINARY_PRIVATE_H
#define EBPROF_BINARY_PRIVATE_H

#include "binary/critical.h"
#include "binary/debug.h"
#include "binary/dynamic.h"
#include "binary/eh_frame.h"
#include "binary/go.h"
#include "binary/linking.h"
#include "binary/mirror.h"
#include "binary/sorted.h"
#include "binary/symbols.h"
#include "binary/usdt.h"

// What is read on first use.
enum part {
    PART_DYNAMIC_SYMBOLS = 1 << 0,
    PART_SYMBOLS = 1 << 1,
    PART_EXTENTS = 1 << 2,
    PART_SLOTS = 1 << 3,
    PART_IMPORTS = 1 << 4,
    PART_EH_FRAME = 1 << 5,
    PART_DEBUG_FILES = 1 << 6,
    PART_DWARF = 1 << 7,
    PART_GO_INLINED = 1 << 8,
    PART_USDT = 1 << 12,
    PART_CRITICAL = 1 << 15,
};

// Those of the function last asked about.
struct recent_rules {
    struct extent function;
    elf_address known_end;
    LIST(struct frame_rule) rules;
};

struct off_limits {
    struct extent code;
    const char *reason;
};

struct object {
    struct object_facts facts;
    struct elf_file *file;
    char build_id[2 * BUILD_ID_LIMIT + 1];
    const char *damage;
    unsigned parts_read;
    LIST(void *) owned; // Freed with the object.

    LIST(struct critical_section) critical; // Sorted, with no overlap.
    bool lacks_critical;                    // They could not all be read.

    struct mirror mirror;
    struct dynamic dynamic;
    struct eh_frame eh_frame;
    struct recent_rules recent_rules;
    struct go_table go;
    struct debug_files debug;
    struct source *source;

    extent_list code, plts, extents;
    LIST(struct symbol) symbols;
    LIST(elf_address) data_in_code; // Sorted.
    uint32_t *name_index;           // Open addressing; a symbol's position plus one.
    size_t name_index_size;
    LIST(struct slot) slots;
    LIST(const char *) imports; // Sorted.
    LIST(const char *) needed;
    LIST(struct usdt_probe) usdt_probes;
    size_t spent_on_data;               // Symbols that object_find_data() has looked at.
    LIST(const char *) go_inlined;      // The callee of each inlined call. Sorted.
    LIST(struct off_limits) off_limits; // Sorted, with no overlap.
};

static inline bool object_first_use(struct object *object, enum part part) {
    bool first = !(object->parts_read & part);
    object->parts_read |= part;
    return first;
}

// Records that `table` could not be read, unless `ok`, which is returned.
bool object_check(struct object *object, bool ok, const char *table);

// Makes `memory` last as long as the object, and returns it; frees it and gives NULL on failure.
void *object_own(struct object *object, void *memory);

const struct symbol_table *object_dynamic_symbols(struct object *object);
const struct eh_frame *object_eh_frame(struct object *object);

// The slot that a PLT entry jumps through, or NULL.
const struct slot *object_plt_slot(struct object *object, elf_address entry);

// Whether the code there begins as a PLT or one of its entries does.
bool object_looks_like_plt(struct object *object, elf_address address);

// Drops the DWARF; `for_good` also drops the strings that were handed out.
void object_release_source(struct object *object, bool for_good);

#endif
