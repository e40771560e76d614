#include "arch/x86_64/stand_in.h"

#include <string.h>

#include "arch/x86_64/operands.h"

enum { ESCAPE = 0x0f, EVEX = 0x62, OPERAND_SIZE = 0x66, VEX = 0xc4, REX2 = 0xd5 };
enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1 };
enum { MAP_0F = 1, MAP_0F38, MAP_0F3A, MAP_APX, MAP_5, MAP_6 };
enum { OPCODE_TEST = 0x84, OPCODE_POP = 0x8f, OPCODE_GROUP_5 = 0xff };
enum { MAX_PREFIXES = 4, LONGEST_OPERANDS = 10 };

// The real instruction is read as the stand-in is written.
struct translation {
    const uint8_t *in;
    uint8_t *out;
    struct stand_in *stand_in;
};

static bool is_in(uint8_t byte, const char *set) {
    return byte && strchr(set, byte);
}

static uint32_t reg_of(uint8_t rex, uint8_t modrm) {
    return 1U << ((modrm >> 3 & 7) | (rex & REX_R ? 8 : 0));
}

static uint32_t rm_of(uint8_t rex, uint8_t modrm) {
    return modrm >> 6 == 3 ? 1U << ((modrm & 7) | (rex & REX_B ? 8 : 0)) : 0;
}

// With the input at the ModRM byte. Any register that it names may be a general one that is
// written, but no compiler moves SP in such a way.
static void put_opaque(struct translation *at, uint8_t rex, unsigned third, int immediate_bytes) {
    *at->out++ = rex;
    *at->out++ = OPCODE_TEST;
    at->stand_in->is_opaque = true;
    at->stand_in->more_bytes = immediate_bytes;
    at->stand_in->written |=
        (reg_of(rex, *at->in) | rm_of(rex, *at->in) | 1U << third) & ~(1U << GPR_SP);
}

