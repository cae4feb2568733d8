/* Solves among this machine's packages, else with the solver, whose answers are reused. */
#include "base/fs.h"
#include "base/lock.h"
#include "base/sealed_file.h"
#include "base/settings.h"
#include "base/str.h"
#include "env/solver/environment.h"
#include "env/solver/pool.h"
#include "env/solver/solver_channel.h"
#include "env/solver/solver_program.h"
#include "env/solver/solver_state.h"

#define SOLVE_FORMAT 3

/* The record, but for what changes with each build and cannot sway a solver. */
static json_t *solver_view(const struct package_record *record)
{
	json_t *view = json_copy(record->stored);

	for (const char *const *key = STRV("sha256", "md5", "size", "timestamp"); *key; key++)
		json_object_del(view, *key);
	return view;
}

/* What to solve, with a solver or from the cache of solves. */
struct solve_inputs {
	const GPtrArray *specs;       /* string list */
	const GPtrArray *channels;    /* from solver_get_channels */
	const GPtrArray *locals;      /* may be NULL */
	const char *const *overrides; /* likewise */
	bool only_reuse;
	const char *platform;
};

static char *entry_path(const struct solver *solver, const struct solve_inputs *inputs,
			const char *program)
{
	json_t *channels = json_array(), *locals = json_array();

	for (guint i = 0; i < inputs->channels->len; i++) {
		const struct solver_channel *channel = inputs->channels->pdata[i];

		json_array_append_new(channels, json_text(channel->text));
	}
	for (guint i = 0; inputs->locals && i < inputs->locals->len; i++) {
		const struct env_package *local = inputs->locals->pdata[i];

		json_array_append_new(locals, solver_view(local->record));
	}
	g_autoptr(TextMap) machine = virtual_packages_identity();

	for (const char *const *override = inputs->overrides; override && *override; override++)
		text_map_set(machine, *override, "");
	g_autoptr(json_t) key =
		json_pack("[ioooosso]", SOLVE_FORMAT, json_from_strings(inputs->specs), channels,
			  locals, json_text(program), solver->settings_digest, inputs->platform,
			  json_from_text_map(machine));

	if (solver->any_channel)
		json_array_append_new(key, json_string("any channel"));
	g_autofree char *digest = json_sha256(key);
	g_autofree char *folder = settings_cache_dir("solves");

	return g_strdup_printf("%s/%s.solve", folder, digest);
}

/* One solver_channel_state per channel; null where it is unknown. */
static json_t *channel_states(const GPtrArray *channels)
{
	json_t *states = json_array();

	for (guint i = 0; i < channels->len; i++) {
		g_autofree char *state = solver_channel_state(channels->pdata[i]);

		json_array_append_new(states, json_text(state));
	}
	return states;
}

static bool is_reusable(const struct solver *solver, const json_t *entry, const json_t *states)
{
	gint64 solved_at = json_get_int(entry, "solved_at_us"), now = g_get_real_time();
	bool of_this_run = solved_at >= solver->started && solved_at <= now;
	bool recent =
		solved_at <= now && now - solved_at < (gint64)SOLVE_REUSE_SECONDS * G_USEC_PER_SEC;

	if (!entry)
		return false;
	for (size_t i = 0; i < json_array_size(states); i++) {
		const json_t *state = json_array_get(states, i);
		const json_t *before = json_array_get(json_object_get(entry, "channels"), i);

		if (json_is_null(state) ? !of_this_run && !settings_offline()
					: !json_equal(state, before))
			return false;
	}
	return of_this_run || settings_offline() || (recent && !solver->refresh);
}

/*
 * The file that says that the solver has seen the servers' indexes in these states, or NULL if
 * there is no server. An unknown state counts as new in each run.
 */
static char *seen_marker(const struct solver *solver, const GPtrArray *channels,
			 const json_t *states, const char *program, const char *platform)
{
	g_autoptr(json_t) key = json_array();
	g_autofree char *folder = settings_cache_dir("solves");

	for (guint i = 0; i < channels->len; i++) {
		const struct solver_channel *channel = channels->pdata[i];
		json_t *state = json_array_get(states, i);

		if (channel->url && !channel->folder)
			json_array_append_new(key, json_pack("[oo]", json_text(channel->url),
							     json_is_null(state)
								     ? json_integer(solver->started)
								     : json_incref(state)));
	}
	if (!json_array_size(key) || settings_offline())
		return NULL;
	json_array_append_new(key, json_text(program));
	json_array_append_new(key, json_text(platform));
	g_autofree char *digest = json_sha256(key);

	return g_strdup_printf("%s/%s.seen", folder, digest);
}

