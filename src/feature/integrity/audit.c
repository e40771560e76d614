#include "feature/integrity/audit.h"

#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "feature/integrity/code_page.h"
#include "feature/integrity/screening.h"
#include "kernel/control.h"
#include "session/command.h"
#include "session/reconciler.h"

enum { MAX_NAMED = 5 };

void audit_reset(struct audit *audit) {
    list_free(&audit->is_displaced);
    audit->displaced_rows = 0;
}

void audit_clear(struct audit *audit) {
    audit_reset(audit);
    list_free(&audit->probes);
}

// ---- What is expected

static int compare_locations(const void *left, const void *right) {
    const struct code_location *a = left, *b = right;
    return ORDER_OF((uintptr_t)a->object, (uintptr_t)b->object) ?: ORDER_OF(a->address, b->address);
}

// False while the kernel's probes are not those of a plan.
static bool list_probes(struct audit *audit) {
    uint64_t serial;
    const struct plan *plan = reconciler_attached_plan(audit->session->reconciler, &serial);
    if (!plan || (audit->probes.count && serial == audit->plan_serial))
        return plan;
    audit->plan_serial = serial;
    audit->probes.count = 0;
    list_each (use, &plan->uses) {
        const struct probe *wire = &use->probe->wire;
        const struct usdt_probe *usdt = use->probe->points ? use->probe->points->usdt : NULL;
        bool is_point = catalog_row(audit->session->catalog, use->row)->label.is_point;
        struct expected_probe probe = {use->probe->location, use->row,
                                       is_point ||
                                           ((wire->flags & PROBE_ENTRY) && wire->row == use->row),
                                       is_point && usdt ? usdt->semaphore : 0};
        if (use->row != NO_ROW && !list_push(&audit->probes, probe)) {
            audit->probes.count = 0;
            return false;
        }
    }
    list_sort(&audit->probes, compare_locations);
    return true;
}

struct probes {
    const struct expected_probe *items;
    size_t count;
};

