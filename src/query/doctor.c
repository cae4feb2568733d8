#include "query/doctor.h"

#include "base/str.h"
#include "query/agreement.h"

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

static bool complete(struct query *query, struct search_hit *hit, GError **error)
{
	if ((query->online && !search_origin(hit, error)) || !query_complete(query, hit, error))
		return false;
	answers_settle(hit->answers);
	return true;
}

/* With the network, a package that left the cache or a history that is not cloned may answer. */
static bool complete_pair(struct query *query, struct search_hit *runtime,
			  struct search_hit *package, GError **error)
{
	query->online = query->clones_archives = true;
	return can_compare(query, runtime, package) ||
	       (complete(query, runtime, error) && complete(query, package, error));
}

static bool follow_pair(struct query *query, struct search_hit *runtime, struct search_hit *package,
			GError **error)
{
	query->online = !can_compare(query, runtime, package);
	return follow_pins(query, runtime, package, error);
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

			if (i != j && may_belong_to(query, package, runtime) &&
			    !visit(query, runtime, package, error))
				return false;
		}
	return true;
}

/* A dependency that is not installed was compiled into the package, as a submodule is. */
static void adopt_embedded(struct search_hit *package, const GPtrArray *installed)
{
	for (guint i = package->indirect->len; i-- > 0;) {
		struct answer *answer = package->indirect->pdata[i];

		if (!answer->via || hits_find(installed, answer->via) ||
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
	query->asks_about_many = true;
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
	       4 * hit_depends_on(other, package->name) +
	       2 * extends_name(other->name, package->name) +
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
		was_compared |= can_compare(query, other, package);
		if (is_profiler_of(query, package->name, other) &&
		    (has_git_answer(other) || has_git_answer(package)))
			unknown = other;
		if (find_conflict(query, other, package, &wanted) &&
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
		complaint->has = find_conflict(query, opponent, package, &complaint->wanted);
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
	return hits_find(diagnosis->installed, name);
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
	if (!cure_prescribe(query, diagnosis->installed, complaint, error))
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

		if (package->answers->len &&
		    ((!found && has_git_answer(package)) || extends_name(profiler, package->name) ||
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
		    !cure_prescribe(query, diagnosis->installed, complaint, error))
			return NULL;
	}
	for (guint i = 0; i < installed->len; i++)
		if ((!profiler || installed->pdata[i] == runtime_for(query, installed, profiler)) &&
		    !check_absent(query, diagnosis, installed->pdata[i], profiler, error))
			return NULL;
	return g_steal_pointer(&diagnosis);
}
