// Gives a Python call, or a span that it begins, its category and its value.
#ifndef EBPROF_BPF_PROBES_PYTHON_SOURCES_H
#define EBPROF_BPF_PROBES_PYTHON_SOURCES_H

#include "bpf/feature/latency/spans.h"
#include "bpf/feature/python/values.h"

// Returns 0 if there is none.
INLINE __u64 source_object(const struct thread *thread, const struct frame *frame,
                           const struct python_process *python, struct python_source source,
                           __u32 action) {
    if (source.start == PYTHON_RESULT)
        return python_result(frame, python, action);
    return python_is_parameter(source)
               ? python_argument(thread, python, source.start, source.parameter)
               : 0;
}

INLINE bool is_read_now(struct python_source source, __u32 action) {
    return source.start && (source.start == PYTHON_RESULT) == (action != PYTHON_ENTERS);
}

// At the entry for its arguments, and at the return for its result.
SHARED int read_python_sources(struct thread *thread, struct frame *frame, __u32 action) {
    if (!settings.python || !settings.fetch_args || !thread || !frame)
        return 0;
    const struct row *row = row_at(frame->row);
    const struct python_process *python = python_of(thread);
    if (!row || !python)
        return 0;
    struct python_source by = row->python_sources[FETCH_FOR_BY];
    struct python_source value = row->python_sources[FETCH_FOR_VALUE];
    if (!is_read_now(by, action) && !is_read_now(value, action))
        return 0;
    begin_work(thread);
    if (is_read_now(value, action)) {
        if (python_number(thread, python, source_object(thread, frame, python, value, action)))
            frame->value = thread->fetched.number;
        else
            count_loss(LOSS_VALUES);
    }
    if (is_read_now(by, action)) {
        __u32 kind = by.parameter;
        if (by.start == PYTHON_TASK)
            fetch_task_key(thread, kind);
        else
            kind = python_key(thread, python, source_object(thread, frame, python, by, action),
                              by.shapes);
        frame->category = kind == FETCH_UNAVAILABLE
                              ? CATEGORY_UNAVAILABLE
                              : category_of(thread, EPOCH_ROW(frame->epoch, frame->row), kind);
        keep_category_key(thread, frame, kind, by.shapes);
    }
    end_work(thread);
    return 0;
}

// For the spans that an entry has just begun. One that is warming up has no frame, or an older one.
SHARED int read_span_sources(struct thread *thread, __u32 begun) {
    if (!settings.python || !settings.fetch_args || !thread)
        return 0;
    for (__u32 span = 0; span < MAX_SPANS && span < settings.span_count; span++) {
        struct frame *frame = begun >> span & 1 ? frame_find(span_key(&thread->cursor, span)) : 0;
        if (frame && frame->start == thread->cursor.now)
            read_python_sources(thread, frame, PYTHON_ENTERS);
    }
    return 0;
}

#endif
