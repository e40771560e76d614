#include "analysis/dispatch.h"

#include <string.h>

#include "analysis/jumps.h"
#include "base/counter.h"
#include "binary/linking.h"

enum { MAX_NODES = 1 << 19, MAX_PARTS = 1 << 12, LEAST_HANDLERS = 100, ANCHOR_WORDS = 512 };

struct pieces {
    const struct extent **items;
    size_t count;
};

// Appends an extent's instructions, which must fill it. False when out of memory.
static bool read_piece(struct dispatch *dispatch, const struct extent *piece) {
    struct decoder code = {.object = dispatch->object};
    struct dispatch_node node = {0};
    for (elf_address at = piece->start; at < piece->end; at = instruction_end(&node.instruction)) {
        if (dispatch->nodes.count == MAX_NODES || !decode(&code, at, &node.instruction)) {
            dispatch->flaw = "its evaluation loop does not decode";
            break;
        }
        if (!list_push(&dispatch->nodes, node))
            return false;
    }
    return true;
}

// ---- The table

// Where the loader fills the table in, the file may have only zeros.
static bool read_table(struct object *object, elf_address table, elf_address handlers[OPCODES]) {
    size_t size = OPCODES * sizeof *handlers, different = 0;
    if (table % sizeof *handlers || object_read(object, table, handlers, size) != size)
        return false;
    for (size_t opcode = 0; opcode < OPCODES; opcode++) {
        if (object_facts(object)->position_independent) {
            const struct slot *slot = object_slot_at(object, table + opcode * sizeof *handlers);
            handlers[opcode] = slot && !slot->symbol && !slot->got ? slot->target : 0;
        }
        // A label that nothing can reach may be at the very end of the code.
        if (!object_extent_at(object, handlers[opcode]) &&
            !object_extent_at(object, handlers[opcode] - 1))
            return false;
        different += !opcode || handlers[opcode] != handlers[opcode - 1];
    }
    return different >= LEAST_HANDLERS;
}

static bool shares_one_handler(const elf_address handlers[OPCODES], struct opcode_range unused) {
    for (unsigned opcode = unused.first - 1U; opcode <= unused.last + 1U; opcode++)
        if ((handlers[opcode] == handlers[unused.first]) !=
            (opcode >= unused.first && opcode <= unused.last))
            return false;
    return true;
}

// Code may reach its constants by short offsets from one address.
static bool read_table_near(struct object *object, elf_address anchor, struct opcode_range unused,
                            elf_address handlers[OPCODES]) {
    elf_address words[ANCHOR_WORDS + OPCODES];
    size_t count = object_read(object, anchor, words, sizeof words) / sizeof *words;
    for (size_t i = 0; i + OPCODES <= count; i++)
        if (shares_one_handler(words + i, unused) &&
            read_table(object, anchor + i * sizeof *words, handlers))
            return true;
    return false;
}

// Of the tables that the loop mentions, it is the one whose unused opcodes share a handler.
static bool find_table(const struct dispatch *dispatch, struct opcode_range unused,
                       bool is_anchored, elf_address handlers[OPCODES]) {
    struct object *object = dispatch->object;
    elf_address tried = 0;
    list_each (node, &dispatch->nodes) {
        elf_address address = mentioned_address(object, &node->instruction);
        if (!address || address == tried)
            continue;
        tried = address;
        if ((is_anchored ? read_table_near(object, address, unused, handlers)
                         : read_table(object, address, handlers)) &&
            shares_one_handler(handlers, unused))
            return true;
    }
    return false;
}

// ---- The graph

static bool add_piece(struct dispatch *dispatch, struct pieces *pieces, elf_address address) {
    const struct extent *piece = object_extent_at(dispatch->object, address);
    list_each (known, pieces)
        if (*known == piece)
            return true;
    if (pieces->count == MAX_PARTS) {
        dispatch->flaw = "its evaluation loop is in too many parts";
        return true;
    }
    return !piece || (list_push(pieces, piece) && read_piece(dispatch, piece));
}

static int by_address(const void *left, const void *right) {
    const struct dispatch_node *a = left, *b = right;
    return ORDER_OF(a->instruction.address, b->instruction.address);
}

