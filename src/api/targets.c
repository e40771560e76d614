#include "api/targets.h"

#include <string.h>
#include <unistd.h>

#include "api/journal.h"
#include "base/text.h"
#include "kernel/map.h"

enum { MAX_TIMED_TARGETS = 256 };

struct target *target_find(const struct ebprof *profiler, int pid) {
    struct target *target;
    HASH_FIND_INT(profiler->targets, &pid, target);
    return target;
}

struct target *target_for(struct ebprof *profiler, int pid) {
    struct target *target = target_find(profiler, pid);
    if (target && target->exited) {
        // The ID has been reused.
        *target = (struct target){.pid = pid,
                                  .space = target->space,
                                  .analysis = target->analysis,
                                  .stale = true,
                                  .hh = target->hh};
        return target;
    }
    if (target || !(target = calloc(1, sizeof *target)))
        return target;
    target->pid = pid;
    target->stale = true;
    target->changed_at = target->unchanged_at = clock_now_ns();
    HASH_ADD_INT(profiler->targets, pid, target);
    if (table_added(target))
        return target;
    free(target);
    return NULL;
}

static void drop_image(struct target *target) {
    safety_free(target->analysis);
    space_free(target->space);
    target->analysis = NULL;
    target->space = NULL;
}

static bool has_same_code(const struct address_space *old, const struct address_space *new) {
    if (!old || old->objects.count != new->objects.count ||
        old->copies.count != new->copies.count ||
        old->process.generated_code != new->process.generated_code ||
        old->process.seccomp != new->process.seccomp ||
        old->process.cet_shadow_stack != new->process.cet_shadow_stack)
        return false;
    for (size_t i = 0; i < old->objects.count; i++)
        if (old->objects.items[i].object != new->objects.items[i].object ||
            old->objects.items[i].bias != new->objects.items[i].bias)
            return false;
    return true;
}

static int search_allocators(struct ebprof *profiler, const struct address_space *space,
                             struct ebprof_error *error) {
    struct heap_probes probes = {0};
    int status = heap_profiler_find(profiler->heap, space, &probes, error);
    list_each (probe, &probes)
        if (status >= 0)
            status =
                catalog_add_allocator(&profiler->catalog, probe->location, probe->name, probe->role,
                                      probe->argument_mask, probe->wants_result, error);
    list_free(&probes);
    return status < 0 ? status : 0;
}

const struct symbol *target_loader_hook(const struct address_space *space, struct object *object) {
    const struct object_facts *facts = object_facts(object);
    if (object != space->objects.items[0].object || facts->soname)
        return facts->interpreter ? NULL : object_symbol_named(object, "_dl_debug_state");
    // A static program calls this just after it has chosen its IFUNCs.
    return facts->interpreter ? NULL : object_symbol_named(object, "__libc_init_first");
}

// The loader calls its hook whenever it has changed the list of libraries.
static int search_loader(struct ebprof *profiler, const struct address_space *space,
                         struct object *object, struct ebprof_error *error) {
    const struct symbol *uretprobe_place =
        profiler->launch ? target_loader_hook(space, object) : NULL;
    if (!uretprobe_place)
        return 0;
    return catalog_add_loader_hook(&profiler->catalog,
                                   (struct code_location){object, uretprobe_place->address}, error);
}

static int search_image(struct ebprof *profiler, const struct target *target,
                        struct ebprof_error *error) {
    const struct address_space *space = target->space;
    int status = 0;
    list_each (loaded, &space->objects) {
        uint64_t changes = profiler->catalog.changes;
        // Nothing but the loader runs until it has finished, and the rest cannot be judged before.
        bool waits = target->starting && loaded == space->objects.items;
        if (status == 0 && !waits)
            status = catalog_search(&profiler->catalog, space, loaded->object, error);
        if (!loaded->probeable && changes != profiler->catalog.changes)
            warn(profiler,
                 "%s is mapped shared or writable in process %d, where the kernel puts no probes; "
                 "its calls are not seen",
                 object_facts(loaded->object)->path, target->pid);
        if (status == 0)
            status = search_loader(profiler, space, loaded->object, error);
    }
    return status == 0 && !target->starting ? search_allocators(profiler, space, error) : status;
}

static bool is_probed(const struct ebprof *profiler, const struct address_space *space) {
    list_each (loaded, &space->objects)
        if (catalog_has_object(&profiler->catalog, loaded->object))
            return true;
    return false;
}

