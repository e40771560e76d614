// A child that waits for a word before it becomes the command, and exits if ebprof dies first.
#ifndef EBPROF_TARGET_LAUNCH_SPAWN_H
#define EBPROF_TARGET_LAUNCH_SPAWN_H

#include "target/launch.h"

struct spawn {
    int pid;
    int channel;
};

int spawn_start(const struct launch_options *options, struct spawn *spawn,
                struct ebprof_error *error);
void spawn_proceed(const struct spawn *spawn);

// For a child that ended without an exec: fails, with the reason.
int spawn_explain(const struct spawn *spawn, const char *program, struct ebprof_error *error);

#endif
