#include "table.h"

#include <math.h>
#include <string.h>

uint64_t id_mix(uint64_t id, uint64_t value) {
    id = (id ^ (value + 1)) * 0x9e3779b97f4a7c15;
    return id ^ (id >> 32);
}

uint64_t id_mix_text(uint64_t id, const char *text) {
    for (; *text; text++)
        id = id_mix(id, (unsigned char)*text);
    return id_mix(id, 0);
}

void table_empty(struct table *table) {
    table->count = table->line_count = 0;
    short_names_clear(&table->short_names);
}

void table_free(struct table *table) {
    table_empty(table);
    free(table->items);
    free(table->lines);
    *table = (struct table){0};
}

bool table_add(struct table *table, const struct entry *entry) {
    return list_make_room(&table->lines, table->count, sizeof *table->lines) &&
           list_push(table, *entry);
}

static bool matches(const struct entry *entry, const char *filter) {
    for (size_t i = 0; entry->stack && i < entry->stack->frames.count; i++)
        if (strcasestr(entry->stack->frames.items[i]->function, filter))
            return true;
    return strcasestr(entry->name, filter) || (entry->place && strcasestr(entry->place, filter)) ||
           (entry->tag && strcasestr(entry->tag, filter));
}

static size_t find_folded(const struct table *table, uint64_t id) {
    for (size_t i = 0; i < table->folded_count; i++)
        if (table->folded_ids[i] == id)
            return i;
    return NO_ENTRY;
}

// A match keeps its ancestors, so that its path still shows.
static void mark_wanted(struct table *table, const char *filter) {
    for (size_t i = 0; i < table->count; i++) {
        struct entry *entry = &table->items[i];
        entry->wanted = matches(entry, filter);
        entry->folded = find_folded(table, entry->id) != NO_ENTRY;
        entry->first_child = NO_ENTRY;
        entry->depth = entry->parent == NO_ENTRY ? 0 : table->items[entry->parent].depth + 1;
    }
    for (size_t i = table->count; i-- > 0;)
        if (table->items[i].wanted && table->items[i].parent != NO_ENTRY)
            table->items[table->items[i].parent].wanted = true;
}

// Lines with no value come last either way, and ties keep a steady order.
static int compare(const void *left_index, const void *right_index, void *context) {
    const struct table *table = context;
    const struct entry *left = &table->items[*(const size_t *)left_index];
    const struct entry *right = &table->items[*(const size_t *)right_index];
    int direction = table->reversed ? -1 : 1;
    double a = left->cells[table->sort], b = right->cells[table->sort];
    if (table->sort != NAME_COLUMN && !isnan(a) != !isnan(b))
        return isnan(a) ? 1 : -1;
    if (table->sort != NAME_COLUMN && (a < b || a > b))
        return a > b ? -direction : direction;
    if (table->sort != NAME_COLUMN && left->activity != right->activity)
        return left->activity > right->activity ? -1 : 1;
    int by_name = strcmp(left->name, right->name);
    if (by_name != 0)
        return (by_name < 0 ? -1 : 1) * (table->sort == NAME_COLUMN ? direction : 1);
    return (left->id > right->id) - (left->id < right->id);
}

// Chains each entry's children in sorted order, and returns the first entry at the top.
static size_t link_sorted(struct table *table) {
    size_t count = 0, first = NO_ENTRY;
    for (size_t i = 0; i < table->count; i++)
        if (table->items[i].wanted)
            table->lines[count++] = i;
    if (count > 1)
        qsort_r(table->lines, count, sizeof(*table->lines), compare, table);
    while (count-- > 0) {
        struct entry *entry = &table->items[table->lines[count]];
        size_t *head =
            entry->parent == NO_ENTRY ? &first : &table->items[entry->parent].first_child;
        entry->next_sibling = *head;
        *head = table->lines[count];
    }
    return first;
}

static size_t next_line(const struct table *table, size_t index) {
    const struct entry *entry = &table->items[index];
    if (entry->first_child != NO_ENTRY && !entry->folded)
        return entry->first_child;
    while (entry->next_sibling == NO_ENTRY && entry->parent != NO_ENTRY)
        entry = &table->items[entry->parent];
    return entry->next_sibling;
}

void table_arrange(struct table *table, const char *filter, size_t top) {
    mark_wanted(table, filter);
    size_t index = link_sorted(table);
    table->line_count = 0;
    if (!table->following)
        table->cursor = 0;
    for (; index != NO_ENTRY && (!top || table->line_count < top);
         index = next_line(table, index)) {
        if (table->following && table->items[index].id == table->followed_id)
            table->cursor = table->line_count;
        table->lines[table->line_count++] = index;
    }
    if (table->cursor >= table->line_count)
        table->cursor = table->line_count ? table->line_count - 1 : 0;
}

void table_shorten_names(struct table *table) {
    list_each (entry, table) {
        short_names_add(&table->short_names, entry->name);
        for (size_t i = 1; entry->names_callers && i < entry->stack->frames.count; i++)
            short_names_add(&table->short_names, entry->stack->frames.items[i]->function);
    }
    short_names_finish(&table->short_names);
}

const struct entry *table_selected(const struct table *table) {
    return table->line_count ? &table->items[table->lines[table->cursor]] : NULL;
}

bool table_has_heavier_child(const struct table *table, size_t index, int column) {
    const struct entry *entry = &table->items[index];
    double own = entry->cells[column];
    // The children that a filter hides are not its own either.
    list_each (other, table)
        own -= other->parent == index ? other->cells[column] : 0;
    return entry->first_child != NO_ENTRY && table->items[entry->first_child].cells[column] >= own;
}

void table_move(struct table *table, long distance) {
    if (table->line_count == 0)
        return;
    long line = (long)table->cursor + distance, last = (long)table->line_count - 1;
    table->cursor = (size_t)(line < 0 ? 0 : line > last ? last : line);
    table->following = true;
    table->followed_id = table_selected(table)->id;
}

void table_fold(struct table *table, bool folded) {
    const struct entry *entry = table_selected(table);
    if (!entry || entry->first_child == NO_ENTRY)
        return;
    size_t place = find_folded(table, entry->id);
    if (folded && place == NO_ENTRY && table->folded_count < MAX_FOLDED)
        table->folded_ids[table->folded_count++] = entry->id;
    if (!folded && place != NO_ENTRY)
        table->folded_ids[place] = table->folded_ids[--table->folded_count];
}
