// Decodes one word. Instructions fall into a few classes by fixed bits, and that tells all that is
// needed of most: an extension that is newer than this file still has a known length and flow.
#include "arch/arm64/operands.h"

struct decoding {
    uint32_t word;
    struct instruction *out;
    struct effects *effects;
};

static uint8_t or_zero_register(uint8_t gpr) {
    return gpr == GPR_SP ? GPR_NONE : gpr;
}

static void note_write(struct decoding *d, unsigned gpr) {
    if (gpr != GPR_NONE)
        d->effects->written |= 1U << gpr;
}

static bool is_wide(const struct decoding *d) {
    return bits_of(d->word, 31, 31);
}

// It takes a few cycles, and the kernel can step it.
static void note_ordinary(struct decoding *d) {
    d->out->trap = TRAP_OTHER;
    d->effects->brief = true;
}

static void note_operation(struct decoding *d, enum operation operation, uint8_t destination,
                           uint8_t source) {
    d->out->operation = operation;
    d->out->destination = destination;
    d->out->source = source;
}

// ---- Arithmetic

static void read_immediate_arithmetic(struct decoding *d) {
    uint32_t word = d->word;
    uint8_t rd = or_zero_register(rd_of(word));
    note_ordinary(d);
    if (is_adr(word) || is_adrp(word)) {
        d->out->trap = TRAP_EMULATED;
    } else if (matches(word, 0x3f800000, 0x11000000)) { // add, sub
        int64_t amount = (int64_t)bits_of(word, 21, 10) << 12 * bits_of(word, 22, 22);
        rd = rd_of(word);
        d->out->immediate = bits_of(word, 30, 30) ? -amount : amount;
        if (is_wide(d))
            note_operation(d, OP_ADD, rd, rn_of(word));
    } else if (matches(word, 0x1f800000, 0x12000000) && bits_of(word, 30, 29) != 3) { // and, orr
        rd = rd_of(word);
        note_operation(d, OP_DERIVE, rd, or_zero_register(rn_of(word)));
    } else if (matches(word, 0x1fc00000, 0x11800000)) { // addg, subg
        rd = rd_of(word);
    } else if (matches(word, 0xff80001f, 0xf380001f)) { // autiasppc
        d->out->trap = TRAP_REFUSED;
    }
    note_write(d, rd);
}

static void read_register_arithmetic(struct decoding *d) {
    uint32_t word = d->word;
    uint8_t rd = or_zero_register(rd_of(word));
    note_ordinary(d);
    if (matches(word, 0xffe0ffe0, 0xaa0003e0)) { // mov
        note_operation(d, OP_ADD, rd, or_zero_register(rm_of(word)));
    } else if (matches(word, 0x3f200000, 0x0b200000)) { // add and sub, extended
        rd = rd_of(word);
        note_operation(d, OP_DERIVE, rd, rn_of(word));
    } else if (matches(word, 0x1e000000, 0x0a000000)) { // The same and logic, shifted.
        note_operation(d, OP_DERIVE, rd, or_zero_register(rn_of(word)));
    } else if (matches(word, 0x1fe00000, 0x1a400000)) { // ccmp
        rd = GPR_NONE;
    } else if (matches(word, 0xffff0000, 0xdac10000)) { // Pointer authentication.
        d->out->trap = TRAP_REFUSED;
    } else if (matches(word, 0xffe0fc00, 0x9ac01000)) { // irg
        rd = rd_of(word);
    }
    note_write(d, rd);
}

static void read_floating_point(struct decoding *d) {
    uint32_t word = d->word, opcode = bits_of(word, 18, 16);
    bool converts = matches(word, 0x5f20fc00, 0x1e200000) || matches(word, 0x5f200000, 0x1e000000);
    bool takes_integer = opcode == 2 || opcode == 3 || opcode == 7;
    note_ordinary(d);
    if ((converts && !takes_integer) || matches(word, 0xbfe0ec00, 0x0e002c00)) // Or smov, umov.
        note_write(d, or_zero_register(rd_of(word)));
}

// ---- Loads and stores

static void note_load(struct decoding *d, uint8_t first, uint8_t second) {
    note_operation(d, OP_LOAD, or_zero_register(first), or_zero_register(second));
    note_write(d, d->out->destination);
    note_write(d, d->out->source);
}

static void note_writeback(struct decoding *d, int64_t amount) {
    d->out->displacement = (int32_t)amount;
    note_write(d, d->out->base);
}

static void read_literal_load(struct decoding *d, bool is_vector) {
    uint32_t size = bits_of(d->word, 31, 30);
    d->out->base = GPR_NONE;
    d->effects->stores = false;
    d->out->target = d->out->address + (uint64_t)signed_bits_of(d->word, 23, 5) * WORD_BYTES;
    d->effects->brief = true;
    if (size == 3) // prfm
        return;
    d->out->literal_bytes = (uint8_t)(is_vector || size < 2 ? 4 << size : 4);
    if (!is_vector)
        note_load(d, rd_of(d->word), GPR_NONE);
}

