#include "session/listeners.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "kernel/control.h"
#include "model/profile.h"
#include "select/select.h"
#include "session/request.h"

enum {
    MAX_QUEUED = 1 << 20,
    CALL_KINDS = EBPROF_EVENT_CALL_START | EBPROF_EVENT_CALL_END | EBPROF_EVENT_SLOW_CALL,
    KINDS_WITH_LASTING_NAMES = CALL_KINDS | EBPROF_EVENT_HEAP,
};

struct listener {
    int id;
    unsigned kinds; // 0 once it has been removed.
    struct patterns functions;
    ebprof_listener_fn *callback;
    void *context;
};

struct listeners {
    LIST(struct listener) all;
    LIST(struct ebprof_event) queue;
    unsigned kinds; // That anyone listens for.
    int last_id;
    bool dispatching, run_stopped;
    uint64_t dropped;
};

struct listeners *listeners_new(void) {
    return calloc(1, sizeof(struct listeners));
}

unsigned listeners_kinds(const struct listeners *listeners) {
    return listeners->kinds;
}

bool listeners_have_queue(const struct listeners *listeners) {
    return listeners->queue.count;
}

uint64_t listeners_dropped(const struct listeners *listeners) {
    return listeners->dropped;
}

bool listeners_are_dispatching(const struct listeners *listeners) {
    return listeners->dispatching;
}

static void tidy(struct listeners *listeners) {
    size_t kept = 0;
    listeners->kinds = 0;
    list_each (listener, &listeners->all) {
        listeners->kinds |= listener->kinds;
        if (listener->kinds || listeners->dispatching)
            listeners->all.items[kept++] = *listener;
        else
            patterns_free(&listener->functions);
    }
    listeners->all.count = kept;
}

int listeners_add(struct listeners *listeners, const struct ebprof_listener_options *options,
                  struct ebprof_error *error) {
    int status = 0;
    if (!options->callback || !options->kinds)
        return fail_usage(error, "a listener needs a callback and at least one kind of event");
    struct listener listener = {
        ++listeners->last_id, options->kinds, {0}, options->callback, options->context};
    for (size_t i = 0; status == 0 && i < options->functions.count; i++)
        status = patterns_parse(options->functions.items[i], &listener.functions, error);
    if (status == 0 && !list_push(&listeners->all, listener))
        status = fail_memory(error);
    if (status < 0)
        patterns_free(&listener.functions);
    tidy(listeners);
    return status < 0 ? status : listener.id;
}

int listeners_remove(struct listeners *listeners, int id) {
    list_each (listener, &listeners->all) {
        if (listener->id == id && listener->kinds) {
            listener->kinds = 0;
            tidy(listeners);
            return 0;
        }
    }
    return -ENOENT;
}

static void clear_event(const struct ebprof_event *event) {
    if (!(event->kind & KINDS_WITH_LASTING_NAMES))
        free((char *)event->name);
    free((char *)event->message);
    free((char *)event->label);
    free((char *)event->function);
    free((char *)event->category);
    if (event->slow_call)
        call_free((struct ebprof_call *)event->slow_call);
}

void listeners_free(struct listeners *listeners) {
    if (!listeners)
        return;
    list_each (listener, &listeners->all)
        patterns_free(&listener->functions);
    list_each (event, &listeners->queue)
        clear_event(event);
    list_free(&listeners->all);
    list_free(&listeners->queue);
    free(listeners);
}

static bool hears_of(const struct listener *listener, const char *name) {
    list_each (pattern, &listener->functions)
        if (pattern->python ? python_pattern_fits_row(pattern, name)
                            : pattern->name && pattern_fits_name(pattern, name))
            return true;
    return !listener->functions.count;
}

unsigned listeners_of_function(const struct listeners *listeners, const char *name) {
    unsigned kinds = 0;
    list_each (listener, &listeners->all)
        if ((listener->kinds & CALL_KINDS) && hears_of(listener, name))
            kinds |= listener->kinds;
    return kinds;
}

void listeners_queue(struct listeners *listeners, const struct ebprof_event *event) {
    if (!(listeners->kinds & event->kind))
        return;
    struct ebprof_event copy = *event;
    char *name = NULL, *message = NULL;
    bool lasting = event->kind & KINDS_WITH_LASTING_NAMES;
    bool whole = (lasting || text_copy(&name, event->name)) && text_copy(&message, event->message);
    copy.name = lasting ? event->name : name;
    copy.message = message;
    const char **of_block[] = {&copy.label, &copy.function, &copy.category};
    for (size_t i = 0; i < COUNT_OF(of_block); i++) {
        char *text = NULL;
        whole = text_copy(&text, *of_block[i]) && whole;
        *of_block[i] = text;
    }
    copy.slow_call = event->slow_call ? call_copy(event->slow_call) : NULL;
    whole = whole && !copy.slow_call == !event->slow_call;
    bool full = listeners->queue.count >= MAX_QUEUED && event->kind != EBPROF_EVENT_LOSS;
    if (!whole || full || !list_push(&listeners->queue, copy)) {
        clear_event(&copy);
        listeners->dropped++;
    }
}

static void call_back(const struct listener *listener, const struct ebprof_event *event,
                      struct programs *programs) {
    uint32_t ignored = programs ? control_ignore_thread(programs, 0) : 0;
    listener->callback(event, listener->context);
    if (programs)
        control_ignore_thread(programs, ignored);
}

void listeners_dispatch(struct listeners *listeners, struct programs *programs) {
    // What callbacks queue waits for the next round, so that this one ends.
    __auto_type batch = listeners->queue;
    memset(&listeners->queue, 0, sizeof listeners->queue);
    listeners->dispatching = true;
    list_each (event, &batch) {
        // A callback may add a listener, which moves the list.
        for (size_t i = 0, count = listeners->all.count; i < count; i++) {
            const struct listener *listener = &listeners->all.items[i];
            if ((listener->kinds & event->kind) &&
                (!(event->kind & CALL_KINDS) || hears_of(listener, event->name)))
                call_back(listener, event, programs);
        }
        clear_event(event);
    }
    list_free(&batch);
    listeners->dispatching = false;
    tidy(listeners);
}

int listeners_flush(struct listeners *listeners, struct ebprof_error *error) {
    listeners_dispatch(listeners, NULL);
    return listeners->run_stopped ? fail(error, -ECANCELED, "a listener stopped the profiler") : 0;
}

void listeners_note_stop(struct listeners *listeners) {
    listeners->run_stopped = true;
}
