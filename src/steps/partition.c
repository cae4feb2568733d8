#include "steps/partition.h"

#include "base/str.h"

/* Disjoint sets of step indexes. A group is named by its first step. */
struct groups {
	const struct plan *plan;
	size_t *parent;
};

static size_t group_of(const struct groups *groups, size_t index)
{
	while (groups->parent[index] != index)
		index = groups->parent[index];
	return index;
}

static void join(const struct groups *groups, size_t a, size_t b)
{
	a = group_of(groups, a);
	b = group_of(groups, b);
	groups->parent[MAX(a, b)] = MIN(a, b);
}

/* The members with this name, in the group of `near` or, for NULL, anywhere. */
static size_t count_variants(const struct groups *groups, const char *name, const struct step *near)
{
	size_t count = 0;

	for (guint i = 0; i < groups->plan->steps->len; i++) {
		const struct step *step = plan_step(groups->plan, i);

		count += step->role == STEP_MEMBER && str_equal(step->output->name, name) &&
			 (!near || group_of(groups, i) == group_of(groups, near->index));
	}
	return count;
}

/*
 * A profiler goes with one variant of the runtime that its test needs. Many variants that all
 * need one package stay apart, and each partition builds that package for its own tests.
 */
static bool goes_with_for_tests(const struct groups *groups, const struct step *step,
				const struct step *target)
{
	const char *name = target->output->name;

	return step_has_tests(step) && !count_variants(groups, name, step) &&
	       count_variants(groups, step->output->name, NULL) <=
		       count_variants(groups, name, NULL);
}

static void join_along_edges(const struct groups *groups, bool for_tests)
{
	for (guint i = 0; i < groups->plan->steps->len; i++) {
		const struct step *step = plan_step(groups->plan, i);
		const GArray *edges = step->output->edges;

		for (guint j = 0; step->role == STEP_MEMBER && j < edges->len; j++) {
			const struct output_edge *edge =
				&g_array_index(edges, struct output_edge, j);
			const struct step *target = plan_step(groups->plan, edge->target->index);

			if (target->role == STEP_MEMBER &&
			    (for_tests ? goes_with_for_tests(groups, step, target) &&
						 !plan_has_safer_edge(groups->plan, step->output,
								      edge)
				       : edge->kinds & EDGE_BINDING))
				join(groups, i, target->index);
		}
	}
}

/* The first index of the largest or smallest value. */
static size_t extreme(const size_t *values, size_t count, bool largest)
{
	size_t best = 0;

	for (size_t i = 1; i < count; i++)
		if (largest ? values[i] > values[best] : values[i] < values[best])
			best = i;
	return best;
}

/* The largest group goes to the emptiest partition, until none is left. */
static int deal_groups(const struct groups *groups, size_t partition_count)
{
	size_t count = groups->plan->steps->len;
	g_autofree size_t *sizes = g_new0(size_t, count + 1);
	g_autofree size_t *loads = g_new0(size_t, partition_count);
	int dealt = 0;

	for (size_t i = 0; i < count; i++)
		sizes[group_of(groups, i)] += plan_step(groups->plan, i)->role == STEP_MEMBER;
	for (size_t group; sizes[group = extreme(sizes, count, true)]; dealt++) {
		size_t partition = extreme(loads, partition_count, false);

		for (size_t i = group; i < count; i++)
			if (group_of(groups, i) == group)
				plan_step(groups->plan, i)->partition = (int)partition;
		loads[partition] += sizes[group];
		sizes[group] = 0;
	}
	return dealt;
}

int partition_assign(const struct plan *plan, int partition_count)
{
	g_autofree size_t *parent = g_new(size_t, plan->steps->len);
	struct groups groups = { plan, parent };

	for (guint i = 0; i < plan->steps->len; i++)
		parent[i] = i;
	join_along_edges(&groups, false);
	join_along_edges(&groups, true);
	return deal_groups(&groups, MIN((size_t)partition_count, plan->steps->len + 1));
}
