#include "steps/project.h"

#include "base/fs.h"
#include "base/report.h"
#include "base/settings.h"
#include "base/str.h"
#include "recipe/output/output.h"
#include "recipe/output/variant.h"
#include "recipe/render.h"
#include "steps/match.h"
#include "steps/recipe_folder.h"
#include "steps/workspace.h"

#define DEFAULT_RECIPES "recipes"

static bool add_recipes_below(GPtrArray *recipes, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) found = recipe_find_all(folder, error);

	for (guint i = 0; found && i < found->len; i++)
		strings_add_unique(recipes, found->pdata[i]);
	return found != NULL;
}

static bool add_default_recipes(GPtrArray *recipes, GError **error)
{
	if (fs_is_dir(DEFAULT_RECIPES))
		return add_recipes_below(recipes, DEFAULT_RECIPES, error);
	if (fs_exists("recipe.yaml") || fs_exists("meta.yaml")) {
		strings_add(recipes, ".");
		return true;
	}
	fail(error, ERR_INVALID, "there is no " DEFAULT_RECIPES "/ folder or recipe.yaml here");
	return fail_hint(error, "name a recipe with -r, or start a project with `pkgtool init`");
}

static bool find_recipes(struct project *project, GError **error)
{
	const struct build_options *options = project->options;

	for (const char *const *path = options->render.recipes; path && *path; path++)
		strings_add_unique(project->recipes, *path);
	for (const char *const *folder = options->recipe_dirs; folder && *folder; folder++)
		if (!add_recipes_below(project->recipes, *folder, error))
			return false;
	return project->recipes->len || add_default_recipes(project->recipes, error);
}

static bool load_nearest_versions(struct project *project, const char *start, GError **error)
{
	g_autofree char *path = versions_file_find(project->options->versions, start);

	if (!path)
		return true;
	g_clear_pointer(&project->versions, versions_file_free);
	project->versions = versions_file_load(path, error);
	return project->versions != NULL;
}

/* A recipe that has no pins of its own above it takes those of the working directory. */
static bool load_versions(struct project *project, GError **error)
{
	const char *recipe = project->recipes->pdata[0];
	g_autofree char *start = fs_is_dir(recipe) ? g_strdup(recipe) : g_path_get_dirname(recipe);

	if (!load_nearest_versions(project, start, error))
		return false;
	if (project->versions &&
	    (project->versions->pins->len || project->versions->nightly.channel))
		return true;
	return load_nearest_versions(project, NULL, error);
}

struct project *project_of_outputs(const struct build_options *options, GPtrArray *outputs)
{
	struct project *project = g_new(struct project, 1);

	*project = (struct project){ .options = options,
				     .build_number = options->build_number,
				     .recipes = strings_new(),
				     .outputs = outputs,
				     .folder_files =
					     g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								   (GDestroyNotify)text_map_free),
				     .opened_at = time(NULL) };
	return project;
}

struct project *project_open(const struct build_options *options, GError **error)
{
	g_autoptr(Project) project = project_of_outputs(options, NULL);

	if (!find_recipes(project, error) || !load_versions(project, error))
		return NULL;
	return g_steal_pointer(&project);
}

void project_free(struct project *project)
{
	if (!project)
		return;
	g_clear_pointer(&project->resolver, source_resolver_free);
	g_clear_pointer(&project->outputs, g_ptr_array_unref);
	g_clear_pointer(&project->versions, versions_file_free);
	g_clear_pointer(&project->ignored, g_ptr_array_unref);
	g_ptr_array_unref(project->recipes);
	g_hash_table_unref(project->folder_files);
	text_map_free(project->pinned);
	g_free(project->versions_copy);
	g_free(project->matched_channel);
	g_free(project);
}

static bool complete_pins(struct project *project, enum pins_purpose purpose, GError **error)
{
	if (project->options->match)
		return match_set_pins(project->versions, project->options,
				      &project->matched_channel, error);
	return !project->versions || pins_complete(project->versions, purpose, error);
}

