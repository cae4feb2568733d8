#include "recipe/meta/document.h"

#include "base/cancel.h"
#include "base/str.h"
#include "conda/source_spec.h"
#include "recipe/meta/context.h"
#include "recipe/meta/pitfalls.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/sections.h"
#include "recipe/meta/yaml_values.h"
#include "recipe/output/markers.h"

/* A template may read what it defines itself, such as PKG_VERSION, so it takes several passes. */
#define MOST_PASSES 6

struct pass {
	struct meta_document *document;
	struct meta_context context;
	struct meta_recipe *recipe;
	struct text_file *expanded; /* what the recipe was last read from */
	json_t *variables;          /* and `source`: the results that the last pass was given */
	json_t *source;
	GPtrArray *sources;
};

void meta_document_free(struct meta_document *document)
{
	if (!document)
		return;
	g_free(document->path);
	text_file_unref(document->file);
	text_file_unref(document->appended);
	text_file_unref(document->clobbering);
	text_file_unref(document->selected);
	g_clear_pointer(&document->parsed, g_hash_table_unref);
	json_decref(document->variant);
	g_free(document);
}

static bool load_beside(const char *path, const char *name, struct text_file **file, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *beside = path_join(folder, name);

	return !fs_is_file(beside) || (*file = text_file_load(beside, error));
}

struct meta_document *meta_document_load(struct rendering *rendering, const char *path,
					 GError **error)
{
	g_autoptr(MetaDocument) document = g_new(struct meta_document, 1);
	g_autofree char *name = g_path_get_basename(path);

	*document = (struct meta_document){ .rendering = rendering,
					    .path = path_join(rendering->recipe_dir, name),
					    .file = text_file_load(path, error) };
	if (!document->file ||
	    !load_beside(path, "recipe_append.yaml", &document->appended, error) ||
	    !load_beside(path, "recipe_clobber.yaml", &document->clobbering, error))
		return NULL;
	meta_note_given(rendering, document->file);
	meta_warn_of_lists(rendering, document->file);
	return g_steal_pointer(&document);
}

void meta_recipe_free(struct meta_recipe *recipe)
{
	if (!recipe)
		return;
	json_decref(recipe->variant);
	text_file_unref(recipe->selected);
	json_decref(recipe->top);
	json_places_unref(recipe->places);
	g_clear_error(&recipe->refusal);
	g_free(recipe);
}

static bool check_map(const struct meta_recipe *recipe, const json_t *value, const char *what,
		      GError **error)
{
	return json_is_object(value) || !meta_is_set(value) ||
	       fail_at(error, json_places_find(recipe->places, value), "%s must be a map", what);
}

static void amend(json_t *base, json_t *changes, bool appends)
{
	const char *key;
	json_t *value;

	json_object_foreach(changes, key, value) {
		json_t *old = json_object_get(base, key);

		if (json_is_object(value) && json_is_object(old))
			amend(old, value, appends);
		else if (appends && json_is_array(value) && json_is_array(old) &&
			 !json_equal(old, value))
			json_array_extend(old, value);
		else
			json_object_set(base, key, value);
	}
}

static bool amend_with(struct pass *pass, const struct text_file *file, bool appends,
		       GError **error)
{
	if (!file)
		return true;
	g_autoptr(TextFile) selected = meta_select(&pass->context.names, file, error);
	g_autoptr(json_t) changes =
		selected ? meta_yaml_typed(selected, pass->recipe->places, error) : NULL;

	amend(pass->recipe->top, changes, appends);
	return changes && check_map(pass->recipe, changes, file->path, error);
}

static bool check_outline(const struct meta_recipe *recipe, GError **error)
{
	if (!json_is_object(recipe->top))
		return fail_at(error, json_places_find(recipe->places, NULL),
			       "a recipe is a map with 'package', 'source', 'build' and so on");
	for (const char *const *key =
		     STRV("package", "build", "requirements", "test", "about", "app", "extra");
	     *key; key++)
		if (!check_map(recipe, meta_get(recipe->top, *key), *key, error))
			return false;
	return true;
}

