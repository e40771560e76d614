#include "model/causes.h"

#include <string.h>

#include "base/counter.h"
#include "base/list.h"

const char *cause_name(enum ebprof_cause cause) {
    static const char *const names[EBPROF_CAUSES] = {
        [EBPROF_CAUSE_CPU] = "cpu",
        [EBPROF_CAUSE_CPU_QUEUE] = "cpu_queue",
        [EBPROF_CAUSE_LOCK] = "lock",
        [EBPROF_CAUSE_DISK] = "disk",
        [EBPROF_CAUSE_IO] = "io",
        [EBPROF_CAUSE_SLEEP] = "sleep",
        [EBPROF_CAUSE_SUSPENDED] = "suspended",
        [EBPROF_CAUSE_OTHER] = "other",
    };
    return names[(unsigned)cause < EBPROF_CAUSES ? cause : EBPROF_CAUSE_OTHER];
}

enum ebprof_cause cause_named(const char *name) {
    each_cause (cause)
        if (strcmp(name, cause_name(cause)) == 0)
            return cause;
    return EBPROF_CAUSE_OTHER;
}

uint64_t causes_sum(const uint64_t *causes) {
    uint64_t sum = 0;
    each_cause (cause)
        counter_add(&sum, causes[cause]);
    return sum;
}

void causes_add(uint64_t *sum, const uint64_t *causes) {
    each_cause (cause)
        counter_add(&sum[cause], causes[cause]);
}

size_t causes_rank(const uint64_t *causes, enum ebprof_cause order[EBPROF_CAUSES]) {
    size_t used = 0;
    each_cause (cause) {
        size_t place = cause;
        for (; place > 0 && causes[order[place - 1]] < causes[cause]; place--)
            order[place] = order[place - 1];
        order[place] = cause;
        used += causes[cause] > 0;
    }
    return used;
}

bool profile_has_causes(const struct ebprof_profile *profile) {
    bool any = false;
    list_each (row, &profile->functions)
        any |= (*row)->has_causes;
    list_each (row, &profile->spans)
        any |= (*row)->has_causes;
    return any;
}

void profile_sampled_causes(const struct ebprof_profile *profile, uint64_t causes[EBPROF_CAUSES]) {
    memset(causes, 0, EBPROF_CAUSES * sizeof *causes);
    list_each (sample, &profile->samples)
        counter_add(&causes[(*sample)->cause], (*sample)->ns);
}

bool profile_has_outside_samples(const struct ebprof_profile *profile) {
    list_each (sample, &profile->samples)
        if (!(*sample)->function)
            return true;
    return false;
}

bool frame_is_kernel(const struct ebprof_frame *frame) {
    return frame->object && strcmp(frame->object, EBPROF_KERNEL_OBJECT) == 0;
}
