#include "format/stalls.h"

#include <string.h>

#include "base/counter.h"
#include "model/causes.h"
#include "model/lookup.h"
#include "model/profile.h"

// A run keeps far fewer, but a merged or forged report may hold any number.
enum { MOST_COMPARED = 2000 };

const struct ebprof_wait *call_chief_wait(const struct ebprof_call *call) {
    const struct ebprof_wait *wait = call->waits.count ? call->waits.items[0] : NULL;
    return wait && wait->ns >= call->duration_ns / 4 ? wait : NULL;
}

// Goroutines and coroutines overlap on one thread without being nested, and their stacks show it.
static bool may_call(const struct ebprof_call *outer, const struct ebprof_call *inner) {
    const struct ebprof_stack *a = &outer->stack, *b = &inner->stack;
    if (outer->span || inner->span)
        return name_compare(outer->span, inner->span) != 0;
    if (!a->complete || !b->complete)
        return outer->function != inner->function;
    if (b->frames.count < a->frames.count + (outer->function == inner->function))
        return false;
    for (size_t i = 1; i <= a->frames.count; i++)
        if (strcmp(a->frames.items[a->frames.count - i]->function,
                   b->frames.items[b->frames.count - i]->function) != 0)
            return false;
    return true;
}

static bool is_nested(const struct ebprof_call *outer, const struct ebprof_call *inner) {
    return outer->pid == inner->pid && outer->tid == inner->tid && inner->at_ns >= outer->at_ns &&
           inner->at_ns - outer->at_ns < outer->duration_ns && may_call(outer, inner);
}

static const struct ebprof_call *outermost(const struct stall *stall) {
    return stall->around.count ? stall->around.items[0] : stall->call;
}

// Calls come slowest first. The probes' cost is an estimate, so a caller may seem the shorter.
static bool join(struct output *output, struct stall *stall, const struct ebprof_call *call) {
    if (call->duration_ns < outermost(stall)->duration_ns / 2)
        return false;
    bool inside = is_nested(stall->call, call);
    if (!inside && !is_nested(call, stall->call))
        return false;
    output->failed |= !list_push(&stall->around, inside ? stall->call : call);
    stall->call = inside ? call : stall->call;
    return true;
}

static void key_stack(struct lookup *lookup, const struct ebprof_stack *stack) {
    lookup_key_number(lookup, stack->frames.count);
    list_each (frame, &stack->frames) {
        lookup_key_text(lookup, (*frame)->function);
        lookup_key_number(lookup, (*frame)->line);
    }
}

static void sort_into_kinds(struct output *output, struct stalls *stalls) {
    struct lookup kinds = {0};
    for (size_t i = 0; i < stalls->count; i++) {
        const struct ebprof_call *call = stalls->items[i].call;
        const struct ebprof_wait *wait = call_chief_wait(call);
        lookup_key_text(&kinds, call->span);
        lookup_key_number(&kinds, call->span ? 0 : call->function);
        key_stack(&kinds, &call->stack);
        enum ebprof_cause order[EBPROF_CAUSES];
        causes_rank(call->causes, order);
        // Whether a thread lost its CPU, and where, is mostly chance.
        lookup_key_number(&kinds, order[0] == EBPROF_CAUSE_CPU_QUEUE ? EBPROF_CAUSE_CPU : order[0]);
        if (wait && wait->cause != EBPROF_CAUSE_CPU_QUEUE)
            key_stack(&kinds, &wait->stack);
        stalls->items[i].kind = counter_min(lookup_place(&kinds, i), i);
    }
    output->failed |= !lookup_end(&kinds);
}

static int compare_stalls(const void *left, const void *right) {
    const struct ebprof_call *a = ((const struct stall *)left)->call;
    const struct ebprof_call *b = ((const struct stall *)right)->call;
    return ORDER_OF(b->duration_ns, a->duration_ns)
               ?: ORDER_OF(a->at_ns, b->at_ns) ?: ORDER_OF(a->tid, b->tid);
}

struct stalls stalls_find(struct output *output) {
    struct stalls stalls = {0};
    list_each (call, &output->profile->slow_calls) {
        bool joined = false;
        for (size_t i = 0; !joined && i < stalls.count && i < MOST_COMPARED; i++)
            joined = join(output, &stalls.items[i], *call);
        if (!joined)
            output->failed |= !list_push(&stalls, (struct stall){.call = *call});
    }
    list_sort(&stalls, compare_stalls);
    sort_into_kinds(output, &stalls);
    return stalls;
}

void stalls_free(struct stalls *stalls) {
    list_each (stall, stalls)
        list_free(&stall->around);
    list_free(stalls);
}
