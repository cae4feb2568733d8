#include "run/supervisor/procfs.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

#define FORKED_NOT_EXECUTED_FLAG 0x40
#define KERNEL_THREAD_FLAG 0x00200000

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_USER = 14,
	STAT_SYSTEM,
	STAT_REAPED_USER,
	STAT_REAPED_SYSTEM,
	STAT_THREADS = 20,
	STAT_BORN = 22,
	STAT_RESIDENT = 24,
};

char *procfs_read(const char *format, ...)
{
	g_autofree char *path = STR_FORMAT_ARGS(format);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char block[8192];
	ssize_t got;

	if (fd < 0)
		return NULL;
	GString *text = g_string_new(NULL);

	while ((got = read(fd, block, sizeof(block))) > 0) {
		/* Arguments are separated by NULs. */
		for (char *nul = block; (nul = memchr(nul, 0, (size_t)(block + got - nul)));)
			*nul = ' ';
		g_string_append_len(text, block, got);
	}
	return g_string_free(text, got < 0);
}

static int64_t parse_amount(const char *text)
{
	char *end;
	int64_t amount = g_ascii_strtoll(text, &end, 10);

	if (end == text)
		return -1;
	return g_str_has_prefix(end, " kB") ? amount * 1024 : amount;
}

int64_t procfs_value(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = text; at && (at = strstr(at, key)); at += length)
		if ((at == text || at[-1] == '\n') && (at[length] == ' ' || at[length] == ':'))
			return parse_amount(at + length + 1);
	return -1;
}

int64_t procfs_number(const char *folder, const char *file, const char *key)
{
	g_autofree char *text = procfs_read("%s/%s", folder, file);

	if (!text)
		return -1;
	return key ? procfs_value(text, key) : parse_amount(text);
}

static double tick_seconds(int64_t ticks)
{
	return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

GArray *procfs_core_times(void)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IOWAIT,
		IRQ,
		SOFTIRQ,
		STEAL,
		FIELDS
	};
	GArray *cores = g_array_new(false, false, sizeof(struct core_times));
	g_autofree char *text = procfs_read("/proc/stat");

	for (char *at = text; at && g_str_has_prefix(at, "cpu"); at += *at == '\n') {
		double spent[FIELDS];

		at += strlen("cpu");
		int core = *at == ' ' ? -1 : (int)g_ascii_strtoll(at, &at, 10);

		for (int i = 0; i < FIELDS; i++)
			spent[i] = tick_seconds(g_ascii_strtoll(at, &at, 10));
		struct core_times times = {
			.core = core,
			.user = spent[USER] + spent[NICE],
			.system = spent[SYSTEM],
			.interrupts = spent[IRQ] + spent[SOFTIRQ],
			.idle = spent[IDLE],
			.iowait = spent[IOWAIT],
			.steal = spent[STEAL],
		};

		g_array_append_val(cores, times);
		at += strcspn(at, "\n");
	}
	return cores;
}

bool process_read(pid_t pid, struct process *process)
{
	g_autofree char *text = procfs_read("/proc/%d/stat", pid);
	char *name_end = text ? strrchr(text, ')') : NULL;
	int64_t field[STAT_RESIDENT + 1] = { 0 };

	if (!name_end)
		return false;
	char *at = name_end + strlen(") S");

	for (int i = STAT_PARENT; i <= STAT_RESIDENT; i++)
		field[i] = g_ascii_strtoll(at, &at, 10);
	*process = (struct process){
		.pid = pid,
		.parent = (pid_t)field[STAT_PARENT],
		.born = (uint64_t)field[STAT_BORN],
		.only_forked = field[STAT_FLAGS] & FORKED_NOT_EXECUTED_FLAG,
		.in_kernel = field[STAT_FLAGS] & KERNEL_THREAD_FLAG,
		.threads = (unsigned)field[STAT_THREADS],
		.cpu_s = tick_seconds(field[STAT_USER] + field[STAT_SYSTEM]),
		.reaped_cpu_s = tick_seconds(field[STAT_REAPED_USER] + field[STAT_REAPED_SYSTEM]),
		.resident_bytes = (uint64_t)(field[STAT_RESIDENT] * sysconf(_SC_PAGESIZE)),
	};
	*name_end = '\0';
	g_strlcpy(process->name, strchr(text, '(') + 1, sizeof(process->name));
	return true;
}

char *process_command(const struct process *process)
{
	g_autofree char *arguments = procfs_read("/proc/%d/cmdline", process->pid);

	return g_strdup(str_empty(arguments) ? process->name : g_strchomp(arguments));
}

static void add_process(GArray *processes, pid_t pid)
{
	struct process process;

	if (pid > 0 && process_read(pid, &process))
		g_array_append_val(processes, process);
}

GArray *processes_all(void)
{
	GArray *all = g_array_new(false, false, sizeof(struct process));
	g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));)
		add_process(all, (pid_t)g_ascii_strtoll(name, NULL, 10));
	return all;
}

static void add_thread_children(GArray *tree, pid_t pid, pid_t thread)
{
	g_autofree char *list = procfs_read("/proc/%d/task/%d/children", pid, thread);
	char *at = list;

	for (pid_t child; at && (child = (pid_t)g_ascii_strtoll(at, &at, 10));)
		add_process(tree, child);
}

static void add_listed_children(GArray *tree, struct process parent)
{
	if (parent.threads <= 1) {
		add_thread_children(tree, parent.pid, parent.pid);
		return;
	}
	g_autofree char *path = g_strdup_printf("/proc/%d/task", parent.pid);
	g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);

	for (const char *name; threads && (name = g_dir_read_name(threads));)
		add_thread_children(tree, parent.pid, (pid_t)g_ascii_strtoll(name, NULL, 10));
}

static void add_children_among(GArray *tree, pid_t parent, const GArray *all)
{
	for (guint i = 0; i < all->len; i++)
		if (process_at(all, i)->parent == parent)
			g_array_append_vals(tree, process_at(all, i), 1);
}

GArray *processes_tree(pid_t root)
{
	GArray *tree = g_array_new(false, false, sizeof(struct process));
	/* A kernel may be built without lists of children. Reading every process is slower. */
	g_autoptr(GArray) all = fs_exists("/proc/thread-self/children") ? NULL : processes_all();

	add_process(tree, root);
	for (guint i = 0; i < tree->len; i++) {
		if (all)
			add_children_among(tree, process_at(tree, i)->pid, all);
		else
			add_listed_children(tree, *process_at(tree, i));
	}
	return tree;
}

double processes_cpu_s(const GArray *tree)
{
	double total = 0;

	for (guint i = 0; i < tree->len; i++)
		total += process_at(tree, i)->cpu_s + process_at(tree, i)->reaped_cpu_s;
	return total;
}

void processes_signal(const GArray *tree, int signal)
{
	for (guint i = 1; i < tree->len; i++) {
		const struct process *listed = process_at(tree, i);
		struct process now;

		if (process_read(listed->pid, &now) && now.born == listed->born) {
			kill(now.pid, signal);
			kill(now.pid, SIGCONT);
		}
	}
}
