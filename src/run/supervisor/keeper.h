/*
 * The keeper is a copy of our process that stands between us and a supervised child. It adopts the
 * child's orphans, so that each run has a tree of its own, and it kills that tree if we die.
 */
#pragma once

#include <stdint.h>

#include "base/spawn.h"

struct keeper_plan {
	const char *program;
	struct spawn_request spawn; /* with own_group, the tree also leaves our terminal */
	const char *scratch[2];     /* folders to remove once the tree is gone; each may be NULL */
};

enum keeper_news {
	KEEPER_NOT_STARTED, /* `status` is an errno, and nothing follows */
	KEEPER_CHILD_ENDED, /* `status` is a wait status */
	KEEPER_TREE_ENDED,  /* carries the usage, and nothing follows */
	KEEPER_LOST,        /* somebody killed the keeper */
};

struct keeper_report {
	enum keeper_news news;
	int status;
	double wall_s, cpu_s;
	uint64_t largest_bytes;   /* the highest resident size of any one process... */
	uint64_t inherited_bytes; /* ...which the kernel starts counting from this, our own */
};

struct keeper {
	pid_t pid; /* 0 before it has started */
	int fd;    /* readable when there is a report */
	const char *scratch[2];
};

bool keeper_start(struct keeper *keeper, const struct keeper_plan *plan, GError **error);
struct keeper_report keeper_read(const struct keeper *keeper);

/* Has every process of the tree killed. The reports still arrive. */
void keeper_kill_tree(const struct keeper *keeper);

/* Returns when the tree, the scratch folders and the keeper are gone. */
void keeper_finish(struct keeper *keeper);
