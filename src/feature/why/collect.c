#include "feature/why/collect.h"

#include "base/counter.h"
#include "base/table.h"
#include "base/text.h"
#include "kernel/cause_maps.h"
#include "kernel/control.h"
#include "model/profile.h"
#include "session/catalog.h"
#include "stacks/stacks.h"

#define SAME_CAUSE(name) ((int)CAUSE_##name == (int)EBPROF_CAUSE_##name)
_Static_assert(SAME_CAUSE(CPU) && SAME_CAUSE(CPU_QUEUE) && SAME_CAUSE(LOCK) && SAME_CAUSE(DISK) &&
                   SAME_CAUSE(IO) && SAME_CAUSE(SLEEP) && SAME_CAUSE(SUSPENDED) &&
                   SAME_CAUSE(OTHER) && (int)CAUSES == (int)EBPROF_CAUSES,
               "the programs number causes as the API does");

// The row has its waits. They exceed its total only if a call ended while it was being read.
static void complete_causes(struct ebprof_row *row) {
    uint64_t left_ns = row->total_ns;
    for (int cause = CAUSES - 1; cause >= FIRST_WAIT; cause--)
        left_ns -= row->causes[cause] = counter_min(row->causes[cause], left_ns);
    row->causes[EBPROF_CAUSE_CPU] = left_ns;
    row->has_causes = true;
}

static void complete_row(struct ebprof_row *row) {
    complete_causes(row);
    list_each (category, &row->categories)
        complete_causes(*category);
}

// Kernel frames have no addresses, so places that differ only in those make one sample.
struct known_sample {
    uint64_t identity; // A hash, as a stack's ID is.
    struct ebprof_sample *sample;
    UT_hash_handle hh;
};

struct collection {
    const struct session *session;
    const struct stats *stats;
    struct ebprof_profile *profile;
    struct known_sample *known;
};

static uint64_t hash_names(const struct ebprof_stack *stack) {
    uint64_t hash = 1;
    list_each (frame, &stack->frames) {
        for (const char *letter = (*frame)->function; *letter; letter++)
            hash = unwind_mix(hash, (unsigned char)*letter);
        hash = unwind_mix(hash, 0);
    }
    return hash;
}

// Takes over `kernel`, the sample's kernel frames, if the sample is new. NULL when out of memory.
static struct ebprof_sample *sample_for(struct collection *collection, const struct place *place,
                                        const struct ebprof_row *row, struct ebprof_stack *kernel) {
    uint64_t identity =
        unwind_mix(unwind_mix(hash_names(kernel), place->stacks.user),
                   (uint64_t)(row ? place->epoch_row : NO_ROW) << 32 | place->cause);
    struct known_sample *known = table_find_or_add(collection->known, identity, identity);
    if (!known || known->sample)
        return known ? known->sample : NULL;
    struct ebprof_sample *sample = known->sample = list_push_new(&collection->profile->samples);
    if (!sample)
        return NULL;
    *sample = (struct ebprof_sample){.cause = place->cause, .stack = *kernel};
    *kernel = (struct ebprof_stack){0};
    return text_copy(&sample->function, row ? row->name : NULL) &&
                   stacks_name(collection->session->stacks, place->stacks.user, &sample->stack)
               ? sample
               : NULL;
}

static bool add_place(const void *key, const void *value, void *context) {
    struct collection *collection = context;
    const struct session *session = collection->session;
    const struct place *place = key;
    uint32_t index = place->epoch_row - EPOCH_ROW(control_epoch(session->programs), 0);
    uint64_t ns = *(const uint64_t *)value;
    if (index >= catalog_row_count(session->catalog) || !ns)
        return true;
    struct ebprof_stack kernel = {0};
    struct ebprof_sample *sample =
        stacks_name_kernel(session->stacks, place->stacks.kernel, &kernel)
            ? sample_for(collection, place, stats_row(collection->stats, index), &kernel)
            : NULL;
    stack_clear(&kernel);
    if (sample)
        sample->ns += ns;
    return sample;
}

static bool has_frame_of(const struct ebprof_stack *stack, const struct ebprof_row *row) {
    list_each (frame, &stack->frames)
        if (strcmp((*frame)->function, row->name) == 0 &&
            name_compare((*frame)->object, row->object) == 0)
            return true;
    return false;
}

// As a total does, it includes callees and waits, and a recursive stretch once.
static void estimate_from_samples(struct ebprof_row *row, const struct ebprof_profile *profile) {
    list_each (sample, &profile->samples)
        if (has_frame_of(&(*sample)->stack, row))
            counter_add(&row->sampled_ns, (*sample)->ns);
}

bool why_collect(const struct session *session, struct stats *stats,
                 struct ebprof_profile *profile) {
    list_each (row, &profile->functions)
        complete_row(*row);
    list_each (row, &profile->spans)
        complete_row(*row);
    profile->has_samples = true;
    profile->sample_hz = session->request->options.sample_hz;
    struct collection collection = {session, stats, profile, NULL};
    bool whole = causes_each_place(session->programs, add_place, &collection) == 0;
    table_free(collection.known, free);
    list_each (row, &profile->functions)
        if ((*row)->is_sampled)
            estimate_from_samples(*row, profile);
    return whole;
}

bool why_add_losses(const struct session *session, uint64_t early_calls,
                    struct ebprof_profile *profile) {
    static const struct {
        const char *reason, *advice;
    } labels[CAUSE_LOSSES] = {
        [CAUSE_LOSS_EARLY_CALLS] = {"calls_before_causes",
                                    "these calls began before causes were switched on, so their "
                                    "time is `other`; reset, or start with --why"},
        [CAUSE_LOSS_UNSEEN_SWITCHES] =
            {"unseen_stack_switches",
             "these calls ran on fibers or goroutines whose switches "
             "were not seen, so their time is `other`; with no -f, only --why looks for them"},
        [CAUSE_LOSS_STACKS] = {"sample_stacks_full",
                               "these samples and waits are counted, but their stacks found no "
                               "room; sample fewer processes, for less long, or at a lower rate"},
        [CAUSE_LOSS_SAMPLES] = {"samples_full", "these samples and waits found no room, but rows' "
                                                "causes are exact; probe fewer functions"},
    };
    for (enum cause_loss loss = 0; loss < CAUSE_LOSSES; loss++)
        if (!profile_add_loss(profile, labels[loss].reason,
                              causes_loss(session->programs, loss) +
                                  (loss == CAUSE_LOSS_EARLY_CALLS ? early_calls : 0),
                              labels[loss].advice))
            return false;
    return true;
}
