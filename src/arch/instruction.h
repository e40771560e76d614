// Instructions, as the planner needs to know them.
#ifndef EBPROF_ARCH_INSTRUCTION_H
#define EBPROF_ARCH_INSTRUCTION_H

#include "binary/object.h"
#include "bpf/wire/core.h"

#ifdef __aarch64__
#include "arch/arm64/machine.h"
#else
#include "arch/x86_64/machine.h"
#endif

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_CALL_SLOT, // Through the word at `target`.
    FLOW_CALL_INDIRECT,
    FLOW_JUMP,
    FLOW_JUMP_SLOT,
    FLOW_JUMP_INDIRECT,
    FLOW_JUMP_TABLE, // Indirect, and marked as staying in its function.
    FLOW_BRANCH,
    FLOW_ODD_BRANCH, // Its condition is not one that BPF can work out.
    FLOW_RETURN,
    FLOW_STOP,
};

// What the kernel does with a probe on an instruction. Every kernel emulates the first kind. The
// others it single-steps, at ten times the cost, unless it has learnt to emulate one of them; so
// each is calibrated apart.
enum trap_kind {
    TRAP_EMULATED,
    TRAP_RETURN, // With no prefix or operand.
    TRAP_MOVE,
    TRAP_ENDBR,
    TRAP_NOP,
    TRAP_OTHER,
    TRAP_REFUSED, // By the kernel, or by us because stepping it could change what it does.
    TRAP_INSTANT, // Of a probe: emulated, and a whole call, which takes the program less work.
    TRAP_PERFORMED_RETURN, // Of a probe: TRAP_RETURN, where the program does that for the kernel.
    TRAP_PYTHON, // Of a probe: emulated, in the interpreter, for a call that is not chosen.
    TRAP_KINDS,
};
_Static_assert((int)TRAP_KINDS <= (int)TRAP_COSTS, "BPF keeps one cost for each kind");

static inline bool trap_is_stepped(enum trap_kind kind) {
    return kind != TRAP_EMULATED && kind != TRAP_INSTANT && kind != TRAP_PERFORMED_RETURN &&
           kind != TRAP_PYTHON;
}

struct instruction {
    elf_address address;
    elf_address target; // Of a direct branch, or of a memory operand without a base register.
    int64_t immediate;
    // Only the architecture's own code reads these, and numbers them.
    int32_t displacement;
    uint8_t operation;
    uint8_t destination, source; // Of an operation on whole registers.
    uint8_t base;                // Of a memory operand without an index.

    uint8_t length;
    uint8_t flow;
    uint8_t trap;
    uint8_t literal_bytes; // Of a constant at `target`, which the compiler has put in the code.
    uint16_t condition;
    bool has_memory : 1, has_immediate : 1;
    bool takes_address : 1; // Of its memory operand, which it does not read.
    bool copies : 1;
    bool sets_sp : 1;
    bool stores_sp : 1;
    bool is_syscall : 1;
    bool is_padding : 1;
    bool is_modelled : 1;     // It is control flow, or one of the numbered operations.
    bool leaves_stack : 1;    // It reads or writes other memory.
    bool follows_pointer : 1; // To memory that is not the stack, a global or Go's own goroutine.
};

// Caches a view of an object's bytes, which are slow to look up. It starts as zeros but for
// `object`, and must not be kept across object_trim().
struct decoder {
    struct object *object;
    elf_address start;
    const uint8_t *bytes;
    size_t size;
};

// NULL outside the file's segments. `available` covers any instruction that is there.
static inline const uint8_t *decoder_bytes(struct decoder *decoder, elf_address address,
                                           size_t *available) {
    if (address - decoder->start >= decoder->size ||
        decoder->size - (address - decoder->start) < LONGEST_INSTRUCTION) {
        decoder->start = address;
        decoder->bytes = object_bytes(decoder->object, address, &decoder->size);
    }
    *available = decoder->size - (address - decoder->start);
    return decoder->bytes ? decoder->bytes + (address - decoder->start) : NULL;
}

// False when the bytes there are no instruction. Code that is off limits, or in a critical section,
// has TRAP_REFUSED.
bool decode(struct decoder *decoder, elf_address address, struct instruction *instruction);

static inline elf_address instruction_end(const struct instruction *instruction) {
    return instruction->address + instruction->length;
}

static inline bool flow_is_call(enum flow flow) {
    return flow == FLOW_CALL || flow == FLOW_CALL_SLOT || flow == FLOW_CALL_INDIRECT;
}

static inline bool flow_continues(enum flow flow) {
    return flow == FLOW_NEXT || flow == FLOW_BRANCH || flow == FLOW_ODD_BRANCH ||
           flow_is_call(flow);
}

static inline bool flow_jumps_directly(enum flow flow) {
    return flow == FLOW_JUMP || flow == FLOW_BRANCH || flow == FLOW_ODD_BRANCH;
}

static inline bool flow_is_computed(enum flow flow) {
    return flow == FLOW_JUMP_INDIRECT || flow == FLOW_JUMP_TABLE;
}

enum memory_kept { KEEPS_MEMORY = 1 << 0, KEEPS_STACK = 1 << 1 }; // The first is all but the stack.

// This takes a full decoding, which is several times slower.
struct effects {
    uint32_t written; // A bit for each general register.
    bool brief;       // It takes a few cycles, so leaving it out of a time changes nothing.
    bool stores;      // To memory, other than by a push.
    bool uses_link;   // It may copy, save or sign the link register.
};
struct effects instruction_effects(struct object *object, elf_address address);

// How a BPF program can work out where a jump goes: an indirect one (zeros if it cannot), or one
// that goes a known distance from its own address.
struct jump_operand jump_operand_at(struct object *object, elf_address address);
struct jump_operand jump_operand_by(int32_t distance);

// The registers that hold the arguments in a mask, counted from bit 0.
uint32_t argument_registers(uint32_t arguments, bool go);
uint32_t result_registers(bool go);

#endif
