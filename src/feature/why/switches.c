#include "feature/why/switches.h"

#include "session/catalog.h"

struct stack_switch {
    const char *name;
    enum row_flag role;
};

// A goroutine must be seen to leave before it is made runnable, or another thread may run it first.
static const struct stack_switch GO_SWITCHES[] = {{"runtime.execute", ROW_RUNS_GOROUTINE},
                                                  {"runtime.mcall", ROW_LEAVES_GOROUTINE},
                                                  {"runtime.goschedImpl", ROW_LEAVES_GOROUTINE},
                                                  {"runtime.preemptPark", ROW_LEAVES_GOROUTINE},
                                                  {0}};
static const struct stack_switch CONTEXT_SWITCHES[] = {
    {"swapcontext", ROW_SWAPS_CONTEXT}, {"setcontext", ROW_SETS_CONTEXT}, {0}};

// The others are of no use without the first.
static void add_switches(const struct session *session, struct object *object,
                         const struct stack_switch *each) {
    for (const struct symbol *symbol;
         each->name && (symbol = object_symbol_named(object, each->name)); each++)
        catalog_add(session->catalog,
                    &(struct want){.location = {object, symbol->address},
                                   .name = each->name,
                                   .switches = each->role,
                                   .arguments = 1 << 0 | 1 << 1},
                    NULL);
}

void switches_add(const struct session *session, const struct target *target) {
    if (!target->analysis || target->starting)
        return;
    bool has_fibers = safety_process_traits(target->analysis)->switches_stacks;
    list_each (loaded, &target->space->objects) {
        if (object_facts(loaded->object)->go_register_abi)
            add_switches(session, loaded->object, GO_SWITCHES);
        else if (has_fibers)
            add_switches(session, loaded->object, CONTEXT_SWITCHES);
    }
}