/* A source's relative path starts at the recipe's folder anyway, and suits any machine. */
static char *without_recipe_dir(const char *path, const void *data G_GNUC_UNUSED)
{
	const char *local = path + (g_str_has_prefix(path, "file://") ? strlen("file://") : 0);
	g_autofree char *rest = marker_within(local, "RECIPE_DIR");

	return rest ? g_strconcat("./", rest, NULL) : g_strdup(path);
}

/* Selectors are applied before the template, and again to the lines that it made. */
static bool read_expanded(struct pass *pass, const struct text_file *expanded, GError **error)
{
	struct meta_recipe *recipe = pass->recipe;
	g_autoptr(TextFile) text = meta_select(&pass->context.names, expanded, error);

	if (!text)
		return false;
	json_decref(recipe->top);
	json_places_unref(recipe->places);
	recipe->places = json_places_new((struct location){ pass->document->file, 1, 1 });
	recipe->top = meta_yaml_typed(text, recipe->places, error);
	json_object_set_new(recipe->top, "source",
			    meta_change_texts(recipe->places,
					      json_object_get(recipe->top, "source"),
					      MARKER_OPENING, without_recipe_dir, NULL));
	return recipe->top && check_outline(recipe, error) &&
	       amend_with(pass, pass->document->appended, true, error) &&
	       amend_with(pass, pass->document->clobbering, false, error);
}

static bool run_template(struct pass *pass, bool lenient, GError **error)
{
	size_t budget = EXPR_BUDGET_BYTES;
	struct jinja_scope scope = context_scope(&pass->context, &budget);

	scope.lenient = lenient;
	scope.parsed = pass->document->parsed;
	g_autoptr(TextFile) expanded = jinja_render(pass->recipe->selected, &scope, error);

	if (!expanded)
		return false;
	if (pass->expanded && str_equal(expanded->text, pass->expanded->text))
		return true;
	g_clear_pointer(&pass->expanded, text_file_unref);
	if (!read_expanded(pass, expanded, error))
		return false;
	pass->expanded = g_steal_pointer(&expanded);
	return true;
}

/* conda-build renders an undefined variable as nothing, and refuses it only when it builds. */
static bool run_strictly(struct pass *pass, GError **error)
{
	g_autoptr(GError) failure = NULL;

	g_clear_error(&pass->recipe->refusal);
	if (run_template(pass, false, &failure))
		return true;
	if (!error_is(failure, ERR_NOT_FOUND) || !run_template(pass, true, NULL))
		return fail_with(error, &failure) || fail_as(error, ERR_INVALID);
	fail_hint(&failure, "a variable can be set in the recipe, as a variant key, or under [env] "
			    "in VERSIONS");
	pass->recipe->refusal = g_steal_pointer(&failure);
	return true;
}

static bool find_sources(struct pass *pass, GError **error)
{
	const struct meta_recipe *recipe = pass->recipe;
	g_autoptr(json_t) list = translate_source_list(
		pass->document->rendering, meta_get(recipe->top, "source"), recipe->places, error);

	g_clear_pointer(&pass->sources, g_ptr_array_unref);
	pass->context.sources = pass->sources = source_specs_new();
	for (size_t i = 0; i < json_array_size(list); i++)
		g_ptr_array_add(pass->sources,
				source_spec_from_json(json_array_get(list, i), recipe->places));
	return list != NULL;
}

/* As in conda-build, a recipe can be shown without a source that is out of reach. */
static bool add_git_variables(struct pass *pass, json_t *variables, GError **error)
{
	struct rendering *rendering = pass->document->rendering;
	const struct source_probe *probe = &rendering->options->probe;
	g_autoptr(GError) failure = NULL;

	if (!probe->describe || !pass->sources->len || !pass->context.wants_git ||
	    rendering->lacks_source)
		return true;
	g_autoptr(TextMap) described =
		probe->describe(probe->data, pass->sources, pass->document->path, &failure);

	if (described)
		return json_object_update_new(variables, json_from_text_map(described)) == 0;
	if (!rendering->options->only_shown || !error_is(failure, ERR_NO_ANSWER))
		return fail_with(error, &failure);
	rendering_tolerate(rendering, failure,
			   "the GIT_ variables stay unset, so a build may get other names");
	rendering->lacks_source = true;
	return true;
}

