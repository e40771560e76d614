#include "arch/scan.h"

#include "arch/arm64/operands.h"
#include "base/counter.h"

enum { CHUNK_WORDS = 1 << 13, SLOT_REACH = 3 * WORD_BYTES };

// What the instructions so far have left in registers.
struct scan {
    elf_address pages[GPR_NONE]; // From adrp; 0 if there is none.
    elf_address slot, loaded_at; // The last word that was loaded from one of those pages.
    unsigned loaded;
};

static bool match_branch(const struct scan *scan, uint32_t word, struct finding *finding) {
    if ((finding->target = branch_target(word, finding->source))) {
        finding->kind = is_bl(word) ? FOUND_CALL : FOUND_JUMP;
        return true;
    }
    finding->kind = bits_of(word, 21, 21) ? FOUND_CALL : FOUND_JUMP;
    finding->through_slot = true;
    finding->target = scan->slot;
    return matches(word, 0xffdffc1f, 0xd61f0000) && rn_of(word) == scan->loaded &&
           finding->source - scan->loaded_at <= SLOT_REACH;
}

static bool match(struct scan *scan, uint32_t word, struct finding *finding) {
    elf_address page = scan->pages[rn_of(word)];
    if (matches(word, 0x1c000000, 0x14000000))
        return match_branch(scan, word, finding);
    if (is_adr(word)) {
        *finding = (struct finding){FOUND_ADDRESS, false, finding->source,
                                    address_made(word, finding->source)};
        return true;
    }
    if (adds_low_bits(word) && rd_of(word) == GPR_SP) {
        finding->kind = FOUND_STACK_LOAD;
        return rn_of(word) != GPR_SP && rn_of(word) != GPR_FP;
    }
    if (is_adrp(word) && rd_of(word) != GPR_SP) {
        scan->pages[rd_of(word)] = address_made(word, finding->source);
    } else if (loads_at_low_bits(word)) {
        scan->slot = page + low_bits_of(word);
        scan->loaded_at = finding->source;
        scan->loaded = page ? rd_of(word) : GPR_NONE;
        scan->pages[rd_of(word)] = 0;
    } else if (adds_low_bits(word)) {
        scan->pages[rd_of(word)] = 0;
        finding->kind = FOUND_ADDRESS;
        finding->target = page + low_bits_of(word);
        return page;
    }
    return false;
}

bool scan_code(const struct object *object, struct extent code, finding_fn *note, void *context) {
    enum { LEAD_WORDS = 64 };
    struct scan scan = {.loaded = GPR_NONE};
    uint32_t words[CHUNK_WORDS];
    code.start += -code.start % WORD_BYTES;
    // An adrp may lie just before this stretch.
    elf_address lead = code.start - (uint64_t)LEAD_WORDS * WORD_BYTES;
    size_t count = object_read(object, lead, words, code.start - lead) / WORD_BYTES;
    for (size_t i = 0; i < count; i++)
        match(&scan, words[i], &(struct finding){.source = lead + i * WORD_BYTES});
    for (elf_address start = code.start; start < code.end; start += sizeof words) {
        size_t wanted = counter_min(code.end - start, sizeof words);
        if (object_read(object, start, words, wanted) < wanted)
            return false;
        for (size_t i = 0; i < wanted / WORD_BYTES; i++) {
            struct finding finding = {.source = start + i * WORD_BYTES};
            if (match(&scan, words[i], &finding) && !note(&finding, context))
                return false;
        }
    }
    return true;
}

// The scan has them all.
bool scan_short_jumps(struct object *object, struct extent into, finding_fn *note, void *context) {
    (void)object, (void)into, (void)note, (void)context;
    return true;
}
