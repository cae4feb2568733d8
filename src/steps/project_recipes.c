#include "steps/project_recipes.h"

#include "base/fs.h"
#include "base/glob.h"
#include "base/report.h"
#include "base/str.h"
#include "recipe/output/output.h"
#include "recipe/render.h"

#define DEFAULT_RECIPES "recipes"

static bool add_recipes_below(GPtrArray *recipes, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) found = recipe_find_all(folder, error);

	for (guint i = 0; found && i < found->len; i++)
		strings_add_unique(recipes, found->pdata[i]);
	return found != NULL;
}

static bool has_recipe_here(void)
{
	g_autofree char *file = recipe_file_find(".", NULL);

	return file != NULL;
}

static bool add_default_recipes(GPtrArray *recipes, GError **error)
{
	if (fs_is_dir(DEFAULT_RECIPES))
		return add_recipes_below(recipes, DEFAULT_RECIPES, error);
	if (has_recipe_here()) {
		strings_add(recipes, ".");
		return true;
	}
	fail(error, ERR_INVALID,
	     "there is no " DEFAULT_RECIPES "/ folder, recipe.yaml or meta.yaml here");
	return fail_hint(error, "name a recipe with -r, or let `pkgtool init` find the recipes or "
				"write one");
}

static bool add_listed_recipes(GPtrArray *recipes, const struct versions_file *versions,
			       GError **error)
{
	g_autofree char *here = path_resolve(".");

	for (const char *const *path = strings_vector(versions->recipes); *path; path++) {
		g_autofree char *relative = path_relative_to(*path, here);

		if (!fs_exists(*path)) {
			fail(error, ERR_INVALID, "%s lists the recipe %s, which does not exist",
			     versions->text->path, relative);
			return fail_hint(
				error,
				"correct `recipes` in its [project] section; a blank or comma "
				"in a path takes a backslash");
		}
		strings_add_unique(recipes, relative);
	}
	return true;
}

/* Whoever stands in a recipe's folder means that recipe, and not all that a file above lists. */
static bool add_unnamed_recipes(const struct build_options *options, GPtrArray *recipes,
				struct versions_file **listing, GError **error)
{
	g_autofree char *path = versions_file_find(options->versions, NULL);
	bool has_default = fs_is_dir(DEFAULT_RECIPES) || has_recipe_here();
	g_autoptr(VersionsFile) versions =
		path ? versions_file_load(path, has_default ? NULL : error) : NULL;
	g_autofree char *here = path_resolve(".");

	if (path && !versions && !has_default)
		return false;
	if (!versions || !versions->recipes->len ||
	    (has_default && !path_within(versions->folder, here)))
		return add_default_recipes(recipes, error);
	*listing = g_steal_pointer(&versions);
	return add_listed_recipes(recipes, *listing, error);
}

static bool names_recipes(const struct build_options *options)
{
	return (options->render.recipes && *options->render.recipes) ||
	       (options->recipe_dirs && *options->recipe_dirs);
}

bool project_recipes_find(const struct build_options *options, GPtrArray *recipes,
			  struct versions_file **listing, GError **error)
{
	for (const char *const *path = options->render.recipes; path && *path; path++)
		strings_add_unique(recipes, *path);
	for (const char *const *folder = options->recipe_dirs; folder && *folder; folder++)
		if (!add_recipes_below(recipes, *folder, error))
			return false;
	return names_recipes(options) || add_unnamed_recipes(options, recipes, listing, error);
}

static void check_pattern(const char *pattern, const GPtrArray *names, struct location where)
{
	for (guint i = 0; i < names->len; i++)
		if (glob_matches(pattern, names->pdata[i]))
			return;
	const char *near = str_nearest(pattern, strings_vector(names));

	report_warning("%s:%d: `optional` has '%s', which matches no output%s%s%s",
		       where.file->path, where.line, pattern, near ? "; did you mean '" : "",
		       near ?: "", near ? "'?" : "");
}

bool project_recipes_are_chosen(const struct build_options *options,
				const struct versions_file *versions)
{
	return versions->recipes->len && names_recipes(options);
}

void project_recipes_check_optional(const struct build_options *options,
				    const struct versions_file *versions, const GPtrArray *outputs)
{
	g_autoptr(GPtrArray) names = strings_new();

	/* The pattern may well be for a listed recipe that this run leaves out. */
	if (!versions || project_recipes_are_chosen(options, versions))
		return;
	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];

		if (!output->is_staging)
			strings_add_unique(names, output->name);
	}
	for (const char *const *pattern = strings_vector(versions->nightly.optional); *pattern;
	     pattern++)
		check_pattern(*pattern, names, versions->nightly.optional_at);
}
