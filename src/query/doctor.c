#include "query/doctor.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/condition.h"
#include "conda/match_spec.h"
#include "query/pip_cure.h"
#include "query/search.h"

static void complaint_free(struct complaint *complaint)
{
	g_free(complaint->package);
	g_free(complaint->install);
	g_free(complaint->build);
	g_free(complaint);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	g_ptr_array_unref(diagnosis->complaints);
	g_ptr_array_unref(diagnosis->installed);
	g_free(diagnosis);
}

static bool depends_on(const struct search_hit *package, const struct search_hit *other)
{
	for (guint i = 0; i < package->record->depends->len; i++) {
		const char *text = package->record->depends->pdata[i];
		bool may_be = g_str_has_prefix(text, other->name);
		g_autofree char *name = may_be ? match_spec_name(text) : NULL;

		if (str_equal(name, other->name))
			return true;
	}
	return false;
}

static bool is_profiler(const char *name)
{
	return g_str_has_suffix(name, "profiler") || g_str_has_suffix(name, "prof");
}

static bool extends_name(const char *name, const char *stem)
{
	return g_str_has_prefix(name, stem) && name[strlen(stem)] &&
	       strchr("-_", name[strlen(stem)]);
}

static bool is_profiler_of(const struct query *query, const char *name,
			   const struct search_hit *runtime)
{
	const struct history *history = query_history(query, name);

	return is_profiler(name) && !is_profiler(runtime->name) &&
	       (extends_name(name, runtime->name) ||
		(history && history == query_history(query, runtime->name)));
}

/* Two packages may each vendor their own copy of a submodule. */
static const struct answer *counterpart(const struct search_hit *runtime,
					const struct answer *answer)
{
	const struct answer *other = answers_find(runtime->answers, answer->upstream, answer->url);

	return other && !(other->secondary && answer->secondary) ? other : NULL;
}

/* What `runtime` has now of a commit that another package inherited from it, or NULL. */
static const struct answer *origin_of(const struct search_hit *runtime, const struct answer *answer)
{
	if (!str_equal(answer->via, runtime->name))
		return NULL;
	return answers_find(runtime->answers, answer->upstream, answer->url)
		       ?: answers_find(runtime->indirect, answer->upstream, answer->url);
}

static bool was_built_against(const struct search_hit *package, const struct search_hit *runtime)
{
	for (guint i = 0; i < package->indirect->len; i++)
		if (origin_of(runtime, package->indirect->pdata[i]))
			return true;
	return false;
}

/* True if both have an answer for some upstream. */
static bool doctor_can_compare(const struct search_hit *runtime, const struct search_hit *package)
{
	for (guint i = 0; i < package->answers->len; i++)
		if (counterpart(runtime, package->answers->pdata[i]))
			return true;
	return was_built_against(package, runtime);
}

static bool has_commit(const struct search_hit *hit, const char *commit)
{
	for (guint i = 0; i < hit->answers->len; i++)
		if (commits_agree(((struct answer *)hit->answers->pdata[i])->commit, commit))
			return true;
	return false;
}

/* The answer of `package` that `runtime` contradicts, or NULL. `wanted` receives the other. */
static const struct answer *doctor_find_conflict(const struct search_hit *runtime,
						 const struct search_hit *package,
						 const struct answer **wanted)
{
	for (guint i = 0; i < package->answers->len; i++) {
		const struct answer *has = package->answers->pdata[i];

		*wanted = counterpart(runtime, has);
		if (*wanted && !has_commit(runtime, has->commit))
			return has;
	}
	for (guint i = 0; i < package->indirect->len; i++) {
		const struct answer *has = package->indirect->pdata[i];

		*wanted = origin_of(runtime, has);
		if (*wanted && !commits_agree((*wanted)->commit, has->commit) &&
		    !has_commit(runtime, has->commit))
			return has;
	}
	return NULL;
}

static bool complete(struct query *query, struct search_hit *hit, GError **error)
{
	if ((query->online && !search_origin(hit, error)) || !query_complete(query, hit, error))
		return false;
	answers_settle(hit->answers);
	return true;
}

/* A runtime from another tool records only its own commit, whose tree pins the package's upstream.
 */
static bool doctor_follow_pins(struct query *query, struct search_hit *runtime,
			       const struct search_hit *package, GError **error)
{
	for (guint i = 0; i < package->answers->len; i++) {
		const struct answer *answer = package->answers->pdata[i];

		if (!answer->secondary && !add_pinned(query, runtime, answer->upstream, error))
			return false;
	}
	return true;
}

