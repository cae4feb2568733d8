#include "query/agreement.h"

#include "base/str.h"
#include "query/archived.h"

bool is_profiler(const char *name)
{
	return g_str_has_suffix(name, "profiler") || g_str_has_suffix(name, "prof");
}

bool extends_name(const char *name, const char *stem)
{
	return g_str_has_prefix(name, stem) && name[strlen(stem)] &&
	       strchr("-_", name[strlen(stem)]);
}

bool is_profiler_of(const struct query *query, const char *name, const struct search_hit *runtime)
{
	const struct history *history = query_history(query, name);

	return is_profiler(name) && !is_profiler(runtime->name) &&
	       (extends_name(name, runtime->name) ||
		(history && history == query_history(query, runtime->name)));
}

static bool is_private_copy(const struct answer *answer)
{
	return answer->vendored || (answer->secondary && answer->pinned && !answer->via);
}

static bool is_bound(const struct query *query, const struct search_hit *hit,
		     const struct answer *answer)
{
	return answer->evidence == EVIDENCE_DECLARED || is_tracked(query, hit, answer);
}

/* True if the package is there to work with the runtime's copy of that upstream. */
static bool is_companion(const struct query *query, const struct search_hit *package,
			 const struct answer *answer, const struct search_hit *runtime)
{
	return is_profiler(package->name) || extends_name(package->name, runtime->name) ||
	       (hit_depends_on(package, runtime->name) &&
		(!answer->unnamed || is_bound(query, package, answer)));
}

static bool is_built_on(const struct search_hit *package, const struct search_hit *runtime)
{
	return hit_depends_on(package, runtime->name) || extends_name(package->name, runtime->name);
}

static bool share_a_history(const struct query *query, const struct search_hit *runtime,
			    const struct answer *theirs, const struct search_hit *package)
{
	const struct history *history = query_history(query, package->name);

	if (history)
		return history == query_history(query, runtime->name);
	return query->options.history && theirs->evidence == EVIDENCE_INFERRED && !theirs->archive;
}

/* Where the recipe is not read, as for a ledger's package, a sole source is its own. */
static bool is_own_checkout(const struct search_hit *hit, const struct answer *answer)
{
	const GPtrArray *sources = hit->built_from ? hit->built_from->sources : NULL;

	for (guint i = 0; sources && i < sources->len; i++) {
		const struct listed_source *source = sources->pdata[i];

		if (source->is_own && source->kind == LISTED_GIT &&
		    hit_answer_for(hit, source) == answer)
			return true;
	}
	for (guint i = 0; !sources && i < hit->answers->len; i++) {
		const struct answer *other = hit->answers->pdata[i];

		if (other != answer && !other->pinned && !other->secondary)
			return false;
	}
	return !sources && answer->evidence == EVIDENCE_RECORDED && !answer->pinned;
}

/* True if something says that the package's commit `own` must be the runtime's, `theirs`. */
static bool must_follow(const struct query *query, const struct search_hit *runtime,
			const struct answer *theirs, const struct search_hit *package,
			const struct answer *own)
{
	if (is_profiler_of(query, package->name, runtime) ||
	    query_pin(query, own->upstream, own->url))
		return true;
	if (is_private_copy(own))
		return false;
	if ((is_private_copy(theirs) || theirs->pinned) &&
	    is_companion(query, package, own, runtime))
		return true;
	if (is_private_copy(theirs))
		return false;
	if (own->via || is_profiler(package->name) || is_bound(query, package, own) ||
	    share_a_history(query, runtime, theirs, package))
		return true;
	/* A library that both only build in is private. What either of them is made of is not. */
	if (is_own_checkout(package, own) || is_own_checkout(runtime, theirs))
		return is_built_on(package, runtime);
	return extends_name(package->name, runtime->name) && !own->unnamed;
}

/* The runtime's answer that the package's `own` must agree with, or NULL. */
static const struct answer *counterpart(const struct query *query, const struct search_hit *runtime,
					const struct search_hit *package, const struct answer *own)
{
	const struct answer *theirs = answers_find(runtime->answers, own->upstream, own->url);

	if (!theirs || (theirs->secondary && own->secondary) || theirs->incidental ||
	    own->incidental)
		return NULL;
	return must_follow(query, runtime, theirs, package, own) ||
			       must_follow(query, package, own, runtime, theirs)
		       ? theirs
		       : NULL;
}

/* What `runtime` has now of a commit that another package inherited from it, or NULL. */
static const struct answer *origin_of(const struct search_hit *runtime, const struct answer *answer)
{
	if (!str_equal(answer->via, runtime->name))
		return NULL;
	const struct answer *own = answers_find(runtime->answers, answer->upstream, answer->url);

	return own && !own->incidental
		       ? own
		       : answers_find(runtime->indirect, answer->upstream, answer->url);
}

bool was_built_against(const struct search_hit *package, const struct search_hit *runtime)
{
	for (guint i = 0; i < package->indirect->len; i++)
		if (origin_of(runtime, package->indirect->pdata[i]))
			return true;
	return false;
}

bool can_compare(const struct query *query, const struct search_hit *runtime,
		 const struct search_hit *package)
{
	for (guint i = 0; i < package->answers->len; i++)
		if (counterpart(query, runtime, package, package->answers->pdata[i]))
			return true;
	return was_built_against(package, runtime);
}

const struct answer *find_conflict(const struct query *query, const struct search_hit *runtime,
				   const struct search_hit *package, const struct answer **wanted)
{
	for (guint i = 0; i < package->answers->len; i++) {
		const struct answer *has = package->answers->pdata[i];

		*wanted = counterpart(query, runtime, package, has);
		if (*wanted && !hit_has_commit(runtime, has->commit))
			return has;
	}
	for (guint i = 0; i < package->indirect->len; i++) {
		const struct answer *has = package->indirect->pdata[i];

		*wanted = origin_of(runtime, has);
		if (*wanted && !commits_agree((*wanted)->commit, has->commit) &&
		    !hit_has_commit(runtime, has->commit))
			return has;
	}
	return NULL;
}

bool follow_pins(struct query *query, struct search_hit *runtime, const struct search_hit *package,
		 GError **error)
{
	for (guint i = 0; i < package->answers->len; i++) {
		const struct answer *answer = package->answers->pdata[i];

		if (answer_is_direct(answer) &&
		    !add_pinned(query, runtime, answer->upstream, error))
			return false;
	}
	return true;
}

bool has_git_answer(const struct search_hit *hit)
{
	for (guint i = 0; i < hit->answers->len; i++) {
		const struct answer *answer = hit->answers->pdata[i];

		if (!answer->vendored && !answer->archive)
			return true;
	}
	return false;
}

bool may_belong_to(const struct query *query, const struct search_hit *package,
		   const struct search_hit *runtime)
{
	for (guint i = 0;
	     has_git_answer(package) && has_git_answer(runtime) && i < package->answers->len; i++)
		if (is_companion(query, package, package->answers->pdata[i], runtime))
			return true;
	return is_profiler_of(query, package->name, runtime);
}
