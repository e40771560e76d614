#include "kernel/control.h"

#include <string.h>

#include "base/clock.h"
#include "kernel/map.h"
#include "kernel/skeleton.h"

void control_set_counting(struct programs *programs, bool counting) {
    programs->control->counting = counting;
}

void control_finish(struct programs *programs) {
    programs->control->finished = 1;
}

void control_set_disturbed_levels(struct programs *programs, uint32_t levels) {
    programs->control->disturbed_levels = levels;
}

uint32_t control_epoch(const struct programs *programs) {
    return programs->control->epoch;
}

uint64_t control_loss(const struct programs *programs, enum loss loss) {
    // One CPU may take back what another has counted, and a reset may come between the two.
    int64_t count = (int64_t)programs->losses[loss];
    return count > 0 ? (uint64_t)count : 0;
}

void control_listen(struct programs *programs, enum listening kind, bool on) {
    programs->control->listening = (programs->control->listening & ~kind) | (on ? kind : 0);
}

uint32_t control_ignore_thread(struct programs *programs, uint32_t tid) {
    uint32_t before = programs->control->library_tid;
    programs->control->library_tid = tid;
    return before;
}

void control_know_unwinders(struct programs *programs, bool known) {
    programs->control->knows_unwinders = known;
}

int control_put_process(struct programs *programs, int pid, bool switches_stacks) {
    struct process_record old = {0};
    bool known = map_get(programs->maps[MAP_PROCESSES], &pid, &old) == 0;
    struct process_record record = {

        .flags = (programs->settings->match ? old.flags & PROCESS_LISTED : PROCESS_LISTED) |
                 (switches_stacks ? PROCESS_SWITCHES_STACKS : 0)};
    if (known && memcmp(&old, &record, sizeof old) == 0)
        return 0;
    int status = map_put(programs->maps[MAP_PROCESSES], &pid, &record);
    __atomic_fetch_add(&programs->control->version, 1, __ATOMIC_RELEASE);
    return status;
}

void control_remove_process(struct programs *programs, int pid) {
    map_delete(programs->maps[MAP_PROCESSES], &pid);
    map_delete(programs->maps[MAP_EXIT_CHECKS], &pid);
}

void control_check_at_exit(struct programs *programs, int pid, const struct exit_check *check) {
    map_put(programs->maps[MAP_EXIT_CHECKS], &pid, check);
}

void control_set_tracing(struct programs *programs, bool tracing) {
    programs->control->tracing = tracing;
}

bool control_is_tracing(const struct programs *programs) {
    return programs->control->tracing;
}

bool control_stops_new_code(const struct programs *programs) {
    return programs->control->tracing && !programs->control->missed_a_stop;
}

bool control_claim_stop_signal(struct programs *programs, int tid, int signal) {
    uint32_t sent = 0;
    return map_get(programs->maps[MAP_STOP_SIGNALS], &tid, &sent) == 0 &&
           sent == (uint32_t)signal && map_delete(programs->maps[MAP_STOP_SIGNALS], &tid) == 0;
}

void control_end_stop(struct programs *programs, int tid) {
    map_put(programs->maps[MAP_STOP_ENDS], &tid, &(uint64_t){clock_now_ns()});
}
