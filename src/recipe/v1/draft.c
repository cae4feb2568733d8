#include "recipe/v1/draft.h"

#include "base/cancel.h"
#include "base/json_places.h"
#include "base/str.h"
#include "conda/platform.h"
#include "recipe/expr/value.h"
#include "recipe/v1/choices.h"
#include "recipe/v1/fields.h"
#include "recipe/v1/lower.h"
#include "recipe/v1/variant_config.h"

static json_t *section_of(json_t *output, const char *key)
{
	if (!json_object_get(output, key))
		json_object_set_new(output, key, json_object());
	return json_object_get(output, key);
}

/* One level deep, as in rattler-build: an output's own `python` replaces the top level's whole. */
static void inherit_members(json_t *output, const json_t *top, const char *section)
{
	if (json_object_size(json_object_get(top, section)))
		json_object_update_missing(section_of(output, section),
					   json_object_get(top, section));
}

static void prepend_items(json_t *output, json_t *top, const char *section)
{
	json_t *items = json_object_get(top, section);

	if (!items)
		return;
	json_array_extend(items, json_object_get(output, section));
	json_object_set(output, section, items);
}

static void inherit_common(json_t *output, json_t *top)
{
	json_t *package = section_of(output, "package");

	if (!json_object_get(package, "version"))
		json_object_set(package, "version", json_object_get(top, "version"));
	prepend_items(output, top, "source");
	inherit_members(output, top, "extra");
}

/* build.sh is the default only where there is one output that it could belong to. */
static void rule_out_default_script(json_t *build)
{
	json_t *script = json_object_get(build, "script");

	if (!script)
		json_object_set_new(build, "script", json_array());
	else if (json_is_object(script) && !json_object_get(script, "file") &&
		 !json_object_get(script, "content"))
		json_object_set_new(script, "content", json_array());
}

/* Takes what a package gets from the top level of its recipe, using up `top`. A `staged` output
 * inherits from a staging output, which has the top level's sources in its place. */
static void inherit_into_package(json_t *output, json_t *top, bool staged)
{
	json_t *build = json_object_get(top, "build");

	if (staged) {
		json_object_del(build, "script");
		json_object_del(build, "files");
		json_object_del(build, "merge_build_and_host_envs");
		json_object_del(top, "tests");
	}
	inherit_common(output, top);
	inherit_members(output, top, "build");
	inherit_members(output, top, "about");
	prepend_items(output, top, "tests");
	rule_out_default_script(section_of(output, "build"));
}

static void inherit_into_staging(json_t *staging, json_t *top)
{
	json_t *variant = json_object_get(json_object_get(top, "build"), "variant");

	if (!json_object_get(top, "version"))
		json_set_text(top, "version", "0");
	inherit_common(staging, top);
	json_object_set(section_of(staging, "build"), "variant", variant);
}

/* More keys with several values than this are over the limit on variants without counting. */
#define MAX_AXES 64

/* Variant keys that count whenever they are configured: rattler-build sets them in any script. */
static const struct {
	const char *os; /* NULL for all */
	const char *const *keys;
} ambient_keys[] = {
	{ NULL, STRV("channel_sources", "channel_targets", "BUILD", "CPU_COUNT", "HOME", "LANG",
		     "LC_ALL", "SHLIB_EXT", "TERM", "USER") },
	{ "unix", STRV("CMAKE_GENERATOR", "PATH", "PKG_CONFIG_PATH", "SSL_CERT_FILE") },
	{ "linux", STRV("DEJAGNU", "DISPLAY", "LD_RUN_PATH", "QEMU_LD_PREFIX", "QEMU_UNAME") },
	{ "osx", STRV("MACOSX_DEPLOYMENT_TARGET", "OSX_ARCH") },
	{ "win", STRV("CYGWIN_PREFIX", "INCLUDE", "LIB", "LIBRARY_BIN", "LIBRARY_INC",
		      "LIBRARY_LIB", "LIBRARY_PREFIX", "SCRIPTS") },
};

static void draft_free(gpointer data)
{
	struct draft *draft = data;

	g_free(draft->name);
	g_free(draft->recipe_name);
	json_decref(draft->rendered);
	recipe_unref(draft->recipe);
	json_decref(draft->inherit);
	json_decref(draft->used);
	g_clear_pointer(&draft->choices, g_array_unref);
	json_places_unref(draft->places);
	g_free(draft);
}

