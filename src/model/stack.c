// Stacks, and the single calls that carry them.
#include <string.h>

#include "base/counter.h"
#include "base/list.h"
#include "model/profile.h"
#include "model/record.h"

void stack_clear(struct ebprof_stack *stack) {
    records_free(&frame_layout, &stack->frames);
    stack->complete = false;
}

void stack_drop_innermost(struct ebprof_stack *stack) {
    record_free(&frame_layout, stack->frames.items[0]);
    stack->frames.count--;
    memmove(stack->frames.items, stack->frames.items + 1,
            stack->frames.count * sizeof(struct ebprof_frame *));
}

const char *stack_leading_function(const struct ebprof_stack *stack) {
    list_each (frame, &stack->frames)
        if (!(*frame)->in_interpreter)
            return (*frame)->function;
    return "";
}

bool stack_copy(struct ebprof_stack *copy, const struct ebprof_stack *stack) {
    copy->complete = stack->complete;
    list_each (from, &stack->frames) {
        if (!records_push_copy(&frame_layout, &copy->frames, *from)) {
            stack_clear(copy);
            return false;
        }
    }
    return true;
}

int stack_compare(const struct ebprof_stack *left, const struct ebprof_stack *right) {
    for (size_t i = 0; i < left->frames.count && i < right->frames.count; i++) {
        const struct ebprof_frame *a = left->frames.items[i], *b = right->frames.items[i];
        int order = name_compare(a->function, b->function)
                        ?: ORDER_OF(a->address, b->address) ?: name_compare(a->object, b->object);
        if (order)
            return order;
    }
    return ORDER_OF(left->frames.count, right->frames.count);
}

void call_free(struct ebprof_call *call) {
    record_free(&slow_call_layout, call);
}

const char *call_name(const struct ebprof_profile *profile, const struct ebprof_call *call) {
    return call->span ?: profile->functions.items[call->function]->name;
}

struct ebprof_call *call_copy(const struct ebprof_call *call) {
    return record_clone(&slow_call_layout, call);
}
