// ebprof/inspect.h.
#include "inspect/inspect.h"

#include "api/options.h"

int ebprof_list(const struct ebprof_list_options *options, ebprof_list_fn *callback, void *context,
                struct ebprof_error *error) {
    struct ebprof_list_options ours;
    return options_copy(&ours, sizeof ours, options, error)
               ?: inspect_list(&ours, callback, context, error);
}

enum ebprof_verdict ebprof_doctor(ebprof_finding_fn *callback, void *context) {
    return inspect_system(callback, context);
}
