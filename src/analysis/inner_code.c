#include "analysis/inner_code.h"

#include "analysis/jumps.h"
#include "binary/sorted.h"

enum { MAX_OWNERS_TRIED = 4 };

static bool is_part(struct object *object, const struct extent *extent) {
    return is_cold_part(object, extent->start) || has_open_frame(object, extent->start);
}

// Leaves the body empty if no function is seen to jump to the part.
static bool read_owner(struct code_index *index, const struct extent *part, struct body *body) {
    struct object *object = code_index_object(index);
    struct references references = {0};
    bool whole = code_references_to(index, part->start, &references);
    size_t tried = 0;
    list_each (reference, &references) {
        const struct extent *owner = object_extent_at(object, reference->source);
        if (!whole || reference->kind != FOUND_JUMP || !owner || is_part(object, owner) ||
            tried++ >= MAX_OWNERS_TRIED)
            continue;
        whole = body_read(index, owner->start, body);
        if (body_vertex_at(body, part->start) != NO_VERTEX)
            break;
        body_clear(body);
    }
    list_free(&references);
    return whole;
}

bool body_read_around(struct code_index *index, elf_address address, struct body *body) {
    struct object *object = code_index_object(index);
    const struct extent *extent = object_extent_at(object, address);
    *body = (struct body){.object = object, .entry = NO_VERTEX};
    if (!extent)
        return true;
    if (!is_part(object, extent))
        return body_read(index, extent->start, body);
    if (!read_owner(index, extent, body))
        return false;
    if (body->vertices.count)
        return true;
    bool whole = body_read(index, extent->start, body);
    body->flaw = "it is a part of some function that was not found";
    return whole;
}

bool body_has_nop_at(const struct body *body, elf_address address) {
    const struct vertex *all = body->vertices.items;
    size_t next = first_index_past(body->vertices.count, i, all[i].instruction.address < address);
    // A breakpoint must not be within the instruction before, even if control also jumps there.
    elf_address at = next ? instruction_end(&all[next - 1].instruction) : address;
    if (next == body->vertices.count || at > address)
        return false;
    if (all[next].instruction.address == address)
        return all[next].instruction.is_padding;
    if (!next || body->flaw || !all[next].entered_otherwise)
        return false;
    struct decoder code = {.object = body->object};
    struct instruction padding;
    bool is_boundary = false;
    for (; at < all[next].instruction.address && decode(&code, at, &padding) && padding.is_padding;
         at = instruction_end(&padding))
        is_boundary |= at == address;
    return is_boundary && at == all[next].instruction.address;
}
