#include "format/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

enum { MOST_LINKS = 8 };

// What a path leads to.
struct destination {
    bool exists, in_place;
    bool is_descriptor; // Such as /dev/stdout.
    struct stat status;
};

int file_fail(const char *path, int code, struct ebprof_error *error) {
    const char *advice = "choose another path";
    if (code == -ENOENT)
        advice = "create its folder first";
    else if (code == -ENOSPC || code == -EDQUOT)
        advice = "free some space, or choose another path";
    else if (code == -EISDIR)
        advice = "name a file in it";
    else if (code == -ELOOP)
        advice = "it is a link that loops, or another user's; name the file itself";
    else if (code == -ENXIO)
        advice = "nothing is reading from it";
    return fail(error, code, "cannot write %s: %s; %s", path, strerror(-code), advice);
}

// The ID in a variable that sudo sets, or -1, which chown() takes as "unchanged".
static uid_t sudo_id(const char *variable) {
    const char *text = geteuid() == 0 ? secure_getenv(variable) : NULL;
    if (!text || !*text || text[strspn(text, "0123456789")] || strlen(text) > 10)
        return (uid_t)-1;
    unsigned long long id = strtoull(text, NULL, 10);
    return id < (uid_t)-1 ? (uid_t)id : (uid_t)-1;
}

static bool is_ours(uid_t owner) {
    return owner == 0 || owner == geteuid() || owner == sudo_id("SUDO_UID");
}

