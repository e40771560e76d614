#include "feature/integrity/screening.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "feature/integrity/code_page.h"
#include "session/catalog.h"
#include "target/procfs.h"
#include "target/self_check.h"

int foreign_tracer(const struct target *target, char comm[16]) {
    struct process_poll polled;
    struct thread_status tracer;
    struct process_stat stat;
    if (process_poll(target->pid, &polled) < 0 || !polled.tracer ||
        procfs_status(polled.tracer, &tracer) < 0 || procfs_stat(tracer.group, &stat) < 0)
        return 0;
    memcpy(comm, stat.comm, sizeof stat.comm);
    int pid = procfs_pid(tracer.group);
    return pid == getpid() ? 0 : pid;
}

static void tell_of_breakpoints(const struct session *session, const struct code_page *page) {
    struct object *object = page->loaded->object;
    for (elf_address address = page->code.start; address < page->code.end; address++) {
        const struct symbol *function =
            code_page_has_breakpoint(page, address) ? object_symbol_at(object, address) : NULL;
        const char *name = function
                               ? catalog_name_of(session->catalog,
                                                 (struct code_location){object, function->address})
                               : NULL;
        if (name)
            warn(session->journal,
                 "%s has a breakpoint that is not ebprof's; if it is the debugger's, delete it "
                 "before either of them ends",
                 name);
    }
}

// Where code has been moved, other processes may still take the probes.
static bool screen_code(const struct session *session, struct code_page *page, bool refuses_moved,
                        bool has_tracer) {
    bool changed = false;
    while (code_page_next(page)) {
        if (page->is_moved) {
            changed |= refuses_moved &&
                       object_put_off_limits(page->loaded->object, page->code,
                                             "the process has moved its code out of the file, as "
                                             "for huge pages, and no probe reaches it there");
        } else if (code_page_is_private(page) && code_page_read(page)) {
            changed |= code_page_note_patches(page);
            if (has_tracer)
                tell_of_breakpoints(session, page);
        }
    }
    return changed;
}

// Probes that are in already, or are for processes to come, are there before the check.
static bool screen_checked_code(const struct session *session, const struct target *target) {
    const struct address_space *space = target->space;
    struct object *program = space->checked_code.end ? space->objects.items[0].object : NULL;
    return program &&
           (request_takes_new_processes(session->request) ||
            (target->starting && catalog_has_rows_in(session->catalog, program))) &&
           object_put_off_limits(
               program, space->checked_code,
               "the program checks this code for FIPS 140 whenever it starts, and "
               "a probe would fail that; attach to one process with -p");
}

void screen_process(const struct session *session, const struct target *target, bool is_first) {
    bool changed = screen_checked_code(session, target);
    bool is_one_of_many = request_takes_new_processes(session->request);
    bool is_alone = !is_one_of_many && session->request->options.pid_count <= 1;
    char comm[16];
    bool has_tracer = is_first && foreign_tracer(target, comm);
    struct memory memory;
    if (!target->starting && memory_open(target->pid, O_RDONLY, &memory) == 0) {
        // Probes also go in the files of a function's callers and tail callees.
        list_each (loaded, &target->space->objects)
            if (!is_one_of_many || session->request->options.hot ||
                catalog_has_object(session->catalog, loaded->object))
                changed |=
                    screen_code(session, &(struct code_page){.memory = &memory, .loaded = loaded},
                                is_first && is_alone, has_tracer);
        memory_close(&memory);
    }
    if (changed)
        catalog_replan(session->catalog);
}

bool needs_no_probes(const struct session *session, const struct target *target) {
    const struct address_space *space = target->space;
    // A command has yet to load its client. Valgrind's own code runs as it is.
    bool gets_probes = session->command;
    for (size_t i = 1; i < space->objects.count; i++)
        gets_probes |= session->request->options.hot ||
                       catalog_has_object(session->catalog, space->objects.items[i].object);
    return gets_probes && space_is_valgrind(space);
}
