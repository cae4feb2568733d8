#include "query/hops.h"

#include "base/cancel.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/git/tree.h"
#include "upstream/pin_formats/tree_pin.h"

#define MAX_HOPS 3
/* A mistyped name must not clone every library that a large project pins. */
#define MAX_STRANGERS_CLONED 8
#define MAX_STRANGERS_READ 200
#define MAX_LISTED 12

struct walk {
	struct query *query;
	const char *upstream;
	struct search_hit *steps; /* owns the answers that lead from tree to tree */
	GPtrArray *visited;       /* string list of commits */
	GPtrArray *unread;        /* string list: the dependencies whose trees are not at hand */
	GPtrArray *claims;        /* string list: what each tree so far says of the upstream */
	const char *repository;   /* --repo, unless it has turned out to be a dependency's */
};

/* Where a working copy of the parent has the submodule at this commit, or NULL. */
static char *submodule_checkout(const struct pinning_tree *parent, const char *commit)
{
	g_autofree char *folder =
		parent->repo ? repo_url_local_path(repo_name(parent->repo)) : NULL;
	g_autoptr(GPtrArray) submodules =
		folder ? repo_submodules(parent->repo, parent->commits->pdata[0], NULL) : NULL;

	for (guint i = 0; submodules && i < submodules->len; i++) {
		const struct submodule *submodule = submodules->pdata[i];
		g_autofree char *git_data = path_join(folder, submodule->path, ".git");

		if (str_equal(submodule->commit, commit) && fs_exists(git_data))
			return path_join(folder, submodule->path);
	}
	return NULL;
}

struct pinning_tree *hops_enter(struct query *query, const struct pinning_tree *parent,
				const struct answer *dependency, GError **error)
{
	g_autofree char *checkout = submodule_checkout(parent, dependency->commit);
	struct repo *repo = checkout ? query_repo(query, checkout, NULL) : NULL;

	if (repo && repo_has_commit(repo, dependency->commit))
		return pinning_tree_new(repo, dependency->commit, dependency);
	return pinning_tree_of(query, dependency, error);
}

static bool is_in_versions(const struct query *query, const char *name)
{
	return query_history_named(query, name) || query_pin(query, name, NULL);
}

/* Those that VERSIONS names are cloned. Others only if there are none of these, and few. */
static bool may_clone_strangers(const struct query *query, const GPtrArray *names)
{
	for (guint i = 0; i < names->len; i++)
		if (is_in_versions(query, names->pdata[i]))
			return false;
	return names->len <= MAX_STRANGERS_CLONED;
}

/* A tag does not tell which repository it is of, so here --repo must be named as the dependency. */
static const char *clone_of(const struct query *query, const char *name)
{
	const char *named = query->options.repository;
	g_autofree char *base = named ? repo_url_base_name(named) : NULL;

	return base && pin_names_equal(base, name) ? named : NULL;
}

static void enter(struct walk *walk, const struct pinning_tree *parent, const char *name,
		  GPtrArray *trees)
{
	g_autoptr(GError) cause = NULL;
	struct pin_wish wish = { name, FIT_EXACT, NULL, clone_of(walk->query, name) };
	struct answer *step = pinning_tree_answer(walk->query, parent, &wish, walk->steps, &cause);

	if (step ? strings_contain(walk->visited, step->commit) : error_is(cause, ERR_NOT_FOUND))
		return;
	const struct history *section = query_history_named(walk->query, name);

	if (step && section)
		str_replace(&step->upstream, g_strdup(section->name));
	struct pinning_tree *tree = step ? hops_enter(walk->query, parent, step, NULL) : NULL;

	if (!tree) {
		strings_add_unique(walk->unread, name);
		return;
	}
	if (query_is_named_repo(walk->query, tree->repo))
		walk->repository = NULL;
	strings_add(walk->visited, step->commit);
	g_ptr_array_add(trees, tree);
}

static GPtrArray *names_in(struct query *query, const struct pinning_tree *tree)
{
	return (tree->repo ? pinning_tree_names(query, tree, NULL, NULL) : NULL) ?: strings_new();
}

static GPtrArray *trees_below(struct walk *walk, const GPtrArray *parents)
{
	GPtrArray *trees = g_ptr_array_new_with_free_func((GDestroyNotify)pinning_tree_free);
	g_autoptr(GPtrArray) level = strings_new();
	g_autoptr(GPtrArray) lists =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct query *query = walk->query;
	bool online = query->online;

	for (guint i = 0; i < parents->len; i++) {
		g_ptr_array_add(lists, names_in(query, parents->pdata[i]));
		strings_add_all(level, strings_vector(lists->pdata[i]));
	}
	strings_sort_unique(level);
	bool clones_strangers = may_clone_strangers(query, level);

	for (guint i = 0; i < parents->len; i++) {
		const GPtrArray *names = lists->pdata[i];

		for (guint j = 0; j < names->len && !cancel_signal(); j++) {
			const char *name = names->pdata[j];
			bool is_known = is_in_versions(query, name);

			query->online = online && (is_known || clones_strangers);
			if (is_known || j < MAX_STRANGERS_READ)
				enter(walk, parents->pdata[i], name, trees);
			else
				strings_add_unique(walk->unread, name);
		}
		query->online = online;
	}
	return trees;
}

static bool fail_differing(const struct walk *walk, GError **error)
{
	g_autofree char *list = strings_join(walk->claims, "\n  ");

	if (walk->claims->len == 1)
		return fail(error, ERR_NO_ANSWER, "%s", list);
	return fail(error, ERR_NO_ANSWER, "ambiguous: its dependencies differ on %s:\n  %s",
		    walk->upstream, list);
}

