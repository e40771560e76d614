#include "target/object_pool.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/table.h"
#include "base/text.h"
#include "target/procfs.h"

struct pooled {
    struct object *object;
    struct stat status;
    bool overlay;
    int root;             // The descriptor of its container's root, or -1.
    unsigned idle_rounds; // 0 once it is marked.
};

// An overlay may put the number of a layer in the high bits of an inode's.
struct inode_files {
    uint32_t low_inode;
    LIST(struct pooled) files;
    UT_hash_handle hh;
};

// A container's file system, held open so that its debug files outlast its processes.
struct root {
    ino_t mount_namespace, inode;
    dev_t device;
    int fd;
};

struct object_pool {
    struct inode_files *inodes;
    LIST(struct root) roots;
    LIST(char *) debug_files;
    bool debuginfod;
};

struct object_pool *object_pool_new(struct ebprof_strings debug_files, bool debuginfod) {
    struct object_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->debuginfod = debuginfod;
    list_each (path, &debug_files) {
        char *copy = strdup(*path);
        if (!copy || !list_push(&pool->debug_files, copy)) {
            free(copy);
            object_pool_free(pool);
            return NULL;
        }
    }
    return pool;
}

static void inode_files_free(struct inode_files *inode) {
    list_each (file, &inode->files)
        object_close(file->object);
    list_free(&inode->files);
    free(inode);
}

void object_pool_free(struct object_pool *pool) {
    if (!pool)
        return;
    table_free(pool->inodes, inode_files_free);
    list_each (root, &pool->roots)
        close(root->fd);
    list_free(&pool->roots);
    list_each (path, &pool->debug_files)
        free(*path);
    list_free(&pool->debug_files);
    free(pool);
}

static bool identify_root(const char *directory, struct root *root) {
    char path[PROCFS_PATH_SIZE * 2];
    struct stat namespace, top;
    snprintf(path, sizeof path, "%s/ns/mnt", directory);
    if (stat(path, &namespace) < 0)
        return false;
    snprintf(path, sizeof path, "%s/root", directory);
    if (stat(path, &top) < 0)
        return false;
    *root = (struct root){namespace.st_ino, top.st_ino, top.st_dev, -1};
    return true;
}

static bool same_root(const struct root *a, const struct root *b) {
    return a->mount_namespace == b->mount_namespace && a->inode == b->inode &&
           a->device == b->device;
}

// A descriptor of the process's root; -1 when that is ours, or cannot be had.
static int open_root(struct object_pool *pool, const struct process *process) {
    char path[PROCFS_PATH_SIZE];
    struct root theirs, ours;
    if (!process || !identify_root(procfs_path(path, process->entry, "."), &theirs) ||
        (identify_root("/proc/thread-self", &ours) && same_root(&theirs, &ours)))
        return -1;
    list_each (root, &pool->roots)
        if (same_root(root, &theirs))
            return root->fd;
    theirs.fd = open(procfs_path(path, process->entry, "root"), O_PATH | O_CLOEXEC);
    if (theirs.fd < 0 || list_push(&pool->roots, theirs))
        return theirs.fd;
    close(theirs.fd);
    return -1;
}

