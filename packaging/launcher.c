// The `ebprof` of the portable archive. It is linked statically, and starts the real one with the
// archive's own loader and libraries. It changes nothing in the environment, which a command would
// inherit, and needs no shell.
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void give_up(const char *action, const char *path) {
    fprintf(stderr,
            "ebprof: cannot %s %s (%s); unpack the whole archive, on a file system that may hold "
            "programs\n",
            action, path, strerror(errno));
    exit(1);
}

static char *path_in(const char *folder, const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        give_up("name", name);
    return path;
}

int main(int count, char **arguments) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    char *self = realpath(started_as, NULL);
    if (!self)
        give_up("find", started_as);
    char *libraries = path_in(dirname(self), "lib");
    // The process takes its name from the loader's, so that is a link with a telling one.
    char *loader = path_in(libraries, "ebprof-portable");
    char *start[] = {loader, "--inhibit-cache", "--library-path", libraries,
                     path_in(libraries, "ebprof-main")};
    enum { START_COUNT = sizeof start / sizeof start[0] };
    char **command = calloc(START_COUNT + (size_t)count + 1, sizeof *command);
    if (command) {
        memcpy(command, start, sizeof start);
        for (int i = 1; i < count; i++)
            command[START_COUNT + i - 1] = arguments[i];
        execv(loader, command);
    }
    give_up("run", loader);
}
