#include "analysis/split_part.h"

#include "binary/symbols.h"

enum { LONGEST_TEST = 96 };

// The one place that a short function goes on to, after a test that lets it return at once.
static elf_address follows_test(struct object *object, const struct extent *function) {
    struct decoder decoder = {.object = object};
    struct instruction instruction;
    elf_address part = 0;
    bool tests = false, returns = false;
    for (elf_address at = function->start; at < function->end; at += instruction.length) {
        if (!decode(&decoder, at, &instruction))
            return 0;
        tests |= instruction.flow == FLOW_BRANCH && !part;
        returns |= instruction.flow == FLOW_RETURN;
        bool stays = instruction.target >= function->start && instruction.target < function->end;
        if (instruction.flow == FLOW_NEXT || instruction.flow == FLOW_RETURN ||
            (flow_jumps_directly(instruction.flow) && stays))
            continue;
        if ((instruction.flow != FLOW_CALL && !flow_jumps_directly(instruction.flow)) ||
            (part && part != instruction.target))
            return 0;
        part = instruction.target;
    }
    return tests && returns ? part : 0;
}

elf_address find_shared_part(struct routines *routines, struct code_location location) {
    struct object *object = location.object;
    const struct extent *function = object_extent_at(object, location.address);
    if (!function || function->end - function->start > LONGEST_TEST)
        return 0;
    elf_address start = follows_test(object, function);
    const struct extent *part = start ? object_extent_at(object, start) : NULL;
    if (!part || part->start != start || object_aliases_at(object, start).count)
        return 0;
    struct code_index *index = routines_index(routines, object);
    struct references references = {0};
    bool is_shared = false;
    if (index && !code_never_returns(index, start) && code_references_to(index, start, &references))
        list_each (reference, &references) {
            const struct extent *from = object_extent_at(object, reference->source);
            is_shared |= from != function && from != part;
        }
    list_free(&references);
    return is_shared ? start : 0;
}
