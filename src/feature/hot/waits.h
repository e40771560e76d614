// Functions in which a thread waits. Timed, they would top the table with time that nobody spent.
#ifndef EBPROF_FEATURE_HOT_WAITS_H
#define EBPROF_FEATURE_HOT_WAITS_H

#include "target/address_space.h"

enum wait_kind {
    WAIT_NONE,
    WAIT_INPUT, // It works if there is input, and otherwise may wait for it.
    WAIT_IDLE,  // It sleeps or spins until there is work.
};

enum wait_kind wait_kind_of(struct code_location function);

#endif
