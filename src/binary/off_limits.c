// The code of an object that must get no probe.
#include "binary/private.h"

static size_t first_ending_after(const struct object *object, elf_address address) {
    return first_index_past(object->off_limits.count, i,
                            object->off_limits.items[i].code.end <= address);
}

const char *object_why_off_limits(const struct object *object, struct extent code) {
    size_t next = first_ending_after(object, code.start);
    return next < object->off_limits.count && object->off_limits.items[next].code.start < code.end
               ? object->off_limits.items[next].reason
               : NULL;
}

const char *object_why_function_off_limits(struct object *object, elf_address address) {
    const struct extent *function =
        object->off_limits.count ? object_extent_at(object, address) : NULL;
    return object_why_off_limits(object,
                                 function ? *function : (struct extent){address, address + 1});
}

bool object_put_off_limits(struct object *object, struct extent code, const char *reason) {
    size_t place = first_ending_after(object, code.start);
    struct off_limits added = {code, reason};
    if (object_why_off_limits(object, code) || !list_push(&object->off_limits, added))
        return false;
    struct off_limits *slot = object->off_limits.items + place;
    memmove(slot + 1, slot, (object->off_limits.count - 1 - place) * sizeof *slot);
    *slot = added;
    return true;
}
