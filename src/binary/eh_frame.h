// The records of .eh_frame or .debug_frame: which code each covers, and its instructions.
#ifndef EBPROF_BINARY_EH_FRAME_H
#define EBPROF_BINARY_EH_FRAME_H

#include "binary/cursor.h"
#include "binary/file.h"
#include "binary/frames.h"

// A common information entry: what many FDEs share.
struct cie {
    uint64_t offset;
    struct cursor instructions;
    uint64_t code_factor, data_factor;
    uint8_t pointer_encoding;
    bool augmented, signal_frame;
};

// A frame description entry.
struct fde {
    elf_address start, end;
    uint32_t instructions, instructions_size; // Within the table.
    uint32_t cie;
};

struct eh_frame {
    uint8_t *bytes;
    elf_address address;
    LIST(struct cie) cies;
    LIST(struct fde) entries; // Sorted, with no overlap.
    bool has_handlers;        // Some function runs code while it is unwound.
};

// False when the table is there, but some of it cannot be read.
bool eh_frame_load(const struct elf_file *file, struct eh_frame *table);
// Reads what it can of .debug_frame, which is all that code built without unwind tables has.
void eh_frame_load_debug(const struct elf_file *file, struct eh_frame *table);
void eh_frame_free(struct eh_frame *table);

// Visits an entry's rules in order. Stops, and returns false, when `visit` does.
typedef bool rule_visitor(const struct frame_rule *rule, void *context);
bool eh_frame_each_rule(const struct eh_frame *table, const struct fde *entry, rule_visitor *visit,
                        void *context);

#endif
