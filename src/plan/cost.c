#include "plan/cost.h"

#include "base/text.h"
#include "plan/placement.h"

enum ebprof_probe_cost function_quick_cost(struct object *object, elf_address address,
                                           const char **note) {
    *note = why_not_a_function(object, address);
    if (*note)
        return EBPROF_COST_UNPROBEABLE;
    bool moved_sp = false, can_probe = false;
    struct decoder code = {.object = object};
    struct instruction instruction;
    for (int i = 0; i <= MAX_SKIPPED && decode(&code, address, &instruction); i++) {
        if (instruction.trap == TRAP_EMULATED) {
            if (object_facts(object)->go)
                *note = "in Go, returns are seen at the exits";
            else if (object_facts(object)->exception_tables &&
                     !text_starts_with(text_file_name(object_facts(object)->path), "libc.so"))
                *note = "if it can throw, returns are seen at the exits";
            else if (moved_sp)
                *note = "it moves the stack pointer first, so returns are seen at the exits";
            return *note ? EBPROF_COST_MEDIUM : EBPROF_COST_LOW;
        }
        can_probe |= instruction.trap != TRAP_REFUSED;
        if (instruction.flow != FLOW_NEXT || instruction.is_syscall)
            break;
        moved_sp |= instruction.sets_sp;
        address = instruction_end(&instruction);
    }
    *note = can_probe ? "no instruction near its entry is emulated"
                      : "no instruction near its entry can take a probe";
    return can_probe ? EBPROF_COST_HIGH : EBPROF_COST_UNPROBEABLE;
}
