#include "recipe/meta/draft.h"

#include "base/str.h"
#include "recipe/meta/pin_marks.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/requirements.h"
#include "recipe/meta/selectors.h"
#include "recipe/meta/used_keys.h"
#include "recipe/output/markers.h"
#include "recipe/v1/lower.h"
#include "recipe/v1/values.h"

static void free_draft(gpointer data)
{
	struct meta_draft *draft = data;

	json_decref(draft->rendered);
	json_decref(draft->used);
	meta_identity_clear(&draft->identity);
	g_free(draft);
}

/* A single value as one of the v1 front end's readers takes it. */
static json_t *read_value(const struct meta_output *output, const json_t *written,
			  scalar_reader read, GError **error)
{
	g_autoptr(json_t) text = meta_text(output->places, written, error);
	json_t *value = text ? read(&(struct scalar){ json_string_value(text) }, error) : NULL;

	if (text && !value)
		fail_invalid_at(error, json_places_find(output->places, written));
	return value ? meta_placed(output->places, value, written) : NULL;
}

static json_t *read_package_version(const struct meta_output *output, GError **error)
{
	const json_t *own = str_equal(output->name, output->top_name)
				    ? NULL
				    : meta_get(output->entry, "version");
	const json_t *written = meta_is_set(own) ? own : meta_get(output->top, "package/version");

	if (written)
		return read_value(output, written, read_version, error);
	if (output->role == META_STAGE)
		return json_string("0");
	fail_at(error, json_places_find(output->places, meta_get(output->top, "package/name")),
		"the package has no version");
	return or_null(fail_hint(error, "if it comes from a variable, set that; GIT_DESCRIBE_TAG "
					"needs a tag in the source's repository"));
}

static json_t *read_number(const struct meta_output *output, GError **error)
{
	const struct render_options *options = output->rendering->options;
	const json_t *written = meta_get(output->merged, "build/number");

	if (options->override_build_number)
		return json_integer(options->build_number);
	return written ? read_value(output, written, read_build_number, error) : json_integer(0);
}

/* A stage is no package, so its name only has to differ from theirs. */
static char *output_name(const struct meta_output *output, const GPtrArray *items)
{
	g_autoptr(GPtrArray) taken = strings_new();
	GString *name = g_string_new(output->name);

	for (guint i = 0; i < items->len; i++)
		strings_add(taken, ((const struct meta_item *)items->pdata[i])->output.name);
	while (output->role == META_STAGE && strings_contain(taken, name->str))
		g_string_append(name, "-build");
	return g_string_free(name, false);
}

static json_t *begin_rendered(const struct meta_output *output, const GPtrArray *items,
			      GError **error)
{
	g_autoptr(json_t) version = read_package_version(output, error);
	g_autoptr(json_t) number = version ? read_number(output, error) : NULL;
	g_autofree char *name = output_name(output, items);

	return number ? json_pack("{si s{ss sO} s{sO} s{}}", "schema_version", 1, "package", "name",
				  name, "version", version, "build", "number", number,
				  "requirements")
		      : NULL;
}

static const char *draft_text(const struct meta_draft *draft, const char *path)
{
	return json_string_value(rendered_get(draft->rendered, path));
}

/* Its name is NULL if the recipe has no such package in this variant. */
static struct subpackage find_sibling(const GPtrArray *drafts, const char *name)
{
	for (guint i = 0; i < drafts->len; i++) {
		const struct meta_draft *draft = drafts->pdata[i];

		if (draft->item->output.role != META_STAGE && draft->identity.build_string &&
		    str_equal(draft->item->output.name, name))
			return (struct subpackage){ name, draft_text(draft, "package.version"),
						    draft->identity.build_string };
	}
	return (struct subpackage){ 0 };
}

/* A pin_compatible has no version yet, so it is only a name. */
static char *spell_pin(const struct pin_mark *mark, const void *drafts)
{
	const json_t *pin = json_object_get(mark->pin, "pin_subpackage");
	struct subpackage sibling = find_sibling(drafts, json_get_text(pin, "name"));
	struct requirement bounds = { .name = sibling.name,
				      .is_classic = true,
				      .lower_bound = json_get_text(pin, "lower_bound"),
				      .upper_bound = json_get_text(pin, "upper_bound"),
				      .exact = json_get_bool(pin, "exact") };

	if (!sibling.name)
		return meta_spec_name(mark->pin);
	g_autofree char *spec =
		requirement_apply_pin(&bounds, sibling.version, sibling.build_string);
	g_auto(GStrv) words = g_strsplit(spec, " ", -1);

	return g_strdup(mark->word == PIN_WHOLE ? spec : words[1] ? words[mark->word] : "*");
}

static char *spell_pins(const char *text, const void *drafts)
{
	return pin_marks_replace(text, spell_pin, drafts);
}

static const json_t *find_pinning_string(const struct meta_draft *draft)
{
	return json_find_text(meta_get(draft->item->output.merged, "build/string"),
			      PIN_MARK_OPENER);
}

/* A build string may be cut from a sibling's pin. conda-build renders that as the sibling's name.
 */
static void spell_string(const struct meta_output *output, const json_t *written,
			 const GPtrArray *drafts)
{
	const char *marked = json_string_value(written);
	g_autofree char *text = pin_marks_strip(marked);

	if (output->rendering->options->only_shown && check_build_string(text, NULL))
		rendering_warn(output->rendering, json_places_find(output->places, written),
			       "this build string is provisional: a build fills in the pin");
	else
		str_replace(&text, spell_pins(marked, drafts));
	json_object_set_new(json_object_get(output->merged, "build"), "string",
			    meta_placed(output->places, json_string(text), written));
}

