#include "run/supervisor/cgroup.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "run/supervisor/procfs.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

struct cgroup_dialect {
	const char *kind, *mount;
	const char *members, *usage, *peak, *events, *limit, *swap_limit;
	bool swap_limit_includes_memory;
};

static const struct cgroup_dialect version_1 = {
	.kind = "cgroup-v1",
	.mount = CGROUP_ROOT "/memory",
	/* Moving one thread, unlike a process, does not wait for a lock that spans the machine. */
	.members = "tasks",
	.usage = "memory.usage_in_bytes",
	.peak = "memory.max_usage_in_bytes",
	.events = "memory.oom_control",
	.limit = "memory.limit_in_bytes",
	.swap_limit = "memory.memsw.limit_in_bytes",
	.swap_limit_includes_memory = true,
};

static const struct cgroup_dialect version_2 = {
	.kind = "cgroup-v2",
	.mount = CGROUP_ROOT,
	.members = "cgroup.procs",
	.usage = "memory.current",
	.peak = "memory.peak",
	.events = "memory.events",
	.limit = "memory.max",
	.swap_limit = "memory.swap.max",
};

static bool has_file(const char *folder, const char *name)
{
	g_autofree char *path = path_join(folder, name);

	return fs_exists(path);
}

/* Takes `folder`. */
static struct cgroup *cgroup_new(const struct cgroup_dialect *dialect, char *folder)
{
	return g_memdup2(&(struct cgroup){ dialect, folder }, sizeof(struct cgroup));
}

static struct cgroup *find_listed(const char *list, const char *mark,
				  const struct cgroup_dialect *dialect)
{
	const char *at = list ? strstr(list, mark) : NULL;

	if (!at)
		return NULL;
	at += strlen(mark);
	g_autofree char *relative = g_strndup(at, strcspn(at, "\n"));
	char *folder = path_join(dialect->mount, relative);

	/* A container may see its own cgroup as the root of the mount. */
	if (!fs_is_dir(folder))
		str_replace(&folder, g_strdup(dialect->mount));
	return cgroup_new(dialect, folder);
}

struct cgroup *cgroup_enclosing(void)
{
	g_autofree char *list = procfs_read("/proc/self/cgroup");
	struct cgroup *found = find_listed(list, ":memory:/", &version_1);

	return found ? found : find_listed(list, "0::/", &version_2);
}

static bool set_number(const struct cgroup *cgroup, const char *file, uint64_t number)
{
	g_autofree char *path = path_join(cgroup->folder, file);
	g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, number);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && fs_write_fd(fd, text, strlen(text), path, NULL);
}

static bool set_limit(const struct cgroup *cgroup, uint64_t limit)
{
	const struct cgroup_dialect *dialect = cgroup->dialect;

	if (!set_number(cgroup, dialect->limit, limit))
		return false;
	/* A step over its limit should fail, not crawl. Not every kernel accounts for swap. */
	set_number(cgroup, dialect->swap_limit, dialect->swap_limit_includes_memory ? limit : 0);
	return true;
}

/* In version 2, moving a process needs write access to a cgroup that is above both its homes. */
static bool may_move_to(const struct cgroup *enclosing, const char *parent)
{
	g_autofree char *common = path_resolve(parent);

	while (enclosing && strlen(common) > 1 && !path_within(enclosing->folder, common))
		str_replace(&common, g_path_get_dirname(common));
	g_autofree char *members = path_join(common, version_2.members);

	return access(members, W_OK) == 0;
}

struct cgroup *cgroup_create(const struct cgroup *enclosing, uint64_t limit)
{
	const char *parent = g_getenv("PKGTOOL_CGROUP");

	if (str_empty(parent))
		parent = enclosing ? enclosing->folder : NULL;
	if (!parent || str_equal(parent, "off"))
		return NULL;
	bool is_version_1 = has_file(parent, version_1.peak);
	g_autofree char *folder = path_join(parent, "pkgtool-XXXXXX");

	if ((!is_version_1 && !may_move_to(enclosing, parent)) || !g_mkdtemp_full(folder, 0755))
		return NULL;
	g_autoptr(Cgroup) cgroup =
		cgroup_new(is_version_1 ? &version_1 : &version_2, g_steal_pointer(&folder));

	cgroup->member_list = path_join(cgroup->folder, cgroup->dialect->members);
	if (cgroup_peak(cgroup) < 0 || cgroup_oom_kills(cgroup) < 0 ||
	    (limit && !set_limit(cgroup, limit)))
		return NULL;
	return g_steal_pointer(&cgroup);
}

void cgroup_free(struct cgroup *cgroup)
{
	if (!cgroup)
		return;
	if (cgroup->member_list)
		rmdir(cgroup->folder);
	g_free(cgroup->member_list);
	g_free(cgroup->folder);
	g_free(cgroup);
}

const char *cgroup_kind(const struct cgroup *cgroup)
{
	return cgroup->dialect->kind;
}

int64_t cgroup_usage(const struct cgroup *cgroup)
{
	return procfs_number(cgroup->folder, cgroup->dialect->usage, NULL);
}

int64_t cgroup_peak(const struct cgroup *cgroup)
{
	return procfs_number(cgroup->folder, cgroup->dialect->peak, NULL);
}

int64_t cgroup_oom_kills(const struct cgroup *cgroup)
{
	return procfs_number(cgroup->folder, cgroup->dialect->events, "oom_kill");
}

uint64_t cgroup_ceiling(const struct cgroup *cgroup)
{
	g_autofree char *folder = g_strdup(cgroup->folder);
	uint64_t lowest = UINT64_MAX;

	for (; path_within(folder, CGROUP_ROOT); str_replace(&folder, g_path_get_dirname(folder))) {
		int64_t limit = procfs_number(folder, cgroup->dialect->limit, NULL);

		if (limit > 0)
			lowest = MIN(lowest, (uint64_t)limit);
	}
	return lowest;
}

void cgroup_kill(const struct cgroup *cgroup)
{
	for (int round = 0; round < 100; round++) {
		g_autofree char *members = procfs_read("%s/cgroup.procs", cgroup->folder);
		char *at = members;

		if (str_empty(members))
			return;
		for (pid_t pid; (pid = (pid_t)g_ascii_strtoll(at, &at, 10)) > 0;)
			kill(pid, SIGKILL);
		g_usleep(10000);
	}
}
