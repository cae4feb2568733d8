#include "steps/project.h"

#include "base/fs.h"
#include "base/str.h"
#include "recipe/optional_if.h"
#include "recipe/output/output.h"
#include "recipe/output/variant.h"
#include "recipe/render.h"
#include "steps/git_answers.h"
#include "steps/match.h"
#include "steps/patched_pins.h"
#include "steps/pin_variants.h"
#include "steps/project_platforms.h"
#include "steps/project_recipes.h"
#include "steps/project_root.h"
#include "steps/project_tree.h"
#include "steps/recipe_roles.h"
#include "steps/source_answers.h"
#include "upstream/pins/env_section.h"
#include "upstream/source/own_checkout.h"

static bool load_nearest_versions(struct project *project, const char *start, GError **error)
{
	g_autofree char *path = versions_file_find(project->options->versions, start);

	if (!path)
		return true;
	g_clear_pointer(&project->versions, versions_file_free);
	project->versions = versions_file_load(path, error);
	return project->versions != NULL;
}

char *project_recipe_dir(const char *recipe)
{
	return fs_is_dir(recipe) ? g_strdup(recipe) : g_path_get_dirname(recipe);
}

/* A recipe that has no pins of its own above it takes those of the working directory. */
static bool load_versions(struct project *project, GError **error)
{
	g_autofree char *start = project_recipe_dir(project->recipes->pdata[0]);

	if (!load_nearest_versions(project, start, error))
		return false;
	if (project->versions && (project->versions->pins->len ||
				  project->versions->nightly.channel || project->versions->env))
		return true;
	return load_nearest_versions(project, NULL, error);
}

static GHashTable *table_of(GDestroyNotify free_value)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

/* Where none was chosen, a conda_build_config.yaml may have named the platforms. */
static void platforms_take_from_outputs(struct project *project)
{
	for (guint i = 0; i < project->outputs->len; i++)
		sorted_strings_add_unique(
			project->platforms,
			((const struct output *)project->outputs->pdata[i])->host_platform);
	if (!project->platforms->len)
		strings_add(project->platforms, project->options->machine);
	g_ptr_array_unref(project->targets);
	project->targets = strings_copy(project->platforms);
}

struct project *project_of_outputs(const struct build_options *options, GPtrArray *outputs)
{
	struct project *project = g_new(struct project, 1);

	*project = (struct project){ .options = options,
				     .build_number = options->build_number,
				     .wheel_number = options->wheel_number,
				     .recipes = strings_new(),
				     .platforms = strings_new(),
				     .targets = strings_new(),
				     .git_answers = text_map_new(),
				     .outputs = outputs,
				     .warned = table_of(NULL),
				     .folders = table_of((GDestroyNotify)recipe_folder_free),
				     .trees = table_of((GDestroyNotify)project_tree_free) };
	if (outputs)
		platforms_take_from_outputs(project);
	return project;
}

struct project *project_open(const struct build_options *options, GError **error)
{
	g_autoptr(Project) project = project_of_outputs(options, NULL);

	if (!project_recipes_find(options, project->recipes, &project->versions, error) ||
	    (!project->versions && !load_versions(project, error)) ||
	    !project_platforms_choose(options, project->versions, project->platforms,
				      project->targets, error))
		return NULL;
	project->has_chosen_platforms = project->platforms->len > 0;
	env_section_warn(project->versions);
	return g_steal_pointer(&project);
}

static void forget_sources(struct project *project)
{
	g_clear_pointer(&project->source_answers, source_answers_free);
	g_clear_pointer(&project->resolver, source_resolver_free);
}

