#include "analysis/bare_returns.h"

#include "analysis/jumps.h"
#include "binary/symbols.h"
#include "target/arch/arch.h"

bool space_checks_branches(const struct address_space *space) {
    enum branch_checks checks = arch_branch_checks();
    if (checks != BRANCH_CHECKS_BY_FILE || !space)
        return checks != BRANCH_CHECKS_NONE;
    list_each (loaded, &space->objects)
        if (object_facts(loaded->object)->landing_pads)
            return true;
    return false;
}

// An open frame must be closed before a return, by an instruction that is not emulated.
static bool has_switch_without_frame(const struct body *body) {
    list_each (vertex, &body->vertices)
        if (flow_is_computed(vertex->instruction.flow) && !vertex->leaves &&
            !has_open_frame(body->object, vertex->instruction.address))
            return true;
    return false;
}

// The loader's breakpoint is only a return, and no command can be probed without it. The loader
// alone calls it, and directly, so no check is pending there.
static bool is_loader_breakpoint(const struct body *body) {
    const struct symbol *symbol = object_symbol_named(body->object, "_dl_debug_state");
    return symbol && body_vertex_at(body, symbol->address) == body->entry;
}

bool body_refuse_bare_returns(struct body *body) {
    if (object_facts(body->object)->landing_pads || !body->vertices.count ||
        is_loader_breakpoint(body))
        return true;
    LIST(int32_t) pending = {0};
    bool *seen = calloc(body->vertices.count, sizeof *seen);
    bool ok = seen && list_push(&pending, body->entry), has_switch = has_switch_without_frame(body);
    for (int32_t i = 0; ok && has_switch && (size_t)i < body->vertices.count; i++)
        ok = !body->vertices.items[i].entered_otherwise || list_push(&pending, i);
    while (ok && pending.count) {
        int32_t at = pending.items[--pending.count];
        if (at == NO_VERTEX || seen[at])
            continue;
        seen[at] = true;
        struct vertex *vertex = &body->vertices.items[at];
        if (vertex->instruction.flow == FLOW_RETURN)
            vertex->instruction.trap = TRAP_REFUSED;
        if (vertex->instruction.trap == TRAP_EMULATED && !flow_is_call(vertex->instruction.flow))
            ok = list_push(&pending, vertex->jumps_to) &&
                 list_push(&pending, body_vertex_after(body, at));
    }
    list_free(&pending);
    free(seen);
    return ok;
}
