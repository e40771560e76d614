#include "plan/cost.h"

#include "analysis/jumps.h"
#include "plan/placement.h"

// Decoding every function of a large library would take seconds.
enum { MAX_DECODED_BYTES = 256 };

static enum ebprof_probe_cost cost_of_returns(struct decoder *code, elf_address address,
                                              const char **note) {
    const struct extent *extent = object_extent_at(code->object, address);
    if (extent->end - address > MAX_DECODED_BYTES)
        return EBPROF_COST_MEDIUM;
    struct instruction at;
    for (; address < extent->end && decode(code, address, &at); address = instruction_end(&at)) {
        if (at.flow == FLOW_JUMP_SLOT || at.flow == FLOW_JUMP_INDIRECT ||
            (at.flow == FLOW_JUMP && !extent_holds(extent, at.target))) {
            *note = "it may jump on to another function, whose exits need probes too";
            return EBPROF_COST_MEDIUM;
        }
    }
    return EBPROF_COST_LOW;
}

enum ebprof_probe_cost function_quick_cost(struct object *object, elf_address address,
                                           const char **note) {
    *note = why_not_a_function(object, address);
    if (*note)
        return EBPROF_COST_UNPROBEABLE;
    elf_address start = address;
    bool can_probe = false;
    struct decoder code = {.object = object};
    struct instruction instruction;
    for (int i = 0; i <= MAX_SKIPPED && decode(&code, address, &instruction); i++) {
        if (instruction.trap == TRAP_EMULATED)
            return cost_of_returns(&code, start, note);
        can_probe |= instruction.trap != TRAP_REFUSED;
        if (instruction.flow != FLOW_NEXT || instruction.is_syscall)
            break;

        address = instruction_end(&instruction);
    }
    *note = can_probe ? "no instruction near its entry is emulated"
                      : "no instruction near its entry can take a probe";
    return can_probe ? EBPROF_COST_HIGH : EBPROF_COST_UNPROBEABLE;
}

enum ebprof_probe_cost point_quick_cost(struct code_location location, enum point_kind kind,
                                        const char **note) {
    struct decoder code = {.object = location.object};
    struct instruction at = {.trap = TRAP_REFUSED};
    bool goes_on = decode(&code, location.address, &at);
    if (kind == POINT_USDT && (!at.is_padding || at.trap == TRAP_REFUSED)) {
        *note = "its note does not point at a `nop` that can take a probe";
        return EBPROF_COST_UNPROBEABLE;
    }
    for (int i = 0; kind == POINT_LINE && goes_on && i < MAX_SKIPPED; i++)
        goes_on = at.trap != TRAP_EMULATED && at.flow == FLOW_NEXT && !at.is_syscall &&
                  decode(&code, instruction_end(&at), &at);
    return at.trap == TRAP_EMULATED ? EBPROF_COST_LOW : EBPROF_COST_HIGH;
}
