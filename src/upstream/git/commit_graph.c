#include "upstream/git/commit_graph.h"

#include "base/cancel.h"
#include "base/str.h"
#include "upstream/git/mirror.h"

#define PARENT "\nparent "

struct commit_graph {
	GHashTable *nodes;
	unsigned marks;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb_object, git_odb_object_free)

static guint oid_hash(gconstpointer id)
{
	guint hash;

	memcpy(&hash, ((const git_oid *)id)->id, sizeof(hash));
	return hash;
}

static void node_free(struct graph_node *node)
{
	g_free(node->parents);
	g_free(node);
}

static struct commit_graph *graph_of(struct repo *repo)
{
	if (!repo->graph) {
		repo->graph = g_new0(struct commit_graph, 1);
		repo->graph->nodes = g_hash_table_new_full(oid_hash, (GEqualFunc)git_oid_equal,
							   NULL, (GDestroyNotify)node_free);
	}
	return repo->graph;
}

void commit_graph_free(struct commit_graph *graph)
{
	if (graph)
		g_hash_table_unref(graph->nodes);
	g_free(graph);
}

unsigned graph_new_mark(struct repo *repo)
{
	return ++graph_of(repo)->marks;
}

/* Text that is no hash gives a node that cannot be read. */
struct graph_node *graph_node(struct repo *repo, const char *commit)
{
	GHashTable *nodes = graph_of(repo)->nodes;
	git_oid id = { 0 };

	git_oid_fromstrn(&id, commit, strnlen(commit, COMMIT_DIGITS));
	struct graph_node *node = g_hash_table_lookup(nodes, &id);

	if (!node) {
		node = g_new0(struct graph_node, 1);
		node->id = id;
		g_hash_table_insert(nodes, &node->id, node);
	}
	return node;
}

static int64_t committer_time(const char *text)
{
	const char *line = strstr(text, "\ncommitter ");
	const char *mail_end = line ? memrchr(line, '>', strcspn(line + 1, "\n") + 1) : NULL;

	return mail_end ? g_ascii_strtoll(mail_end + 1, NULL, 10) : 0;
}

static bool tells_of_request(const char *text)
{
	const char *message = strstr(text, "\n\n");

	return message && (g_str_has_prefix(message, "\n\nMerge pull request #") ||
			   strstr(message, "\nSee merge request "));
}

/* libgit2's own parser would copy every field, which doubles the time of a long walk. */
static void parse(struct repo *repo, struct graph_node *node, const char *text)
{
	for (const char *line = strchrnul(text, '\n'); strncmp(line, PARENT, strlen(PARENT)) == 0;
	     line = strchrnul(line + 1, '\n')) {
		node->parents = g_renew(struct graph_node *, node->parents, node->parent_count + 1);
		node->parents[node->parent_count++] = graph_node(repo, line + strlen(PARENT));
	}
	node->time = committer_time(text);
	node->merges_request = node->parent_count > 1 && tells_of_request(text);
	node->is_read = true;
}

bool graph_read(struct repo *repo, struct graph_node *node, GError **error)
{
	if (node->is_read)
		return true;
	g_autoptr(git_odb) objects = NULL;
	g_autoptr(git_odb_object) object = NULL;

	if (git_repository_odb(&objects, repo->handle) < 0 ||
	    git_odb_read(&object, objects, &node->id) < 0)
		return fail_libgit(error, "cannot read the history of %s", repo->name);
	if (git_odb_object_type(object) != GIT_OBJECT_COMMIT)
		return fail(error, ERR_FAILED, "cannot read the history of %s: %s is no commit",
			    repo->name, git_oid_tostr_s(&node->id));
	g_autofree char *text = g_strndup(git_odb_object_data(object), git_odb_object_size(object));

	parse(repo, node, text);
	return cancel_check(error);
}
