#include "run/supervisor/memory_watch.h"

#include <signal.h>

#include "base/str.h"
#include "run/supervisor/procfs.h"

/* The kernel's counts of resident pages are approximate. */
#define RESIDENT_SLACK (2 << 20)

static int64_t count_outside_kills(const struct memory_watch *watch)
{
	int64_t kills = watch->enclosing ? cgroup_oom_kills(watch->enclosing) : -1;

	return kills >= 0 ? kills : procfs_number("/proc", "vmstat", "oom_kill");
}

void memory_watch_init(struct memory_watch *watch, uint64_t limit)
{
	*watch = (struct memory_watch){ .limit = limit, .enclosing = cgroup_enclosing() };
	watch->cgroup = cgroup_create(watch->enclosing, limit);
	if (!watch->cgroup)
		watch->outside_kills = count_outside_kills(watch);
}

void memory_watch_clear(struct memory_watch *watch)
{
	cgroup_free(watch->cgroup);
	cgroup_free(watch->enclosing);
	g_free(watch->largest_command);
}

/* Counts a shared page once, at the price of walking each process's page tables. */
static uint64_t proportional_size(const GArray *tree)
{
	uint64_t total = 0;

	for (guint i = 1; i < tree->len; i++) {
		struct process process = *process_at(tree, i);
		g_autofree char *text = procfs_read("/proc/%d/smaps_rollup", process.pid);
		int64_t share = procfs_value(text, "Pss");

		if (share >= 0)
			total += (uint64_t)share;
		else if (process_read(process.pid, &process))
			total += process.resident_bytes;
	}
	return total;
}

static void update_current(struct memory_watch *watch, const GArray *tree, uint64_t summed)
{
	uint64_t change = MAX(summed, watch->summed) - MIN(summed, watch->summed);
	bool may_be_over = watch->limit && summed > watch->limit;

	if (watch->cgroup)
		watch->current = MIN(summed, (uint64_t)cgroup_usage(watch->cgroup));
	else if (tree->len <= 2)
		watch->current = summed;
	/* Copying on write fills memory without changing the sum, so look again now and then. */
	else if (may_be_over || change > summed / 50 || g_random_int_range(0, 8) == 0)
		watch->current = proportional_size(tree);
	else
		return;
	watch->summed = summed;
}

bool memory_watch_sample(struct memory_watch *watch, const GArray *tree)
{
	const struct process *largest = NULL;
	uint64_t summed = 0;

	/* Until the child starts its program, its memory and its name are ours. */
	if (tree->len == 2 && process_at(tree, 1)->only_forked)
		return true;
	for (guint i = 1; i < tree->len; i++) {
		const struct process *process = process_at(tree, i);

		summed += process->resident_bytes;
		if (!largest || process->resident_bytes > largest->resident_bytes)
			largest = process;
	}
	if (largest && largest->resident_bytes > watch->largest_bytes) {
		watch->largest_bytes = largest->resident_bytes;
		str_replace(&watch->largest_command, process_command(largest));
	}
	update_current(watch, tree, summed);
	watch->peak = MAX(watch->peak, watch->current);
	return watch->cgroup || !watch->limit || watch->current <= watch->limit;
}

static void set_peaks(const struct memory_watch *watch, const struct keeper_report *usage,
		      struct run_result *result)
{
	/* The kernel's record of the largest process catches a spike between two samples. */
	bool trusted = usage->largest_bytes > usage->inherited_bytes + RESIDENT_SLACK;
	uint64_t resident = MAX(watch->peak, trusted ? usage->largest_bytes : 0);

	if (!resident)
		resident = MIN(usage->largest_bytes, watch->limit ? watch->limit : UINT64_MAX);
	result->memory_source = watch->cgroup ? cgroup_kind(watch->cgroup) : "sampling";
	result->peak_memory_bytes =
		watch->cgroup ? (uint64_t)MAX(cgroup_peak(watch->cgroup), 0) : resident;
	result->peak_resident_bytes = MIN(resident, result->peak_memory_bytes);
}

static uint64_t find_ceiling(const struct memory_watch *watch)
{
	uint64_t machine = (uint64_t)procfs_number("/proc", "meminfo", "MemTotal");

	return watch->enclosing ? MIN(machine, cgroup_ceiling(watch->enclosing)) : machine;
}

static void rule(struct run_result *result, enum oom_verdict verdict, const char *evidence)
{
	result->oom = verdict;
	result->oom_evidence = evidence;
}

/* SIGKILL from the kernel and from a person look the same, so only other evidence counts. */
static void judge_kill(const struct memory_watch *watch, struct run_result *result)
{
	if (!watch->cgroup && count_outside_kills(watch) > watch->outside_kills)
		rule(result, OOM_LIKELY, "the kernel killed some process for memory meanwhile");
	else if (result->peak_resident_bytes > result->memory_ceiling_bytes / 10 * 9)
		rule(result, OOM_LIKELY, "it had nearly all the memory that there is");
	else
		rule(result, OOM_NO, "the kernel did not kill it; a person or another program did");
}

void memory_watch_conclude(const struct memory_watch *watch, const struct keeper_report *usage,
			   struct run_result *result)
{
	set_peaks(watch, usage, result);
	result->memory_limit_bytes = watch->limit;
	result->largest_process_bytes = watch->largest_bytes;
	if (watch->cgroup && cgroup_oom_kills(watch->cgroup) > 0)
		rule(result, OOM_CONFIRMED, "the kernel killed one of its processes");
	else if (!watch->cgroup && watch->limit && result->peak_memory_bytes > watch->limit)
		rule(result, OOM_CONFIRMED, "it went over its memory limit");
	if (result->status == 0 && result->oom == OOM_NO)
		return;
	result->memory_ceiling_bytes = find_ceiling(watch);
	if (result->oom == OOM_CONFIRMED && usage->largest_bytes > usage->inherited_bytes)
		result->largest_process_bytes = MAX(watch->largest_bytes, usage->largest_bytes);
	if (result->oom == OOM_NO && result->status == 128 + SIGKILL &&
	    result->outcome != RUN_STOPPED)
		judge_kill(watch, result);
}
