#include "runtime/runtime.h"

extern const struct runtime go_runtime, rust_runtime;
const struct runtime *const runtimes[] = {&go_runtime, &rust_runtime, NULL};

static const struct runtime *owner_of(const struct object *object) {
    const struct runtime *const *runtime = runtimes;
    while (*runtime && !((*runtime)->owns && (*runtime)->owns(object)))
        runtime++;
    return *runtime;
}

const char *runtime_why_no_arguments(const struct object *object) {
    const struct runtime *runtime = owner_of(object);
    return runtime ? runtime->why_no_arguments(object) : NULL;
}

const char *runtime_noinline(struct object *object) {
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
        if ((*runtime)->compiled(object))
            return (*runtime)->noinline;
    return "__attribute__((noinline))";
}
