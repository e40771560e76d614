#include "binary/critical.h"

#include "base/counter.h"
#include "binary/private.h"

enum { LONGEST_SEQUENCE = 1 << 16, KNOWN_FLAGS = 7, CHUNK_DESCRIPTORS = 1 << 10 };

// The kernel's struct rseq_cs, which is aligned to its size.
struct descriptor {
    uint32_t version, flags;
    uint64_t start, length, restart;
};

static elf_address relocated(struct object *object, elf_address address, uint64_t in_file) {
    const struct slot *slot =
        object->facts.position_independent ? object_slot_at(object, address) : NULL;
    return slot ? slot->target : in_file;
}

static bool follows_signature(struct object *object, elf_address restart) {
    uint32_t word = 0;
    object_read(object, restart - sizeof word, &word, sizeof word);
    return word == ABI_RSEQ_SIGNATURE;
}

static bool add_if_sequence(struct object *object, elf_address address,
                            const struct descriptor *found, bool among_other_data) {
    if (found->version || found->flags > KNOWN_FLAGS || found->length - 1 >= LONGEST_SEQUENCE)
        return true;
    elf_address start =
        relocated(object, address + offsetof(struct descriptor, start), found->start);
    elf_address restart =
        relocated(object, address + offsetof(struct descriptor, restart), found->restart);
    if (!extent_holding(&object->code, start) || !extent_holding(&object->code, restart) ||
        (among_other_data && !follows_signature(object, restart)))
        return true;
    return list_push(&object->critical,
                     (struct critical_section){{start, start + found->length}, restart});
}

static bool add_sequences_in(struct object *object, elf_address start, uint64_t size,
                             bool among_other_data) {
    struct descriptor chunk[CHUNK_DESCRIPTORS];
    elf_address end = start + counter_min(size, TABLE_LIMIT);
    for (start += -start % sizeof *chunk; start < end; start += sizeof chunk) {
        size_t count = object_read(object, start, chunk, counter_min(end - start, sizeof chunk));
        for (size_t i = 0; i < count / sizeof *chunk; i++)
            if (!add_if_sequence(object, start + i * sizeof *chunk, &chunk[i], among_other_data))
                return false;
    }
    return true;
}

// By convention the descriptors have a section of their own. Without one, they are searched for
// in the writable data.
static bool add_sequences(struct object *object) {
    const Elf64_Shdr *section = file_section(object->file, "__rseq_cs");
    if (section)
        return add_sequences_in(object, section->sh_addr, section->sh_size, false);
    uint64_t budget = TABLE_LIMIT;
    list_each (segment, &object->file->segments) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        uint64_t size = counter_min(segment->p_filesz, budget);
        budget -= size;
        if (!add_sequences_in(object, segment->p_vaddr, size, true))
            return false;
    }
    return true;
}

static bool add_exclusive(struct extent code, void *context) {
    struct object *object = context;
    return list_push(&object->critical, (struct critical_section){code, 0});
}

static bool join_if_overlapping(struct critical_section *kept,
                                const struct critical_section *next) {
    if (next->code.start >= kept->code.end)
        return false;
    kept->code.end = counter_max(kept->code.end, next->code.end);
    return true;
}

static bool read_critical_sections(struct object *object) {
    bool ok = add_sequences(object) && abi_each_exclusive(object, add_exclusive, object);
    sort_and_thin(&object->critical, compare_addresses, kept, next,
                  join_if_overlapping(kept, next));
    return ok;
}

const struct critical_section *object_critical_section(struct object *object,
                                                       struct extent instruction) {
    static const struct critical_section everything = {{0, UINT64_MAX}, 0};
    if (object_first_use(object, PART_CRITICAL))
        object->lacks_critical = !object_check(object, read_critical_sections(object), "code");
    if (object->lacks_critical)
        return &everything;
    const struct critical_section *all = object->critical.items;
    size_t next = first_index_past(object->critical.count, i, all[i].code.end <= instruction.start);
    return next < object->critical.count &&
                   all[next].code.start < instruction.end + (all[next].restart != 0)
               ? &all[next]
               : NULL;
}
