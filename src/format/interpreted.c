#include "format/interpreted.h"

#include <string.h>

#include "base/text.h"
#include "model/items.h"

// The original itself when out of memory, which must then not be changed.
static void *copy_of(struct interpreted_view *view, void *original, size_t size) {
    void *copy = size && !view->failed ? malloc(size) : NULL;
    if (copy && list_push(&view->copies, copy))
        return memcpy(copy, original, size);
    free(copy);
    view->failed |= size > 0;
    return original;
}

// NOLINTBEGIN(bugprone-sizeof-expression,bugprone-macro-parentheses): items are pointers.
#define OWN(view, pointer) ((pointer) = copy_of(view, pointer, sizeof *(pointer)), !(view)->failed)
#define OWN_LIST(view, list)                                                              \
    ((list)->items = copy_of(view, (list)->items, (list)->count * sizeof *(list)->items), \
     !(view)->failed)
// `item` points at each item in turn, once that is the view's own.
#define own_each(view, item, list) \
    if (OWN_LIST(view, list))      \
        list_each (item, list)     \
            if (OWN(view, *item))
// NOLINTEND(bugprone-sizeof-expression,bugprone-macro-parentheses)

static bool has_interpreter(const struct ebprof_stack *stack) {
    list_each (frame, &stack->frames)
        if ((*frame)->in_interpreter)
            return true;
    return false;
}

// Who has probed one of the interpreter's functions wants to see what is `within` it.
static void thin_stack(struct interpreted_view *view, struct ebprof_stack *stack,
                       const char *within) {
    if (!has_interpreter(stack) || !OWN_LIST(view, &stack->frames))
        return;
    struct ebprof_frame **frames = stack->frames.items;
    size_t kept = 0;
    for (size_t i = 0; within && !kept && i < stack->frames.count; i++)
        if (frames[i]->in_interpreter && strcmp(frames[i]->function, within) == 0)
            kept = i + 1;
    for (size_t i = kept; i < stack->frames.count; i++)
        if (!frames[i]->in_interpreter)
            frames[kept++] = frames[i];
    stack->frames.count = kept;
}

static void thin_call(struct interpreted_view *view, struct ebprof_call *call) {
    thin_stack(view, &call->stack, NULL);
    own_each (view, wait, &call->waits) {
        thin_stack(view, &(*wait)->stack, NULL);
        if ((*wait)->waker && OWN(view, (*wait)->waker))
            thin_stack(view, &(*wait)->waker->stack, NULL);
    }
}

bool interpreted_view_open(struct interpreted_view *view, const struct ebprof_profile *whole) {
    *view = (struct interpreted_view){.profile = *whole};
    struct ebprof_profile *profile = &view->profile;
    own_each (view, sample, &profile->samples)
        thin_stack(view, &(*sample)->stack, (*sample)->function);
    own_each (view, call, &profile->slow_calls)
        thin_call(view, *call);
    if (profile->heap && OWN(view, profile->heap)) {
        own_each (view, site, &profile->heap->sites)
            thin_stack(view, &(*site)->stack, NULL);
    }
    return !view->failed;
}

void interpreted_view_close(struct interpreted_view *view) {
    items_free(&view->copies, free);
}

bool frame_is_python(const struct ebprof_frame *frame) {
    return frame->file && frame->object && strcmp(frame->file, frame->object) == 0;
}

bool frame_is_python_library(const struct ebprof_frame *frame) {
    const char *path = frame->object ?: "";
    return strstr(path, "/lib/python3") || strstr(path, "/lib64/python3") ||
           text_starts_with(path, "<frozen ");
}

const struct ebprof_frame *stack_own_python_frame(const struct ebprof_stack *stack) {
    list_each (item, &stack->frames) {
        const struct ebprof_frame *frame = *item;
        if (frame_is_python(frame) && !frame_is_python_library(frame))
            return frame;
    }
    return NULL;
}