/* As in rattler-build, a faulty condition does not skip: real recipes still say `py < 38`. */
static bool apply_skip(struct field_renderer *renderer, const struct yaml_node *section,
		       bool *skipped, GError **error)
{
	const struct yaml_node *skip = yaml_get(yaml_get(section, "build"), "skip");
	g_autoptr(GPtrArray) conditions = scope_select(&renderer->scope, skip, error);

	for (guint i = 0; conditions && i < conditions->len && !*skipped; i++) {
		g_autoptr(GError) failure = NULL;

		if (!scope_condition(&renderer->scope, conditions->pdata[i], skipped, &failure))
			rendering_tolerate(renderer->rendering, failure,
					   "the condition skips nothing");
	}
	return conditions != NULL;
}

static bool decide_skipped(struct field_renderer *renderer, const struct document *document,
			   const struct output_source *source, bool *skipped, GError **error)
{
	g_autoptr(GPtrArray) selected = scope_select(&renderer->scope, source->item, error);

	*skipped = selected && !g_ptr_array_find(selected, source->node, NULL);
	return selected && apply_skip(renderer, document->tree->root, skipped, error) &&
	       (!document->has_outputs || apply_skip(renderer, source->node, skipped, error));
}

/* Renders the key of `map` that the top level's schema describes into `into`. */
static bool render_member(struct field_renderer *renderer, const struct yaml_node *map,
			  const char *key, json_t *into, GError **error)
{
	json_t *value = render_field(renderer, schema_find(schema_multiple_recipe.members, key),
				     yaml_get(map, key), error);

	if (value && !json_is_null(value))
		json_object_set_new(into, key, value);
	return value != NULL;
}

/* The name is only a label, so the keys that it reads are not counted, and it cannot fail. */
static char *render_recipe_name(const struct field_renderer *renderer, const struct yaml_node *root)
{
	const struct yaml_node *name = yaml_get(yaml_get(root, "recipe"), "name");
	struct scope scope = renderer->scope;

	scope.config = NULL;
	return yaml_is_null(name) ? NULL : scope_expand(&scope, name, NULL);
}

/* What an output takes from the top level. Only the keys read here count for its variant. */
static json_t *render_top_level(struct field_renderer *renderer, const struct draft *draft,
				GError **error)
{
	const struct yaml_node *root = draft->document->tree->root;
	g_autoptr(json_t) top = json_object();
	const char *const *sections = draft->is_staging ? STRV("build", "extra")
							: STRV("build", "extra", "about", "tests");

	for (; *sections; sections++)
		if (!render_member(renderer, root, *sections, top, error))
			return NULL;
	if (!draft->inherit && !render_member(renderer, root, "source", top, error))
		return NULL;
	const struct yaml_node *heading = yaml_get(root, "recipe");

	if (!rendered_get(draft->rendered, "package.version") &&
	    !render_member(renderer, yaml_get(heading, "version") ? heading : root, "version", top,
			   error))
		return NULL;
	return g_steal_pointer(&top);
}

static bool render_output(struct field_renderer *renderer, struct draft *draft, GError **error)
{
	draft->rendered = render_field(renderer, &schema_output, draft->node, error);
	if (!draft->rendered)
		return false;
	draft->inherit = json_incref(json_object_get(draft->rendered, "inherit"));
	draft->is_staging = json_object_set(draft->rendered, "package",
					    json_object_get(draft->rendered, "staging")) == 0;
	json_object_del(draft->rendered, "inherit");
	json_object_del(draft->rendered, "staging");
	g_autoptr(json_t) top = render_top_level(renderer, draft, error);

	if (!top)
		return false;
	draft->recipe_name = render_recipe_name(renderer, draft->document->tree->root);
	if (draft->is_staging)
		inherit_into_staging(draft->rendered, top);
	else
		inherit_into_package(draft->rendered, top, draft->inherit != NULL);
	return true;
}

/* A requirement that is a name and nothing else takes its version from the variant. */
static void use_bare_names(struct scope *scope, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_is_string(json_array_get(list, i)))
			scope_read_key(scope, json_string_value(json_array_get(list, i)));
}

