#include "query/cure.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/condition.h"
#include "conda/match_spec.h"
#include "query/agreement.h"
#include "query/pip_cure.h"

/* The channel that a package was installed from, with and without its label. */
static void add_origin(const struct query *query, const struct search_hit *package,
		       GPtrArray *channels)
{
	g_autofree char *channel = package ? hit_channel_url(package) : NULL;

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

static bool accepts_runtime(const struct search_hit *candidate, const struct search_hit *runtime,
			    const char *platform)
{
	g_autoptr(PackageInfo) info = hit_read_info(candidate, STRV("index.json"), NULL, NULL);
	g_autoptr(PackageRecord) index = info ? package_info_index(info, NULL) : NULL;

	if (!index)
		return false;
	if (hit_is_wheel(candidate))
		return pip_accepts(index->depends, runtime);
	g_autoptr(GPtrArray) specs = strings_copy(index->depends);

	strings_add_all(specs, strings_vector(index->constrains));
	for (guint i = 0; i < specs->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(specs->pdata[i], NULL);

		if (spec && str_equal(spec->name, runtime->name) &&
		    condition_judge(spec->when, platform) == TRUTH_ALWAYS &&
		    !match_spec_matches(spec, runtime->name, runtime->version, runtime->build))
			return false;
	}
	return true;
}

static bool can_install(const struct query *query, const struct search_hit *candidate)
{
	if (hit_is_wheel(candidate))
		return pip_can_install(candidate, query->options.platform, query->options.prefix);
	return path_within(candidate->path, query->options.platform) ||
	       path_within(candidate->path, "noarch");
}

static bool fits(struct query *query, struct search_hit *candidate, struct search_hit *runtime)
{
	const struct answer *wanted;

	if (!hit_is_published(candidate) || !can_install(query, candidate) ||
	    !query_complete(query, candidate, NULL))
		return false;
	answers_settle(candidate->answers);
	if (!can_compare(query, runtime, candidate))
		follow_pins(query, runtime, candidate, NULL);
	return can_compare(query, runtime, candidate) &&
	       !find_conflict(query, runtime, candidate, &wanted) &&
	       accepts_runtime(candidate, runtime, query->options.platform);
}

/* A profiler is replaced in the form that it has. */
static enum what_kind kind_wanted(const struct complaint *complaint)
{
	if (hit_is_wheel(complaint->installed ?: complaint->runtime))
		return WHAT_WHEEL;
	return complaint->installed ? WHAT_CONDA : WHAT_ANY;
}

/* The newest build that fits, or NULL. */
static struct search_hit *find_in(struct query *query, const char *channel, const char *text,
				  const struct complaint *complaint, GError **error)
{
	g_autoptr(What) what = what_parse(text, error);
	g_autoptr(GPtrArray) candidates = hits_new();

	if (!what)
		return NULL;
	what->kind = kind_wanted(complaint);
	if (!search_channel(query, channel, what, candidates, error))
		return NULL;
	hits_sort(candidates);
	for (guint i = candidates->len; i-- > 0;)
		if (fits(query, candidates->pdata[i], complaint->runtime))
			return g_ptr_array_steal_index(candidates, i);
	return NULL;
}

/* The runtime's own version is tried first, which spares reading every other package. */
static struct search_hit *find_published(struct query *query, const struct complaint *complaint)
{
	g_autoptr(GPtrArray) channels = channels_to_search(query, complaint);
	g_autofree char *same_version =
		g_strconcat(complaint->package, "==", complaint->runtime->version, NULL);
	struct search_hit *found = NULL;

	for (guint i = 0; !found && i < channels->len; i++) {
		const char *channel = channels->pdata[i];
		g_autoptr(GError) cause = NULL;

		found = find_in(query, channel, same_version, complaint, &cause);
		if (!found && !cause)
			found = find_in(query, channel, complaint->package, complaint, &cause);
		if (cause && (query->online || query->options.channels[0]))
			report_warning("cannot look for %s: %s", complaint->package,
				       cause->message);
	}
	return found;
}

#define HISTORY_MAX_BYTES (16 << 20)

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

static char *install_command(const struct search_hit *match, const char *prefix,
			     const GPtrArray *installed)
{
	if (hit_is_wheel(match))
		return pip_install_command(match, prefix, installed);
	g_autofree char *url = channel_url(match->channel, match->label, NULL);
	g_autofree char *spec = hit_spec(match);

	return url ? str_shell_command(
			     STRV(client_of(prefix), "install", "-p", prefix, "-c", url, spec))
		   : NULL;
}

static char *build_command(const struct query *query, const struct complaint *complaint,
			   const char *prefix)
{
	g_autofree char *what = hit_spec(complaint->runtime);
	g_autofree char *history = redact_channel(query->options.history);

	return str_shell_command(STRV("pkgtool", "build", "--match", what, "--only",
				      complaint->package, "-p", prefix,
				      history ? "--history" : NULL, history));
}

bool cure_prescribe(struct query *query, const GPtrArray *installed, struct complaint *complaint,
		    GError **error)
{
	g_autofree char *prefix = path_resolve(query->options.prefix);
	g_autoptr(SearchHit) match = find_published(query, complaint);

	complaint->install = match ? install_command(match, prefix, installed) : NULL;
	/* --match sets pins, and an inherited commit comes from none. */
	if (!complaint->install && !(complaint->has && complaint->has->via))
		complaint->build = build_command(query, complaint, prefix);
	return cancel_check(error);
}
