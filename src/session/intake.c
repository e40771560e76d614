#include "session/intake.h"

#include "base/clock.h"
#include "base/error.h"
#include "kernel/control.h"
#include "session/catalog.h"
#include "session/feature.h"
#include "stacks/stacks.h"

struct searched_object {
    const struct object *object;
    uint32_t features; // A bit for each that has searched it.
    UT_hash_handle hh;
};

void intake_clear(struct intake *intake) {
    table_free(intake->searched, free);
}

void intake_forget(struct intake *intake, const struct object *object) {
    struct searched_object *searched;
    HASH_FIND_PTR(intake->searched, &object, searched);
    if (searched)
        HASH_DEL(intake->searched, searched);
    free(searched);
}

const struct symbol *loader_breakpoint(const struct address_space *space, struct object *object) {
    const struct object_facts *facts = object_facts(object);
    if (object == space->objects.items[0].object && space->checked_code.end)
        return object_symbol_named(object, "main.main");
    if (facts->interpreter)
        return NULL;
    // A static program calls the second just after it has chosen its IFUNCs.
    bool is_loader = object != space->objects.items[0].object || facts->soname;
    return object_symbol_named(object, is_loader ? "_dl_debug_state" : "__libc_init_first");
}

static int probe_loader(const struct session *session, const struct address_space *space,
                        struct object *object, struct ebprof_error *error) {
    const struct symbol *symbol = session->command ? loader_breakpoint(space, object) : NULL;
    struct want want = {.location = {object, symbol ? symbol->address : 0},
                        .stops_for_loader = true};
    return symbol ? catalog_add(session->catalog, &want, error) : 0;
}

static int search_object(struct intake *intake, const struct target *target,
                         const struct loaded_object *loaded, struct ebprof_error *error) {
    const struct session *session = intake->session;
    const struct object *object = loaded->object;
    size_t known = HASH_COUNT(intake->searched);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the key is the pointer.
    struct searched_object *searched = table_find_or_add(intake->searched, object, object);
    if (!searched)
        return fail_memory(error);
    uint64_t changes = catalog_changes(session->catalog).plan;
    int status = 0;
    for (size_t i = 0; status >= 0 && i < session->features->count; i++) {
        const struct active_feature *feature = &session->features->items[i];
        if (!feature->table->search || searched->features >> i & 1)
            continue;
        status = feature->table->search(feature->state, target, loaded->object, error);
        searched->features |= (uint32_t)(status != SEARCH_AGAIN_LATER) << i;
    }
    if (!loaded->probeable && changes != catalog_changes(session->catalog).plan)
        warn_of_misses(
            session->journal,
            "%s is mapped shared or writable in process %d, where the kernel puts no probes; "
            "its calls are not seen",
            object_facts(object)->path, target->pid);
    if (status >= 0 && known != HASH_COUNT(intake->searched))
        status = probe_loader(session, target->space, loaded->object, error);
    return status < 0 ? status : 0;
}

static bool is_probed(const struct catalog *catalog, const struct address_space *space) {
    list_each (loaded, &space->objects)
        if (catalog_has_object(catalog, loaded->object))
            return true;
    return false;
}

// Of a whole machine's processes, only those that have probes are worth the analysis.
static bool analyse(const struct session *session, struct target *target) {
    bool probed = is_probed(session->catalog, target->space);
    struct kernel_facts kernel = {session->kernel.session_probes &&
                                      session->request->options.pid_count <= 1,
                                  session->kernel.seccomp_blocks_uretprobes};
    if (!probed && request_matches_processes(session->request))
        return true;
    return (target->analysis || targets_analyse(session->targets, target, kernel)) &&
           (!probed || !session->stacks || target->starting ||
            stacks_add_process(session->stacks, target->space));
}

int intake_read(struct intake *intake, struct target *target, struct ebprof_error *error) {
    const struct session *session = intake->session;
    target->watch.stale = false;
    int status = targets_read(session->targets, target, error);
    if (status <= 0)
        return status;
    const struct process *process = &target->space->process;
    target->watch.changed_at = clock_now_ns();
    journal_note_process(session->journal, target->pid, process->comm, process->executable, false);
    uint64_t changes = catalog_changes(session->catalog).plan;
    status = 0;
    list_each (loaded, &target->space->objects)
        if (status == 0 && !catalog_is_halted(session->catalog))
            status = search_object(intake, target, loaded, error);
    if (!analyse(session, target) && status == 0)
        status = fail_memory(error);
    features_call(session->features, process_came, target);
    if (session->events && changes != catalog_changes(session->catalog).plan)
        features_call(session->features, choose_events);
    return status;
}

static int refresh(struct intake *intake, struct target *target, struct ebprof_error *error) {
    const struct session *session = intake->session;
    int status = 0;
    list_each (loaded, &target->space->objects)
        status = status ?: search_object(intake, target, loaded, error);
    bool was_analysed = target->analysis;
    if (!analyse(session, target))
        return fail_memory(error);
    features_call(session->features, process_came, target);
    return status ?: !was_analysed && target->analysis ? intake_publish(intake, target, error) : 0;
}

int intake_refresh(struct intake *intake, struct ebprof_error *error) {
    int status = 0;
    each_target (target, intake->session->targets)
        if (status == 0 && target->space && !target->starting)
            status = refresh(intake, target, error);
    return status;
}

int intake_publish(const struct intake *intake, const struct target *target,
                   struct ebprof_error *error) {
    bool switches_stacks =
        target->analysis && safety_process_traits(target->analysis)->switches_stacks;
    if (control_put_process(intake->session->programs, target->pid,

                            switches_stacks) == 0)
        return 0;
    return fail(error, -E2BIG,
                "too many processes to follow; narrow the targets with --comm or --cgroup");
}
