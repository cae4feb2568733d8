/* Inference: from a version to the project's own commit, and from there to what it pins. */
#include "base/repo_url.h"
#include "base/str.h"
#include "query/exported.h"
#include "query/hops.h"
#include "upstream/pin_formats/tree_pin.h"
#include "upstream/pins/history.h"

#define MAX_CANDIDATES 12

/* The work for one hit. */
struct inference {
	struct query *query;
	struct search_hit *hit;
	const struct project_history *project;
	struct pinning_tree *tree;
	const char *url;       /* of the project's repository, or NULL */
	struct answer *own;    /* what the package records of the project, or NULL */
	bool has_namesake;     /* the project pins a dependency that is called as it is */
	struct text_map *gaps; /* may be NULL; see infer_release */
};

static struct answer *recorded_own(const struct inference *work)
{
	const GPtrArray *answers = work->hit->answers;
	struct answer *by_name = NULL;

	for (guint i = 0; i < answers->len; i++) {
		struct answer *answer = answers->pdata[i];

		if (answer->evidence != EVIDENCE_RECORDED && !answer->archive)
			continue;
		if (work->project->repo ? repo_has_commit(work->project->repo, answer->commit)
					: exported_knows(work->query, answer->commit))
			return answer;
		if (!by_name && !answer->pinned &&
		    answer_is_about(answer, work->project->name, work->url))
			by_name = answer;
	}
	return by_name;
}

/* What the package records of the project beats what its version says. */
static struct pinning_tree *tree_in_history(const struct inference *work, GError **error)
{
	struct repo *repo = work->project->repo;
	const struct search_hit *hit = work->hit;

	if (work->own && !repo_has_commit(repo, work->own->commit))
		return or_null(fail(error, ERR_NO_ANSWER,
				    "its commit " SHORT_COMMIT " is not in %s", work->own->commit,
				    repo_name(repo)));
	if (work->own)
		return pinning_tree_new(repo, work->own->commit, NULL);
	g_autofree char *basis = NULL;
	g_autoptr(GPtrArray) commits =
		history_commits(repo, hit->name, hit->version, hit->build, &basis, error);
	struct pinning_tree *tree = commits ? pinning_tree_new(repo, NULL, NULL) : NULL;

	if (!tree)
		return NULL;
	strings_add_all(tree->commits, strings_vector(commits));
	tree->basis = g_steal_pointer(&basis);
	return tree;
}

/* A section holds for the commit of the release's tag, and not for every build of its version. */
static struct pinning_tree *tree_in_section(const struct inference *work,
					    const struct release *section, GError **error)
{
	g_autofree char *named = work->own
					 ? g_strdup(work->own->commit)
					 : history_named_hash(work->hit->version, work->hit->build);

	if (work->own && exported_knows(work->query, named))
		return pinning_tree_new(NULL, named, NULL);
	if (section && (!named || commits_agree(named, section->commit)))
		return pinning_tree_new(NULL, section->commit, NULL);
	if (section)
		fail(error, ERR_NO_ANSWER,
		     "it was built from commit " SHORT_COMMIT ", but the [release] section is "
		     "about " SHORT_COMMIT,
		     named, section->commit);
	return NULL;
}

/* NULL without an error if nothing tells of the project. */
static struct pinning_tree *project_tree(const struct inference *work,
					 const struct release *section, GError **error)
{
	g_autoptr(GError) unknown = NULL;
	struct pinning_tree *tree = work->project->repo ? tree_in_history(work, &unknown) : NULL;

	if (!tree && !error_is(unknown, ERR_CANCELLED))
		tree = tree_in_section(work, section, unknown ? NULL : &unknown);
	return tree || !unknown ? tree : or_null(fail_with(error, &unknown));
}

/* `pin =` is about the section's own upstreams, not about another that --upstream names. */
static const char *place_in(const struct history *section, const char *upstream)
{
	if (!section || pin_names_contain(section->also, upstream))
		return NULL;
	return !section->upstreams->len || pin_names_contain(section->upstreams, upstream)
		       ? section->pin
		       : NULL;
}

/* A pin that is there but leads to no commit leaves a gap in the answers. */
static bool note_failure(struct inference *work, const char *upstream, GError **cause,
			 GError **error)
{
	if (!error_is(*cause, ERR_NOT_FOUND)) {
		work->hit->lacks_a_pin |= !answers_find(work->hit->answers, upstream, NULL);
		if (work->gaps)
			text_map_set(work->gaps, upstream, (*cause)->message);
	}
	return note_reason(work->hit->uninferred, cause, error);
}

/* Like hops_direct_answer, but it goes on into the dependencies' trees. */
static struct answer *answer_or_hop(struct query *query, const struct pinning_tree *tree,
				    const struct pin_wish *wish, struct search_hit *hit,
				    GError **error)
{
	g_autoptr(GError) unpinned = NULL, farther = NULL;
	struct answer *answer = hops_direct_answer(query, tree, wish, hit, &unpinned);

	/* An exported section may have left out a pin that the tree has. */
	if (!answer && error_is(unpinned, ERR_NOT_FOUND) && !wish->place && tree->repo)
		answer = hops_answer(query, tree, wish->upstream, hit, &farther);
	if (answer)
		return answer;
	if (farther && !error_is(farther, ERR_NOT_FOUND))
		return or_null(fail_with(error, &farther));
	if (farther)
		return or_null(
			fail(error, ERR_NOT_FOUND, "%s\n%s", unpinned->message, farther->message));
	return or_null(fail_with(error, &unpinned));
}

