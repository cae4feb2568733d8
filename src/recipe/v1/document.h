/* A recipe file: found, parsed and checked, but not yet rendered. */
#pragma once

#include "base/yaml/yaml.h"
#include "recipe/output/rendering.h"

/* The YAML of one output, and the item of `outputs` that holds it, perhaps within selectors. */
struct output_source {
	const struct yaml_node *node, *item;
};

typedef struct document {
	struct yaml_tree *tree;
	char *path, *dir; /* absolute */
	bool has_outputs;
	GArray *outputs; /* of struct output_source; without `outputs`, the root is the only one */
} Document;

struct document *document_load(struct rendering *rendering, const char *file, GError **error);
void document_free(struct document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)
