#include "model/record.h"

#include "base/counter.h"
#include "base/list.h"
#include "base/text.h"
#include "model/causes.h"
#include "model/histogram.h"

#define MEMBER_OF(record, walk) ((void *)((char *)(record) + (walk).offset))

void records_free(const struct layout *layout, void *list) {
    struct pointers items = pointers_at(list);
    list_each (item, &items)
        record_free(layout, *item);
    free(items.items);
    memset(list, 0, sizeof items);
}

// A derived field is at most a second key for another field's member.
void record_free(const struct layout *layout, void *record) {
    for (struct walk walk = {.layout = layout}; record && walk_next(&walk);) {
        const struct field *field = walk.field;
        if (field->flags & DERIVED)
            continue;
        if (field->type == FIELD_TEXT || field->type == FIELD_RECORD)
            record_free(field->layout, pointer_at(MEMBER_OF(record, walk)));
        else if (field->type == FIELD_HISTOGRAM)
            histogram_clear(MEMBER_OF(record, walk));
        else if (field_is_list(field))
            records_free(field->layout, MEMBER_OF(record, walk));
    }
    free(record);
}

// Takes over `item`, which may be NULL.
static void *adopt(const struct layout *layout, void *list, void *item) {
    struct pointers items = pointers_at(list);
    if (!item || !list_push(&items, item)) {
        record_free(layout, item);
        return NULL;
    }
    memcpy(list, &items, sizeof items);
    return item;
}

void *records_push(const struct layout *layout, void *list) {
    return adopt(layout, list, calloc(1, layout->size));
}

void *records_push_copy(const struct layout *layout, void *list, const void *from) {
    return adopt(layout, list, record_clone(layout, from));
}

static bool copy_member(const struct field *field, void *member, const void *from) {
    memset(member, 0, field->size);
    if (field->type == FIELD_TEXT)
        return text_copy(member, pointer_at(from));
    if (field->type == FIELD_HISTOGRAM)
        return histogram_add(member, from);
    if (field->type == FIELD_RECORD && pointer_at(from))
        return (*(void **)member = record_clone(field->layout, pointer_at(from)));
    if (!field_is_list(field)) {
        memcpy(member, from, field->size);
        return true;
    }
    struct pointers items = pointers_at(from);
    list_each (item, &items)
        if (!records_push_copy(field->layout, member, *item))
            return false;
    return true;
}

void *record_clone(const struct layout *layout, const void *from) {
    void *copy = layout ? malloc(layout->size) : strdup(from);
    if (!copy || !layout)
        return copy;
    bool ok = true;
    memcpy(copy, from, layout->size);
    // It goes on after a failure, so that the copy shares no memory with the original.
    for (struct walk walk = {.layout = layout}; walk_next(&walk);)
        if (!(walk.field->flags & DERIVED))
            ok &= copy_member(walk.field, MEMBER_OF(copy, walk), MEMBER_OF(from, walk));
    if (!ok)
        record_free(layout, copy);
    return ok ? copy : NULL;
}

bool record_copy_labels(const struct layout *layout, void *record, const void *from) {
    for (struct walk walk = {.layout = layout}; walk_next(&walk);)
        if (walk.field->rule == LABEL &&
            !copy_member(walk.field, MEMBER_OF(record, walk), MEMBER_OF(from, walk)))
            return false;
    return true;
}

static bool add_member(const struct field *field, void *sum, const void *from) {
    if (field->type == FIELD_HISTOGRAM)
        return histogram_add(sum, from);
    if (field->type == FIELD_BOOL)
        *(bool *)sum |= *(const bool *)from;
    else if (field->type == FIELD_REAL)
        *(double *)sum += *(const double *)from;
    else if (field->type == FIELD_CAUSES)
        causes_add(sum, from);
    else if (field->rule == EXTREME)
        *(uint64_t *)sum = counter_max(*(uint64_t *)sum, *(const uint64_t *)from);
    else
        counter_add(sum, *(const uint64_t *)from);
    return true;
}

bool record_add(const struct layout *layout, void *sum, const void *from) {
    for (struct walk walk = {.layout = layout}; walk_next(&walk);) {
        const struct field *field = walk.field;
        if (field->rule == NO_RULE || field->rule == LABEL)
            continue;
        if (field->flags & IF_KNOWN)
            ((bool *)sum)[field->known] |= ((const bool *)from)[field->known];
        if (!add_member(field, MEMBER_OF(sum, walk), MEMBER_OF(from, walk)))
            return false;
    }
    return true;
}

