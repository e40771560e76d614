// Drives the open calls as bpf/probes/handlers.h does, by a made-up clock.
#ifndef EBPROF_TESTS_OPEN_CALLS_DRIVER_H
#define EBPROF_TESTS_OPEN_CALLS_DRIVER_H

#include "open_calls_platform.h"

#include "bpf/calls/open_calls.h"

// A hit takes HIT_NS in all, and BIAS_NS of each entry and exit fall between the clock's readings.
enum { HIT_NS = 500, BIAS_NS = 70 };

static void charge_hit(struct cursor *cursor) {
    struct frame *frame = open_calls_innermost(cursor);
    if (frame)
        frame->cost_ns += HIT_NS;
    machine.clock += HIT_NS;
}

// Returns how control came, and sets `opened` if the call got a frame.
static enum arrival hit_entry(struct cursor *cursor, __u32 row, bool uretprobe, bool *opened) {
    cursor->now = machine.clock;
    cursor->ip = cursor->function = row;
    struct frame *first = frame_find(key_here(cursor));
    enum arrival arrival =
        first ? open_calls_arrive(cursor, first, PROBE_TAIL_TARGET | PROBE_TAIL_CYCLE, 0)
              : ARRIVED_BY_CALL;
    if (arrival != ARRIVED_BY_TAIL_JUMP)
        first = NULL;
    struct frame *parent = open_calls_innermost(cursor);
    if (parent)
        parent->cost_ns += HIT_NS;
    machine.clock += HIT_NS;
    struct frame *frame =
        arrival == ARRIVED_BY_LOOP ? NULL : open_calls_push(cursor, first, parent, parent, row);
    *opened = frame;
    if (!frame)
        return arrival;
    __u64 *word = word_at(cursor->position + cursor->origin);
    frame->flags = FRAME_COUNTED | FRAME_CALLEE;
    frame->bias_ns = 2 * BIAS_NS;
    frame->return_address = uretprobe ? 0 : *word;
    frame->start = machine.clock - BIAS_NS;
    if (uretprobe) {
        (first ? first : frame)->flags |= FRAME_URETPROBE;
        *word = TRAMPOLINE;
    }
    return arrival;
}

static void hit_loop(struct cursor *cursor) {
    cursor->now = machine.clock;
    open_calls_loop(cursor);
    charge_hit(cursor);
}

static void hit_tail_jump(struct cursor *cursor) {
    struct frame *first = frame_find(key_here(cursor));
    if (first && !(first->flags & FRAME_URETPROBE) &&
        returns_to(first, return_address_here(cursor)))
        first->flags |= FRAME_TAILED | FRAME_JUMPING;
    charge_hit(cursor);
}

// Gives the times of the calls that end, innermost first, and returns how many there are.
static size_t hit_exit(struct cursor *cursor, struct timing *timings) {
    cursor->now = machine.clock + BIAS_NS;
    struct frame *first = frame_find(key_here(cursor));
    if (!first || (first->flags & FRAME_PLACEHOLDER)) {
        if (first)
            frame_release(first->key);
        charge_hit(cursor);
        return 0;
    }
    open_calls_unwind_to(cursor, first);
    size_t count = 0;
    for (int tail_calls = first->tail_calls; tail_calls >= 0; tail_calls--) {
        struct frame *frame = frame_find(tail_key(key_here(cursor), tail_calls));
        if (!frame)
            continue;
        timings[count++] = open_calls_finish(cursor, frame);
        open_calls_pop(cursor, frame, tail_calls ? 0 : HIT_NS);
    }
    machine.clock += HIT_NS;
    return count;
}

#endif
