// The fields of an arm64 instruction, and the kinds that both ELF files and the decoder must know.
#ifndef EBPROF_BINARY_ARCH_ARM64_CODE_H
#define EBPROF_BINARY_ARCH_ARM64_CODE_H

#include "binary/object.h"

enum { WORD_BYTES = 4 };

static inline uint32_t bits_of(uint32_t word, unsigned high, unsigned low) {
    return word >> low & ((2U << (high - low)) - 1);
}

static inline int64_t signed_bits_of(uint32_t word, unsigned high, unsigned low) {
    int64_t sign = INT64_C(1) << (high - low);
    return (bits_of(word, high, low) ^ sign) - sign;
}

static inline bool matches(uint32_t word, uint32_t mask, uint32_t pattern) {
    return (word & mask) == pattern;
}

// The manual's names for where registers stand. A load's or store's Rt is where Rd is.
static inline uint8_t rd_of(uint32_t word) {
    return (uint8_t)bits_of(word, 4, 0);
}

static inline uint8_t rn_of(uint32_t word) {
    return (uint8_t)bits_of(word, 9, 5);
}

static inline uint8_t rm_of(uint32_t word) {
    return (uint8_t)bits_of(word, 20, 16);
}

// ---- Control flow

static inline bool is_b(uint32_t word) {
    return matches(word, 0xfc000000, 0x14000000);
}

static inline bool is_bl(uint32_t word) {
    return matches(word, 0xfc000000, 0x94000000);
}

// br, blr and ret, with or without authentication.
static inline bool is_register_branch(uint32_t word) {
    return matches(word, 0xfe000000, 0xd6000000);
}

// Where b, bl or a conditional branch goes; 0 for any other instruction.
static inline elf_address branch_target(uint32_t word, elf_address address) {
    int64_t words;
    if (is_b(word) || is_bl(word))
        words = signed_bits_of(word, 25, 0);
    else if (matches(word, 0xff000000, 0x54000000) || matches(word, 0x7e000000, 0x34000000))
        words = signed_bits_of(word, 23, 5); // b.cond, bc.cond, cbz, cbnz
    else if (matches(word, 0x7e000000, 0x36000000))
        words = signed_bits_of(word, 18, 5); // tbz, tbnz
    else if (matches(word, 0x7e000000, 0x74000000))
        words = signed_bits_of(word, 13, 5); // Compare and branch in one, from Armv9.6.
    else
        return 0;
    return address + (uint64_t)words * WORD_BYTES;
}

// ---- Addresses

static inline bool is_adr(uint32_t word) {
    return matches(word, 0x9f000000, 0x10000000);
}

static inline bool is_adrp(uint32_t word) {
    return matches(word, 0x9f000000, 0x90000000);
}

// What adr or adrp gives. The latter counts in 4 KiB, whatever the size of a page.
static inline elf_address address_made(uint32_t word, elf_address address) {
    uint64_t distance = (uint64_t)signed_bits_of(word, 23, 5) * 4 + bits_of(word, 30, 29);
    return is_adrp(word) ? (address & ~UINT64_C(0xfff)) + (distance << 12) : address + distance;
}

// add Xd, Xn, #low and ldr Xt, [Xn, #low], which complete what adrp began.
static inline bool adds_low_bits(uint32_t word) {
    return matches(word, 0xffc00000, 0x91000000);
}

static inline bool loads_at_low_bits(uint32_t word) {
    return matches(word, 0xffc00000, 0xf9400000);
}

static inline uint32_t low_bits_of(uint32_t word) {
    return bits_of(word, 21, 10) * (loads_at_low_bits(word) ? 8 : 1);
}

#endif
