#include "recipe/output/graph.h"

#include "base/cancel.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "recipe/expr/expr.h"
#include "recipe/output/requirement.h"
#include "recipe/output/variant.h"

/* A cycle of these is refused. Packages may well need each other by name when they run. */
#define EDGE_ACYCLIC (EDGE_BINDING | EDGE_PINNED)
#define EDGE_ANY (~0U)

/* What a requirement that names a sibling makes of it. */
static const unsigned edge_of_list[REQUIREMENT_LISTS] = {
	[REQUIRES_BUILD] = EDGE_BUILD,
	[REQUIRES_HOST] = EDGE_HOST,
	[REQUIRES_RUN] = EDGE_RUN,
	[EXPORTS_NOARCH] = EDGE_EXPORTED,
	[EXPORTS_STRONG] = EDGE_EXPORTED,
	[EXPORTS_WEAK] = EDGE_EXPORTED,
	[REQUIRES_EXTRAS] = EDGE_TEST | EDGE_EXPORTED,
};

struct linker {
	GHashTable *packages; /* name -> GPtrArray of struct output */
	struct output *output;
	unsigned *kinds; /* of the edges of `output`, by the index of their target */
};

void graph_note_subpackage(struct output *output, const struct output *target)
{
	output_set_subpackage(output, &(struct subpackage){ target->name, target->version,
							    target->build_string });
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

static void link_matching(struct linker *linker, const struct requirement *item,
			  const GPtrArray *named, unsigned kinds)
{
	bool builds = kinds & (EDGE_BUILD | EDGE_HOST);
	bool exact = requirement_is_exact_sibling(item);
	g_autofree char *text = requirement_spec(linker->output, item, builds);
	g_autoptr(MatchSpec) spec = text ? match_spec_parse(text, NULL) : NULL;

	for (guint i = 0; i < named->len && !(spec && spec->channel); i++) {
		const struct output *other = named->pdata[i];

		if ((exact || variants_agree(linker->output, other)) &&
		    (!spec ||
		     match_spec_matches(spec, other->name, other->version, other->build_string)))
			linker->kinds[other->index] |= kinds;
	}
}

static void link_item(struct linker *linker, const struct requirement *item, unsigned kinds)
{
	struct output *output = linker->output;
	const GPtrArray *named = g_hash_table_lookup(linker->packages, item->name);

	if (!named || str_equal(item->name, output->name))
		return;
	if (item->kind == REQUIREMENT_PIN_SUBPACKAGE) {
		const struct output *sibling =
			output_subpackage(output, item->name) ? NULL : find_sibling(output, named);

		if (kinds & ~(EDGE_TEST | EDGE_TEST_TOOL | EDGE_EXPORTED))
			kinds |= EDGE_PINNED;
		if (kinds & ~(EDGE_TEST | EDGE_TEST_TOOL) && item->exact)
			kinds |= EDGE_EXACT;
		if (sibling) {
			graph_note_subpackage(output, sibling);
			linker->kinds[sibling->index] |= kinds;
		}
	}
	if (kinds)
		link_matching(linker, item, named, kinds);
}

static void link_list(struct linker *linker, const GPtrArray *list, unsigned kinds)
{
	for (guint i = 0; i < list->len; i++)
		link_item(linker, list->pdata[i], kinds);
}

static void link_output(GHashTable *packages, const GPtrArray *outputs, struct output *output)
{
	g_autofree unsigned *kinds = g_new0(unsigned, outputs->len);
	struct linker linker = { packages, output, kinds };

	if (output->staging)
		kinds[output->staging->index] = EDGE_STAGING;
	for (size_t list = 0; list < REQUIREMENT_LISTS; list++)
		link_list(&linker, output->recipe->requirements[list], edge_of_list[list]);
	for (guint i = 0; i < output->recipe->tests->len; i++) {
		const struct recipe_test *test = output->recipe->tests->pdata[i];

		link_list(&linker, test->build_needs, EDGE_TEST | EDGE_TEST_TOOL);
		link_list(&linker, test->run_needs, EDGE_TEST);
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
			return fail_at(error, output->recipe->where,
				       "duplicate output '%s': %s makes the same package",
				       output->name, other->recipe_path);
	}
	g_ptr_array_add(named, output);
	return true;
}

static bool reaches(const struct output *from, const struct output *to, GHashTable *seen)
{
	if (from == to)
		return true;
	if (!g_hash_table_add(seen, (gpointer)from))
		return false;
	for (guint i = 0; i < from->edges->len; i++) {
		const struct output_edge *edge = &g_array_index(from->edges, struct output_edge, i);

		if (edge->kinds & EDGE_ACYCLIC && reaches(edge->target, to, seen))
			return true;
	}
	return false;
}

/* An exact constraint or run export only names its target, so it gives way in a cycle. */
static void loosen_cycles(struct output *output)
{
	for (guint i = 0; i < output->edges->len; i++) {
		struct output_edge *edge = &g_array_index(output->edges, struct output_edge, i);

		if ((edge->kinds & EDGE_ACYCLIC) != EDGE_EXACT)
			continue;
		g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

		if (reaches(edge->target, output, seen))
			edge->kinds &= ~EDGE_EXACT;
	}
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
		return graph_fail_cycle(sorter->error, output->recipe->where, sorter->path,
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

bool graph_link(GPtrArray *outputs, size_t *budget, GError **error)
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
		if (!expr_spend(budget, 2 * output->edges->len * sizeof(struct output_edge), error))
			return fail_invalid_at(error, output->recipe->where);
		if (!cancel_check(error))
			return false;
	}
	for (guint i = 0; i < outputs->len; i++)
		loosen_cycles(outputs->pdata[i]);
	/* The first order heeds every edge that it can; the second puts right what cycles upset. */
	return sort(outputs, EDGE_ANY, error) && sort(outputs, EDGE_ACYCLIC, error);
}
