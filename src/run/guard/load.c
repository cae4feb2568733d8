#include "run/guard/load.h"

#include <math.h>
#include <unistd.h>

#include "base/report.h"
#include "run/supervisor/procfs.h"

/* The kernel counts in ticks, so a few of them in a shorter time would look like a heavy load. */
#define SHORTEST_WINDOW_S 0.25
/* The machine's count and the processes' own differ by about this share of what they count. */
#define COUNTING_ERROR 0.05
#define MOST_PROCESSES_NAMED 5

struct snapshot {
	gint64 taken;
	double machine_s, own_s;
	GArray *others; /* struct process, by id */
};

struct load_meter {
	struct snapshot last;
};

static int by_id(const void *a, const void *b)
{
	return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

static int by_most_cpu(const void *a, const void *b)
{
	double more = ((const struct process *)b)->cpu_s - ((const struct process *)a)->cpu_s;

	return (more > 0) - (more < 0);
}

static const struct process *find(const GArray *sorted, pid_t pid)
{
	struct process key = { .pid = pid };

	return sorted->len ? bsearch(&key, sorted->data, sorted->len, sizeof(key), by_id) : NULL;
}

static bool is_ours(const GArray *all, const struct process *process, pid_t self)
{
	for (guint hops = 0; process && hops < all->len; hops++) {
		if (process->pid == self)
			return true;
		process = find(all, process->parent);
	}
	return false;
}

static double machine_cpu_s(void)
{
	g_autoptr(GArray) cores = procfs_core_times();
	const struct core_times *sum = (struct core_times *)cores->data;

	return cores->len ? sum->user + sum->system : 0;
}

static double own_cpu_s(void)
{
	g_autoptr(GArray) tree = processes_tree(getpid());

	return processes_cpu_s(tree);
}

static struct snapshot take_snapshot(void)
{
	struct snapshot snapshot = {
		.own_s = own_cpu_s(),
		.machine_s = machine_cpu_s(),
		.taken = g_get_monotonic_time(),
		.others = g_array_new(false, false, sizeof(struct process)),
	};

	/* A process that ends during one walk of the tree is missed by it, so there are two. */
	snapshot.own_s = fmax(snapshot.own_s, own_cpu_s());
	g_autoptr(GArray) all = processes_all();
	pid_t self = getpid();

	g_array_sort(all, by_id);
	for (guint i = 0; i < all->len; i++)
		if (!is_ours(all, process_at(all, i), self))
			g_array_append_vals(snapshot.others, process_at(all, i), 1);
	return snapshot;
}

struct load_meter *load_meter_new(void)
{
	return g_memdup2(&(struct load_meter){ take_snapshot() }, sizeof(struct load_meter));
}

void load_meter_free(struct load_meter *meter)
{
	if (!meter)
		return;
	g_array_unref(meter->last.others);
	g_free(meter);
}

/* The processes that worked between two snapshots, busiest first, with only that work's time. */
static GArray *find_workers(const struct snapshot *before, const struct snapshot *after)
{
	GArray *workers = g_array_new(false, false, sizeof(struct process));

	for (guint i = 0; i < after->others->len; i++) {
		struct process process = *process_at(after->others, i);
		const struct process *earlier = find(before->others, process.pid);

		if (earlier && earlier->born == process.born)
			process.cpu_s -= earlier->cpu_s;
		if (process.cpu_s > 0)
			g_array_append_val(workers, process);
	}
	g_array_sort(workers, by_most_cpu);
	return workers;
}

double load_meter_read(struct load_meter *meter, json_t **processes)
{
	struct snapshot before = meter->last, now = take_snapshot();
	g_autoptr(GArray) workers = find_workers(&before, &now);
	double to_percent = 100 / fmax(seconds_since(before.taken), SHORTEST_WINDOW_S);
	double seen_s = 0, kernel_s = 0;

	*processes = json_array();
	for (guint i = 0; i < workers->len; i++) {
		const struct process *worker = process_at(workers, i);

		/* Kernel threads mostly do what the command asked for, such as writing its files.
		 */
		*(worker->in_kernel ? &kernel_s : &seen_s) += worker->cpu_s;
		if (!worker->in_kernel && json_array_size(*processes) < MOST_PROCESSES_NAMED)
			json_array_append_new(*processes,
					      json_pack("{si so si}", "pid", worker->pid, "name",
							json_text(worker->name), "cpu_percent",
							(int)lround(worker->cpu_s * to_percent)));
	}
	/* The machine's count also has short-lived processes, and those in other containers. */
	double own_s = fmax(now.own_s - before.own_s, 0);
	double rest_s = now.machine_s - before.machine_s - kernel_s - own_s * (1 + COUNTING_ERROR);

	g_array_unref(before.others);
	meter->last = now;
	return fmax(seen_s, rest_s) * to_percent;
}
