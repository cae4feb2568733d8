#include "steps/plan.h"

#include "base/glob.h"
#include "base/str.h"
#include "recipe/optional_if.h"
#include "recipe/output/platform_join.h"
#include "recipe/output/variant.h"
#include "steps/partition.h"

/* Run exports can turn a host package into a run dependency, so those edges count as well. */
#define EDGES_TO_BUILD (EDGE_BUILD | EDGE_HOST | EDGE_STAGING)
#define EDGES_TO_RUN (EDGES_TO_BUILD | EDGE_RUN)
#define EDGES_TO_TEST (EDGES_TO_RUN | EDGE_TEST | EDGE_TEST_TOOL)

/* A noarch package has edges into every platform that shares it, and only those into `platform`
 * count. A build tool may be another platform's. */
static void mark_reachable(const struct plan *plan, const struct output *from, unsigned kinds,
			   const char *platform, bool *reached)
{
	for (guint i = 0; i < from->edges->len; i++) {
		const struct output_edge *edge = &g_array_index(from->edges, struct output_edge, i);
		const char *wanted = !(edge->kinds & ~EDGE_TOOL) && !edge->target->noarch
					     ? edge->target->host_platform
					     : platform;

		if (!(edge->kinds & kinds) || reached[edge->target->index] ||
		    !strings_contain(edge->target->platforms, wanted) ||
		    plan_has_safer_edge(plan, from, edge))
			continue;
		reached[edge->target->index] = true;
		mark_reachable(plan, edge->target, EDGES_TO_RUN | EDGE_EXACT | EDGE_EXPORTED,
			       wanted, reached);
	}
}

static bool is_downstream_of(const struct output *output, const struct output *other)
{
	for (guint i = 0; i < output->recipe->tests->len; i++) {
		const struct recipe_test *test = output->recipe->tests->pdata[i];

		if (test->kind == TEST_DOWNSTREAM && !recipe_test_is_empty(test) &&
		    str_equal(((struct requirement *)test->run_needs->pdata[0])->name, other->name))
			return true;
	}
	return false;
}

/* The steps behind edges of these kinds, and all that they in turn depend on. */
static GPtrArray *reachable(const struct plan *plan, const struct step *step, const char *platform,
			    unsigned kinds)
{
	g_autofree bool *reached = g_new0(bool, plan->steps->len);
	GPtrArray *steps = g_ptr_array_new();
	/* A later step can be reached through a cycle of run edges, but cannot be built first. */
	size_t end = kinds == EDGES_TO_BUILD ? step->index : plan->steps->len;

	reached[step->index] = true;
	mark_reachable(plan, step->output, kinds, platform, reached);
	/* A downstream test runs another output's tests, which have needs of their own. */
	for (size_t i = 0; kinds & EDGE_TEST && i < end; i++)
		if (reached[i] && is_downstream_of(step->output, plan_step(plan, i)->output))
			mark_reachable(plan, plan_step(plan, i)->output, EDGE_TEST, platform,
				       reached);
	for (size_t i = 0; i < end; i++)
		if (reached[i] && i != step->index)
			g_ptr_array_add(steps, plan_step(plan, i));
	return steps;
}

/* By its id, by its output's name, or as NAME@PLATFORM. */
static bool is_named(const struct step *step, const char *const *names)
{
	if (!names || !*names)
		return false;
	g_autofree char *placed =
		g_strconcat(step->output->name, "@", step->output->host_platform, NULL);

	return g_strv_contains(names, step->id) || g_strv_contains(names, step->output->name) ||
	       g_strv_contains(names, placed);
}

static bool any_is_named(const GPtrArray *steps, const char *const *names)
{
	for (guint i = 0; i < steps->len; i++)
		if (is_named(steps->pdata[i], names))
			return true;
	return false;
}

