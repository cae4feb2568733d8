#include "recipe/v1/document.h"

#include "base/fs.h"
#include "base/str.h"
#include "recipe/v1/schema.h"
#include "recipe/v1/scope.h"

void document_free(struct document *document)
{
	if (!document)
		return;
	yaml_tree_free(document->tree);
	g_free(document->path);
	g_free(document->dir);
	g_array_unref(document->outputs);
	g_free(document);
}

static void list_outputs(GArray *outputs, const struct yaml_node *node,
			 const struct yaml_node *item)
{
	if (yaml_is_null(node))
		return;
	if (is_selector(node)) {
		list_outputs(outputs, yaml_get(node, "then"), item ? item : node);
		list_outputs(outputs, yaml_get(node, "else"), item ? item : node);
	} else if (node->kind == YAML_MAP) {
		struct output_source source = { node, item ? item : node };

		g_array_append_val(outputs, source);
	} else {
		for (size_t i = 0; i < node->count; i++)
			list_outputs(outputs, node->items[i], item);
	}
}

/* Mistakes that "unknown key" would not explain. */
static bool check_outline(const struct yaml_node *root, GError **error)
{
	const struct yaml_node *version = yaml_get(root, "schema_version");

	if (root->kind != YAML_MAP)
		return fail_at(error, root->where, "a recipe is a map with 'package' or 'outputs'");
	if (version && !str_equal(version->text, "1"))
		return fail_at(error, version->where, "only schema_version 1 is supported");
	for (size_t i = 0; yaml_get(root, "outputs") && i < root->count; i++) {
		const struct yaml_node *key = root->keys[i];

		if (str_equal(key->text, "package"))
			return fail_at(
				error, key->where,
				"a recipe with 'outputs' has 'recipe' in place of 'package'");
		if (str_equal(key->text, "requirements"))
			return fail_at(
				error, key->where,
				"in a recipe with 'outputs', 'requirements' go in each output");
	}
	return true;
}

struct document *document_load(struct rendering *rendering, const char *file, GError **error)
{
	g_autoptr(Document) document = g_new0(struct document, 1);
	g_autofree char *folder = g_path_get_dirname(file);
	g_autofree char *name = g_path_get_basename(file);

	document->outputs = g_array_new(false, false, sizeof(struct output_source));
	document->dir = path_resolve(folder);
	document->path = path_join(document->dir, name);
	document->tree = yaml_load(file, error);
	if (!document->tree || !check_outline(document->tree->root, error))
		return NULL;
	const struct yaml_node *root = document->tree->root, *outputs = yaml_get(root, "outputs");

	document->has_outputs = outputs != NULL;
	if (!schema_check(rendering, outputs ? &schema_multiple_recipe : &schema_single_recipe,
			  root, error))
		return NULL;
	list_outputs(document->outputs, outputs ? outputs : root, NULL);
	if (!document->outputs->len || document->outputs->len > RECIPE_MAX_OUTPUTS)
		return or_null(fail_at(error, (outputs ? outputs : root)->where,
				       "a recipe has from 1 to the limit of %d outputs, not %u",
				       RECIPE_MAX_OUTPUTS, document->outputs->len));
	return g_steal_pointer(&document);
}
