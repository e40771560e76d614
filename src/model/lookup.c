#include "model/lookup.h"

#include "base/table.h"

struct lookup_entry {
    UT_hash_handle hh;
    size_t number;
    char key[];
};

void lookup_key_bytes(struct lookup *lookup, const void *bytes, size_t length) {
    size_t needed = lookup->key_length + length;
    if (!lookup->key || needed > lookup->key_room) {
        char *grown = realloc(lookup->key, needed * 2);
        if (!grown) {
            lookup->failed = true;
            return;
        }
        lookup->key = grown;
        lookup->key_room = needed * 2;
    }
    memcpy(lookup->key + lookup->key_length, bytes, length);
    lookup->key_length = needed;
}

void lookup_key_text(struct lookup *lookup, const char *text) {
    lookup_key_bytes(lookup, text ? text : "", text ? strlen(text) + 1 : 1);
}

void lookup_key_number(struct lookup *lookup, uint64_t number) {
    lookup_key_bytes(lookup, &number, sizeof number);
}

size_t lookup_find(struct lookup *lookup) {
    struct lookup_entry *entry = NULL;
    if (!lookup->failed)
        HASH_FIND(hh, lookup->entries, lookup->key, lookup->key_length, entry);
    lookup->key_length = 0;
    return entry ? entry->number : LOOKUP_NONE;
}

size_t lookup_place(struct lookup *lookup, size_t number) {
    size_t length = lookup->key_length, found = lookup_find(lookup);
    if (found != LOOKUP_NONE || lookup->failed)
        return found;
    struct lookup_entry *entry = calloc(1, sizeof *entry + length);
    if (entry) {
        entry->number = number;
        memcpy(entry->key, lookup->key, length);
        HASH_ADD_KEYPTR(hh, lookup->entries, entry->key, length, entry);
        if (table_added(entry))
            return number;
    }
    free(entry);
    lookup->failed = true;
    return LOOKUP_NONE;
}

bool lookup_end(struct lookup *lookup) {
    bool ok = !lookup->failed;
    table_free(lookup->entries, free);
    free(lookup->key);
    *lookup = (struct lookup){0};
    return ok;
}
