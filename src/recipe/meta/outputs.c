#include "recipe/meta/outputs.h"

#include "base/str.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/recipe_text.h"
#include "recipe/v1/values.h"

#define SECTIONS "build", "requirements", "test", "about", "app", "extra"

static void free_item(gpointer data)
{
	struct meta_item *item = data;

	json_decref((json_t *)item->output.merged);
	g_free(item);
}

static json_t *copy_map(const json_t *map)
{
	return json_is_object(map) ? json_copy((json_t *)map) : json_object();
}

/* A copy of each top-level section, which an output may change. */
static json_t *copy_sections(const json_t *top)
{
	json_t *merged = json_object();

	for (const char *const *key = STRV(SECTIONS); *key; key++)
		json_object_set_new(merged, *key, copy_map(meta_get(top, *key)));
	return merged;
}

/* A plain list is both host and run. */
static json_t *own_requirements(const json_t *entry)
{
	json_t *written = meta_get(entry, "requirements");

	if (!written || json_is_object(written))
		return copy_map(written);
	return json_pack("{sO sO}", "host", written, "run", written);
}

static void move_keys(json_t *to, const json_t *from, const char *const *keys)
{
	for (; *keys; keys++)
		json_object_set(to, *keys, meta_get(from, *keys));
}

static void delete_keys(json_t *map, const char *const *keys)
{
	for (; *keys; keys++)
		json_object_del(map, *keys);
}

/* Its own `build` replaces the top level's whole, but for the number. */
static void merge_build(json_t *merged, const json_t *entry)
{
	json_t *build = json_object_get(merged, "build");

	delete_keys(build, STRV("entry_points", "run_exports", "script", "noarch", "noarch_python",
				"python_version_independent"));
	move_keys(build, entry,
		  STRV("entry_points", "run_exports", "script", "number", "string",
		       "track_features", "features", "noarch", "noarch_python",
		       "python_version_independent"));
	if (!json_object_get(entry, "build"))
		return;
	json_t *own = copy_map(meta_get(entry, "build"));

	if (!meta_get(own, "number"))
		move_keys(own, build, STRV("number"));
	json_object_set_new(merged, "build", own);
}

/* The `build` of the output that has the top level's name counts as the top level's. */
static json_t *merge_other(const json_t *top, const json_t *entry)
{
	json_t *merged = copy_sections(top), *requirements = own_requirements(entry);
	const json_t *namesake =
		meta_find_output(top, json_string_value(meta_get(top, "package/name")));

	json_object_update(json_object_get(merged, "build"), meta_get(namesake, "build"));
	merge_build(merged, entry);
	/* Only at the top level does an empty `host` keep the prefixes apart. */
	if (!meta_is_set(meta_get(requirements, "host")))
		json_object_del(requirements, "host");
	json_object_set_new(merged, "requirements", requirements);
	delete_keys(json_object_get(merged, "test"), STRV("commands", "imports"));
	for (const char *const *key = STRV("test", "about"); *key; key++)
		if (json_object_get(entry, *key))
			json_object_set_new(merged, *key, copy_map(meta_get(entry, *key)));
	return merged;
}

/* The output that has the top level's name takes from there each key that it lacks, and the top
 * level's test replaces its own. */
static json_t *merge_namesake(const json_t *top, const json_t *entry)
{
	json_t *merged = copy_sections(top);

	json_object_update_new(json_object_get(merged, "requirements"), own_requirements(entry));
	for (const char *const *key = STRV("build", "about"); *key; key++)
		json_object_update(json_object_get(merged, *key), meta_get(entry, *key));
	if (!meta_is_set(meta_get(top, "test")))
		json_object_set_new(merged, "test", copy_map(meta_get(entry, "test")));
	return merged;
}

/* conda-build gives an output the top level's `extra`, but its wheels are its own to name. */
static void take_own_wheels(json_t *merged, const json_t *entry)
{
	json_t *extra = json_object_get(merged, "extra");
	json_t *wheels = meta_get(entry, "extra/pkgtool/wheels");

	if (!wheels)
		return;
	json_object_set_new(extra, "pkgtool", copy_map(json_object_get(extra, "pkgtool")));
	json_object_set(json_object_get(extra, "pkgtool"), "wheels", wheels);
}

/* A recipe with outputs needs no name of its own. */
static const char *top_name(const struct meta_recipe *recipe)
{
	return json_string_value(meta_get(recipe->top, "package/name")) ?: "_recipe";
}

struct meta_item meta_top_item(struct rendering *rendering, const struct meta_recipe *recipe)
{
	const char *name = top_name(recipe);

	return (struct meta_item){ .output = { .rendering = rendering,
					       .places = recipe->places,
					       .role = META_WHOLE,
					       .name = name,
					       .top_name = name,
					       .top = recipe->top,
					       .merged = copy_sections(recipe->top),
					       .variant = recipe->variant },
				   .position = -1 };
}

