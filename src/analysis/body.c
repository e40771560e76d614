// Finds a function's instructions by following control from its entry. A breakpoint in anything but
// an instruction corrupts the target, so bytes that control is not seen to reach are taken only
// where a compiler has a reason to put code.
#include "analysis/body.h"

#include <string.h>

#include "analysis/body_edges.h"
#include "analysis/jumps.h"
#include "arch/x86_64/depth.h"
#include "binary/frames.h"

enum { MAX_PARTS = 64, MAX_PART_BYTES = 4 << 20 };
enum byte_use { BYTE_UNSEEN, BYTE_FIRST, BYTE_INNER };

struct part {
    struct extent extent;
    uint8_t *uses;
    bool swept, holds_data;
};

struct reader {
    struct code_index *index;
    struct body *body;
    elf_address entry;
    LIST(struct part) parts;
    struct addresses pending, entered_otherwise;
    bool has_call, has_computed_jump, failed;
};

static bool returns_from_signal(struct object *object, elf_address address) {
    enum { SYS_RT_SIGRETURN = 15 };
    struct instruction first, second;
    return code_decode(object, address, &first) && first.operation == OP_MOVE &&
           first.immediate == SYS_RT_SIGRETURN &&
           code_decode(object, instruction_end(&first), &second) && second.operation == OP_SYSCALL;
}

const char *why_not_a_function(struct object *object, elf_address address) {
    struct frame_rule rule = object_frame_rule(object, address);
    if (address == object_facts(object)->entry || rule.base == FRAME_OUTERMOST)
        return "a program or thread starts here, with no caller";
    if (rule.base == FRAME_SIGNAL || returns_from_signal(object, address))
        return "signal handlers return to it, and nothing calls it";
    if (is_cold_part(object, address) || has_open_frame(object, address))
        return "it is part of another function, and is entered by a jump";
    if (!object_extent_at(object, address))
        return "it is not in the file's code";
    return NULL;
}

static struct part *part_at(const struct reader *reader, elf_address address) {
    list_each (part, &reader->parts)
        if (address >= part->extent.start && address < part->extent.end)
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
        struct part part = {*extent, calloc(extent->end - extent->start, 1), false, false};
        if (!part.uses || !list_push(&reader->parts, part)) {
            free(part.uses);
            reader->failed = true;
            return;
        }
    }
    note(reader, &reader->pending, address);
}

static bool is_tail_jump(const struct reader *reader, const struct instruction *jump) {
    return !part_at(reader, jump->target) && jump_is_tail_call(reader->body->object, jump);
}

// Notes where control goes from a new step. Returns whether it goes on to the next instruction.
static bool follow(struct reader *reader, struct step *step) {
    const struct instruction *instruction = &step->instruction;
    if (!part_at(reader, instruction->target) && jump_is_return(reader->body->object, instruction))
        step->instruction.flow = FLOW_RETURN;
    enum flow flow = instruction->flow;
    reader->has_call |= flow_is_call(flow);
    reader->has_computed_jump |= flow == FLOW_JUMP_INDIRECT || flow == FLOW_JUMP_TABLE;
    if (flow_jumps_directly(flow)) {
        step->leaves = is_tail_jump(reader, instruction);
        if (!step->leaves)
            visit(reader, instruction->target);
    } else if (flow == FLOW_JUMP_SLOT || flow == FLOW_JUMP_INDIRECT) {
        step->leaves = jump_may_leave(reader->body->object, instruction);
    }
    struct part *part = instruction->target ? part_at(reader, instruction->target) : NULL;
    if (part && flow == FLOW_CALL && instruction->target != part->extent.start &&
        instruction->target != reader->entry) {
        reader->body->flaw = "it calls into its own middle";
        return false;
    }
    if (part && flow == FLOW_NEXT && instruction->target != reader->entry)
        part->holds_data = true;
    return flow_continues(flow);
}

// Hand-written code may run on from one function into the next, through padding.
static void run_off_end(struct reader *reader, const struct instruction *last) {
    struct object *object = reader->body->object;
    if (flow_is_call(last->flow) || last->trap == TRAP_REFUSED || object_facts(object)->go)
        return;
    elf_address address = instruction_end(last);
    struct instruction padding;
    while (!object_extent_at(object, address) && address - last->address < 64 &&
           code_decode(object, address, &padding) && padding.flow == FLOW_NEXT)
        address = instruction_end(&padding);
    // What follows a call that does not return is another function, and none of this one.
    if (object_extent_at(object, address) && !reader->has_call) {
        visit(reader, address);
        note(reader, &reader->entered_otherwise, address);
    }
}

