#include "binary/usdt.h"

#include <unistd.h>

#include "binary/private.h"

enum { NOTE_TYPE = 3, LONGEST_STRING = 1 << 10, SEMAPHORE_BYTES = 2 };

static const char OWNER[] = "stapsdt";

static struct cursor take_padded(struct cursor *notes, uint64_t size) {
    struct cursor taken = cursor_take(notes, size);
    cursor_take(notes, -size % 4);
    return taken;
}

static const char *take_string(struct cursor *note) {
    size_t left = counter_min(cursor_left(note), LONGEST_STRING);
    size_t length = left ? strnlen((const char *)note->at, left) : 0;
    note->failed |= length == left;
    return (const char *)cursor_take(note, length + 1).at;
}

static bool is_writable(const struct elf_file *file, elf_address address) {
    list_each (segment, &file->segments)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return (segment->p_flags & (PF_W | PF_X)) == PF_W;
    return false;
}

static bool is_mapped_earlier(const struct elf_file *file, elf_address address, uint64_t offset) {
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    list_each (segment, &file->segments)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && segment->p_filesz &&
            segment->p_vaddr + segment->p_filesz <= address &&
            (segment->p_offset + segment->p_filesz - 1) / page == offset / page)
            return true;
    return false;
}

// The kernel adds to whatever word it is told of, so it must be in the section that has no other
// data.
static void set_semaphore(const struct elf_file *file, const Elf64_Shdr *section,
                          elf_address address, struct usdt_probe *probe) {
    uint64_t offset;
    if (section && section->sh_size >= SEMAPHORE_BYTES &&
        address - section->sh_addr <= section->sh_size - SEMAPHORE_BYTES &&
        is_writable(file, address) && file_locate(file, address, &offset) >= SEMAPHORE_BYTES &&
        offset && offset % SEMAPHORE_BYTES == 0 && offset <= UINT32_MAX) {
        probe->semaphore = address;
        probe->semaphore_offset.value = offset;
        probe->is_mapped_twice = is_mapped_earlier(file, address, offset);
    } else {
        probe->flaw = "its semaphore is not a word of the section .probes";
    }
}

static int compare_probes(const void *left, const void *right) {
    const struct usdt_probe *a = left, *b = right;
    return ORDER_OF(a->address, b->address) ?: ORDER_OF((uintptr_t)a->name, (uintptr_t)b->name);
}

static bool read_notes(struct object *object, struct cursor notes) {
    const Elf64_Shdr *base = file_section(object->file, ".stapsdt.base");
    const Elf64_Shdr *semaphores = file_section(object->file, ".probes");
    while (cursor_left(&notes)) {
        uint64_t owner_size = cursor_number(&notes, 4), size = cursor_number(&notes, 4);
        uint64_t type = cursor_number(&notes, 4);
        struct cursor owner = take_padded(&notes, owner_size), note = take_padded(&notes, size);
        if (note.failed)
            return false;
        if (type != NOTE_TYPE || cursor_left(&owner) != sizeof OWNER ||
            memcmp(owner.at, OWNER, sizeof OWNER) != 0)
            continue;
        elf_address address = cursor_number(&note, 8), linked_base = cursor_number(&note, 8);
        elf_address semaphore = cursor_number(&note, 8);
        // A tool that moves a linked file leaves its notes as they were.
        uint64_t shift = base && linked_base ? base->sh_addr - linked_base : 0;
        struct usdt_probe probe = {.address = address + shift};
        probe.provider = take_string(&note);
        probe.name = take_string(&note);
        probe.arguments = take_string(&note);
        // The note of code that the linker discarded is left with an address near 0.
        if (!object_check(object, !note.failed, "table of USDT probes") ||
            !extent_holding(&object->code, probe.address))
            continue;
        if (semaphore)
            set_semaphore(object->file, semaphores, semaphore + shift, &probe);
        if (!list_push(&object->usdt_probes, probe))
            return false;
    }
    return true;
}

struct usdt_probes object_usdt_probes(struct object *object) {
    const Elf64_Shdr *section =
        object_first_use(object, PART_USDT) ? file_section(object->file, ".note.stapsdt") : NULL;
    if (section) {
        const void *bytes = object_own(object, file_load_section(object->file, section));
        object_check(object, bytes && read_notes(object, cursor_over(bytes, section->sh_size)),
                     "table of USDT probes");
        list_sort(&object->usdt_probes, compare_probes);
    }
    return (struct usdt_probes){object->usdt_probes.items, object->usdt_probes.count};
}

const struct usdt_probe *object_usdt_at(struct object *object, elf_address address) {
    struct usdt_probes probes = object_usdt_probes(object);
    const struct usdt_probe *probe = sorted_floor(&probes, address);
    return probe && probe->address == address ? probe : NULL;
}

bool object_maps_semaphores_twice(struct object *object) {
    struct usdt_probes probes = object_usdt_probes(object);
    list_each (probe, &probes)
        if (probe->is_mapped_twice)
            return true;
    return false;
}

void object_refuse_semaphores_mapped_twice(struct object *object, const char *reason) {
    list_each (probe, &object->usdt_probes)
        if (probe->is_mapped_twice)
            probe->flaw = reason;
}