/* Any two packages may vendor different commits of a library, so only these are dug into. */
static bool may_belong_to(const struct search_hit *package, const struct search_hit *runtime)
{
	return runtime->answers->len && package->answers->len &&
	       (is_profiler(package->name) || depends_on(package, runtime) ||
		extends_name(package->name, runtime->name));
}

/* With the network, a package that left the cache or a history that is not cloned may answer. */
static bool complete_pair(struct query *query, struct search_hit *runtime,
			  struct search_hit *package, GError **error)
{
	query->online = true;
	return doctor_can_compare(runtime, package) ||
	       (complete(query, runtime, error) && complete(query, package, error));
}

static bool follow_pair(struct query *query, struct search_hit *runtime, struct search_hit *package,
			GError **error)
{
	query->online = !doctor_can_compare(runtime, package);
	return doctor_follow_pins(query, runtime, package, error);
}

typedef bool (*pair_visitor)(struct query *query, struct search_hit *runtime,
			     struct search_hit *package, GError **error);

static bool visit_pairs(struct query *query, const GPtrArray *installed, pair_visitor visit,
			GError **error)
{
	for (guint i = 0; i < installed->len; i++)
		for (guint j = 0; j < installed->len; j++) {
			struct search_hit *runtime = installed->pdata[i],
					  *package = installed->pdata[j];
			bool is_pair = is_profiler_of(query, package->name, runtime) ||
				       may_belong_to(package, runtime);

			if (i != j && is_pair && !visit(query, runtime, package, error))
				return false;
		}
	return true;
}

static bool has_package(const GPtrArray *installed, const char *name)
{
	for (guint i = 0; i < installed->len; i++)
		if (str_equal(((struct search_hit *)installed->pdata[i])->name, name))
			return true;
	return false;
}

/* A dependency that is not installed was compiled into the package, as a submodule is. */
static void adopt_embedded(struct search_hit *package, const GPtrArray *installed)
{
	for (guint i = package->indirect->len; i-- > 0;) {
		struct answer *answer = package->indirect->pdata[i];

		if (!answer->via || has_package(installed, answer->via) ||
		    answers_find(package->answers, answer->upstream, answer->url))
			continue;
		answer->secondary = true;
		g_ptr_array_add(package->answers, g_ptr_array_steal_index(package->indirect, i));
	}
}

static bool gather(struct query *query, GPtrArray *installed, GError **error)
{
	if (!search_prefix(query, query->options.prefix, NULL, installed, error))
		return false;
	hits_sort(installed);
	for (guint i = 0; i < installed->len; i++)
		if (!complete(query, installed->pdata[i], error))
			return false;
	for (guint i = 0; i < installed->len; i++)
		adopt_embedded(installed->pdata[i], installed);
	return visit_pairs(query, installed, complete_pair, error) &&
	       visit_pairs(query, installed, follow_pair, error);
}

/* Which of two packages that disagree is taken as given. Ties go to the first by name. */
static int seniority(const struct search_hit *package, const struct search_hit *other)
{
	return 16 * was_built_against(other, package) + 8 * !is_profiler(package->name) +
	       4 * depends_on(other, package) + 2 * extends_name(other->name, package->name) +
	       (strcmp(package->name, other->name) < 0);
}

static struct complaint *complain(struct diagnosis *diagnosis, enum ailment ailment,
				  struct search_hit *runtime, const char *package)
{
	struct complaint *complaint = g_new(struct complaint, 1);

	*complaint = (struct complaint){ ailment, runtime, g_strdup(package) };
	g_ptr_array_add(diagnosis->complaints, complaint);
	return complaint;
}

static void check_package(const struct query *query, struct diagnosis *diagnosis,
			  const struct search_hit *package)
{
	struct search_hit *opponent = NULL, *unknown = NULL;
	const struct answer *wanted;
	bool was_compared = false;

	for (guint i = 0; i < diagnosis->installed->len; i++) {
		struct search_hit *other = diagnosis->installed->pdata[i];

		if (other == package)
			continue;
		was_compared |= doctor_can_compare(other, package);
		if (is_profiler_of(query, package->name, other) &&
		    (other->answers->len || package->answers->len))
			unknown = other;
		if (doctor_find_conflict(other, package, &wanted) &&
		    seniority(other, package) > seniority(package, other) &&
		    (!opponent || seniority(other, opponent) > seniority(opponent, other)))
			opponent = other;
	}
	if (!opponent && (!unknown || was_compared))
		return;
	struct complaint *complaint =
		complain(diagnosis, opponent ? AILMENT_MISMATCH : AILMENT_UNKNOWN,
			 opponent ? opponent : unknown, package->name);

	complaint->installed = package;
	if (opponent)
		complaint->has = doctor_find_conflict(opponent, package, &complaint->wanted);
}

