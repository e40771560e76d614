#include "feature/integrity/integrity.h"

#include "base/clock.h"
#include "base/error.h"
#include "feature/integrity/audit.h"
#include "feature/integrity/screening.h"
#include "model/profile.h"
#include "session/catalog.h"
#include "session/command.h"
#include "target/process_scan.h"

#define ROUND_NS NS_PER_SECOND
#define SLICE_NS (2 * NS_PER_MS)
// At the start and the stop, and while a process waits at its exit.
#define LONGEST_WAIT_NS (200 * NS_PER_MS)

enum { REST_FACTOR = 20 }; // Rounds take at most one part in so many of the time.

struct integrity {
    const struct session *session;
    struct audit audit;
    bool has_begun;
    int valgrind; // The process for whose sake all probes are out; or 0.

    struct pids waiting; // For their turn in this round.
    struct audit_place place;
    uint64_t next_round_at, next_slice_at;
    uint64_t counting_since; // UINT64_MAX during a pause.
};

static int open_integrity(const struct session *session, void **state, struct ebprof_error *error) {
    struct integrity *self = *state = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->session = self->audit.session = session;
    return 0;
}

static void close_integrity(void *state) {
    struct integrity *self = state;
    audit_clear(&self->audit);
    list_free(&self->waiting);
    free(self);
}

// ---- Before the probes

static void process_came(void *state, const struct target *target) {
    struct integrity *self = state;
    const struct session *session = self->session;
    if (self->valgrind)
        return;
    screen_process(session, target, !self->has_begun);
    if (!needs_no_probes(session, target))
        return;
    self->valgrind = target->pid;
    catalog_halt(session->catalog, "a target runs under valgrind");
    warn(session->journal,
         "process %d runs under valgrind, which a probe would kill, so all probes are out from "
         "here on; run it without valgrind",
         target->pid);
}

static int check(void *state, struct ebprof_error *error) {
    const struct integrity *self = state;
    return !self->valgrind || self->session->command
               ? 0
               : fail(error, -EINVAL,
                      "process %d runs under valgrind, which a probe would kill; run it without "
                      "valgrind, or leave it out of the targets",
                      self->valgrind);
}

// ---- Rounds

static void begin_round(struct integrity *self) {
    self->next_round_at = clock_now_ns() + ROUND_NS;
    self->place = (struct audit_place){0};
    self->waiting.count = 0;
    each_target (target, self->session->targets)
        if (target->analysis && !list_push(&self->waiting, target->pid))
            return;
}

static void go_on(struct integrity *self, uint64_t deadline_ns) {
    while ((self->place.pid || self->waiting.count) && clock_now_ns() < deadline_ns) {
        if (!self->place.pid)
            self->place.pid = self->waiting.items[--self->waiting.count];
        if (!audit_process(&self->audit, &self->place, deadline_ns))
            return;
        self->place = (struct audit_place){0};
    }
}

static void do_whole_round(struct integrity *self) {
    begin_round(self);
    go_on(self, clock_now_ns() + LONGEST_WAIT_NS);
}

static void review(void *state) {
    struct integrity *self = state;
    uint64_t now = clock_now_ns();
    if (now >= self->next_slice_at && run_clock_is_counting(self->session->clock)) {
        // By CPU time, or a busy machine would make rounds longer still.
        uint64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        if (!self->place.pid && !self->waiting.count && now >= self->next_round_at)
            begin_round(self);
        go_on(self, now + SLICE_NS);
        self->next_slice_at = now + (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * REST_FACTOR;
    }
    // A new link would write its breakpoints over the patches.
    if (self->audit.has_new_patches)
        catalog_replan(self->session->catalog);
    self->audit.has_new_patches = false;
}

static void process_leaves(void *state, const struct target *target) {
    struct integrity *self = state;
    if (run_clock_is_counting(self->session->clock))
        audit_process(&self->audit, &(struct audit_place){.pid = target->pid},
                      clock_now_ns() + LONGEST_WAIT_NS);
}

static void process_ended(void *state, const struct target *target,
                          const struct control_event *event) {
    struct integrity *self = state;
    // Before that, a pause may have had the probes out.
    if (event->address && target->space && event->at > self->counting_since)
        audit_note_missing(&self->audit, target, (struct run_address){event->address});
}

static int start(void *state, struct ebprof_error *error) {
    (void)error;
    ((struct integrity *)state)->has_begun = true;
    return 0;
}

// A long pause takes the probes out, and with them all signs of what had become of them.
static void switch_counting(void *state, bool on) {
    struct integrity *self = state;
    self->counting_since = on ? clock_now_ns() : UINT64_MAX;
    do_whole_round(self);
}

static void reset(void *state) {
    struct integrity *self = state;
    audit_reset(&self->audit);
    self->next_round_at = 0;
}

static bool add_losses(void *state, struct ebprof_profile *profile) {
    const struct integrity *self = state;
    const struct command *command = self->session->command;
    return profile_add_loss(profile, "probes_displaced", self->audit.displaced_rows,
                            "these functions lack a probe in a target's memory, so their calls may "
                            "be missed; the warnings say why") &&
           profile_add_loss(profile, "probes_unchecked", self->audit.unchecked_processes,
                            "the memory of these processes could not be read, so their probes may "
                            "be missing; run as root") &&
           profile_add_loss(profile, "breakpoints_copied",
                            command ? breakpoints_restored(command_breakpoints(command)) : 0,
                            "the command copied its code, and calls in the copy are not seen; turn "
                            "off its use of huge pages for code") &&
           profile_add_loss(profile, "ran_unprobed", self->valgrind != 0,
                            "probes would have killed a process under valgrind, so nothing was "
                            "counted once that had started");
}

const struct feature integrity_feature = {
    .open = open_integrity,
    .close = close_integrity,
    .process_came = process_came,
    .process_leaves = process_leaves,
    .process_ended = process_ended,
    .check = check,
    .start = start,
    .review = review,
    .switch_counting = switch_counting,
    .reset = reset,
    .add_losses = add_losses,
};
