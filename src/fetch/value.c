#include "fetch/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum { WORD = 8, DEPTH_LIMIT = 16, MEMBER_BUDGET = 1 << 14 };

#define fail_value(emitter, code, value, format, ...)                                         \
    fail((emitter)->error, code, "'%.*s' " format, (value)->name.length, (value)->name.start, \
         ##__VA_ARGS__)

void names_append(char names[NAMES_SIZE], const char *name) {
    static const char more[] = ", ...";
    size_t used = strlen(names);
    if (text_ends_with(names, more) || !name[0] || strchr(name, '.') || name[0] == '~')
        return;
    if (used + strlen(name) + 2 * sizeof more > NAMES_SIZE)
        snprintf(names + used, NAMES_SIZE - used, more);
    else
        snprintf(names + used, NAMES_SIZE - used, "%s%s", used ? ", " : "", name);
}

// ---- Reading

struct value value_at(struct emitter *emitter, struct token name, struct type type,
                      const struct location *location, bool is_result) {
    struct value value = {type, name, .location = location};
    const struct piece *piece = &location->pieces[0];
    if (location->count != 1 || !piece->in_memory || piece->start || piece->size < type.size ||
        (piece->base != NO_REGISTER && !register_saved_word(piece->base)))
        return value;
    value.location = NULL;
    if (is_result)
        emit_entry_register(emitter, piece->base);
    else if (piece->is_in_object)
        emit_address(emitter, (elf_address)piece->addend);
    else
        emit_register(emitter, piece->base, 1);
    int64_t addend = piece->is_in_object ? 0 : piece->addend;
    if (piece->is_indirect || addend != (int32_t)addend)
        emit(emitter, FETCH_LOAD, addend, WORD);
    else
        value.offset = addend;
    return value;
}

static int load_piece(struct emitter *emitter, const struct value *value, unsigned bytes,
                      unsigned *first_bit) {
    const struct location *location = value->location;
    const struct piece *piece = location->pieces, *end = piece + location->count;
    uint64_t offset = (uint64_t)value->offset;
    while (piece < end && (offset < piece->start || offset + bytes > piece->start + piece->size))
        piece++;
    if (piece == end || (!piece->in_memory && offset + bytes > piece->start + WORD))
        return fail_value(emitter, -ENOTSUP, value, "has been optimised out there");
    if (piece->base != NO_REGISTER && !register_saved_word(piece->base))
        return fail_value(emitter, -ENOTSUP, value,
                          "is in a floating-point register, which a probe cannot read");
    if (piece->is_in_object)
        emit_address(emitter, (elf_address)piece->addend);
    else
        emit_constant(emitter, (uint64_t)piece->addend);
    emit_register(emitter, piece->base, 1);
    if (piece->is_indirect)
        emit(emitter, FETCH_LOAD, 0, WORD);
    if (piece->in_memory)
        emit(emitter, FETCH_LOAD, (int64_t)(offset - piece->start), bytes);
    else
        *first_bit += 8 * (unsigned)(offset - piece->start);
    return 0;
}

int value_load(struct emitter *emitter, const struct value *value, bool is_signed) {
    uint64_t bits = value->bits ?: 8 * value->type.size;
    unsigned first_bit = value->first_bit;
    if (!bits || first_bit + bits > 64)
        return fail_value(emitter, -ENOTSUP, value, "does not fit in 64 bits");
    unsigned bytes = (unsigned)(first_bit + bits + 7) / 8;
    int status = 0;
    if (value->location)
        status = load_piece(emitter, value, bytes, &first_bit);
    else
        emit(emitter, FETCH_LOAD, value->offset, bytes);
    if (first_bit || value->bits)
        emit_bits(emitter, first_bit, (unsigned)bits, is_signed);
    else
        emit_width(emitter, bytes, is_signed);
    return status;
}

int value_take_address(struct emitter *emitter, const struct value *value) {
    if (value->location)
        return fail_value(emitter, -ENOTSUP, value, "is in registers, and so has no address");
    emit(emitter, FETCH_FOLLOW, value->offset, 0);
    return 0;
}

static struct value word_of(const struct value *value, int64_t offset) {
    return (struct value){{TYPE_INTEGER, "", .size = WORD},
                          value->name,
                          value->location,
                          .offset = value->offset + offset};
}

int value_open(struct emitter *emitter, const struct value *value,
               const struct container *container, enum fetch_slot slot) {
    struct value length = word_of(value, container->length);
    struct value pointer = word_of(value, container->pointer);
    int status = 0;
    if (container->kind != CONTAINER_POINTER && !value->location) {
        emit_aside(emitter, FETCH_LOAD_ASIDE, length.offset, slot);
    } else if (container->kind != CONTAINER_POINTER) {
        status = value_load(emitter, &length, false);
        emit_aside(emitter, FETCH_SET_ASIDE, 0, slot);
    }
    return status ?: value_load(emitter, &pointer, false);
}

// ---- Moving on

// Sizes are bounded, but a path may add up many.
static void move_by(struct value *value, struct type type, int64_t bytes) {
    value->type = type;
    value->offset = (value->offset + bytes) % (int64_t)(TYPE_SIZE_LIMIT << WORD);
    value->first_bit = value->bits = 0;
}

void value_enter(struct value *value, const struct member *member) {
    move_by(value, member->type, member->offset);
    value->first_bit = member->first_bit;
    value->bits = member->bits;
}

static void arrive_at(struct value *value, struct type type, int64_t offset) {
    *value = (struct value){type, value->name, .offset = offset};
}

int value_follow_pointer(struct emitter *emitter, struct value *value) {
    struct container container = container_of(value->type);
    if (container.kind == CONTAINER_POINTER) {
        int status = value_open(emitter, value, &container, SLOT_BOUND);
        arrive_at(value, container.element, container.element_offset);
        return status;
    }
    if (value->type.kind != TYPE_POINTER)
        return fail_value(emitter, -ENOENT, value, "is no pointer");
    int status = value_load(emitter, value, false);
    arrive_at(value, type_target(&value->type), 0);
    return status;
}

// The way to a member, through base classes and embedded structs.
struct route {
    struct token name;
    struct member members[DEPTH_LIMIT];
    size_t length, budget;
    char names[NAMES_SIZE];
};

// Rust calls a tuple's members __0, __1 and so on. A base class goes by its own name.
static bool is_called(const struct member *member, struct token name) {
    return token_is(name, member->is_base ? member->type.name : member->name) ||
           (text_starts_with(member->name, "__") && name.start[0] <= '9' &&
            token_is(name, member->name + 2));
}

// Looks exactly `wanted` levels down, since a member hides those that lie deeper.
// NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds the depth.
static size_t find_route(struct type type, struct route *route, size_t depth, size_t wanted,
                         struct member *way) {
    size_t count = 0;
    if (depth && type.kind == TYPE_POINTER)
        type = type_target(&type);
    type_complete(&type);
    for (struct member_walk walk = {.of = type}; route->budget && member_next(&walk);) {
        route->budget--;
        way[depth] = walk.member;
        if (depth < wanted) {
            if (walk.member.is_embedded)
                count += find_route(walk.member.type, route, depth + 1, wanted, way);
            continue;
        }
        names_append(route->names, walk.member.name);
        if (!is_called(&walk.member, route->name))
            continue;
        bool is_shared = false;
        for (size_t i = 0; i < depth; i++)
            is_shared |= way[i].is_virtual;
        count += !(is_shared && route->length);
        route->length = depth + 1;
        memcpy(route->members, way, route->length * sizeof *way);
    }
    return count;
}

static int take_route(struct emitter *emitter, struct value *value, const struct route *route) {
    int status = 0;
    for (size_t i = 0; status == 0 && i < route->length; i++) {
        const struct member *member = &route->members[i];
        if (value->type.kind == TYPE_POINTER && (status = value_follow_pointer(emitter, value)))
            break;
        if (!member->is_virtual) {
            value_enter(value, member);
            continue;
        }
        status = value_take_address(emitter, value);
        emit_aside(emitter, FETCH_LOAD_ASIDE, 0, SLOT_BOUND);
        emit_aside(emitter, FETCH_ADD_LOADED, member->offset, SLOT_BOUND);
        arrive_at(value, member->type, 0);
    }
    value->name = route->name;
    return status;
}

static int fail_member(struct emitter *emitter, const struct value *value,
                       const struct route *route) {
    struct type type = value->type;
    struct member tag;
    if (type.kind != TYPE_STRUCT)
        return fail_value(emitter, -ENOENT, value, "is no struct, and has no member '%.*s'",
                          route->name.length, route->name.start);
    if (!type_complete(&type))
        return fail_value(emitter, -ENOTSUP, value,
                          "is a %.200s, which the debug information declares and does not define "
                          "in one way; use an offset, as in *(%.*s+8)",
                          type.name, value->name.length, value->name.start);
    if (type_has_variants(&type, &tag))
        return fail_value(emitter, -ENOTSUP, value,
                          "is an enum, of which only the variant can be read");
    return fail_value(emitter, -ENOENT, value, "has no member '%.*s'; it has %s",
                      route->name.length, route->name.start,
                      route->names[0] ? route->names : "none");
}

int value_select_member(struct emitter *emitter, struct value *value, struct token name) {
    struct route route;
    struct member way[DEPTH_LIMIT];
    for (int pointers = 0;; pointers++) {
        route = (struct route){name, .budget = MEMBER_BUDGET};
        for (size_t depth = 0; value->type.kind == TYPE_STRUCT && depth < DEPTH_LIMIT; depth++) {
            size_t count = find_route(value->type, &route, 0, depth, way);
            if (count > 1)
                return fail_value(emitter, -ENOENT, value,
                                  "has several members '%.*s'; put the name of a base first",
                                  name.length, name.start);
            if (count)
                return take_route(emitter, value, &route);
        }
        if (pointers == DEPTH_LIMIT || (value->type.kind != TYPE_POINTER &&
                                        container_of(value->type).kind != CONTAINER_POINTER))
            return fail_member(emitter, value, &route);
        int status = value_follow_pointer(emitter, value);
        if (status < 0)
            return status;
    }
}

// In Go and Rust, an index goes through a pointer to what it points at.
static bool is_passed_through(const struct type *type) {
    if (type->kind != TYPE_POINTER)
        return false;
    struct type target = type_target(type);
    return type->is_reference || (object_facts(type->object)->go &&
                                  (target.kind == TYPE_ARRAY || container_of(target).kind));
}

static int offset_of_element(struct emitter *emitter, const struct value *value,
                             struct type *element, int64_t index, int64_t *offset) {
    if (!type_complete(element) || !element->size)
        return fail_value(emitter, -ENOTSUP, value, "has elements whose size is not known");
    if (element->size > INT32_MAX)
        return fail_value(emitter, -ENOTSUP, value, "has elements that are too large");
    *offset = (int64_t)element->size * index;
    return 0;
}

int value_select_element(struct emitter *emitter, struct value *value, int64_t index) {
    struct member only;
    int status = 0;
    for (int i = 0; status == 0 && i < DEPTH_LIMIT && !container_of(value->type).kind; i++) {
        if (is_passed_through(&value->type))
            status = value_follow_pointer(emitter, value);
        else if (wraps_one_member(value->type, &only))
            value_enter(value, &only);
    }
    struct type type = value->type;
    struct container container = container_of(type);
    bool is_plain = type.kind == TYPE_ARRAY || type.kind == TYPE_POINTER;
    if (status == 0 && !is_plain && (!container.kind || container.kind == CONTAINER_LIBCXX_STRING))
        return fail_value(emitter, -ENOENT, value, "is no array, pointer, slice or vector");
    // One element at a struct's end is an old way to say any number.
    if (type.kind == TYPE_ARRAY && type.count > 1 && (uint64_t)index >= type.count)
        return fail_value(emitter, -ENOENT, value, "has %" PRIu64 " elements, which count from 0",
                          type.count);
    struct type element = is_plain ? type_target(&type) : container.element;
    int64_t offset = 0;
    if ((status = status ?: offset_of_element(emitter, value, &element, index, &offset)))
        return status;
    if (type.kind == TYPE_ARRAY) {
        move_by(value, element, offset);
        return 0;
    }
    status = is_plain ? value_load(emitter, value, false)
                      : value_open(emitter, value, &container, SLOT_BOUND);
    if (container.kind == CONTAINER_COUNTED)
        emit_aside(emitter, FETCH_CHECK_INDEX, index, SLOT_BOUND);
    if (container.kind == CONTAINER_RANGE)
        emit_aside(emitter, FETCH_CHECK_END, offset, SLOT_BOUND);
    arrive_at(value, element, offset + container.element_offset);
    return status;
}
