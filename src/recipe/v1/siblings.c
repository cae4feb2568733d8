#include "recipe/v1/siblings.h"

#include "base/json_places.h"
#include "base/str.h"
#include "recipe/expr/expr.h"
#include "recipe/output/graph.h"
#include "recipe/output/requirement.h"
#include "recipe/output/variant.h"
#include "recipe/v1/choices.h"
#include "recipe/v1/draft.h"
#include "recipe/v1/identity.h"
#include "recipe/v1/lower.h"
#include "recipe/v1/variant_config.h"

/* About what an output costs in memory besides its draft. */
#define OUTPUT_OVERHEAD_BYTES 4096

/* An output with one combination that leads to it. Several may lead to the same. */
struct candidate {
	const struct output *output;
	const struct draft *draft;
	GArray *choices;
};

/* All that share one name. */
struct family {
	GPtrArray *drafts;
	GPtrArray *candidates;
	GPtrArray *outputs;  /* owns them, until they are handed over */
	GHashTable *by_file; /* "SUBDIR/VERSION-BUILD" -> the first candidate */
	bool resolved;
};

struct resolver {
	struct rendering *rendering;
	GHashTable *families;
	GPtrArray *path; /* the names being resolved, outermost first */
	const char *first_package;
	GError **error;
};

/* A draft on its way to outputs. */
struct join {
	const struct draft *draft;
	struct family *family;
	GPtrArray *needs;   /* struct family: its staging output's first, if it has one */
	GPtrArray *targets; /* the struct output chosen so far, one per need */
};

static void free_candidate(gpointer data)
{
	struct candidate *candidate = data;

	g_array_unref(candidate->choices);
	g_free(candidate);
}

static void free_family(gpointer data)
{
	struct family *family = data;

	g_ptr_array_unref(family->drafts);
	g_ptr_array_unref(family->candidates);
	g_ptr_array_unref(family->outputs);
	g_hash_table_unref(family->by_file);
	g_free(family);
}

static struct family *family_of(struct resolver *resolver, const char *name)
{
	struct family *family = g_hash_table_lookup(resolver->families, name);

	if (family)
		return family;
	family = g_new0(struct family, 1);
	family->drafts = g_ptr_array_new();
	family->candidates = g_ptr_array_new_with_free_func(free_candidate);
	family->outputs = g_ptr_array_new_with_free_func((GDestroyNotify)output_free);
	family->by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_hash_table_insert(resolver->families, (char *)name, family);
	return family;
}

static const struct draft *first_draft(const struct family *family)
{
	return family->drafts->pdata[0];
}

static struct output *output_of_draft(const struct resolver *resolver, const struct draft *draft)
{
	const struct rendering *rendering = resolver->rendering;
	struct output *output =
		output_new(draft->recipe, rendering->target_platform, draft->document->path);

	text_map_update(output->env, rendering->options->env);
	json_t *build = json_object();

	json_object_update(build, json_object_get(draft->rendered, "build"));
	if (rendering->options->override_build_number && !draft->is_staging)
		json_object_set_new(build, "number",
				    json_integer(rendering->options->build_number));
	output->rendered = json_copy(draft->rendered);
	json_object_set_new(output->rendered, "build", build);
	output->name = g_strdup(draft->name);
	output->version =
		g_strdup(json_string_value(rendered_get(draft->rendered, "package.version")));
	output->build_number = json_get_int(build, "number");
	output->build_platform = g_strdup(rendering->build_platform);
	output->used = json_copy(draft->used);
	output->recipe_name = g_strdup(str_empty(draft->recipe_name) ? resolver->first_package
								     : draft->recipe_name);
	output->is_staging = draft->is_staging;
	return output;
}

static struct output *make_output(struct resolver *resolver, const struct join *join)
{
	const struct draft *draft = join->draft;
	g_autoptr(Output) output = output_of_draft(resolver, draft);
	g_autoptr(json_t) pinned = json_object();

