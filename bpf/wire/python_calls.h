// Which Python functions are timed, and what their probes mean. Shared by BPF and user space.
//
// A function has no address until it runs. So the programs themselves match its name at its first
// call and give it a row, and user space names that row afterwards.
#ifndef EBPROF_BPF_WIRE_PYTHON_CALLS_H
#define EBPROF_BPF_WIRE_PYTHON_CALLS_H

#include "bpf/helpers/basics.h"

enum python_action {
    PYTHON_NO_ACTION,
    PYTHON_ENTERS, // Or resumes.
    PYTHON_RETURNS,
    PYTHON_RETURNS_CONSTANT,
    PYTHON_YIELDS,
    PYTHON_LEAVES, // Up to 3.10: by a return, a yield or an exception.
    PYTHON_RUNS_MACHINE_CODE,
    PYTHON_REHEARSES, // For the calibration: the work of a call that is not chosen.
};

// A register, or the word at an offset from where it points.
struct word_operand {
    __s32 offset;
    __u16 saved_word; // Its place among the saved registers, counted from 1.
    __u16 in_memory;
};

enum {
    PYTHON_MAX_RULES = 1024,
    PYTHON_GLOB_TOKENS = 256,
    PYTHON_GLOB_SETS = 4,
    PYTHON_UTF8_SIZE = 512,
    PYTHON_PARAMETER_WORDS = 8,
    PYTHON_LISTED_PARAMETERS = 12,
    PYTHON_LISTED_NAME_BYTES = 32,
    PYTHON_MAX_SEEN = 1 << 14,
    PYTHON_ROW_CACHE_BITS = 16,
};

// A glob's other tokens are bytes of UTF-8.
enum glob_token { GLOB_END, GLOB_STAR, GLOB_ANY, GLOB_FIRST_SET };

enum python_start {
    PYTHON_NO_SOURCE,
    PYTHON_BY_POSITION,
    PYTHON_BY_NAME,
    PYTHON_RESULT,
    PYTHON_TASK, // Its thread, process or cgroup: `parameter` is an enum fetch_kind.
    PYTHON_UNREADABLE,
};

struct python_source {
    __u32 parameter; // Its position from 0, or the hash of its name.
    __u16 start;
    __u8 shapes;
    __u8 style; // Only user space reads it.
};

INLINE bool python_is_parameter(struct python_source source) {
    return source.start == PYTHON_BY_POSITION || source.start == PYTHON_BY_NAME;
}

// Of a name that is padded with zeros.
INLINE __u32 python_parameter_hash(const __u64 name[PYTHON_PARAMETER_WORDS]) {
    __u64 hash = 0;
    for (int i = 0; i < PYTHON_PARAMETER_WORDS; i++)
        hash = mix(hash, name[i]);
    return (__u32)hash;
}

// What is asked of a function. What several rules ask adds up, and the last one's sources count.
struct python_meaning {
    __u64 groups;
    __u32 flags; // Of a row.
    __u16 spans_begun, spans_ended;
    struct python_source sources[2]; // For its categories and its value.
};

enum python_rule_kind {
    PYTHON_RULE_ASKS,
    PYTHON_RULE_ASKS_UNLESS_EXCLUDED,
    PYTHON_RULE_EXCLUDES, // These come first.
    PYTHON_RULE_CLEARS,   // It takes its flags back.
};

struct python_rule {
    struct python_meaning meaning;
    __u16 kind;
    __u16 is_name;     // It asks for a function, and has no wildcard.
    __u16 last_part;   // The token after the glob's last dot; 0 if it has none.
    __u16 has_matched; // Set by the programs.
    __u8 glob[PYTHON_GLOB_TOKENS];
    __u8 sets[PYTHON_GLOB_SETS][32]; // A bit for each byte.
};

struct python_control {
    __u32 rule_count;
    __u32 first_late_rule; // From here on, they were added during the run.
    __u32 edition;         // Rises when the rules change.
    __u32 new_row_flags;   // The events that a row sends until user space has named it.
    // Set by the programs.
    __u32 rows_taken;
    __u32 announcements;
};

enum python_name_part { PYTHON_FUNCTION, PYTHON_FILE, PYTHON_MODULE, PYTHON_NAME_PARTS };

// A row that is new, or has a new meaning. Its key is the row.
struct python_announcement {
    struct python_meaning meaning;
    __u32 line; // Only where names are not qualified.
    __u16 is_named;
    __u16 is_early; // It has been asked for since the start.
    char names[PYTHON_NAME_PARTS][PYTHON_UTF8_SIZE];

    __u32 missing_sources; // A bit for each that is no parameter of it. Only then are they listed.
    __u32 parameter_count;
    char parameters[PYTHON_LISTED_PARAMETERS][PYTHON_LISTED_NAME_BYTES];
};

// A function that was called, kept in case the user has misspelt it.
struct python_seen {
    char function[128], module[64];
};

#endif
