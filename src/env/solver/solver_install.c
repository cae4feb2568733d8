/* From an environment to files: packages are fetched, and then handed to the installer. */
#include "base/cancel.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/redact.h"
#include "base/sealed_file.h"
#include "base/settings.h"
#include "base/str.h"
#include "conda/condarc.h"
#include "conda/prefix.h"
#include "env/install/install.h"
#include "env/install/package_cache.h"
#include "env/solver/solver_channel.h"
#include "env/solver/solver_program.h"
#include "env/solver/solver_state.h"

/* A download mostly waits, so more threads than cores pay off. */
#define DOWNLOAD_THREADS 8

static char *authorized_url(struct solver *solver, const char *url)
{
	g_autoptr(GPtrArray) bases = strings_new();
	GHashTableIter iterator;
	struct solver_channel *channel;

	g_mutex_lock(&solver->mutex);
	g_hash_table_iter_init(&iterator, solver->channels);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&channel))
		if (channel->url)
			strings_add(bases, channel->url);
	g_mutex_unlock(&solver->mutex);
	condarc_add_urls(bases);
	return url_authorize(url, bases);
}

/* It may know a login or a scheme that we do not, as from its own store or a plug-in. */
static char *fetch_with_solver(const struct solver_program *program,
			       const struct package_record *record, const char *url, GError **error)
{
	static GMutex alone; /* solvers do not guard their cache against each other */
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&alone);

	if (!solver_program_download(program, record, url, error))
		return NULL;
	g_autofree char *folder = package_cache_find(program->package_dirs, record);

	if (folder && package_cache_is_whole(folder))
		return g_steal_pointer(&folder);
	return or_null(
		fail(error, ERR_FAILED, "%s did not fetch that very package", program->path));
}

static bool fail_to_fetch(const struct solver_program *program, const struct package_record *record,
			  const GError *ours, const GError *solvers, GError **error)
{
	g_autofree char *stem = package_record_stem(record);
	g_autofree char *damaged = package_cache_find(program->package_dirs, record);

	if (!cancel_check(error))
		return false;
	fail(error, ERR_FAILED, "%s%s%s", ours->message, solvers ? "\n" : "",
	     solvers ? solvers->message : "");
	return damaged ? fail_context(error, "%s is damaged, and cannot be fetched again", damaged)
		       : fail_context(error, "%s is not in the package cache", stem);
}

struct fetching {
	struct solver *solver;
	const GPtrArray *packages; /* of struct env_package */
	GPtrArray *paths;          /* one for each; NULL while it is missing */
};

static bool fetch_one(size_t index, void *data, GError **error)
{
	const struct fetching *job = data;
	const struct solver_program *program = job->solver->program;
	const struct package_record *record =
		((struct env_package *)job->packages->pdata[index])->record;
	void **path = &job->paths->pdata[index];
	g_autoptr(GError) ours = NULL;
	g_autoptr(GError) solvers = NULL;

	if (*path)
		return true;
	if (!record->url)
		return fail(error, ERR_INVALID, "the package %s has no URL", record->name);
	g_autofree char *url = authorized_url(job->solver, record->url);

	*path = package_cache_add(program->package_dirs, record,
				  &(struct package_download){ url, job->solver->route }, &ours);
	if (!error_is(ours, ERR_NO_ANSWER))
		return *path || fail_with(error, &ours);
	*path = settings_offline() ? NULL : fetch_with_solver(program, record, url, &solvers);
	return *path || fail_to_fetch(program, record, ours, solvers, error);
}

/* As solver_fetch. With `distrust`, a folder in a cache is checked, and replaced if need be. */
static GPtrArray *fetch_packages(struct solver *solver, const GPtrArray *packages, bool distrust,
				 GError **error)
{
	g_autoptr(GPtrArray) paths = strings_new();
	bool has_all = true;

	for (guint i = 0; i < packages->len; i++) {
		const struct env_package *package = packages->pdata[i];
		char *path = g_strdup(package->path);

		if (!path && !solver_get_program(solver, error))
			return NULL;
		if (!path && !distrust)
			path = package_cache_find(solver->program->package_dirs, package->record);
		has_all &= path != NULL;
		g_ptr_array_add(paths, path);
	}
	if (!has_all &&
	    !parallel_for(packages->len, MAX(DOWNLOAD_THREADS, parallel_cores()), fetch_one,
			  &(struct fetching){ solver, packages, paths }, error))
		return NULL;
	return g_steal_pointer(&paths);
}

