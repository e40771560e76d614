#include "stacks/symbolize.h"

#include <inttypes.h>

#include "base/table.h"
#include "base/text.h"
#include "binary/lines.h"
#include "binary/names.h"
#include "model/profile.h"

enum { MAX_INLINED = 32 };

struct named_frame {
    uint64_t key;
    struct ebprof_stack names;
    UT_hash_handle hh;
};

static void named_frame_free(struct named_frame *named) {
    stack_clear(&named->names);
    free(named);
}

void symbolizer_clear(struct symbolizer *symbolizer) {
    table_free(symbolizer->table, named_frame_free);
}

static bool push_frame(struct ebprof_stack *stack, const char *function, const char *object,
                       struct source_line line, uint64_t address) {
    struct ebprof_frame *frame = list_push_new(&stack->frames);
    if (!frame)
        return false;
    frame->line = line.line;
    frame->address = address;
    return text_copy(&frame->function, function) && text_copy(&frame->object, object) &&
           text_copy(&frame->file, line.file);
}

// A nameless function goes by its start, so that all its calls fall together in a flame graph.
static char *function_name(const struct stack_frame *frame, const char *raw_name) {
    struct code_location location = frame->location;
    if (!location.object)
        return text_format("%s+0x%" PRIx64, frame->file ?: "[unknown]", location.address);
    const struct object_facts *facts = object_facts(location.object);
    if (raw_name)
        return name_display(raw_name, facts->go);
    const struct extent *extent = object_extent_at(location.object, location.address);
    return text_format("%s+0x%" PRIx64, text_file_name(facts->path),
                       extent ? extent->start : location.address);
}

static bool add_name(struct ebprof_stack *names, const struct stack_frame *frame,
                     const char *raw_name, struct source_line line) {
    char *function = function_name(frame, raw_name);
    const struct object *object = frame->location.object;
    bool done =
        function && push_frame(names, function, object ? object_facts(object)->path : frame->file,
                               line, frame->location.address);
    free(function);
    return done;
}

static bool look_up(const struct stack_frame *frame, struct ebprof_stack *names) {
    struct code_location location = frame->location;
    if (!location.object)
        return add_name(names, frame, NULL, (struct source_line){0});
    struct inlined_call inlined[MAX_INLINED];
    size_t count = object_inlined_at(location.object, location.address, inlined, MAX_INLINED);
    struct source_line line = object_line_at(location.object, location.address);
    for (size_t i = 0; i < count; i++) {
        if (inlined[i].raw_name && !add_name(names, frame, inlined[i].raw_name, line))
            return false;
        line = inlined[i].called_from;
    }
    const struct symbol *symbol = object_symbol_at(location.object, location.address);
    return add_name(names, frame, symbol ? symbol->raw_name : NULL, line);
}

bool symbolize(struct symbolizer *symbolizer, const struct stack_frame *frame,
               struct ebprof_stack *stack) {
    struct named_frame *named = table_find_or_add(symbolizer->table, key, frame->key);
    if (!named)
        return false;
    if (!named->names.frames.count && !look_up(frame, &named->names)) {
        HASH_DEL(symbolizer->table, named);
        named_frame_free(named);
        return false;
    }
    list_each (item, &named->names.frames) {
        const struct ebprof_frame *name = *item;
        struct source_line line = {name->file, name->line};
        if (stack && !push_frame(stack, name->function, name->object, line, name->address))
            return false;
    }
    return true;
}