static void decode_from(struct reader *reader, elf_address address) {
    for (struct part *part; (part = part_at(reader, address)) && !reader->failed;) {
        uint8_t *uses = part->uses + (address - part->extent.start);
        elf_address end = part->extent.end;
        if (*uses == BYTE_FIRST)
            return;
        struct step step = {0};
        if (!code_decode(reader->body->object, address, &step.instruction) ||
            instruction_end(&step.instruction) > end) {
            reader->body->flaw = "some of its code does not decode";
            return;
        }
        for (int i = 1; i < step.instruction.length; i++)
            if (uses[i] == BYTE_UNSEEN)
                uses[i] = BYTE_INNER;
        *uses = BYTE_FIRST;
        bool continues = follow(reader, &step);
        reader->failed |= !list_push(&reader->body->steps, step);
        address = instruction_end(&step.instruction);
        if (continues && address == end)
            run_off_end(reader, &step.instruction);
        if (!continues || address == end)
            return;
    }
}

static void decode_pending(struct reader *reader) {
    while (reader->pending.count && !reader->failed)
        decode_from(reader, reader->pending.items[--reader->pending.count]);
}

// Whether the part decodes from end to end in step with the instructions that are known.
static bool decodes_cleanly(struct object *object, const struct part *part) {
    struct instruction instruction;
    elf_address address = part->extent.start;
    for (; address < part->extent.end; address = instruction_end(&instruction))
        if (part->uses[address - part->extent.start] == BYTE_INNER ||
            !code_decode(object, address, &instruction))
            return false;
    return address == part->extent.end;
}

// Takes in the code that only jump tables, exception handlers and Go's recover reach.
static void sweep(struct reader *reader, size_t number) {
    struct object *object = reader->body->object;
    const struct object_facts *facts = object_facts(object);
    struct part part = reader->parts.items[number];
    bool has_handlers =
        reader->has_call && (facts->exception_tables || facts->go) && !part.holds_data;
    if (part.swept || (!reader->has_computed_jump && !has_handlers))
        return;
    reader->parts.items[number].swept = true;
    if (!memchr(part.uses, BYTE_UNSEEN, part.extent.end - part.extent.start))
        return;
    if (!decodes_cleanly(object, &part)) {
        reader->body->flaw = "it mixes data with its code";
        return;
    }
    struct instruction instruction;
    for (elf_address at = part.extent.start; at < part.extent.end;
         at = instruction_end(&instruction)) {
        if (part.uses[at - part.extent.start] != BYTE_UNSEEN) {
            instruction = (struct instruction){.address = at, .length = 1};
            continue;
        }
        if (!code_decode(object, at, &instruction))
            return;
        if (instruction_is_padding(object, &instruction))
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
    if (part_at(reader, target))
        note(reader, &reader->entered_otherwise, target);
}

// Any address that a function with a computed jump mentions may be its table, or a label.
static void read_tables(struct reader *reader, size_t first_step) {
    struct tables_read seen = {0};
    struct object *object = reader->body->object;
    for (size_t i = first_step; i < reader->body->steps.count; i++) {
        const struct instruction *instruction = &reader->body->steps.items[i].instruction;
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
    if (instruction->operation != OP_LEA ||
        object_read(object, address, distances, sizeof distances) < sizeof distances)
        return instruction->operation != OP_LEA;
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
        elf_address target = address + (uint64_t)(int64_t)distances[i];
        if (!part_at(reader, target) && !is_cold_part(object, target))
            return false;
    }
    return true;
}

// Data can decode by chance, in a sweep or after a call that does not return.
static void check_for_data(struct reader *reader) {
    list_each (step, &reader->body->steps) {
        if (!names_own_data(reader, &step->instruction))
            continue;
        const struct part *part = part_at(reader, step->instruction.target);
        if (reader->has_computed_jump ||
            part->uses[step->instruction.target - part->extent.start] != BYTE_UNSEEN)
            reader->body->flaw = "it mixes data with its code";
    }
}

bool body_read(struct code_index *index, elf_address entry, struct body *body) {
    *body = (struct body){.object = code_index_object(index), .entry = NO_STEP};
    struct reader reader = {.index = index, .body = body, .entry = entry};
    visit(&reader, entry);
    size_t steps_with_tables = 0;
    while (reader.pending.count && !reader.failed) {
        decode_pending(&reader);
        for (size_t i = 0; i < reader.parts.count; i++)
            sweep(&reader, i);
        if (reader.has_computed_jump) {
            size_t first_step = steps_with_tables;
            steps_with_tables = body->steps.count;
            read_tables(&reader, first_step);
        }
    }
    check_for_data(&reader);
    bool linked = !reader.failed && body_link(index, body, entry, &reader.entered_otherwise) &&
                  body_check_tail_jumps(body);
    list_each (part, &reader.parts)
        free(part->uses);
    list_free(&reader.parts);
    list_free(&reader.pending);
    list_free(&reader.entered_otherwise);
    if (!linked)
        body_clear(body);
    return linked;
}

void body_clear(struct body *body) {
    list_free(&body->steps);
}
