/*
 * From an environment to files. The solver links what comes from servers. The built-in installer
 * takes files on this machine, so no cache of the solver's ever holds a stale copy of one. It also
 * takes what the solver fetched, if the solver would run link scripts past the launcher or the
 * sandbox.
 */
#include <unistd.h>

#include "base/fs.h"
#include "base/lock.h"
#include "base/parallel.h"
#include "base/sealed_file.h"
#include "base/settings.h"
#include "base/str.h"
#include "env/install/install.h"
#include "env/solver/solver_channel.h"
#include "env/solver/solver_program.h"
#include "env/solver/solver_state.h"

static char *authorized_url(struct solver *solver, const char *url)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&solver->mutex);
	GHashTableIter iterator;
	void *channel;
	char *authorized = NULL;

	g_hash_table_iter_init(&iterator, solver->channels);
	while (!authorized && g_hash_table_iter_next(&iterator, NULL, &channel))
		authorized = solver_channel_authorize(channel, url);
	return authorized ?: g_strdup(url);
}

/* With the checksum after it, a solver replaces a cached package of that name that differs. */
static bool add_url(struct solver *solver, GPtrArray *urls, const struct env_package *package,
		    GError **error)
{
	const char *url = package->record->url;
	const char *checksum = package_record_checksum(package->record);
	g_autofree char *authorized = url ? authorized_url(solver, url) : NULL;
	g_autofree char *line = g_strjoin("#", authorized, checksum, NULL);

	if (!url || strpbrk(line, "\r\n"))
		return fail(error, ERR_INVALID, "the package %s has no usable URL",
			    package->record->name);
	strings_add(urls, line);
	return true;
}

/* Solvers do not guard their cache against two that extract one package at once. */
static struct lock *lock_package_cache(const struct solver_program *program, enum lock_mode mode,
				       GError **error)
{
	const char *first = *strings_vector(program->package_dirs);
	bool is_ours = first && fs_make_dirs(first, NULL) && access(first, W_OK) == 0;
	g_autofree char *folder = is_ours ? g_strdup(first) : settings_cache_dir("solves");
	g_autofree char *path = g_strdup_printf("%s/pkgtool-%u.lock", folder, (unsigned)getuid());

	return lock_take(path, mode, LOCK_WAIT_FOREVER, error);
}

static bool all_extracted(const struct solver_program *program, const GPtrArray *packages)
{
	for (guint i = 0; i < packages->len; i++) {
		g_autofree char *folder = solver_program_extracted(program, packages->pdata[i]);

		if (!folder)
			return false;
	}
	return true;
}

/* With a NULL prefix they are only fetched. */
static bool link_remote(struct solver *solver, const GPtrArray *packages, const char *prefix,
			bool copy, GError **error)
{
	const struct solver_program *program = solver_get_program(solver, error);
	g_autoptr(GPtrArray) urls = strings_new();

	if (!program)
		return false;
	for (guint i = 0; i < packages->len; i++)
		if (!add_url(solver, urls, packages->pdata[i], error))
			return false;
	enum lock_mode mode = all_extracted(program, packages) ? LOCK_SHARED : LOCK_EXCLUSIVE;
	g_autoptr(Lock) lock = lock_package_cache(program, mode, error);

	return lock && solver_program_link(program, urls, prefix, copy, error);
}

static GPtrArray *remote_packages(const struct environment *environment)
{
	GPtrArray *remote = g_ptr_array_new();

	for (guint i = 0; i < environment->packages->len; i++)
		if (!((const struct env_package *)environment->packages->pdata[i])->path)
			g_ptr_array_add(remote, environment->packages->pdata[i]);
	return remote;
}

static char *find_extracted(const struct solver_program *program, const struct env_package *package,
			    GError **failure, GError **error)
{
	char *folder = solver_program_extracted(program, package);

	if (!folder && *failure)
		fail_with(error, failure);
	else if (!folder)
		fail(error, ERR_FAILED, "%s fetched %s, but it is not in its package cache",
		     program->path, package->record->name);
	return folder;
}

/* The folder of each package in the solver's cache, as a string list. */
static GPtrArray *fetch_packages(struct solver *solver, const GPtrArray *packages, GError **error)
{
	const struct solver_program *program = solver_get_program(solver, error);
	g_autoptr(GPtrArray) folders = strings_new();
	g_autoptr(GError) failure = NULL;

	if (!program)
		return NULL;
	/* conda goes on to link them, which may fail without dependencies but does no harm. */
	if (!all_extracted(program, packages))
		link_remote(solver, packages, NULL, false, &failure);
	for (guint i = 0; i < packages->len; i++) {
		char *folder = find_extracted(program, packages->pdata[i], &failure, error);

		if (!folder)
			return NULL;
		g_ptr_array_add(folders, folder);
	}
	return g_steal_pointer(&folders);
}

static char *fetch_package(struct solver *solver, const struct env_package *package, GError **error)
{
	g_autoptr(GPtrArray) packages = g_ptr_array_new();

	g_ptr_array_add(packages, (void *)package);
	g_autoptr(GPtrArray) folders = fetch_packages(solver, packages, error);

	return folders ? g_strdup(folders->pdata[0]) : NULL;
}

