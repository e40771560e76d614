#include "binary/go.h"

#include "binary/private.h"

enum {
    FLAG_TOP_FRAME = 1 << 0,
    FLAG_WRITES_SP = 1 << 1,
    RECORD_SIZE = 48,
    STEP_SIZE = 20, // Two numbers of variable length.
    FUNCTION_SIZE_LIMIT = 1 << 26,
    NAME_LIMIT = 1 << 12,
    SWITCH_NAME_SIZE = 32,
    STEPS_PER_FUNCTION = 256,
    STEPS_ALLOWANCE = 1 << 22,
};

// Walks a table that gives a value for each run of a function's instructions.
struct value_run {
    elf_address next_step, limit;
    elf_address start, end;
    int32_t value;
};

static struct value_run first_run(const struct object *object, const struct go_function *function,
                                  uint32_t table) {
    return (struct value_run){.next_step = object->go.values + table,
                              .limit = table ? function->end : function->start,
                              .end = function->start,
                              .value = -1};
}

static bool next_run(struct object *object, struct value_run *run) {
    if (run->end >= run->limit)
        return false;
    struct cursor step = mirror_view(&object->mirror, run->next_step, STEP_SIZE);
    object->go.steps++;
    size_t size = cursor_left(&step);
    uint32_t change = (uint32_t)cursor_unsigned(&step);
    uint64_t length = cursor_unsigned(&step) * ABI_SHORTEST_INSTRUCTION;
    // Only the first step may leave the value as it is.
    if (step.failed || length == 0 || (change == 0 && run->start))
        return false;
    run->next_step += size - cursor_left(&step);
    run->value = (int32_t)((uint32_t)run->value + (-(change & 1) ^ change >> 1));
    run->start = run->end;
    run->end = length < run->limit - run->start ? run->start + length : run->limit;
    return true;
}

static int32_t value_at(struct object *object, const struct go_function *function, uint32_t table,
                        elf_address address) {
    for (struct value_run run = first_run(object, function, table); next_run(object, &run);)
        if (address < run.end)
            return run.value;
    return -1;
}

static size_t field_size(const struct go_table *table) {
    return table->layout == GO_1_16 ? 8 : 4;
}

// The index is a list of pairs: a function's start, and where its record is.
static uint64_t index_field(struct object *object, size_t position) {
    size_t size = field_size(&object->go);
    struct cursor field =
        mirror_view(&object->mirror, object->go.functions + position * size, size);
    return cursor_number(&field, size);
}

static elf_address start_of(struct object *object, size_t index) {
    return object->go.text + index_field(object, 2 * index);
}

static bool read_function(struct object *object, size_t index, struct go_function *function) {
    const struct go_table *table = &object->go;
    if (index >= table->count)
        return false;
    *function =
        (struct go_function){.start = start_of(object, index), .end = start_of(object, index + 1)};
    elf_address address = table->functions + index_field(object, 2 * index + 1);
    struct cursor record = mirror_view(&object->mirror, address, RECORD_SIZE);
    size_t size = cursor_left(&record);
    cursor_take(&record, field_size(table));
    function->name = (uint32_t)cursor_number(&record, 4);
    cursor_take(&record, 8);
    function->stack_depths = (uint32_t)cursor_number(&record, 4);
    function->files = (uint32_t)cursor_number(&record, 4);
    function->lines = (uint32_t)cursor_number(&record, 4);
    function->table_count = (uint32_t)cursor_number(&record, 4);
    function->unit = (uint32_t)cursor_number(&record, 4);
    cursor_take(&record, table->layout == GO_1_20 ? 5 : 1);
    function->flags = (uint8_t)cursor_number(&record, 1);
    cursor_take(&record, 1);
    function->data_count = (uint32_t)cursor_number(&record, 1);
    function->lists = address + size - cursor_left(&record);
    if (!object_check(object, !record.failed && function->start <= function->end,
                      "Go function table"))
        return false;
    if (function->end - function->start > FUNCTION_SIZE_LIMIT)
        function->end = function->start + FUNCTION_SIZE_LIMIT;
    // Padding follows a function, and its stack depths end before that.
    struct value_run run = first_run(object, function, function->stack_depths);
    while (next_run(object, &run))
        function->end = run.end;
    return true;
}

void go_begin_pass(struct object *object) {
    object->go.steps = 0;
}

bool go_pass_may_go_on(struct object *object) {
    const struct go_table *table = &object->go;
    uint64_t budget = STEPS_PER_FUNCTION * table->count + STEPS_ALLOWANCE;
    return object_check(object, table->steps <= budget, "Go function table");
}

