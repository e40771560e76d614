#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "target/cgroup.h"

static void a_path_in_a_namespace_is_made_whole(void **state) {
    (void)state;
    static const struct {
        const char *top, *seen, *whole;
    } cases[] = {
        {"/", "/", "/"},
        {"/", "/a/b", "/a/b"},
        {"/pods/ours", "/", "/pods/ours"},
        {"/pods/ours", "/inner", "/pods/ours/inner"},
        {"/pods/ours", "/..", "/pods"},
        {"/pods/ours", "/../theirs", "/pods/theirs"},
        {"/pods/ours", "/../..", "/"},
        {"/pods/ours", "/../../init.scope", "/init.scope"},
        {"/pods/ours", "/..odd", "/pods/ours/..odd"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *whole = cgroup_whole(cases[i].top, cases[i].seen);
        assert_string_equal(whole, cases[i].whole);
        char *top = cgroup_namespace_top(whole, cases[i].seen);
        // From outside the namespace's part of the tree, its top cannot be told.
        if (strncmp(cases[i].seen, "/../", 4) == 0 || strcmp(cases[i].seen, "/..") == 0)
            assert_null(top);
        else
            assert_string_equal(top, cases[i].top);
        free(top);
        free(whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_path_in_a_namespace_is_made_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
