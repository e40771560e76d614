// A point in the code. Unlike a function it is only passed, and so has no time.
#ifndef EBPROF_BINARY_POINT_H
#define EBPROF_BINARY_POINT_H

#include <stdint.h>

// Where several share a probe, control passes them in this order.
enum point_kind { POINT_NONE, POINT_LINE, POINT_USDT };

struct point {
    enum point_kind kind;
    uint32_t line;
};

#endif
