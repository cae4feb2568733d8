#include "recipe/meta/render.h"

#include "base/cancel.h"
#include "base/str.h"
#include "conda/platform.h"
#include "recipe/expr/expr.h"
#include "recipe/expr/value.h"
#include "recipe/meta/draft.h"
#include "recipe/meta/pin_marks.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/selectors.h"
#include "recipe/meta/used_keys.h"
#include "recipe/meta/variant_space.h"
#include "recipe/meta/variant_specs.h"
#include "recipe/output/markers.h"

/*
 * Of several variants with one file name, the last is kept; conda-build leaves any one of them. So
 * they are rendered from last to first, and each puts its outputs before the others.
 */
struct run {
	struct rendering *rendering;
	struct meta_document *document;
	struct variant_space *space;
	GPtrArray *outputs;  /* owns them, until they are handed over */
	GHashTable *by_file; /* the output that is kept for each file name */
	size_t variants;     /* rendered so far */
	guint added;         /* outputs of the variant at hand */
};

static bool same_exact_pins(const struct output *a, const struct output *b)
{
	const GPtrArray *run = a->recipe->requirements[REQUIRES_RUN];

	for (guint i = 0; i < run->len; i++) {
		const struct requirement *item = run->pdata[i];
		g_autofree char *ours = requirement_spec(a, item, false);
		g_autofree char *theirs = requirement_spec(b, item, false);

		if (requirement_is_exact_sibling(item) && !str_equal(ours, theirs))
			return false;
	}
	return true;
}

/* `kept` stands for both, so it must not disagree with the siblings of the one that is dropped. */
static void merge_repeat(struct run *run, struct output *kept, const struct output *repeat,
			 const struct meta_output *written)
{
	const json_t *ignored = json_object_get(written->variant, "ignore_version");
	bool loses = !same_exact_pins(kept, repeat);
	const char *key;
	json_t *value;

	json_object_foreach(repeat->variant, key, value) {
		if (json_equal(value, json_object_get(kept->used, key)))
			continue;
		json_object_del(kept->variant, key);
		loses |= !json_has_text(ignored, key) && !str_equal(key, "target_platform");
	}
	if (loses)
		rendering_warn(
			run->rendering, kept->recipe->version_where,
			"some variants of '%s' share a build string, and only the last of those is "
			"built: choose one with --variant, or have the string tell them apart",
			kept->name);
}

/* Takes `output`, and returns the one that is kept for its file name. */
static const struct output *keep(struct run *run, struct output *output,
				 const struct meta_output *written)
{
	g_autofree char *file = g_strjoin("/", output->subdir, output->name, output->version,
					  output->build_string, NULL);
	struct output *kept = g_hash_table_lookup(run->by_file, file);

	if (!kept) {
		g_hash_table_insert(run->by_file, g_steal_pointer(&file), output);
		g_ptr_array_insert(run->outputs, (int)run->added++, output);
		return output;
	}
	merge_repeat(run, kept, output, written);
	output_free(output);
	return kept;
}

static bool add_outputs(struct run *run, const struct meta_recipe *recipe, GError **error)
{
	g_autoptr(GPtrArray) items = meta_items_of(run->rendering, recipe, error);
	g_autoptr(GPtrArray) drafts =
		items ? meta_drafts_begin(run->document, recipe, items, error) : NULL;
	const struct output *stage = NULL;

	for (guint i = 0; drafts && i < drafts->len; i++) {
		const struct meta_draft *draft = drafts->pdata[i];
		struct output *output =
			meta_draft_finish(run->document, recipe, drafts, draft, error);

		if (!output)
			return false;
		output->staging = stage;
		const struct output *kept = keep(run, output, &draft->item->output);

		if (kept->is_staging)
			stage = kept;
	}
	return drafts && expr_spend(&run->rendering->budget,
				    value_weight(recipe->top, EXPR_BUDGET_BYTES) / 8, error);
}

static struct meta_recipe *render_variant(struct run *run, const json_t *variant, GError **error)
{
	const char *target = meta_target(run->rendering, variant);

	if (!platform_is_known(target))
		return or_null(fail(error, ERR_INVALID,
				    "the variant key target_platform: unknown platform '%s'",
				    target));
	return cancel_check(error) ? meta_document_render(run->document, variant, error) : NULL;
}