// Moves `folder` and `name` to `path`, which is relative to the folder so far.
static int enter(struct saved_file *file, const char *path) {
    const char *name = text_file_name(path);
    if (strlen(name) >= sizeof file->name)
        return -ENAMETOOLONG;
    char *parent = name == path ? strdup(".") : strndup(path, (size_t)(name - path));
    if (!parent)
        return -ENOMEM;
    int from = file->folder < 0 ? AT_FDCWD : file->folder;
    int folder = openat(from, parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int status = folder < 0 ? -errno : *name ? 0 : -EISDIR;
    free(parent);
    if (file->folder >= 0)
        close(file->folder);
    file->folder = folder;
    snprintf(file->name, sizeof file->name, "%s", name);
    return status;
}

static bool is_in_proc(int folder) {
    struct statfs system;
    return fstatfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

// Opens the link itself, so that it cannot be swapped between the check and the reading.
static int follow_link(struct saved_file *file) {
    int link = openat(file->folder, file->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (link < 0)
        return -errno;
    struct stat status;
    char target[PATH_MAX];
    bool trusted = fstat(link, &status) == 0 && is_ours(status.st_uid);
    ssize_t length = trusted ? readlinkat(link, "", target, sizeof target - 1) : -1;
    close(link);
    if (length < 0)
        return -ELOOP;
    target[length] = '\0';
    return enter(file, target);
}

// A file that is mounted over its name, as into a container, cannot be replaced.
static bool is_mounted(const struct saved_file *file) {
    struct statx status;
    return statx(file->folder, file->name, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
           status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

// The descriptor of ours that the path stands for, as /dev/stdout does; or -1.
static int own_descriptor(const struct saved_file *file) {
    struct stat folder, ours;
    if (fstat(file->folder, &folder) < 0 || stat("/proc/self/fd", &ours) < 0 ||
        folder.st_dev != ours.st_dev || folder.st_ino != ours.st_ino)
        return -1;
    return (int)strtol(file->name, NULL, 10);
}

// Follows links by hand: one that another user planted must not steer what root writes.
static int resolve(struct saved_file *file, struct destination *destination) {
    struct stat *status = &destination->status;
    int result = *file->path ? enter(file, file->path) : -ENOENT;
    for (int links = 0; result == 0; links++) {
        if (fstatat(file->folder, file->name, status, AT_SYMLINK_NOFOLLOW) < 0)
            return errno == ENOENT ? 0 : -errno;
        destination->is_descriptor = S_ISLNK(status->st_mode) && is_in_proc(file->folder);
        if (destination->is_descriptor || !S_ISLNK(status->st_mode)) {
            destination->exists = true;
            destination->in_place = !S_ISREG(status->st_mode) || is_mounted(file);
            return S_ISDIR(status->st_mode) ? -EISDIR : S_ISSOCK(status->st_mode) ? -ENXIO : 0;
        }
        result = links < MOST_LINKS ? follow_link(file) : -ELOOP;
    }
    return result;
}

// Renaming would replace a file that its mode protects, which a user does not expect.
static int check_permission(const struct saved_file *file, const struct destination *destination) {
    if (!destination->exists)
        return 0;
    int own = own_descriptor(file);
    if (own >= 0)
        return (fcntl(own, F_GETFL) & O_ACCMODE) == O_RDONLY ? -EBADF : 0;
    if (faccessat(file->folder, file->name, W_OK, AT_EACCESS) < 0)
        return -errno;
    struct stat folder;
    uid_t user = geteuid();
    if (!destination->in_place && user != 0 && fstat(file->folder, &folder) == 0 &&
        folder.st_mode & S_ISVTX && folder.st_uid != user && destination->status.st_uid != user)
        return -EPERM;
    return 0;
}

// Waits for no reader of a FIFO: the run has ended, and its other reports are due.
static int open_in_place(const struct saved_file *file, const struct destination *destination) {
    int own = own_descriptor(file);
    if (own >= 0) {
        int copy = fcntl(own, F_DUPFD_CLOEXEC, 0);
        return copy < 0 ? -errno : copy;
    }
    int flags = O_WRONLY | O_NOCTTY | O_CLOEXEC | O_NONBLOCK;
    int fd = openat(file->folder, file->name,
                    flags | (destination->is_descriptor ? O_APPEND : O_NOFOLLOW | O_TRUNC));
    if (fd < 0)
        return -errno;
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
    return fd;
}

static int open_temporary(struct saved_file *file) {
    uint64_t random;
    if (getrandom(&random, sizeof random, GRND_INSECURE) != sizeof random)
        return error_code(-errno);
    snprintf(file->temporary, sizeof file->temporary, ".ebprof-%016" PRIx64, random);
    int fd = openat(file->folder, file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        file->temporary[0] = '\0';
    return fd < 0 ? error_code(-errno) : fd;
}

// A file that is replaced keeps its mode, and without sudo its owner. Some file systems have
// neither, which is no reason to lose the report.
static void set_owner(int fd, const struct destination *destination) {
    uid_t user = sudo_id("SUDO_UID");
    gid_t group = sudo_id("SUDO_GID");
    if (destination->exists && is_ours(destination->status.st_uid)) {
        fchmod(fd, destination->status.st_mode & 0777);
        if (user == (uid_t)-1) {
            user = destination->status.st_uid;
            group = destination->status.st_gid;
        }
    }
    int ignored = fchown(fd, user, group);
    (void)ignored;
}

void file_abandon(struct saved_file *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary[0])
        unlinkat(file->folder, file->temporary, 0);
    if (file->folder >= 0)
        close(file->folder);
    *file = (struct saved_file){.path = file->path, .folder = -1};
}

static int settle(struct saved_file *file, int status, struct ebprof_error *error) {
    file_abandon(file);
    return status < 0 ? file_fail(file->path, status, error) : 0;
}

int file_begin(struct saved_file *file, const char *path, struct ebprof_error *error) {
    *file = (struct saved_file){.path = path, .folder = -1};
    struct destination destination = {0};
    int status = resolve(file, &destination) ?: check_permission(file, &destination);
    if (status < 0)
        return error_code(settle(file, status, error));
    int fd = destination.in_place ? open_in_place(file, &destination) : open_temporary(file);
    if (fd < 0)
        return error_code(settle(file, fd, error));
    if (!destination.in_place)
        set_owner(fd, &destination);
    file->stream = fdopen(fd, "w");
    if (file->stream)
        return 0;
    close(fd);
    return error_code(settle(file, -ENOMEM, error));
}

int file_commit(struct saved_file *file, struct ebprof_error *error) {
    bool replaces = file->temporary[0];
    if (fflush(file->stream) != 0 ||
        (replaces && fsync(fileno(file->stream)) < 0 && errno != EINVAL))
        return settle(file, -errno, error);
    int closed = fclose(file->stream);
    file->stream = NULL;
    if (closed != 0 ||
        (replaces && renameat(file->folder, file->temporary, file->folder, file->name) < 0))
        return settle(file, -errno, error);
    file->temporary[0] = '\0';
    return settle(file, 0, error);
}

// One byte shows a disk that is full already.
static int try_temporary(struct saved_file *file) {
    int fd = open_temporary(file);
    if (fd < 0)
        return fd;
    int status = write(fd, "\n", 1) < 0 ? -errno : 0;
    close(fd);
    return status;
}

int file_check(const char *path, struct ebprof_error *error) {
    struct saved_file file = {.path = path, .folder = -1};
    struct destination destination = {0};
    int status = resolve(&file, &destination) ?: check_permission(&file, &destination);
    if (status == 0 && !destination.in_place)
        status = try_temporary(&file);
    return settle(&file, status, error);
}
