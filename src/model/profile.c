#include "model/profile.h"

#include "base/counter.h"
#include "base/list.h"
#include "base/text.h"
#include "model/record.h"

struct ebprof_profile *profile_new(void) {
    struct ebprof_profile *profile = calloc(1, sizeof *profile);
    if (!profile || !text_copy(&profile->ebprof_version, EBPROF_VERSION)) {
        free(profile);
        return NULL;
    }
    profile->runs = 1;
    return profile;
}

void heap_free(struct ebprof_heap *heap) {
    record_free(&heap_layout, heap);
}

void profile_free(struct ebprof_profile *profile) {
    // A single call can own all that a slow one does, although the report has few of its fields.
    if (profile)
        records_free(&slow_call_layout, &profile->calls);
    record_free(&profile_layout, profile);
}

void profile_clear_losses(struct ebprof_profile *profile) {
    records_free(&loss_layout, &profile->lost);
}

uint64_t profile_lost(const struct ebprof_profile *profile, const char *reason) {
    list_each (loss, &profile->lost)
        if (strcmp((*loss)->reason, reason) == 0)
            return (*loss)->count;
    return 0;
}

bool profile_add_loss(struct ebprof_profile *profile, const char *reason, uint64_t count,
                      const char *advice) {
    if (count == 0)
        return true;
    list_each (known, &profile->lost) {
        if (strcmp((*known)->reason, reason) == 0) {
            counter_add(&(*known)->count, count);
            return (*known)->advice || text_copy(&(*known)->advice, advice);
        }
    }
    struct ebprof_loss loss = {.reason = (char *)reason, .count = count, .advice = (char *)advice};
    return records_push_copy(&loss_layout, &profile->lost, &loss);
}

bool profile_add_warning(struct ebprof_profile *profile, const char *warning) {
    list_each (known, &profile->warnings)
        if (strcmp(*known, warning) == 0)
            return true;
    return records_push_copy(NULL, &profile->warnings, warning);
}

const struct ebprof_allocator *site_counted_apart(const struct ebprof_heap *heap,
                                                  const struct ebprof_heap_site *site) {
    list_each (allocator, &heap->allocators)
        if ((*allocator)->separate && name_compare((*allocator)->name, site->allocator) == 0)
            return *allocator;
    return NULL;
}

bool loss_touches_heap(const struct ebprof_loss *loss) {
    return text_starts_with(loss->reason, "heap_");
}