static bool unknown_name(const struct plan *plan, const char *word, GError **error)
{
	g_autoptr(GPtrArray) names = strings_new();

	for (guint i = 0; i < plan->steps->len; i++)
		strings_add_unique(names, plan_step(plan, i)->output->name);
	const char *near = str_nearest(word, strings_vector(names));
	g_autofree char *all = strings_join(names, ", ");

	fail(error, ERR_INVALID, "no output is named '%s'", word);
	return near ? fail_hint(error, "did you mean '%s'?", near)
		    : fail_hint(error, "the outputs are: %s", all);
}

static bool check_names(const struct plan *plan, const char *const *names, GError **error)
{
	for (; names && *names; names++)
		if (!any_is_named(plan->steps, STRV(*names)))
			return unknown_name(plan, *names, error);
	return true;
}

/* `platform` may be NULL, for any. */
static GPtrArray *find_named(const struct plan *plan, const char *word, const char *platform)
{
	GPtrArray *steps = g_ptr_array_new();

	for (guint i = 0; i < plan->steps->len; i++) {
		struct step *step = plan_step(plan, i);

		if (is_named(step, STRV(word)) &&
		    (!platform || str_equal(step->output->host_platform, platform)))
			g_ptr_array_add(steps, step);
	}
	return steps;
}

static bool fail_ambiguous(const struct plan *plan, const char *word, const GPtrArray *steps,
			   GError **error)
{
	g_autoptr(GPtrArray) variants = strings_new();

	for (guint i = 0; i < steps->len; i++) {
		const struct step *step = steps->pdata[i];
		g_autofree char *variant = variant_describe(plan->outputs, step->output);

		strings_addf(variants, "%s  %s", step->id, variant);
	}
	g_autofree char *ids = strings_join(variants, "\n  ");

	fail(error, ERR_INVALID, "%s has %u variants:\n  %s", word, variants->len, ids);
	return fail_hint(error, "name one of them, or narrow them down with --variant");
}

struct step *plan_find(const struct plan *plan, const char *word, const char *machine,
		       GError **error)
{
	for (guint i = 0; i < plan->steps->len; i++)
		if (str_equal(plan_step(plan, i)->id, word))
			return plan_step(plan, i);
	g_autoptr(GPtrArray) all = find_named(plan, word, NULL);
	g_autoptr(GPtrArray) native = find_named(plan, word, machine);

	if (!all->len)
		return or_null(unknown_name(plan, word, error));
	if (all->len > 1 && native->len != 1)
		return or_null(fail_ambiguous(plan, word, all, error));
	return (native->len ? native : all)->pdata[0];
}

/* A build of it for another platform, which may be there as a tool, does not count. */
static bool has_running_variant(const GPtrArray *steps, const struct output *output)
{
	for (guint i = 0; i < steps->len; i++) {
		const struct step *step = steps->pdata[i];

		if (step_is_run(step) && str_equal(step->output->name, output->name) &&
		    (output->noarch || step->output->noarch ||
		     str_equal(step->output->subdir, output->subdir)))
			return true;
	}
	return false;
}

/* Gives `role` to what the step needs: all for its script, and one variant of each for its tests.
 */
static void add_needs(const struct step *step, enum step_role role,
		      const struct build_options *options)
{
	bool tested = step->role == STEP_MEMBER && step_has_tests(step) && !options->skip_tests;

	for (guint i = 0; i < step->test_needs->len; i++) {
		struct step *need = step->test_needs->pdata[i];
		bool for_tests = tested && !is_named(need, options->without) &&
				 !has_running_variant(step->test_needs, need->output);

		if (step_is_run(need) ||
		    !(for_tests || g_ptr_array_find(step->build_needs, need, NULL)))
			continue;
		need->role = role;
		add_needs(need, role, options);
	}
}

static void add_members_needs(const struct plan *plan, enum step_role role,
			      const struct build_options *options)
{
	for (guint i = 0; i < plan->steps->len; i++)
		if (plan_step(plan, i)->role == STEP_MEMBER)
			add_needs(plan_step(plan, i), role, options);
}

