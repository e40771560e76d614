// Tells the jumps that stay in a function from its tail calls.
#ifndef EBPROF_ANALYSIS_JUMPS_H
#define EBPROF_ANALYSIS_JUMPS_H

#include "arch/idioms.h"
#include "arch/scan.h"

static inline bool extent_holds(const struct extent *extent, elf_address address) {
    return extent && address >= extent->start && address < extent->end;
}

// Whether the unwind tables show more than the return address on the stack.
bool has_open_frame(struct object *object, elf_address address);

// Whether the tables may show a frame that an epilogue has closed. The jumps that may leave are
// then for body_check_tail_jumps() to confirm.
bool rules_may_overstate_frame(const struct object *object);

bool is_cold_part(struct object *object, elf_address address);

// Whether decoding confirms what a scan took for a direct jump.
bool is_jump(struct object *object, const struct finding *finding);

// For a direct jump to another extent: false if that is only a part of the same function.
bool jump_is_tail_call(struct object *object, const struct instruction *jump);

// For an indirect jump: false if it is known to stay inside.
bool jump_may_leave(struct object *object, const struct instruction *jump);

// The constant that an instruction may be using as an address, or 0.
elf_address mentioned_address(const struct object *object, const struct instruction *instruction);

// An interpreter mentions its table hundreds of times. Starts as zeros.
struct tables_read {
    elf_address addresses[251];
};

// Takes that address for a jump table, and visits where it leads and perhaps more. `is_cold` is set
// for the first entry that leads into a cold part.
typedef void table_visit_fn(elf_address target, bool is_cold, void *context);
void each_table_entry(struct object *object, const struct instruction *instruction,
                      struct tables_read *seen, table_visit_fn *visit, void *context);

#endif
