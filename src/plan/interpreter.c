// Plans the probes that see every call of a Python function.
#include <stdio.h>

#include "binary/symbols.h"
#include "bpf/wire/python_calls.h"
#include "plan/planning.h"

enum { FRAME_ARGUMENT = 1 << 1 };

struct tally {
    size_t emulated, stepped;
};

static struct probe *add_probe(struct planning *planning, const struct probe_spec *spec,
                               struct probe_point point, struct tally *tally) {
    size_t count = HASH_COUNT(planning->plan.probes);
    struct planned_probe *probe = planning_probe(planning, spec->location.object, point, spec->row);
    if (!probe)
        return NULL;
    if (count != HASH_COUNT(planning->plan.probes) && probe->wire.trap == TRAP_EMULATED)
        probe->wire.trap = TRAP_PYTHON;
    if (!(probe->wire.flags & PROBE_PYTHON))
        ++*(trap_is_stepped(probe->wire.trap) ? &tally->stepped : &tally->emulated);
    probe->wire.flags |= PROBE_PYTHON;
    probe->wire.python.row = spec->row;
    return &probe->wire;
}

static const char *plan_handlers(struct planning *planning, const struct probe_spec *spec,
                                 elf_address loop, struct tally *tally) {
    const struct outline *outline = outline_of_handlers(
        &planning->outlines, planning->input->routines, spec->location.object,
        (struct outline_key){loop, .kind = OUTLINE_HANDLERS, .avoid_calls = planning->avoid_calls},
        spec->bytecode);
    planning->failed |= !outline;
    if (!outline)
        return NULL;
    list_each (point, &outline->handlers) {
        const struct instruction *at = &point->instruction;
        struct probe *wire =
            add_probe(planning, spec,
                      (struct probe_point){at->address, NO_VERTEX, .trap = at->trap,
                                           .flow = at->flow, .condition = at->condition},
                      tally);
        if (!wire)
            break;
        wire->python.frame = point->frame;
        for (int way = 0; way < 2; way++)
            wire->python.edges[way].kind = point->acts[way] ? point->action : PYTHON_NO_ACTION;
    }
    return outline->skipped;
}

static const char *plan_loop(struct planning *planning, const struct probe_spec *spec,
                             elf_address loop, struct tally *tally) {
    const struct outline *outline = planning_outline(
        planning, (struct code_location){spec->location.object, loop},
        (struct outline_key){
            .kind = OUTLINE_INTERPRETER, .arguments = FRAME_ARGUMENT, .past_uretprobes = true});
    if (!outline || outline->skipped)
        return outline ? outline->skipped : NULL;
    if (!outline->has_exits || outline->tails.count || outline->loops.count)
        return "not all the exits of its evaluation loop can take a probe";
    struct probe *wire = add_probe(planning, spec, outline->entry, tally);
    if (!wire)
        return NULL;
    int frame = __builtin_ctz(argument_registers(FRAME_ARGUMENT, false));
    wire->python.frame = operand_of_place((struct word_place){.base = (uint8_t)frame});
    wire->python.edges[0] = wire->python.edges[1] =
        (struct edge_action){outline->entry.distance, PYTHON_ENTERS, false};
    list_each (exit, &outline->exits)
        if ((wire = add_probe(planning, spec, *exit, tally)))
            wire->python.edges[exit->taken] =
                (struct edge_action){exit->distance, PYTHON_LEAVES, exit->from_fp};
    return NULL;
}

void plan_interpreter(struct planning *planning, struct probe_spec *spec) {
    const struct symbol *loop = object_symbol_named(spec->location.object, spec->bytecode->loop);
    bool has_handlers = spec->bytecode->watched[0].action;
    struct tally tally = {0};
    spec->planned_before = true;
    spec->reason = spec->method;
    spec->skipped = !loop          ? "it does not export its evaluation loop"
                    : has_handlers ? plan_handlers(planning, spec, loop->address, &tally)
                                   : plan_loop(planning, spec, loop->address, &tally);
    snprintf(spec->method, sizeof spec->method, "%s: in %s (%zu emulated, %zu stepped)",
             tally.stepped ? "mixed" : "cheap",
             has_handlers ? "the handlers of the opcodes that enter and leave a frame"
                          : "the entry and the exits of the evaluation loop",
             tally.emulated, tally.stepped);
}
