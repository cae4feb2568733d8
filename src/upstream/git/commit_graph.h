/* Commits and their parents, each read once per handle, for the walks of this folder only. */
#pragma once

#include "upstream/git/libgit.h"

struct commit_graph;

struct graph_node {
	git_oid id;
	bool is_read; /* only then are the next four set */
	int64_t time;
	bool merges_request; /* a forge made it of a pull request, which is its second parent */
	unsigned parent_count;
	struct graph_node **parents;

	/* Each is of the walk whose mark it holds. */
	unsigned visited, excluded, counted;
	/* What the walk that visited it has worked out. */
	unsigned distance;
	bool is_past_stop;
	int64_t latest;
};

/* Borrowed from the handle, and not read yet. */
struct graph_node *graph_node(struct repo *repo, const char *commit);
bool graph_read(struct repo *repo, struct graph_node *node, GError **error);

/* A mark that no node has yet. */
unsigned graph_new_mark(struct repo *repo);

void commit_graph_free(struct commit_graph *graph);
