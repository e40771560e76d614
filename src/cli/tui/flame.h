// A table's tree as a flame graph, callers on top. It zooms by itself, so that the selected
// frame's name can always be read.
#ifndef EBPROF_CLI_TUI_FLAME_H
#define EBPROF_CLI_TUI_FLAME_H

#include "table.h"

// The cell that gives an entry its width. Entries at the top are separate graphs, of which the
// selected one is drawn.
#define FLAME_WEIGHT 1

enum flame_step { FLAME_CALLER, FLAME_CALLEE, FLAME_LEFT, FLAME_RIGHT, FLAME_HEAVIEST_END };

void flame_move(struct table *table, enum flame_step step);

// Fills the sheet.
void flame_draw(struct table *table, struct sheet *sheet);

#endif