static GPtrArray *run_solve(const struct solver *solver, const struct solve_inputs *inputs,
			    bool revalidate, GError **error)
{
	g_autoptr(GPtrArray) channels = strings_new();
	g_autoptr(TempDir) folder = NULL;

	if (inputs->locals && inputs->locals->len) {
		folder = temp_dir_new(NULL, error);
		char *url = folder ? solver_channel_write(folder, inputs->platform, inputs->locals,
							  error)
				   : NULL;

		if (!url)
			return NULL;
		g_ptr_array_add(channels, url);
	}
	for (guint i = 0; i < inputs->channels->len; i++)
		strings_add(channels, ((struct solver_channel *)inputs->channels->pdata[i])->text);
	bool is_foreign = !str_equal(inputs->platform, solver->platform);
	const struct solve_request request = { inputs->specs,       channels,   inputs->overrides,
					       solver->any_channel, revalidate, inputs->platform,
					       is_foreign };

	return solver_program_solve(solver->program, &request, error);
}

static GPtrArray *solve_and_store(struct solver *solver, const struct solve_inputs *inputs,
				  json_t *states, const char *path, GError **error)
{
	if (inputs->only_reuse)
		return or_null(fail(error, ERR_NO_ANSWER, "it has not been solved yet"));
	const struct solver_program *program = solver_get_program(solver, error);

	if (!program)
		return NULL;
	g_autofree char *marker =
		seen_marker(solver, inputs->channels, states, program->path, inputs->platform);
	g_autoptr(GPtrArray) records =
		run_solve(solver, inputs, marker && !fs_exists(marker), error);

	if (!records || (marker && !sealed_write(marker, "", error)))
		return NULL;
	g_autoptr(json_t) entry =
		json_pack("{sIsOso}", "solved_at_us", (json_int_t)g_get_real_time(), "channels",
			  states, "records", package_records_to_json(records));

	return sealed_write_json(path, entry, error) ? g_steal_pointer(&records) : NULL;
}

/* The solver's records. The URL of one that names a local package may be that of a namesake. */
static GPtrArray *solve_or_reuse(struct solver *solver, const struct solve_inputs *inputs,
				 GError **error)
{
	g_autofree char *program = solver_program_path(error);

	if (!program)
		return NULL;
	g_autoptr(json_t) states = channel_states(inputs->channels);
	g_autofree char *path = entry_path(solver, inputs, program);
	g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);

	/* Steps that need the same environment wait for one solve. */
	g_autoptr(Lock) lock = lock_take(lock_path, LOCK_EXCLUSIVE, LOCK_WAIT_FOREVER, error);

	if (!lock)
		return NULL;
	g_autoptr(json_t) entry = sealed_read_json(path);
	GPtrArray *records = is_reusable(solver, entry, states)
				     ? package_records_from_json(json_object_get(entry, "records"))
				     : solve_and_store(solver, inputs, states, path, error);

	fs_remove(lock_path, NULL);
	return records;
}

static bool add_records(struct environment *environment, const GPtrArray *records,
			const GPtrArray *locals, GError **error)
{
	for (guint i = 0; records && i < records->len; i++) {
		const struct package_record *record = records->pdata[i];
		const struct env_package *local = env_packages_find(locals, record);

		if (local ? !environment_add_local(environment, local, error)
			  : !environment_add_record(environment, record, error))
			return false;
	}
	return true;
}

static struct environment *environment_of(const struct pool_choice *choice,
					  const GPtrArray *records, GError **error)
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
	g_autoptr(GPtrArray) others = solver->any_channel
					      ? g_ptr_array_ref((GPtrArray *)whole->channels)
					      : pool_leading_folders(pool, whole->channels);
	g_autoptr(PoolChoice) choice = pool_choose(pool, whole->specs);

	if (!choice || (choice->rest->len && !others->len))
		return NULL;
	if (!choice->rest->len)
		return environment_of(choice, NULL, error);
	bool is_whole =
		others->len == whole->channels->len && !(whole->locals && whole->locals->len);
	g_autoptr(GPtrArray) records =
		solve_or_reuse(solver,
			       &(struct solve_inputs){ choice->rest, others, NULL, whole->overrides,
						       whole->only_reuse, whole->platform },
			       is_whole ? error : NULL);

	return records && pool_choice_fits(pool, choice, records)
		       ? environment_of(choice, records, error)
		       : NULL;
}