	if (draft->inherit) {
		output->staging = join->targets->pdata[0];
		output->inherits_run_exports =
			!json_is_false(json_object_get(draft->inherit, "run_exports"));
	}
	for (guint i = draft->inherit ? 1 : 0; i < join->targets->len; i++) {
		const struct output *target = join->targets->pdata[i];
		g_autofree char *key = variant_key_normalise(target->name);

		json_object_set_new(pinned, key,
				    json_sprintf("%s %s", target->version, target->build_string));
		graph_note_subpackage(output, target);
	}
	if (!identity_assign(output, pinned, resolver->error))
		return NULL;
	if (output->staging)
		json_object_update_missing(output->used, output->staging->used);
	graph_note_subpackage(output, output);
	return g_steal_pointer(&output);
}

static bool check_repeat(struct resolver *resolver, const struct candidate *first,
			 const struct draft *draft, const struct output *output)
{
	bool same_variant = json_equal(first->output->variant, output->variant);

	if (first->draft->node != draft->node && choices_agree(first->choices, draft->choices))
		return fail_at(resolver->error, draft->node->where,
			       "duplicate output '%s' (first on line %d)", draft->name,
			       first->draft->node->where.line);
	if (!same_variant)
		rendering_warn(
			resolver->rendering, draft->node->where,
			"several variants of '%s' have the build string %s, and only the first "
			"is built: put ${{ hash }} in build.string",
			draft->name, output->build_string);
	return true;
}

static bool add_candidate(struct resolver *resolver, const struct join *join, GArray *choices)
{
	struct family *family = join->family;
	struct location where = join->draft->node->where;

	if (!draft_check_count(family->candidates->len + 1, where, resolver->error))
		return false;
	g_autoptr(Output) output = make_output(resolver, join);

	if (!output)
		return false;
	if (!expr_spend(&resolver->rendering->budget,
			OUTPUT_OVERHEAD_BYTES + 8 * strlen(output->hash_input), resolver->error))
		return fail_invalid_at(resolver->error, where);
	g_autofree char *file =
		g_strdup_printf("%s/%s-%s", output->subdir, output->version, output->build_string);
	const struct candidate *first = g_hash_table_lookup(family->by_file, file);
	struct candidate *candidate = g_new(struct candidate, 1);

	*candidate = (struct candidate){ first ? first->output : output, join->draft,
					 g_array_ref(choices) };
	g_ptr_array_add(family->candidates, candidate);
	if (first)
		return check_repeat(resolver, first, join->draft, output);
	g_hash_table_insert(family->by_file, g_steal_pointer(&file), candidate);
	g_ptr_array_add(family->outputs, g_steal_pointer(&output));
	return true;
}

static bool extend(struct resolver *resolver, struct join *join, GArray *choices);

static bool extend_with(struct resolver *resolver, struct join *join, GArray *choices,
			const struct candidate *candidate)
{
	g_autoptr(GArray) joined = g_array_copy(choices);

	choices_adopt(joined, candidate->choices);
	g_ptr_array_add(join->targets, (gpointer)candidate->output);
	bool extended = extend(resolver, join, joined);

	g_ptr_array_remove_index(join->targets, join->targets->len - 1);
	return extended;
}

/* A sibling that is skipped for these choices is taken from others, as rattler-build does. */
static bool extend(struct resolver *resolver, struct join *join, GArray *choices)
{
	if (join->targets->len == join->needs->len)
		return add_candidate(resolver, join, choices);
	const struct family *need = join->needs->pdata[join->targets->len];
	bool found = false;

	for (guint i = 0; i < need->candidates->len; i++) {
		const struct candidate *candidate = need->candidates->pdata[i];

		if (!choices_agree(choices, candidate->choices))
			continue;
		found = true;
		if (!extend_with(resolver, join, choices, candidate))
			return false;
	}
	return found || extend_with(resolver, join, choices, need->candidates->pdata[0]);
}

static bool resolve_family(struct resolver *resolver, struct family *family, struct location where);

