#include "session/fetch_table.h"

#include "base/table.h"
#include "kernel/fetch_maps.h"

struct program_id {
    struct fetch key;
    uint16_t id;
    UT_hash_handle hh;
};

struct set_id {
    struct fetch_set key;
    uint16_t id;
    UT_hash_handle hh;
};

#define ID_IN(head, wanted)                                    \
    ({                                                         \
        __typeof__(head) entry;                                \
        HASH_FIND(hh, head, wanted, sizeof *(wanted), entry);  \
        if (!entry && HASH_COUNT(head) + 1 < MAX_FETCHES &&    \
            (entry = table_find_or_add(head, key, *(wanted)))) \
            entry->id = (uint16_t)HASH_COUNT(head);            \
        entry ? entry->id : 0;                                 \
    })

uint16_t fetch_table_add_program(struct fetch_table *table, const struct fetch *program) {
    return ID_IN(table->programs, program);
}

uint16_t fetch_table_add_set(struct fetch_table *table, const struct fetch_set *set) {
    return ID_IN(table->sets, set);
}

bool fetch_table_publish(struct fetch_table *table, const struct programs *programs) {
    table_each (entry, table->programs)
        if (entry->id > table->published_programs &&
            fetch_maps_put_program(programs, entry->id, &entry->key) < 0)
            return false;
    table->published_programs = HASH_COUNT(table->programs);
    table_each (entry, table->sets)
        if (entry->id > table->published_sets &&
            fetch_maps_put_set(programs, entry->id, &entry->key) < 0)
            return false;
    table->published_sets = HASH_COUNT(table->sets);
    return true;
}

void fetch_table_clear(struct fetch_table *table) {
    table_free(table->programs, free);
    table_free(table->sets, free);
}