static bool name_draft(const struct meta_recipe *recipe, struct meta_draft *draft,
		       const GPtrArray *drafts, GError **error)
{
	const json_t *pinning = find_pinning_string(draft);

	if (pinning)
		spell_string(&draft->item->output, pinning, drafts);
	if (!meta_identity_make(recipe, draft->item, draft->used, draft->rendered, &draft->identity,
				error))
		return false;
	json_set_text(json_object_get(draft->rendered, "build"), "string",
		      draft->identity.build_string);
	return true;
}

GPtrArray *meta_drafts_begin(const struct meta_document *document, const struct meta_recipe *recipe,
			     const GPtrArray *items, GError **error)
{
	g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func(free_draft);

	for (guint i = 0; i < items->len; i++) {
		const struct meta_item *item = items->pdata[i];
		struct meta_draft *draft = g_new(struct meta_draft, 1);

		*draft = (struct meta_draft){ item, begin_rendered(&item->output, items, error),
					      used_keys_of_item(document, recipe, item) };
		g_ptr_array_add(drafts, draft);
		if (!draft->rendered ||
		    !translate_requirements(&item->output, draft->rendered, error) ||
		    (!find_pinning_string(draft) && !name_draft(recipe, draft, drafts, error)))
			return NULL;
	}
	for (guint i = 0; i < drafts->len; i++)
		if (find_pinning_string(drafts->pdata[i]) &&
		    !name_draft(recipe, drafts->pdata[i], drafts, error))
			return NULL;
	return g_steal_pointer(&drafts);
}

/* These are needed before there is a run, which alone knows PREFIX and its like. */
static bool check_known_early(const struct meta_draft *draft, GError **error)
{
	const struct meta_output *output = &draft->item->output;
	const json_t *late =
		json_find_text(meta_get(output->merged, "build/string"), MARKER_OPENING);

	for (const char *const *key = STRV("package", "source", "requirements"); *key && !late;
	     key++)
		late = json_find_text(json_object_get(draft->rendered, *key), MARKER_OPENING);
	if (!late)
		return true;
	fail_at(error, json_places_find(output->places, late),
		"'%s' has a value only when a script runs", json_string_value(late));
	return fail_hint(
		error,
		"use it in scripts and tests; a source's path starts at the recipe's folder");
}

static bool translate(const struct meta_output *output, json_t *rendered, GError **error)
{
	json_t *extra = json_object_get(output->merged, "extra");

	if (json_object_size(extra))
		json_object_set(rendered, "extra", extra);
	if (!translate_sources(output, rendered, error) ||
	    !translate_script(output, rendered, error) ||
	    !translate_packing(output, rendered, error))
		return false;
	return output->role == META_STAGE || (translate_tests(output, rendered, error) &&
					      translate_about(output, rendered, error));
}

static void note_pinned(struct output *output, const GPtrArray *list, const GPtrArray *drafts)
{
	for (guint i = 0; i < list->len; i++) {
		const struct requirement *item = list->pdata[i];
		struct subpackage sibling = find_sibling(drafts, item->name);

		if (item->kind == REQUIREMENT_PIN_SUBPACKAGE && sibling.name)
			output_set_subpackage(output, &sibling);
	}
}

static void note_siblings(struct output *output, const GPtrArray *drafts)
{
	const struct recipe *recipe = output->recipe;

	output_set_subpackage(output, &(struct subpackage){ output->name, output->version,
							    output->build_string });
	for (size_t list = 0; list < REQUIREMENT_LISTS; list++)
		note_pinned(output, recipe->requirements[list], drafts);
	for (guint i = 0; i < recipe->tests->len; i++)
		note_pinned(output,
			    ((const struct recipe_test *)recipe->tests->pdata[i])->run_needs,
			    drafts);
}

static void fill_identity(struct output *output, const struct meta_draft *draft)
{
	const struct meta_identity *identity = &draft->identity;

	output->name = g_strdup(draft_text(draft, "package.name"));
	output->version = g_strdup(draft_text(draft, "package.version"));
	output->build_string = g_strdup(identity->build_string);
	output->build_number = json_integer_value(rendered_get(draft->rendered, "build.number"));
	output->hash = g_strdup(identity->hash);
	output->hash_prefix = g_strdup("");
	output->hash_input = g_strdup(identity->hash_input);
	output->used = json_incref(draft->used);
	output->variant = json_copy(draft->used);
	if (output->noarch == NOARCH_PYTHON)
		json_object_del(output->variant, "python");
}

struct output *meta_draft_finish(const struct meta_document *document,
				 const struct meta_recipe *recipe, const GPtrArray *drafts,
				 const struct meta_draft *draft, GError **error)
{
	const struct meta_output *written = &draft->item->output;
	const struct rendering *rendering = document->rendering;

	if (!translate(written, draft->rendered, error) || !check_known_early(draft, error))
		return NULL;
	json_t *rendered = meta_change_texts(recipe->places, draft->rendered, PIN_MARK_OPENER,
					     spell_pins, drafts);
	g_autoptr(Recipe) lowered = recipe_lower(rendered, recipe->places);

	if (recipe->refusal)
		lowered->refusal = recipe_own(lowered, g_strdup(recipe->refusal->message), g_free);
	struct output *output =
		output_new(lowered, meta_target(rendering, recipe->variant), document->path);

	output->rendered = rendered;
	text_map_update(output->env, rendering->options->env);
	output->build_platform = g_strdup(meta_builder(rendering, recipe->variant));
	output->recipe_name = g_strdup(written->top_name);
	output->is_staging = written->role == META_STAGE;
	fill_identity(output, draft);
	note_siblings(output, drafts);
	return output;
}
