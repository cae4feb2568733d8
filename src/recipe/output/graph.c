#include "recipe/output/graph.h"

#include "base/cancel.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "recipe/expr/expr.h"
#include "recipe/output/dependency.h"

/* A cycle of these is refused. Packages may well need each other by name when they run. */
#define EDGE_ACYCLIC (EDGE_BINDING | EDGE_PINNED)
#define EDGE_ANY (~0U)

struct linker {
	GHashTable *packages; /* name -> GPtrArray of struct output */
	struct output *output;
	unsigned *kinds; /* of the edges of `output`, by the index of their target */
};

void graph_note_subpackage(struct output *output, const struct output *target)
{
	json_object_set_new(output->subpackages, target->name,
			    json_pack("{ss ss ss}", "name", target->name, "version",
				      target->version, "build_string", target->build_string));
}

bool graph_fail_cycle(GError **error, struct location where, const GPtrArray *path,
		      const char *name)
{
	g_autoptr(GString) cycle = g_string_new(NULL);

	for (guint i = 0; i < path->len; i++)
		if (cycle->len || str_equal(path->pdata[i], name))
			g_string_append_printf(cycle, "%s -> ", (char *)path->pdata[i]);
	fail_at(error, where, "the outputs form a cycle: %s%s", cycle->str, name);
	return fail_hint(error, "remove one of these requirements, or move what they share into a "
				"staging output");
}

static bool variants_agree(const struct output *a, const struct output *b)
{
	const char *key;
	json_t *value;

	json_object_foreach(a->variant, key, value) {
		const json_t *other = json_object_get(b->variant, key);

		if (other && !json_equal(value, other) && !str_equal(key, "target_platform") &&
		    !g_str_has_prefix(key, "__"))
			return false;
	}
	return true;
}

/* The output of the same recipe that a pin means: one of an agreeing variant, if there is one. */
static const struct output *find_sibling(const struct output *output, const GPtrArray *named)
{
	const struct output *found = NULL;

	for (guint i = 0; i < named->len; i++) {
		const struct output *other = named->pdata[i];

		if (!str_equal(other->recipe_path, output->recipe_path))
			continue;
		if (variants_agree(output, other))
			return other;
		if (!found)
			found = other;
	}
	return found;
}

static void link_matching(struct linker *linker, const json_t *item, const GPtrArray *named,
			  unsigned kinds)
{
	bool builds = kinds & (EDGE_BUILD | EDGE_HOST);
	bool exact = json_get_bool(json_object_get(item, "pin_subpackage"), "exact");
	g_autofree char *text = dependency_spec(linker->output, item, builds);
	g_autoptr(MatchSpec) spec = text ? match_spec_parse(text, NULL) : NULL;

	for (guint i = 0; i < named->len && !(spec && spec->channel); i++) {
		const struct output *other = named->pdata[i];

		if ((exact || variants_agree(linker->output, other)) &&
		    (!spec ||
		     match_spec_matches(spec, other->name, other->version, other->build_string)))
			linker->kinds[other->index] |= kinds;
	}
}

static void link_item(struct linker *linker, const json_t *item, unsigned kinds)
{
	struct output *output = linker->output;
	g_autofree char *name = dependency_name(item);
	const GPtrArray *named = g_hash_table_lookup(linker->packages, name);

	if (!named || str_equal(name, output->name))
		return;
	if (dependency_kind(item) == DEPENDENCY_PIN_SUBPACKAGE) {
		const struct output *sibling = json_object_get(output->subpackages, name)
						       ? NULL
						       : find_sibling(output, named);

		if (kinds & ~(EDGE_TEST | EDGE_EXPORTED))
			kinds |= EDGE_PINNED;
		if (kinds != EDGE_TEST && json_get_bool(dependency_pin(item), "exact"))
			kinds |= EDGE_EXACT;
		if (sibling) {
			graph_note_subpackage(output, sibling);
			linker->kinds[sibling->index] |= kinds;
		}
	}
	if (kinds)
		link_matching(linker, item, named, kinds);
}

static void link_list(struct linker *linker, const json_t *list, unsigned kinds)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		link_item(linker, json_array_get(list, i), kinds);
}

