#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "target/arch/arch.h"
#include "target/procfs.h"

static enum branch_checks branch_checks;

// A kernel that was built for BTI guards its vDSO, to which every signal handler returns.
static void find_branch_checks(void) {
    if (!(getauxval(AT_HWCAP2) & HWCAP2_BTI))
        return;
    char *mappings = NULL;
    bool is_read = procfs_read(procfs_entry(getpid()), "smaps", &mappings) > 0;
    const char *vdso = is_read ? strstr(mappings, "[vdso]") : NULL;
    const char *flags = vdso ? strstr(vdso, "VmFlags:") : NULL;
    bool is_guarded = flags && memmem(flags, strcspn(flags, "\n"), " bt", 3);
    branch_checks = is_guarded || !is_read ? BRANCH_CHECKS_IN_EVERY_PROCESS : BRANCH_CHECKS_BY_FILE;
    free(mappings);
}

enum branch_checks arch_branch_checks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_branch_checks);
    return branch_checks;
}
