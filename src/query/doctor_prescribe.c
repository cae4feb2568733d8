/* The command that brings a matching profiler: from a channel if one has it, else from source. */
#include "base/cancel.h"
#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/platform.h"
#include "query/doctor.h"
#include "query/search.h"

#define HISTORY_MAX_BYTES (16 << 20)

/* The channel that a package was installed from, with and without its label. */
static void add_origin(const struct query *query, const struct sighting *package,
		       GPtrArray *channels)
{
	g_autofree char *channel = package ? sighting_channel_url(package) : NULL;

	if (!channel || (!query->online && !g_str_has_prefix(channel, "file://")))
		return;
	char *label = g_strrstr(channel, "/label/");

	strings_add_unique(channels, channel);
	if (label)
		*label = '\0';
	strings_add_unique(channels, channel);
}

static GPtrArray *channels_to_search(const struct query *query, const struct complaint *complaint)
{
	const char *own = ((struct versions_file *)query->files->pdata[0])->nightly.channel;
	GPtrArray *channels = strings_new();

	for (const char *const *named = query->options.channels; named && *named; named++)
		strings_add_unique(channels, *named);
	if (channels->len)
		return channels;
	add_origin(query, complaint->installed, channels);
	add_origin(query, complaint->runtime, channels);
	if (own && (query->online || fs_is_dir(own)))
		strings_add_unique(channels, own);
	return channels;
}

static bool accepts_runtime(const struct sighting *candidate, const struct sighting *runtime)
{
	g_autoptr(PackageInfo) info = sighting_read_info(candidate, STRV("index.json"), NULL, NULL);
	g_autoptr(json_t) index = info ? package_info_index(info, NULL) : NULL;
	g_autoptr(GPtrArray) specs = json_to_strings(json_object_get(index, "depends"));

	g_ptr_array_extend_and_steal(specs, json_to_strings(json_object_get(index, "constrains")));
	for (guint i = 0; i < specs->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(specs->pdata[i], NULL);

		if (spec && str_equal(spec->name, runtime->name) &&
		    !match_spec_matches(spec, runtime->name, runtime->version, runtime->build))
			return false;
	}
	return index;
}

static bool fits(struct query *query, struct sighting *candidate, struct sighting *runtime)
{
	const struct answer *wanted;

	if (!sighting_is_published(candidate) ||
	    !(path_within(candidate->path, platform_native()) ||
	      path_within(candidate->path, "noarch")) ||
	    !query_complete(query, candidate, NULL))
		return false;
	answers_settle(candidate->answers);
	if (!doctor_can_compare(runtime, candidate))
		doctor_follow_pins(query, runtime, candidate, NULL);
	return doctor_can_compare(runtime, candidate) &&
	       !doctor_find_conflict(runtime, candidate, &wanted) &&
	       accepts_runtime(candidate, runtime);
}

/* The newest build that fits, or NULL. */
static struct sighting *find_in(struct query *query, const char *channel, const char *text,
				struct sighting *runtime, GError **error)
{
	g_autoptr(What) what = what_parse(text, error);
	g_autoptr(GPtrArray) candidates = sightings_new();

	if (!what || !search_channel(query, channel, what, candidates, error))
		return NULL;
	sightings_sort(candidates);
	for (guint i = candidates->len; i-- > 0;)
		if (fits(query, candidates->pdata[i], runtime))
			return g_ptr_array_steal_index(candidates, i);
	return NULL;
}

/* The runtime's own version is tried first, which spares reading every other package. */
static struct sighting *find_published(struct query *query, const struct complaint *complaint)
{
	g_autoptr(GPtrArray) channels = channels_to_search(query, complaint);
	g_autofree char *same_version =
		g_strconcat(complaint->package, "==", complaint->runtime->version, NULL);
	struct sighting *found = NULL;

	for (guint i = 0; !found && i < channels->len; i++) {
		const char *channel = channels->pdata[i];
		g_autoptr(GError) cause = NULL;

		found = find_in(query, channel, same_version, complaint->runtime, &cause);
		if (!found && !cause)
			found = find_in(query, channel, complaint->package, complaint->runtime,
					&cause);
		if (cause && (query->online || query->options.channels[0]))
			report_warning("cannot look for %s: %s", complaint->package,
				       cause->message);
	}
	return found;
}

/* The client that last changed the environment, as its history says. */
static const char *client_of(const char *prefix)
{
	g_autofree char *path = path_join(prefix, "conda-meta", "history");
	g_autofree char *history = fs_read(path, HISTORY_MAX_BYTES, NULL, NULL);
	const char *line = history ? g_strrstr(history, "# cmd: ") : NULL;
	const char *start = line ? line + strlen("# cmd: ") : "";
	g_autofree char *program = g_strndup(start, strcspn(start, " \n"));

	if (g_str_has_suffix(program, "micromamba"))
		return "micromamba";
	return g_str_has_suffix(program, "mamba") ? "mamba" : "conda";
}

static char *install_command(const struct sighting *match, const char *prefix)
{
	g_autofree char *url = channel_url(match->channel, match->label, NULL);
	g_autofree char *spec = sighting_spec(match);

	return url ? str_shell_command(
			     STRV(client_of(prefix), "install", "-p", prefix, "-c", url, spec))
		   : NULL;
}

static char *build_command(const struct query *query, const struct complaint *complaint,
			   const char *prefix)
{
	g_autofree char *what = sighting_spec(complaint->runtime);
	g_autofree char *history =
		query->options.history ? str_redact(query->options.history) : NULL;

	return str_shell_command(STRV("pkgtool", "build", "--match", what, "--only",
				      complaint->package, "-p", prefix,
				      history ? "--history" : NULL, history));
}

bool doctor_prescribe(struct query *query, struct complaint *complaint, GError **error)
{
	g_autofree char *prefix = path_resolve(query->options.prefix);
	g_autoptr(Sighting) match = find_published(query, complaint);

	complaint->install = match ? install_command(match, prefix) : NULL;
	if (!complaint->install)
		complaint->build = build_command(query, complaint, prefix);
	return cancel_check(error);
}
