// The public face of src/model.
#include "model/profile.h"

#include <string.h>

#include "base/error.h"
#include "base/list.h"
#include "model/causes.h"
#include "model/combine.h"
#include "model/histogram.h"

const char *ebprof_version(void) {
    return EBPROF_VERSION;
}

void ebprof_profile_free(struct ebprof_profile *profile) {
    profile_free(profile);
}

const struct ebprof_row *ebprof_profile_function(const struct ebprof_profile *profile,
                                                 const char *name) {
    if (!profile || !name)
        return NULL;
    list_each (row, &profile->functions)
        if (strcmp((*row)->name, name) == 0)
            return *row;
    return NULL;
}

int ebprof_profile_interval(const struct ebprof_profile *earlier,
                            const struct ebprof_profile *later, struct ebprof_profile **interval,
                            struct ebprof_error *error) {
    if (!later || !interval)
        return fail_usage(error, "an interval needs a later snapshot and a place for the result");
    *interval = profile_interval(earlier, later);
    return *interval ? 0 : fail_memory(error);
}

int ebprof_profile_merge(const struct ebprof_profile *const *profiles, size_t count,
                         struct ebprof_profile **merged, struct ebprof_error *error) {
    if (!merged || !profiles || count == 0)
        return fail_usage(error, "a merge needs at least one profile and a place for the result");
    *merged = NULL;
    for (size_t i = 0; i < count; i++)
        if (!profiles[i])
            return fail_usage(error, "profile %zu of the merge is NULL", i);
    return profile_merge(profiles, count, merged, error);
}

uint64_t ebprof_histogram_quantile(const struct ebprof_histogram *histogram, double fraction) {
    return histogram ? histogram_quantile(histogram, fraction) : 0;
}

uint64_t ebprof_bucket_floor(uint32_t index) {
    return bucket_floor(index);
}

const char *ebprof_cause_name(enum ebprof_cause cause) {
    return cause_name(cause);
}

int ebprof_row_compare(const struct ebprof_row *left, const struct ebprof_row *right,
                       enum ebprof_column column) {
    return row_compare(left, right, column);
}
