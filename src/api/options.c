#include "api/options.h"

#include <string.h>

#include "base/error.h"

int options_copy(void *ours, size_t our_size, const void *theirs, struct ebprof_error *error) {
    size_t size = theirs ? *(const size_t *)theirs : 0;
    if (size < sizeof size)
        return fail_usage(error, "the options have no size; set their `size` to sizeof the struct");
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return fail_usage(error, "the options ask for something that libebprof " EBPROF_VERSION
                                     " lacks; upgrade it");
    memset(ours, 0, our_size);
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return 0;
}
