#include "arch/scan.h"

#include <string.h>

#include "arch/instruction.h"

enum { CHUNK = 1 << 15, LONGEST_PATTERN = 8, SHORT_JUMP_REACH = 130 };

static bool relative(struct finding *finding, enum finding_kind kind, const uint8_t *bytes,
                     unsigned distance_at) {
    int32_t distance;
    memcpy(&distance, bytes + distance_at, sizeof distance);
    finding->kind = kind;
    finding->target = finding->source + distance_at + sizeof distance + (uint64_t)(int64_t)distance;
    return true;
}

// After REX.W: a mov, lea or xchg into SP, other than from SP or BP as compilers restore it. Or a
// store of SP, which gives away a switch that ends in `leave` or `pop`, too common to look for.
static bool loads_stack_pointer(const uint8_t *bytes) {
    uint8_t rex = bytes[0], opcode = bytes[1], modrm = bytes[2];
    bool reg_is_sp = (modrm & 0x38) == 0x20 && !(rex & 4);
    bool rm_is_sp = (modrm & 0xc7) == 0xc4 && !(rex & 1);
    bool from_bp = (modrm & 7) == 5 && modrm >> 6 != 0 && !(rex & 1);
    switch (opcode) {
    case 0x89:
        return (rm_is_sp && !(modrm == 0xec && !(rex & 4))) || (reg_is_sp && modrm >> 6 != 3);
    case 0x8b:
        return reg_is_sp;
    case 0x8d:
        return reg_is_sp && !from_bp;
    case 0x87:
        return reg_is_sp || rm_is_sp;
    default:
        return opcode == 0x94 && !(rex & 1);
    }
}

static bool match(const uint8_t *bytes, struct finding *finding) {
    switch (bytes[0]) {
    case 0xe8:
        return relative(finding, FOUND_CALL, bytes, 1);
    case 0xe9:
        return relative(finding, FOUND_JUMP, bytes, 1);
    case 0x0f:
        return bytes[1] >> 4 == 8 && relative(finding, FOUND_JUMP, bytes, 2);
    case 0x8d:
        return (bytes[1] & 0xc7) == 0x05 && relative(finding, FOUND_ADDRESS, bytes, 2);
    case 0xff:
        finding->through_slot = true;
        return (bytes[1] == 0x15 || bytes[1] == 0x25) &&
               relative(finding, bytes[1] == 0x15 ? FOUND_CALL : FOUND_JUMP, bytes, 2);
    case 0x48:
    case 0x49:
    case 0x4c:
    case 0x4d:
        finding->kind = FOUND_STACK_LOAD;
        return loads_stack_pointer(bytes);
    default:
        return false;
    }
}

bool scan_code(const struct object *object, struct extent code, finding_fn *note, void *context) {
    static const bool may_begin[256] = {[0xe8] = 1, [0xe9] = 1, [0x0f] = 1, [0x8d] = 1, [0xff] = 1,
                                        [0x48] = 1, [0x49] = 1, [0x4c] = 1, [0x4d] = 1};
    uint8_t bytes[CHUNK + LONGEST_PATTERN];
    for (elf_address start = code.start; start < code.end; start += CHUNK) {
        size_t wanted = code.end - start < CHUNK ? code.end - start : CHUNK;
        size_t read = object_read(object, start, bytes, sizeof bytes);
        if (read < wanted)
            return false;
        memset(bytes + read, 0, sizeof bytes - read);
        for (size_t i = 0; i < wanted; i++) {
            if (!may_begin[bytes[i]])
                continue;
            struct finding finding = {.source = start + i};
            if (match(bytes + i, &finding) && !note(&finding, context))
                return false;
        }
    }
    return true;
}

bool scan_short_jumps(struct object *object, struct extent into, finding_fn *note, void *context) {
    const elf_address firsts[] = {into.start - SHORT_JUMP_REACH, into.end};
    struct decoder code = {.object = object};
    for (size_t side = 0; side < COUNT_OF(firsts); side++) {
        for (elf_address at = firsts[side]; at != firsts[side] + SHORT_JUMP_REACH; at++) {
            size_t available;
            const uint8_t *bytes = decoder_bytes(&code, at, &available);
            if (available < 2 || (bytes[0] != 0xeb && bytes[0] >> 4 != 7))
                continue;
            struct finding jump = {FOUND_JUMP, false, at, at + 2 + (uint64_t)(int8_t)bytes[1]};
            if (jump.target >= into.start && jump.target < into.end && !note(&jump, context))
                return false;
        }
    }
    return true;
}
