/* What the kernel says of processes and of the machine. Whatever is unreadable is just absent. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The text of a file under /proc or /sys, or NULL. */
char *procfs_read(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The number on the line "KEY 12" or "KEY: 12 kB", in bytes if it has that unit. Else -1. */
int64_t procfs_value(const char *text, const char *key);

/* procfs_value for one file. With a NULL key, the file holds only the number. */
int64_t procfs_number(const char *folder, const char *file, const char *key);

/* Seconds that a core has spent, from one line of /proc/stat. */
struct core_times {
	int core; /* -1 for the sum of all */
	double user, system, interrupts, idle, iowait, steal;
};

/* An array of struct core_times: the sum first, then each core. */
GArray *procfs_core_times(void);

struct process {
	pid_t pid, parent;
	uint64_t born; /* tells processes of one id apart */
	char name[16];
	bool in_kernel;
	bool only_forked; /* it still runs its parent's program */
	unsigned threads;
	double cpu_s;
	double reaped_cpu_s; /* of the children that it has waited for */
	uint64_t resident_bytes;
};

bool process_read(pid_t pid, struct process *process);

/* Its arguments as one line, or its name if they are gone. */
char *process_command(const struct process *process);

/* Arrays of struct process. A tree has its root first, and parents before their children. */
GArray *processes_all(void);
GArray *processes_tree(pid_t root);

#define process_at(processes, index) (&g_array_index(processes, struct process, index))

/* The CPU time of a tree, with that of its members that have ended. */
double processes_cpu_s(const GArray *tree);

/* Signals all but the root, and wakes those that are stopped. */
void processes_signal(const GArray *tree, int signal);