void project_free(struct project *project)
{
	if (!project)
		return;
	forget_sources(project);
	g_clear_pointer(&project->outputs, g_ptr_array_unref);
	g_clear_pointer(&project->versions, versions_file_free);
	g_clear_pointer(&project->ignored, g_ptr_array_unref);
	g_clear_pointer(&project->overrides, g_ptr_array_unref);
	g_clear_pointer(&project->repeated, g_ptr_array_unref);
	g_clear_pointer(&project->matched, g_ptr_array_unref);
	g_ptr_array_unref(project->recipes);
	g_ptr_array_unref(project->platforms);
	g_ptr_array_unref(project->targets);
	g_hash_table_unref(project->folders);
	g_hash_table_unref(project->trees);
	g_hash_table_unref(project->warned);
	g_clear_pointer(&project->roles, g_hash_table_unref);
	text_map_free(project->pinned);
	project_env_clear(&project->env);
	text_map_free(project->git_answers);
	g_free(project->versions_copy);
	g_free(project->matched_channel);
	g_free(project);
}

static bool complete_pins(struct project *project, enum pins_purpose purpose, GError **error)
{
	if (project->options->match)
		return match_set_pins(project->versions, project->options,
				      &project->matched_channel, &project->matched, error);
	return !project->versions || pins_complete(project->versions, purpose, error);
}

static const char *const *ignored_folders(struct project *project)
{
	if (!project->ignored)
		project->ignored = own_paths_find(project->options, project->destination,
						  project->summary, project->versions);
	return strings_vector(project->ignored);
}

static struct source_resolver *resolver_of(struct project *project)
{
	if (!project->resolver)
		project->resolver =
			source_resolver_new(project->versions, ignored_folders(project));
	return project->resolver;
}

static struct source_answers *answers_of(struct project *project)
{
	if (!project->source_answers)
		project->source_answers = source_answers_new(resolver_of(project));
	return project->source_answers;
}

static struct text_map *describe_sources(void *project, const GPtrArray *specs,
					 const char *recipe_path, GError **error)
{
	return source_answers_describe(answers_of(project), specs, recipe_path, error);
}

static char *read_sources(void *project, const GPtrArray *specs, const char *recipe_path,
			  const char *path, GError **error)
{
	return source_answers_read(answers_of(project), specs, recipe_path, path, error);
}

struct render_options project_render_options(const struct project *project, int64_t number)
{
	struct render_options render = project->options->render;

	render.recipes = strings_vector(project->recipes);
	render.target_platforms =
		project->has_chosen_platforms ? strings_vector(project->targets) : NULL;
	render.machine = project->options->machine;
	render.variant_values = project->pinned;
	render.env = project->env.of_recipes;
	render.variant_overrides = strings_vector(project->overrides);
	render.override_build_number = number != NO_BUILD_NUMBER;
	render.build_number = number;
	render.warned = project->warned;
	render.ask_git = git_answer;
	render.git_data = project->git_answers;
	/* What the probe changes is only remembered answers. */
	render.probe =
		(struct source_probe){ describe_sources, read_sources, (struct project *)project };
	return render;
}

GPtrArray *project_render_again(const struct project *project, int64_t number, bool as_native,
				GError **error)
{
	struct render_options render = project_render_options(project, number);

	render.is_native = as_native;
	GPtrArray *outputs = recipe_render(&render, error);

	if (project->source_answers)
		source_answers_tidy(project->source_answers);
	return outputs;
}

static bool choose_pins(struct project *project, enum pins_purpose purpose, GError **error)
{
	g_autofree char *folder = project_recipe_dir(project->recipes->pdata[0]);

	return complete_pins(project, purpose, error) &&
	       (project->overrides = pin_variants_apply(project->versions, project->options,
							purpose, folder, error));
}

static bool render_outputs(struct project *project, GError **error)
{
	g_clear_pointer(&project->pinned, text_map_free);
	project->pinned = pins_variant_values(project->versions);
	g_clear_pointer(&project->outputs, g_ptr_array_unref);
	if (!project_env_fill(&project->env, project->versions, project->pinned, project->overrides,
			      project->options, error))
		return false;
	project->outputs = project_render_again(project, project->build_number, false, error);
	if (!project->outputs)
		return false;
	project_env_find_late(&project->env, project->versions, project->outputs);
	if (!project->has_chosen_platforms)
		platforms_take_from_outputs(project);
	return project_platforms_check_only(project->options->only_platform, project->targets,
					    error);
}

