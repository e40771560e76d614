#include "unit.h"

#include "base/list.h"
#include "kernel/features.h"

static void only_some_releases_let_seccomp_block_the_trampoline(void **state) {
    (void)state;
    static const char *const blocking[] = {
        "6.11", "6.11.0-29-generic", "6.12-rc7", "6.12.9+bpo-amd64", "6.12.13", "6.13.1-arch1-1"};
    static const char *const others[] = {"",        "linux",          "5.11.0",
                                         "6",       "6.1.0-13-amd64", "6.1.11",
                                         "6.10.14", "6.12.14",        "6.12.101+deb13-amd64",
                                         "6.14.0",  "6.110.0",        "7.11.0"};
    for (size_t i = 0; i < COUNT_OF(blocking); i++)
        assert_true(release_blocks_uretprobes(blocking[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(release_blocks_uretprobes(others[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_some_releases_let_seccomp_block_the_trampoline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
