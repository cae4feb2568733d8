/* Where branches stood at some time, as far as the dates of their commits tell. */
#include "base/str.h"
#include "upstream/git/commit_graph.h"
#include "upstream/git/history.h"

/* One old commit may lie on top of newer ones. So many in a row end a line. */
#define OLD_IN_A_ROW 50

/* A line of first parents that is still to be followed. */
struct line {
	struct graph_node *tip;
	int64_t until; /* when it was merged */
};

struct period {
	struct repo *repo;
	int64_t start, end;
	unsigned mark;
	GArray *lines;
	GPtrArray *found;
};

/* Newest first, down to one that is long past, or that another line has. */
static GPtrArray *first_parents(const struct period *period, struct graph_node *node,
				GError **error)
{
	g_autoptr(GPtrArray) chain = g_ptr_array_new();

	for (unsigned old = 0; node && old < OLD_IN_A_ROW;) {
		if (!graph_read(period->repo, node, error))
			return NULL;
		g_ptr_array_add(chain, node);
		old = node->time < period->start ? old + 1 : 0;
		node = node->parent_count && node->visited != period->mark ? node->parents[0]
									   : NULL;
	}
	return g_steal_pointer(&chain);
}

/* After a `git pull`, the branch's former tip is the second parent. */
static void add_merged_lines(struct period *period, const struct graph_node *merge)
{
	for (unsigned i = 1; i < merge->parent_count && !merge->merges_request; i++)
		g_array_append_val(period->lines,
				   ((struct line){ merge->parents[i], merge->latest }));
}

/* A commit was the tip until its child came, which was no earlier than any date below the child. */
static bool follow(struct period *period, struct line line, GError **error)
{
	g_autoptr(GPtrArray) chain = first_parents(period, line.tip, error);
	int64_t latest = INT64_MIN;

	for (guint i = chain ? chain->len : 0; i-- > 0;) {
		struct graph_node *node = chain->pdata[i];
		int64_t until = i ? ((struct graph_node *)chain->pdata[i - 1])->time : line.until;
		bool is_new = node->visited != period->mark;

		node->visited = period->mark;
		latest = node->latest = is_new ? MAX(latest, node->time) : node->latest;
		if (node->time <= period->end && MAX(latest, until) >= period->start &&
		    node->counted != period->mark) {
			node->counted = period->mark;
			g_ptr_array_add(period->found, node);
		}
		if (is_new && latest >= period->start)
			add_merged_lines(period, node);
	}
	return chain;
}

static int newest_first(gconstpointer a, gconstpointer b)
{
	int64_t one = (*(struct graph_node *const *)a)->time;
	int64_t other = (*(struct graph_node *const *)b)->time;

	return (one < other) - (one > other);
}

GPtrArray *history_past_tips(struct repo *repo, const GPtrArray *tips, int64_t start, int64_t end,
			     GError **error)
{
	if (repo_is_shallow(repo))
		return or_null(fail_shallow(error, repo));
	g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct line));
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	struct period period = { repo, start, end, graph_new_mark(repo), lines, found };

	for (guint i = 0; i < tips->len; i++)
		g_array_append_val(lines,
				   ((struct line){ graph_node(repo, tips->pdata[i]), INT64_MAX }));
	for (guint i = 0; i < lines->len; i++)
		if (!follow(&period, g_array_index(lines, struct line, i), error))
			return NULL;
	GPtrArray *commits = strings_new();

	g_ptr_array_sort(found, newest_first);
	for (guint i = 0; i < found->len; i++)
		strings_add(commits, git_oid_tostr_s(&((struct graph_node *)found->pdata[i])->id));
	return commits;
}