bool project_render(struct project *project, enum pins_purpose purpose, GError **error)
{
	bool is_first = !project->outputs;

	if (is_first && !complete_pins(project, purpose, error))
		return false;

	struct render_options render = project->options->render;

	render.recipes = strings_vector(project->recipes);
	render.machine = project->options->machine;
	g_clear_pointer(&project->pinned, text_map_free);
	render.variant_values = project->pinned = pins_variant_values(project->versions);
	render.override_build_number = project->build_number != NO_BUILD_NUMBER;
	render.build_number = project->build_number;
	g_clear_pointer(&project->outputs, g_ptr_array_unref);
	project->outputs = recipe_render(&render, error);
	if (project->outputs && is_first)
		variant_warn_mistyped(project->outputs, render.variant_overrides);
	return project->outputs != NULL;
}

bool project_record_pins(struct project *project, GError **error)
{
	if (!project->versions)
		return true;
	str_replace(&project->versions_copy,
		    path_join(project->options->output_dir, VERSIONS_FILE_NAME));

	g_autofree char *copy = path_resolve(project->versions_copy);
	g_autofree char *original = path_resolve(project->versions->text->path);

	if (!str_equal(copy, original))
		return versions_file_save_copy(project->versions, project->versions_copy, error);
	fail(error, ERR_INVALID, "tonight's pins would overwrite %s",
	     project->versions->text->path);
	return fail_hint(error, "choose another --output-dir");
}

/* Other runs' output directories, so that a package does not depend on what was built before. */
static void add_output_dirs_in(GPtrArray *folders, const char *parent)
{
	g_autoptr(GPtrArray) names = fs_list(parent, NULL);

	for (guint i = 0; names && i < names->len; i++) {
		g_autofree char *folder = path_join(parent, names->pdata[i]);
		g_autofree char *lock = path_join(folder, OUTPUT_DIR_LOCK);

		if (fs_exists(lock))
			g_ptr_array_add(folders, path_resolve(folder));
	}
}

static const char *const *ignored_folders(struct project *project)
{
	if (!project->ignored) {
		const struct build_options *options = project->options;
		g_autofree char *cache = settings_cache_dir(NULL);
		g_autofree char *root = workspace_root(options->build_root);
		const char *folders[] = { options->output_dir, project->destination, cache, root,
					  project->versions ? project->versions->nightly.channel
							    : NULL };

		project->ignored = strings_new();
		for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
			if (folders[i])
				g_ptr_array_add(project->ignored, path_resolve(folders[i]));
		g_autofree char *parent = g_path_get_dirname(project->ignored->pdata[0]);

		add_output_dirs_in(project->ignored, ".");
		add_output_dirs_in(project->ignored, parent);
	}
	return strings_vector(project->ignored);
}

const struct text_map *project_recipe_files(struct project *project, const struct output *output,
					    GError **error)
{
	struct text_map *files = g_hash_table_lookup(project->folder_files, output->recipe_dir);

	if (!files &&
	    (files = recipe_folder_scan(output->recipe_dir, ignored_folders(project), error)))
		g_hash_table_insert(project->folder_files, g_strdup(output->recipe_dir), files);
	return files;
}

bool project_recipe_was_edited(const struct project *project, const struct output *output)
{
	g_autofree char *path = recipe_folder_changed_file(
		output->recipe_dir, g_hash_table_lookup(project->folder_files, output->recipe_dir),
		project->opened_at);

	if (path)
		report_warning("%s was changed during this run, so the step cannot be reused",
			       path);
	return path != NULL;
}

const char *project_series(const struct project *project)
{
	const struct versions_file *versions = project->versions;

	if (project->options->series)
		return project->options->series;
	if (versions && versions->nightly.series)
		return versions->nightly.series;
	if (versions && versions->pins->len)
		return ((const struct pin *)versions->pins->pdata[0])->name;
	return project->outputs->len
		       ? ((const struct output *)project->outputs->pdata[0])->recipe_name
		       : NULL;
}

const char *project_platform(const struct project *project)
{
	const char *chosen = project->options->render.target_platform;

	return chosen && !str_equal(chosen, "noarch") ? chosen : project->options->machine;
}

struct build_options project_options_now(const struct project *project,
					 const struct build_options *given)
{
	struct build_options options = *given;

	options.build_number = (int)project->build_number;
	options.versions = project->versions_copy ?: given->versions;
	return options;
}

GPtrArray *project_sources(struct project *project, const struct output *output, GError **error)
{
	struct source_owner recipe = { output->recipe_name, output->recipe_path,
				       output->recipe_dir };

	if (!project->resolver)
		project->resolver =
			source_resolver_new(project->versions, ignored_folders(project));
	return sources_resolve(project->resolver, output->recipe->sources, &recipe, error);
}
