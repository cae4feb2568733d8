#include "steps/branch_remarks.h"

#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "steps/plan.h"

static bool names_head(const struct source *source)
{
	return !source->spec->rev || str_equal(source->spec->rev, "HEAD");
}

/* Every job has the recipes at one commit, but not the other branches of their repository. */
static bool is_own_head(const struct source *source, const struct output *output)
{
	g_autofree char *recipe_dir = path_resolve(output->recipe_dir);

	return names_head(source) && repo_url_is_relative(source->spec->address) &&
	       path_within(recipe_dir, source->location);
}

static const struct pin *pin_of_repository(const struct versions_file *versions,
					   const struct source *source)
{
	for (guint i = 0; versions && i < versions->pins->len; i++) {
		g_autofree char *location = pin_location(versions, versions->pins->pdata[i]);

		if (location && repo_url_alike(location, source->location))
			return versions->pins->pdata[i];
	}
	return NULL;
}

static char *remark_on(const struct versions_file *versions, const struct source *source)
{
	const struct pin *pin = source->pin ?: pin_of_repository(versions, source);
	const char *rev = source->spec->rev;
	struct location where = rev ? source->spec->where.rev : source->spec->where.address;
	g_autofree char *name =
		g_strcanon(g_strdup(pin ? pin->name : source->name), PIN_NAME_CHARACTERS, '-');
	g_autofree char *key = pin_variant_key(&(struct pin){ .name = name }, "_commit");
	g_autofree char *branch =
		names_head(source)
			? g_strdup("the default branch")
			: g_strconcat("the branch ", path_within(rev, "refs/heads") ?: rev, NULL);
	g_autofree char *first =
		pin ? g_strdup("") : g_strdup_printf("add [pin %s] to VERSIONS, and ", name);

	return g_strdup_printf("%s:%d:%d: source %s follows %s and is %s, so nothing keeps other "
			       "packages or jobs at "
			       "its commit\nhint: %sgive the recipe the variant key %s, or set the "
			       "variable that it "
			       "reads to ${%s} under [env]",
			       where.file->path, where.line, where.column, source->name, branch,
			       source->pin ? "a pin only until that moves" : "no pin", first, key,
			       key);
}

static void add_remarks(GPtrArray *remarks, struct project *project, const struct output *output,
			bool pinned)
{
	g_autoptr(GPtrArray) sources = project_sources(project, output, NULL);

	for (guint i = 0; sources && i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		if (!source->follows_branch || (source->pin != NULL) != pinned ||
		    is_own_head(source, output))
			continue;
		g_autofree char *remark = remark_on(project->versions, source);

		strings_add_unique(remarks, remark);
	}
}

static void report(struct project *project, bool pinned)
{
	g_autoptr(Plan) plan = plan_new(project->outputs, project->options, NULL);
	g_autoptr(GPtrArray) remarks = strings_new();

	for (guint i = 0; plan && i < plan->steps->len; i++)
		if (plan_step(plan, i)->role != STEP_LEFT_OUT)
			add_remarks(remarks, project, plan_step(plan, i)->output, pinned);
	for (guint i = 0; i < remarks->len; i++)
		report_warning("%s", (const char *)remarks->pdata[i]);
}

void branch_remarks_report(struct project *project)
{
	report(project, false);
}

void branch_remarks_report_pinned(struct project *project)
{
	report(project, true);
}
