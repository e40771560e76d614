// Chooses the instruction that stands for a point in the code.
#include "analysis/bare_returns.h"
#include "analysis/inner_code.h"
#include "binary/usdt.h"
#include "plan/outline.h"

// Its arguments hold only at its own `nop`, so it never moves.
static void outline_usdt(const struct body *body, struct outline *outline) {
    elf_address address = outline->key.address;
    const struct usdt_probe *usdt = object_usdt_at(body->object, address);
    struct instruction nop;
    if (!usdt || !body_has_nop_at(body, address) ||
        !decode(&(struct decoder){.object = body->object}, address, &nop))
        outline->skipped = "its note does not point at a `nop` that control is seen to reach";
    else if (usdt->flaw || nop.trap == TRAP_REFUSED)
        outline->skipped = usdt->flaw ?: "its instruction cannot take a probe";
    else
        outline->entry = (struct probe_point){address, .trap = nop.trap, .flow = FLOW_NEXT};
}

static bool passes_usdt(const struct body *body, int32_t from, int32_t to) {
    while (from < to &&
           !object_usdt_at(body->object, body->vertices.items[from].instruction.address))
        from++;
    return from < to;
}

// It moves as an entry does, but keeps its order with the entry and with USDT probes, which may be
// the other end of a span.
static void outline_line(const struct body *body, struct outline *outline) {
    struct placement_rules rules = {.intact = outline->key.registers,
                                    .avoid_calls = outline->key.avoid_calls,
                                    .keeps = outline->key.keeps};
    int32_t start = body_vertex_at(body, outline->key.address);
    if (start == NO_VERTEX || body->flaw) {
        outline->skipped = body->flaw ?: "control is not seen to reach an instruction there";
        return;
    }
    struct probe_point own = point_at(body, start, 0), point = place_entry(body, start, rules);
    struct probe_point first = place_entry(body, body->entry, rules);
    if (point.vertex == first.vertex) {
        int32_t moved_before = first.distance - point.distance;
        point = place_entry_past_uretprobes(body, rules);
        point.distance -= moved_before;
    }
    if (own.trap != TRAP_REFUSED && passes_usdt(body, start, point.vertex))
        point = own;
    outline->entry = point;
    if (point.vertex == NO_VERTEX)
        outline->skipped = "no instruction near it can take a probe";
}

bool outline_point(struct code_index *index, struct outline *outline) {
    struct body body;
    if (!body_read_around(index, outline->key.address, &body))
        return false;
    bool whole = !outline->key.avoid_bare_returns || body_refuse_bare_returns(&body);
    if (outline->key.kind == OUTLINE_USDT)
        outline_usdt(&body, outline);
    else
        outline_line(&body, outline);
    body_clear(&body);
    return whole;
}
