#include "format/places.h"

#include <inttypes.h>
#include <string.h>

#include "base/counter.h"
#include "format/interpreted.h"
#include "model/causes.h"
#include "model/profile.h"

enum { KERNEL_FRAMES = 3, BRIEF_FRAMES = 4 };

// The frames of a place that are outside the kernel: from `first` to before `end`.
struct extent {
    size_t first, end;
    bool ended; // At the place's function.
};

struct place place_of_sample(const struct ebprof_sample *sample) {
    return (struct place){.cause = sample->cause,
                          .stack = &sample->stack,
                          .within = sample->function,
                          .ns = sample->ns};
}

struct place place_of_wait(const struct ebprof_wait *wait, const char *within) {
    return (struct place){.cause = wait->cause,
                          .stack = &wait->stack,
                          .within = within,
                          .ns = wait->ns,
                          .waker = wait->waker};
}

struct place place_of_waker(const struct ebprof_waker *waker) {
    return (struct place){.cause = EBPROF_CAUSE_OTHER, .stack = &waker->stack};
}

static bool starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (text_starts_with(text, *prefixes))
            return true;
    return false;
}

static bool is_in_c_library(const struct ebprof_frame *frame) {
    static const char *const files[] = {"libc.so", "libc-2.", "libpthread", "ld-musl", NULL};
    return starts_with_any(object_name(frame->object), files);
}

size_t stack_depth_after_start(const struct ebprof_stack *stack) {
    struct ebprof_frame *const *frames = stack->frames.items;
    size_t depth = stack->frames.count;
    while (
        stack->complete && depth > 0 &&
        (is_in_c_library(frames[depth - 1]) || strcmp(frames[depth - 1]->function, "_start") == 0))
        depth--;
    return depth > 0 && !frame_is_kernel(frames[depth - 1]) ? depth : stack->frames.count;
}

static struct extent extent_of(const struct place *place) {
    const struct ebprof_stack *stack = place->stack;
    struct extent extent = {.end = stack_depth_after_start(stack)};
    while (extent.first < extent.end && frame_is_kernel(stack->frames.items[extent.first]))
        extent.first++;
    for (size_t i = extent.first; place->within && i < extent.end; i++)
        if (strcmp(stack->frames.items[i]->function, place->within) == 0)
            return (struct extent){extent.first, i + 1, true};
    return extent;
}

// Every wait and wakeup ends in the scheduler, so the frames before that tell them apart. Running,
// and being preempted, are spread over too much of the kernel for one stack to stand for it.
static struct extent telling_kernel_frames(const struct place *place) {
    static const char *const scheduler[] = {"schedule", "__schedule",   "try_to_wake_up",
                                            "wake_up",  "__wake_up",    "bpf_",
                                            "__bpf_",   "__traceiter_", NULL};
    size_t first = 0, end = place->cause <= EBPROF_CAUSE_CPU_QUEUE ? 0 : extent_of(place).first;
    while (first < end && starts_with_any(place->stack->frames.items[first]->function, scheduler))
        first++;
    return (struct extent){first, counter_min(end, first + KERNEL_FRAMES), false};
}

static bool shows_kernel(const struct place *place, struct extent user) {
    return user.first > 0 && (place->cause != EBPROF_CAUSE_CPU_QUEUE || user.first == user.end);
}

// The C library's inner workings say less than the function by which it was entered.
static size_t first_telling_frame(const struct place *place, struct extent user) {
    struct ebprof_frame *const *frames = place->stack->frames.items;
    size_t outside = user.first;
    while (outside < user.end && is_in_c_library(frames[outside]))
        outside++;
    bool whole = place->cause == EBPROF_CAUSE_CPU || outside == user.first || outside == user.end;
    return whole ? user.first : outside - 1;
}

bool frame_is_nameless(const struct ebprof_frame *frame) {
    const char *file = object_name(frame->object);
    return text_starts_with(frame->function, file) &&
           text_starts_with(frame->function + strlen(file), "+0x");
}

const struct ebprof_frame *stack_own_frame(const struct ebprof_stack *stack) {
    const struct ebprof_frame *python = stack_own_python_frame(stack);
    list_each (frame, &stack->frames)
        if (!python && !frame_is_kernel(*frame) && !is_in_c_library(*frame) &&
            *object_name((*frame)->object) != '[')
            return *frame;
    return python;
}

// Frames without names do not count, if there are others further out.
static struct extent brief_frames(const struct place *place) {
    struct extent user = extent_of(place);
    if (user.first == user.end)
        return telling_kernel_frames(place);
    size_t first = first_telling_frame(place, user), end = first + 1;
    for (size_t i = end, named = 1; i < user.end && named < BRIEF_FRAMES; i++) {
        if (!frame_is_nameless(place->stack->frames.items[i])) {
            named++;
            end = i + 1;
        }
    }
    return (struct extent){first, counter_max(end, counter_min(user.end, first + BRIEF_FRAMES)),
                           false};
}

