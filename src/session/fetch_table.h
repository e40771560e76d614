// Gives one ID to each distinct program and set of programs, and copies new ones to the kernel.
#ifndef EBPROF_SESSION_FETCH_TABLE_H
#define EBPROF_SESSION_FETCH_TABLE_H

#include "kernel/programs.h"

// Starts as zeros.
struct fetch_table {
    struct program_id *programs;
    struct set_id *sets;
    uint32_t published_programs, published_sets;
};

// These give 0 when there is no room.
uint16_t fetch_table_add_program(struct fetch_table *table, const struct fetch *program);
uint16_t fetch_table_add_set(struct fetch_table *table, const struct fetch_set *set);

// False if the kernel refuses one.
bool fetch_table_publish(struct fetch_table *table, const struct programs *programs);
void fetch_table_clear(struct fetch_table *table);

#endif
