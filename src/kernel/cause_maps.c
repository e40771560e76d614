#include "kernel/cause_maps.h"

#include <bpf/bpf.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "kernel/map.h"
#include "kernel/silence.h"
#include "kernel/skeleton.h"

struct hook {
    struct bpf_program *program;
    struct bpf_link **link;
};

enum { HOOKS = 4 };

// Wakings come before switches, or a wait could end unseen.
static struct hook hook_at(const struct programs *programs, int index) {
    struct profiler_bpf *skeleton = programs->skeleton;
    const struct hook hooks[HOOKS] = {
        {skeleton->progs.on_waking, &skeleton->links.on_waking},
        {skeleton->progs.on_switch, &skeleton->links.on_switch},
        {skeleton->progs.on_new_task, &skeleton->links.on_new_task},
        {skeleton->progs.on_visit, &skeleton->links.on_visit},
    };
    return hooks[index];
}

// Linux 6.1 verifies even a global function that is never reached, so each that uses one of these
// maps must first look at the setting.
void cause_maps_configure(struct programs *programs) {
    bool wanted = programs->settings->causes;
    __auto_type maps = &programs->skeleton->maps;
    struct bpf_map *all[] = {maps->places, maps->kernel_stacks, maps->parked_clocks,
                             maps->place_scratches, maps->visit_scratches};
    for (size_t i = 0; i < sizeof all / sizeof(struct bpf_map *); i++)
        bpf_map__set_autocreate(all[i], wanted);
    bpf_program__set_autoload(programs->skeleton->progs.on_cpu_clock, wanted);
    for (int i = 0; i < HOOKS; i++) {
        bpf_program__set_autoload(hook_at(programs, i).program, wanted);
        bpf_program__set_autoattach(hook_at(programs, i).program, false);
    }
}

int causes_attach(struct programs *programs, struct ebprof_error *error) {
    int status = 0;
    silence_begin();
    for (int i = 0; status == 0 && i < HOOKS; i++) {
        struct hook hook = hook_at(programs, i);
        if (!(*hook.link = bpf_program__attach(hook.program)))
            status = -errno;
    }
    silence_end();
    status = status ?: causes_visit_threads(programs);
    if (status < 0) {
        causes_detach(programs);
        return fail(error, status, "cannot follow the scheduler (%s); run `ebprof doctor`",
                    strerror(-status));
    }
    programs->skeleton->bss->cause_control.is_on = true;
    return 0;
}

void causes_detach(struct programs *programs) {
    programs->skeleton->bss->cause_control.is_on = false;
    for (int i = 0; i < HOOKS; i++) {
        bpf_link__destroy(*hook_at(programs, i).link);
        *hook_at(programs, i).link = NULL;
    }
}

void causes_choose_samples(struct programs *programs, uint32_t period_ns, bool whole_threads) {
    programs->skeleton->bss->cause_control.period_ns = period_ns;
    programs->skeleton->bss->cause_control.whole_threads = whole_threads;
}

void causes_sample(struct programs *programs, bool on) {
    programs->skeleton->bss->cause_control.sampling_since = on ? clock_now_ns() : 0;
}

// The program writes nothing, so a read ends only after the last thread, or gives up its turn.
int causes_visit_threads(const struct programs *programs) {
    int iterator = bpf_iter_create(bpf_link__fd(programs->skeleton->links.on_visit));
    if (iterator < 0)
        return iterator;
    char nothing;
    int status;
    do
        status = read(iterator, &nothing, 1) < 0 ? -errno : 0;
    while (status == -EAGAIN || status == -EINTR);
    close(iterator);
    return status;
}

int causes_each_place(const struct programs *programs, map_visit_fn *visit, void *context) {
    return map_each(bpf_map__fd(programs->skeleton->maps.places), visit, context);
}

bool causes_kernel_stack(const struct programs *programs, uint64_t id, struct kernel_stack *stack) {
    return map_get(bpf_map__fd(programs->skeleton->maps.kernel_stacks), &id, stack) == 0;
}

uint64_t causes_loss(const struct programs *programs, enum cause_loss loss) {
    return programs->skeleton->bss->cause_losses[loss];
}

void causes_reset(struct programs *programs) {
    __auto_type shared = programs->skeleton->bss;
    memset(shared->cause_losses, 0, sizeof shared->cause_losses);
    shared->place_count = 0;
    causes_sample(programs, shared->cause_control.sampling_since);
}

static bool is_of_old_epoch(const void *key, const void *value, void *context) {
    (void)value;
    const struct programs *programs = context;
    return ((const struct place *)key)->epoch_row - EPOCH_ROW(programs->control->epoch, 0) >=
           MAX_ROWS;
}

void causes_sweep(struct programs *programs) {
    map_delete_if(bpf_map__fd(programs->skeleton->maps.places), is_of_old_epoch, programs);
}
