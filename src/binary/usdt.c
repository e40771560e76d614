#include "binary/usdt.h"

#include "binary/private.h"

// A note begins with three addresses: the probe's, a base, and its semaphore's.
enum { ADDRESS_BYTES = 3 * 8 };

static struct cursor take_padded(struct cursor *notes, uint64_t size) {
    struct cursor taken = cursor_take(notes, size);
    cursor_take(notes, -size % 4);
    return taken;
}

static bool describes(struct cursor note, const char *name) {
    cursor_take(&note, ADDRESS_BYTES);
    while (cursor_left(&note) && cursor_number(&note, 1))
        continue; // The provider.
    size_t size = strlen(name) + 1;
    return size <= cursor_left(&note) && memcmp(note.at, name, size) == 0;
}

bool object_has_usdt_named(struct object *object, const char *name) {
    const Elf64_Shdr *section = file_section(object->file, ".note.stapsdt");
    uint8_t *bytes = section ? file_load_section(object->file, section) : NULL;
    if (!bytes)
        return false;
    bool found = false;
    for (struct cursor notes = cursor_over(bytes, section->sh_size);
         !found && cursor_left(&notes);) {
        uint64_t owner_size = cursor_number(&notes, 4), size = cursor_number(&notes, 4);
        cursor_take(&notes, 4);
        take_padded(&notes, owner_size);
        found = describes(take_padded(&notes, size), name);
    }
    free(bytes);
    return found;
}
