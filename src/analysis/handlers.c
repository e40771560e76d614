// A handler's first instruction would be single-stepped, so a probe goes on its first branch, jump
// or call. By then it may have merged with other handlers, and have moved the frame.
#include "analysis/handlers.h"

#include <string.h>

enum { MAX_STEPS = 512, MAX_STEPS_TO_STORE = 48 };

// What is known at an instruction. The frame's home is where each handler finds it.
struct knowledge {
    uint32_t registers; // Those that hold the frame.
    bool is_at_home;    // For a home on the stack.
    bool has_position;
};

struct choice {
    int32_t node;
    struct knowledge known;
    struct watched_opcode watched;
    bool acts[2];
};

struct search {
    struct dispatch dispatch;
    const struct bytecode *bytecode;
    bool avoid_calls, failed;
    struct word_place home;
    bool *foreign; // By node: a handler with another action may lead to it.
    bool *marks;   // Scratch.
    LIST(struct choice) choices;
    size_t steps;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here.
#define each_watched(each, bytecode)                              \
    for (const struct watched_opcode *each = (bytecode)->watched; \
         each < (bytecode)->watched + MAX_WATCHED_OPCODES && each->action; each++)
// NOLINTEND(bugprone-macro-parentheses)

static const struct dispatch_node *node_of(const struct search *search, int32_t node) {
    return &search->dispatch.nodes.items[node];
}

// ---- Following the frame

static bool is_same_place(struct word_place a, struct word_place b) {
    return a.base == b.base && a.in_memory == b.in_memory && a.offset == b.offset;
}

static struct knowledge known_at_start(struct word_place home) {
    return (struct knowledge){home.in_memory ? 0 : 1U << home.base, home.in_memory, false};
}

static struct knowledge known_after(const struct search *search, struct word_place home,
                                    const struct instruction *at, struct knowledge known) {
    struct object *object = search->dispatch.object;
    struct transfer transfers[MAX_TRANSFERS];
    size_t count = instruction_transfers(object, at, transfers);
    uint32_t copies = 0;
    for (size_t i = 0; i < count; i++) {
        struct word_place from = transfers[i].from, to = transfers[i].to;
        bool moves_frame = from.in_memory ? known.is_at_home && is_same_place(from, home)
                                          : known.registers >> from.base & 1;
        copies |= moves_frame && !to.in_memory ? 1U << to.base : 0;
        known.has_position |= to.in_memory && to.offset == search->bytecode->position &&
                              (known.registers >> to.base & 1);
    }
    uint32_t written = flow_is_call(at->flow) ? ~registers_kept_by_calls()
                                              : instruction_effects(object, at->address).written;
    known.registers = (known.registers & ~written) | copies;
    known.is_at_home &= !(written >> home.base & 1) && !instruction_may_overwrite(object, at, home);
    return known;
}

static bool stores_position(const struct search *search, struct word_place home, int32_t node) {
    struct knowledge known = known_at_start(home);
    for (int step = 0; step < MAX_STEPS_TO_STORE && node != NO_NODE && !known.has_position;
         step++) {
        known = known_after(search, home, &node_of(search, node)->instruction, known);
        node = node_of(search, node)->ways[0];
    }
    return known.has_position;
}

static bool is_home(const struct search *search, struct word_place home) {
    each_watched(watched, search->bytecode) {
        if (!watched->needs_no_frame &&
            !stores_position(search, home, search->dispatch.handlers[watched->opcode]))
            return false;
    }
    return true;
}

// It is the one place through which every handler stores its position. That is among the registers
// and the words of the stack that the first handler uses.
static bool find_home(struct search *search) {
    int32_t node = search->dispatch.handlers[search->bytecode->watched[0].opcode];
    for (int step = 0; step < MAX_STEPS_TO_STORE && node != NO_NODE; step++) {
        struct transfer transfers[MAX_TRANSFERS];
        size_t count = instruction_transfers(search->dispatch.object,
                                             &node_of(search, node)->instruction, transfers);
        for (size_t i = 0; i < count; i++) {
            struct word_place to = transfers[i].to;
            search->home = to.in_memory ? (struct word_place){.base = to.base} : transfers[i].from;
            if ((!search->home.in_memory || is_stack_register(search->home.base)) &&
                is_home(search, search->home))
                return true;
        }
        node = node_of(search, node)->ways[0];
    }
    return false;
}

// ---- Who leads where

static void mark(struct search *search, int32_t from, bool *marks) {
    search->failed |= !dispatch_mark(&search->dispatch, from, marks);
}

// Coming to a handler's start is running its opcode. Code that no handler is seen to lead to, as
// the cases of a switch, may belong to any.
static void find_foreign(struct search *search, uint8_t action) {
    const struct dispatch *dispatch = &search->dispatch;
    memset(search->foreign, false, dispatch->nodes.count);
    memset(search->marks, false, dispatch->nodes.count);
    each_watched(watched, search->bytecode) {
        if (watched->action == action)
            search->foreign[dispatch->handlers[watched->opcode]] = true;
    }
    mark(search, dispatch->entry, search->foreign);
    for (size_t opcode = 0; opcode < OPCODES; opcode++) {
        mark(search, dispatch->handlers[opcode], search->foreign);
        mark(search, dispatch->handlers[opcode], search->marks);
    }
    for (int32_t node = 0; (size_t)node < dispatch->nodes.count; node++)
        if (!search->marks[node] && !node_of(search, node)->instruction.is_padding)
            mark(search, node, search->foreign);
    each_watched(watched, search->bytecode) {
        if (watched->action == action)
            search->foreign[dispatch->handlers[watched->opcode]] = false;
    }
}

static bool leads_to_choice(struct search *search, int32_t from, uint8_t action) {
    memset(search->marks, false, search->dispatch.nodes.count);
    mark(search, from, search->marks);
    list_each (choice, &search->choices)
        if (choice->watched.action == action && search->marks[choice->node])
            return true;
    return false;
}

// ---- Choosing

static bool knows_enough(const struct choice *choice) {
    const struct knowledge *known = &choice->known;
    return (known->registers || known->is_at_home || choice->watched.needs_no_frame) &&
           (known->has_position || !choice->watched.needs_position);
}

static bool can_probe(const struct search *search, const struct choice *choice) {
    const struct instruction *at = &node_of(search, choice->node)->instruction;
    return at->trap != TRAP_REFUSED && !(search->avoid_calls && flow_is_call(at->flow)) &&
           knows_enough(choice);
}

static bool choose(struct search *search, struct choice choice) {
    search->failed |= !list_push(&search->choices, choice);
    return true;
}

// Only what holds on both ways to a probe can be relied on there.
static bool share(struct choice *earlier, const struct choice *choice) {
    earlier->known.registers &= choice->known.registers;
    earlier->known.is_at_home &= choice->known.is_at_home;
    earlier->known.has_position &= choice->known.has_position;
    return earlier->watched.action == choice->watched.action && knows_enough(earlier);
}

// Sees to it that every way on from `here` passes one probe. A way that leads to an earlier choice
// gets none before that.
// NOLINTNEXTLINE(misc-no-recursion): MAX_STEPS bounds the depth.
static bool cover(struct search *search, struct choice here) {
    struct choice stepped = {.node = NO_NODE};
    while (here.node != NO_NODE && search->steps++ < MAX_STEPS) {
        list_each (earlier, &search->choices)
            if (earlier->node == here.node)
                return share(earlier, &here);
        if (search->foreign[here.node])
            break;
        const struct dispatch_node *node = node_of(search, here.node);
        bool branches = node->ways[1] != NO_NODE, is_fit = can_probe(search, &here);
        for (int way = 0; way < 2; way++)
            here.acts[way] = is_fit && (!way || branches) &&
                             !leads_to_choice(search, node->ways[way], here.watched.action);
        bool is_chosen = node->instruction.trap == TRAP_EMULATED && (here.acts[0] || here.acts[1]);
        if (is_chosen)
            choose(search, here);
        else if (here.acts[0] && !branches && stepped.node == NO_NODE)
            stepped = here;
        if (branches && !is_chosen && stepped.node != NO_NODE)
            break;

        struct choice next = here;
        next.known = known_after(search, search->home, &node->instruction, here.known);
        next.node = node->ways[1];
        if (branches && !(is_chosen && here.acts[1]) && !cover(search, next))
            return false;
        if (is_chosen && here.acts[0])
            return true;
        next.node = node->ways[0];
        here = next;
    }
    return stepped.node != NO_NODE && choose(search, stepped);
}

static bool is_passed_once(struct search *search, const struct choice *choice) {
    for (int way = 0; way < 2; way++)
        if (choice->acts[way] && leads_to_choice(search, node_of(search, choice->node)->ways[way],
                                                 choice->watched.action))
            return false;
    return true;
}

static const char *choose_all(struct search *search) {
    const struct dispatch *dispatch = &search->dispatch;
    each_watched(watched, search->bytecode) {
        int32_t handler = dispatch->handlers[watched->opcode];
        if (handler == NO_NODE || handler == dispatch->handlers[search->bytecode->unused.first])
            return "its opcodes are not those of its version";
    }
    if (!find_home(search))
        return "its opcode handlers do not show where they keep the frame";
    each_watched(watched, search->bytecode) {
        find_foreign(search, watched->action);
        search->steps = 0;
        if (!cover(search, (struct choice){dispatch->handlers[watched->opcode],
                                           known_at_start(search->home),
                                           *watched,
                                           {false}}))
            return "one of its opcode handlers has no instruction of its own that can take a probe";
    }
    list_each (choice, &search->choices)
        if (!is_passed_once(search, choice))
            return "its opcode handlers run into each other, so that a call would count twice";
    return NULL;
}

static struct handler_point point_of(const struct search *search, const struct choice *choice) {
    uint32_t registers = choice->known.registers;
    struct word_place frame =
        registers ? (struct word_place){.base = (uint8_t)__builtin_ctz(registers)} : search->home;
    return (struct handler_point){node_of(search, choice->node)->instruction,
                                  operand_of_place(frame),
                                  choice->watched.action,
                                  {choice->acts[0], choice->acts[1]}};
}

bool handlers_place(struct code_index *index, elf_address loop, const struct bytecode *bytecode,
                    bool avoid_calls, struct handler_points *points, const char **flaw) {
    struct search search = {.bytecode = bytecode, .avoid_calls = avoid_calls};
    search.failed = !dispatch_read(index, loop, bytecode->unused, &search.dispatch);
    search.foreign = calloc(search.dispatch.nodes.count + 1, sizeof(bool));
    search.marks = calloc(search.dispatch.nodes.count + 1, sizeof(bool));
    search.failed |= !search.foreign || !search.marks;
    *flaw = search.dispatch.flaw;
    if (!search.failed && !*flaw)
        *flaw = choose_all(&search);
    list_each (choice, &search.choices)
        search.failed |= !*flaw && !list_push(points, point_of(&search, choice));
    free(search.foreign);
    free(search.marks);
    list_free(&search.choices);
    list_free(&search.dispatch.nodes);
    return !search.failed;
}
