// Small string helpers.
#ifndef EBPROF_BASE_TEXT_H
#define EBPROF_BASE_TEXT_H

#include "ebprof/common.h"

// A new string; NULL when out of memory.
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Text that fits in a return value, so that it can be an argument of printf.
struct short_text {
    char text[40];
};

struct short_text short_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

// "signal 11 (SIGSEGV)".
struct short_text text_for_signal(int number);

// What a profile says when it has counted no loss.
const char *text_for_no_losses(bool may_miss_calls);

// Stores a copy of `text`, which may be NULL. False when out of memory.
bool text_copy(char **copy, const char *text);

// A new copy of untrusted text, whole and printable. NULL when out of memory.
char *text_printable(const char *text);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

// What follows the last slash.
const char *text_file_name(const char *path);

// Whether a row's object is Python's source: a file, or such as "<frozen os>" and "<string>".
bool text_is_python_source(const char *object);

enum { TEXT_LONGEST_COMPARED = 128, TEXT_FAR = 1000 };

// The edits from one to the other, with a swap of neighbours as one and case aside. TEXT_FAR when
// over `limit`, or when `b` is longer than TEXT_LONGEST_COMPARED.
unsigned text_distance(const char *a, const char *b, unsigned limit);

// The length of the valid UTF-8 sequence at `text`, with its code point; 0 if it is not valid.
size_t text_decode_utf8(const char *text, uint32_t *code_point);

// Writes up to four bytes at `end`, and returns their end.
char *text_encode_utf8(char *end, uint32_t code_point);

#endif