bool record_overflows(const struct layout *layout, const void *sum, const void *from) {
    bool overflows = false;
    for (struct walk walk = {.layout = layout}; walk_next(&walk);) {
        const struct field *field = walk.field;
        const void *left = MEMBER_OF(sum, walk), *right = MEMBER_OF(from, walk);
        if (field->type == FIELD_HISTOGRAM) {
            const struct ebprof_histogram *a = left, *b = right;
            overflows |= counter_overflows(a->count, b->count) || counter_overflows(a->sum, b->sum);
        } else if (field->type == FIELD_CAUSES) {
            overflows |= counter_overflows(causes_sum(left), causes_sum(right));
        } else if (field->type == FIELD_U64 && (field->rule == SUM || field->rule == LEVEL)) {
            overflows |= counter_overflows(*(const uint64_t *)left, *(const uint64_t *)right);
        }
    }
    return overflows;
}

static bool subtract_member(const struct field *field, void *difference, const void *earlier,
                            const void *later) {
    if (field->rule != SUM)
        return copy_member(field, difference, later);
    if (field->type == FIELD_HISTOGRAM)
        return histogram_subtract(difference, earlier, later);
    if (field->type == FIELD_REAL) {
        *(double *)difference = *(const double *)later - *(const double *)earlier;
        return true;
    }
    for (size_t i = 0; i < field->size / sizeof(uint64_t); i++)
        ((uint64_t *)difference)[i] =
            counter_rise(((const uint64_t *)earlier)[i], ((const uint64_t *)later)[i]);
    return true;
}

bool record_subtract(const struct layout *layout, void *difference, const void *earlier,
                     const void *later) {
    for (struct walk walk = {.layout = layout}; walk_next(&walk);) {
        const struct field *field = walk.field;
        if (field->rule == NO_RULE)
            continue;
        if (field->flags & IF_KNOWN)
            ((bool *)difference)[field->known] = ((const bool *)later)[field->known];
        if (!subtract_member(field, MEMBER_OF(difference, walk), MEMBER_OF(earlier, walk),
                             MEMBER_OF(later, walk)))
            return false;
    }
    return true;
}

static void key_record(struct index *index, const struct layout *layout, const void *record) {
    if (!layout)
        lookup_key_text(&index->places, record);
    for (struct walk walk = {.layout = layout}; walk_next(&walk);) {
        const struct field *field = walk.field;
        const void *member = MEMBER_OF(record, walk);
        if (!(field->flags & index->key))
            continue;
        if (field->type == FIELD_RECORDS) {
            struct pointers items = pointers_at(member);
            list_each (item, &items)
                key_record(index, field->layout, *item);
        } else if (field->type == FIELD_TEXT) {
            const char *text = pointer_at(member) ?: "";
            bool by_file = field->flags & PATH && index->key == KEY_ACROSS_RUNS;
            lookup_key_text(&index->places, by_file ? text_file_name(text) : text);
        } else {
            lookup_key_bytes(&index->places, member, field->size);
        }
    }
}

size_t index_find(struct index *index, const void *like) {
    for (struct pointers list = pointers_at(index->list); index->known < list.count;) {
        key_record(index, index->layout, list.items[index->known]);
        lookup_place(&index->places, index->known++);
    }
    key_record(index, index->layout, like);
    return lookup_find(&index->places);
}

size_t index_add(struct index *index, const void *from, add_fn *add) {
    const struct layout *layout = index->layout;
    void *list = (void *)index->list;
    size_t place = index_find(index, from);
    if (place == LOOKUP_NONE) {
        place = pointers_at(list).count;
        void *added = layout ? records_push(layout, list) : records_push_copy(NULL, list, from);
        if (!added || !record_copy_labels(layout, added, from))
            return LOOKUP_NONE;
    }
    void *sum = pointers_at(list).items[place];
    index->overflowed |= record_overflows(layout, sum, from);
    return add(layout, sum, from) ? place : LOOKUP_NONE;
}

bool index_end(struct index *index, bool *overflowed) {
    if (overflowed)
        *overflowed |= index->overflowed;
    return lookup_end(&index->places);
}

bool records_add(const struct layout *layout, void *list, const void *from, add_fn *add,
                 bool *overflowed) {
    struct index index = INDEX(layout, list, KEY_ACROSS_RUNS);
    struct pointers records = pointers_at(from);
    bool ok = true;
    list_each (record, &records)
        ok = ok && index_add(&index, *record, add) != LOOKUP_NONE;
    return index_end(&index, overflowed) && ok;
}
