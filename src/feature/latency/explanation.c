#include "feature/latency/explanation.h"

#include <string.h>

#include "base/counter.h"
#include "base/list.h"
#include "model/profile.h"
#include "stacks/kernel_frames.h"

static int longest_first(const void *left, const void *right) {
    const struct wait *a = left, *b = right;
    return ORDER_OF(b->ns, a->ns);
}

// An interrupt has nothing to do with the thread that it lands on, so that is no waker.
static bool add_waker(struct stacks *stacks, const struct waker *from, struct ebprof_wait *wait) {
    struct ebprof_stack stack = {0};
    bool whole = stacks_name_kernel(stacks, from->stacks.kernel, &stack);
    if (!whole || kernel_frames_may_interrupt(&stack)) {
        stack_clear(&stack);
        return whole;
    }
    if (!(wait->waker = malloc(sizeof *wait->waker))) {
        stack_clear(&stack);
        return false;
    }
    *wait->waker = (struct ebprof_waker){(int)from->pid, (int)from->tid,
                                         strndup(from->comm, sizeof from->comm), stack};
    return wait->waker->thread_name && stacks_name(stacks, from->stacks.user, &wait->waker->stack);
}

static bool add_wait(struct stacks *stacks, const struct wait *from, struct ebprof_call *call) {
    struct ebprof_wait *wait = list_push_new(&call->waits);
    if (!wait)
        return false;
    wait->cause = from->cause;
    wait->ns = counter_min(from->ns, call->causes[from->cause]);
    return stacks_name_kernel(stacks, from->stacks.kernel, &wait->stack) &&
           stacks_name(stacks, from->stacks.user, &wait->stack) &&
           (!from->waker.is_known || add_waker(stacks, &from->waker, wait));
}

bool explain_slow_call(struct stacks *stacks, const struct slow_event *slow,
                       struct ebprof_call *call) {
    struct explanation explanation = slow->explanation;
    if (!explanation.is_known)
        return true;
    call->has_causes = true;
    memcpy(call->causes, explanation.waited, sizeof call->causes);
    qsort(explanation.waits, KEPT_WAITS, sizeof *explanation.waits, longest_first);
    for (const struct wait *wait = explanation.waits; wait < explanation.waits + KEPT_WAITS; wait++)
        if (wait->clock == explanation.clock && wait->start >= slow->event.at &&
            wait->start < slow->event.end && wait->cause < CAUSES && call->causes[wait->cause] &&
            !add_wait(stacks, wait, call))
            return false;
    return true;
}
