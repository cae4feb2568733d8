/* Counts commits after a tag as `git describe` does, for all branches in one walk. */
#include "base/cancel.h"
#include "base/str.h"
#include "upstream/git/commit_graph.h"
#include "upstream/git/history.h"

/* How much older than its ancestor a commit may claim to be. Without a bound, all must be read. */
#define CLOCK_SKEW_S (30 * SECONDS_PER_DAY)

/* A node's `distance` is 0 unless it descends from the base, and past the goal a lower bound. */
struct count {
	struct repo *repo;
	struct graph_node *base;
	unsigned goal, mark;
	GHashTable *stops;
	GPtrArray *frontier; /* the base's ancestors whose parents are not `excluded` yet */
	int64_t horizon;     /* all of those are older than this */
	GPtrArray *found;
	bool any_before_stops;
};

/* Marks the base's ancestors far enough back to tell whether `node` is one. */
static bool exclude_back_to(struct count *count, const struct graph_node *node, GError **error)
{
	if (node->time - CLOCK_SKEW_S >= count->horizon)
		return true;
	count->horizon = node->time - 2 * CLOCK_SKEW_S;
	for (guint i = 0; i < count->frontier->len;) {
		struct graph_node *ancestor = count->frontier->pdata[i];

		if (!graph_read(count->repo, ancestor, error))
			return false;
		if (ancestor->time < count->horizon) {
			i++;
			continue;
		}
		g_ptr_array_remove_index_fast(count->frontier, i);
		for (unsigned j = 0; j < ancestor->parent_count; j++) {
			if (ancestor->parents[j]->excluded != count->mark)
				g_ptr_array_add(count->frontier, ancestor->parents[j]);
			ancestor->parents[j]->excluded = count->mark;
		}
	}
	return true;
}

/* A merge counts all that it brings. */
static bool count_contained(struct count *count, struct graph_node *merge, GError **error)
{
	g_autoptr(GPtrArray) reached = g_ptr_array_new();
	unsigned mark = graph_new_mark(count->repo);

	g_ptr_array_add(reached, merge);
	for (guint i = 0; i < reached->len && reached->len <= count->goal; i++) {
		const struct graph_node *node = reached->pdata[i];

		for (unsigned j = 0; j < node->parent_count; j++) {
			struct graph_node *parent = node->parents[j];

			if (!graph_read(count->repo, parent, error) ||
			    !exclude_back_to(count, parent, error))
				return false;
			if (parent->counted != mark && parent->excluded != count->mark)
				g_ptr_array_add(reached, parent);
			parent->counted = mark;
		}
	}
	merge->distance = reached->len;
	return true;
}

/* Its parents must have been measured before it. */
static bool measure(struct count *count, struct graph_node *node, GError **error)
{
	for (unsigned i = 0; i < node->parent_count; i++) {
		const struct graph_node *parent = node->parents[i];

		if (parent != count->base && !parent->distance)
			continue;
		node->distance = MAX(node->distance, parent->distance + 1);
		node->is_past_stop |=
			parent->is_past_stop ||
			(parent->distance && g_hash_table_contains(count->stops, parent));
	}
	if (node->parent_count > 1 && node->distance && node->distance <= count->goal &&
	    !count_contained(count, node, error))
		return false;
	if (node->distance == count->goal) {
		strings_add(count->found, git_oid_tostr_s(&node->id));
		count->any_before_stops |= !node->is_past_stop;
	}
	return true;
}

/* Puts it on the stack if it is new, and could descend from the base. */
static bool visit(struct count *count, struct graph_node *node, GPtrArray *stack, GError **error)
{
	if (node->visited == count->mark)
		return true;
	node->visited = count->mark;
	node->distance = 0;
	node->is_past_stop = false;
	if (!graph_read(count->repo, node, error))
		return false;
	if (node->excluded != count->mark && node->time >= count->base->time - CLOCK_SKEW_S)
		g_ptr_array_add(stack, node);
	return true;
}

static bool walk_from(struct count *count, const char *tip, GError **error)
{
	g_autoptr(GPtrArray) stack = g_ptr_array_new();
	struct graph_node *start = graph_node(count->repo, tip);

	/* A branch that leads nowhere is no part of the history. */
	if (!graph_read(count->repo, start, NULL))
		return cancel_check(error);
	if (!visit(count, start, stack, error))
		return false;
	while (stack->len) {
		guint depth = stack->len;
		struct graph_node *node = stack->pdata[depth - 1];

		for (unsigned i = 0; i < node->parent_count && stack->len == depth; i++)
			if (!visit(count, node->parents[i], stack, error))
				return false;
		if (stack->len == depth &&
		    !measure(count, g_ptr_array_remove_index(stack, depth - 1), error))
			return false;
	}
	return true;
}

GPtrArray *history_descendants(struct repo *repo, const GPtrArray *tips, const char *base,
			       unsigned distance, const GPtrArray *stops, GError **error)
{
	if (repo_is_shallow(repo))
		return or_null(fail_shallow(error, repo));
	g_autoptr(GHashTable) stop_nodes = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) frontier = g_ptr_array_new(), found = strings_new();
	struct count count = { repo,       graph_node(repo, base),
			       distance,   graph_new_mark(repo),
			       stop_nodes, frontier,
			       INT64_MAX,  found };

	for (guint i = 0; i < stops->len; i++)
		g_hash_table_add(stop_nodes, graph_node(repo, stops->pdata[i]));
	g_ptr_array_add(frontier, count.base);
	count.base->excluded = count.mark;
	if (!graph_read(repo, count.base, error) || !exclude_back_to(&count, count.base, error))
		return NULL;
	for (guint i = 0; i < tips->len; i++)
		if (!walk_from(&count, tips->pdata[i], error))
			return NULL;
	return count.any_before_stops ? g_steal_pointer(&found) : strings_new();
}