/* Gives the next pass what the last one has found. `*settled` says that it knew all that. */
static bool learn(struct pass *pass, bool *settled, GError **error)
{
	const json_t *top = pass->recipe->top;
	g_autoptr(json_t) variables = context_package(&pass->context, top);
	g_autoptr(json_t) source = meta_items(meta_get(top, "source"));

	if (top && (pass->context.wants_git || pass->context.wants_files) &&
	    (!find_sources(pass, error) || !add_git_variables(pass, variables, error)))
		return false;
	*settled = json_equal(variables, pass->variables) && json_equal(source, pass->source);
	json_decref(pass->variables);
	json_decref(pass->source);
	json_object_update(pass->context.variables, variables);
	pass->variables = g_steal_pointer(&variables);
	pass->source = g_steal_pointer(&source);
	return true;
}

static bool is_only_template(const struct meta_document *document)
{
	return g_hash_table_size(document->parsed) == 1;
}

/* Whether the template may read one of `values` that differs from what the last pass had. */
static bool reads_other_value(const struct pass *pass, json_t *values)
{
	const char *name;
	json_t *value;

	json_object_foreach(values, name, value)
		if (!json_equal(value, json_object_get(pass->variables, name)) &&
		    (!is_only_template(pass->document) ||
		     strstr(pass->recipe->selected->text, name)))
			return true;
	return false;
}

/* What script_env assigns is taken only once, so that must not be from a wrong PKG_BUILDNUM. */
static bool take_assignments(struct pass *pass, GError **error)
{
	const json_t *top = pass->recipe->top;
	g_autoptr(json_t) found = context_package(&pass->context, top);

	if (json_find_text(meta_get(top, "build/script_env"), "=") &&
	    reads_other_value(pass, found)) {
		json_object_update(pass->context.variables, found);
		if (!run_template(pass, true, error))
			return false;
	}
	context_assign(&pass->context, pass->recipe->top);
	return true;
}

static bool settle(struct pass *pass, GError **error)
{
	bool settled;

	if (!learn(pass, &settled, error) || !run_template(pass, true, error) ||
	    !take_assignments(pass, error) || !learn(pass, &settled, error))
		return false;
	for (int count = 0; count < MOST_PASSES; count++) {
		if (!run_strictly(pass, error) || !learn(pass, &settled, error))
			return false;
		if (settled)
			return true;
	}
	fail(error, ERR_INVALID, "%s: its name, version, number or source depends on itself",
	     pass->document->file->path);
	return fail_hint(error, "do not build these from PKG_NAME, PKG_VERSION or PKG_BUILDNUM");
}

static void copy_places(struct json_places *to, const struct json_places *from, json_t *value)
{
	const char *key;
	json_t *member;
	size_t i;

	json_places_note(to, value, json_places_find(from, value));
	json_array_foreach(value, i, member)
		copy_places(to, from, member);
	json_object_foreach(value, key, member)
		copy_places(to, from, member);
}

/*
 * What the template makes of an item of `outputs` with these variables. The top level's lines get
 * them too, and need not suit them, so a failure gives null and a warning.
 */
static json_t *render_entry(struct pass *pass, size_t position, json_t *variables, GError **error)
{
	struct meta_recipe *recipe = pass->recipe;
	struct rendering *rendering = pass->document->rendering;
	g_autoptr(MetaRecipe) other = g_new0(struct meta_recipe, 1);
	g_autoptr(GError) failure = NULL;

	other->selected = text_file_ref(recipe->selected);
	json_object_update(pass->context.variables, variables);
	g_clear_pointer(&pass->expanded, text_file_unref);
	pass->recipe = other;
	bool rendered = run_template(pass, true, &failure);

	pass->recipe = recipe;
	if (!cancel_check(error))
		return NULL;
	if (!rendered) {
		rendering_tolerate(rendering, failure,
				   "an output keeps the top level's PKG_NAME, "
				   "PKG_VERSION and PKG_BUILDNUM, since this fails with its own");
		return json_null();
	}
	if (!expr_spend(&rendering->budget, pass->expanded->length / 8, error))
		return NULL;
	json_t *entry = json_array_get(meta_get(other->top, "outputs"), position) ?: json_null();

	copy_places(recipe->places, other->places, entry);
	return json_incref(entry);
}

