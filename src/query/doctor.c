#include "query/doctor.h"

#include "base/str.h"
#include "conda/match_spec.h"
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

static bool depends_on(const struct sighting *package, const struct sighting *other)
{
	const json_t *spec;
	size_t i;

	json_array_foreach(json_object_get(package->record, "depends"), i, spec) {
		const char *text = json_string_value(spec);
		bool may_be = text && g_str_has_prefix(text, other->name);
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
			   const struct sighting *runtime)
{
	const struct history *history = query_history(query, name);

	return is_profiler(name) && !is_profiler(runtime->name) &&
	       (extends_name(name, runtime->name) ||
		(history && history == query_history(query, runtime->name)));
}

/* Two packages may each vendor their own copy of a submodule. */
static const struct answer *counterpart(const struct sighting *runtime, const struct answer *answer)
{
	const struct answer *other = answers_find(runtime->answers, answer->upstream, answer->url);

	return other && !(other->secondary && answer->secondary) ? other : NULL;
}

bool doctor_can_compare(const struct sighting *runtime, const struct sighting *package)
{
	for (guint i = 0; i < package->answers->len; i++)
		if (counterpart(runtime, package->answers->pdata[i]))
			return true;
	return false;
}

static bool has_commit(const struct sighting *sighting, const char *commit)
{
	for (guint i = 0; i < sighting->answers->len; i++)
		if (commits_agree(((struct answer *)sighting->answers->pdata[i])->commit, commit))
			return true;
	return false;
}

const struct answer *doctor_find_conflict(const struct sighting *runtime,
					  const struct sighting *package,
					  const struct answer **wanted)
{
	for (guint i = 0; i < package->answers->len; i++) {
		const struct answer *has = package->answers->pdata[i];

		*wanted = counterpart(runtime, has);
		if (*wanted && !has_commit(runtime, has->commit))
			return has;
	}
	return NULL;
}

static bool complete(struct query *query, struct sighting *sighting, GError **error)
{
	if ((query->online && !search_origin(sighting, error)) ||
	    !query_complete(query, sighting, error))
		return false;
	answers_settle(sighting->answers);
	return true;
}

bool doctor_follow_pins(struct query *query, struct sighting *runtime,
			const struct sighting *package, GError **error)
{
	for (guint i = 0; i < package->answers->len; i++) {
		const struct answer *answer = package->answers->pdata[i];

		if (!answer->secondary && !add_pinned(query, runtime, answer->upstream, error))
			return false;
	}
	return true;
}

/* Any two packages may vendor different commits of a library, so only these are dug into. */
static bool may_belong_to(const struct sighting *package, const struct sighting *runtime)
{
	return runtime->answers->len && package->answers->len &&
	       (is_profiler(package->name) || depends_on(package, runtime) ||
		extends_name(package->name, runtime->name));
}

/* With the network, a package that left the cache or a history that is not cloned may answer. */
static bool complete_pair(struct query *query, struct sighting *runtime, struct sighting *package,
			  GError **error)
{
	query->online = true;
	return doctor_can_compare(runtime, package) ||
	       (complete(query, runtime, error) && complete(query, package, error));
}

static bool follow_pair(struct query *query, struct sighting *runtime, struct sighting *package,
			GError **error)
{
	query->online = !doctor_can_compare(runtime, package);
	return doctor_follow_pins(query, runtime, package, error);
}

typedef bool (*pair_visitor)(struct query *query, struct sighting *runtime,
			     struct sighting *package, GError **error);

static bool visit_pairs(struct query *query, const GPtrArray *installed, pair_visitor visit,
			GError **error)
{
	for (guint i = 0; i < installed->len; i++)
		for (guint j = 0; j < installed->len; j++) {
			struct sighting *runtime = installed->pdata[i],
					*package = installed->pdata[j];
			bool is_pair = is_profiler_of(query, package->name, runtime) ||
				       may_belong_to(package, runtime);

			if (i != j && is_pair && !visit(query, runtime, package, error))
				return false;
		}
	return true;
}

static bool gather(struct query *query, GPtrArray *installed, GError **error)
{
	if (!search_prefix(query, query->options.prefix, NULL, installed, error))
		return false;
	sightings_sort(installed);
	for (guint i = 0; i < installed->len; i++)
		if (!complete(query, installed->pdata[i], error))
			return false;
	return visit_pairs(query, installed, complete_pair, error) &&
	       visit_pairs(query, installed, follow_pair, error);
}

/* Which of two packages that disagree is taken as given. Ties go to the first by name. */
static int seniority(const struct sighting *package, const struct sighting *other)
{
	return 8 * !is_profiler(package->name) + 4 * depends_on(other, package) +
	       2 * extends_name(other->name, package->name) +
	       (strcmp(package->name, other->name) < 0);
}

static struct complaint *complain(struct diagnosis *diagnosis, enum ailment ailment,
				  struct sighting *runtime, const char *package)
{
	struct complaint *complaint = g_new(struct complaint, 1);

	*complaint = (struct complaint){ ailment, runtime, g_strdup(package) };
	g_ptr_array_add(diagnosis->complaints, complaint);
	return complaint;
}

static void check_package(const struct query *query, struct diagnosis *diagnosis,
			  const struct sighting *package)
{
	struct sighting *opponent = NULL, *unknown = NULL;
	const struct answer *wanted;
	bool was_compared = false;

	for (guint i = 0; i < diagnosis->installed->len; i++) {
		struct sighting *other = diagnosis->installed->pdata[i];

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
static const char *listed_profiler(const struct query *query, const struct sighting *runtime)
{
	const struct history *history = query_history(query, runtime->name);

	for (guint i = 0; history && i < history->packages->len; i++)
		if (is_profiler(history->packages->pdata[i]))
			return history->packages->pdata[i];
	return NULL;
}

static bool is_spoken_for(const struct diagnosis *diagnosis, const char *name)
{
	for (guint i = 0; i < diagnosis->installed->len; i++)
		if (str_equal(((struct sighting *)diagnosis->installed->pdata[i])->name, name))
			return true;
	for (guint i = 0; i < diagnosis->complaints->len; i++)
		if (str_equal(((struct complaint *)diagnosis->complaints->pdata[i])->package, name))
			return true;
	return false;
}

/* A profiler that is only named by convention is mentioned if a channel has it. */
static bool check_absent(struct query *query, struct diagnosis *diagnosis, struct sighting *runtime,
			 const char *asked, GError **error)
{
	const char *known = asked ? asked : listed_profiler(query, runtime);
	g_autofree char *name =
		known ? g_strdup(known) : g_strconcat(runtime->name, "-profiler", NULL);

	if (!runtime->answers->len || is_profiler(runtime->name) || is_spoken_for(diagnosis, name))
		return true;
	struct complaint *complaint = complain(diagnosis, AILMENT_ABSENT, runtime, name);

	query->online = known;
	if (!doctor_prescribe(query, complaint, error))
		return false;
	if (!known && !g_hash_table_contains(query->seen, name))
		g_ptr_array_remove(diagnosis->complaints, complaint);
	return true;
}

/* The package with a known commit that `profiler` is named after, else the first; or NULL. */
static const struct sighting *runtime_for(const struct query *query, const GPtrArray *installed,
					  const char *profiler)
{
	const struct sighting *found = NULL;

	for (guint i = 0; i < installed->len; i++) {
		const struct sighting *package = installed->pdata[i];

		if (package->answers->len && (!found || extends_name(profiler, package->name) ||
					      is_profiler_of(query, profiler, package)))
			found = package;
	}
	return found;
}

struct diagnosis *doctor_examine(struct query *query, const char *profiler, GError **error)
{
	g_autoptr(Diagnosis) diagnosis = g_new(struct diagnosis, 1);
	GPtrArray *installed = diagnosis->installed = sightings_new();

	diagnosis->complaints = g_ptr_array_new_with_free_func((GDestroyNotify)complaint_free);
	if (!gather(query, installed, error))
		return NULL;
	for (guint i = 0; i < installed->len; i++)
		check_package(query, diagnosis, installed->pdata[i]);
	query->online = true;
	for (guint i = 0; i < diagnosis->complaints->len; i++) {
		struct complaint *complaint = diagnosis->complaints->pdata[i];

		if (complaint->ailment == AILMENT_MISMATCH &&
		    !doctor_prescribe(query, complaint, error))
			return NULL;
	}
	for (guint i = 0; i < installed->len; i++)
		if ((!profiler || installed->pdata[i] == runtime_for(query, installed, profiler)) &&
		    !check_absent(query, diagnosis, installed->pdata[i], profiler, error))
			return NULL;
	return g_steal_pointer(&diagnosis);
}
