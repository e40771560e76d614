#include "plan/outline.h"

#include <errno.h>

#include "analysis/bare_returns.h"
#include "arch/idioms.h"
#include "arch/registers.h"
#include "binary/frames.h"
#include "binary/linking.h"
#include "binary/symbols.h"

struct outlines {
    struct object *object;
    struct outline *table;
    UT_hash_handle hh;
};

// Go's scheduler loads another stack and jumps into it, which is no tail call of what ran there.
static bool resumes_goroutine(struct routines *routines, const struct body *body, int32_t vertex) {
    const struct instruction *jump = &body->vertices.items[vertex].instruction;
    const struct routine *routine =
        object_facts(body->object)->go && jump->flow == FLOW_JUMP_INDIRECT
            ? routine_at(routines, body->object, jump->address)
            : NULL;
    return routine && (routine->traits & TRAIT_SWITCHES);
}

// Where a call or a jump goes: to code, through a slot of the global offset table, or 0 if unknown.
static elf_address target_of(struct object *object, const struct instruction *instruction,
                             bool *through_slot) {
    enum flow flow = instruction->flow;
    if (flow == FLOW_JUMP_INDIRECT || flow == FLOW_CALL_INDIRECT)
        return 0;
    elf_address address = flow == FLOW_JUMP_SLOT || flow == FLOW_CALL_SLOT
                              ? instruction->target
                              : object_plt_word(object, instruction->target);
    const struct slot *slot = address ? object_slot_at(object, address) : NULL;
    *through_slot = slot && slot->got;
    return *through_slot ? address : address ? 0 : instruction->target;
}

static bool add_tail(const struct body *body, int32_t vertex, struct outline *outline) {
    const struct instruction *jump = &body->vertices.items[vertex].instruction;
    struct tail_jump tail = {point_at(body, vertex, 0),
                             .operand = jump_operand_at(body->object, jump->address)};
    tail.target = target_of(body->object, jump, &tail.through_slot);
    return list_push(&outline->tails, tail);
}

static bool add_pointer_call(const struct body *body, int32_t vertex, struct outline *outline) {
    const struct vertex *at = &body->vertices.items[vertex];
    bool through_slot = false;
    if (body->flaw || at->instruction.trap == TRAP_REFUSED ||
        !(flow_is_call(at->instruction.flow) || at->leaves) || at->instruction.flow == FLOW_CALL ||
        flow_jumps_directly(at->instruction.flow) ||
        (!flow_is_computed(at->instruction.flow) &&
         target_of(body->object, &at->instruction, &through_slot)))
        return true;
    return list_push(
        &outline->pointer_calls,
        (struct tail_jump){point_at(body, vertex, 0),
                           .operand = jump_operand_at(body->object, at->instruction.address)});
}

static bool hides_an_exit(const struct body *body, size_t i) {
    const struct vertex *all = body->vertices.items;
    // A return to a label that has just been pushed is a jump, to code that was not followed.
    return (all[i].leaves && all[i].instruction.trap == TRAP_REFUSED) ||
           (i >= 2 && all[i].instruction.flow == FLOW_RETURN &&
            pushes_label(&all[i - 2].instruction, &all[i - 1].instruction));
}

static void choose_entry(const struct body *body, struct outline *outline) {
    struct outline_key key = outline->key;
    bool go = object_go_uses_registers(body->object, key.address);
    struct placement_rules rules = {argument_registers(key.arguments, go) | key.registers,
                                    key.avoid_calls, .keeps = key.keeps};
    outline->entry = key.past_uretprobes ? place_entry_past_uretprobes(body, rules)
                                         : place_entry(body, body->entry, rules);
    if (key.for_uretprobe && (outline->entry.distance || LINK_REGISTERS)) {
        struct probe_point early = place_uretprobe(body, rules);
        if (early.vertex != NO_VERTEX)
            outline->entry = early;
    }
    if (outline->entry.vertex == NO_VERTEX)
        outline->skipped = "no instruction near its entry can take a probe";
}

// Where the link register is saved during every call that the function makes; 0 if that varies.
static int32_t link_offset_of(const struct body *body) {
    int32_t offset = 0;
    list_each (vertex, &body->vertices) {
        if (!flow_is_call(vertex->instruction.flow))
            continue;
        struct frame_rule rule = object_frame_rule(body->object, vertex->instruction.address);
        // Go calls for more stack before it has a frame.
        if (rule.base == FRAME_SP && !rule.offset)
            continue;
        if (!rule.return_offset || (offset && offset != rule.return_offset))
            return 0;
        offset = rule.return_offset;
    }
    return offset;
}

static bool outline_function(struct routines *routines, const struct body *body,
                             struct placement_rules exit_rules, struct outline *outline) {
    choose_entry(body, outline);
    outline->link_offset = LINK_REGISTERS ? link_offset_of(body) : 0;
    outline->flaw = body->flaw;
    outline->falls_into = body->falls_into;
    outline->has_exits = !body->flaw;
    for (int32_t i = 0; (size_t)i < body->vertices.count; i++) {
        const struct vertex *vertex = &body->vertices.items[i];
        outline->may_be_unwound |= flow_is_call(vertex->instruction.flow) || vertex->leaves;
        outline->pops_arguments |=
            vertex->instruction.flow == FLOW_RETURN && vertex->instruction.immediate;
        outline->has_exits &= !hides_an_exit(body, (size_t)i);
        if (vertex->leaves && !resumes_goroutine(routines, body, i) && !add_tail(body, i, outline))
            return false;
        if (!add_pointer_call(body, i, outline))
            return false;
        if (!body_may_restart_at(body, vertex))
            continue;
        if (vertex->instruction.trap == TRAP_REFUSED && !outline->skipped)
            outline->skipped =
                "it loops to its first instruction by a jump that cannot take a probe";
        if (!list_push(&outline->loops, point_at(body, i, 0)))
            return false;
    }
    int32_t entry = outline->key.kind == OUTLINE_CALLEE ? NO_VERTEX : outline->entry.vertex;
    outline->is_instant = entry != NO_VERTEX && is_instant(body, entry, exit_rules);
    int status =
        outline->has_exits ? place_exits(body, entry, exit_rules, &outline->exits) : -ENOTSUP;
    outline->has_exits = status == 0;
    return status != -ENOMEM;
}

