// The stacks where the time went, by cause.
#include <string.h>

#include "causes.h"
#include "flame.h"
#include "pane.h"

#define MOST_SPOTS 50

// SELF has the time in the kernel too, or every wait would be the scheduler's.
enum { TOTAL = FLAME_WEIGHT, SELF, ORDER, COLUMNS };

// A flame graph shows no columns.
static const struct column columns[COLUMNS];

// Finds entries by their IDs while the table is filled. It is never more than half full.
struct builder {
    struct table *table;
    size_t *slots; // An entry's index plus 1.
    size_t slot_count;
    bool keeps_callers; // Of probed functions, whose stacks must then join those outside them.
};

// Adds `ns` to the child of `parent` that has the model's name, and returns it. NO_ENTRY when out
// of memory.
static size_t descend(struct builder *builder, size_t parent, struct entry model, double ns) {
    struct table *table = builder->table;
    model.parent = parent;
    model.id = id_mix_text(parent == NO_ENTRY ? 0 : table->items[parent].id, model.name);
    size_t slot = model.id % builder->slot_count;
    while (builder->slots[slot] && table->items[builder->slots[slot] - 1].id != model.id)
        slot = (slot + 1) % builder->slot_count;
    if (!builder->slots[slot] && !table_add(table, &model))
        return NO_ENTRY;
    if (!builder->slots[slot])
        builder->slots[slot] = table->count;
    struct entry *entry = &table->items[builder->slots[slot] - 1];
    entry->cells[TOTAL] += ns;
    entry->cells[ORDER] += parent == NO_ENTRY ? 0 : ns;
    return builder->slots[slot] - 1;
}

// Threads that wait outside any probed call often just have nothing to do, so they come apart, and
// second however long they waited.
static size_t find_top(struct builder *builder, bool idle, double ns) {
    struct entry top = {
        .name = idle ? "other waits" : "all work", .style = STYLE_BAR, .cells[ORDER] = !idle};
    return descend(builder, NO_ENTRY, top, ns);
}

// How many of the innermost frames lie within the sample's function; 0 if it is not in the stack.
static size_t frames_within(const struct ebprof_sample *sample) {
    size_t count = sample->function ? sample->stack.frames.count : 0;
    while (count && strcmp(sample->stack.frames.items[count - 1]->function, sample->function) != 0)
        count--;
    return count;
}

static bool add_sample(struct builder *builder, const struct ebprof_sample *sample) {
    double ns = (double)sample->ns;
    size_t within = frames_within(sample);
    bool trimmed = within && !builder->keeps_callers;
    const char *labels[] = {ebprof_cause_name(sample->cause), within ? NULL : sample->function,
                            trimmed || sample->stack.complete ? NULL : "[stack cut short]"};
    struct entry model = {.style = cause_style(sample->cause)};
    size_t at = find_top(builder, !sample->function && sample->cause != EBPROF_CAUSE_CPU, ns);
    for (size_t i = 0; i < COUNT_OF(labels) && at != NO_ENTRY; i++) {
        model.name = labels[i];
        at = model.name ? descend(builder, at, model, ns) : at;
    }
    size_t owner = at;
    for (size_t i = trimmed ? within : sample->stack.frames.count; i-- > 0 && at != NO_ENTRY;) {
        const struct ebprof_frame *frame = sample->stack.frames.items[i];
        if (frame->in_interpreter &&
            !(i < within && sample->stack.frames.items[within - 1]->in_interpreter))
            continue;
        model.subject = frame;
        model.name = frame->function;
        model.object = is_kernel_frame(frame) ? NULL : frame->object;
        at = descend(builder, at, model, ns);
        owner = is_kernel_frame(frame) ? owner : at;
    }
    if (at != NO_ENTRY)
        builder->table->items[owner].cells[SELF] += ns;
    return at != NO_ENTRY;
}

static void fill(struct table *table, const struct pane_source *source) {
    enum { MOST_LABELS = 4 };
    const struct ebprof_profile *profile = source->profile;
    struct builder builder = {.table = table};
    list_each (sample, &profile->samples) {
        builder.slot_count += 2 * ((*sample)->stack.frames.count + MOST_LABELS);
        builder.keeps_callers |= !(*sample)->function && (*sample)->cause == EBPROF_CAUSE_CPU;
    }
    if (!builder.slot_count)
        return;
    builder.slots = calloc(builder.slot_count, sizeof *builder.slots);
    bool fits = builder.slots && find_top(&builder, false, 0) != NO_ENTRY;
    for (size_t i = 0; fits && i < profile->samples.count; i++)
        fits = add_sample(&builder, profile->samples.items[i]);
    free(builder.slots);
}

