/* Counts commits after a tag as `git describe` does, for all branches in one walk. */
#include "base/cancel.h"
#include "base/str.h"
#include "upstream/git/history.h"
#include "upstream/git/libgit.h"
#include "upstream/git/mirror.h"
#include "upstream/git/repo.h"

/* A commit that the tag does not contain. */
struct node {
	git_oid id;
	GPtrArray *parents; /* the ones that are nodes too */
	unsigned distance;  /* the nodes that it contains; past the goal, only a lower bound */
	bool descends;      /* from the tag */
	const struct node *counted_for;
};

static void node_free(struct node *node)
{
	g_ptr_array_unref(node->parents);
	g_free(node);
}

static guint oid_hash(gconstpointer id)
{
	guint hash;

	memcpy(&hash, ((const git_oid *)id)->id, sizeof(hash));
	return hash;
}

static unsigned count_contained(struct node *top)
{
	g_autoptr(GPtrArray) reached = g_ptr_array_new();

	g_ptr_array_add(reached, top);
	for (guint i = 0; i < reached->len; i++) {
		const struct node *node = reached->pdata[i];

		for (guint j = 0; j < node->parents->len; j++) {
			struct node *parent = node->parents->pdata[j];

			if (parent->counted_for != top)
				g_ptr_array_add(reached, parent);
			parent->counted_for = top;
		}
	}
	return reached->len;
}

/* The commit's parents must have been added before it. */
static struct node *add_node(GHashTable *nodes, const git_commit *commit, const git_oid *base,
			     unsigned goal)
{
	struct node *node = g_new(struct node, 1);

	*node = (struct node){ *git_commit_id(commit), g_ptr_array_new(), 1 };
	for (unsigned i = 0; i < git_commit_parentcount(commit); i++) {
		const git_oid *id = git_commit_parent_id(commit, i);
		struct node *parent = g_hash_table_lookup(nodes, id);

		node->descends |= parent ? parent->descends : git_oid_equal(id, base);
		if (!parent)
			continue;
		g_ptr_array_add(node->parents, parent);
		node->distance = MAX(node->distance, parent->distance + 1);
	}
	if (node->parents->len > 1 && node->distance <= goal)
		node->distance = count_contained(node);
	g_hash_table_insert(nodes, &node->id, node);
	return node;
}

static bool push_refs(git_revwalk *walk, const GPtrArray *refs)
{
	git_oid id;

	for (guint i = 0; i < refs->len; i++)
		if (git_oid_fromstr(&id, ((struct repo_ref *)refs->pdata[i])->commit) < 0 ||
		    git_revwalk_push(walk, &id) < 0)
			return false;
	return true;
}

static git_revwalk *walk_after(struct repo *repo, const char *base, GError **error)
{
	g_autoptr(git_revwalk) walk = repo_libgit_walk(repo, base, base, error);
	g_autoptr(GPtrArray) branches = repo_branches(repo);
	g_autoptr(GPtrArray) tags = repo_tags(repo);

	if (!walk)
		return NULL;
	if (git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE) < 0 ||
	    !push_refs(walk, branches) || !push_refs(walk, tags))
		return or_null(fail_libgit(error, "cannot walk %s", repo_name(repo)));
	return g_steal_pointer(&walk);
}

GPtrArray *history_descendants(struct repo *repo, const char *base, unsigned distance,
			       GError **error)
{
	g_autoptr(git_revwalk) walk = walk_after(repo, base, error);
	g_autoptr(GHashTable) nodes = g_hash_table_new_full(oid_hash, (GEqualFunc)git_oid_equal,
							    NULL, (GDestroyNotify)node_free);
	g_autoptr(GPtrArray) found = strings_new();
	git_oid base_id, id;
	int status;

	if (!walk)
		return NULL;
	git_oid_fromstr(&base_id, base);
	while ((status = git_revwalk_next(&id, walk)) == 0) {
		g_autoptr(git_commit) commit =
			repo_libgit_commit(repo, git_oid_tostr_s(&id), error);

		if (!commit || !cancel_check(error))
			return NULL;
		const struct node *node = add_node(nodes, commit, &base_id, distance);

		if (node->descends && node->distance == distance)
			strings_add(found, git_oid_tostr_s(&id));
	}
	if (status != GIT_ITEROVER)
		return or_null(fail_libgit(error, "cannot walk %s", repo_name(repo)));
	return g_steal_pointer(&found);
}
