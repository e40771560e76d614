// Which cgroup of the version 2 hierarchy a process is in.
#ifndef EBPROF_TARGET_CGROUP_H
#define EBPROF_TARGET_CGROUP_H

// Each returns a new string, or NULL if it cannot tell.

// As /proc shows it to us: from the top of our cgroup namespace, with "/.." to get above that.
char *cgroup_seen(int entry);
char *cgroup_seen_of_caller(void);

// The whole path of the top of our namespace, from one cgroup's whole path and how we see it.
char *cgroup_namespace_top(const char *whole, const char *seen);

// The whole path of a cgroup that we see so.
char *cgroup_whole(const char *top, const char *seen);

#endif
