// Finds a function's instructions by following control from its entry. A breakpoint in anything but
// an instruction corrupts the target, so bytes that control is not seen to reach are taken only
// where a compiler has a reason to put code.
#include "analysis/body.h"

#include "analysis/body_edges.h"
#include "analysis/jumps.h"
#include "analysis/traits.h"
#include "binary/critical.h"
#include "binary/frames.h"

enum { MAX_PARTS = 64, MAX_PART_BYTES = 4 << 20 };
// What each byte is. The first of an instruction has BYTE_FIRST plus the number of its vertex.
enum { BYTE_UNSEEN, BYTE_INNER, BYTE_LITERAL, BYTE_FIRST };

struct part {
    struct extent extent;
    struct byte {
        uint32_t use : 31;
        bool in_table : 1;
    } * bytes;
    bool swept, holds_data;
};

struct reader {
    struct decoder code;
    struct body *body;
    elf_address entry;
    LIST(struct part) parts;
    struct addresses pending, entered_otherwise;
    bool has_call, has_computed_jump, saves_sp, failed;
};

const char *why_not_a_function(struct object *object, elf_address address) {
    struct frame_rule rule = object_frame_rule(object, address);
    if (address == object_facts(object)->entry || rule.base == FRAME_OUTERMOST)
        return "a program or thread starts here, with no caller";
    if (rule.base == FRAME_SIGNAL || returns_from_signal(object, address))
        return "signal handlers return to it, and nothing calls it";
    if (is_cold_part(object, address) || has_open_frame(object, address))
        return "it is part of another function, and is entered by a jump";
    if (is_called_without_frame(object, address))
        return "it is called with no frame, so its calls cannot be told from its caller's";
    if (!object_extent_at(object, address))
        return "it is not in the file's code";
    return NULL;
}

static struct part *part_at(const struct reader *reader, elf_address address) {
    list_each (part, &reader->parts)
        if (extent_holds(&part->extent, address))
            return part;
    return NULL;
}

static void note(struct reader *reader, struct addresses *list, elf_address address) {
    if (!list_push(list, address))
        reader->failed = true;
}

// Takes the extent at an address into the body, and decodes from there later.
static void visit(struct reader *reader, elf_address address) {
    if (!part_at(reader, address)) {
        const struct extent *extent = object_extent_at(reader->body->object, address);
        if (!extent || extent->end - extent->start > MAX_PART_BYTES ||
            reader->parts.count == MAX_PARTS) {
            reader->body->flaw = "its code has no known bounds, or is too large";
            return;
        }
        struct part part = {*extent, calloc(extent->end - extent->start, sizeof *part.bytes), false,
                            false};
        if (!part.bytes || !list_push(&reader->parts, part)) {
            free(part.bytes);
            reader->failed = true;
            return;
        }
    }
    note(reader, &reader->pending, address);
}

static bool is_tail_jump(const struct reader *reader, const struct instruction *jump) {
    return !part_at(reader, jump->target) && jump_is_tail_call(reader->body->object, jump);
}

// The kernel sends a thread from a restartable sequence to its restart, and so may a jump. That is
// often a stub in another section, which jumps straight back.
static void follow_restart(struct reader *reader, struct instruction *instruction) {
    struct object *object = reader->body->object;
    const struct critical_section *section = object_critical_section(
        object, (struct extent){instruction->address, instruction_end(instruction)});
    if (!section || !section->restart)
        return;
    struct instruction stub;
    elf_address restart = section->restart;
    if (!part_at(reader, restart) && decode(&reader->code, restart, &stub) &&
        stub.flow == FLOW_JUMP)
        restart = stub.target;
    if (flow_jumps_directly(instruction->flow) && instruction->target == section->restart)
        instruction->target = restart;
    visit(reader, restart);
    note(reader, &reader->entered_otherwise, restart);
}

static void note_literal(struct part *part, const struct instruction *load) {
    for (elf_address at = load->target;
         at < load->target + load->literal_bytes && at < part->extent.end; at++)
        if (part->bytes[at - part->extent.start].use == BYTE_UNSEEN)
            part->bytes[at - part->extent.start].use = BYTE_LITERAL;
}