/* A noarch package needs what any platform that shares it needs, whichever machine builds it. */
static bool needs_any(const struct plan *plan, const struct step *step, const char *const *names)
{
	const GPtrArray *platforms = step->output->platforms;
	bool found = any_is_named(step->run_needs, names);

	for (guint i = 0; names && platforms->len > 1 && i < platforms->len; i++) {
		g_autoptr(GPtrArray) needs =
			reachable(plan, step, platforms->pdata[i], EDGES_TO_RUN);

		found |= any_is_named(needs, names);
	}
	return found;
}

static void choose_members(const struct plan *plan, const struct build_options *options)
{
	bool all = !options->only || !*options->only;

	for (guint i = 0; i < plan->steps->len; i++) {
		struct step *step = plan_step(plan, i);

		if ((all ? !step->output->is_staging : is_named(step, options->only)) &&
		    !is_named(step, options->without) && !needs_any(plan, step, options->without))
			step->role = STEP_MEMBER;
	}
	add_members_needs(plan, STEP_MEMBER, options);
}

static void keep_one_platform(const struct plan *plan, const char *platform)
{
	for (guint i = 0; i < plan->steps->len; i++) {
		struct step *step = plan_step(plan, i);

		if (step->role == STEP_MEMBER && !step_is_of_platform(step, platform))
			step->role = STEP_ELSEWHERE;
	}
}

static void keep_one_partition(const struct plan *plan, const struct build_options *options)
{
	for (guint i = 0; i < plan->steps->len; i++) {
		struct step *step = plan_step(plan, i);

		if (step->role == STEP_MEMBER && step->partition != options->partition_index)
			step->role = STEP_ELSEWHERE;
	}
}

static GPtrArray *packages_in_set(const GPtrArray *steps)
{
	GPtrArray *packages = g_ptr_array_new();

	for (guint i = 0; i < steps->len; i++) {
		struct step *step = steps->pdata[i];

		if (step->role != STEP_LEFT_OUT && !step->output->is_staging)
			g_ptr_array_add(packages, step);
	}
	return packages;
}

/* Returns true if that left an output without any variant. */
static bool drop_steps_not_run(GPtrArray *steps)
{
	bool lost = false;

	for (guint i = steps->len; i-- > 0;) {
		const struct step *step = steps->pdata[i];

		if (step_is_run(step))
			continue;
		lost |= !has_running_variant(steps, step->output);
		g_ptr_array_remove_index(steps, i);
	}
	return lost;
}

/* A staging output is optional if all that inherits it is. */
static void mark_optional_staging(const struct plan *plan)
{
	for (guint i = 0; i < plan->steps->len; i++) {
		struct step *step = plan_step(plan, i);

		if (step->output->is_staging)
			step->settings.optional = true;
		else if (step->staging && step_is_run(step) && !step->settings.optional)
			step->staging->settings.optional = false;
	}
}

void plan_make_optional(const struct plan *plan, const GPtrArray *patterns)
{
	for (guint i = 0; i < plan->steps->len; i++) {
		struct step *step = plan_step(plan, i);

		step->settings.optional |=
			globs_match((struct globs){ patterns }, step->output->name);
	}
	mark_optional_staging(plan);
}

static void step_free(gpointer data)
{
	struct step *step = data;

	g_clear_pointer(&step->build_needs, g_ptr_array_unref);
	g_clear_pointer(&step->run_needs, g_ptr_array_unref);
	g_clear_pointer(&step->test_needs, g_ptr_array_unref);
	g_clear_pointer(&step->test_siblings, g_ptr_array_unref);
	g_free(step->id);
	g_free(step);
}

