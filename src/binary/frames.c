#include "binary/frames.h"

#include "binary/private.h"

enum { FUNCTION_RULES_LIMIT = 1 << 20 };

static bool keep_rule(const struct frame_rule *rule, void *context) {
    struct recent_rules *recent = context;
    if (recent->rules.count < FUNCTION_RULES_LIMIT && list_push(&recent->rules, *rule))
        return true;
    recent->known_end = rule->start;
    return false;
}

static void start_rules(struct recent_rules *recent, elf_address start, elf_address end) {
    recent->function = (struct extent){start, end};
    recent->known_end = end;
    list_free(&recent->rules);
}

// Questions come in runs about one function, and its rules can only be read from their start.
static void read_rules_around(struct object *object, elf_address address) {
    struct recent_rules *recent = &object->recent_rules;
    const struct eh_frame *table = object_eh_frame(object);
    const struct fde *entry = sorted_floor(&table->entries, address);
    struct go_function function;
    if (entry && address < entry->end) {
        start_rules(recent, entry->start, entry->end);
        eh_frame_each_rule(table, entry, keep_rule, recent);
    } else if (go_function_at(object, address, &function)) {
        start_rules(recent, function.start, function.end);
        go_each_rule(object, &function, keep_rule, recent);
    }
}

struct frame_rule object_frame_rule(struct object *object, elf_address address) {
    const struct recent_rules *recent = &object->recent_rules;
    if (address < recent->function.start || address >= recent->function.end)
        read_rules_around(object, address);
    const struct frame_rule *rule = sorted_floor(&recent->rules, address);
    return rule && address < recent->known_end ? *rule : (struct frame_rule){.start = address};
}

// Joins the rules of many functions into one sequence.
struct listing {
    rule_visitor *visit;
    void *context;
    struct frame_rule last;
    elf_address end; // Of the last function.
    struct eh_frame debug_frame;
    size_t next_go, next_debug, next_plt;
};

static bool pass_on_change(const struct frame_rule *rule, void *context) {
    struct listing *listing = context;
    const struct frame_rule *last = &listing->last;
    if (rule->base == last->base && rule->offset == last->offset &&
        rule->saved_fp == last->saved_fp && rule->fp_offset == last->fp_offset &&
        rule->addend == last->addend && rule->fp2_offset == last->fp2_offset &&
        rule->return_offset == last->return_offset)
        return true;
    listing->last = *rule;
    return listing->visit(rule, listing->context);
}

static bool mark_gap(struct listing *listing) {
    return pass_on_change(&(struct frame_rule){.start = listing->end}, listing);
}

static bool begin_function(struct listing *listing, elf_address start, elf_address end) {
    bool ok = start == listing->end || mark_gap(listing);
    listing->end = end;
    return ok;
}

static bool list_entry(struct listing *listing, const struct eh_frame *table,
                       const struct fde *entry) {
    return begin_function(listing, entry->start, entry->end) &&
           eh_frame_each_rule(table, entry, pass_on_change, listing);
}

// These two fill the gaps of .eh_frame. Each lists its next functions that lie wholly below
// `limit`.
static bool list_go_below(struct object *object, struct listing *listing, elf_address limit) {
    struct go_function function;
    for (; go_function_in_turn(object, listing->next_go, &function) && function.start < limit;
         listing->next_go++) {
        if (function.start < listing->end || function.end > limit)
            continue;
        struct frame_rule rule;
        if (!begin_function(listing, function.start, function.end) ||
            !(go_switch_rule(object, &function, &rule)
                  ? pass_on_change(&rule, listing)
                  : go_each_rule(object, &function, pass_on_change, listing)))
            return false;
    }
    return true;
}

static bool list_debug_below(struct listing *listing, elf_address limit) {
    const struct eh_frame *table = &listing->debug_frame;
    for (; listing->next_debug < table->entries.count; listing->next_debug++) {
        const struct fde *entry = &table->entries.items[listing->next_debug];
        if (entry->start >= limit)
            break;
        if (entry->start >= listing->end && entry->end <= limit &&
            !list_entry(listing, table, entry))
            return false;
    }
    return true;
}

// Where a call pushes nothing, linkers give their PLTs no rules.
static bool list_plts_below(const struct object *object, struct listing *listing,
                            elf_address limit) {
    for (; !ABI_RETURN_ADDRESS_SIZE && listing->next_plt < object->plts.count;
         listing->next_plt++) {
        struct extent plt = object->plts.items[listing->next_plt];
        if (plt.start >= limit)
            break;
        if (plt.start >= listing->end && plt.end <= limit &&
            !(begin_function(listing, plt.start, plt.end) &&
              pass_on_change(&(struct frame_rule){plt.start, .base = FRAME_PLT}, listing)))
            return false;
    }
    return true;
}

static bool list_all(struct object *object, struct listing *listing) {
    const struct eh_frame *table = object_eh_frame(object);
    go_begin_pass(object);
    list_each (entry, &table->entries)
        if (!list_go_below(object, listing, entry->start) ||
            !list_plts_below(object, listing, entry->start) ||
            !list_debug_below(listing, entry->start) || !list_entry(listing, table, entry))
            return false;
    return list_go_below(object, listing, UINT64_MAX) &&
           list_plts_below(object, listing, UINT64_MAX) && list_debug_below(listing, UINT64_MAX) &&
           mark_gap(listing);
}

bool object_each_frame_rule(struct object *object,
                            bool (*visit)(const struct frame_rule *rule, void *context),
                            void *context) {
    struct listing listing = {.visit = visit, .context = context};
    // Go's .debug_frame only repeats its own table.
    if (!object->go.count)
        eh_frame_load_debug(object_debug_files(object)->dwarf ?: object->file,
                            &listing.debug_frame);
    bool whole = list_all(object, &listing);
    eh_frame_free(&listing.debug_frame);
    return whole;
}