static void read_pair(struct decoding *d, bool is_vector) {
    uint32_t word = d->word, size = bits_of(word, 31, 30);
    bool loads = bits_of(word, 22, 22), stores_tag = size == 1 && !is_vector && !loads;
    int64_t bytes = stores_tag ? 16 : 4 << (is_vector ? size : size / 2);
    note_ordinary(d);
    d->effects->stores = !loads;
    if (loads && !is_vector)
        note_load(d, rd_of(word), (uint8_t)bits_of(word, 14, 10));
    if (bits_of(word, 23, 23))
        note_writeback(d, signed_bits_of(word, 21, 15) * bytes);
}

static void read_single(struct decoding *d, bool is_vector) {
    bool prefetches = matches(d->word, 0xc0c00000, 0xc0800000);
    note_ordinary(d);
    d->effects->stores = !bits_of(d->word, is_vector ? 22 : 23, 22);
    if (bits_of(d->word, 23, 22) && !is_vector && !prefetches)
        note_load(d, rd_of(d->word), GPR_NONE);
    if (matches(d->word, 0x01200400, 0x00000400))
        note_writeback(d, signed_bits_of(d->word, 20, 12));
}

// Exclusives, compare-and-swap, memory copies and all that is rarer: any register that it names
// may be written.
static void read_other_access(struct decoding *d) {
    uint32_t word = d->word;
    bool is_atomic = matches(word, 0x3f000000, 0x08000000);
    uint8_t rt = or_zero_register(rd_of(word)), rs = or_zero_register(rm_of(word));
    d->effects->brief = is_atomic;
    note_write(d, rt);
    note_write(d, rs);
    note_write(d, or_zero_register((uint8_t)bits_of(word, 14, 10)));
    if (!is_atomic)
        note_write(d, d->out->base);
    if (matches(word, 0xbfa00000, 0x08200000)) // casp
        note_write(d, (rs | 1U) % GPR_NONE);
}

static void read_access(struct decoding *d) {
    uint32_t word = d->word;
    bool is_vector = bits_of(word, 26, 26);
    d->out->has_memory = d->effects->stores = true;
    d->out->base = rn_of(word);
    if (matches(word, 0x3b000000, 0x18000000)) {
        read_literal_load(d, is_vector);
    } else if (matches(word, 0x3a000000, 0x28000000)) {
        read_pair(d, is_vector);
    } else if (matches(word, 0x3b000000, 0x39000000) || matches(word, 0x3b200000, 0x38000000) ||
               matches(word, 0x3b200c00, 0x38200800)) {
        read_single(d, is_vector);
    } else if (matches(word, 0xbe000000, 0x0c000000)) { // Vectors of structures.
        note_ordinary(d);
        if (bits_of(word, 23, 23))
            note_write(d, d->out->base);
    } else if (matches(word, 0x3fa00000, 0x08800000) || matches(word, 0x3f208c00, 0x38200000) ||
               matches(word, 0x3f20bc00, 0x38208000)) { // ldar and stlr; ldadd; swp and ldapr.
        note_ordinary(d);
        if (!matches(word, 0x3fe00000, 0x08800000))
            note_load(d, rd_of(word), GPR_NONE);
    } else {
        read_other_access(d);
    }
    uint8_t base = d->out->base;
    d->effects->stores &= base != GPR_SP || d->out->displacement >= 0;
    d->out->leaves_stack = base != GPR_SP && base != GPR_FP;
    d->out->follows_pointer = d->out->leaves_stack && base != GPR_NONE && base != GPR_GOROUTINE;
}

// ---- Control flow and the system

static void read_direct_branch(struct decoding *d) {
    uint32_t word = d->word, condition = rd_of(word);
    uint32_t negation = bits_of(word, 24, 24) ? CONDITION_NEGATED : 0;
    struct instruction *out = d->out;
    out->flow = FLOW_BRANCH;
    if (is_b(word) || is_bl(word))
        out->flow = is_b(word) ? FLOW_JUMP : FLOW_CALL;
    else if (matches(word, 0x7e000000, 0x34000000) && condition != GPR_SP)
        condition |= (is_wide(d) ? CONDITION_ZERO_64 : CONDITION_ZERO_32) | negation;
    else if (matches(word, 0x7e000000, 0x36000000) && condition != GPR_SP)
        condition |= CONDITION_ZERO_BIT | negation |
                     (bits_of(word, 31, 31) << 5 | bits_of(word, 23, 19)) << CONDITION_BIT_SHIFT;
    else if (!matches(word, 0xff000010, 0x54000000))
        out->flow = FLOW_ODD_BRANCH; // Some kernels would step bc.cond, and lose the branch.
    out->condition = (uint16_t)condition;
    out->trap = out->flow == FLOW_ODD_BRANCH ? TRAP_REFUSED : TRAP_EMULATED;
}