static size_t count_before(const struct audit *audit, struct code_location location) {
    size_t low = 0;
    for (size_t high = audit->probes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_locations(&audit->probes.items[middle], &location) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct probes probes_in(const struct audit *audit, struct object *object,
                               struct extent code) {
    size_t first = count_before(audit, (struct code_location){object, code.start});
    size_t count = count_before(audit, (struct code_location){object, code.end}) - first;
    return (struct probes){count ? audit->probes.items + first : NULL, count};
}

// ---- What is there

// One look at a part of a process. The process may unload code meanwhile, so what the first finds
// is believed only if a second, with a fresh list of mappings, finds it too.
struct look {
    struct audit *audit;
    const struct target *target;
    struct memory memory;
    bool is_second, has_found, has_read_code;
};

// The kernel raises it in the first writable mapping of its page, which may be the wrong one.
static bool semaphore_is_down(const struct code_page *page, elf_address semaphore) {
    uint16_t count;
    return semaphore &&
           memory_read(page->memory, (struct run_address){semaphore + page->loaded->bias}, &count,
                       sizeof count) &&
           !count;
}

static const char *why_displaced(const struct code_page *page, const struct expected_probe *probe) {
    struct code_location location = probe->location;
    bool is_there = code_page_has_breakpoint(page, location.address);
    if (page->is_moved)
        return "its code has been moved out of the file, as for huge pages";
    if ((probe->is_entry || !is_there) &&
        object_why_function_off_limits(location.object, location.address))
        return "its code has been patched";
    if (is_there && semaphore_is_down(page, probe->semaphore))
        return "the kernel did not raise its semaphore; attach with -p once the code is loaded";
    return is_there ? NULL : "the page was dropped or rewritten, or is shared or writable";
}

// Whether its probes are in, and none has been missed yet.
static bool is_expected(const struct audit *audit, uint32_t row) {
    return reconciler_row_counts(audit->session->reconciler, row) &&
           !(row < audit->is_displaced.count && audit->is_displaced.items[row]);
}

static void note_displaced(struct audit *audit, int pid, uint32_t row, const char *why) {
    while (audit->is_displaced.count <= row && list_push(&audit->is_displaced, false))
        continue;
    if (row < audit->is_displaced.count)
        audit->is_displaced.items[row] = true;
    if (audit->displaced_rows++ < MAX_NAMED)
        warn(audit->session->journal, "%s lacks a probe in process %d, and calls may be missed: %s",
             catalog_row(audit->session->catalog, row)->label.name, pid, why);
}

// The tracer would restore them at the first trap, but ebprof may be killed before that.
static void restore_moved_code(const struct look *look, const struct code_page *page,
                               struct probes probes) {
    const struct command *command = look->audit->session->command;
    list_each (probe, &probes) {
        if (command && code_page_has_breakpoint(page, probe->location.address)) {
            breakpoints_restore_at(
                command_breakpoints(command), look->target->pid,
                (struct run_address){probe->location.address + page->loaded->bias});
            return;
        }
    }
}

static void look_at_page(struct look *look, struct code_page *page) {
    struct audit *audit = look->audit;
    struct probes probes = probes_in(audit, page->loaded->object, page->code);
    if (!(probes.count || (!page->is_moved && code_page_is_private(page))) || !code_page_read(page))
        return;
    look->has_read_code = true;
    if (page->is_moved)
        restore_moved_code(look, page, probes);
    else if (look->is_second)
        audit->has_new_patches |= code_page_note_patches(page);
    else
        look->has_found |= code_page_find_patch(page, page->code.start).start < page->code.end;
    list_each (probe, &probes) {
        const char *why = is_expected(audit, probe->row) ? why_displaced(page, probe) : NULL;
        look->has_found |= why != NULL;
        if (why && look->is_second)
            note_displaced(audit, look->target->pid, probe->row, why);
    }
}

// The kernel puts breakpoints in every private mapping of a file, executable or not.
static void look_for_views(const struct look *look, const struct loaded_object *loaded,
                           const struct expected_probe *probe) {
    struct file_offset offset;
    if (!object_offset_of(loaded->object, probe->location.address, &offset))
        return;
    list_each (region, &look->memory.regions) {
        const struct mapping *view = &region->mapping;
        if (view->inode == loaded->inode && view->probeable && region->accessible &&
            !region->executable && view->start.value - loaded->bias >= object_end(loaded->object) &&
            offset.value - view->offset.value < view->end.value - view->start.value)
            warn(look->audit->session->journal,
                 "process %d also maps %s as data, and sees the probes' breakpoints there",
                 look->target->pid, text_file_name(object_facts(loaded->object)->path));
    }
}

// Moves the place on. Returns whether it is through.
static bool look_from(struct look *look, struct audit_place *place, uint64_t deadline_ns) {
    const struct address_space *space = look->target->space;
    for (; place->object < space->objects.count; place->object++, place->address = 0) {
        const struct loaded_object *loaded = &space->objects.items[place->object];
        struct probes all = probes_in(look->audit, loaded->object, (struct extent){0, UINT64_MAX});
        if (!all.count)
            continue;
        if (!place->address)
            look_for_views(look, loaded, all.items);
        struct code_page page = {
            .memory = &look->memory, .loaded = loaded, .code.end = place->address};
        while (code_page_next(&page)) {
            look_at_page(look, &page);
            place->address = page.code.end;
            if (clock_now_ns() >= deadline_ns && !look->has_found)
                return false;
        }
    }
    return true;
}

static bool look_once(struct look *look, struct audit_place *place, uint64_t deadline_ns) {
    int status = memory_open(look->target->pid, O_RDONLY, &look->memory);
    // A shortage may pass.
    if (status < 0 && status != -ESRCH && !is_shortage(status))
        look->audit->unchecked_processes +=
            warn(look->audit->session->journal,
                 "the memory of process %d cannot be read (%s), so its probes are not checked; run "
                 "as root",
                 look->target->pid, strerror(-status));
    if (status < 0)
        return true;
    bool is_through = look_from(look, place, deadline_ns);
    memory_close(&look->memory);
    return is_through;
}

static void look_for_tracer(const struct session *session, const struct target *target) {
    char comm[16];
    int tracer = foreign_tracer(target, comm);
    if (tracer)
        warn(session->journal,
             "process %d is traced by %s (%d); a debugger's breakpoint on a probed instruction is "
             "never hit, and can kill the process once both have left",
             target->pid, comm, tracer);
}

// ---- At a process's exit

// An entry stays where it is, unless its row comes and goes.
static bool is_lasting(const struct audit *audit, const struct expected_probe *probe) {
    return probe->is_entry && is_expected(audit, probe->row) &&
           !catalog_row(audit->session->catalog, probe->row)->was_suspended;
}

// Only files that came with the program cannot be unloaded meanwhile.
static void arrange_exit_check(const struct audit *audit, const struct target *target) {
    LIST(uint64_t) all = {0};
    for (size_t i = 0; i < target->space->startup_count; i++) {
        const struct loaded_object *loaded = &target->space->objects.items[i];
        struct probes probes = probes_in(audit, loaded->object, (struct extent){0, UINT64_MAX});
        list_each (probe, &probes)
            if (is_lasting(audit, probe) &&
                !list_push(&all, probe->location.address + loaded->bias))
                break;
    }
    struct exit_check check = {0};
    size_t count = counter_min(all.count, EXIT_CHECK_PROBES);
    for (size_t i = 0; i < count; i++)
        check.addresses[i] = all.items[i * all.count / count];
    control_check_at_exit(audit->session->programs, target->pid, &check);
    list_free(&all);
}

void audit_note_missing(struct audit *audit, const struct target *target,
                        struct run_address address) {
    struct code_location at = space_locate(target->space, address);
    struct probes probes = probes_in(audit, at.object, (struct extent){at.address, at.address + 1});
    list_each (probe, &probes)
        if (is_lasting(audit, probe))
            note_displaced(audit, target->pid, probe->row,
                           "its code was dropped, moved or patched shortly before the exit");
}

bool audit_process(struct audit *audit, struct audit_place *place, uint64_t deadline_ns) {
    const struct target *target = targets_find(audit->session->targets, place->pid);
    if (!target || !target->analysis || target->starting)
        return true;
    if (!list_probes(audit))
        return false;
    if (!place->object && !place->address)
        look_for_tracer(audit->session, target);
    struct look look = {.audit = audit, .target = target};
    struct audit_place again = *place;
    bool is_through = look_once(&look, place, deadline_ns);
    look.is_second = look.has_found;
    if (look.is_second)
        look_once(&look, &again, deadline_ns);
    // Otherwise it may have run another program since it was read.
    if (look.has_read_code && !place->is_arranged)
        arrange_exit_check(audit, target);
    place->is_arranged |= look.has_read_code;
    return is_through;
}