static bool check_name(const struct meta_recipe *recipe, const json_t *name, const json_t *within,
		       GError **error)
{
	struct location where = json_places_find(recipe->places, name ?: within);
	const char *text = json_string_value(name);

	if (!text)
		return fail_at(error, where, "the package has no name");
	if (!check_package_name(text, error))
		return fail_invalid_at(error, where);
	return !strpbrk(text, G_CSET_A_2_Z) ||
	       fail_at(error, where, "the name '%s' must be in lower case", text);
}

struct lister {
	const struct meta_recipe *recipe;
	struct meta_output top;
	GPtrArray *items;
};

static void add_item(struct lister *lister, enum meta_role role, const json_t *entry, int position)
{
	struct meta_item item = { lister->top, position };

	item.output.role = role;
	item.output.entry = entry;
	item.output.has_stage &= role == META_OUTPUT;
	item.output.name = json_get_text(entry, "name") ?: item.output.top_name;
	item.output.merged = str_equal(item.output.name, item.output.top_name)
				     ? merge_namesake(item.output.top, entry)
				     : merge_other(item.output.top, entry);
	take_own_wheels((json_t *)item.output.merged, entry);
	if (meta_is_set(meta_get(item.output.merged, "build/skip")))
		json_decref((json_t *)item.output.merged);
	else
		g_ptr_array_add(lister->items, g_memdup2(&item, sizeof(item)));
}

static bool is_package(const json_t *entry)
{
	return g_strv_contains(STRV("conda", "conda_v2"), json_get_text(entry, "type") ?: "conda");
}

static bool is_repeated(const json_t *entries, size_t position)
{
	const char *name = json_get_text(json_array_get(entries, position), "name");

	while (++position < json_array_size(entries)) {
		const json_t *later = json_array_get(entries, position);

		if (is_package(later) && str_equal(json_get_text(later, "name"), name))
			return true;
	}
	return false;
}

static bool add_entry(struct lister *lister, const json_t *entries, int position, GError **error)
{
	const json_t *entry = json_array_get(entries, position);
	struct location where = json_places_find(lister->top.places, entry);

	if (!json_is_object(entry))
		return fail_at(error, where, "an output is a map with a 'name'");
	if (!is_package(entry)) {
		rendering_warn(lister->top.rendering, where,
			       "an output of the type '%s' is left out; make it with conda-build",
			       json_get_text(entry, "type"));
		return true;
	}
	if (!check_name(lister->recipe, meta_get(entry, "name"), entry, error))
		return false;
	if (is_repeated(entries, position))
		rendering_warn(lister->top.rendering, where,
			       "as in conda-build, a later output of this name replaces this one; "
			       "choose between them with {%% if %%}");
	else
		add_item(lister, META_OUTPUT, entry, position);
	return true;
}

/* The top level is a package too if it requires one of its outputs. */
static bool implies_package(const struct meta_recipe *recipe)
{
	g_autoptr(json_t) run = meta_items(meta_get(recipe->top, "requirements/run"));
	g_autofree char *text = recipe_text_requirements(recipe->selected->text);
	bool requires_output = strstr(text, "pin_subpackage(") != NULL;

	for (size_t i = 0; i < json_array_size(run); i++) {
		const char *spec = json_string_value(json_array_get(run, i)) ?: "";
		g_autofree char *name = g_strndup(spec, strcspn(spec, " \t"));

		requires_output |= meta_find_output(recipe->top, name) != NULL;
	}
	return requires_output && !meta_find_output(recipe->top, top_name(recipe));
}

static bool add_entries(struct lister *lister, const json_t *entries, GError **error)
{
	struct meta_output *top = &lister->top;

	if (!json_is_array(entries) || json_array_size(entries) > RECIPE_MAX_OUTPUTS)
		return fail_at(error, json_places_find(top->places, entries),
			       "'outputs' must be a list of at most %d maps", RECIPE_MAX_OUTPUTS);
	top->has_stage = meta_has_script(top->rendering->recipe_dir, top->top);
	if (top->has_stage)
		add_item(lister, META_STAGE, NULL, -1);
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (!add_entry(lister, entries, (int)i, error))
			return false;
	if (implies_package(lister->recipe))
		add_item(lister, META_OUTPUT, NULL, -1);
	if (top->has_stage && lister->items->len == 1)
		g_ptr_array_set_size(lister->items, 0);
	return true;
}

GPtrArray *meta_items_of(struct rendering *rendering, const struct meta_recipe *recipe,
			 GError **error)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(free_item);
	struct lister lister = { recipe, meta_top_item(rendering, recipe).output, items };
	g_autoptr(json_t) sections = (json_t *)lister.top.merged;
	const json_t *entries = meta_get(recipe->top, "outputs");
	const json_t *name = meta_get(recipe->top, "package/name");

	if (meta_is_set(meta_get(sections, "build/skip")))
		return g_steal_pointer(&items);
	if ((name || !meta_is_set(entries)) &&
	    !check_name(recipe, name, meta_get(recipe->top, "package"), error))
		return NULL;
	if (!meta_is_set(entries))
		add_item(&lister, META_WHOLE, NULL, -1);
	else if (!add_entries(&lister, entries, error))
		return NULL;
	return g_steal_pointer(&items);
}