static char *step_id(const GPtrArray *outputs, const struct output *output)
{
	bool has_namesake = false, has_other_platform = false;

	for (guint i = 0; i < outputs->len; i++) {
		const struct output *other = outputs->pdata[i];
		bool is_beside = str_equal(other->host_platform, output->host_platform);

		has_other_platform |= !is_beside;
		has_namesake |= other != output && str_equal(other->name, output->name) &&
				(is_beside || (other->noarch && output->noarch));
	}
	GString *id = g_string_new(output->name);

	if (has_namesake)
		g_string_append_printf(id, "-%s-%s", output->version, output->build_string);
	if (has_other_platform && (!output->noarch || output->is_staging))
		g_string_append_printf(id, "@%s", output->host_platform);
	return g_string_free(id, false);
}

/* A staging output stays with its own platform only if something there inherits it. */
static void assign_platforms(const struct plan *plan)
{
	for (guint i = plan->steps->len; i-- > 0;) {
		struct step *step = plan_step(plan, i), *staging = step->staging;

		step->platform = step->platform ?: output_home_platform(step->output);
		if (staging && (!staging->platform ||
				str_equal(step->platform, staging->output->host_platform)))
			staging->platform = step->platform;
	}
}

/* The steps of all that it pins exactly come before its own. */
static bool pins_optional_variant(const struct plan *plan, const struct output *output)
{
	for (guint i = 0; i < output->edges->len; i++) {
		const struct output_edge *edge =
			&g_array_index(output->edges, struct output_edge, i);

		if ((edge->kinds & EDGE_EXACT) && edge->target->index < output->index &&
		    plan_step(plan, edge->target->index)->is_optional_variant)
			return true;
	}
	return false;
}

static bool add_steps(struct plan *plan, const GPtrArray *outputs, GError **error)
{
	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];
		struct step *step = g_new(struct step, 1);

		*step = (struct step){ .index = i,
				       .id = step_id(outputs, output),
				       .output = output };
		if (output->staging)
			step->staging = plan_step(plan, output->staging->index);
		g_ptr_array_add(plan->steps, step);
		if (!output_settings_read(output, &step->settings, error) ||
		    !optional_if_evaluate(output, &step->is_optional_variant, error))
			return false;
		step->is_optional_variant |= pins_optional_variant(plan, output);
		step->settings.optional |= step->is_optional_variant;
	}
	return true;
}

/* To match another build, what a package needs to run comes from that build's channel. */
static void find_needs(const struct plan *plan, struct step *step, bool matching)
{
	const char *platform = step->output->host_platform;

	step->build_needs = reachable(plan, step, platform, EDGES_TO_BUILD);
	step->run_needs = reachable(plan, step, platform, matching ? EDGES_TO_BUILD : EDGES_TO_RUN);
	step->test_needs =
		reachable(plan, step, platform, matching ? EDGES_TO_BUILD : EDGES_TO_TEST);
}

struct plan *plan_new(const GPtrArray *outputs, const struct build_options *options, GError **error)
{
	g_autoptr(Plan) plan = g_new0(struct plan, 1);

	plan->outputs = outputs;
	plan->steps = g_ptr_array_new_with_free_func(step_free);
	if (!add_steps(plan, outputs, error) || !check_names(plan, options->only, error) ||
	    !check_names(plan, options->without, error))
		return NULL;
	assign_platforms(plan);
	for (guint i = 0; i < plan->steps->len; i++)
		find_needs(plan, plan_step(plan, i), options->match != NULL);
	choose_members(plan, options);
	keep_one_platform(plan, options->only_platform);
	plan->group_count = partition_assign(plan, MAX(options->partition_count, 1));
	if (options->partition_count)
		keep_one_partition(plan, options);
	if (options->partition_count || options->only_platform)
		add_members_needs(plan, STEP_SUPPORT, options);
	for (guint i = 0; i < plan->steps->len; i++) {
		struct step *step = plan_step(plan, i);

		step->lacks_run_needs = drop_steps_not_run(step->run_needs) || options->match;
		step->test_siblings = packages_in_set(step->test_needs);
		drop_steps_not_run(step->test_needs);
	}
	mark_optional_staging(plan);
	return g_steal_pointer(&plan);
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	g_ptr_array_unref(plan->steps);
	g_free(plan);
}
