/* Memory cgroups of either version: the one that we are in, and private ones below it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct cgroup {
	const struct cgroup_dialect *dialect;
	char *folder;
	char *member_list; /* a process that writes "0" here joins; only for a private one */
} Cgroup;

/* The cgroup that accounts for our own memory, or NULL. */
struct cgroup *cgroup_enclosing(void);

/*
 * A new cgroup below ours, or below the folder $PKGTOOL_CGROUP, with `limit` bytes unless that is
 * 0. NULL if none can be had, or if the variable is "off". Freeing it removes it, if it is empty.
 */
struct cgroup *cgroup_create(const struct cgroup *enclosing, uint64_t limit);
void cgroup_free(struct cgroup *cgroup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cgroup, cgroup_free)

/* "cgroup-v1" or "cgroup-v2" */
const char *cgroup_kind(const struct cgroup *cgroup);

/* Each is -1 if the kernel does not say. */
int64_t cgroup_usage(const struct cgroup *cgroup);
int64_t cgroup_peak(const struct cgroup *cgroup);
int64_t cgroup_oom_kills(const struct cgroup *cgroup);

/* The lowest limit of the cgroup and those above it, or UINT64_MAX. */
uint64_t cgroup_ceiling(const struct cgroup *cgroup);

/* Kills the members and waits briefly for them to go. */
void cgroup_kill(const struct cgroup *cgroup);
