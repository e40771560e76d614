// The ways between a body's steps.
#include "analysis/body_edges.h"

#include "analysis/jumps.h"
#include "base/counter.h"

#include <string.h>

enum { SHORT_JUMP_REACH = 130, MAX_PADDING = 64 };

static int compare_steps(const void *left, const void *right) {
    elf_address a = ((const struct step *)left)->instruction.address;
    elf_address b = ((const struct step *)right)->instruction.address;
    return ORDER_OF(a, b);
}

int32_t body_step_at(const struct body *body, elf_address address) {
    struct step key = {.instruction.address = address};
    const struct step *step =
        body->steps.count
            ? bsearch(&key, body->steps.items, body->steps.count, sizeof key, compare_steps)
            : NULL;
    return step ? (int32_t)(step - body->steps.items) : NO_STEP;
}

int32_t body_step_after(const struct body *body, int32_t step) {
    const struct instruction *instruction = &body->steps.items[step].instruction;
    bool adjoins = (size_t)step + 1 < body->steps.count &&
                   body->steps.items[step + 1].instruction.address == instruction_end(instruction);
    return adjoins && flow_continues(instruction->flow) ? step + 1 : NO_STEP;
}

int32_t body_step_before(const struct body *body, int32_t step) {
    return step > 0 && body_step_after(body, step - 1) == step ? step - 1 : NO_STEP;
}

bool instruction_is_padding(struct object *object, const struct instruction *instruction) {
    size_t available = 0;
    const uint8_t *bytes = object_bytes(object, instruction->address, &available);
    return bytes && instruction->flow == FLOW_NEXT && instruction->operation == OP_OTHER &&
           !instruction->has_memory && !instruction->has_immediate &&
           (bytes[0] == 0xcc || bytes[instruction->length - 1] == 0x90 ||
            memmem(bytes, instruction->length, "\x0f\x1f", 2));
}

// What looks like padding is no step, but control that enters there runs on into one.
bool body_may_restart_at(const struct body *body, const struct step *step) {
    enum flow flow = step->instruction.flow;
    return step->jumps_to == body->entry ||
           (body->entry_in_table && (flow == FLOW_JUMP_INDIRECT || flow == FLOW_JUMP_TABLE) &&
            !step->leaves && !has_open_frame(body->object, step->instruction.address));
}

bool body_loops_to_entry(const struct body *body) {
    list_each (step, &body->steps)
        if (body_may_restart_at(body, step))
            return true;
    return false;
}

static void mark_entered(struct body *body, elf_address address) {
    int32_t step = body_step_at(body, address);
    struct instruction padding;
    for (int i = 0;
         step == NO_STEP && i < MAX_PADDING && code_decode(body->object, address, &padding) &&
         instruction_is_padding(body->object, &padding);
         i++) {
        address = instruction_end(&padding);
        step = body_step_at(body, address);
    }
    if (step != NO_STEP)
        body->steps.items[step].entered_otherwise = true;
}

// A jump past a prefix makes two instructions share bytes. A breakpoint on one would change the
// other.
static void mark_overlaps(struct body *body) {
    for (size_t i = 1; i < body->steps.count; i++) {
        struct instruction *outer = &body->steps.items[i - 1].instruction,
                           *inner = &body->steps.items[i].instruction;
        if (inner->address >= instruction_end(outer))
            continue;
        inner->trap = TRAP_REFUSED;
        mark_entered(body, instruction_end(outer));
    }
}

// The index knows only jumps with long distances, so the neighbours are decoded for short ones.
static void mark_short_jumps_from(struct body *body, elf_address address) {
    const struct extent *extent = object_extent_at(body->object, address);
    if (!extent || body_step_at(body, extent->start) != NO_STEP)
        return;
    struct instruction instruction;
    for (elf_address at = extent->start;
         at < extent->end && code_decode(body->object, at, &instruction);
         at = instruction_end(&instruction))
        if (flow_jumps_directly(instruction.flow))
            mark_entered(body, instruction.target);
}

// Only the bytes of a short jump into the extent make a neighbour worth decoding.
static void mark_short_jumps(struct body *body, struct extent own, elf_address from,
                             elf_address to) {
    const struct extent *decoded = NULL;
    for (elf_address at = from; at < to; at++) {
        size_t available = 0;
        const uint8_t *bytes = object_bytes(body->object, at, &available);
        if (!bytes || available < 2 || (bytes[0] != 0xeb && bytes[0] >> 4 != 7))
            continue;
        elf_address target = at + 2 + (uint64_t)(int64_t)(int8_t)bytes[1];
        if (target <= own.start || target >= own.end || body_step_at(body, target) == NO_STEP ||
            decoded == object_extent_at(body->object, at))
            continue;
        decoded = object_extent_at(body->object, at);
        mark_short_jumps_from(body, at);
    }
}

