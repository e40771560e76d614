// Divides the code into pieces, from symbols and unwind entries.
#include "binary/private.h"

struct division {
    struct object *object;
    elf_address symbol_end; // Unwind entries that start below this are parts of one function.
    bool open_ended;        // Nothing has said where the last piece ends.
};

static struct extent *last_piece(const struct division *division) {
    extent_list *pieces = &division->object->extents;
    return pieces->count ? &pieces->items[pieces->count - 1] : NULL;
}

// How far a symbol without a size can reach: to the end of its section, or to data.
static elf_address open_end(const struct object *object, elf_address start, elf_address code_end) {
    const elf_address *data = object->data_in_code.items;
    size_t next = first_index_past(object->data_in_code.count, i, data[i] <= start);
    return next < object->data_in_code.count && data[next] < code_end ? data[next] : code_end;
}

// `size` is 0 when it is not known. Pieces come by rising start, symbols first.
static bool add_piece(struct division *division, elf_address start, uint64_t size, bool symbol) {
    struct object *object = division->object;
    const struct extent *code = extent_holding(&object->code, start);
    if (!code)
        return true;
    elf_address end = size < code->end - start ? start + size : code->end;
    struct extent *last = last_piece(division);
    if (symbol && end > division->symbol_end)
        division->symbol_end = end;
    if (last && (last->start == start || (!symbol && start < division->symbol_end))) {
        if (size && (division->open_ended || end > last->end))
            last->end = end;
        division->open_ended &= !size;
        return true;
    }
    if (last && last->end > start) {
        // A symbol inside another piece takes over the rest of it.
        if (!division->open_ended && last->end > end)
            end = last->end;
        last->end = start;
    }
    division->open_ended = end == start;
    if (division->open_ended)
        end = open_end(object, start, code->end);
    return list_push(&object->extents, (struct extent){start, end});
}

static bool is_plt(struct object *object, const struct fde *entry) {
    return object->file->sections.count ? extent_holding(&object->plts, entry->start) != NULL
                                        : object_looks_like_plt(object, entry->start);
}

static bool divide(struct object *object) {
    struct division division = {.object = object};
    struct symbols symbols = object_symbols(object);
    const struct eh_frame *table = object_eh_frame(object);
    bool ok = true;
    for (size_t s = 0, e = 0; ok && (s < symbols.count || e < table->entries.count);) {
        if (e == table->entries.count ||
            (s < symbols.count && symbols.items[s].address <= table->entries.items[e].start)) {
            const struct symbol *symbol = &symbols.items[s++];
            ok = add_piece(&division, symbol->address, symbol->size, true);
        } else {
            const struct fde *entry = &table->entries.items[e++];
            ok = is_plt(object, entry) ||
                 add_piece(&division, entry->start, entry->end - entry->start, false);
        }
    }
    return ok;
}

struct extents object_extents(struct object *object) {
    if (object_first_use(object, PART_EXTENTS) && !object_check(object, divide(object), "code"))
        list_free(&object->extents);
    return (struct extents){object->extents.items, object->extents.count};
}

const struct extent *object_extent_at(struct object *object, elf_address address) {
    object_extents(object);
    return extent_holding(&object->extents, address);
}
