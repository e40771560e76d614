// The events of a trace, and its part that is drawn from samples.
#ifndef EBPROF_FORMAT_TRACE_H
#define EBPROF_FORMAT_TRACE_H

#include "format/json.h"

struct trace {
    struct output *output;
    bool begun;
};

// `what` is "process_name" or "thread_name".
void trace_put_name(struct trace *trace, const char *what, int pid, int64_t tid, const char *name);

void trace_put_stretch(struct trace *trace, const char *name, int pid, int64_t tid, uint64_t at_ns,
                       uint64_t duration_ns);

void trace_put_samples(struct trace *trace);

#endif
