#include "env/solver/solver.h"

#include "base/fs.h"
#include "base/str.h"
#include "conda/condarc.h"
#include "conda/match_spec.h"
#include "conda/package.h"
#include "env/solver/pool.h"
#include "env/solver/solver_state.h"

#define DEFAULT_CHANNEL "conda-forge"

struct solver *solver_new(const struct solver_options *options)
{
	struct solver *solver = g_new0(struct solver, 1);

	solver->chosen_channels = strings_new();
	if (options->channels)
		strings_add_all(solver->chosen_channels, options->channels);
	solver->refresh = options->refresh;
	solver->run = options->run;
	solver->started = g_get_real_time();
	solver->channels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)solver_channel_free);
	g_mutex_init(&solver->mutex);
	return solver;
}

void solver_free(struct solver *solver)
{
	if (!solver)
		return;
	g_mutex_clear(&solver->mutex);
	g_ptr_array_unref(solver->chosen_channels);
	solver_program_free(solver->program);
	json_decref(solver->settings);
	g_hash_table_unref(solver->channels);
	g_free(solver);
}

const struct solver_program *solver_get_program(struct solver *solver, GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&solver->mutex);

	if (!solver->program)
		solver->program = solver_program_find(error);
	return solver->program;
}

static GPtrArray *channel_texts(const struct solver *solver, const struct package_sources *sources,
				GError **error)
{
	g_auto(GStrv) listed = g_strsplit(sources->channel_sources ?: "", ",", -1);
	GPtrArray *texts =
		solver->chosen_channels->len || *listed ? strings_new() : condarc_channels(error);

	if (!texts)
		return NULL;
	strings_add_all(texts, strings_vector(solver->chosen_channels));
	for (char **text = listed; *text; text++)
		if (*g_strstrip(*text))
			strings_add_unique(texts, *text);
	if (!texts->len)
		strings_add(texts, DEFAULT_CHANNEL);
	if (sources->next_channel)
		g_ptr_array_insert(texts, 0, g_strdup(sources->next_channel));
	if (sources->first_folder)
		g_ptr_array_insert(texts, 0, path_resolve(sources->first_folder));
	return texts;
}

GPtrArray *solver_get_channels(struct solver *solver, const struct package_sources *sources,
			       GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&solver->mutex);
	g_autoptr(GPtrArray) texts = channel_texts(solver, sources, error);
	g_autoptr(GPtrArray) channels = g_ptr_array_new();

	if (!texts || (!solver->settings && !(solver->settings = condarc_settings(error))))
		return NULL;
	for (guint i = 0; i < texts->len; i++) {
		struct solver_channel *channel =
			g_hash_table_lookup(solver->channels, texts->pdata[i]);

		if (!channel) {
			channel = solver_channel_new(texts->pdata[i], solver->settings, error);
			if (!channel)
				return NULL;
			g_hash_table_insert(solver->channels, g_strdup(texts->pdata[i]), channel);
		}
		g_ptr_array_add(channels, channel);
	}
	return g_steal_pointer(&channels);
}

GPtrArray *solver_public_channels(struct solver *solver, const struct package_sources *sources,
				  GError **error)
{
	g_autoptr(GPtrArray) channels = solver_get_channels(solver, sources, error);

	if (!channels)
		return NULL;
	GPtrArray *texts = strings_new();

	for (guint i = 0; i < channels->len; i++) {
		const struct solver_channel *channel = channels->pdata[i];

		if (!channel->folder)
			g_ptr_array_add(texts, str_redact(channel->text));
	}
	return texts;
}

static bool add_records(struct environment *environment, const json_t *records,
			const GPtrArray *locals, GError **error)
{
	for (size_t i = 0; i < json_array_size(records); i++) {
		const json_t *record = json_array_get(records, i);
		const struct local_package *local = local_package_find(locals, record);

		if (local ? !environment_add_local(environment, local, error)
			  : !environment_add_record(environment, record, error))
			return false;
	}
	return true;
}

static struct environment *environment_of(const struct pool_choice *choice, const json_t *records,
					  GError **error)
{
	g_autoptr(Environment) environment = environment_new();

	for (guint i = 0; i < choice->packages->len; i++)
		if (!environment_add_local(environment, choice->packages->pdata[i], error))
			return NULL;
	return add_records(environment, records, NULL, error) ? g_steal_pointer(&environment)
							      : NULL;
}

/* Takes the folders that lead `channels` into the pool, and returns the channels after them. */
static GPtrArray *pool_leading_folders(struct pool *pool, const GPtrArray *channels)
{
	GPtrArray *others = g_ptr_array_new();

	for (guint i = 0; i < channels->len; i++) {
		g_autoptr(GPtrArray) packages =
			others->len ? NULL : solver_channel_packages(channels->pdata[i]);

		if (packages)
			pool_add(pool, packages);
		else
			g_ptr_array_add(others, channels->pdata[i]);
	}
	return others;
}