GPtrArray *solver_fetch(struct solver *solver, const struct environment *environment,
			GError **error)
{
	return fetch_packages(solver, environment->packages, false, error);
}

char *solver_fetch_one(struct solver *solver, const struct env_package *package, GError **error)
{
	g_autoptr(GPtrArray) alone = g_ptr_array_new();

	g_ptr_array_add(alone, (void *)package);
	g_autoptr(GPtrArray) paths = fetch_packages(solver, alone, false, error);

	return paths ? g_strdup(paths->pdata[0]) : NULL;
}

struct environment *solver_guess(struct solver *solver, const GPtrArray *specs)
{
	const struct solver_program *program = solver_get_program(solver, NULL);
	struct environment *environment = environment_new();

	for (guint i = 0; program && i < specs->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(specs->pdata[i], NULL);
		g_autofree char *folder =
			spec && !environment_find(environment, spec->name)
				? package_cache_newest(program->package_dirs, spec)
				: NULL;
		g_autoptr(PackageRecord) record = folder ? extracted_record(folder) : NULL;

		if (record)
			environment_add_local(environment, &(struct env_package){ record, folder },
					      NULL);
	}
	return environment;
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

static bool install_from(struct solver *solver, const struct installation *installation,
			 const GPtrArray *paths, GError **error)
{
	g_autofree struct install_item *items = g_new(struct install_item, paths->len);
	const char *foreign_platform =
		str_equal(installation->platform, solver->platform) ? NULL : installation->platform;
	/* Two platforms share noarch packages, for whose sake each would use up the other's spare.
	 */
	g_autofree char *role = g_strjoin(" ", installation->name, foreign_platform, NULL);
	const struct install_options options = { solver->run,
						 solver->spares,
						 role,
						 installation->runs_pip,
						 installation->in_doubt,
						 foreign_platform,
						 installation->foreign };

	for (guint i = 0; i < paths->len; i++) {
		const struct env_package *package = installation->environment->packages->pdata[i];

		if (package->path && !check_file(package, error))
			return false;
		items[i] = (struct install_item){ paths->pdata[i], package->record };
	}
	return install_packages(installation->prefix, items, paths->len, &options, error);
}

static bool any_is_damaged(const GPtrArray *paths)
{
	for (guint i = 0; i < paths->len; i++)
		if (fs_is_dir(paths->pdata[i]) && !package_cache_is_whole(paths->pdata[i]))
			return true;
	return false;
}

/* Looking for damage reads every package's list of files, so it waits for a failure. */
static bool install(struct solver *solver, const struct installation *installation, GError **error)
{
	const GPtrArray *packages = installation->environment->packages;
	g_autoptr(GPtrArray) paths = fetch_packages(solver, packages, false, error);
	g_autoptr(GError) failure = NULL;

	if (!paths || install_from(solver, installation, paths, &failure))
		return paths != NULL;
	if (cancel_signal() || !any_is_damaged(paths))
		return fail_with(error, &failure);
	g_autoptr(GPtrArray) mended = fetch_packages(solver, packages, true, error);

	return mended && fs_remove_large(installation->prefix, error) &&
	       install_from(solver, installation, mended, error);
}

bool solver_install(struct solver *solver, const struct environment *environment,
		    const char *prefix, GError **error)
{
	return install(solver, &(struct installation){ "plain", environment, prefix }, error);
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

void solver_keep_environments(struct solver *solver, const char *folder)
{
	spares_take_back(solver->spares, folder);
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
	g_autofree char *folder = solver_fetch_one(solver, package, error);
	g_autoptr(RunExports) exports = folder ? run_exports_read(folder, error) : NULL;

	if (!exports)
		return NULL;
	g_autoptr(json_t) stored = run_exports_to_json(exports);

	return sealed_write_json(path, stored, error) ? g_steal_pointer(&exports) : NULL;
}
