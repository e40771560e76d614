#include "stacks/symbolize.h"

#include <inttypes.h>
#include <string.h>

#include "base/table.h"
#include "base/text.h"
#include "binary/lines.h"
#include "binary/names.h"
#include "model/profile.h"

enum { MAX_INLINED = 32 };

struct named_location {
    struct code_location location;
    struct ebprof_stack frames;
    UT_hash_handle hh;
};

struct symbolizer {
    struct named_location *locations;
};

struct symbolizer *symbolizer_new(void) {
    return calloc(1, sizeof(struct symbolizer));
}

static void named_location_free(struct named_location *named) {
    stack_clear(&named->frames);
    free(named);
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    table_free(symbolizer->locations, named_location_free);
    free(symbolizer);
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
static char *function_name(struct code_location location, const char *raw_name) {
    if (!location.object)
        return text_format("[unknown]+0x%" PRIx64, location.address);
    const struct object_facts *facts = object_facts(location.object);
    if (raw_name)
        return name_display(raw_name, facts->go);
    const struct extent *extent = object_extent_at(location.object, location.address);
    return text_format("%s+0x%" PRIx64, text_file_name(facts->path),
                       extent ? extent->start : location.address);
}

static bool name_frame(struct named_location *named, const char *raw_name,
                       struct source_line line) {
    struct code_location location = named->location;
    char *function = function_name(location, raw_name);
    const char *path = location.object ? object_facts(location.object)->path : NULL;
    bool done = function && push_frame(&named->frames, function, path, line, location.address);
    free(function);
    return done;
}

static bool name_frames(struct named_location *named) {
    struct code_location location = named->location;
    if (!location.object)
        return name_frame(named, NULL, (struct source_line){0});
    struct inlined_call inlined[MAX_INLINED];
    size_t count = object_inlined_at(location.object, location.address, inlined, MAX_INLINED);
    struct source_line line = object_line_at(location.object, location.address);
    for (size_t i = 0; i < count; i++) {
        if (inlined[i].raw_name && !name_frame(named, inlined[i].raw_name, line))
            return false;
        line = inlined[i].called_from;
    }
    const struct symbol *symbol = object_symbol_at(location.object, location.address);
    return name_frame(named, symbol ? symbol->raw_name : NULL, line);
}

static const struct named_location *look_up(struct symbolizer *symbolizer,
                                            const struct code_location *location) {
    struct named_location *named = NULL;
    HASH_FIND(hh, symbolizer->locations, location, sizeof *location, named);
    if (named || !(named = calloc(1, sizeof *named)))
        return named;
    named->location = *location;
    if (name_frames(named))
        HASH_ADD(hh, symbolizer->locations, location, sizeof *location, named);
    if (table_added(named))
        return named;
    named_location_free(named);
    return NULL;
}

bool symbolize(struct symbolizer *symbolizer, struct code_location location,
               struct ebprof_stack *stack) {
    const struct named_location *named = look_up(symbolizer, &location);
    if (!named)
        return false;
    list_each (item, &named->frames.frames) {
        const struct ebprof_frame *frame = *item;
        struct source_line line = {frame->file, frame->line};
        if (!push_frame(stack, frame->function, frame->object, line, frame->address))
            return false;
    }
    return true;
}

bool symbolize_unread(const char *file, uint64_t offset, struct ebprof_stack *stack) {
    char *function = text_format("%s+0x%" PRIx64, file, offset);
    bool done = function && push_frame(stack, function, file, (struct source_line){0}, offset);
    free(function);
    return done;
}