static void key_names(struct lookup *lookup, const struct place *place, struct extent extent) {
    for (size_t i = extent.first; i < extent.end; i++)
        lookup_key_text(lookup, place->stack->frames.items[i]->function);
}

// The innermost frame's line is left out, or a loop would be as many places as it has lines.
static void key_in_full(struct lookup *lookup, const struct place *place) {
    struct extent user = extent_of(place);
    lookup_key_number(lookup, shows_kernel(place, user));
    key_names(lookup, place, telling_kernel_frames(place));
    key_names(lookup, place, user);
    for (size_t i = user.first + 1; i < user.end; i++)
        lookup_key_number(lookup, place->stack->frames.items[i]->line);
}

void places_add(struct places *places, struct place place) {
    struct lookup *lookup = &places->lookup;
    lookup_key_number(lookup, place.cause);
    if (places->by_brief || places->output->profile->interval)
        key_names(lookup, &place, brief_frames(&place));
    else
        key_in_full(lookup, &place);
    counter_add(&places->causes[place.cause], place.ns);
    place.order = places->list.count;
    size_t known = lookup_place(lookup, place.order);
    if (known < place.order)
        counter_add(&places->list.items[known].ns, place.ns);
    else
        places->output->failed |= !list_push(&places->list, place);
}

static int compare_places(const void *left, const void *right) {
    const struct place *a = left, *b = right;
    return ORDER_OF(b->ns, a->ns) ?: ORDER_OF(a->order, b->order);
}

void places_rank(struct places *places) {
    places->output->failed |= !lookup_end(&places->lookup);
    list_sort(&places->list, compare_places);
}

static const char *join_frames(struct output *output, const struct ebprof_stack *stack,
                               size_t first, size_t end) {
    const char *text = "";
    for (size_t i = first; i < end; i++) {
        struct ebprof_frame *const *frame = &stack->frames.items[i];
        if (end - first <= BRIEF_FRAMES || i == first || !frame_is_nameless(*frame))
            text = output_format(output, "%s%s%.200s", text, i > first ? " < " : "",
                                 output_name(output, (*frame)->function));
        else if (!text_ends_with(text, " < .."))
            text = output_format(output, "%s < ..", text);
    }
    return text;
}

static const char *kernel_line(struct output *output, const struct place *place) {
    struct extent kernel = telling_kernel_frames(place);
    return output_format(output, EBPROF_KERNEL_OBJECT "%s%s", kernel.first < kernel.end ? " " : "",
                         join_frames(output, place->stack, kernel.first, kernel.end));
}

static const char *source_of(struct output *output, const struct ebprof_frame *frame) {
    if (frame->file && frame->line)
        return output_format(output, "  %s:%" PRIu32, text_file_name(frame->file), frame->line);
    return frame->object ? output_format(output, "  (%s)", object_name(frame->object)) : NULL;
}

void place_write(struct table *table, const struct place *place, size_t indent, size_t most) {
    struct output *output = table->output;
    struct extent user = extent_of(place);
    if (shows_kernel(place, user))
        table_name(table, indent, kernel_line(output, place), NULL);
    size_t first = first_telling_frame(place, user), end = counter_min(user.end, first + most);
    for (size_t i = first; i < end; i++) {
        const struct ebprof_frame *frame = place->stack->frames.items[i];
        table_name(table, indent, frame->function, source_of(output, frame));
    }
    if (end < user.end)
        table_name(table, indent, short_format("... %zu more frames", user.end - end).text, NULL);
    else if (place->stack->frames.count == 0)
        table_name(table, indent, "(no stack)", NULL);
    else if (!user.ended && !place->stack->complete)
        table_name(table, indent, "... (stack cut short)", NULL);
}

const char *place_brief(struct output *output, const struct place *place) {
    struct extent user = extent_of(place);
    if (user.first == user.end)
        return user.first > 0 ? kernel_line(output, place) : "(no stack)";
    struct extent brief = brief_frames(place);
    return join_frames(output, place->stack, brief.first, brief.end);
}

const char *waker_name(struct output *output, const struct ebprof_waker *waker, int pid) {
    const char *name = waker->thread_name && *waker->thread_name
                           ? output_format(output, " (%.64s)", waker->thread_name)
                           : "";
    if (waker->pid == pid)
        return output_format(output, "thread %d%s", waker->tid, name);
    if (waker->pid == waker->tid)
        return output_format(output, "process %d%s", waker->pid, name);
    return output_format(output, "thread %d%s of process %d", waker->tid, name, waker->pid);
}

const char *waker_brief(struct output *output, const struct ebprof_waker *waker, int pid) {
    struct place place = place_of_waker(waker);
    if (waker->stack.frames.count == 0)
        return waker_name(output, waker, pid);
    return output_format(output, "%s in %s", waker_name(output, waker, pid),
                         place_brief(output, &place));
}