/*
 * Chooses among this machine's packages, and asks the solver only for what they need from
 * elsewhere. That question stays the same from night to night, so its answer can be reused.
 * Returns NULL without an error if the two parts cannot be settled apart.
 */
static struct environment *solve_in_parts(struct solver *solver, const struct solve_inputs *whole,
					  GError **error)
{
	g_autoptr(Pool) pool = pool_new();

	if (whole->locals)
		pool_add(pool, whole->locals);
	g_autoptr(GPtrArray) others = pool_leading_folders(pool, whole->channels);
	g_autoptr(PoolChoice) choice = pool_choose(pool, whole->specs);

	if (!choice || (choice->rest->len && !others->len))
		return NULL;
	if (!choice->rest->len)
		return environment_of(choice, NULL, error);
	bool is_whole =
		others->len == whole->channels->len && !(whole->locals && whole->locals->len);
	g_autoptr(json_t) records = solve_or_reuse(
		solver, &(struct solve_inputs){ choice->rest, others }, is_whole ? error : NULL);

	return records && pool_choice_fits(pool, choice, records)
		       ? environment_of(choice, records, error)
		       : NULL;
}

static struct environment *solve_whole(struct solver *solver, const struct solve_inputs *inputs,
				       GError **error)
{
	g_autoptr(json_t) records = solve_or_reuse(solver, inputs, error);
	g_autoptr(Environment) environment = environment_new();

	if (!records || !add_records(environment, records, inputs->locals, error))
		return NULL;
	return g_steal_pointer(&environment);
}

/* Specs go on a command line, and some come from foreign packages. */
static bool check_specs(const GPtrArray *specs, GError **error)
{
	for (guint i = 0; i < specs->len; i++) {
		const char *text = specs->pdata[i];
		g_autoptr(MatchSpec) spec = match_spec_parse(text, error);

		if (!spec)
			return false;
		if (text[0] == '-')
			return fail(error, ERR_INVALID, "'%s' is not a package", text);
	}
	return true;
}

struct environment *solver_solve(struct solver *solver, const GPtrArray *specs,
				 const struct package_sources *sources, GError **error)
{
	if (!specs->len)
		return environment_new();
	g_autoptr(GPtrArray) channels = solver_get_channels(solver, sources, error);

	if (!channels || !check_specs(specs, error))
		return NULL;
	const struct solve_inputs inputs = { specs, channels, sources->locals };
	g_autoptr(GError) failure = NULL;
	struct environment *environment = solve_in_parts(solver, &inputs, &failure);

	if (!environment && !failure)
		environment = solve_whole(solver, &inputs, &failure);
	if (environment)
		return environment;
	g_autofree char *wanted = strings_join(specs, ", ");
	g_autofree char *shown = str_redact(wanted);

	fail_context(&failure, "cannot solve for %s", shown);
	return or_null(fail_with(error, &failure));
}

static bool is_recorded_file(const struct local_package *local, const json_t *record)
{
	return local &&
	       str_equal(json_get_text(local->record, "sha256"), json_get_text(record, "sha256"));
}

static bool recall_local(struct environment *environment, const json_t *record,
			 const GPtrArray *locals, const GPtrArray *channels, GError **error)
{
	const struct local_package *local = local_package_find(locals, record);

	if (is_recorded_file(local, record))
		return environment_add_local(environment, local, error);
	for (guint i = 0; i < channels->len; i++) {
		g_autoptr(GPtrArray) packages = solver_channel_packages(channels->pdata[i]);

		local = local_package_find(packages, record);
		if (is_recorded_file(local, record))
			return environment_add_local(environment, local, error);
	}
	g_autofree char *stem = package_stem(record);

	fail(error, ERR_NOT_FOUND, "the recorded dependency %s (sha256 %s) was not found", stem,
	     json_get_text(record, "sha256") ?: "unknown");
	return fail_hint(error, "name the folder of a channel that holds it with -c");
}

struct environment *solver_recall(struct solver *solver, const json_t *records,
				  const struct package_sources *sources, GError **error)
{
	g_autoptr(GPtrArray) channels = solver_get_channels(solver, sources, error);
	g_autoptr(Environment) environment = environment_new();

	if (!channels)
		return NULL;
	for (size_t i = 0; i < json_array_size(records); i++) {
		const json_t *record = json_array_get(records, i);

		if (json_get_text(record, "url")
			    ? !environment_add_record(environment, record, error)
			    : !recall_local(environment, record, sources->locals, channels, error))
			return NULL;
	}
	return g_steal_pointer(&environment);
}