bool go_function_in_turn(struct object *object, size_t index, struct go_function *function) {
    return go_pass_may_go_on(object) && read_function(object, index, function);
}

bool go_function_at(struct object *object, elf_address address, struct go_function *function) {
    size_t above = first_index_past(object->go.count, i, start_of(object, i) <= address);
    return above && read_function(object, above - 1, function) && address < function->end;
}

static uint32_t list_entry(struct object *object, const struct go_function *function,
                           uint64_t index) {
    struct cursor entry = mirror_view(&object->mirror, function->lists + 4 * index, 4);
    return (uint32_t)cursor_number(&entry, 4);
}

bool go_inline_tree_of(struct object *object, const struct go_function *function,
                       struct go_inline_tree *tree) {
    enum { INDEX_TABLE = 2, TREE_DATA = 3 };
    if (function->table_count <= INDEX_TABLE || function->data_count <= TREE_DATA)
        return false;
    *tree = (struct go_inline_tree){
        .offset = list_entry(object, function, (uint64_t)function->table_count + TREE_DATA)};
    // The table gives each instruction's place in the tree, or -1.
    struct value_run run = first_run(object, function, list_entry(object, function, INDEX_TABLE));
    while (next_run(object, &run))
        if (run.value >= 0)
            tree->count = counter_max(tree->count, (size_t)run.value + 1);
    return tree->offset != UINT32_MAX && tree->count;
}

static const char *string_at(const char *strings, uint64_t size, uint64_t offset) {
    if (!strings || offset >= size)
        return NULL;
    size_t length = strnlen(strings + offset, NAME_LIMIT);
    return length && length < NAME_LIMIT ? strings + offset : NULL;
}

const char *go_function_name(struct object *object, const struct go_function *function) {
    const struct go_table *table = &object->go;
    return string_at(table->name_strings, table->units - table->names, function->name);
}

struct source_line go_line_at(struct object *object, const struct go_function *function,
                              elf_address address) {
    struct go_table *table = &object->go;
    int32_t file = value_at(object, function, function->files, address);
    int32_t line = value_at(object, function, function->lines, address);
    uint64_t size = table->values - table->files;
    if (file < 0 || line < 0)
        return (struct source_line){0};
    if (!table->file_strings)
        table->file_strings = object_own(object, file_load_at(object->file, table->files, size));
    struct cursor entry = mirror_view(
        &object->mirror, table->units + 4 * ((uint64_t)function->unit + (uint64_t)file), 4);
    uint64_t offset = cursor_number(&entry, 4);
    const char *name = entry.failed ? NULL : string_at(table->file_strings, size, offset);
    return (struct source_line){name, name ? (uint32_t)line : 0};
}

bool go_each_rule(struct object *object, const struct go_function *function, rule_visitor *visit,
                  void *context) {
    if (function->start == function->end)
        return true;
    struct frame_rule rule = {.start = function->start};
    struct value_run run = first_run(object, function, function->stack_depths);
    if (function->flags & FLAG_TOP_FRAME)
        rule.base = FRAME_OUTERMOST;
    if ((function->flags & (FLAG_TOP_FRAME | FLAG_WRITES_SP)) || !next_run(object, &run))
        return visit(&rule, context);
    do {
        rule = abi_go_rule(run.start, run.value);
        if (!visit(&rule, context))
            return false;
    } while (next_run(object, &run));
    return true;
}

// Those that come back leave the frame pointer on the goroutine's stack. The scheduler, which the
// others enter, works for no goroutine.
bool go_switch_rule(struct object *object, const struct go_function *function,
                    struct frame_rule *rule) {
    static const struct {
        const char *name;
        enum frame_base base;
    } switches[] = {
        {"runtime.asmcgocall", ABI_CGO_CALL_BASE},
        {"runtime.systemstack", FRAME_RECORD},
        {"runtime.nanotime1", FRAME_RECORD},
        {"runtime.walltime", FRAME_RECORD},
        {"time.now", FRAME_RECORD},
        {"runtime.mcall", FRAME_OUTERMOST},
        {"runtime.morestack", FRAME_OUTERMOST},
    };
    if (!(function->flags & FLAG_WRITES_SP) || function->start == function->end)
        return false;
    struct cursor name =
        mirror_view(&object->mirror, object->go.names + function->name, SWITCH_NAME_SIZE);
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        size_t size = strlen(switches[i].name) + 1;
        if (size > cursor_left(&name) || memcmp(name.at, switches[i].name, size) != 0)
            continue;
        *rule = (struct frame_rule){function->start, .base = switches[i].base};
        return true;
    }
    return false;
}
