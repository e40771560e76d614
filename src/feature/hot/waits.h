// Functions in which a thread waits. Timed, they would top the table with time that nobody spent.
#ifndef EBPROF_FEATURE_HOT_WAITS_H
#define EBPROF_FEATURE_HOT_WAITS_H

#include "target/address_space.h"

// By its name, since one that spins or always finds work is never seen to sleep.
bool is_known_wait(struct code_location function);

#endif
