// Says what the interpreter's probes cost, since every Python call pays, chosen or not.
#ifndef EBPROF_FEATURE_PYTHON_CALLS_PRICE_H
#define EBPROF_FEATURE_PYTHON_CALLS_PRICE_H

#include "session/session.h"

// Starts as zeros.
struct price {
    bool has_told_cost, has_told_share;
};

// Tells the cost of a call once the probes are in, and the share once there are calls to measure.
void price_tell(struct price *price, const struct session *session, bool is_over);

#endif