static bool any_runs_script(const GPtrArray *packages, const GPtrArray *folders)
{
	for (guint i = 0; i < packages->len; i++)
		if (install_runs_script(folders->pdata[i],
					((struct env_package *)packages->pdata[i])->record->name))
			return true;
	return false;
}

static bool link_fetched(struct solver *solver, const GPtrArray *packages, const GPtrArray *folders,
			 const struct installation *installation, GError **error)
{
	g_autofree struct install_item *items = g_new(struct install_item, packages->len);
	struct install_options options = { !installation->copy, solver->run };
	g_autoptr(Lock) lock = lock_package_cache(solver->program, LOCK_SHARED, error);

	for (guint i = 0; i < packages->len; i++)
		items[i] =
			(struct install_item){ folders->pdata[i],
					       ((struct env_package *)packages->pdata[i])->record };
	return lock &&
	       install_packages(installation->prefix, items, packages->len, &options, error);
}

static bool install_remote(struct solver *solver, const GPtrArray *packages,
			   const struct installation *installation, GError **error)
{
	g_autoptr(GPtrArray) launcher = launcher_words(&solver->run, error);
	g_autoptr(GPtrArray) folders = NULL;

	if (!launcher || ((launcher->len || solver->run.sandbox) &&
			  !(folders = fetch_packages(solver, packages, error))))
		return false;
	if (folders && any_runs_script(packages, folders))
		return link_fetched(solver, packages, folders, installation, error);
	return link_remote(solver, packages, installation->prefix, installation->copy, error);
}

/* A package of this run needs no check: we have just hashed it. */
static bool check_file(const struct env_package *package, GError **error)
{
	const char *expected = package->record->sha256;

	if (package->content_digest || str_empty(expected))
		return true;
	g_autofree char *actual = hash_file(HASH_SHA256, package->path, error);

	if (!actual || str_equal(actual, expected))
		return actual != NULL;
	fail(error, ERR_FAILED, "%s has sha256 %s, but its channel's index says %s", package->path,
	     actual, expected);
	return fail_hint(error,
			 "if it was replaced on purpose, run `pkgtool index` on the channel");
}

static bool install(struct solver *solver, const struct installation *installation, GError **error)
{
	const struct environment *environment = installation->environment;
	const char *prefix = installation->prefix;
	g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct install_item));
	g_autoptr(GPtrArray) remote = remote_packages(environment);

	for (guint i = 0; i < environment->packages->len; i++) {
		struct env_package *package = environment->packages->pdata[i];
		struct install_item item = { package->path, package->record };

		if (!package->path)
			continue;
		if (!check_file(package, error))
			return false;
		g_array_append_val(items, item);
	}
	/* Solvers refuse a folder that exists and is not yet an environment. */
	rmdir(prefix);
	if (remote->len && !install_remote(solver, remote, installation, error))
		return false;
	if (!items->len)
		return fs_make_dirs(prefix, error);
	return install_packages(prefix, (struct install_item *)items->data, items->len,
				&(struct install_options){ .run = solver->run }, error);
}

bool solver_install(struct solver *solver, const struct environment *environment,
		    const char *prefix, GError **error)
{
	return install(solver,
		       &(struct installation){ .environment = environment, .prefix = prefix },
		       error);
}

struct installing {
	struct solver *solver;
	const struct installation *installations;
};

static bool install_one(size_t index, void *data, GError **error)
{
	const struct installing *installing = data;
	const struct installation *one = &installing->installations[index];

	return install(installing->solver, one, error) ||
	       fail_context(error, "installing the %s environment", one->name);
}

bool solver_install_all(struct solver *solver, const struct installation *installations,
			size_t count, GError **error)
{
	struct installing installing = { solver, installations };
	unsigned with_packages = 0;

	for (size_t i = 0; i < count; i++)
		with_packages += installations[i].environment->packages->len > 0;
	return parallel_for(count, MAX(with_packages, 1), install_one, &installing, error);
}

GPtrArray *solver_fetch(struct solver *solver, const struct environment *environment,
			GError **error)
{
	g_autoptr(GPtrArray) remote = remote_packages(environment);
	g_autoptr(GPtrArray) folders =
		remote->len ? fetch_packages(solver, remote, error) : strings_new();

	if (!folders)
		return NULL;
	GPtrArray *paths = strings_new();

	for (guint i = 0, fetched = 0; i < environment->packages->len; i++) {
		const struct env_package *package = environment->packages->pdata[i];

		strings_add(paths, package->path ?: folders->pdata[fetched++]);
	}
	return paths;
}

struct run_exports *solver_run_exports(struct solver *solver, const struct env_package *package,
				       GError **error)
{
	if (package->path)
		return run_exports_read(package->path, error);
	/* Remembered, so that a cached step needs neither the solver nor its packages. */
	g_autofree char *area = settings_cache_dir("run-exports");
	g_autofree char *digest = json_sha256(package->record->stored);
	g_autofree char *path = path_join(area, digest);
	g_autoptr(json_t) remembered = sealed_read_json(path);

	if (remembered)
		return run_exports_from_json(remembered);
	g_autofree char *folder = fetch_package(solver, package, error);
	g_autoptr(RunExports) exports = folder ? run_exports_read(folder, error) : NULL;

	if (!exports)
		return NULL;
	g_autoptr(json_t) stored = run_exports_to_json(exports);

	return sealed_write_json(path, stored, error) ? g_steal_pointer(&exports) : NULL;
}
