#include "recipe/v1/variant_config.h"

#include "base/fs.h"
#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/value.h"
#include "recipe/output/variant.h"
#include "recipe/v1/scope.h"

static json_t *environ_get(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	const struct scope *scope = call->data;
	g_autofree char *name = value_text(call->args[0]);
	const char *value = rendering_getenv(scope->rendering, name);

	return !value && call->args[1] ? json_incref(call->args[1]) : json_text(value);
}

/* These selectors are Python, of which real files use this much beyond the shared operators. */
static const struct expr_callable python_functions[] = {
	{ "os.environ.get", environ_get, 1, { "key", "default" } },
	{ "os.getenv", environ_get, 1, { "key", "default" } },
	{ "environ.get", environ_get, 1, { "key", "default" } },
	{ ".startswith", expr_test_affix, 2, { "value", "prefix" } },
	{ ".endswith", expr_test_affix, 2, { "value", "suffix" } },
	{ 0 },
};

/* The text between the brackets of a final `# [...]`, or NULL. */
static char *find_selector(const char *line)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(line));

	if (*trimmed == '#' || !g_str_has_suffix(trimmed, "]"))
		return NULL;
	for (const char *hash = trimmed; (hash = strchr(hash, '#')); hash++) {
		const char *bracket = hash + 1 + strspn(hash + 1, " \t");

		if (*bracket == '[')
			return g_strndup(bracket + 1, strlen(bracket) - 2);
	}
	return NULL;
}

/* As in rattler-build, a selector that cannot be evaluated is false. */
static bool is_selected(struct rendering *rendering, const char *selector, struct location where)
{
	struct scope scope = scope_of_rendering(rendering);
	struct expr_scope expressions = scope_for_expressions(&scope);
	g_autoptr(GError) failure = NULL;

	expressions.functions = python_functions;
	g_autoptr(json_t) value = expr_evaluate(selector, &expressions, &failure);

	if (!value)
		rendering_warn(rendering, where, "%.*s: the line is left out",
			       (int)strcspn(failure->message, "\n"), failure->message);
	return value_is_true(value);
}

/* The file with each line blanked whose `# [selector]` is false, so that line numbers still hold.
 */
static struct text_file *line_selectors_apply(struct rendering *rendering,
					      const struct text_file *file, GError **error)
{
	g_autoptr(GString) kept = g_string_sized_new(file->length);
	struct location where = { file, 1, 1 };

	for (const char *at = file->text; *at; at = strchr(at, '\n') + 1, where.line++) {
		g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
		g_autofree char *selector = find_selector(line);
		bool selected = !selector || is_selected(rendering, selector, where);

		g_string_append_c(g_string_append(kept, selected ? line : ""), '\n');
	}
	return text_file_from_bytes(file->path, kept->str, kept->len, error);
}

#define VARIANTS_FILE "variants.yaml"
#define LEGACY_FILE "conda_build_config.yaml"

struct loader {
	struct rendering *rendering;
	struct variant_config *config;
	struct scope scope; /* for expressions in variant files: only the platform is defined */
	bool legacy;        /* the file being read is conda-build's */
	YamlTree *zip_file; /* the last file with zip_keys, which replace all earlier ones */
};

static void free_key(gpointer data)
{
	struct variant_key *key = data;

	json_decref(key->values);
	g_free(key);
}

void variant_config_free(struct variant_config *config)
{
	if (config)
		g_hash_table_unref(config->keys);
	g_free(config);
}

/* A key whose values were all selected away keeps those of an earlier file. */
static void set_values(struct variant_config *config, const char *name, json_t *values)
{
	if (!json_array_size(values))
		return;
	struct variant_key *key = g_new(struct variant_key, 1);

	*key = (struct variant_key){ json_incref(values), key };
	g_hash_table_insert(config->keys, variant_key_normalise(name), key);
}