static const char *why_empty(const struct ebprof_profile *profile) {
    return profile->has_samples
               ? "Nothing has been sampled yet."
               : "Causes and their stacks are not being recorded. Press o to start.";
}

// A function's self time on all paths, and the entry that has the most of it.
struct spot {
    const struct entry *heaviest;
    double ns;
};

static int by_name(const void *left, const void *right) {
    const struct spot *a = left, *b = right;
    return strcmp(a->heaviest->name, b->heaviest->name) ?: (a->ns < b->ns) - (a->ns > b->ns);
}

static int by_time(const void *left, const void *right) {
    const struct spot *a = left, *b = right;
    return (a->ns < b->ns) - (a->ns > b->ns) ?: by_name(left, right);
}

static void draw_spot(struct pen pen, const struct table *table, const struct spot *spot) {
    const struct entry *entry = spot->heaviest;
    double percent = 100 * spot->ns / table_selected(table)->cells[TOTAL];
    pen_right(&pen, 6, STYLE_STRONG, format_value(UNIT_PERCENT, percent).text);
    pen_right(&pen, 9, STYLE_PLAIN, format_value(UNIT_NS, spot->ns).text);
    pen_text(&pen, STYLE_PLAIN, " ");
    pen_text(&pen, entry->style, " ");
    pen_format(&pen, STYLE_STRONG, " %s", entry->name);
    while (entry->depth > 2 && pen.x < pen.end) {
        entry = &table->items[entry->parent];
        if (!is_in_libc(entry->object) || !is_in_libc(table->items[entry->parent].object))
            pen_format(&pen, STYLE_FAINT, " < %s", entry->name);
    }
}

// The functions with the most self time at or beneath the selected frame, which may be far
// below the end of the screen.
static void draw_spots(struct sheet *sheet, const struct table *table) {
    LIST(struct spot) spots = {0};
    for (size_t line = table->cursor; line < table->line_count; line++) {
        const struct entry *entry = &table->items[table->lines[line]];
        if (line > table->cursor && entry->depth <= table_selected(table)->depth)
            break;
        if (entry->cells[SELF] > 0 && !list_push(&spots, (struct spot){entry, entry->cells[SELF]}))
            break;
    }
    list_sort(&spots, by_name);
    size_t count = 0;
    list_each (spot, &spots) {
        if (count && strcmp(spots.items[count - 1].heaviest->name, spot->heaviest->name) == 0)
            spots.items[count - 1].ns += spot->ns;
        else
            spots.items[count++] = *spot;
    }
    spots.count = count;
    list_sort(&spots, by_time);
    for (size_t i = 0; i < count && i < MOST_SPOTS; i++)
        draw_spot(sheet_line(sheet), table, &spots.items[i]);
    list_free(&spots);
}

static void draw_details(struct sheet *sheet, const struct entry *entry,
                         const struct pane_source *source) {
    const struct ebprof_frame *frame = entry->subject;
    const struct entry *top = entry;
    while (top->parent != NO_ENTRY)
        top = &source->table->items[top->parent];
    struct pen pen = sheet_line(sheet);
    pen_fact(&pen, "total", UNIT_NS, entry->cells[TOTAL]);
    if (entry != top)
        pen_fact(&pen, short_format("of %s", top->name).text, UNIT_PERCENT,
                 100 * entry->cells[TOTAL] / top->cells[TOTAL]);
    else if (!top->cells[ORDER])
        pen_text(&pen, STYLE_FAINT, "outside any probed call: often threads with nothing to do");
    if (frame && frame->file)
        pen_format(&pen, STYLE_FAINT, "%s:%u  ", text_file_name(frame->file), frame->line);
    if (frame && frame->object)
        pen_text(&pen, STYLE_FAINT, text_file_name(frame->object));
    draw_spots(sheet, source->table);
}

const struct pane samples_pane = {
    .title = "Samples",
    .columns = columns,
    .column_count = COLUMNS,
    .first_sort = ORDER,
    .is_flame = true,
    .feature = EBPROF_SWITCH_CAUSES,
    .fill = fill,
    .why_empty = why_empty,
    .draw_details = draw_details,
};
