#include "session/journal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/counter.h"
#include "base/text.h"
#include "model/profile.h"
#include "stats/losses.h"
#include "target/cgroup.h"
#include "target/process.h"

enum { MAX_WARNINGS = 200, MAX_TARGETS = 256, MAX_MARKS = 10000 };

struct journal {
    struct listeners *listeners;
    const struct run_clock *clock;
    // Its warnings, targets and marks; and the losses that listeners know of.
    struct ebprof_profile *kept;
    uint64_t marks_lost, gaps[GAP_KINDS];
};

struct journal *journal_new(struct listeners *listeners, const struct run_clock *clock) {
    struct journal *journal = malloc(sizeof *journal);
    if (journal)
        *journal = (struct journal){.listeners = listeners, .clock = clock, .kept = profile_new()};
    if (journal && journal->kept)
        return journal;
    free(journal);
    return NULL;
}

void journal_free(struct journal *journal) {
    if (journal)
        profile_free(journal->kept);
    free(journal);
}

static bool is_new_warning(struct ebprof_profile *kept, const char *message) {
    size_t count = kept->warnings.count;
    list_each (warning, &kept->warnings)
        if (count > MAX_WARNINGS || strcmp(*warning, message) == 0)
            return false;
    profile_add_warning(kept, count < MAX_WARNINGS ? message : "further warnings were left out");
    return true;
}

bool journal_say(struct journal *journal, enum ebprof_event_kind kind, const char *format, ...) {
    char raw[1024], message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    ebprof_printable(raw, message, sizeof message);
    if (kind == EBPROF_EVENT_WARNING && !is_new_warning(journal->kept, message))
        return false;
    listeners_queue(journal->listeners,
                    &(struct ebprof_event){
                        .kind = kind, .at_ns = run_clock_now(journal->clock), .message = message});
    return true;
}

void journal_note_misses(struct journal *journal) {
    journal->kept->may_miss_calls = true;
}

static bool copy_mark(struct ebprof_profile *profile, struct ebprof_mark mark) {
    struct ebprof_mark *copy =
        (mark.name = strdup(mark.name)) ? list_push_new(&profile->marks) : NULL;
    if (copy)
        *copy = mark;
    else
        free(mark.name);
    return copy;
}

void journal_add_mark(struct journal *journal, struct ebprof_mark mark) {
    listeners_queue(journal->listeners, &(struct ebprof_event){.kind = EBPROF_EVENT_MARK,
                                                               .at_ns = mark.at_ns,
                                                               .pid = mark.pid,
                                                               .tid = mark.tid,
                                                               .name = mark.name,
                                                               .live_bytes = mark.live_bytes});
    journal->marks_lost +=
        journal->kept->marks.count == MAX_MARKS || !copy_mark(journal->kept, mark);
}

void journal_note_process(struct journal *journal, int pid, const char *comm,
                          const char *executable, bool exited) {
    __auto_type targets = &journal->kept->targets;
    struct ebprof_target *record = NULL;
    list_each (known, targets)
        record = (*known)->pid == pid && !(*known)->exited ? *known : record;
    if (record && !executable) {
        record->exited = exited;
        return;
    }
    // A stream of those that were never read must leave room for the processes that stay.
    if (!record && comm && targets->count < (executable ? MAX_TARGETS : MAX_TARGETS / 2))
        record = list_push_new(targets);
    if (!record)
        return;
    free(record->comm);
    free(record->executable);
    *record = (struct ebprof_target){.pid = pid, .exited = exited, .cgroup = record->cgroup};
    text_copy(&record->comm, comm);
    text_copy(&record->executable, executable);
    // One that has ended since it was read stays where it was last seen.
    char *cgroup = executable ? cgroup_seen(process_live_entry(pid)) : NULL;
    if (cgroup) {
        free(record->cgroup);
        record->cgroup = cgroup;
    }
}