/* Adds each tree's answer to `found`. False unless they agree. */
static bool ask_trees(struct walk *walk, const GPtrArray *trees, struct search_hit *found,
		      GError **error)
{
	struct pin_wish wish = { walk->upstream, FIT_EXACT, NULL, walk->repository };
	bool agreed = true;

	for (guint i = 0; i < trees->len; i++) {
		const struct pinning_tree *tree = trees->pdata[i];
		g_autoptr(GError) cause = NULL;
		const struct answer *answer =
			pinning_tree_answer(walk->query, tree, &wish, found, &cause);

		if (error_is(cause, ERR_NOT_FOUND) && !tree->repo)
			strings_add_unique(walk->unread, tree->pinned_as->upstream);
		if (error_is(cause, ERR_NOT_FOUND))
			continue;
		agreed &= answer && str_equal(answer->commit,
					      ((struct answer *)found->answers->pdata[0])->commit);
		if (answer)
			strings_addf(walk->claims, "%s from %s", answer->commit, answer->source);
		else
			strings_addf(walk->claims, "through %s: %s", tree->pinned_as->upstream,
				     cause->message);
	}
	return cancel_check(error) && (agreed || fail_differing(walk, error));
}

/* True if VERSIONS says that this is the way to the upstream. */
static bool is_expected(const struct query *query, const struct answer *answer)
{
	const GPtrArray *through = answer->through;
	const struct history *last = query_history_named(query, through->pdata[through->len - 1]);

	return last && (pin_names_contain(last->upstreams, answer->upstream) ||
			pin_names_contain(last->also, answer->upstream));
}

static struct answer *accept(const struct walk *walk, struct search_hit *found,
			     struct search_hit *hit)
{
	struct answer *answer = g_ptr_array_steal_index(found->answers, 0);
	g_autofree char *unread = strings_join_first(walk->unread, MAX_LISTED, ", ");

	if (*unread && !is_expected(walk->query, answer))
		strings_addf(answer->caveats, "it may also come through %s, which was not read",
			     unread);
	g_ptr_array_add(hit->answers, answer);
	return answer;
}

static bool fail_if_unread(const struct walk *walk, GError **error)
{
	g_autofree char *unread = strings_join_first(walk->unread, MAX_LISTED, ", ");

	if (!*unread)
		return false;
	fail(error, ERR_NOT_FOUND,
	     "could not look for %s in the trees of %s, which are not at hand", walk->upstream,
	     unread);
	return fail_hint(error, "if one of them pins it, name a clone of that one with --repo");
}

static bool has_firm_answer(const struct search_hit *found)
{
	for (guint i = 0; i < found->answers->len; i++)
		if (!((const struct answer *)found->answers->pdata[i])->doubtful)
			return true;
	return false;
}

/* Below a doubtful answer the walk goes on, but only to check it, and that is worth no clone. */
static bool walk_levels(struct walk *walk, const struct pinning_tree *start,
			struct search_hit *found, GError **error)
{
	g_autoptr(GPtrArray) trees = g_ptr_array_new();
	bool online = walk->query->online, agreed = true;

	g_ptr_array_add(trees, (struct pinning_tree *)start);
	for (unsigned hops = 0; agreed && hops < MAX_HOPS && !has_firm_answer(found); hops++) {
		g_autoptr(GPtrArray) parents = g_steal_pointer(&trees);

		walk->query->online = online && !found->answers->len;
		trees = trees_below(walk, parents);
		agreed = ask_trees(walk, trees, found, error);
	}
	walk->query->online = online;
	return agreed;
}

struct answer *hops_answer(struct query *query, const struct pinning_tree *start,
			   const char *upstream, struct search_hit *hit, GError **error)
{
	g_autoptr(SearchHit) steps = hit_new(hit->name, hit->version, hit->build);
	g_autoptr(SearchHit) found = hit_new(hit->name, hit->version, hit->build);
	g_autoptr(GPtrArray) visited = strings_copy(start->commits), unread = strings_new();
	g_autoptr(GPtrArray) claims = strings_new();
	struct walk walk = {
		query, upstream, steps, visited, unread, claims, query->options.repository
	};

	if (!walk_levels(&walk, start, found, error))
		return NULL;
	return found->answers->len ? accept(&walk, found, hit)
				   : or_null(fail_if_unread(&walk, error));
}

static bool check_dependencies_agree(struct query *query, const struct pinning_tree *start,
				     const struct answer *own, GError **error)
{
	g_autoptr(SearchHit) found = hit_new(own->package, own->version, own->build);
	g_autoptr(GError) cause = NULL;
	bool online = query->online;

	query->online = false;
	const struct answer *other = hops_answer(query, start, own->upstream, found, &cause);

	query->online = online;
	if (cause && !error_is(cause, ERR_NOT_FOUND)) {
		fail_context(&cause, "%s has %s, but the build may not use that", own->source,
			     own->commit);
		return fail_with(error, &cause);
	}
	if (!other || str_equal(other->commit, own->commit))
		return true;
	return fail(error, ERR_NO_ANSWER,
		    "ambiguous: it and a dependency differ on %s:\n  %s from %s\n  %s from %s",
		    own->upstream, own->commit, own->source, other->commit, other->source);
}

struct answer *hops_direct_answer(struct query *query, const struct pinning_tree *tree,
				  const struct pin_wish *wish, struct search_hit *hit,
				  GError **error)
{
	struct answer *answer = pinning_tree_answer(query, tree, wish, hit, error);

	if (!answer || !answer->doubtful || check_dependencies_agree(query, tree, answer, error))
		return answer;
	g_ptr_array_remove(hit->answers, answer);
	return NULL;
}