static void use_implied_keys(struct scope *scope, const json_t *recipe)
{
	const json_t *requirements = json_object_get(recipe, "requirements");
	const json_t *variant = rendered_get(recipe, "build.variant");
	g_autoptr(GPtrArray) forced = json_to_strings(json_object_get(variant, "use_keys"));

	use_bare_names(scope, json_object_get(requirements, "build"));
	use_bare_names(scope, json_object_get(requirements, "host"));
	for (guint i = 0; i < forced->len; i++)
		scope_use_key(scope, forced->pdata[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(ambient_keys); i++) {
		if (ambient_keys[i].os && !platform_is(scope->target_platform, ambient_keys[i].os))
			continue;
		for (const char *const *key = ambient_keys[i].keys; *key; key++)
			scope_use_key(scope, *key);
	}
}

static bool complete(struct draft *draft, json_t *context, GError **error)
{
	json_t *package = json_object_get(draft->rendered, "package");

	if (!json_object_get(package, "version"))
		return fail_at(error, json_places_find(draft->places, package),
			       "'version' is missing%s",
			       draft->document->has_outputs ? ", here and under 'recipe'" : "");
	draft->name = g_ascii_strdown(json_get_text(package, "name"), -1);
	json_object_set_new(draft->rendered, "schema_version", json_integer(1));
	json_object_set(draft->rendered, "context", context);
	if (!json_object_get(draft->rendered, "requirements"))
		json_object_set_new(draft->rendered, "requirements", json_object());
	draft->recipe = recipe_lower(draft->rendered, draft->places);
	return true;
}

/* Leaves draft->rendered NULL if the output is skipped in this combination. */
static bool fill(struct field_renderer *renderer, struct draft *draft,
		 const struct output_source *source, GError **error)
{
	const struct yaml_node *root = draft->document->tree->root;
	g_autoptr(json_t) context = json_object();
	bool skipped;

	renderer->scope.context = context;
	if (!render_context(renderer, yaml_get(root, "context"), context, error) ||
	    !decide_skipped(renderer, draft->document, source, &skipped, error))
		return false;
	if (skipped)
		return true;
	if (!draft->document->has_outputs)
		draft->rendered = render_field(renderer, &schema_single_recipe, root, error);
	else if (!render_output(renderer, draft, error))
		return false;
	if (!draft->rendered)
		return false;
	use_implied_keys(&renderer->scope, draft->rendered);
	if (!expr_spend(renderer->scope.budget, value_weight(draft->used, EXPR_BUDGET_BYTES),
			error))
		return fail_invalid_at(error, draft->node->where);
	draft->choices = g_array_copy(renderer->scope.choices);
	return complete(draft, context, error);
}

bool draft_check_count(size_t count, struct location where, GError **error)
{
	if (count <= RENDER_MAX_VARIANTS)
		return cancel_check(error);
	fail_at(error, where, "this output has more variants than the limit of %d",
		RENDER_MAX_VARIANTS);
	return fail_hint(error, "tie keys together with zip_keys, or narrow them with --variant");
}

static bool render_variants(struct field_renderer *renderer, const struct document *document,
			    const struct output_source *source, GPtrArray *drafts, GError **error)
{
	g_autoptr(GArray) choices = choices_new();
	size_t count = 0;

	renderer->scope.choices = choices;
	do {
		struct draft *draft = g_new(struct draft, 1);

		*draft = (struct draft){ document, source->node, .used = json_object(),
					 .places = json_places_new(source->node->where) };
		g_ptr_array_add(drafts, draft);
		renderer->scope.used = draft->used;
		renderer->places = draft->places;
		if (!fill(renderer, draft, source, error) ||
		    !draft_check_count(choices->len > MAX_AXES ? SIZE_MAX : ++count,
				       source->node->where, error))
			return false;
		if (!draft->rendered)
			g_ptr_array_remove_index(drafts, drafts->len - 1);
	} while (choices_advance(choices));
	return true;
}

GPtrArray *drafts_render(struct rendering *rendering, const struct document *document,
			 const struct variant_config *config, GError **error)
{
	g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func(draft_free);
	struct field_renderer renderer = { rendering, scope_of_rendering(rendering) };

	renderer.scope.config = config;
	for (guint i = 0; i < document->outputs->len; i++)
		if (!render_variants(&renderer, document,
				     &g_array_index(document->outputs, struct output_source, i),
				     drafts, error))
			return NULL;
	return g_steal_pointer(&drafts);
}
