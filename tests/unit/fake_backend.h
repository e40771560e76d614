// A kernel that only keeps accounts. It fails the test if a row counts without its entry probe, or
// if an ID changes its meaning under a link.
#ifndef EBPROF_TESTS_FAKE_BACKEND_H
#define EBPROF_TESTS_FAKE_BACKEND_H

#include "base/list.h"
#include "kernel/backend.h"

enum { FAKE_ROWS = 64, FAKE_PROBES = 1024 };

struct fake_uprobe {
    int link;
    enum handler handler;
    uint64_t offset, cookie;
};

struct fake_backend {
    struct backend backend;
    LIST(struct fake_uprobe) uprobes;
    struct probe probes[FAKE_PROBES];
    bool timed[FAKE_ROWS], enabled[FAKE_ROWS];
    __u64 hits[FAKE_PROBES];
    uint32_t generation;
    int attaches;
    int failing_attach, failure; // That attach, counted from 1, gives this result.
};

void fake_backend_open(struct fake_backend *fake, struct features features, uint32_t capacity);

// Equal for equal behaviour: which rows count, and what each probed instruction does.
uint64_t fake_backend_digest(const struct fake_backend *fake);

#endif
