#include "format/prometheus_parts.h"

#include "format/series.h"
#include "model/layout.h"
#include "model/lookup.h"

enum { MOST_PARTS = 100 };

#define IN_PART(member) offsetof(struct ebprof_heap_part, member)

static const struct {
    const char *name, *type, *help;
    size_t offset;
} metrics[] = {
    {"_allocations_total", "counter", "Blocks allocated.", IN_PART(allocations)},
    {"_allocated_bytes_total", "counter", "Bytes asked for.", IN_PART(allocated_bytes)},
    {"_live_bytes", "gauge", "Bytes allocated and not freed.", IN_PART(live_bytes)},
    {"_peak_bytes", "gauge", "The most bytes live at once.", IN_PART(peak_bytes)},
};

static const char *labels_of(struct output *output, const struct ebprof_heap_part *part) {
    const char *allocator = series_label(output, "allocator", part->allocator ?: "heap");
    if (!part->function)
        return output_format(output, "%s,%s", allocator, series_label(output, "label", part->key));
    return output_format(output, "%s,%s,%s", allocator,
                         series_label(output, "function", part->function),
                         series_label(output, "category", part->key));
}

// Of parts that have the same labels once those are cut, only the largest is a series.
static void put_parts(struct output *output, const char *prefix, const void *list) {
    struct pointers parts = pointers_at(list);
    for (size_t m = 0; parts.count && m < COUNT_OF(metrics); m++) {
        struct metric metric = {prefix, metrics[m].name, metrics[m].type, metrics[m].help};
        struct lookup seen = {0};
        series_describe(output, &metric);
        for (size_t i = 0; i < parts.count && i < MOST_PARTS; i++) {
            const char *labels = labels_of(output, parts.items[i]), *part = parts.items[i];
            lookup_key_text(&seen, labels);
            if (lookup_place(&seen, i) == i)
                series_put(output, &metric, labels,
                           in_count(*(const uint64_t *)(part + metrics[m].offset)));
        }
        output->failed |= !lookup_end(&seen);
    }
}

void prometheus_put_heap_parts(struct output *output, const struct ebprof_heap *heap) {
    put_parts(output, "ebprof_heap_label", &heap->labels);
    put_parts(output, "ebprof_heap_category", &heap->categories);
}
