// The links that are attached, and changes to them. A change attaches all that is missing, makes it
// live at one instant, and then lets go of the rest. So there is no gap; and if it fails, it is
// undone.
#ifndef EBPROF_KERNEL_LINKS_H
#define EBPROF_KERNEL_LINKS_H

#include "binary/object.h"
#include "kernel/backend.h"

struct links;

// An instruction of a file, in one process or with a PID of 0 in all that map it.
struct uprobe_key {
    struct object *object;
    struct file_offset offset;
    int32_t pid;
    uint32_t main_thread; // A filter lasts only as long as the main thread for which it was made.
};

struct wanted_uprobe {
    struct uprobe_key key;
    const struct probe *wire; // It must last until the change is over.
    uint32_t group;           // A link holds probes of one group, so that a group can go alone.
    bool suspended;           // It is to be out for now, and no row that counts needs it.
    const struct point_table *points; // As `wire`; NULL if that has none.
    struct file_offset semaphore;     // Raised by the kernel while the probe is in; 0 for none.
};

// NULL when out of memory.
struct links *links_new(struct backend *backend);
void links_free(struct links *links);

// After the programs have been loaded again: the next change replaces every link.
void links_note_reload(struct links *links);

// A change begins with the whole of the wanted set. False when out of memory.
bool links_want(struct links *links, struct wanted_uprobe wanted);

// Works out what differs, and returns whether anything has to be attached. `code_is_new` says that
// uretprobes which are no longer wanted may be unsafe, and not just needless.
bool links_begin(struct links *links, bool code_is_new);

// What the kernel would not take.
struct refusals {
    LIST(uint32_t) rows;   // Of single instructions. The change goes on without them.
    struct object *object; // The file at which the change failed.
};

// Attaches until all is in (1), the clock passes the deadline (0), or it fails.
int links_attach(struct links *links, uint64_t deadline_ns, struct refusals *refusals,
                 struct ebprof_error *error);

// Each ends a change: by detaching what it replaces, or what it has attached. Undoing returns
// whether that leaves in uretprobes which the change was, or might have been, going to take out.
void links_commit(struct links *links);
bool links_undo(struct links *links);

// Waits up to `timeout_ms`, and returns whether every uretprobe that was detached is really out.
bool links_await_uretprobes(struct links *links, int timeout_ms);

bool links_have_uretprobes(const struct links *links);

// Between changes, detaches the links of one object; or with NULL, all.
void links_detach(struct links *links, const struct object *object);

// An estimate, since they were last cleared.
uint64_t links_hits(const struct links *links, const struct probe *wire);
void links_clear_hits(struct links *links);

// A forked child inherits breakpoints that no link is for. Between changes, this has the kernel
// take them out. Returns false if the deadline came first; the next call goes on from there.
bool links_clean_children(struct links *links, uint64_t deadline_ns);

#endif
