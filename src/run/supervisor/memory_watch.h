/* A process tree's memory: its peak, its limit, and whether it ran out. */
#pragma once

#include "run/supervisor/cgroup.h"
#include "run/supervisor/keeper.h"
#include "run/supervisor/run_result.h"

struct memory_watch {
	uint64_t limit;
	struct cgroup *enclosing;
	struct cgroup *cgroup; /* the tree's own, or NULL if we only sample */
	int64_t outside_kills; /* in the enclosing cgroup or the machine, before the run */

	uint64_t current, peak; /* resident, as sampled */
	uint64_t summed;        /* the plain sum of resident sizes when `current` was worked out */
	uint64_t largest_bytes;
	char *largest_command;
};

void memory_watch_init(struct memory_watch *watch, uint64_t limit);
void memory_watch_clear(struct memory_watch *watch);

/* Takes a tree whose root is the keeper. False if it is over a limit that only we enforce. */
bool memory_watch_sample(struct memory_watch *watch, const GArray *tree);

/* Fills in the memory figures and the verdict, given a result that says how the child ended. */
void memory_watch_conclude(const struct memory_watch *watch, const struct keeper_report *usage,
			   struct run_result *result);
