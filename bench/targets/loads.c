// Calls `work` in many short rounds, and prints the best ns per call.
#include "fixture.h"

enum { ROUNDS = 100, CALLS = 1000 };

struct shape {
    long columns, rows;
};
struct node {
    struct shape *shape;
    struct elsewhere *elsewhere; // Only elsewhere.c defines it.
};

static volatile long sink;

PROBED void work(const struct node *node) {
    if (node->shape->rows)
        sink += node->shape->columns;
    if (sink < 0)
        abort();
}

int main(void) {
    struct node node = {&(struct shape){1, 2}, NULL};
    long best = 1L << 62;
    wait_for_line();
    for (int round = 0; round < ROUNDS; round++) {
        long start = now_ns();
        for (int i = 0; i < CALLS; i++)
            work(&node);
        long ns = now_ns() - start;
        best = ns < best ? ns : best;
    }
    printf("%.1f\n", (double)best / CALLS);
}
