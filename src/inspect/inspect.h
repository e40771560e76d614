// What can be asked without a run. ebprof/inspect.h says what each does.
#ifndef EBPROF_INSPECT_INSPECT_H
#define EBPROF_INSPECT_INSPECT_H

#include "ebprof/inspect.h"

int inspect_list(const struct ebprof_list_options *options, ebprof_list_fn *callback, void *context,
                 struct ebprof_error *error);
enum ebprof_verdict inspect_system(ebprof_finding_fn *callback, void *context);

#endif
