// Time by cause: its bar, its key, and a slow call's waits.
#ifndef EBPROF_CLI_TUI_CAUSES_H
#define EBPROF_CLI_TUI_CAUSES_H

#include <ebprof.h>

#include "draw.h"

enum style cause_style(enum ebprof_cause cause);

// Takes `width` columns. Each part has its cause's letter, so that it reads without colour.
void draw_cause_bar(struct pen *pen, int width, const uint64_t causes[EBPROF_CAUSES]);

// Each cause that took any time, with its letter and figures; the greatest first.
void draw_causes(struct sheet *sheet, const uint64_t causes[EBPROF_CAUSES]);

// Every cause's letter and name.
void draw_cause_key(struct sheet *sheet);

// A line for each wait and its waker, or with `whole` their stacks too.
void draw_waits(struct sheet *sheet, const struct ebprof_call *call, bool whole);

#endif