static void link_output(GHashTable *packages, const GPtrArray *outputs, struct output *output)
{
	g_autofree unsigned *kinds = g_new0(unsigned, outputs->len);
	struct linker linker = { packages, output, kinds };
	const json_t *tests = output_get(output, "tests");

	if (output->stage)
		kinds[output->stage->index] = EDGE_STAGING;
	for (const struct dependency_list *list = dependency_lists; list->path; list++)
		link_list(&linker, output_get(output, list->path), list->kinds);
	for (size_t i = 0; i < json_array_size(tests); i++) {
		link_list(&linker, recipe_get(json_array_get(tests, i), "requirements.build"),
			  EDGE_TEST);
		link_list(&linker, recipe_get(json_array_get(tests, i), "requirements.run"),
			  EDGE_TEST);
	}
	for (guint i = 0; i < outputs->len; i++) {
		struct output_edge edge = { outputs->pdata[i], kinds[i] };

		if (edge.kinds)
			g_array_append_val(output->edges, edge);
	}
}

static bool index_package(GHashTable *packages, struct output *output, GError **error)
{
	GPtrArray *named = g_hash_table_lookup(packages, output->name);

	if (!named)
		g_hash_table_insert(packages, output->name, named = g_ptr_array_new());
	for (guint i = 0; i < named->len; i++) {
		const struct output *other = named->pdata[i];

		if (str_equal(other->build_string, output->build_string) &&
		    str_equal(other->version, output->version) &&
		    str_equal(other->subdir, output->subdir))
			return fail_at(error, output_locate(output, NULL),
				       "duplicate output '%s': %s makes the same package",
				       output->name, other->recipe_path);
	}
	g_ptr_array_add(named, output);
	return true;
}

enum mark {
	UNSEEN,
	ON_PATH,
	PLACED,
};

struct sorter {
	unsigned follow; /* the kinds of edge */
	enum mark *marks;
	GPtrArray *path, *order;
	GError **error;
};

/* Depth first, so that the recipes' own order is kept where the edges allow it. */
static bool place(struct sorter *sorter, const struct output *output)
{
	enum mark *mark = &sorter->marks[output->index];

	if (*mark == ON_PATH && sorter->follow == EDGE_ACYCLIC)
		return graph_fail_cycle(sorter->error, output_locate(output, NULL), sorter->path,
					output->name);
	if (*mark != UNSEEN)
		return true;
	*mark = ON_PATH;
	strings_add(sorter->path, output->name);
	for (guint i = 0; i < output->edges->len; i++) {
		const struct output_edge *edge =
			&g_array_index(output->edges, struct output_edge, i);

		if (edge->kinds & sorter->follow && !place(sorter, edge->target))
			return false;
	}
	g_ptr_array_remove_index(sorter->path, sorter->path->len - 1);
	g_ptr_array_add(sorter->order, (gpointer)output);
	*mark = PLACED;
	return true;
}

static bool sort(GPtrArray *outputs, unsigned follow, GError **error)
{
	g_autofree enum mark *marks = g_new0(enum mark, outputs->len);
	g_autoptr(GPtrArray) path = strings_new();
	g_autoptr(GPtrArray) order = g_ptr_array_new();
	struct sorter sorter = { follow, marks, path, order, error };

	for (guint i = 0; i < outputs->len; i++)
		if (!place(&sorter, outputs->pdata[i]))
			return false;
	for (guint i = 0; i < outputs->len; i++) {
		outputs->pdata[i] = order->pdata[i];
		((struct output *)outputs->pdata[i])->index = i;
	}
	return true;
}

bool graph_link(struct rendering *rendering, GPtrArray *outputs, GError **error)
{
	g_autoptr(GHashTable) packages = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
							       (GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < outputs->len; i++) {
		struct output *output = outputs->pdata[i];

		output->index = i;
		if (!output->is_staging && !index_package(packages, output, error))
			return false;
	}
	for (guint i = 0; i < outputs->len; i++) {
		struct output *output = outputs->pdata[i];

		link_output(packages, outputs, output);
		if (!expr_spend(&rendering->budget,
				2 * output->edges->len * sizeof(struct output_edge), error))
			return fail_located(error, output_locate(output, NULL));
		if (!cancel_check(error))
			return false;
	}
	/* The first order heeds every edge that it can; the second puts right what cycles upset. */
	return sort(outputs, EDGE_ANY, error) && sort(outputs, EDGE_ACYCLIC, error);
}