/* The project's name means a dependency only if the tree pins one that is called so. */
static bool add_namesake(struct inference *work, struct pin_wish wish, GError **error)
{
	const struct query_options *options = &work->query->options;
	const struct history *section = work->project->section;
	g_autoptr(GError) cause = NULL;

	wish.fit = FIT_NAMESAKE;
	if (options->upstream && section && !section->upstreams->len)
		wish.place = options->pin;
	hops_direct_answer(work->query, work->tree, &wish, work->hit, &cause);
	work->has_namesake = !error_is(cause, ERR_NOT_FOUND);
	return !cause || !work->has_namesake || note_failure(work, wish.upstream, &cause, error);
}

static bool add_upstreams(struct inference *work, const GPtrArray *names, GError **error)
{
	const struct query_options *options = &work->query->options;

	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		struct pin_wish wish = { name, FIT_ANY,
					 options->pin ?: place_in(work->project->section, name),
					 names->len == 1 ? options->repository : NULL };
		g_autoptr(GError) cause = NULL;

		if (pin_names_equal(name, work->project->name)
			    ? !add_namesake(work, wish, error)
			    : !answer_or_hop(work->query, work->tree, &wish, work->hit, &cause) &&
				      !note_failure(work, name, &cause, error))
			return false;
	}
	return true;
}

/* Those of `names` that the tree pins and that have no answer yet. */
static bool add_incidental(struct inference *work, const struct pinning_tree *tree,
			   const struct history *section, const GPtrArray *names, GError **error)
{
	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		struct pin_wish wish = { name, FIT_WORDS, place_in(section, name) };
		g_autoptr(GError) cause = NULL;

		if (answers_find(work->hit->answers, name, NULL))
			continue;
		struct answer *answer =
			hops_direct_answer(work->query, tree, &wish, work->hit, &cause);

		if (answer)
			answer->incidental = true;
		else if (!error_is(cause, ERR_NOT_FOUND) &&
			 !note_failure(work, name, &cause, error))
			return false;
	}
	return true;
}

/* A dependency with a [history] section of its own brings the upstreams that this names. */
static bool follow_section(struct inference *work, const struct answer *dependency, GError **error)
{
	const struct history *section = query_history_named(work->query, dependency->upstream);
	g_autoptr(GError) cause = NULL;

	if (!section || section == work->project->section || !dependency->pinned ||
	    dependency->secondary || dependency->evidence != EVIDENCE_INFERRED)
		return true;
	g_autoptr(GPtrArray) names = strings_copy(section->upstreams);

	strings_add_all(names, strings_vector(section->also));
	g_autoptr(PinningTree) tree =
		names->len ? hops_enter(work->query, work->tree, dependency, &cause) : NULL;

	/* What was exported for the project has its dependencies' pins too. */
	if (error_is(cause, ERR_NO_ANSWER) && work->tree->commits->len == 1 &&
	    exported_knows(work->query, work->tree->commits->pdata[0])) {
		tree = pinning_tree_new(NULL, work->tree->commits->pdata[0], NULL);
		g_clear_error(&cause);
	}
	if (!cause)
		return !tree || add_incidental(work, tree, section, names, error);
	fail_context(&cause, "cannot follow %s", dependency->upstream);
	fail_as(&cause, ERR_NO_ANSWER);
	return note_failure(work, names->pdata[0], &cause, error);
}

/* What is shown beside the upstreams that the section is about. Their gaps spoil no answer. */
static bool add_extras(struct inference *work, GError **error)
{
	const struct history *section = work->project->section;
	struct search_hit *hit = work->hit;
	bool lacked_a_pin = hit->lacks_a_pin, had_answers = hit->answers->len;

	if (section && !add_incidental(work, work->tree, section, section->also, error))
		return false;
	for (guint i = 0; i < hit->answers->len; i++)
		if (!follow_section(work, hit->answers->pdata[i], error))
			return false;
	if (had_answers)
		hit->lacks_a_pin = lacked_a_pin;
	return true;
}

static GPtrArray *wanted_upstreams(const struct inference *work, GError **error)
{
	const struct query_options *options = &work->query->options;
	const struct history *section = work->project->section;

	if (options->upstream) {
		GPtrArray *names = strings_new();

		strings_add(names, options->upstream);
		return names;
	}
	if (section && !options->pin && (section->upstreams->len || section->also->len))
		return g_ptr_array_ref(section->upstreams);
	return pinning_tree_names(work->query, work->tree, options->pin ?: place_in(section, NULL),
				  error);
}

static void note_own_candidates(const struct inference *work)
{
	g_autofree char *list = strings_join_first(work->tree->commits, MAX_CANDIDATES, "\n  ");

	strings_addf(work->hit->uninferred, "ambiguous: %u commits could have this version:\n  %s",
		     work->tree->commits->len, list);
}

