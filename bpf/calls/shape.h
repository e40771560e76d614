// Folds a string into its shape, in which each number and quoted literal is a question mark.
// Plain C, so that tests can run it.
#ifndef EBPROF_BPF_CALLS_SHAPE_H
#define EBPROF_BPF_CALLS_SHAPE_H

#include "bpf/helpers/basics.h"
#include "bpf/wire/fetch.h"

enum shape_state { SHAPE_BETWEEN, SHAPE_WORD, SHAPE_NUMBER, SHAPE_QUOTED, SHAPE_ESCAPED };

// The state is in memory, where the verifier does not follow each of its values.
struct shaper {
    _Alignas(8) __u8 input[FETCH_SHAPED_BYTES + 8];
    _Alignas(8) __u8 output[FETCH_TEXT_SIZE];
    volatile __u32 length;
    volatile __u8 state, quote, previous;
    volatile __u8 second_quote; // Beside the single one.
};

INLINE bool shape_is_digit(__u8 byte) {
    return (__u8)(byte - '0') < 10;
}

INLINE bool shape_is_word(__u8 byte) {
    return (__u8)((byte | ' ') - 'a') < 26 || shape_is_digit(byte) || byte == '_' || byte == '$' ||
           byte >= 0x80;
}

// In SQL, double quotes are around names.
INLINE bool shape_is_sql(const __u8 *text) {
#define LETTERS(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (__u32)(d) << 24)
    __u32 start = LETTERS(text[0], text[1], text[2], text[3]) | LETTERS(' ', ' ', ' ', ' ');
    return start == LETTERS('s', 'e', 'l', 'e') || start == LETTERS('i', 'n', 's', 'e') ||
           start == LETTERS('u', 'p', 'd', 'a') || start == LETTERS('d', 'e', 'l', 'e') ||
           start == LETTERS('w', 'i', 't', 'h');
}

// Returns what a byte becomes, or 0 if it is left out.
INLINE __u8 shape_byte(struct shaper *shaper, __u8 byte, __u8 next) {
    __u8 state = shaper->state, previous = shaper->previous;
    shaper->previous = byte;
    if (state == SHAPE_ESCAPED) {
        shaper->state = SHAPE_QUOTED;
        return 0;
    }
    if (state == SHAPE_QUOTED) {
        if (byte == shaper->quote)
            shaper->state = next == byte ? SHAPE_ESCAPED : SHAPE_BETWEEN;
        else if (byte == '\\')
            shaper->state = SHAPE_ESCAPED;
        return 0;
    }
    if (byte == '\'' || byte == shaper->second_quote) {
        shaper->quote = byte;
        shaper->state = SHAPE_QUOTED;
        return '?';
    }
    if (shape_is_word(byte)) {
        if (state != SHAPE_BETWEEN)
            return state == SHAPE_WORD ? byte : 0;
        shaper->state = shape_is_digit(byte) ? SHAPE_NUMBER : SHAPE_WORD;
        return shape_is_digit(byte) ? '?' : byte;
    }
    if (shape_is_digit(next)) {
        if (state == SHAPE_NUMBER &&
            (byte == '.' || ((byte == '-' || byte == '+') && (previous | ' ') == 'e')))
            return 0;
        if (state == SHAPE_BETWEEN && byte == '-' && previous != ')')
            return 0; // The number's sign.
    }
    shaper->state = SHAPE_BETWEEN;
    return byte;
}

static long shape_step(__u32 round, struct shaper **context) {
    struct shaper *shaper = *context;
    const __u8 *at = &shaper->input[round % FETCH_SHAPED_BYTES];
    if (!at[0])
        return STOP;
    __u8 byte = shape_byte(shaper, at[0], at[1]);
    __u32 length = shaper->length;
    if (length >= FETCH_TEXT_BYTES)
        return STOP;
    if (byte) {
        __u8 *end = &shaper->output[length % FETCH_TEXT_BYTES];
        end[0] = byte;
        end[1] = 0;
        shaper->length = length + 1;
    }
    return GO_ON;
}

// From `input`, which ends with a NUL, to `output`.
INLINE void shape_text(struct shaper *shaper) {
    shaper->output[0] = 0;
    shaper->length = 0;
    shaper->state = SHAPE_BETWEEN;
    shaper->previous = 0;
    shaper->second_quote = shape_is_sql(shaper->input) ? '\'' : '"';
    repeat(FETCH_SHAPED_BYTES, shape_step, &shaper);
}

#endif