static void read_register_branch(struct decoding *d) {
    static const uint8_t flows[] = {FLOW_JUMP_INDIRECT, FLOW_CALL_INDIRECT, FLOW_RETURN};
    uint32_t kind = bits_of(d->word, 23, 21);
    d->out->flow = kind < COUNT_OF(flows) ? flows[kind] : FLOW_STOP;
    d->out->source = or_zero_register(rn_of(d->word));
    // The kernel does not simulate those that authenticate.
    if (kind < COUNT_OF(flows) && matches(d->word, 0xff9ffc1f, 0xd61f0000))
        d->out->trap = TRAP_EMULATED;
}

// Signing the link register, or taking its signature off, does not count as a write.
static void read_hint(struct decoding *d) {
    enum { NOP, XPACLRI = 7, PACIA1716, AUTIB1716 = 14, PACIAZ = 24, AUTIAZ = 28, BTI = 32 };
    uint32_t hint = bits_of(d->word, 11, 5);
    bool signs_link = hint == XPACLRI || (hint >= PACIAZ && hint < BTI);
    d->effects->uses_link = signs_link;
    d->effects->brief = signs_link;
    if ((signs_link && hint < AUTIAZ) || matches(hint, ~6U, BTI) || hint == NOP)
        note_ordinary(d);
    if (hint >= PACIA1716 && hint <= AUTIB1716)
        note_write(d, 17);
    if (hint == NOP) {
        d->out->trap = TRAP_NOP;
        d->out->is_padding = true;
    }
}

static void read_control(struct decoding *d) {
    uint32_t word = d->word;
    struct instruction *out = d->out;
    if ((out->target = branch_target(word, out->address))) {
        read_direct_branch(d);
    } else if (is_register_branch(word)) {
        read_register_branch(d);
    } else if (matches(word, 0xffc0001f, 0x5500001f)) { // retaasppc
        out->flow = FLOW_RETURN;
    } else if (matches(word, 0xfffff01f, 0xd503201f)) {
        read_hint(d);
    } else if (matches(word, 0xffe0001f, 0xd4000001)) { // svc
        out->is_syscall = true;
        note_write(d, 0);
    } else if (!matches(word, 0xff800000, 0xd5000000)) { // brk, hlt
        out->flow = FLOW_STOP;
    } else if (bits_of(word, 21, 21)) { // mrs, which the kernel may have to emulate.
        note_write(d, or_zero_register(rd_of(word)));
        if (matches(word, 0xffffffe0, 0xd53bd040)) // The thread pointer.
            note_ordinary(d);
    }
    if (flow_is_call(out->flow))
        note_write(d, GPR_LINK);
}

// Where a register is not, a constant may happen to read as 30. That only ends a walk early.
static bool may_name_link(uint32_t word) {
    return rd_of(word) == GPR_LINK || rn_of(word) == GPR_LINK || rm_of(word) == GPR_LINK ||
           bits_of(word, 14, 10) == GPR_LINK;
}

bool decode_word(uint32_t word, elf_address address, struct instruction *instruction,
                 struct effects *effects) {
    *instruction = (struct instruction){.address = address,
                                        .length = WORD_BYTES,
                                        .trap = TRAP_REFUSED,
                                        .destination = GPR_NONE,
                                        .source = GPR_NONE,
                                        .base = GPR_NONE};
    *effects = (struct effects){.uses_link = may_name_link(word)};
    struct decoding d = {word, instruction, effects};
    if (word >> 16 == 0) { // udf, with which Go pads.
        instruction->flow = FLOW_STOP;
        instruction->is_padding = word == 0;
    } else if (matches(word, 0x1c000000, 0x10000000)) {
        read_immediate_arithmetic(&d);
    } else if (matches(word, 0x1c000000, 0x14000000)) {
        read_control(&d);
    } else if (matches(word, 0x0a000000, 0x08000000)) {
        read_access(&d);
    } else if (matches(word, 0x0e000000, 0x0a000000)) {
        read_register_arithmetic(&d);
    } else if (matches(word, 0x0e000000, 0x0e000000)) {
        read_floating_point(&d);
    } else if (matches(word, 0x1e000000, 0x04000000) || matches(word, 0x9e000000, 0x80000000)) {
        note_write(&d, rd_of(word)); // SVE and SME. A few write a general register, or SP.
        effects->stores = instruction->leaves_stack = is_wide(&d);
    } else {
        return false;
    }
    instruction->sets_sp = effects->written >> GPR_SP & 1;
    instruction->copies = instruction->operation == OP_ADD && !instruction->immediate;
    instruction->is_modelled = !instruction->is_padding;
    return true;
}
