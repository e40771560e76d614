#include "runtime/runtime.h"

// Before Go 1.17, arguments lie on the stack at offsets that their types decide.
const char *runtime_why_no_arguments(const struct object *object) {
    const struct object_facts *facts = object_facts(object);
    return facts->go && !facts->go_register_abi ? "build it with Go 1.17 or later" : NULL;
}

unsigned runtime_string_words(const struct object *object) {
    return object_facts(object)->go ? 2 : 1;
}
