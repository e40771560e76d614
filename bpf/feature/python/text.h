// Reads a Python str as UTF-8, for the probes, which may sleep.
#ifndef EBPROF_BPF_FEATURE_PYTHON_TEXT_H
#define EBPROF_BPF_FEATURE_PYTHON_TEXT_H

#include "bpf/calls/thread.h"

enum { UTF8_LONGEST = 4, UTF8_ROOM = PYTHON_UTF8_SIZE - 2 * UTF8_LONGEST };

struct utf8_reader {
    __u8 characters[2 * PYTHON_UTF8_SIZE + UTF8_LONGEST];
    __u8 text[PYTHON_UTF8_SIZE + UTF8_LONGEST];
    __u32 width, length;
    __u64 hash;
};

// A name in a frozen module may be in a page that the process has never touched.
INLINE __u64 paged_word(__u64 address) {
    __u64 word;
    bpf_copy_from_user(&word, sizeof word, (const void *)address);
    return word;
}

INLINE __u32 character_at(const struct utf8_reader *reader, __u32 index) {
    enum { SURROGATES = 0xd800, SURROGATES_END = 0xe000 };
    const __u8 *at = &reader->characters[index * reader->width % (2 * PYTHON_UTF8_SIZE)];
    __u32 code = at[0];
    if (reader->width > 1)
        code |= at[1] << 8 | (reader->width > 2 ? at[2] << 16 : 0);
    return !code || (code >= SURROGATES && code < SURROGATES_END) ? '?' : code;
}

static long utf8_step(__u32 index, struct utf8_reader **context) {
    struct utf8_reader *reader = *context;
    __u32 code = character_at(reader, index);
    __u32 more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    __u8 *out = &reader->text[reader->length % PYTHON_UTF8_SIZE];
    out[0] = more ? 0xff80 >> more | code >> 6 * more : code;
    for (__u32 i = 1; i < UTF8_LONGEST && i <= more; i++)
        out[i] = 0x80 | (code >> 6 * (more - i) & 0x3f);
    reader->length += more + 1;
    reader->hash = unwind_mix(reader->hash, code);
    return reader->length < UTF8_ROOM ? GO_ON : STOP;
}

// Returns how many characters there are.
SHARED int python_copy_characters(struct utf8_reader *reader, const struct python_process *python,
                                  __u64 str, int keeps_end) {
    if (!settings.python || !reader || !python)
        return 0;
    struct python_text text =
        python_read_text(0, python, str, reader->characters, UTF8_ROOM, keeps_end);
    if (!text.width && paged_word(str + PYTHON_OBJECT_TYPE) == python->str_type)
        text = python_read_text(bpf_get_current_task_btf(), python, str, reader->characters,
                                UTF8_ROOM, keeps_end);
    reader->width = text.width;
    return text.width ? text.bytes / text.width : 0;
}

SHARED int python_encode_characters(struct utf8_reader *reader, __u32 count) {
    if (!settings.python || !reader)
        return 0;
    reader->length = 0;
    reader->hash = 1;
    repeat(count, utf8_step, &reader);
    reader->text[reader->length % PYTHON_UTF8_SIZE] = 0;
    return 0;
}

// Leaves the text in the reader, with a NUL. Returns false, and leaves it empty, for what is no
// str.
INLINE bool python_read_utf8(struct utf8_reader *reader, const struct python_process *python,
                             __u64 str, bool keeps_end) {
    python_encode_characters(reader, python_copy_characters(reader, python, str, keeps_end));
    return reader->width;
}

#endif