// Every call at once costs less than reading the body again for a second one.
static bool outline_calls(const struct body *body, struct placement_rules rules,
                          struct outline *outline) {
    for (int32_t i = 0; (size_t)i < body->vertices.count; i++) {
        const struct instruction *call = &body->vertices.items[i].instruction;
        if (!flow_is_call(call->flow) || body_vertex_after(body, i) == NO_VERTEX)
            continue;
        struct call_site site = {point_at(body, i, 0), place_entry(body, i + 1, rules),
                                 .return_address = instruction_end(call),
                                 .is_merge = body_merges_at(body, i + 1)};
        site.far_site = site.return_site.trap == TRAP_EMULATED ? site.return_site
                                                               : place_far(body, i + 1, rules);
        site.target = target_of(body->object, call, &site.through_slot);
        if (site.far_site.vertex != NO_VERTEX && !list_push(&outline->calls, site))
            return false;
    }
    return true;
}

static struct placement_rules exit_rules(struct outline_key key, bool go) {
    struct placement_rules rules = {.intact = key.wants_result ? result_registers(go) : 0,
                                    .avoid_calls = key.avoid_calls};
    if (!key.wants_whole_result)
        return rules;
    for (unsigned i = 0; result_register(i, go) != NO_REGISTER; i++)
        rules.intact |= register_bit(result_register(i, go));
    rules.keeps = KEEPS_MEMORY | KEEPS_STACK;
    return rules;
}

static bool make_outline(struct routines *routines, struct object *object,
                         struct outline *outline) {
    struct outline_key key = outline->key;
    if (key.kind == OUTLINE_FUNCTION &&
        (outline->skipped = why_not_a_function(object, key.address)))
        return true;
    struct code_index *index = routines_index(routines, object);
    if (key.kind == OUTLINE_USDT || key.kind == OUTLINE_LINE)
        return index && outline_point(index, outline);
    struct body body;
    if (!index || !body_read(index, key.address, &body))
        return false;
    struct placement_rules rules = exit_rules(key, object_facts(object)->go);
    // Other calls pass a tail callee's exits too, and are told apart by where they return.
    if (key.kind == OUTLINE_CALLEE)
        rules.intact |= LINK_REGISTERS;
    rules.ignores_loops = key.kind == OUTLINE_INTERPRETER;
    bool whole = !key.avoid_bare_returns || body_refuse_bare_returns(&body);
    if (!body.vertices.count)
        outline->skipped = "its first instruction does not decode";
    else if (whole)
        whole = key.kind == OUTLINE_CALLER ? outline_calls(&body, rules, outline)
                                           : outline_function(routines, &body, rules, outline);
    body_clear(&body);
    return whole;
}

static void free_outline(struct outline *outline) {
    list_free(&outline->loops);
    list_free(&outline->exits);
    list_free(&outline->tails);
    list_free(&outline->pointer_calls);
    list_free(&outline->calls);
    list_free(&outline->handlers);
    free(outline);
}

static struct outlines *outlines_of(struct outlines **all, struct object *object) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the key is the pointer.
    return table_find_or_add(*all, object, object);
}

static bool outline_handlers(struct routines *routines, struct object *object,
                             const struct bytecode *bytecode, struct outline *outline) {
    struct code_index *index = routines_index(routines, object);
    return index && handlers_place(index, outline->key.address, bytecode, outline->key.avoid_calls,
                                   &outline->handlers, &outline->skipped);
}

const struct outline *outline_of_handlers(struct outlines **all, struct routines *routines,
                                          struct object *object, struct outline_key key,
                                          const struct bytecode *bytecode) {
    struct outlines *own = outlines_of(all, object);
    if (!own)
        return NULL;
    size_t count = HASH_COUNT(own->table);
    struct outline *outline = table_find_or_add(own->table, key, key);
    if (HASH_COUNT(own->table) == count ||
        (bytecode ? outline_handlers(routines, object, bytecode, outline)
                  : make_outline(routines, object, outline)))
        return outline;
    HASH_DEL(own->table, outline);
    free_outline(outline);
    return NULL;
}

const struct outline *outline_of(struct outlines **all, struct routines *routines,
                                 struct object *object, struct outline_key key) {
    return outline_of_handlers(all, routines, object, key, NULL);
}

static void free_outlines(struct outlines *own) {
    table_free(own->table, free_outline);
    free(own);
}

bool outlines_forget(struct outlines **all, const struct object *object) {
    bool had_any = false;
    table_each (own, *all)
        had_any |= !object || own->object == object;
    table_remove_if(*all, own, !object || own->object == object, free_outlines);
    return had_any;
}