void journal_note_end(struct journal *journal, int pid, int status, bool is_command) {
    if (!WIFSIGNALED(status))
        return;
    struct ebprof_target *record = NULL;
    list_each (known, &journal->kept->targets)
        record = (*known)->pid == pid ? *known : record;
    if (record) {
        record->exited = true;
        record->signal = WTERMSIG(status);
    }
    journal->kept->may_miss_calls |= WTERMSIG(status) == SIGTRAP;
    if (is_command || WTERMSIG(status) == SIGTRAP)
        warn(journal, "%s %d was killed by %s%s", is_command ? "the command's process" : "process",
             pid, text_for_signal(WTERMSIG(status)).text,
             WTERMSIG(status) == SIGTRAP
                 ? "; if it copies its own code, a probe's breakpoint may have been the cause"
                 : "");
}

uint64_t journal_note_gap(struct journal *journal, enum gap gap) {
    return journal->gaps[gap]++;
}

bool journal_add_losses(const struct journal *journal, struct ebprof_profile *profile) {
    static const struct loss_label labels[GAP_KINDS] = {
        [GAP_SKIPPED_FUNCTION] = {"functions_skipped",
                                  "these functions have no probe; the warnings and -v say why"},
        [GAP_LATE_PROBES] = {"late_probes", "these files were loaded before their probes were "
                                            "live; the warnings give each gap"},
        [GAP_FAILED_CHANGE] = {"probes_missing",
                               "so many times, probes could not be put in, and "
                               "calls may have been missed; the warnings say why"},
    };
    bool whole = profile_add_loss(profile, loss_label(LOSS_MARKS).reason, journal->marks_lost,
                                  loss_label(LOSS_MARKS).advice) &&
                 profile_add_loss(profile, "listener_events", listeners_dropped(journal->listeners),
                                  "listeners missed these events; call ebprof_poll() more often");
    for (enum gap gap = 0; whole && gap < GAP_KINDS; gap++)
        whole =
            profile_add_loss(profile, labels[gap].reason, journal->gaps[gap], labels[gap].advice);
    return whole;
}

bool journal_fill(const struct journal *journal, struct ebprof_profile *profile) {
    profile->may_miss_calls = journal->kept->may_miss_calls;
    list_each (warning, &journal->kept->warnings)
        if (!profile_add_warning(profile, *warning))
            return false;
    list_each (target, &journal->kept->targets) {
        struct ebprof_target *copy = list_push_new(&profile->targets);
        if (!copy || !text_copy(&copy->comm, (*target)->comm) ||
            !text_copy(&copy->executable, (*target)->executable) ||
            !text_copy(&copy->cgroup, (*target)->cgroup) || !text_copy(&copy->host, profile->host))
            return false;
        copy->pid = (*target)->pid;
        copy->exited = (*target)->exited;
        copy->signal = (*target)->signal;
    }
    list_each (mark, &journal->kept->marks)
        if (!copy_mark(profile, **mark))
            return false;
    return true;
}

void journal_tell_losses(struct journal *journal, const struct ebprof_profile *profile) {
    list_each (item, &profile->lost) {
        const struct ebprof_loss *loss = *item;
        uint64_t more = counter_rise(profile_lost(journal->kept, loss->reason), loss->count);
        if (more && profile_add_loss(journal->kept, loss->reason, more, NULL))
            listeners_queue(journal->listeners,
                            &(struct ebprof_event){.kind = EBPROF_EVENT_LOSS,
                                                   .at_ns = run_clock_now(journal->clock),
                                                   .name = loss->reason,
                                                   .message = loss->advice,
                                                   .count = more});
    }
}

void journal_reset(struct journal *journal) {
    list_each (mark, &journal->kept->marks) {
        free((*mark)->name);
        free(*mark);
    }
    list_free(&journal->kept->marks);
    journal->marks_lost = journal->gaps[GAP_LATE_PROBES] = journal->gaps[GAP_FAILED_CHANGE] = 0;
}

void journal_retell(struct journal *journal, const struct ebprof_profile *lasting) {
    list_each (told, &journal->kept->lost)
        (*told)->count = counter_min((*told)->count, profile_lost(lasting, (*told)->reason));
}