static json_t *vary(const struct run *run, const json_t *start, const json_t *keys,
		    const json_t *settled, GError **error)
{
	json_t *variants =
		variant_space_vary(run->space, start, keys, settled, RENDER_MAX_VARIANTS);

	if (variants && run->variants + json_array_size(variants) <= RENDER_MAX_VARIANTS)
		return variants;
	json_decref(variants);
	fail(error, ERR_INVALID, "%s has more variants than the limit of %d",
	     run->document->file->path, RENDER_MAX_VARIANTS);
	return or_null(fail_hint(error, "tie keys together with zip_keys, or narrow them with "
					"--variant"));
}

static bool add_variant(struct run *run, const struct meta_recipe *recipe, GError **error)
{
	run->added = 0;
	run->variants++;
	bool added = add_outputs(run, recipe, error);

	/* What is missing may be the cause of a failure. */
	if (recipe->refusal && (run->added || !added))
		rendering_tolerate(run->rendering, recipe->refusal,
				   "it renders as nothing, and the recipe cannot be built");
	return added;
}

/* The keys that only an output mentions vary within each variant of the top level. */
static bool add_top_variant(struct run *run, const json_t *variant, const json_t *top_keys,
			    GError **error)
{
	g_autoptr(MetaRecipe) top = render_variant(run, variant, error);

	if (!top)
		return false;
	if (meta_is_set(meta_get(top->top, "build/skip")))
		return true;
	g_autoptr(json_t) keys = used_keys_anywhere(run->document, top);
	g_autoptr(json_t) variants = vary(run, variant, keys, top_keys, error);

	if (!variants)
		return false;
	for (size_t i = json_array_size(variants) - 1; i > 0; i--) {
		g_autoptr(MetaRecipe) recipe =
			render_variant(run, json_array_get(variants, i), error);

		if (!recipe || !add_variant(run, recipe, error))
			return false;
	}
	return add_variant(run, top, error);
}

/* The first variant shows which keys the top level uses. */
static json_t *find_top_keys(struct run *run, GError **error)
{
	g_autoptr(json_t) first = variant_space_first(run->space);
	g_autoptr(MetaRecipe) recipe = render_variant(run, first, error);

	if (!recipe)
		return NULL;
	struct meta_item item = meta_top_item(run->rendering, recipe);
	g_autoptr(json_t) sections = (json_t *)item.output.merged;

	if (meta_is_set(meta_get(sections, "build/noarch")) ||
	    meta_is_set(meta_get(sections, "build/noarch_python")))
		variant_space_keep_newest_python(run->space);
	json_t *keys = used_keys_of_item(run->document, recipe, &item);

	/* A selector on `py` does not count as a use, and another Python may pass it. */
	if (meta_is_set(meta_get(sections, "build/skip")))
		json_object_set(keys, "python", json_object_get(first, "python"));
	return keys;
}

static bool add_all(struct run *run, GError **error)
{
	g_autoptr(json_t) keys = find_top_keys(run, error);
	g_autoptr(json_t) first = variant_space_first(run->space);
	g_autoptr(json_t) variants = keys ? vary(run, first, keys, NULL, error) : NULL;

	for (size_t i = json_array_size(variants); i--;)
		if (!add_top_variant(run, json_array_get(variants, i), keys, error))
			return false;
	return variants != NULL;
}

/* A message may quote a value in which a pin or PREFIX has only a stand-in so far. */
static bool fail_readably(GError **error)
{
	if (error && *error) {
		g_autofree char *plain = pin_marks_strip((*error)->message);

		str_replace(&(*error)->message, markers_readable(plain));
	}
	return false;
}

/* A template prints Python's None for a variable that is not set. */
static bool lacks_a_value(const GPtrArray *outputs)
{
	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];

		if (output->recipe->refusal || strstr(output->version, "None") ||
		    strstr(output->build_string, "None"))
			return true;
	}
	return false;
}

bool meta_render(struct rendering *rendering, const char *file, GPtrArray *outputs, GError **error)
{
	g_autoptr(MetaDocument) document = meta_document_load(rendering, file, error);
	g_autofree char *folder = g_path_get_dirname(file);
	g_autoptr(GPtrArray) specs = document ? variant_specs_load(rendering, folder, error) : NULL;
	g_autoptr(VariantSpace) space = specs ? variant_space_new(specs, error) : NULL;
	g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func((GDestroyNotify)output_free);
	g_autoptr(GHashTable) by_file =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct run run = { rendering, document, space, own, by_file };
	bool rendered = space && add_all(&run, error);

	if (space && (!rendered || lacks_a_value(own)))
		meta_document_warn_of_unset(document);
	if (!rendered)
		return fail_readably(error);
	g_ptr_array_set_free_func(own, NULL);
	outputs_hand_over(own, outputs);
	return true;
}