// With the input at the opcode.
static bool put_vector(struct translation *at, unsigned map, uint8_t rex, unsigned third) {
    uint8_t opcode = *at->in++;
    bool has_immediate =
        map == MAP_0F3A || (map == MAP_0F && is_in(opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6"));
    put_opaque(at, rex, third, has_immediate);
    at->stand_in->is_vector = at->stand_in->may_be_slow = true;
    return map >= MAP_0F && map <= MAP_6 && map != MAP_APX;
}

// VEX and EVEX keep R, X and B inverted in their first byte, and W in their second.
static uint8_t rex_of(const uint8_t *payload) {
    return (uint8_t)(REX | (payload[1] >> 7 ? REX_W : 0) | (~payload[0] >> 5 & 7));
}

static unsigned third_register(const uint8_t *payload) {
    return ~payload[1] >> 3 & 15;
}

static bool from_vex(struct translation *at) {
    const uint8_t *payload = at->in;
    unsigned map = payload[0] & 0x1f;
    at->in += 2;
    return map != MAP_0F && put_vector(at, map, rex_of(payload), third_register(payload));
}

// PUSH2 and POP2, with the input at the ModRM byte.
static bool put_pair(struct translation *at, bool pushes, uint8_t rex, unsigned third) {
    static const uint8_t sub_16_from_sp[] = {0x48, 0x83, 0xec, 16},
                         add_16_to_sp[] = {0x48, 0x83, 0xc4, 16};
    uint8_t modrm = *at->in++;
    at->out = mempcpy(at->out, pushes ? sub_16_from_sp : add_16_to_sp, sizeof add_16_to_sp);
    at->stand_in->written = pushes ? 0 : rm_of(rex, modrm) | 1U << third;
    return (modrm & 0xf8) == (pushes ? 0xf0 : 0xc0);
}

// APX's forms of integer instructions, with a separate destination or no effect on the flags.
static bool put_promoted(struct translation *at, const uint8_t *payload, uint8_t rex,
                         unsigned third) {
    uint8_t opcode = *at->in++, modrm = *at->in;
    if (opcode == OPCODE_POP || (opcode == OPCODE_GROUP_5 && (modrm & 0x30)))
        return put_pair(at, opcode != OPCODE_POP, rex, third);
    bool has_destination = payload[2] & 0x10;
    bool has_old_opcode =
        (opcode < 0x40 && (opcode & 7) < 4) ||
        is_in(opcode, "\x69\x6b\x80\x81\x83\x84\x85\xc0\xc1\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff");
    if (!has_old_opcode) {
        put_opaque(at, rex, third, is_in(opcode, "\x24\x2c"));
        return true;
    }
    if ((payload[1] & 3) == 1)
        *at->out++ = OPERAND_SIZE;
    *at->out++ = rex;
    *at->out++ = opcode;
    // In a multiplication by a constant that bit has another meaning.
    at->stand_in->is_opaque = has_destination && !is_in(opcode, "\x69\x6b");
    at->stand_in->written = at->stand_in->is_opaque ? 1U << third : 0;
    return true;
}

static bool from_evex(struct translation *at) {
    const uint8_t *payload = at->in;
    at->in += 3;
    uint8_t rex = rex_of(payload) | (payload[0] & 0x10 ? 0 : REX_R) |
                  (payload[1] & 0x04 ? 0 : REX_X) | (payload[0] & 0x08 ? REX_B : 0);
    unsigned map = payload[0] & 7, third = third_register(payload) | (payload[2] & 0x08 ? 0 : 8);
    return map == MAP_APX ? put_promoted(at, payload, rex, third) : put_vector(at, map, rex, third);
}

// A REX prefix with a second set of R, X and B, and a bit that stands for the escape byte.
static bool from_rex2(struct translation *at) {
    uint8_t payload = *at->in++, opcode = *at->in, row = opcode >> 4;
    *at->out++ = (uint8_t)(REX | (payload & 15) | (payload >> 4 & 7));
    if (payload & 0x80) {
        *at->out++ = ESCAPE;
        return row != 0x3 && row != 0x8;
    }
    return row != 0x4 && row != 0x7 && row != 0xa && row != 0xe &&
           !is_in(opcode, "\x0f\x26\x2e\x36\x3e\x62\x64\x65\x66\x67\xc4\xc5\xf0\xf2\xf3");
}

// The three-byte opcodes without VEX.
static bool from_escape(struct translation *at, uint8_t rex) {
    uint8_t map = *at->in;
    at->in += 2;
    put_opaque(at, rex, GPR_SP, map == 0x3a);
    at->stand_in->may_be_slow = true;
    return map == 0x38 || map == 0x3a;
}

bool stand_in_for(const uint8_t *bytes, size_t size, struct stand_in *stand_in) {
    uint8_t padded[sizeof stand_in->bytes] = {0};
    memcpy(padded, bytes, size < sizeof padded ? size : sizeof padded);
    *stand_in = (struct stand_in){0};
    struct translation at = {padded, stand_in->bytes, stand_in};
    bool allows_vex = true;
    while (at.in < padded + MAX_PREFIXES && is_in(*at.in, "\x2e\x3e\x64\x65\x66\x67\xf0\xf2\xf3")) {
        allows_vex &= !is_in(*at.in, "\x66\xf0\xf2\xf3");
        *at.out++ = *at.in++;
    }
    uint8_t rex = (*at.in & 0xf0) == REX ? *at.in++ : 0, first = *at.in++;
    bool fits = first == ESCAPE ? from_escape(&at, rex | REX)
                : rex           ? false
                : first == REX2 ? from_rex2(&at)
                : first == EVEX ? allows_vex && from_evex(&at)
                                : first == VEX && allows_vex && from_vex(&at);
    memcpy(at.out, at.in, LONGEST_OPERANDS + 1);
    stand_in->more_bytes += (int)((at.in - padded) - (at.out - stand_in->bytes));
    return fits;
}
