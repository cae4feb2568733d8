/* What one step of a plan says about itself. */
#include "steps/plan.h"

#include "base/str.h"

char *output_package_path(const struct output *output)
{
	return g_strdup_printf("%s/%s-%s-%s.conda", output->subdir, output->name, output->version,
			       output->build_string);
}

bool step_has_tests(const struct step *step)
{
	for (guint i = 0; i < step->output->recipe->tests->len; i++) {
		const struct recipe_test *test = step->output->recipe->tests->pdata[i];

		if (test->kind != TEST_CONTENTS && !recipe_test_is_empty(test))
			return true;
	}
	return false;
}

bool step_is_of_platform(const struct step *step, const char *platform)
{
	return !platform || str_equal(step->platform, platform);
}

bool step_tests_contents(const struct step *step)
{
	const GPtrArray *tests = step->output->recipe->tests;

	for (guint i = 0; i < tests->len; i++)
		if (((const struct recipe_test *)tests->pdata[i])->kind == TEST_CONTENTS)
			return true;
	return false;
}

bool plan_has_safer_edge(const struct plan *plan, const struct output *from,
			 const struct output_edge *edge)
{
	if (!plan_step(plan, edge->target->index)->is_optional_variant)
		return false;
	for (guint i = 0; i < from->edges->len; i++) {
		const struct output_edge *other =
			&g_array_index(from->edges, struct output_edge, i);

		if (!plan_step(plan, other->target->index)->is_optional_variant &&
		    (other->kinds & edge->kinds) == edge->kinds &&
		    str_equal(other->target->name, edge->target->name) &&
		    str_equal(other->target->subdir, edge->target->subdir))
			return true;
	}
	return false;
}