/* The profiler that a [history] section lists beside the runtime, or NULL. */
static const char *listed_profiler(const struct query *query, const struct search_hit *runtime)
{
	const struct history *history = query_history(query, runtime->name);

	for (guint i = 0; history && i < history->packages->len; i++)
		if (is_profiler(history->packages->pdata[i]))
			return history->packages->pdata[i];
	return NULL;
}

static bool is_spoken_for(const struct diagnosis *diagnosis, const char *name)
{
	for (guint i = 0; i < diagnosis->complaints->len; i++)
		if (str_equal(((struct complaint *)diagnosis->complaints->pdata[i])->package, name))
			return true;
	return has_package(diagnosis->installed, name);
}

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
	if (!doctor_can_compare(runtime, candidate))
		doctor_follow_pins(query, runtime, candidate, NULL);
	return doctor_can_compare(runtime, candidate) &&
	       !doctor_find_conflict(runtime, candidate, &wanted) &&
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

/* Fills in `install` or `build`. False only for a cancellation. */
static bool doctor_prescribe(struct query *query, const struct diagnosis *diagnosis,
			     struct complaint *complaint, GError **error)
{
	g_autofree char *prefix = path_resolve(query->options.prefix);
	g_autoptr(SearchHit) match = find_published(query, complaint);

	complaint->install = match ? install_command(match, prefix, diagnosis->installed) : NULL;
	/* --match sets pins, and an inherited commit comes from none. */
	if (!complaint->install && !(complaint->has && complaint->has->via))
		complaint->build = build_command(query, complaint, prefix);
	return cancel_check(error);
}

/* A profiler that is only named by convention is mentioned if a channel has it. */
static bool check_absent(struct query *query, struct diagnosis *diagnosis,
			 struct search_hit *runtime, const char *asked, GError **error)
{
	const char *known = asked ? asked : listed_profiler(query, runtime);
	g_autofree char *name =
		known ? g_strdup(known) : g_strconcat(runtime->name, "-profiler", NULL);

	if (!runtime->answers->len || is_profiler(runtime->name) || is_spoken_for(diagnosis, name))
		return true;
	struct complaint *complaint = complain(diagnosis, AILMENT_ABSENT, runtime, name);

	query->online = known;
	if (!doctor_prescribe(query, diagnosis, complaint, error))
		return false;
	if (!known && !g_hash_table_contains(query->seen, name))
		g_ptr_array_remove(diagnosis->complaints, complaint);
	return true;
}

/* The package with a known commit that `profiler` is named after, else the first; or NULL. */
static const struct search_hit *runtime_for(const struct query *query, const GPtrArray *installed,
					    const char *profiler)
{
	const struct search_hit *found = NULL;

	for (guint i = 0; i < installed->len; i++) {
		const struct search_hit *package = installed->pdata[i];

		if (package->answers->len && (!found || extends_name(profiler, package->name) ||
					      is_profiler_of(query, profiler, package)))
			found = package;
	}
	return found;
}

struct diagnosis *doctor_examine(struct query *query, const char *profiler, GError **error)
{
	g_autoptr(Diagnosis) diagnosis = g_new(struct diagnosis, 1);
	GPtrArray *installed = diagnosis->installed = hits_new();

	diagnosis->complaints = g_ptr_array_new_with_free_func((GDestroyNotify)complaint_free);
	if (!gather(query, installed, error))
		return NULL;
	for (guint i = 0; i < installed->len; i++)
		check_package(query, diagnosis, installed->pdata[i]);
	query->online = true;
	for (guint i = 0; i < diagnosis->complaints->len; i++) {
		struct complaint *complaint = diagnosis->complaints->pdata[i];

		if (complaint->ailment == AILMENT_MISMATCH &&
		    !doctor_prescribe(query, diagnosis, complaint, error))
			return NULL;
	}
	for (guint i = 0; i < installed->len; i++)
		if ((!profiler || installed->pdata[i] == runtime_for(query, installed, profiler)) &&
		    !check_absent(query, diagnosis, installed->pdata[i], profiler, error))
			return NULL;
	return g_steal_pointer(&diagnosis);
}

/* The command that brings a matching profiler: from a channel if one has it, else from source. */
