#include "recipe/meta/used_keys.h"

#include "base/str.h"
#include "conda/platform.h"
#include "recipe/meta/mentions.h"
#include "recipe/meta/pin_marks.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/recipe_text.h"
#include "recipe/meta/selectors.h"

bool meta_item_is_apart(const struct meta_item *item)
{
	return !str_equal(item->output.name, item->output.top_name);
}

char *meta_item_text(const struct meta_item *item, const char *text)
{
	g_autofree char *own = recipe_text_output(text, item->position);
	g_autofree char *top =
		meta_item_is_apart(item) ? g_strdup("") : recipe_text_without_outputs(text);

	return g_strconcat(top, own, NULL);
}

/* The output that has the top level's name is judged by the top level's sections, not its own. */
static const json_t *deciding_sections(const struct meta_output *output)
{
	return str_equal(output->name, output->top_name) ? output->top : output->merged;
}

/* With `whole`, the key must be all of the requirement, and not only its name. */
static bool is_required(const json_t *merged, const char *list, const char *key, bool whole)
{
	g_autoptr(json_t) items = meta_items(meta_get(merged, list));

	for (size_t i = 0; i < json_array_size(items); i++) {
		g_autofree char *spec =
			pin_marks_strip(json_string_value(json_array_get(items, i)) ?: "");

		if (!whole)
			g_strdelimit(spec, "-", '_')[strcspn(spec, " ")] = '\0';
		if (str_equal(spec, key))
			return true;
	}
	return false;
}

/* One that is only needed to run, or a Python that is only a build tool, changes no package. */
static bool is_irrelevant(const struct meta_output *output, const char *key)
{
	const json_t *sections = deciding_sections(output);

	if (is_required(sections, "requirements/host", key, false))
		return false;
	bool builds = is_required(sections, "requirements/build", key, false);

	if (is_required(sections, "requirements/run", key, true))
		return !builds;
	return builds &&
	       json_has_text(json_object_get(output->variant, "ignore_build_only_deps"), key);
}

static void drop_irrelevant(const struct meta_output *output, const char *text, json_t *used)
{
	g_autofree char *requirements = recipe_text_first_requirements(text);
	g_autoptr(json_t) required = json_object();
	const char *key;
	json_t *value;

	mentions_find(requirements, MENTION_RECIPE, output->variant, required);
	json_object_foreach(required, key, value)
		if (is_irrelevant(output, key))
			json_object_del(used, key);
}

/* True if the name first appears where the template sets it, to a value that does not read it. */
static bool is_own_variable(const char *text, const char *name)
{
	g_autofree char *pattern =
		g_strdup_printf("\\A(?:(?!\\b%s\\b).)*+(?<=set )%s\\s*=(?:(?!\\b%s\\b|%%}).)*+%%}",
				name, name, name);

	return g_regex_match_simple(pattern, text, G_REGEX_DOTALL, 0);
}

/* A recipe that knows nothing of pins may have a variable of the same name as one of their keys. */
static void drop_hidden_pins(const struct meta_document *document, json_t *used)
{
	const struct text_map *pinned = document->rendering->options->variant_values;

	for (guint i = 0; pinned && i < pinned->pairs->len; i++) {
		const char *key = ((const struct text_pair *)pinned->pairs->pdata[i])->key;

		if (json_object_get(used, key) && is_own_variable(document->file->text, key))
			json_object_del(used, key);
	}
}

static void add_script(const char *recipe_dir, const char *name, const json_t *variant,
		       json_t *used)
{
	bool is_batch = g_str_has_suffix(name, ".bat");

	if (!is_batch && !g_str_has_suffix(name, ".sh"))
		return;
	g_autofree char *path = path_join(recipe_dir, name);
	g_autofree char *text = text_read(path, TEXT_FILE_MAX_BYTES, NULL);

	mentions_find(text ?: "", is_batch ? MENTION_BATCH : MENTION_SHELL, variant, used);
}

static void add_top_scripts(const struct rendering *rendering, const json_t *variant, json_t *used)
{
	add_script(rendering->recipe_dir, "build.sh", variant, used);
	if (platform_is(meta_target(rendering, variant), "win"))
		add_script(rendering->recipe_dir, "bld.bat", variant, used);
}

static void add_own_script(const struct meta_output *output, const json_t *entry, json_t *used)
{
	add_script(output->rendering->recipe_dir, json_get_text(entry, "script") ?: "",
		   output->variant, used);
}

static void drop_ignored(const json_t *sections, json_t *used)
{
	g_autoptr(json_t) ignored = meta_items(meta_get(sections, "build/force_ignore_keys"));

	for (size_t i = 0; i < json_array_size(ignored); i++)
		json_object_del(used, json_string_value(json_array_get(ignored, i)));
}

static void add_forced(const json_t *variant, const json_t *sections, json_t *used)
{
	g_autoptr(json_t) forced = meta_items(meta_get(sections, "build/force_use_keys"));

	for (size_t i = 0; i < json_array_size(forced); i++) {
		const char *key = json_string_value(json_array_get(forced, i));

		json_object_set(used, key, json_object_get(variant, key));
	}
}

static void add_standing(const struct meta_output *output, json_t *used)
{
	if (!meta_is_set(meta_get(deciding_sections(output), "build/noarch")))
		json_object_set(used, "target_platform",
				json_object_get(output->variant, "target_platform"));
	json_object_set(used, "channel_targets",
			json_object_get(output->variant, "channel_targets"));
}

json_t *used_keys_of_item(const struct meta_document *document, const struct meta_recipe *recipe,
			  const struct meta_item *item)
{
	const struct meta_output *output = &item->output;
	g_autofree char *written = meta_item_text(item, document->file->text);
	g_autofree char *selected = meta_item_text(item, recipe->selected->text);
	json_t *used = json_object();

	mentions_find(written, MENTION_SELECTOR, output->variant, used);
	mentions_find(selected, MENTION_RECIPE, output->variant, used);
	drop_irrelevant(output, selected, used);
	drop_hidden_pins(document, used);
	if (meta_item_is_apart(item))
		add_own_script(output, output->entry, used);
	else
		add_top_scripts(output->rendering, output->variant, used);
	add_standing(output, used);
	drop_ignored(deciding_sections(output), used);
	add_forced(output->variant, output->merged, used);
	return used;
}

json_t *used_keys_anywhere(const struct meta_document *document, const struct meta_recipe *recipe)
{
	json_t *used = json_object();

	mentions_find(document->file->text, MENTION_SELECTOR, recipe->variant, used);
	mentions_find(recipe->selected->text, MENTION_RECIPE, recipe->variant, used);
	drop_ignored(recipe->top, used);
	add_forced(recipe->variant, recipe->top, used);
	return used;
}