/* A pin that moves changes the outputs, and perhaps with them the pins that are `from` it. */
static bool follow_patches(struct project *project, enum pins_purpose purpose, GError **error)
{
	bool moved;

	while (patched_pins_follow(project->versions, resolver_of(project), project->outputs,
				   project->options->build_root, &moved, error)) {
		if (!moved)
			return true;
		forget_sources(project);
		if (!pins_complete(project->versions, purpose, error) ||
		    !render_outputs(project, error))
			return false;
	}
	return false;
}

/* Another command takes a checkout's HEAD again, unless it is given the commit of its pin. */
static void repeat_checkout_pins(struct project *project, const struct output *output)
{
	for (guint i = 0; i < output->recipe->sources->len; i++) {
		const struct pin *pin = own_checkout_pin(
			project->versions, output->recipe->sources->pdata[i], output->recipe_dir);

		if (!pin || !pin->updated || pin->given)
			continue;
		g_autofree char *key = pin_variant_key(pin, "_commit");
		g_autofree char *override = g_strjoin("=", key, pin->commit, NULL);

		strings_add_unique(project->repeated, override);
	}
}

bool project_render(struct project *project, enum pins_purpose purpose, GError **error)
{
	enum pins_purpose completion = project->options->match ? PINS_TO_MATCH : purpose;

	if (project->overrides)
		return render_outputs(project, error);
	if (!choose_pins(project, completion, error) || !render_outputs(project, error))
		return false;
	project->repeated = pin_variants_resolved(project->versions, project->options);
	for (guint i = 0; i < project->outputs->len; i++)
		repeat_checkout_pins(project, project->outputs->pdata[i]);
	variant_warn_mistyped(project->outputs, strings_vector(project->overrides));
	optional_if_warn_of_unknown_names(project->outputs);
	project_recipes_check_optional(project->options, project->versions, project->outputs);
	return !project->versions || purpose == PINS_TO_RENDER ||
	       follow_patches(project, completion, error);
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

static struct project_tree *tree_around(struct project *project, const char *recipe_dir)
{
	g_autofree char *root = project_root(recipe_dir);

	if (!project->roles)
		project->roles = recipe_roles(project->outputs, project->options);
	if (!g_hash_table_contains(project->trees, root))
		g_hash_table_insert(project->trees, g_strdup(root),
				    project_tree_new(root, project->ignored, project->roles));
	return g_hash_table_lookup(project->trees, root);
}

const struct recipe_folder *project_recipe_folder(struct project *project,
						  const struct output *output, GError **error)
{
	struct recipe_folder *folder = g_hash_table_lookup(project->folders, output->recipe_dir);

	if (!folder &&
	    (folder = recipe_folder_scan(output->recipe_dir, ignored_folders(project), error))) {
		folder->tree = tree_around(project, output->recipe_dir);
		g_hash_table_insert(project->folders, g_strdup(output->recipe_dir), folder);
	}
	return folder;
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
	return project->outputs && project->outputs->len
		       ? ((const struct output *)project->outputs->pdata[0])->recipe_name
		       : NULL;
}

bool project_has_foreign_target(const struct project *project)
{
	return project->targets->len > strings_contain(project->targets, project->options->machine);
}

struct build_options project_options_now(const struct project *project,
					 const struct build_options *given)
{
	struct build_options options = *given;

	options.build_number = (int)project->build_number;
	options.wheel_number = (int)project->wheel_number;
	options.versions = project->versions_copy ?: given->versions;
	if (project->repeated && project->repeated->len)
		options.render.variant_overrides = strings_vector(project->repeated);
	return options;
}

GPtrArray *project_sources(struct project *project, const struct output *output, GError **error)
{
	struct source_owner recipe = { output->recipe_name, output->recipe_path,
				       output->recipe_dir };

	return sources_resolve(resolver_of(project), output->recipe->sources, &recipe, error);
}