static bool mark_foreign_entries(struct code_index *index, struct body *body) {
    struct references references = {0};
    bool enough_memory = true;
    list_each (step, &body->steps) {
        if (!code_is_entered_at(index, step->instruction.address))
            continue;
        // Jumps between the body's own parts are known already.
        references.count = 0;
        enough_memory &= code_references_to(index, step->instruction.address, &references);
        step->entered_otherwise |= !references.count;
        list_each (reference, &references)
            step->entered_otherwise |= reference->kind != REFERENCE_JUMP ||
                                       body_step_at(body, reference->source) == NO_STEP;
    }
    list_free(&references);
    const struct extent *own =
        object_extent_at(body->object, body->steps.items[body->entry].instruction.address);
    if (own) {
        mark_short_jumps(body, *own,
                         own->start > SHORT_JUMP_REACH ? own->start - SHORT_JUMP_REACH : 0,
                         own->start);
        mark_short_jumps(body, *own, own->end, own->end + SHORT_JUMP_REACH);
    }
    return enough_memory;
}

// Tarjan's strongly connected components, without recursion. One extra node stands for "wherever a
// computed jump may go".
struct loop_search {
    struct body *body;
    int32_t computed;
    struct node {
        int32_t order, low, caller, below, edges_seen;
        bool on_stack;
    } * nodes;
    int32_t visited, top;
};

static int32_t next_edge(const struct loop_search *search, int32_t from) {
    const struct body *body = search->body;
    int32_t *seen = &search->nodes[from].edges_seen;
    if (from == search->computed) {
        while (*seen < from &&
               (!body->steps.items[*seen].entered_otherwise || *seen == body->entry))
            ++*seen;
        return *seen < from ? (*seen)++ : NO_STEP;
    }
    const struct step *step = &body->steps.items[from];
    bool computes =
        step->instruction.flow == FLOW_JUMP_INDIRECT || step->instruction.flow == FLOW_JUMP_TABLE;
    int32_t edges[] = {body_step_after(body, from), computes ? search->computed : step->jumps_to};
    while (*seen < 2)
        if (edges[(*seen)++] != NO_STEP)
            return edges[*seen - 1];
    return NO_STEP;
}

static void begin_node(struct loop_search *search, int32_t index, int32_t caller) {
    search->visited++;
    search->nodes[index] =
        (struct node){search->visited, search->visited, caller, search->top, 0, true};
    search->top = index;
}

static void end_component(struct loop_search *search, int32_t root) {
    bool is_loop = search->top != root;
    for (int32_t index = NO_STEP; index != root;) {
        index = search->top;
        search->top = search->nodes[index].below;
        search->nodes[index].on_stack = false;
        if (index != search->computed)
            search->body->steps.items[index].in_loop = is_loop;
    }
}

static void search_from(struct loop_search *search, int32_t at) {
    struct node *nodes = search->nodes;
    begin_node(search, at, NO_STEP);
    while (at != NO_STEP) {
        int32_t to = next_edge(search, at);
        if (to == NO_STEP) {
            if (nodes[at].low == nodes[at].order)
                end_component(search, at);
            int32_t caller = nodes[at].caller;
            if (caller != NO_STEP && nodes[at].low < nodes[caller].low)
                nodes[caller].low = nodes[at].low;
            at = caller;
        } else if (!nodes[to].order) {
            begin_node(search, to, at);
            at = to;
        } else if (nodes[to].on_stack && nodes[to].order < nodes[at].low) {
            nodes[at].low = nodes[to].order;
        }
    }
}

static bool mark_loops(struct body *body) {
    struct loop_search search = {body, (int32_t)body->steps.count,
                                 calloc(body->steps.count + 1, sizeof(struct node)), 0, NO_STEP};
    if (!search.nodes)
        return false;
    for (int32_t step = 0; step < search.computed; step++)
        if (!search.nodes[step].order)
            search_from(&search, step);
    free(search.nodes);
    return true;
}

bool body_link(struct code_index *index, struct body *body, elf_address entry,
               const struct addresses *entered_otherwise) {
    list_sort(&body->steps, compare_steps);
    body->entry = body_step_at(body, entry);
    if (body->entry == NO_STEP) {
        body->steps.count = 0;
        return true;
    }
    list_each (step, &body->steps)
        step->first_jump_here = step->next_jump_there = step->jumps_to = NO_STEP;
    list_each (step, &body->steps) {
        if (!flow_jumps_directly(step->instruction.flow) || step->leaves)
            continue;
        step->jumps_to = body_step_at(body, step->instruction.target);
        if (step->jumps_to == NO_STEP)
            continue;
        step->next_jump_there = body->steps.items[step->jumps_to].first_jump_here;
        body->steps.items[step->jumps_to].first_jump_here = (int32_t)(step - body->steps.items);
    }
    list_each (address, entered_otherwise) {
        mark_entered(body, *address);
        body->entry_in_table |= *address == entry;
    }
    mark_entered(body, entry);
    mark_overlaps(body);
    return mark_foreign_entries(index, body) && mark_loops(body);
}
