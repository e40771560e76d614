#include "analysis/uretprobe_safety.h"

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

struct judge {
    struct routines *routines;
    const struct image *image;
    struct kernel_facts kernel;
    struct survey survey;
    struct call_graph *graph;
    bool has_ban;
    const char *ban; // Why nothing in the process may be hooked; NULL if something may.
    size_t handlers;
};

struct judge *judge_new(struct routines *routines, const struct image *image,
                        struct kernel_facts kernel) {
    struct judge *judge = calloc(1, sizeof *judge);
    if (!judge)
        return NULL;
    *judge = (struct judge){.routines = routines, .image = image, .kernel = kernel};
    if (survey_process(routines, image, &judge->survey))
        judge->graph = call_graph_new(routines, image, judge->survey.not_plain[0]);
    if (judge->graph)
        return judge;
    free(judge);
    return NULL;
}

void judge_free(struct judge *judge) {
    if (judge)
        call_graph_free(judge->graph);
    free(judge);
}

const struct image *judge_image(const struct judge *judge) {
    return judge->image;
}

const struct survey *judge_survey(const struct judge *judge) {
    return &judge->survey;
}

static bool jumps_both_ways(unsigned traits) {
    return (traits & TRAIT_SETJMP) && (traits & TRAIT_LONGJMP);
}

// ---- Signal handlers, which can run on top of any function

static const char *const NO_MEMORY = "there was no memory to examine it";

static const char *judge_handler(struct judge *judge, struct call_graph *graph,
                                 struct place place) {
    struct node *node = call_graph_explore(graph, place);
    if (!node)
        return NO_MEMORY;
    judge->handlers++;
    unsigned own = node_neighbourhood(graph, node, 0, MAX_NEAR).traits;
    unsigned near = node_neighbourhood(graph, node, 1, MAX_NEAR).traits;
    if (jumps_both_ways(near) ||
        (judge->survey.switches_stacks &&
         ((node_traits(node) & TRAIT_SWITCHES) || jumps_both_ways(node_traits(node)))))
        return "a signal handler may switch stacks";
    if (near & TRAIT_UNWINDS && judge->survey.not_plain[0])
        return "a signal handler may throw";
    if (own & TRAIT_WALKS_STACK && !(near & TRAIT_ENDS_PROCESS))
        return "a signal handler walks the stack";
    // Only the target itself can decline a hook on its signal stack; its children cannot.
    if (judge->survey.uses_signal_stack && judge->survey.forks &&
        (node_traits(node) & TRAIT_INDIRECT))
        return "a forked child may run any function on a signal stack";
    return !judge->survey.uses_signal_stack || node_mark_reachable(node) ? NULL : NO_MEMORY;
}

// A handler is taken to be any function whose address is taken by one that sets handlers, or, if
// that takes none, by its callers.
static const char *judge_handlers_of(struct judge *judge, struct call_graph *graph,
                                     struct object *object) {
    struct code_index *index = code_index_of(routines_indexes(judge->routines), object);
    static const char *const setters[] = {"sigaction", "signal", "__sysv_signal", "sigset", NULL};
    struct references calls = {0};
    const char *ban = index && code_references_to_names(index, setters, &calls) ? NULL : NO_MEMORY;
    size_t direct = calls.count;
    for (size_t i = 0; !ban && i < calls.count && i < MAX_HANDLER_SETTERS; i++) {
        const struct extent *setter = object_extent_at(object, calls.items[i].source);
        const struct routine *routine = routine_at(judge->routines, object, calls.items[i].source);
        if (!routine || (setter && i < direct && !routine->pointers.count &&
                         !code_references_to(index, setter->start, &calls)))
            ban = NO_MEMORY;
        for (size_t j = 0; !ban && j < routine->pointers.count; j++)
            ban = judge_handler(judge, graph, (struct place){object, routine->pointers.items[j]});
    }
    list_free(&calls);
    return ban;
}

static const char *judge_handlers(struct judge *judge) {
    const struct survey *survey = &judge->survey;
    // A hook on a signal stack makes the kernel forget the hooks on the thread's own.
    if (survey->uses_signal_stack && !judge->kernel.can_decline_hooks)
        return "the process has a signal stack, which trampolines survive only from Linux 6.13";
    if (!survey->sets_handlers)
        return NULL;
    // These questions need whole paths, which the graph of a process that is not plain lacks. What
    // it does have is all that a closed function needs: whether a handler may call it.
    struct call_graph *graph = judge->graph;
    if (survey->not_plain[0] && !(graph = call_graph_new(judge->routines, judge->image, false)))
        return NO_MEMORY;
    const char *ban = NULL;
    list_each (loaded, &judge->image->objects)
        if (!ban && !is_system_library(loaded->object))
            ban = judge_handlers_of(judge, graph, loaded->object);
    if (graph != judge->graph && judge->handlers && survey->uses_signal_stack) {
        call_graph_free(judge->graph);
        judge->graph = graph;
    } else if (graph != judge->graph) {
        call_graph_free(graph);
    }
    if (!ban && survey->uses_signal_stack && !judge->handlers)
        return "the process has a signal stack, and its handlers were not found";
    return ban;
}