int target_read(struct ebprof *profiler, struct target *target, struct ebprof_error *error) {
    struct address_space *space = NULL;
    target->stale = false;
    int status = space_read(profiler->pool, target->pid, &space, error);
    if (status < 0)
        return status;
    target->main_thread_gone = space->process.live_thread != target->pid;
    // The calibration maps code into its own process, which would make guarded hooks decline until
    // the next poll; and a program that profiles itself need never poll.
    space->process.generated_code |= target->pid == getpid();
    bool reread = target->reread;
    target->reread = false;
    if (has_same_code(target->space, space) && !reread) {
        target->space->process.code_pages = space->process.code_pages;
        space_free(space);
        return 0;
    }
    if (!target->space && !profiler->loaded)
        target->cpu_ns = process_cpu_ns(target->pid);
    drop_image(target);
    target->space = space;
    target->changed_at = clock_now_ns();
    journal_note_target(profiler, target);

    uint64_t changes = profiler->catalog.changes;
    status = search_image(profiler, target, error);
    target->keeps_image |= changes != profiler->catalog.changes;
    // Without hooks, another process with the same files changes nothing in the plan.
    profiler->deployment.outdated |= !profiler->deployment.unfiltered;
    profiler->deployment.has_new_code = true;
    bool probed = is_probed(profiler, space);
    struct kernel_facts kernel = {profiler->features.session_probes &&
                                      options_of(profiler)->pid_count <= 1,
                                  profiler->features.seccomp_blocks_uretprobes};
    if ((probed || !request_matches_processes(&profiler->request)) &&
        !(target->analysis = safety_new(profiler->routines, space, kernel)) && status == 0)
        status = fail_memory(error);
    const char *unseen = heap_profiler_warning(profiler->heap, space);
    if (unseen)
        warn(profiler, "%s", unseen);
    if (status == 0 && probed && profiler->loaded && !target->starting)
        status = heap_profiler_add_image(profiler->heap, space, error);
    return status;
}

int target_publish(struct ebprof *profiler, const struct target *target,
                   struct ebprof_error *error) {
    int map = profiler->programs.maps[MAP_PROCESSES];
    uint32_t pid = (uint32_t)target->pid;
    struct process_record old = {0}, record = {0};
    bool known = map_get(map, &pid, &old) == 0;
    record.flags = old.flags & PROCESS_LISTED;
    if (!profiler->programs.settings->match)
        record.flags = PROCESS_LISTED;
    if (target->analysis && safety_process_traits(target->analysis)->switches_stacks)
        record.flags |= PROCESS_SWITCHES_STACKS;
    record.code_pages = target->space ? target->space->process.code_pages : old.code_pages;
    if (known && memcmp(&old, &record, sizeof old) == 0)
        return 0;
    if (map_put(map, &pid, &record) < 0)
        return fail(error, -E2BIG,
                    "too many processes to follow; narrow the targets with --comm or --cgroup");
    profiler->programs.control->version++;
    return 0;
}

void target_note_exit(struct ebprof *profiler, struct target *target) {
    if (target->exited)
        return;
    // Listeners hear of its last calls first.
    journal_drain(profiler);
    target->exited = true;
    journal_note_target(profiler, target);
    listeners_queue(&profiler->listeners,
                    &(struct ebprof_event){.kind = EBPROF_EVENT_TARGET_EXIT,
                                           .at_ns = since_origin(profiler, clock_now_ns()),
                                           .pid = target->pid,
                                           .tid = target->pid});
    map_delete(profiler->programs.maps[MAP_PROCESSES], &target->pid);
    heap_profiler_remove_process(profiler->heap, target->pid);
    if (target->keeps_image)
        return;
    HASH_DEL(profiler->targets, target);
    drop_image(target);
    free(target);
}

size_t targets_alive(const struct ebprof *profiler) {
    size_t alive = 0;
    each_target (target, profiler)
        alive += !target->exited;
    return alive;
}

void targets_update_cpu(struct ebprof *profiler) {
    size_t asked = 0;
    each_target (target, profiler) {
        if (target->exited || !target->analysis || asked++ >= MAX_TIMED_TARGETS)
            continue;
        uint64_t cpu_ns = process_cpu_ns(target->pid);
        if (cpu_ns <= target->cpu_ns)
            continue;
        if (is_counting(profiler))
            profiler->cpu_ns += cpu_ns - target->cpu_ns;
        target->cpu_ns = cpu_ns;
    }
}

bool targets_list_images(const struct ebprof *profiler, struct spaces *spaces) {
    *spaces = (struct spaces){0};
    each_target (target, profiler)
        if (target->space && !list_push(spaces, target->space))
            return false;
    return true;
}

static void free_target(struct target *target) {
    drop_image(target);
    free(target);
}

void targets_clear(struct ebprof *profiler) {
    table_free(profiler->targets, free_target);
}