/*
 * Within an output, PKG_NAME and its like are its own when conda-build builds it, but the top
 * level's when it only renders. An output whose name or version follows from them stays as it is.
 */
static bool revise_entry(struct pass *pass, json_t *entries, size_t position, GError **error)
{
	struct rendering *rendering = pass->document->rendering;
	const json_t *entry = json_array_get(entries, position);
	g_autoptr(json_t) own = context_output(&pass->context, pass->variables, entry);

	if (str_equal(json_get_text(own, "PKG_NAME"), json_get_text(pass->variables, "PKG_NAME")) ||
	    !reads_other_value(pass, own))
		return true;
	g_autoptr(json_t) revised = render_entry(pass, position, own, error);
	g_autoptr(json_t) after = context_output(&pass->context, pass->variables, revised);

	if (!revised || json_equal(revised, entry) || !json_equal(own, after))
		return revised != NULL;
	if (rendering->options->only_shown)
		rendering_warn(
			rendering, json_places_find(pass->recipe->places, entry),
			"this output is shown with the top level's PKG_NAME, PKG_VERSION and "
			"PKG_BUILDNUM, as conda-build renders it; a build gives it its own");
	else
		json_array_set(entries, position, revised);
	return true;
}

static bool revise_entries(struct pass *pass, GError **error)
{
	json_t *entries = meta_get(pass->recipe->top, "outputs");

	for (size_t i = 0; i < MIN(json_array_size(entries), RECIPE_MAX_OUTPUTS); i++)
		if (!cancel_check(error) || !revise_entry(pass, entries, i, error))
			return false;
	return true;
}

static void refuse_solved(const struct meta_document *document, GError **refusal)
{
	fail(refusal, ERR_INVALID, "%s: resolved_packages is not supported", document->file->path);
	fail_hint(refusal, "name each package, and pin it with pin_compatible(name, exact=True)");
}

/* Keeps the last variant's parse if it is of the same lines, and of no other file. */
static struct text_file *select_template(const struct pass *pass, GError **error)
{
	struct meta_document *document = pass->document;
	struct text_file *selected = meta_select(&pass->context.names, document->file, error);

	if (!selected || (document->selected && is_only_template(document) &&
			  text_files_are_alike(selected, document->selected)))
		return selected;
	text_file_unref(document->selected);
	g_clear_pointer(&document->parsed, g_hash_table_unref);
	document->selected = text_file_ref(selected);
	document->parsed = jinja_parsed_new();
	return selected;
}

struct meta_recipe *meta_document_render(struct meta_document *document, const json_t *variant,
					 GError **error)
{
	g_autoptr(MetaRecipe) recipe = g_new0(struct meta_recipe, 1);
	struct pass pass = {
		.document = document,
		.context = { .names = { document->rendering, variant },
			     .rendering = document->rendering,
			     .recipe_path = document->path },
		.recipe = recipe,
	};

	pass.context.variables = context_variables(&pass.context, document->file);
	recipe->variant = json_incref((json_t *)variant);
	recipe->selected = select_template(&pass, error);
	pass.context.wants_git = recipe->selected && context_names_git(recipe->selected);
	bool rendered = recipe->selected && settle(&pass, error) && revise_entries(&pass, error);

	if (pass.context.wants_solved && !recipe->refusal)
		refuse_solved(document, &recipe->refusal);
	json_decref(document->variant);
	document->variant = json_incref(recipe->variant);
	text_file_unref(pass.expanded);
	json_decref(pass.context.variables);
	json_decref(pass.variables);
	json_decref(pass.source);
	g_clear_pointer(&pass.sources, g_ptr_array_unref);
	return rendered ? g_steal_pointer(&recipe) : NULL;
}

void meta_document_warn_of_unset(const struct meta_document *document)
{
	struct meta_context context = { .names = { document->rendering, document->variant },
					.rendering = document->rendering };
	g_autoptr(json_t) variables =
		document->variant ? context_variables(&context, document->file) : NULL;

	if (variables)
		meta_warn_of_unset(document->rendering, document->file, variables);
}
