// Reads the names of the Python function that a thread is entering.
#ifndef EBPROF_BPF_FEATURE_PYTHON_NAMES_H
#define EBPROF_BPF_FEATURE_PYTHON_NAMES_H

#include "bpf/feature/python/rules.h"

// As words of a little-endian machine.
#define TEXT_NAME 0x5f5f656d616e5f5fULL // __name__
#define TEXT_MAIN 0x5f5f6e69616d5f5fULL // __main__

enum { DICT_KEYS = 32, MAX_PACKAGES = 4 };

// Of the code object that the thread has copied. The low bits are the member, whatever its size.
INLINE __u64 code_member(const struct thread *thread, __u32 offset) {
    return thread->python.code_words[offset / 8 % PYTHON_CODE_WORDS] >> offset % 8 * 8;
}

// The address of the key of a dictionary's first entry, which its value follows.
INLINE __u64 first_key_of(const struct python_process *python, __u64 dictionary) {
    enum { SIZE = 8, OLD_INDICES = 40, INDICES = 32, HASH_BYTES = 8 };
    __u64 keys = user_word(dictionary + DICT_KEYS), size = user_word(keys + SIZE);
    if (python->minor < 11)
        return keys + OLD_INDICES + size * (size <= 0xff ? 1 : size <= 0xffff ? 2 : 4) + HASH_BYTES;
    __u8 index_bits = size >> 8, has_only_text = size >> 16;
    return keys + INDICES + (1ULL << (index_bits & 63)) + (has_only_text ? 0 : HASH_BYTES);
}

// A module's globals begin with its name. Returns 0 for others, as exec() may be given.
INLINE __u64 module_of(const struct python_process *python, __u64 frame) {
    __u64 entry = first_key_of(python, user_word(frame + python->layout.frame_globals));
    __u64 key = user_word(entry);
    return paged_word(key + PYTHON_OBJECT_LENGTH) == sizeof(__u64) &&
                   paged_word(key + python->layout.ascii_text) == TEXT_NAME
               ? user_word(entry + sizeof key)
               : 0;
}

INLINE bool read_name(struct python_scratch *scratch, const struct python_process *python,
                      enum python_name_part part, __u64 str) {
    bool is_read = python_read_utf8(&scratch->reader, python, str, part == PYTHON_FILE);
    bpf_probe_read_kernel(scratch->function.names[part], PYTHON_UTF8_SIZE, scratch->reader.text);
    return is_read;
}

// Goes back through the file's path, which the reader has, from before its ".py".
static long prefix_step(__u32 round, struct python_scratch **context) {
    struct python_scratch *scratch = *context;
    __u32 start = scratch->reader.length - 3 - round;
    if (start && name_byte(scratch, PYTHON_FILE, start - 1) != '/')
        return GO_ON;
    scratch->prefixes[scratch->prefix_count++ % MAX_PREFIXES] =
        (struct prefix){PYTHON_FILE, start, round};
    return start && --scratch->wanted_prefixes ? GO_ON : STOP;
}

// The main script has no name of its own but its path.
INLINE void find_prefixes(struct python_scratch *scratch, __u32 module_length) {
    __u32 length = scratch->reader.length;
    bool is_main = module_length == sizeof(__u64) &&
                   *(const __u64 *)scratch->function.names[PYTHON_MODULE] == TEXT_MAIN;
    scratch->prefixes[1] = (struct prefix){PYTHON_MODULE, 0, module_length};
    scratch->prefix_count = 2;
    scratch->wanted_prefixes = is_main ? MAX_PACKAGES : 1;
    if (length > 3 && name_byte(scratch, PYTHON_FILE, length - 3) == '.')
        repeat(length - 2, prefix_step, &scratch);
}

// Fills the scratch, and returns a hash of what tells the function's row from others; 0 if its
// names cannot be read.
SHARED __u64 python_read_names(const struct thread *thread, const struct python_process *python,
                               struct python_scratch *scratch) {
    if (!settings.python || !thread || !python || !scratch)
        return 0;
    const struct python_layout *layout = &python->layout;
    read_name(scratch, python, PYTHON_MODULE, module_of(python, thread->python.frame));
    __u32 module_length = scratch->reader.length;
    if (!read_name(scratch, python, PYTHON_FUNCTION,
                   code_member(thread, layout->code_qualified_name)))
        return 0;
    __u64 identity = scratch->reader.hash;
    if (!read_name(scratch, python, PYTHON_FILE, code_member(thread, layout->code_file)))
        return 0;
    scratch->is_qualified = python->minor >= 11;
    scratch->function.line =
        scratch->is_qualified ? 0 : (__u32)code_member(thread, layout->code_first_line);
    find_prefixes(scratch, module_length);
    return mix(mix(identity, scratch->function.line), scratch->reader.hash) | 1;
}

#endif
