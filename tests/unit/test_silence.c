// libbpf prints nothing for us, and the program's own print function survives.
#include "unit.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>

#include "kernel/rings.h"
#include "kernel/silence.h"
#include "kernel/skeleton.h"

static int lines;

static int count_line(enum libbpf_print_level level, const char *format, va_list arguments) {
    (void)level, (void)format, (void)arguments;
    return lines++;
}

static int set_up(void **state) {
    (void)state;
    libbpf_set_print(count_line);
    return unsetenv("EBPROF_DEBUG");
}

static void the_print_function_returns_when_the_last_user_is_done(void **state) {
    (void)state;
    silence_begin();
    silence_begin();
    silence_end();
    assert_true(libbpf_set_print(NULL) == NULL);
    silence_end();
    assert_true(libbpf_set_print(count_line) == count_line);
}

static void a_ring_fails_quietly_with_its_cause(void **state) {
    (void)state;
    struct ring *ring;
    int status =
        ring_new(&(struct programs){.maps[MAP_EVENTS] = -1}, MAP_EVENTS, NULL, NULL, &ring);
    assert_true(status < 0 && status != -ENOMEM);
    assert_null(ring);
    assert_int_equal(lines, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_print_function_returns_when_the_last_user_is_done),
        cmocka_unit_test(a_ring_fails_quietly_with_its_cause),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
