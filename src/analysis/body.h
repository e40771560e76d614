// One function's instructions and the ways between them, with its cold parts.
#ifndef EBPROF_ANALYSIS_BODY_H
#define EBPROF_ANALYSIS_BODY_H

#include "analysis/code_index.h"

enum { NO_VERTEX = -1 };

// An instruction, as a vertex of the control-flow graph.
struct vertex {
    struct instruction instruction;
    int32_t jumps_to;        // The vertex that its direct jump goes to, if that is in the body.
    int32_t first_jump_here; // With `next_jump_there`, a list of the vertices that jump here.
    int32_t next_jump_there;
    bool entered_otherwise; // By a jump table, an unwinder or another function.
    bool in_loop;

    bool leaves; // It is, or may be, a tail jump.
};

struct body {
    struct object *object;
    LIST(struct vertex) vertices; // By address.
    int32_t entry;
    elf_address falls_into; // The function into which it runs on with no jump, or 0.
    bool entry_in_table;    // A jump table may lead back to it.
    const char *flaw;       // Why its exits cannot all be known; NULL if they can.
};

// False when out of memory. A body with nothing that decodes has no vertices.
bool body_read(struct code_index *index, elf_address entry, struct body *body);
void body_clear(struct body *body);

int32_t body_vertex_at(const struct body *body, elf_address address);

// Whether control can come to a vertex other than from the one before it.
static inline bool body_merges_at(const struct body *body, int32_t vertex) {
    const struct vertex *at = &body->vertices.items[vertex];
    return at->entered_otherwise || at->first_jump_here != NO_VERTEX || vertex == body->entry;
}

// Whether a vertex may jump to the first instruction.
bool body_may_restart_at(const struct body *body, const struct vertex *vertex);

// The vertex just before or after, if control can pass straight between the two.
int32_t body_vertex_before(const struct body *body, int32_t vertex);
int32_t body_vertex_after(const struct body *body, int32_t vertex);

// Why the code at an address is not a function that is called and returns; NULL if it may be.
const char *why_not_a_function(struct object *object, elf_address address);

#endif
