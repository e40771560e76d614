#include "analysis/uretprobe_safety.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "analysis/call_graph.h"
#include "analysis/traits.h"
#include "binary/linking.h"

enum { MAX_HANDLER_SETTERS = 256 };

struct safety_analysis {
    uint64_t serial;
    struct routines *routines;
    const struct address_space *space;
    struct kernel_facts kernel;
    struct process_traits traits;
    struct call_graph *graph;
    uint64_t deadline_ns; // Only safety_prepare() has one.
    bool has_ban;
    const char *ban; // Why nothing in the process may have a uretprobe, or NULL.
    size_t handlers;
    bool uses_signal_stack;
};

struct safety_analysis *safety_new(struct routines *routines, const struct address_space *space,
                                   struct kernel_facts kernel) {
    static atomic_uint_fast64_t made;
    struct safety_analysis *analysis = calloc(1, sizeof *analysis);
    if (!analysis)
        return NULL;
    *analysis = (struct safety_analysis){++made, .routines = routines, .space = space,
                                         .kernel = kernel, .deadline_ns = UINT64_MAX};
    if (read_process_traits(routines, space, &analysis->traits))
        analysis->graph = call_graph_new(routines, space);
    if (analysis->graph)
        return analysis;
    free(analysis);
    return NULL;
}

void safety_free(struct safety_analysis *analysis) {
    if (!analysis)
        return;
    call_graph_free(analysis->graph);

    free(analysis);
}

uint64_t safety_serial(const struct safety_analysis *analysis) {
    return analysis->serial;
}

struct code_location safety_resolve_slot(struct safety_analysis *analysis,
                                         struct code_location slot) {
    return call_graph_resolve_slot(analysis->graph, slot);
}

const struct address_space *safety_space(const struct safety_analysis *analysis) {
    return analysis->space;
}

const struct process_traits *safety_process_traits(const struct safety_analysis *analysis) {
    return &analysis->traits;
}

static const char *const NO_MEMORY = "there was no memory to examine it";
static const char *const UNFINISHED = "there was no time to examine it";

// NULL, or one of the two above.
static const char *explore(const struct safety_analysis *analysis, struct code_location location,
                           struct node **node) {
    int status = call_graph_explore(analysis->graph, location, analysis->deadline_ns, node);
    return status == -EAGAIN ? UNFINISHED : status < 0 ? NO_MEMORY : NULL;
}

// The C library has all of these, and uses none unless it is asked to.
static bool process_uses_any(const struct safety_analysis *analysis, const char *const *names) {
    list_each (loaded, &analysis->space->objects)
        if (!is_c_library(loaded->object) && object_uses_any(loaded->object, names))
            return true;
    return false;
}
#define PROCESS_USES(analysis, ...) \
    process_uses_any(analysis, (const char *const[]){__VA_ARGS__, NULL})

// ---- Signal handlers, which can run on top of any function

static const char *check_handler(struct safety_analysis *analysis, struct code_location location) {
    struct node *node;
    const char *failure = explore(analysis, location, &node);
    if (failure)
        return failure;
    analysis->handlers++;
    unsigned traits = node_traits(node);
    bool reports_crashes = traits & TRAIT_ENDS_PROCESS;
    if (((traits & TRAIT_SETJMP) && (traits & TRAIT_LONGJMP) && !reports_crashes) ||
        (analysis->traits.switches_stacks &&
         (traits & (TRAIT_SWITCHES | TRAIT_INDIRECT | TRAIT_LONGJMP))))
        return "a signal handler may switch stacks";
    if (reports_crashes)
        return NULL;
    if ((traits & TRAIT_UNWINDS) ||
        ((traits & TRAIT_CANCELS) && PROCESS_USES(analysis, "pthread_cancel")))
        return "a signal handler may throw, or be cancelled";
    if (traits & TRAIT_WALKS_STACK)
        return "a signal handler walks the stack";
    // Only the target itself can decline a uretprobe on its signal stack; its children cannot.
    if (!analysis->uses_signal_stack ||
        !PROCESS_USES(analysis, "fork", "_Fork", "daemon", "clone", "forkpty"))
        return NULL;
    if (traits & TRAIT_INDIRECT)
        return "a forked child may run any function on a signal stack";
    return node_mark_reachable(node) ? NULL : NO_MEMORY;
}

// A handler is any function whose address is taken by one that sets handlers, or, if that takes
// none, by its callers.
static const char *check_handlers_of(struct safety_analysis *analysis, struct object *object) {
    static const char *const setters[] = {"sigaction", "signal", "__sysv_signal", "sigset", NULL};
    if (is_c_library(object) || !object_uses_any(object, setters))
        return NULL;
    if (!routines_prepare(analysis->routines, object, analysis->deadline_ns))
        return UNFINISHED;
    struct code_index *index = routines_index(analysis->routines, object);
    struct references calls = {0};
    const char *ban = index && code_references_to_names(index, setters, &calls) ? NULL : NO_MEMORY;
    for (size_t i = 0, direct = calls.count; !ban && i < calls.count; i++) {
        const struct extent *setter = object_extent_at(object, calls.items[i].source);
        const struct routine *routine =
            routine_at(analysis->routines, object, calls.items[i].source);
        if (i == MAX_HANDLER_SETTERS)
            ban = "the process has too many signal handlers to examine";
        else if (!routine || (setter && i < direct && !routine->pointers.count &&
                              !code_references_to(index, setter->start, &calls)))
            ban = NO_MEMORY;
        for (size_t j = 0; !ban && j < routine->pointers.count; j++)
            ban =
                check_handler(analysis, (struct code_location){object, routine->pointers.items[j]});
    }
    list_free(&calls);
    return ban;
}

