#include "binary/arch/arch.h"

#include "base/counter.h"
#include "binary/arch/arm64_code.h"

static const uint32_t BTI_C = 0xd503245f, PUSH_X16_X30 = 0xa9bf7bf0, CLREX = 0xd503305f;

elf_address abi_plt_word(const struct object *object, elf_address address) {
    enum { IP0 = 16, IP1 = 17 };
    uint32_t code[4] = {0};
    object_read(object, address, code, sizeof code);
    size_t at = code[0] == BTI_C;
    at += code[at] == PUSH_X16_X30; // In the header.
    uint32_t page = code[at], load = code[at + 1];
    if (!is_adrp(page) || rd_of(page) != IP0 || !loads_at_low_bits(load) || rn_of(load) != IP0 ||
        rd_of(load) != IP1)
        return 0;
    return address_made(page, address + at * WORD_BYTES) + low_bits_of(load);
}

bool abi_is_plt_expression(struct cursor expression) {
    (void)expression;
    return false;
}

bool abi_has_landing_pads(struct cursor properties) {
    while (cursor_left(&properties)) {
        uint64_t type = cursor_number(&properties, 4), size = cursor_number(&properties, 4);
        struct cursor value = cursor_take(&properties, (size + 7) / 8 * 8);
        if (type == GNU_PROPERTY_AARCH64_FEATURE_1_AND)
            return cursor_number(&value, 4) & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
    }
    return false;
}

// A function with a frame keeps its return address at SP, and its caller's FP just below.
struct frame_rule abi_go_rule(elf_address start, int32_t depth) {
    if (depth < 0 || depth >= INT32_MAX - 8)
        return (struct frame_rule){.start = start};
    return depth ? (struct frame_rule){start,     FRAME_SP,   depth,
                                       FP_AT_CFA, -depth - 8, .return_offset = -depth}
                 : (struct frame_rule){start, .base = FRAME_SP};
}

// ---- Exclusive loads and stores

enum { MAX_EXPLORED = 96, CHUNK_WORDS = 1 << 13 };

// casp shares their encoding, as a pair of a size below 32 bits.
static bool is_exclusive(uint32_t word) {
    return matches(word, 0x3f800000, 0x08000000) && !matches(word, 0x80200000, 0x00200000);
}

static bool is_exclusive_load(uint32_t word) {
    return is_exclusive(word) && bits_of(word, 22, 22);
}

// The instructions that control can reach from an exclusive load, nearest first.
struct exploration {
    struct step {
        elf_address address;
        uint8_t next[2]; // Where it leads; 0, which is the load, for nowhere.
        bool leads_to_store;
    } steps[MAX_EXPLORED];
    uint8_t count;
};

static uint8_t step_at(struct exploration *found, elf_address address) {
    for (uint8_t i = 0; i < found->count; i++)
        if (found->steps[i].address == address)
            return i;
    if (found->count == MAX_EXPLORED)
        return 0;
    found->steps[found->count] = (struct step){.address = address};
    return found->count++;
}

static void explore(struct object *object, struct exploration *found, struct step *step) {
    size_t available = 0;
    const uint8_t *bytes = object_bytes(object, step->address, &available);
    uint32_t word = 0;
    if (available >= sizeof word)
        memcpy(&word, bytes, sizeof word);
    if (is_exclusive(word) && step != found->steps) {
        step->leads_to_store = !is_exclusive_load(word);
        return;
    }
    if (!word || matches(word, 0xfffff0ff, CLREX) || is_bl(word) || is_register_branch(word))
        return;
    elf_address target = branch_target(word, step->address);
    if (!is_b(word))
        step->next[0] = step_at(found, step->address + WORD_BYTES);
    if (target)
        step->next[1] = step_at(found, target);
}

// The store may lie in another block, and the path of a comparison that fails has none.
static bool visit_sequence(struct object *object, elf_address load, extent_visitor *visit,
                           void *context) {
    struct exploration found = {.count = 0};
    step_at(&found, load);
    for (uint8_t i = 0; i < found.count; i++)
        explore(object, &found, &found.steps[i]);
    for (bool changed = true; changed;) {
        changed = false;
        for (struct step *step = found.steps + found.count - 1; step > found.steps; step--) {
            bool leads = found.steps[step->next[0]].leads_to_store ||
                         found.steps[step->next[1]].leads_to_store;
            changed |= leads && !step->leads_to_store;
            step->leads_to_store |= leads;
        }
    }
    for (const struct step *step = found.steps; step < found.steps + found.count; step++)
        if (step->leads_to_store &&
            !visit((struct extent){step->address, step->address + WORD_BYTES}, context))
            return false;
    return true;
}

bool abi_each_exclusive(struct object *object, extent_visitor *visit, void *context) {
    struct extents code = object_code(object);
    uint32_t words[CHUNK_WORDS];
    if (code.count && code.items[code.count - 1].end - code.items[0].start > UINT32_MAX)
        return false;
    list_each (section, &code) {
        for (elf_address start = section->start; start < section->end; start += sizeof words) {
            size_t size = counter_min(section->end - start, sizeof words);
            size = object_read(object, start, words, size);
            if (!size)
                return false;
            for (size_t i = 0; i < size / WORD_BYTES; i++)
                if (is_exclusive_load(words[i]) &&
                    !visit_sequence(object, start + i * WORD_BYTES, visit, context))
                    return false;
        }
    }
    return true;
}