/* With a namesake, the project goes by its repository's name, or if that is the same, by none. */
static void add_own_commit(struct inference *work)
{
	g_autofree char *base = work->url ? repo_url_base_name(work->url) : NULL;
	const char *name = work->has_namesake ? base : work->project->name;
	const struct query_options *options = &work->query->options;
	bool clashes = work->has_namesake && (!base || pin_names_equal(base, work->project->name));

	if (work->has_namesake && work->own && work->own->unnamed &&
	    pin_names_equal(work->own->upstream, work->project->name))
		str_replace(&work->own->upstream,
			    clashes ? g_strconcat(work->project->name, " itself", NULL)
				    : g_strdup(base));
	if (!clashes && work->tree->commits->len > 1 && options->upstream &&
	    pin_names_equal(options->upstream, name))
		note_own_candidates(work);
	/* --repo cannot be the project's repository and the upstream's at once. */
	if (clashes || work->tree->commits->len > 1 ||
	    (!work->tree->repo && options->repository && !options->upstream))
		return;
	hit_add_answer(work->hit, EVIDENCE_INFERRED, name, work->url, work->tree->commits->pdata[0],
		       work->url ?: "its [release] section")
		->secondary = true;
}

static bool add_pins(struct inference *work, GError **error)
{
	const struct query_options *options = &work->query->options;
	guint known = work->hit->answers->len;
	g_autoptr(GPtrArray) names = wanted_upstreams(work, error);

	if (!names || !add_upstreams(work, names, error) ||
	    (!options->upstream && !options->pin && !add_extras(work, error)))
		return false;
	/* Else the project's own commit would answer for a namesake once the history is gone. */
	if (work->query->is_exporting && !pin_names_contain(names, work->project->name) &&
	    !add_namesake(work, (struct pin_wish){ work->project->name }, error))
		return false;
	if (work->hit->answers->len == known && !work->hit->uninferred->len && !options->upstream)
		strings_addf(work->hit->uninferred, "found no pin in commit " SHORT_COMMIT " of %s",
			     (char *)work->tree->commits->pdata[0], work->project->name);
	add_own_commit(work);
	return true;
}

char *infer_release(struct query *query, const struct project_history *project,
		    struct search_hit *hit, struct text_map *gaps, GError **error)
{
	const struct release *section = exported_release(query, hit);
	struct inference work = { query, hit, project, .gaps = gaps };

	work.url = project->repo      ? repo_name(project->repo)
		   : project->section ? project->section->url
		   : section          ? section->url
				      : NULL;
	work.own = recorded_own(&work);
	g_autoptr(PinningTree) tree = work.tree = project_tree(&work, section, error);

	if (!tree || !add_pins(&work, error) || tree->commits->len > 1)
		return NULL;
	return g_strdup(tree->commits->pdata[0]);
}

bool add_inferred(struct query *query, struct search_hit *hit, GError **error)
{
	struct project_history project;
	g_autoptr(GError) unopened = NULL, cause = NULL;

	if (!query_project(query, hit->name, &project, &unopened) &&
	    error_is(unopened, ERR_CANCELLED))
		return fail_with(error, &unopened);
	g_free(infer_release(query, &project, hit, NULL, &cause));
	return (!cause || note_reason(hit->uninferred, &cause, error)) &&
	       (!unopened || hit->lacks_a_pin || note_reason(hit->uninferred, &unopened, error));
}

/* Only a name that the user asked for is worth a search through the dependencies. */
static bool add_pinned_by(struct query *query, struct search_hit *hit, const struct answer *source,
			  const char *upstream, GError **error)
{
	const struct query_options *options = &query->options;
	const struct pin *pin = query_pin(query, upstream, NULL);
	bool was_asked = str_equal(upstream, options->upstream);
	struct pin_wish wish = { upstream, FIT_ANY, pin ? pin->from_file : NULL,
				 options->repository };
	g_autoptr(PinningTree) tree = pinning_tree_of(query, source, error);

	if (was_asked && options->pin)
		wish.place = options->pin;
	if (tree && query_is_named_repo(query, tree->repo))
		wish.repository = NULL;
	struct answer *answer = tree ? (was_asked ? answer_or_hop : hops_direct_answer)(
					       query, tree, &wish, hit, error)
				     : NULL;

	if (answer && source->archive)
		strings_add_all(answer->caveats, strings_vector(source->caveats));
	return answer;
}

bool add_pinned(struct query *query, struct search_hit *hit, const char *upstream, GError **error)
{
	for (guint i = 0; i < hit->answers->len && !answers_find(hit->answers, upstream, NULL);
	     i++) {
		const struct answer *source = hit->answers->pdata[i];
		g_autoptr(GError) cause = NULL;

		if (!answer_was_built(source) ||
		    add_pinned_by(query, hit, source, upstream, &cause))
			continue;
		if (hit->answers->len > 1)
			fail_context(&cause, "in %s", source->upstream);
		if (!note_reason(hit->uninferred, &cause, error))
			return false;
	}
	return true;
}
