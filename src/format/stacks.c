#include "format/stacks.h"

#include "model/profile.h"

// Without a limit, the output would grow with the square of the tree's depth.
enum { MOST_FRAMES = 2048 };

static void add_frame(struct output *output, struct sample *sample, const char *function,
                      const char *object) {
    struct ebprof_frame frame = {.function = (char *)function, .object = (char *)object};
    output->failed |= !list_push(&sample->frames, frame);
}

static void sample_functions(struct output *output, struct sample *sample, sample_fn *take,
                             void *context) {
    const struct ebprof_profile *profile = output->profile;
    struct ranking ranking = rank_rows(output, &profile->functions, EBPROF_COLUMN_TOTAL);
    list_each (item, &ranking) {
        sample->frames.count = 0;
        sample->calls = item->row->times.count;
        sample->self_ns = item->row->self_ns;
        add_frame(output, sample, item->row->name, item->row->object);
        if (sample->calls > 0)
            take(sample, context);
    }
    list_free(&ranking);
}

void each_time_sample(struct output *output, sample_fn *take, void *context) {
    const struct ebprof_profile *profile = output->profile;
    struct sample sample = {0};
    if (profile->tree.count == 0)
        sample_functions(output, &sample, take, context);
    list_each (leaf, &profile->tree) {
        if ((*leaf)->calls == 0 && (*leaf)->self_ns == 0)
            continue;
        sample.frames.count = 0;
        sample.calls = (*leaf)->calls;
        sample.self_ns = (*leaf)->self_ns;
        const struct ebprof_tree_node *node = *leaf;
        for (size_t depth = 0; node && depth < MOST_FRAMES; depth++) {
            const struct ebprof_row *row = profile->functions.items[node->function];
            add_frame(output, &sample, row->name, row->object);
            node = node->parent < 0 ? NULL : profile->tree.items[node->parent];
        }
        if (node)
            add_frame(output, &sample, "[cut]", NULL);
        take(&sample, context);
    }
    list_free(&sample.frames);
}

static void set_stack(struct output *output, struct sample *sample,
                      const struct ebprof_stack *stack) {
    sample->frames.count = 0;
    list_each (frame, &stack->frames)
        output->failed |= !list_push(&sample->frames, **frame);
    if (sample->frames.count == 0)
        add_frame(output, sample, "[no stack]", NULL);
}

void each_cause_sample(struct output *output, sample_fn *take, void *context) {
    struct sample sample = {0};
    list_each (sampled, &output->profile->samples) {
        sample.sampled = *sampled;
        set_stack(output, &sample, &(*sampled)->stack);
        take(&sample, context);
    }
    list_free(&sample.frames);
}

void each_heap_sample(struct output *output, sample_fn *take, void *context) {
    const struct ebprof_heap *heap = output->profile->heap;
    if (!heap)
        return;
    struct sample sample = {0};
    list_each (site, &heap->sites) {
        sample.site = *site;
        set_stack(output, &sample, &(*site)->stack);
        if ((*site)->label)
            add_frame(output, &sample, output_format(output, "[%s]", (*site)->label), NULL);
        if (site_counted_apart(heap, *site))
            add_frame(output, &sample, (*site)->allocator, NULL);
        take(&sample, context);
    }
    list_free(&sample.frames);
}
