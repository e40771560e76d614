#include "stacks/fileless.h"

#include "base/table.h"
#include "base/text.h"
#include "model/profile.h"
#include "runtime/hosted.h"
#include "target/perf_map.h"

enum { ENDED_PROCESSES = 64 };

struct fileless_process {
    int pid;
    bool has_ended;
    uint64_t vdso_start, vdso_end;
    struct perf_map *perf_map; // NULL unless it has generated code.
    const char *advice;        // NULL unless it is a runtime that is known.
    bool has_unnamed_code;
    UT_hash_handle hh;
};

static void process_free(struct fileless_process *process) {
    perf_map_free(process->perf_map);
    free(process);
}

static struct fileless_process *find(const struct fileless *fileless, int pid) {
    struct fileless_process *process;
    HASH_FIND_INT(fileless->processes, &pid, process);
    return process;
}

static void forget(struct fileless *fileless, struct fileless_process *ended) {
    fileless->ended--;
    HASH_DEL(fileless->processes, ended);
    process_free(ended);
}

bool fileless_add_process(struct fileless *fileless, const struct address_space *space) {
    int pid = space->process.pid;
    struct fileless_process *process = find(fileless, pid);
    if (process && process->has_ended)
        forget(fileless, process);
    if (!(process = table_find_or_add(fileless->processes, pid, pid)))
        return false;
    process->vdso_start = space->process.vdso_start.value;
    process->vdso_end = space->process.vdso_end.value;
    if (!space->process.generated_code)
        return true;
    list_each (loaded, &space->objects)
        process->advice = process->advice ?: hosted_naming_advice(loaded->object);
    return process->perf_map ||
           (process->perf_map = perf_map_open(&space->process, &fileless->perf_map_bytes));
}

void fileless_end_process(struct fileless *fileless, int pid) {
    struct fileless_process *process = find(fileless, pid);
    if (!process || process->has_ended)
        return;
    if (process->perf_map)
        perf_map_finish(process->perf_map);
    process->has_ended = true;
    if (++fileless->ended <= ENDED_PROCESSES)
        return;
    table_each (oldest, fileless->processes)
        if (oldest->has_ended && oldest != process) {
            forget(fileless, oldest);
            break;
        }
}

void fileless_clear(struct fileless *fileless) {
    table_free(fileless->processes, process_free);
}

struct stack_frame fileless_frame(const struct fileless *fileless, int pid, uint64_t address) {
    const struct fileless_process *process = find(fileless, pid);
    struct stack_frame frame = {STACK_FRAME_UNKNOWN, address, {NULL, address}, NULL};
    if (process && process->vdso_start <= address && address < process->vdso_end) {
        frame.kind = STACK_FRAME_VDSO;
        frame.location.address -= process->vdso_start;
    } else if (process && process->perf_map) {
        frame.kind = STACK_FRAME_GENERATED;
    }
    return frame;
}

bool fileless_name(struct fileless *fileless, int pid, const struct stack_frame *frame,
                   struct ebprof_stack *stack) {
    struct ebprof_frame *named = list_push_new(&stack->frames);
    if (!named)
        return false;
    named->address = frame->location.address;
    if (frame->kind == STACK_FRAME_VDSO)
        return text_copy(&named->function, "[vdso]") && text_copy(&named->object, "[vdso]");
    struct fileless_process *process = find(fileless, pid);
    const char *name = perf_map_name(process->perf_map, (struct run_address){named->address});
    process->has_unnamed_code |= !name;
    return text_copy(&named->object, EBPROF_GENERATED_OBJECT) &&
           (name ? hosted_split_name(name, named) : text_copy(&named->function, GENERATED_CODE));
}

static bool add_warning(const struct fileless_process *process, struct ebprof_profile *profile) {
    const char *refusal = perf_map_refusal(process->perf_map);
    if (!refusal && (!process->advice || perf_map_has_names(process->perf_map)))
        return true;
    char *warning = refusal ? text_format("frames show as " GENERATED_CODE ", since the perf map "
                                          "of process %d %s",
                                          process->pid, refusal)
                            : text_format("frames show as " GENERATED_CODE "; %s", process->advice);
    bool added = warning && profile_add_warning(profile, warning);
    free(warning);
    return added;
}

bool fileless_add_warnings(const struct fileless *fileless, struct ebprof_profile *profile) {
    table_each (process, fileless->processes)
        if (process->has_unnamed_code && !add_warning(process, profile))
            return false;
    return true;
}