/* Types reach the hash. rattler-build reads `- 14` as text in conda-build's file, but not `[14]`.
 */
static json_t *literal_value(const struct loader *loader, const struct yaml_node *node, bool flow)
{
	json_t *value = node->plain ? yaml_typed(node->text) : json_string(node->text);

	if (loader->legacy && json_is_integer(value) && (!flow || node->text[0] == '0')) {
		json_decref(value);
		return json_string(node->text);
	}
	return value;
}

static bool add_value(struct loader *loader, const struct yaml_node *node, bool flow,
		      json_t *values, GError **error)
{
	if (node->kind != YAML_TEXT)
		return fail_at(error, node->where, "a variant's value must be a single value");
	if (node->plain && !*node->text)
		return true;
	if (!is_template(node->text))
		return json_array_append_new(values, literal_value(loader, node, flow)) == 0;
	g_autofree char *text = scope_expand(&loader->scope, node, error);

	if (!str_empty(text))
		json_array_append_new(values, json_string(text));
	return text != NULL;
}

static bool read_key(struct loader *loader, const char *name, const struct yaml_node *node,
		     GError **error)
{
	/* Settings of conda-build that are no variant keys. */
	if (g_strv_contains(STRV("zip_keys", "pin_run_as_build", "extend_keys", "ignore_version",
				 "ignore_build_only_deps"),
			    name))
		return true;
	g_autoptr(GPtrArray) items = scope_select(&loader->scope, node, error);
	g_autoptr(json_t) values = json_array();

	for (guint i = 0; items && i < items->len; i++)
		if (!add_value(loader, items->pdata[i], node->flow, values, error))
			return false;
	rendering_warn_if_pinned(loader->rendering, name, values, node->where);
	set_values(loader->config, name, values);
	return items != NULL;
}

static struct yaml_tree *load_tree(struct loader *loader, const char *path, GError **error)
{
	g_autofree char *name = g_path_get_basename(path);

	loader->legacy = str_equal(name, LEGACY_FILE);
	if (!loader->legacy)
		return yaml_load(path, error);
	g_autoptr(TextFile) file = text_file_load(path, error);
	g_autoptr(TextFile) selected =
		file ? line_selectors_apply(loader->rendering, file, error) : NULL;

	return selected ? yaml_parse(selected, error) : NULL;
}

/* Takes `loaded`, which is NULL after a failure. */
static bool read_tree(struct loader *loader, struct yaml_tree *loaded, GError **error)
{
	g_autoptr(YamlTree) tree = loaded;

	if (!tree)
		return false;
	const struct yaml_node *root = tree->root;

	if (root->kind != YAML_MAP && !yaml_is_null(root))
		return fail_at(error, root->where,
			       "a variant file maps each key to a list of values");
	for (size_t i = 0; i < root->count; i++)
		if (!read_key(loader, root->keys[i]->text, root->items[i], error))
			return false;
	if (!yaml_is_null(yaml_get(root, "zip_keys"))) {
		yaml_tree_free(loader->zip_file);
		loader->zip_file = g_steal_pointer(&tree);
	}
	return true;
}

static bool read_file(struct loader *loader, const char *path, GError **error)
{
	return read_tree(loader, load_tree(loader, path, error), error);
}

static bool read_recipe_file(struct loader *loader, const char *recipe_dir, GError **error)
{
	g_autofree char *current = path_join(recipe_dir, VARIANTS_FILE);
	g_autofree char *legacy = path_join(recipe_dir, LEGACY_FILE);

	if (!fs_exists(current))
		return !fs_exists(legacy) || read_file(loader, legacy, error);
	if (fs_exists(legacy))
		rendering_warn(loader->rendering,
			       (struct location){ &(struct text_file){ .path = legacy }, 1, 1 },
			       "not read, because " VARIANTS_FILE " is beside it; name it with -m");
	return read_file(loader, current, error);
}

