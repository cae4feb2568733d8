#include "recipe/output/platform_join.h"

#include "base/report.h"
#include "base/str.h"
#include "recipe/output/variant.h"

static struct output *find_twin(const GPtrArray *outputs, const struct output *output)
{
	for (guint i = 0; output->noarch && !output->is_staging && i < outputs->len; i++) {
		struct output *other = outputs->pdata[i];

		if (other->noarch && !other->is_staging && str_equal(other->name, output->name) &&
		    str_equal(other->version, output->version) &&
		    str_equal(other->build_string, output->build_string))
			return other;
	}
	return NULL;
}

static const json_t *run_requirements(const struct output *output)
{
	return json_object_get(json_object_get(output->rendered, "requirements"), "run");
}

static void warn_if_unlike(const struct output *kept, const struct output *twin, GHashTable *warned)
{
	const json_t *ours = run_requirements(kept), *theirs = run_requirements(twin);

	if (ours != theirs && !json_equal(ours, theirs) &&
	    g_hash_table_add(warned, g_strconcat("twins ", kept->name, NULL)))
		report_warning(
			"the noarch package %s has other run requirements for %s than for %s, "
			"but one file name, so the set can hold only one of the two\n"
			"hint: remove its platform selectors, or give each its own build string",
			kept->name, twin->host_platform, kept->host_platform);
}

/* Installed on the twin's platform, the kept package needs what the twin would have needed. */
static void inherit_needs(struct output *kept, const struct output *twin, GHashTable *twins)
{
	for (guint i = 0; i < twin->edges->len; i++) {
		struct output_edge edge = g_array_index(twin->edges, struct output_edge, i);
		bool runs = edge.kinds & (EDGE_BUILD | EDGE_HOST | EDGE_RUN | EDGE_EXACT);

		edge.kinds = (edge.kinds & (EDGE_TEST | EDGE_EXPORTED)) | (runs ? EDGE_RUN : 0);
		if (edge.kinds && !g_hash_table_contains(twins, edge.target))
			g_array_append_val(kept->edges, edge);
	}
}

static void redirect_edges(struct output *output, GHashTable *twins)
{
	for (guint i = 0; i < output->edges->len; i++) {
		struct output_edge *edge = &g_array_index(output->edges, struct output_edge, i);

		edge->target = g_hash_table_lookup(twins, edge->target) ?: edge->target;
	}
}

/* Adds an edge to each build of that tool which runs where `output` is built. False if none does.
 */
static bool link_native_tool(struct output *output, struct output_edge foreign,
			     const GPtrArray *outputs)
{
	const struct output *tool = foreign.target;
	guint before = output->edges->len;

	for (guint i = 0; i < outputs->len; i++) {
		struct output_edge edge = { outputs->pdata[i], foreign.kinds & EDGE_TOOL };

		if (str_equal(edge.target->subdir, output->build_platform) &&
		    str_equal(edge.target->name, tool->name) && variants_agree(tool, edge.target))
			g_array_append_val(output->edges, edge);
	}
	return output->edges->len > before;
}

/* A sibling among its build requirements, or its tests', must run on the machine that builds. */
static void prefer_native_tools(struct output *output, const GPtrArray *outputs)
{
	for (guint i = output->edges->len; i-- > 0;) {
		struct output_edge edge = g_array_index(output->edges, struct output_edge, i);

		if (edge.kinds & EDGE_TOOL && !edge.target->noarch &&
		    link_native_tool(output, edge, outputs))
			g_array_index(output->edges, struct output_edge, i).kinds &= ~EDGE_TOOL;
	}
}

void outputs_join_platform(GPtrArray *outputs, GPtrArray *more, GHashTable *warned)
{
	/* From each output that goes, which it frees, to the one that stands for it. */
	g_autoptr(GHashTable) twins =
		g_hash_table_new_full(NULL, NULL, (GDestroyNotify)output_free, NULL);
	g_autoptr(GPtrArray) staying = g_ptr_array_new();

	for (guint i = 0; i < more->len; i++) {
		struct output *kept = find_twin(outputs, more->pdata[i]);

		if (kept)
			g_hash_table_insert(twins, more->pdata[i], kept);
		else
			g_ptr_array_add(staying, more->pdata[i]);
	}
	for (guint i = 0; i < more->len; i++) {
		struct output *output = more->pdata[i], *kept = g_hash_table_lookup(twins, output);

		if (!kept) {
			redirect_edges(output, twins);
			prefer_native_tools(output, outputs);
			continue;
		}
		warn_if_unlike(kept, output, warned);
		inherit_needs(kept, output, twins);
		sorted_strings_add_unique(kept->platforms, output->host_platform);
	}
	g_free(g_ptr_array_free(more, false));
	outputs_hand_over(staying, outputs);
	for (guint i = 0; i < outputs->len; i++)
		((struct output *)outputs->pdata[i])->index = i;
}