// Notes where control goes from a new vertex. Returns whether it goes on to the next instruction.
static bool follow(struct reader *reader, struct vertex *vertex) {
    const struct instruction *instruction = &vertex->instruction;
    if (!part_at(reader, instruction->target) && jump_is_return(&reader->code, instruction))
        vertex->instruction.flow = FLOW_RETURN;
    if (instruction->trap == TRAP_REFUSED)
        follow_restart(reader, &vertex->instruction);
    enum flow flow = instruction->flow;
    reader->has_call |= flow_is_call(flow);
    reader->has_computed_jump |= flow_is_computed(flow);
    reader->saves_sp |= instruction->stores_sp;
    if (flow_jumps_directly(flow)) {
        vertex->leaves = is_tail_jump(reader, instruction);
        if (!vertex->leaves)
            visit(reader, instruction->target);
    } else if (flow == FLOW_JUMP_SLOT || flow == FLOW_JUMP_INDIRECT) {
        vertex->leaves = jump_may_leave(reader->body->object, instruction);
    }
    struct part *part = instruction->target ? part_at(reader, instruction->target) : NULL;
    if (part && flow == FLOW_CALL && instruction->target != part->extent.start &&
        instruction->target != reader->entry) {
        reader->body->flaw = "it calls into its own middle";
        return false;
    }
    if (part && instruction->literal_bytes)
        note_literal(part, instruction);
    else if (part && flow == FLOW_NEXT && instruction->target != reader->entry)
        part->holds_data = true;
    return flow_continues(flow);
}

// Hand-written code may run on from one function into the next, through padding.
static void run_off_end(struct reader *reader, const struct instruction *last) {
    struct object *object = reader->body->object;
    if (flow_is_call(last->flow) || last->is_syscall || object_facts(object)->go)
        return;
    elf_address address = instruction_end(last);
    struct instruction padding;
    while (!object_extent_at(object, address) && address - last->address < 64 &&
           decode(&reader->code, address, &padding) && padding.flow == FLOW_NEXT)
        address = instruction_end(&padding);
    // What follows a call that does not return is another function, and none of this one. Such a
    // call leaves its frame open.
    bool has_closed_frame = object_frame_rule(object, last->address).base != FRAME_UNKNOWN &&
                            !has_open_frame(object, last->address);
    if (object_extent_at(object, address) && (!reader->has_call || has_closed_frame)) {
        visit(reader, address);
        note(reader, &reader->entered_otherwise, address);
        reader->body->falls_into = reader->body->falls_into ?: address;
    }
}

// A function that stores SP may be resumed from beneath a call, at a label that no table names. So
// do OCaml's exception handlers and __builtin_setjmp.
static bool may_be_resumed(const struct reader *reader) {
    return reader->has_call && reader->saves_sp;
}

static void decode_from(struct reader *reader, elf_address address) {
    for (struct part *part; (part = part_at(reader, address)) && !reader->failed;) {
        struct byte *bytes = part->bytes + (address - part->extent.start);
        elf_address end = part->extent.end;
        if (bytes->use >= BYTE_LITERAL)
            return;
        struct vertex vertex = {0};
        if (!decode(&reader->code, address, &vertex.instruction) ||
            instruction_end(&vertex.instruction) > end) {
            reader->body->flaw = "some of its code does not decode";
            return;
        }
        for (int i = 1; i < vertex.instruction.length; i++)
            if (bytes[i].use == BYTE_UNSEEN)
                bytes[i].use = BYTE_INNER;
        bytes->use = BYTE_FIRST + (uint32_t)reader->body->vertices.count;
        bool continues = follow(reader, &vertex);
        reader->failed |= !list_push(&reader->body->vertices, vertex);
        address = instruction_end(&vertex.instruction);
        if (continues && address == end)
            run_off_end(reader, &vertex.instruction);
        if (!continues || address == end)
            return;
    }
}

static void decode_pending(struct reader *reader) {
    while (reader->pending.count && !reader->failed)
        decode_from(reader, reader->pending.items[--reader->pending.count]);
}

// Whether the part decodes from end to end in step with the instructions that are known, or has no
// other bytes.
static bool decodes_cleanly(struct reader *reader, const struct part *part) {
    size_t size = part->extent.end - part->extent.start, at = 0;
    while (at < size && part->bytes[at].use != BYTE_UNSEEN)
        at++;
    if (at == size)
        return true;
    struct instruction instruction;
    for (at = 0; at < size; at += instruction.length) {
        if (part->bytes[at].use >= BYTE_FIRST)
            instruction =
                reader->body->vertices.items[part->bytes[at].use - BYTE_FIRST].instruction;
        else if (part->bytes[at].use == BYTE_LITERAL)
            instruction = (struct instruction){.length = 1};
        else if (part->bytes[at].use == BYTE_INNER ||
                 !decode(&reader->code, part->extent.start + at, &instruction))
            return false;
    }
    return at == size;
}

