/*
 * Conditions, extras and flags (CEP 43 to 45), for a solver that knows none of them. It is given
 * specs and local records without them. Its answer then shows which conditions hold and which
 * extras are meant, and it is asked again with what they add, until they add nothing.
 */
#include "base/str.h"
#include "conda/record_v3.h"
#include "env/solver/solver_channel.h"
#include "env/solver/solver_state.h"

/* For so many rounds, a spec whose condition has stopped holding is taken back. That can go in
 * circles, so later ones only add. */
#define ROUNDS_WITH_RETRACTION 6

typedef struct request {
	struct solver *solver;
	struct package_sources sources; /* its locals are `lowered` */
	GPtrArray *originals, *lowered; /* of struct env_package, in the same order */
	GPtrArray *added; /* string list: the plain specs that earlier answers called for */
} Request;

static void request_clear(struct request *request)
{
	g_ptr_array_unref(request->originals);
	g_ptr_array_unref(request->lowered);
	g_ptr_array_unref(request->added);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static void add_copy(GPtrArray *packages, const struct env_package *package,
		     const struct package_record *record)
{
	env_packages_add(packages, package->path, record)->content_digest =
		g_strdup(package->content_digest);
}

static void add_names(GHashTable *names, const GPtrArray *packages, bool only_v3)
{
	for (guint i = 0; packages && i < packages->len; i++) {
		const struct package_record *record =
			((const struct env_package *)packages->pdata[i])->record;

		if (!only_v3 || package_record_needs_v3(record))
			g_hash_table_add(names, g_strdup(record->name));
	}
}

static GHashTable *names_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* The solver does not see a folder's records under "v3", so each such name becomes a local one. */
static void adopt_from_folders(GPtrArray *packages, const GPtrArray *channels)
{
	g_autoptr(GHashTable) hidden = names_new();
	guint count = 0;

	for (guint i = 0; i < channels->len; i++) {
		const struct solver_channel *channel = channels->pdata[i];

		if (!channel->folder)
			break;
		if (solver_channel_lists_v3(channel))
			count = i + 1;
	}
	for (guint i = 0; i < count; i++) {
		g_autoptr(GPtrArray) listed = solver_channel_packages(channels->pdata[i]);
		g_autoptr(GHashTable) wanted = names_new();

		add_names(hidden, packages, false);
		add_names(wanted, listed, true);
		for (guint j = 0; listed && j < listed->len; j++) {
			const struct env_package *package = listed->pdata[j];

			if (g_hash_table_contains(wanted, package->record->name) &&
			    !g_hash_table_contains(hidden, package->record->name))
				add_copy(packages, package, package->record);
		}
		add_names(hidden, listed, false);
	}
}

static void lower_packages(struct request *request)
{
	for (guint i = 0; i < request->originals->len; i++) {
		const struct env_package *package = request->originals->pdata[i];
		g_autoptr(PackageRecord) record = package_record_without_v3(package->record);

		add_copy(request->lowered, package, record);
	}
}

/* One answer of the solver, and the specs that are in force there. */
struct review {
	struct request *request;
	const struct environment *environment;
	GPtrArray *needs; /* string list; it grows as extras are met */
	GPtrArray *plain; /* string list: those of them, and the constraints, that are in force */
	bool narrowed;    /* it has a build that is now out of the choice */
};

/* Only the solver knows a virtual package such as __cuda, and it tells by solving for it. */
static enum truth judge(const struct match_spec *spec, void *data)
{
	const struct review *review = data;
	enum truth truth = environment_judge(review->environment, spec);

	if (truth != TRUTH_MAYBE)
		return truth;
	g_autoptr(GPtrArray) specs = strings_new();

	g_ptr_array_add(specs, match_spec_format_plain(spec));
	g_autoptr(Environment) found =
		solver_solve_plain(review->request->solver, specs, &review->request->sources, NULL);

	return found ? TRUTH_ALWAYS : TRUTH_NEVER;
}

static bool is_in_force(struct review *review, const struct match_spec *spec)
{
	return condition_evaluate(spec->when, judge, review) == TRUTH_ALWAYS;
}

/* Takes the local builds that lack one of the flags out of the choice. */
static bool require_flags(struct review *review, const struct match_spec *spec, GError **error)
{
	struct request *request = review->request;

	for (guint i = request->originals->len; i-- > 0;) {
		const struct env_package *package = request->originals->pdata[i];

		if (!str_equal(package->record->name, spec->name) ||
		    match_spec_matches_flags(spec, package->record))
			continue;
		g_ptr_array_remove_index(request->originals, i);
		g_ptr_array_remove_index(request->lowered, i);
	}
	review->narrowed = true;
	if (env_packages_have_name(request->originals, spec->name))
		return true;
	g_autofree char *text = match_spec_format(spec);

	fail(error, ERR_FAILED, "cannot solve for %s: no build of %s has these flags", text,
	     spec->name);
	return fail_hint(error, "flags are seen in this run's packages, and in folders that come "
				"before every other channel");
}

/* A constraint is in force only for a package that is there. */
static bool review_spec(struct review *review, const char *text, bool is_constraint, GError **error)
{
	g_autoptr(MatchSpec) spec = match_spec_parse(text, error);

	if (!spec || (spec->when && !condition_check(spec->when, error)))
		return false;
	const struct env_package *member = environment_find(review->environment, spec->name);

	if ((is_constraint && !member) || !is_in_force(review, spec))
		return true;
	g_autofree char *plain = match_spec_format_plain(spec);

	strings_add_unique(review->plain, plain);
	if (member && !match_spec_matches_flags(spec, member->record))
		return require_flags(review, spec, error);
	if (!member || is_constraint || !spec->extras)
		return true;
	g_autoptr(GPtrArray) extra = package_record_extra_depends(member->record, spec->extras);

	for (guint i = 0; i < extra->len; i++)
		strings_add_unique(review->needs, extra->pdata[i]);
	return true;
}

static bool review_members(struct review *review, GError **error)
{
	for (guint i = 0; i < review->environment->packages->len; i++) {
		const struct package_record *record =
			((const struct env_package *)review->environment->packages->pdata[i])
				->record;

		for (guint j = 0; j < record->depends->len; j++)
			if (match_spec_text_needs_v3(record->depends->pdata[j]))
				strings_add_unique(review->needs, record->depends->pdata[j]);
		for (guint j = 0; j < record->constrains->len; j++)
			if (match_spec_text_needs_v3(record->constrains->pdata[j]) &&
			    !review_spec(review, record->constrains->pdata[j], true, error))
				return false;
	}
	return true;
}

static bool review_all(struct review *review, GError **error)
{
	if (!review_members(review, error))
		return false;
	for (guint i = 0; i < review->needs->len; i++)
		if (!review_spec(review, review->needs->pdata[i], false, error))
			return false;
	return true;
}

/* True if the answer stands. Else it sets what the next round adds to the `first` one's specs. */
static bool settle(const struct review *review, const GPtrArray *first, bool may_retract)
{
	GPtrArray *added = review->request->added;
	bool stands = !review->narrowed;

	for (guint i = added->len; i-- > 0;) {
		if (review->narrowed ||
		    (may_retract && !strings_contain(review->plain, added->pdata[i]))) {
			g_ptr_array_remove_index(added, i);
			stands = false;
		}
	}
	for (guint i = 0; !review->narrowed && i < review->plain->len; i++) {
		const char *text = review->plain->pdata[i];

		if (strings_contain(first, text) || strings_contain(added, text))
			continue;
		strings_add(added, text);
		stands &= environment_satisfies(review->environment, text);
	}
	return stands;
}

static void restore_records(struct environment *environment, const GPtrArray *originals)
{
	for (guint i = 0; i < environment->packages->len; i++) {
		struct env_package *member = environment->packages->pdata[i];
		const struct env_package *original = env_packages_find(originals, member->record);

		if (!original)
			continue;
		package_record_unref(member->record);
		member->record = package_record_ref(original->record);
	}
}

static struct environment *solve_round(struct request *request, const GPtrArray *first,
				       GError **error)
{
	g_autoptr(GPtrArray) specs = strings_copy(first);

	strings_add_all(specs, strings_vector(request->added));
	struct environment *environment =
		solver_solve_plain(request->solver, specs, &request->sources, error);

	if (environment)
		restore_records(environment, request->originals);
	return environment;
}

/* It ends, since each late round adds a spec or takes a build out of the choice. */
static struct environment *solve_in_rounds(struct request *request, const GPtrArray *specs,
					   GError **error)
{
	g_autoptr(GPtrArray) first = match_specs_without_v3(specs);

	lower_packages(request);
	request->sources.locals = request->lowered;
	for (unsigned round = 0;; round++) {
		g_autoptr(Environment) environment = solve_round(request, first, error);
		g_autoptr(GPtrArray) needs = strings_copy(specs);
		g_autoptr(GPtrArray) plain = strings_new();
		struct review review = { request, environment, needs, plain };

		if (!environment || !review_all(&review, error))
			return NULL;
		if (settle(&review, first, round < ROUNDS_WITH_RETRACTION))
			return g_steal_pointer(&environment);
	}
}

struct environment *solver_solve(struct solver *solver, const GPtrArray *specs,
				 const struct package_sources *sources, GError **error)
{
	if (!specs->len)
		return environment_new();
	g_autoptr(GPtrArray) channels = solver_get_channels(solver, sources, error);
	g_auto(Request) request = { solver, *sources, env_packages_new(), env_packages_new(),
				    strings_new() };
	g_autoptr(GHashTable) in_v3 = names_new();
	g_autoptr(GPtrArray) locals =
		env_packages_for(sources->locals, solver_platform(solver, sources));

	if (!channels)
		return NULL;
	for (guint i = 0; i < locals->len; i++) {
		const struct env_package *local = locals->pdata[i];

		add_copy(request.originals, local, local->record);
	}
	request.sources.locals = locals;
	adopt_from_folders(request.originals, channels);
	add_names(in_v3, request.originals, true);
	return g_hash_table_size(in_v3) || match_specs_need_v3(specs)
		       ? solve_in_rounds(&request, specs, error)
		       : solver_solve_plain(solver, specs, &request.sources, error);
}
