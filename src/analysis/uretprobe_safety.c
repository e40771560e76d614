#include "analysis/uretprobe_safety.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "analysis/call_graph.h"
#include "binary/linking.h"

enum {
    // A long cycle through much of a program rarely goes deep; if it does, the kernel's limit is
    // met, the calls past it are reported, and the function is moved to probes on its exits.
    SHORT_CYCLE = 3,
    SMALL_CYCLE = 48,
    THIN_FUNCTIONS = 8,
    MANY_CALLERS = 8,
    MAX_NEAR = 1024,
    MAX_HANDLER_SETTERS = 256,
};

struct safety_analysis {
    uint64_t serial;
    struct routines *routines;
    const struct address_space *space;
    struct kernel_facts kernel;
    struct process_traits traits;
    struct call_graph *graph, *whole_graph; // The second only while handlers are being checked.
    uint64_t deadline_ns;                   // Only safety_prepare() has one.
    bool has_ban;
    const char *ban; // Why nothing in the process may have a uretprobe, or NULL.
    size_t handlers;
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
        analysis->graph = call_graph_new(routines, space, analysis->traits.not_plain[0]);
    if (analysis->graph)
        return analysis;
    free(analysis);
    return NULL;
}

void safety_free(struct safety_analysis *analysis) {
    if (!analysis)
        return;
    call_graph_free(analysis->graph);
    call_graph_free(analysis->whole_graph);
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

static bool jumps_both_ways(unsigned traits) {
    return (traits & TRAIT_SETJMP) && (traits & TRAIT_LONGJMP);
}

// ---- Signal handlers, which can run on top of any function

static const char *const NO_MEMORY = "there was no memory to examine it";
static const char *const UNFINISHED = "there was no time to examine it";

// NULL, or one of the two above.
static const char *explore(const struct safety_analysis *analysis, struct call_graph *graph,
                           struct code_location location, struct node **node) {
    int status = call_graph_explore(graph, location, analysis->deadline_ns, node);
    return status == -EAGAIN ? UNFINISHED : status < 0 ? NO_MEMORY : NULL;
}

static const char *check_handler(struct safety_analysis *analysis, struct call_graph *graph,
                                 struct code_location location) {
    struct node *node;
    const char *failure = explore(analysis, graph, location, &node);
    if (failure)
        return failure;
    analysis->handlers++;
    unsigned own = node_neighbourhood(graph, node, 0, MAX_NEAR).traits;
    unsigned near = node_neighbourhood(graph, node, 1, MAX_NEAR).traits;
    if (jumps_both_ways(near) ||
        (analysis->traits.switches_stacks &&
         ((node_traits(node) & TRAIT_SWITCHES) || jumps_both_ways(node_traits(node)))))
        return "a signal handler may switch stacks";
    if (near & TRAIT_UNWINDS && analysis->traits.not_plain[0])
        return "a signal handler may throw";
    if (own & TRAIT_WALKS_STACK && !(near & TRAIT_ENDS_PROCESS))
        return "a signal handler walks the stack";
    // Only the target itself can decline a uretprobe on its signal stack; its children cannot.
    if (analysis->traits.uses_signal_stack && analysis->traits.forks &&
        (node_traits(node) & TRAIT_INDIRECT))
        return "a forked child may run any function on a signal stack";
    return !analysis->traits.uses_signal_stack || node_mark_reachable(node) ? NULL : NO_MEMORY;
}

// A handler is taken to be any function whose address is taken by one that sets handlers, or, if
// that takes none, by its callers.
static const char *check_handlers_of(struct safety_analysis *analysis, struct call_graph *graph,
                                     struct object *object) {
    if (!routines_prepare(analysis->routines, object, analysis->deadline_ns))
        return UNFINISHED;
    struct code_index *index = routines_index(analysis->routines, object);
    static const char *const setters[] = {"sigaction", "signal", "__sysv_signal", "sigset", NULL};
    struct references calls = {0};
    const char *ban = index && code_references_to_names(index, setters, &calls) ? NULL : NO_MEMORY;
    size_t direct = calls.count;
    for (size_t i = 0; !ban && i < calls.count && i < MAX_HANDLER_SETTERS; i++) {
        const struct extent *setter = object_extent_at(object, calls.items[i].source);
        const struct routine *routine =
            routine_at(analysis->routines, object, calls.items[i].source);
        if (!routine || (setter && i < direct && !routine->pointers.count &&
                         !code_references_to(index, setter->start, &calls)))
            ban = NO_MEMORY;
        for (size_t j = 0; !ban && j < routine->pointers.count; j++)
            ban = check_handler(analysis, graph,
                                (struct code_location){object, routine->pointers.items[j]});
    }
    list_free(&calls);
    return ban;
}

static const char *check_handlers(struct safety_analysis *analysis) {
    const struct process_traits *traits = &analysis->traits;
    // A uretprobe on a signal stack makes the kernel forget those on the thread's own.
    if (traits->uses_signal_stack && !analysis->kernel.can_decline_uretprobes)
        return "the process has a signal stack, which trampolines survive only from Linux 6.13";
    if (!traits->sets_handlers)
        return NULL;
    // These questions need whole paths, which the graph of a process that is not plain lacks. What
    // it does have is all that a closed function needs: whether a handler may call it.
    if (traits->not_plain[0] && !analysis->whole_graph &&
        !(analysis->whole_graph = call_graph_new(analysis->routines, analysis->space, false)))
        return NO_MEMORY;
    struct call_graph *graph = analysis->whole_graph ? analysis->whole_graph : analysis->graph;
    const char *ban = NULL;
    list_each (loaded, &analysis->space->objects)
        if (!ban && !is_system_library(loaded->object))
            ban = check_handlers_of(analysis, graph, loaded->object);
    if (ban == UNFINISHED)
        return ban;
    analysis->whole_graph = NULL;
    if (graph != analysis->graph && analysis->handlers && traits->uses_signal_stack) {
        call_graph_free(analysis->graph);
        analysis->graph = graph;
    } else if (graph != analysis->graph) {
        call_graph_free(graph);
    }
    if (!ban && traits->uses_signal_stack && !analysis->handlers)
        return "the process has a signal stack, and its handlers were not found";
    return ban;
}

static const char *find_ban(struct safety_analysis *analysis) {
    const struct process *process = &analysis->space->process;
    if (analysis->traits.go)
        return "Go walks and moves its stacks";
    if (process->cet_shadow_stack)
        return "the process has a shadow stack";
    // In plain C, the unwinder can stop at a uretprobe and still reach the clean-up handlers.
    if (analysis->traits.cancels_threads && analysis->traits.sets_cancel_type &&
        analysis->traits.not_plain[0])
        return "a thread may be cancelled at any instruction";
    if (analysis->kernel.seccomp_blocks_uretprobes &&
        (process->seccomp || analysis->traits.may_use_seccomp))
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

static const char *hazard_of(const struct safety_analysis *analysis, unsigned traits) {
    if (traits & TRAIT_READS_RETURN)
        return "it reads its return address";
    if (traits & TRAIT_SWITCHES)
        return "it can switch stacks";
    if (jumps_both_ways(traits))
        return "it can switch stacks by setjmp and longjmp";
    if (traits & TRAIT_UNWINDS)
        return "it can throw, or end its thread";
    if (traits & TRAIT_CANCELS && analysis->traits.cancels_threads)
        return "its thread can be cancelled inside it";
    if (traits & TRAIT_WALKS_STACK)
        return "it can walk the stack";
    if (traits & TRAIT_LOADS_CODE)
        return "it can load a library";
    return traits & TRAIT_UNREADABLE ? "it can reach code that does not decode" : NULL;
}

bool is_widely_used(struct routines *routines, struct code_location location) {
    struct code_index *index = routines_index(routines, location.object);
    const struct symbol *symbol = object_symbol_at(location.object, location.address);
    struct references references = {0};
    bool wide = index && code_references_to(index, location.address, &references) &&
                (!symbol || !symbol->exported ||
                 code_references_to_import(index, symbol->raw_name, &references)) &&
                references.count >= MANY_CALLERS;
    list_free(&references);
    return wide;
}

// A thin wrapper around an indirect call often calls a plug-in, which may throw. In a widely used
// function the pointer is more likely an allocator or a comparison; and a kernel that can decline a
// uretprobe does so once new code is loaded.
static bool is_utility(struct safety_analysis *analysis, struct code_location location) {
    return analysis->kernel.can_decline_uretprobes && !analysis->traits.points_at_return_reader &&
           is_widely_used(analysis->routines, location);
}

struct safety safety_of_function(struct safety_analysis *analysis, struct code_location location) {
    if (ban_of(analysis))
        return (struct safety){VERDICT_UNSAFE, analysis->ban};
    struct call_graph *graph = analysis->graph;
    struct node *node;
    const char *hazard = explore(analysis, graph, location, &node);
    if (hazard || (hazard = hazard_of(analysis, node_traits(node))))
        return (struct safety){VERDICT_UNSAFE, hazard};
    bool closed = !(node_traits(node) & (TRAIT_INDIRECT | TRAIT_OPAQUE));
    if (!closed && analysis->traits.not_plain[0])
        return (struct safety){VERDICT_UNSAFE, analysis->traits.not_plain};
    if (node_is_marked(node))
        return (struct safety){VERDICT_UNSAFE, "it may run on a signal stack"};
    struct neighbourhood small = node_neighbourhood(graph, node, SMALL_CYCLE, SMALL_CYCLE);
    if (small.recursive ||
        (!small.whole && node_neighbourhood(graph, node, SHORT_CYCLE - 1, MAX_NEAR).recursive))
        return (struct safety){VERDICT_UNSAFE, "it is recursive"};
    if (closed)
        return (struct safety){VERDICT_CLOSED, "all that it can reach is known"};
    bool thin = small.whole && small.functions <= THIN_FUNCTIONS;
    if ((thin ? small : node_neighbourhood(graph, node, 0, MAX_NEAR)).traits & TRAIT_INDIRECT &&
        !is_utility(analysis, location))
        return (struct safety){VERDICT_DOUBTFUL, "it calls through a pointer"};
    return (struct safety){VERDICT_PLAIN, "the process is plain C"};
}

bool safety_prepare(struct safety_analysis *analysis, struct code_location location,
                    uint64_t deadline_ns) {
    analysis->deadline_ns = deadline_ns;
    struct node *node;
    const char *ban = ban_of(analysis);
    if (!ban && location.object)
        ban = explore(analysis, analysis->graph, location, &node);
    analysis->deadline_ns = UINT64_MAX;
    return ban != UNFINISHED;
}

struct safety safety_of_unknown_function(struct safety_analysis *analysis) {
    if (ban_of(analysis) || analysis->traits.not_plain[0])
        return (struct safety){VERDICT_UNSAFE,
                               analysis->ban ? analysis->ban : analysis->traits.not_plain};
    if (analysis->traits.points_at_return_reader)
        return (struct safety){VERDICT_UNSAFE,
                               "a pointer may lead to code that reads its return address"};
    return (struct safety){VERDICT_DOUBTFUL, "it jumps through a pointer"};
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