// Takes in the code that only jump tables, exception handlers and Go's recover reach.
static void sweep(struct reader *reader, size_t number) {
    const struct object_facts *facts = object_facts(reader->body->object);
    struct part part = reader->parts.items[number];
    bool has_handlers =
        may_be_resumed(reader) ||
        (reader->has_call && (facts->exception_tables || facts->go) && !part.holds_data);
    if (part.swept || reader->failed || (!reader->has_computed_jump && !has_handlers))
        return;
    reader->parts.items[number].swept = true;
    if (!decodes_cleanly(reader, &part)) {
        reader->body->flaw = "it mixes data with its code";
        return;
    }
    struct instruction instruction;
    for (elf_address at = part.extent.start; at < part.extent.end;
         at = instruction_end(&instruction)) {
        if (part.bytes[at - part.extent.start].use != BYTE_UNSEEN) {
            instruction = (struct instruction){.address = at, .length = 1};
            continue;
        }
        if (!decode(&reader->code, at, &instruction))
            return;
        if (instruction.is_padding)
            continue;
        note(reader, &reader->entered_otherwise, at);
        note(reader, &reader->pending, at);
        decode_pending(reader);
    }
}

static void note_table_entry(elf_address target, bool is_cold, void *context) {
    struct reader *reader = context;
    if (is_cold && !part_at(reader, target))
        visit(reader, target);
    // Tables run into each other, so a large function meets each target thousands of times.
    struct part *part = part_at(reader, target);
    if (!part || part->bytes[target - part->extent.start].in_table)
        return;
    part->bytes[target - part->extent.start].in_table = true;
    note(reader, &reader->entered_otherwise, target);
}

// Any address that a function with a computed jump mentions may be its table, or a label.
static void read_tables(struct reader *reader, size_t first_vertex) {
    struct tables_read seen = {0};
    struct object *object = reader->body->object;
    for (size_t i = first_vertex; i < reader->body->vertices.count; i++) {
        const struct instruction *instruction = &reader->body->vertices.items[i].instruction;
        elf_address address = mentioned_address(object, instruction);
        if (part_at(reader, address))
            note(reader, &reader->entered_otherwise, address);
        else
            each_table_entry(object, instruction, &seen, note_table_entry, reader);
    }
}

// Whether an instruction's operand is data within the body, and not a label.
static bool names_own_data(const struct reader *reader, const struct instruction *instruction) {
    struct object *object = reader->body->object;
    elf_address address = instruction->target;
    if (!instruction->has_memory || address == reader->entry || !part_at(reader, address))
        return false;
    int32_t distances[2];
    if (!instruction->takes_address ||
        object_read(object, address, distances, sizeof distances) < sizeof distances)
        return !instruction->takes_address;
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
        elf_address target = address + (uint64_t)(int64_t)distances[i];
        if (!part_at(reader, target) && !is_cold_part(object, target))
            return false;
    }
    return true;
}

// Data can decode by chance, in a sweep or after a call that does not return.
static void check_for_data(struct reader *reader) {
    list_each (vertex, &reader->body->vertices) {
        if (!names_own_data(reader, &vertex->instruction))
            continue;
        const struct part *part = part_at(reader, vertex->instruction.target);
        unsigned use = part->bytes[vertex->instruction.target - part->extent.start].use;
        if (use != BYTE_LITERAL && (reader->has_computed_jump || use != BYTE_UNSEEN))
            reader->body->flaw = "it mixes data with its code";
    }
}

// The parts have the vertices by address already.
static bool sort_vertices(struct reader *reader) {
    struct vertex *sorted = malloc((reader->body->vertices.count + 1) * sizeof *sorted);
    if (!sorted)
        return false;
    list_sort(&reader->parts, compare_addresses);
    size_t count = 0;
    list_each (part, &reader->parts)
        for (size_t i = 0; i < part->extent.end - part->extent.start; i++)
            if (part->bytes[i].use >= BYTE_FIRST)
                sorted[count++] = reader->body->vertices.items[part->bytes[i].use - BYTE_FIRST];
    free(reader->body->vertices.items);
    reader->body->vertices.items = sorted;
    return true;
}

bool body_read(struct code_index *index, elf_address entry, struct body *body) {
    *body = (struct body){.object = code_index_object(index), .entry = NO_VERTEX};
    struct reader reader = {.code.object = body->object, .body = body, .entry = entry};
    visit(&reader, entry);
    size_t vertices_with_tables = 0;
    while (reader.pending.count && !reader.failed) {
        decode_pending(&reader);
        for (size_t i = 0; i < reader.parts.count; i++)
            sweep(&reader, i);
        if (reader.has_computed_jump || may_be_resumed(&reader)) {
            size_t first_vertex = vertices_with_tables;
            vertices_with_tables = body->vertices.count;
            read_tables(&reader, first_vertex);
        }
    }
    check_for_data(&reader);
    bool linked = !reader.failed && sort_vertices(&reader) &&
                  body_link(index, body, entry, &reader.entered_otherwise) &&
                  body_check_tail_jumps(body);
    list_each (part, &reader.parts)
        free(part->bytes);
    list_free(&reader.parts);
    list_free(&reader.pending);
    list_free(&reader.entered_otherwise);
    if (!linked)
        body_clear(body);
    return linked;
}

void body_clear(struct body *body) {
    list_free(&body->vertices);
}