static void close_root_if_unused(struct object_pool *pool, int fd) {
    table_each (inode, fd < 0 ? NULL : pool->inodes)
        list_each (file, &inode->files)
            if (file->root == fd)
                return;
    list_each (root, &pool->roots) {
        if (root->fd == fd) {
            close(fd);
            *root = pool->roots.items[--pool->roots.count];
        }
    }
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool same_inode(const struct pooled *a, const struct pooled *b) {
    return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino;
}

// Containers of one image see its files on devices of their own, but the kernel probes the inode
// beneath: as two objects, a file would have each call counted twice.
static bool same_file(const struct pooled *a, const struct pooled *b) {
    if (a->status.st_size != b->status.st_size || !same_time(a->status.st_mtim, b->status.st_mtim))
        return false;
    return same_inode(a, b) ||
           ((a->overlay || b->overlay) && same_time(a->status.st_ctim, b->status.st_ctim));
}

static bool only_touched(const struct pooled *old, const struct pooled *new) {
    const char *old_id = object_facts(old->object)->build_id;
    const char *new_id = object_facts(new->object)->build_id;
    if (!old_id || !new_id || strcmp(old_id, new_id) != 0)
        return false;
    return same_inode(old, new) && old->status.st_size == new->status.st_size;
}

static struct inode_files *files_of_inode(struct object_pool *pool, uint32_t low_inode) {
    return table_find_or_add(pool->inodes, low_inode, low_inode);
}

static int keep(struct inode_files *inode, struct pooled file, struct object **object,
                struct ebprof_error *error) {
    list_each (old, &inode->files) {
        if (only_touched(old, &file)) {
            object_close(file.object);
            old->status = file.status;
            *object = old->object;
            return 0;
        }
    }
    if (!list_push(&inode->files, file)) {
        object_close(file.object);
        return fail_memory(error);
    }
    *object = file.object;
    return 0;
}

// Takes over `fd`. `process` is NULL for a file of our own file system.
static int adopt(struct object_pool *pool, int fd, const char *path, const struct process *process,
                 struct object **object, struct ebprof_error *error) {
    struct pooled file = {0};
    struct statfs file_system;
    file.overlay = fstatfs(fd, &file_system) == 0 && file_system.f_type == OVERLAYFS_SUPER_MAGIC;
    int result = fstat(fd, &file.status) < 0 ? -errno : -ENOMEM;
    struct inode_files *inode =
        result == -ENOMEM ? files_of_inode(pool, (uint32_t)file.status.st_ino) : NULL;
    if (!inode) {
        close(fd);
        return fail(error, result, "cannot read %s: %s", path, strerror(-result));
    }
    list_each (old, &inode->files) {
        if (same_file(old, &file)) {
            close(fd);
            *object = old->object;
            return 0;
        }
    }

    char root[PROCFS_PATH_SIZE];
    file.root = open_root(pool, process);
    snprintf(root, sizeof root, "/proc/self/fd/%d", file.root);
    struct debug_search search = {
        .root = file.root < 0 ? NULL : root,
        .files = {(const char *const *)pool->debug_files.items, pool->debug_files.count},
        .debuginfod = pool->debuginfod,
    };
    result = object_open(fd, path, &search, &file.object, error);
    result = result < 0 ? result : keep(inode, file, object, error);
    close_root_if_unused(pool, file.root);
    return result;
}

int object_pool_open(struct object_pool *pool, const char *path, struct object **object,
                     struct ebprof_error *error) {
    int fd = open_regular_file(path);
    if (fd == -ENOEXEC)
        return fail(error, fd, "%s is not a regular file; name a program or a library", path);
    if (fd < 0)
        return fail(error, fd, "cannot open %s: %s", path, strerror(-fd));
    // The label that a process's maps would give it.
    char *real_path = realpath(path, NULL);
    int result = adopt(pool, fd, real_path ? real_path : path, NULL, object, error);
    free(real_path);
    return result;
}

int object_pool_open_mapping(struct object_pool *pool, const struct process *process,
                             const struct mapping *mapping, struct object **object, bool *foreign,
                             struct ebprof_error *error) {
    int fd = process_open_mapping(process, mapping, error);
    *foreign = fd == -ENOEXEC;
    if (fd < 0)
        return fd;
    char magic[SELFMAG];
    *foreign = pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) != 0;
    if (!*foreign)
        return adopt(pool, fd, mapping->path, process, object, error);
    close(fd);
    return fail(error, -ENOEXEC, "%s is not an ELF file", mapping->path);
}

static struct pooled *find_pooled(struct object_pool *pool, const struct object *object,
                                  struct inode_files **inode) {
    uint32_t low_inode = (uint32_t)object_facts(object)->inode;
    HASH_FIND(hh, pool->inodes, &low_inode, sizeof low_inode, *inode);
    if (*inode)
        list_each (file, &(*inode)->files)
            if (file->object == object)
                return file;
    return NULL;
}

void object_pool_mark(struct object_pool *pool, const struct address_space *space) {
    for (size_t i = 0; space && i < space->objects.count; i++) {
        struct inode_files *inode;
        struct pooled *file = find_pooled(pool, space->objects.items[i].object, &inode);
        if (file)
            file->idle_rounds = 0;
    }
}

bool object_pool_list_idle(struct object_pool *pool, struct idle_objects *idle) {
    table_each (inode, pool->inodes) {
        list_each (file, &inode->files) {
            struct stat status;
            unsigned rounds = file->idle_rounds++;
            bool deleted = rounds && fstat(object_facts(file->object)->fd, &status) == 0 &&
                           status.st_nlink == 0;
            if (rounds && !list_push(idle, (struct idle_object){file->object, rounds, deleted}))
                return false;
        }
    }
    return true;
}

void object_pool_close(struct object_pool *pool, struct object *object) {
    struct inode_files *inode;
    struct pooled *file = find_pooled(pool, object, &inode);
    if (!file)
        return;
    int root = file->root;
    object_close(object);
    *file = inode->files.items[--inode->files.count];
    if (!inode->files.count) {
        HASH_DEL(pool->inodes, inode);
        inode_files_free(inode);
    }
    close_root_if_unused(pool, root);
}

void object_pool_trim(struct object_pool *pool) {
    for (struct inode_files *inode = pool->inodes; inode; inode = inode->hh.next)
        list_each (file, &inode->files)
            object_trim(file->object);
}

static bool debug_file_is_used(struct object_pool *pool, size_t index) {
    for (struct inode_files *inode = pool->inodes; inode; inode = inode->hh.next)
        list_each (file, &inode->files)
            if (object_uses_debug_file(file->object, index))
                return true;
    return false;
}

int object_pool_check_debug_files(struct object_pool *pool, struct ebprof_error *error) {
    for (size_t i = 0; i < pool->debug_files.count; i++) {
        const char *path = pool->debug_files.items[i];
        int fd = open_regular_file(path);
        if (fd < 0)
            return fail(error, fd, "cannot open the debug file %s: %s", path,
                        fd == -ENOEXEC ? "not a regular file" : strerror(-fd));
        close(fd);
        if (!debug_file_is_used(pool, i))
            return fail(error, -EINVAL,
                        "the debug file %s does not match the target: it is from another build, or "
                        "damaged; compare the build IDs (readelf -n)",
                        path);
    }
    return 0;
}
