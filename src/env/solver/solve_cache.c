/* Runs the solver, unless an earlier run of it had the same inputs. */
#include "base/fs.h"
#include "base/lock.h"
#include "base/settings.h"
#include "base/str.h"
#include "env/solver/solver_state.h"
#include "env/solver/virtual_packages.h"

#define SOLVE_FORMAT 2

/* The record, but for what changes with each build and cannot sway a solver. */
static json_t *solver_view(const json_t *record)
{
	json_t *view = json_deep_copy(record);

	for (const char *const *key = STRV("sha256", "md5", "size", "timestamp"); *key; key++)
		json_object_del(view, *key);
	return view;
}

static char *entry_path(const struct solver *solver, const struct solve_inputs *inputs,
			const char *program)
{
	json_t *channels = json_array(), *locals = json_array();

	for (guint i = 0; i < inputs->channels->len; i++) {
		const struct solver_channel *channel = inputs->channels->pdata[i];

		json_array_append_new(channels, json_text(channel->text));
	}
	for (guint i = 0; inputs->locals && i < inputs->locals->len; i++) {
		const struct local_package *local = inputs->locals->pdata[i];

		json_array_append_new(locals, solver_view(local->record));
	}
	g_autoptr(json_t) key = json_pack(
		"[iooooOo]", SOLVE_FORMAT, json_from_strings(inputs->specs), channels, locals,
		json_text(program), solver->settings, virtual_packages_identity());
	g_autofree char *digest = json_sha256(key);
	g_autofree char *folder = settings_cache_dir("solves");

	return g_strdup_printf("%s/%s.json", folder, digest);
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

static bool is_whole(const json_t *entry)
{
	const json_t *records = json_object_get(entry, "records");
	g_autofree char *digest = json_is_array(records) ? json_sha256(records) : NULL;

	return digest && str_equal(digest, json_get_text(entry, "sha256"));
}

static bool is_reusable(const struct solver *solver, const json_t *entry, const json_t *states)
{
	gint64 solved_at = json_get_int(entry, "solved_at_us"), now = g_get_real_time();
	bool of_this_run = solved_at >= solver->started && solved_at <= now;
	bool recent =
		solved_at <= now && now - solved_at < (gint64)SOLVE_REUSE_SECONDS * G_USEC_PER_SEC;

	if (!is_whole(entry))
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
			 const json_t *states, const char *program)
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
	g_autofree char *digest = json_sha256(key);

	return g_strdup_printf("%s/%s.seen", folder, digest);
}

/* A solver may report its cached namesake of a local package, so the URL cannot tell. */
static void unplace_locals(json_t *records, const GPtrArray *locals)
{
	for (size_t i = 0; locals && i < json_array_size(records); i++)
		if (local_package_find(locals, json_array_get(records, i)))
			json_object_del(json_array_get(records, i), "url");
}

static json_t *run_solve(const struct solver_program *program, const struct solve_inputs *inputs,
			 bool revalidate, GError **error)
{
	g_autoptr(GPtrArray) channels = strings_new();
	g_autoptr(TempDir) folder = NULL;

	if (inputs->locals && inputs->locals->len) {
		folder = temp_dir_new(NULL, error);
		char *url = folder ? solver_channel_write(folder, inputs->locals, error) : NULL;

		if (!url)
			return NULL;
		g_ptr_array_add(channels, url);
	}
	for (guint i = 0; i < inputs->channels->len; i++)
		strings_add(channels, ((struct solver_channel *)inputs->channels->pdata[i])->text);
	json_t *records = solver_program_solve(program, inputs->specs, channels, revalidate, error);

	unplace_locals(records, inputs->locals);
	return records;
}

static json_t *solve_and_store(struct solver *solver, const struct solve_inputs *inputs,
			       json_t *states, const char *path, GError **error)
{
	const struct solver_program *program = solver_get_program(solver, error);

	if (!program)
		return NULL;
	g_autofree char *marker = seen_marker(solver, inputs->channels, states, program->path);
	g_autoptr(json_t) records = run_solve(program, inputs, marker && !fs_exists(marker), error);

	if (!records || (marker && !atomic_write(marker, "", 0, 0, error)))
		return NULL;
	g_autofree char *digest = json_sha256(records);
	g_autoptr(json_t) entry =
		json_pack("{sIsOsOss}", "solved_at_us", (json_int_t)g_get_real_time(), "channels",
			  states, "records", records, "sha256", digest);

	return json_write(path, entry, 0, error) ? g_steal_pointer(&records) : NULL;
}

json_t *solve_or_reuse(struct solver *solver, const struct solve_inputs *inputs, GError **error)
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
	g_autoptr(json_t) entry = json_read(path, NULL);
	json_t *records = is_reusable(solver, entry, states)
				  ? json_incref(json_object_get(entry, "records"))
				  : solve_and_store(solver, inputs, states, path, error);

	fs_remove(lock_path, NULL);
	return records;
}