/*
 * Without channel priority, nothing makes a solver prefer a local package. For the first of
 * `records` that stands in the place of one, this gives a spec that only the local one meets.
 */
static char *spec_of_displaced(const struct solve_inputs *inputs, const GPtrArray *records)
{
	g_autoptr(Pool) pool = pool_new();

	pool_add(pool, inputs->locals);
	for (guint i = 0; i < records->len; i++) {
		const struct package_record *record = records->pdata[i];
		const struct env_package *local =
			env_packages_find(inputs->locals, record)
				? NULL
				: pool_best(pool, record->name, inputs->specs);

		if (local)
			return g_strdup_printf("%s ==%s %s", local->record->name,
					       local->record->version, local->record->build);
	}
	return NULL;
}

static struct environment *solve_whole(struct solver *solver, const struct solve_inputs *inputs,
				       GError **error)
{
	g_autoptr(GPtrArray) records = solve_or_reuse(solver, inputs, error);
	g_autofree char *displaced = records && solver->any_channel && inputs->locals
					     ? spec_of_displaced(inputs, records)
					     : NULL;

	if (displaced && !strings_contain(inputs->specs, displaced)) {
		g_autoptr(GPtrArray) specs = strings_copy(inputs->specs);
		struct solve_inputs held = *inputs;

		strings_add(specs, displaced);
		held.specs = specs;
		return solve_whole(solver, &held, error);
	}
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

struct environment *solver_solve_plain(struct solver *solver, const GPtrArray *specs,
				       const struct package_sources *sources, GError **error)
{
	if (!specs->len)
		return environment_new();
	g_autoptr(GPtrArray) channels = solver_get_channels(solver, sources, error);

	if (!channels || !check_specs(specs, error))
		return NULL;
	const struct solve_inputs inputs = { specs,
					     channels,
					     sources->locals,
					     sources->overrides,
					     sources->only_reuse,
					     solver_platform(solver, sources) };
	g_autoptr(GError) failure = NULL;
	struct environment *environment = solve_in_parts(solver, &inputs, &failure);

	if (!environment && !failure)
		environment = solve_whole(solver, &inputs, &failure);
	if (environment)
		return environment;
	g_autofree char *wanted = strings_join(specs, ", ");

	fail_context(&failure, "cannot solve for %s", wanted);
	return or_null(fail_with(error, &failure));
}

static bool is_recorded_file(const struct env_package *local, const struct package_record *record)
{
	return local && str_equal(local->record->sha256, record->sha256);
}

static bool recall_local(struct environment *environment, const struct package_record *record,
			 const GPtrArray *locals, const GPtrArray *channels, GError **error)
{
	const struct env_package *local = env_packages_find(locals, record);

	if (is_recorded_file(local, record))
		return environment_add_local(environment, local, error);
	for (guint i = 0; i < channels->len; i++) {
		g_autoptr(GPtrArray) packages = solver_channel_packages(channels->pdata[i]);

		local = env_packages_find(packages, record);
		if (is_recorded_file(local, record))
			return environment_add_local(environment, local, error);
	}
	g_autofree char *stem = package_record_stem(record);

	fail(error, ERR_NOT_FOUND, "the recorded dependency %s (sha256 %s) was not found", stem,
	     record->sha256 ?: "unknown");
	return fail_hint(error, "name the folder of a channel that holds it with -c");
}

struct environment *solver_recall(struct solver *solver, const GPtrArray *records,
				  const struct package_sources *sources, GError **error)
{
	g_autoptr(GPtrArray) channels = solver_get_channels(solver, sources, error);
	g_autoptr(Environment) environment = environment_new();
	g_autoptr(GPtrArray) locals =
		env_packages_for(sources->locals, solver_platform(solver, sources));

	if (!channels)
		return NULL;
	for (guint i = 0; i < records->len; i++) {
		const struct package_record *record = records->pdata[i];

		if (record->url ? !environment_add_record(environment, record, error)
				: !recall_local(environment, record, locals, channels, error))
			return NULL;
	}
	return g_steal_pointer(&environment);
}
