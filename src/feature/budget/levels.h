// How deep into the nesting of the throttled rows each window goes.
//
// A row that is only ever probed together with its callees has no call that they left undisturbed.
// So every other window stops at some level, and has none of the rows beneath that.
#ifndef EBPROF_FEATURE_BUDGET_LEVELS_H
#define EBPROF_FEATURE_BUDGET_LEVELS_H

#include <stdint.h>

// Deeper than any row.
#define ALL_LEVELS UINT32_MAX

// The deepest level of the window with this number, from 0. `disturbed` has a bit for each level
// that wants a window of its own. The outermost gets half of those, the next a quarter, and so on.
uint32_t window_level(uint64_t number, uint32_t disturbed);

#endif
