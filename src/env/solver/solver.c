#include "env/solver/solver.h"

#include "base/fs.h"
#include "base/redact.h"
#include "base/str.h"
#include "conda/condarc.h"
#include "env/install/spares.h"
#include "env/solver/solver_channel.h"
#include "env/solver/solver_state.h"

#define DEFAULT_CHANNEL "conda-forge"

struct solver *solver_new(const struct solver_options *options)
{
	struct solver *solver = g_new0(struct solver, 1);

	solver->chosen_channels = strings_new();
	if (options->channels)
		strings_add_all(solver->chosen_channels, options->channels);
	solver->platform = options->platform;
	solver->refresh = options->refresh;
	solver->any_channel = options->any_channel;
	solver->run = options->run;
	solver->spares = options->build_root ? spares_new(options->build_root) : NULL;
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
	condarc_route_free(solver->route);
	spares_free(solver->spares);
	g_free(solver->settings_digest);
	g_hash_table_unref(solver->channels);
	g_free(solver);
}

const struct solver_program *solver_get_program(struct solver *solver, GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&solver->mutex);

	if (!solver->program) {
		g_autoptr(GPtrArray) folders = condarc_folders();

		solver->program = solver_program_find(folders, error);
	}
	if (solver->program && !solver->route)
		solver->route = condarc_route(solver->program->root, error);
	return solver->route ? solver->program : NULL;
}

/* A solver crashes on the addresses that pkgtool publishes to, or cannot get their packages. */
static bool check_scheme(const char *text, GError **error)
{
	const char *scheme = strstr(text, "://") ? g_uri_peek_scheme(text) : NULL;

	if (!scheme || g_strv_contains(STRV("http", "https", "file"), scheme))
		return true;
	fail(error, ERR_INVALID, "dependencies cannot come from the %s:// address %s", scheme,
	     text);
	return fail_hint(error,
			 "give the URL that conda installs from, which for s3://BUCKET/PREFIX "
			 "is ENDPOINT/BUCKET/PREFIX/label/LABEL");
}

static GPtrArray *channel_texts(const struct solver *solver, const struct package_sources *sources,
				GError **error)
{
	g_auto(GStrv) listed = g_strsplit(sources->channel_sources ?: "", ",", -1);
	bool are_chosen = solver->chosen_channels->len || *listed;
	g_autoptr(GPtrArray) texts = are_chosen ? strings_new() : condarc_channels(error);

	if (!texts)
		return NULL;
	strings_add_all(texts, strings_vector(solver->chosen_channels));
	for (char **text = listed; *text; text++)
		if (*g_strstrip(*text))
			strings_add_unique(texts, *text);
	for (guint i = 0; are_chosen && i < texts->len; i++)
		if (!check_scheme(texts->pdata[i], error))
			return NULL;
	if (!texts->len)
		strings_add(texts, DEFAULT_CHANNEL);
	if (sources->next_channel)
		g_ptr_array_insert(texts, 0, g_strdup(sources->next_channel));
	if (sources->first_folder)
		g_ptr_array_insert(texts, 0, path_resolve(sources->first_folder));
	return g_steal_pointer(&texts);
}

GPtrArray *solver_get_channels(struct solver *solver, const struct package_sources *sources,
			       GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&solver->mutex);
	g_autoptr(GPtrArray) texts = channel_texts(solver, sources, error);
	g_autoptr(GPtrArray) channels = g_ptr_array_new();

	if (!texts ||
	    (!solver->settings_digest && !(solver->settings_digest = condarc_digest(error))))
		return NULL;
	for (guint i = 0; i < texts->len; i++) {
		const char *platform = solver_platform(solver, sources);
		g_autofree char *key = g_strconcat(platform, " ", texts->pdata[i], NULL);
		struct solver_channel *channel = g_hash_table_lookup(solver->channels, key);

		if (!channel) {
			channel = solver_channel_new(texts->pdata[i], platform, error);
			if (!channel)
				return NULL;
			g_hash_table_insert(solver->channels, g_steal_pointer(&key), channel);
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
			g_ptr_array_add(texts, redact_channel(channel->text));
	}
	return texts;
}