static int32_t node_at(const struct dispatch *dispatch, elf_address address) {
    struct dispatch_node wanted = {.instruction.address = address};
    const struct dispatch_node *node =
        bsearch(&wanted, dispatch->nodes.items, dispatch->nodes.count, sizeof wanted, by_address);
    return node ? (int32_t)(node - dispatch->nodes.items) : NO_NODE;
}

// Whatever the compiler has put after such a call has nothing to do with it.
static bool never_returns(struct code_index *index, const struct instruction *call) {
    if (call->flow == FLOW_CALL)
        return code_never_returns(index, call->target);
    const struct slot *slot = call->flow == FLOW_CALL_SLOT
                                  ? object_slot_at(code_index_object(index), call->target)
                                  : NULL;
    return slot && slot->symbol &&
           (strcmp(slot->symbol, "abort") == 0 || strcmp(slot->symbol, "__stack_chk_fail") == 0);
}

// Control that arrives in the middle of an instruction shows that the decoding is wrong.
static int32_t node_of_target(struct dispatch *dispatch, elf_address target) {
    int32_t node = node_at(dispatch, target);
    if (node == NO_NODE && object_extent_at(dispatch->object, target))
        dispatch->flaw = "its evaluation loop jumps into the middle of an instruction";
    return node;
}

static void link_nodes(struct code_index *index, struct dispatch *dispatch) {
    list_each (node, &dispatch->nodes) {
        const struct instruction *at = &node->instruction;
        node->ways[0] = flow_continues(at->flow) && !never_returns(index, at)
                            ? node_at(dispatch, instruction_end(at))
                            : NO_NODE;
        node->ways[1] = NO_NODE;
        if (flow_jumps_directly(at->flow))
            node->ways[at->flow != FLOW_JUMP] = node_of_target(dispatch, at->target);
    }
}

// A compiler may put any part of the loop among the cold code, even all its handlers.
static bool follow_jumps(struct dispatch *dispatch, struct pieces *pieces) {
    bool whole = true;
    for (size_t i = 0; whole && !dispatch->flaw && i < dispatch->nodes.count; i++)
        if (flow_jumps_directly(dispatch->nodes.items[i].instruction.flow))
            whole = add_piece(dispatch, pieces, dispatch->nodes.items[i].instruction.target);
    return whole;
}

static bool read_nodes(struct dispatch *dispatch, struct pieces *pieces,
                       const elf_address handlers[OPCODES]) {
    bool whole = true;
    for (size_t opcode = 0; whole && opcode < OPCODES; opcode++)
        whole = add_piece(dispatch, pieces, handlers[opcode]);
    whole = whole && follow_jumps(dispatch, pieces);
    list_sort(&dispatch->nodes, by_address);
    return whole;
}

bool dispatch_read(struct code_index *index, elf_address loop, struct opcode_range unused,
                   struct dispatch *dispatch) {
    *dispatch = (struct dispatch){.object = code_index_object(index)};
    struct pieces pieces = {0};
    elf_address handlers[OPCODES];
    bool whole = add_piece(dispatch, &pieces, loop) && follow_jumps(dispatch, &pieces);
    if (!dispatch->flaw && !find_table(dispatch, unused, false, handlers) &&
        !find_table(dispatch, unused, true, handlers))
        dispatch->flaw = "its evaluation loop has no table of this version's opcodes, as when it "
                         "is built without computed gotos";
    whole = whole && (dispatch->flaw || read_nodes(dispatch, &pieces, handlers));
    list_free(&pieces);
    if (!whole || dispatch->flaw)
        return whole;
    link_nodes(index, dispatch);
    dispatch->entry = node_of_target(dispatch, loop);
    for (size_t opcode = 0; opcode < OPCODES; opcode++)
        dispatch->handlers[opcode] = node_of_target(dispatch, handlers[opcode]);
    return true;
}

bool dispatch_mark(const struct dispatch *dispatch, int32_t from, bool *marks) {
    LIST(int32_t) pending = {0};
    bool whole = list_push(&pending, from);
    while (whole && pending.count) {
        for (int32_t node = pending.items[--pending.count];
             whole && node != NO_NODE && !marks[node]; node = dispatch->nodes.items[node].ways[0]) {
            marks[node] = true;
            if (dispatch->nodes.items[node].ways[1] != NO_NODE)
                whole = list_push(&pending, dispatch->nodes.items[node].ways[1]);
        }
    }
    list_free(&pending);
    return whole;
}