static const char *check_handlers(struct safety_analysis *analysis) {
    analysis->uses_signal_stack = PROCESS_USES(analysis, "sigaltstack");
    // A uretprobe on a signal stack makes the kernel forget those on the thread's own.
    if (analysis->uses_signal_stack && !analysis->kernel.can_decline_uretprobes)
        return "the process has a signal stack, which trampolines survive only from Linux 6.13";
    const char *ban = NULL;
    list_each (loaded, &analysis->space->objects)
        ban = ban ?: check_handlers_of(analysis, loaded->object);
    if (!ban && analysis->uses_signal_stack && !analysis->handlers)
        return "the process has a signal stack, and its handlers were not found";
    return ban;
}

static const char *find_ban(struct safety_analysis *analysis) {
    const struct address_space *space = analysis->space;
    if (analysis->traits.go)
        return "Go walks and moves its stacks";
    if (RETURNS_ARE_EMULATED)
        return "on this processor a probe on ret is as cheap, and cannot harm the target";
    if (space->process.cet_shadow_stack)
        return "the process has a shadow stack";
    if (space->unreadable.count ||
        (space->objects.count && hides_what_it_uses(space->objects.items[0].object)))
        return "the process has code that cannot be examined";
    if (PROCESS_USES(analysis, "pthread_cancel") && PROCESS_USES(analysis, "pthread_setcanceltype"))
        return "a thread may be cancelled at any instruction";
    if (analysis->kernel.seccomp_blocks_uretprobes &&
        (space->process.seccomp || PROCESS_USES(analysis, "prctl", "syscall", "seccomp_load")))
        return "on this kernel a seccomp filter can block the trampoline";
    return check_handlers(analysis);
}

static const char *ban_of(struct safety_analysis *analysis) {
    if (!analysis->has_ban)
        analysis->ban = find_ban(analysis);
    analysis->has_ban = analysis->ban != UNFINISHED;
    return analysis->ban;
}

// ---- Functions

static const char *hazard_of(const struct safety_analysis *analysis, const struct node *node) {
    static const struct {
        unsigned traits;
        const char *reason;
    } hazards[] = {
        {TRAIT_READS_RETURN, "it reads its return address"},
        {TRAIT_SWITCHES | TRAIT_SETJMP | TRAIT_LONGJMP, "it can switch stacks"},
        {TRAIT_UNWINDS, "it can throw, or end its thread"},
        {TRAIT_WALKS_STACK, "it can walk the stack"},
        {TRAIT_INDIRECT, "it can call through a pointer"},
        {TRAIT_UNREADABLE, "it can reach code that could not be examined"},
    };
    for (size_t i = 0; i < COUNT_OF(hazards); i++)
        if (node_traits(node) & hazards[i].traits)
            return hazards[i].reason;
    if ((node_traits(node) & TRAIT_CANCELS) && PROCESS_USES(analysis, "pthread_cancel"))
        return "its thread can be cancelled inside it";
    return node_is_marked(node) ? "it may run on a signal stack" : NULL;
}

struct safety safety_of_function(struct safety_analysis *analysis, struct code_location location) {
    struct node *node;
    const char *hazard = ban_of(analysis) ?: explore(analysis, location, &node) ?: hazard_of(analysis, node);
    return (struct safety){!hazard, hazard ?: "all that it can reach is known"};
}

bool safety_prepare(struct safety_analysis *analysis, struct code_location location,
                    uint64_t deadline_ns) {
    analysis->deadline_ns = deadline_ns;
    const char *reason = safety_of_function(analysis, location).reason;
    analysis->deadline_ns = UINT64_MAX;
    return reason != UNFINISHED;
}

bool safety_main_may_exit_early(struct safety_analysis *analysis) {
    if (!analysis->traits.exits_threads || !analysis->space->objects.count)
        return false;
    struct object *program = analysis->space->objects.items[0].object;
    const struct symbol *symbol = object_symbol_named(program, "main");
    const struct routine *start =
        routine_at(analysis->routines, program, object_facts(program)->entry);
    elf_address address = symbol ? symbol->address : 0;
    // In a stripped program, `main` is the last address that the start-up code passes on.
    if (!address && start && start->pointers.count)
        address = start->pointers.items[start->pointers.count - 1];
    const struct routine *routine =
        address ? routine_at(analysis->routines, program, address) : NULL;
    for (size_t i = 0; routine && i < routine->callees.count; i++) {
        const struct callee *callee = &routine->callees.items[i];
        const struct slot *slot =
            callee->through_slot ? object_slot_at(program, callee->address) : NULL;
        const struct symbol *own =
            callee->through_slot ? NULL : object_symbol_at(program, callee->address);
        const char *name = slot ? slot->symbol : own ? own->raw_name : NULL;
        if (name && (strstr(name, "pthread_exit") || strstr(name, "thrd_exit")))
            return true;
    }
    return false;
}
