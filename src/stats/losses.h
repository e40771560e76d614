// The names and advice for what the programs count as lost.
#ifndef EBPROF_STATS_LOSSES_H
#define EBPROF_STATS_LOSSES_H

#include "bpf/wire/core.h"

struct loss_label {
    const char *reason, *advice;
};

struct loss_label loss_label(enum loss loss);

#endif
