#include "unit.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "kernel/seccomp_trial.h"

static void a_filter_can_reject_an_ordinary_call(void **state) {
    (void)state;
    assert_true(seccomp_can_reject(SYS_getppid));
}

static void a_call_that_the_kernel_lacks_is_no_danger(void **state) {
    (void)state;
    enum { NO_SUCH_CALL = 4000 };
    // A caller with a filter cannot tell whose answer it gets.
    assert_int_equal(seccomp_can_reject(NO_SUCH_CALL), prctl(PR_GET_SECCOMP) > 0);
}

static void the_trial_leaves_the_caller_as_it_was(void **state) {
    (void)state;
    struct sigaction before, after;
    int mode = prctl(PR_GET_SECCOMP);
    sigaction(SIGILL, NULL, &before);
    seccomp_can_reject(SYS_getppid);
    sigaction(SIGILL, NULL, &after);
    assert_ptr_equal(before.sa_handler, after.sa_handler);
    assert_int_equal(prctl(PR_GET_SECCOMP), mode);
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filter_can_reject_an_ordinary_call),
        cmocka_unit_test(a_call_that_the_kernel_lacks_is_no_danger),
        cmocka_unit_test(the_trial_leaves_the_caller_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
