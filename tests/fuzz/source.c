// Any text, as a source and as a string to be shaped.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "bpf/calls/shape.h"
#include "tests/unit/object_check.h"

// The seeds' script builds it beside the fuzzer's other files.
static struct object *open_subject(void) {
    const char *path = getenv("FUZZ_SUBJECT");
    struct object *object = NULL;
    if (!path || object_open(open(path, O_RDONLY | O_CLOEXEC), path, NULL, &object, NULL) < 0) {
        fputs("FUZZ_SUBJECT must name a program that has DWARF\n", stderr);
        abort();
    }
    return object;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct object *subject;
    subject = subject ?: open_subject();
    struct shaper shaper = {0};
    memcpy(shaper.input, bytes, size < FETCH_SHAPED_BYTES ? size : FETCH_SHAPED_BYTES);
    shape_text(&shaper);
    if (strlen((char *)shaper.output) > strnlen((char *)shaper.input, FETCH_TEXT_BYTES))
        abort();
    check_source_text((char *)shaper.input, subject);
    return 0;
}
