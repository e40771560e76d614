// Instructions that are newer than the decoder: APX, and additions to the vector opcode maps. Their
// encodings are regular, so an old instruction can stand in for each. None takes a probe.
#ifndef EBPROF_ARCH_X86_64_STAND_IN_H
#define EBPROF_ARCH_X86_64_STAND_IN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// APX's registers R16 to R31 appear as R8 to R15, so that none passes for SP or BP.
struct stand_in {
    uint8_t bytes[24];
    int more_bytes;   // How much longer the real instruction is.
    bool is_opaque;   // Only the length and the memory operand are alike.
    bool is_vector;   // Its displacement may be scaled.
    bool may_be_slow; // Of an opaque one.
    uint32_t written; // The general registers that it may write, besides those that `bytes` shows.
};

// False if the bytes have none of those encodings.
bool stand_in_for(const uint8_t *bytes, size_t size, struct stand_in *stand_in);

#endif