static const char *find_ban(struct judge *judge) {
    const struct process *process = &judge->image->process;
    if (judge->survey.go)
        return "Go walks and moves its stacks";
    if (process->shadow_stack)
        return "the process has a shadow stack";
    // In plain C, the unwinder can stop at a hook and still reach the clean-up handlers.
    if (judge->survey.cancels_threads && judge->survey.sets_cancel_type &&
        judge->survey.not_plain[0])
        return "a thread may be cancelled at any instruction";
    if (judge->kernel.seccomp_blocks_trampoline &&
        (process->seccomp || judge->survey.may_use_seccomp))
        return "on this kernel a seccomp filter can block the trampoline";
    return judge_handlers(judge);
}

static const char *ban_of(struct judge *judge) {
    if (!judge->has_ban)
        judge->ban = find_ban(judge);
    judge->has_ban = true;
    return judge->ban;
}

// ---- Functions

static const char *hazard_of(const struct judge *judge, unsigned traits) {
    if (traits & TRAIT_READS_RETURN)
        return "it reads its return address";
    if (traits & TRAIT_SWITCHES)
        return "it can switch stacks";
    if (jumps_both_ways(traits))
        return "it can switch stacks by setjmp and longjmp";
    if (traits & TRAIT_UNWINDS)
        return "it can throw, or end its thread";
    if (traits & TRAIT_CANCELS && judge->survey.cancels_threads)
        return "its thread can be cancelled inside it";
    if (traits & TRAIT_WALKS_STACK)
        return "it can walk the stack";
    if (traits & TRAIT_LOADS_CODE)
        return "it can load a library";
    return traits & TRAIT_UNREADABLE ? "it can reach code that does not decode" : NULL;
}

bool is_widely_used(struct routines *routines, struct place place) {
    struct code_index *index = code_index_of(routines_indexes(routines), place.object);
    const struct symbol *symbol = object_symbol_at(place.object, place.address);
    struct references references = {0};
    bool wide = index && code_references_to(index, place.address, &references) &&
                (!symbol || !symbol->exported ||
                 code_references_to_import(index, symbol->raw_name, &references)) &&
                references.count >= MANY_CALLERS;
    list_free(&references);
    return wide;
}

// A wrapper around a pointer is where a plug-in is called. A utility's pointer is an allocator or
// a comparison, and where hooks can be declined, new code is noticed in time anyway.
static bool is_utility(struct judge *judge, struct place place) {
    return judge->kernel.can_decline_hooks && !judge->survey.points_at_return_reader &&
           is_widely_used(judge->routines, place);
}

struct ruling judge_function(struct judge *judge, struct place place) {
    if (ban_of(judge))
        return (struct ruling){VERDICT_UNSAFE, judge->ban};
    struct call_graph *graph = judge->graph;
    struct node *node = call_graph_explore(graph, place);
    const char *hazard = node ? hazard_of(judge, node_traits(node)) : NO_MEMORY;
    if (hazard)
        return (struct ruling){VERDICT_UNSAFE, hazard};
    bool closed = !(node_traits(node) & (TRAIT_INDIRECT | TRAIT_OPAQUE));
    if (!closed && judge->survey.not_plain[0])
        return (struct ruling){VERDICT_UNSAFE, judge->survey.not_plain};
    if (node_is_marked(node))
        return (struct ruling){VERDICT_UNSAFE, "it may run on a signal stack"};
    struct neighbourhood small = node_neighbourhood(graph, node, SMALL_CYCLE, SMALL_CYCLE);
    if (small.recursive ||
        (!small.whole && node_neighbourhood(graph, node, SHORT_CYCLE - 1, MAX_NEAR).recursive))
        return (struct ruling){VERDICT_UNSAFE, "it is recursive"};
    if (closed)
        return (struct ruling){VERDICT_CLOSED, "all that it can reach is known"};
    bool thin = small.whole && small.functions <= THIN_FUNCTIONS;
    if ((thin ? small : node_neighbourhood(graph, node, 0, MAX_NEAR)).traits & TRAIT_INDIRECT &&
        !is_utility(judge, place))
        return (struct ruling){VERDICT_DOUBTFUL, "it calls through a pointer"};
    return (struct ruling){VERDICT_PLAIN, "the process is plain C"};
}

struct ruling judge_unknown_function(struct judge *judge) {
    if (ban_of(judge) || judge->survey.not_plain[0])
        return (struct ruling){VERDICT_UNSAFE, judge->ban ? judge->ban : judge->survey.not_plain};
    if (judge->survey.points_at_return_reader)
        return (struct ruling){VERDICT_UNSAFE,
                               "a pointer may lead to code that reads its return address"};
    return (struct ruling){VERDICT_DOUBTFUL, "it jumps through a pointer"};
}

bool judge_main_may_exit_early(struct judge *judge) {
    if (!judge->survey.exits_threads || !judge->image->objects.count)
        return false;
    struct object *program = judge->image->objects.items[0].object;
    const struct symbol *symbol = object_symbol_named(program, "main");
    const struct routine *start =
        routine_at(judge->routines, program, object_facts(program)->entry);
    elf_address address = symbol ? symbol->address : 0;
    // In a stripped program, `main` is the last address that the start-up code passes on.
    if (!address && start && start->pointers.count)
        address = start->pointers.items[start->pointers.count - 1];
    const struct routine *routine = address ? routine_at(judge->routines, program, address) : NULL;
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