static bool read_overrides(struct loader *loader, GError **error)
{
	g_autoptr(json_t) overrides =
		variant_overrides_read(loader->rendering->options->variant_overrides, error);
	const char *key;
	json_t *values;

	json_object_foreach(overrides, key, values)
		set_values(loader->config, key, values);
	return overrides != NULL;
}

static bool read_option_text(struct loader *loader, GError **error)
{
	const char *text = loader->rendering->options->variant_text;
	g_autoptr(TextFile) file =
		text ? text_file_from_bytes("--variants", text, strlen(text), error) : NULL;

	loader->legacy = true;
	return !text || (file && read_tree(loader, yaml_parse(file, error), error));
}

static bool read_sources(struct loader *loader, const char *recipe_dir, GError **error)
{
	const struct render_options *options = loader->rendering->options;

	if (!options->ignore_recipe_variants && !read_recipe_file(loader, recipe_dir, error))
		return false;
	for (const char *const *path = options->variant_files; path && *path; path++)
		if (!read_file(loader, *path, error))
			return false;
	if (!read_option_text(loader, error))
		return false;
	for (guint i = 0; options->variant_values && i < options->variant_values->pairs->len; i++) {
		const struct text_pair *given = options->variant_values->pairs->pdata[i];
		g_autoptr(json_t) values = json_pack("[o]", json_text(given->value));

		set_values(loader->config, given->key, values);
	}
	return read_overrides(loader, error);
}

static bool zip_group(struct loader *loader, const struct yaml_node *group, GHashTable *zipped,
		      GError **error)
{
	g_autoptr(GPtrArray) names = scope_select(&loader->scope, group, error);
	const struct variant_key *axis = NULL;
	const char *axis_name = NULL;

	for (guint i = 0; names && i < names->len; i++) {
		const struct yaml_node *node = names->pdata[i];
		g_autofree char *name = variant_key_normalise(node->text ? node->text : "");
		struct variant_key *key = g_hash_table_lookup(loader->config->keys, name);

		if (!key)
			continue;
		if (!g_hash_table_add(zipped, key))
			return fail_at(error, node->where, "'%s' is twice in zip_keys", name);
		if (!axis) {
			axis = key;
			axis_name = node->text;
		}
		if (json_array_size(key->values) != json_array_size(axis->values)) {
			fail_at(error, node->where,
				"zip_keys: '%s' has %zu values, but '%s' has %zu", name,
				json_array_size(key->values), axis_name,
				json_array_size(axis->values));
			return fail_hint(error,
					 "give each key of a group as many values as the others");
		}
		key->axis = axis;
	}
	return names != NULL;
}

static bool zip_keys(struct loader *loader, GError **error)
{
	const struct yaml_node *groups = yaml_get(loader->zip_file->root, "zip_keys");
	g_autoptr(GHashTable) zipped = g_hash_table_new(NULL, NULL);
	bool flat = true;

	if (groups->kind != YAML_LIST)
		return fail_at(error, groups->where, "zip_keys must be a list of lists of keys");
	for (size_t i = 0; i < groups->count; i++)
		flat &= groups->items[i]->kind == YAML_TEXT;
	if (flat)
		return zip_group(loader, groups, zipped, error);
	for (size_t i = 0; i < groups->count; i++)
		if (!zip_group(loader, groups->items[i], zipped, error))
			return false;
	return true;
}

struct variant_config *variant_config_load(struct rendering *rendering, const char *recipe_dir,
					   GError **error)
{
	g_autoptr(VariantConfig) config = g_new(struct variant_config, 1);
	struct loader loader = { rendering, config, scope_of_rendering(rendering) };

	config->keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_key);
	bool loaded = read_sources(&loader, recipe_dir, error) &&
		      (!loader.zip_file || zip_keys(&loader, error));

	yaml_tree_free(loader.zip_file);
	return loaded ? g_steal_pointer(&config) : NULL;
}