static bool add_need(struct resolver *resolver, struct join *join, const char *name,
		     struct location where, bool is_staging)
{
	struct family *family = g_hash_table_lookup(resolver->families, name);

	if (!family || first_draft(family)->is_staging != is_staging) {
		fail_at(resolver->error, where, "the recipe has no %s output '%s'",
			is_staging ? "staging" : "package", name);
		return fail_hint(
			resolver->error,
			family ? "only a staging output can be inherited, and only a package pinned"
			       : "check its name, and whether it is skipped");
	}
	if (!g_ptr_array_find(join->needs, family, NULL))
		g_ptr_array_add(join->needs, family);
	return resolve_family(resolver, family, where);
}

static bool add_exact_pins(struct resolver *resolver, struct join *join, const GPtrArray *list)
{
	for (guint i = 0; i < list->len; i++) {
		const struct requirement *item = list->pdata[i];

		if (requirement_is_exact_sibling(item) &&
		    !str_equal(item->name, join->draft->name) &&
		    !add_need(resolver, join, item->name, item->where, false))
			return false;
	}
	return true;
}

static bool resolve_draft(struct resolver *resolver, struct family *family,
			  const struct draft *draft)
{
	g_autoptr(GPtrArray) needs = g_ptr_array_new();
	g_autoptr(GPtrArray) targets = g_ptr_array_new();
	struct join join = { draft, family, needs, targets };
	const json_t *from = json_object_get(draft->inherit, "from");
	g_autofree char *staging = from ? g_ascii_strdown(json_string_value(from), -1) : NULL;

	if (draft->is_staging != first_draft(family)->is_staging)
		return fail_at(resolver->error, draft->node->where,
			       "'%s' names both a staging output and a package", draft->name);
	if (staging &&
	    !add_need(resolver, &join, staging, json_places_find(draft->places, from), true))
		return false;
	for (size_t list = 0; list < REQUIREMENT_LISTS; list++)
		if (!add_exact_pins(resolver, &join, draft->recipe->requirements[list]))
			return false;
	return extend(resolver, &join, draft->choices);
}

static bool resolve_family(struct resolver *resolver, struct family *family, struct location where)
{
	const char *name = first_draft(family)->name;

	if (family->resolved)
		return true;
	if (strings_contain(resolver->path, name))
		return graph_fail_cycle(resolver->error, where, resolver->path, name);
	strings_add(resolver->path, name);
	for (guint i = 0; i < family->drafts->len; i++)
		if (!resolve_draft(resolver, family, family->drafts->pdata[i]))
			return false;
	g_ptr_array_remove_index(resolver->path, resolver->path->len - 1);
	family->resolved = true;
	return true;
}

static void hand_over(const GPtrArray *families, GPtrArray *outputs)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();

	for (guint i = 0; i < families->len; i++) {
		struct family *family = families->pdata[i];

		g_ptr_array_extend(all, family->outputs, NULL, NULL);
		g_ptr_array_set_free_func(family->outputs, NULL);
	}
	outputs_hand_over(all, outputs);
}

bool siblings_resolve(struct rendering *rendering, const GPtrArray *drafts, GPtrArray *outputs,
		      GError **error)
{
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_family);
	g_autoptr(GPtrArray) families = g_ptr_array_new();
	g_autoptr(GPtrArray) path = strings_new();
	struct resolver resolver = { rendering, by_name, path, .error = error };

	for (guint i = 0; i < drafts->len; i++) {
		struct draft *draft = drafts->pdata[i];
		struct family *family = family_of(&resolver, draft->name);

		if (!family->drafts->len)
			g_ptr_array_add(families, family);
		g_ptr_array_add(family->drafts, draft);
		if (!resolver.first_package && !draft->is_staging)
			resolver.first_package = draft->name;
	}
	for (guint i = 0; i < families->len; i++)
		if (!resolve_family(&resolver, families->pdata[i], (struct location){ 0 }))
			return false;
	hand_over(families, outputs);
	return true;
}
