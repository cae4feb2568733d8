#include "steps/rebuild.h"

#include "base/archive/extract.h"
#include "base/hash.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "conda/provenance.h"
#include "steps/build.h"
#include "steps/metadata.h"
#include "steps/rebuild_sources.h"
#include "steps/tree_compare.h"
#include "steps/workspace.h"

#define RENDERED_RECIPE "recipe/rendered_recipe.yaml"

struct original {
	char *folder; /* where it is extracted */
	struct package_info *info;
	json_t *index, *record, *rendered, *provenance;
};

static void original_clear(struct original *original)
{
	g_free(original->folder);
	g_clear_pointer(&original->info, package_info_free);
	json_decref(original->index);
	json_decref(original->record);
	json_decref(original->rendered);
	json_decref(original->provenance);
}

static bool original_read(struct original *original, const char *package, GError **error)
{
	size_t size;

	if (!extract_package(package, original->folder, error) ||
	    !(original->info = package_info_read(package, NULL, error)) ||
	    !(original->index = package_info_index(original->info, error)))
		return false;
	const char *rendered = package_info_text(original->info, RENDERED_RECIPE, &size);

	if (!rendered || !package_info_text(original->info, BUILD_RECORD_FILE, NULL)) {
		fail(error, ERR_INVALID, "%s has no record of a pkgtool build", package);
		return fail_hint(
			error,
			"rebuild it with the tool that made it; a tie has nothing to rebuild");
	}
	original->record = package_info_json(original->info, BUILD_RECORD_FILE, error);
	if (!original->record ||
	    !json_check_format(original->record, BUILD_RECORD_FORMAT, package, error))
		return false;
	const char *workspace = json_get_text(original->record, "workspace");

	if (!path_is_contained(workspace) || strchr(workspace, '/') || *workspace == '.')
		return fail(error, ERR_INVALID, "%s is damaged: it names no build folder", package);
	original->rendered = yaml_parse_json(rendered, size, RENDERED_RECIPE, error);
	return original->rendered &&
	       (original->provenance = provenance_from_info(original->info, error));
}

static struct output *restore_output(GPtrArray *outputs, const struct original *original,
				     const json_t *saved, GError **error)
{
	g_autofree char *recipe = path_join(original->folder, "info/recipe/recipe.yaml");
	const struct output *stage = outputs->len ? outputs->pdata[0] : NULL;
	struct output *output =
		output_restore(json_object_get(saved, "output"), recipe, stage, error);

	if (!output)
		return NULL;
	output->index = outputs->len;
	if (stage && !output->edges->len)
		g_array_append_vals(output->edges, &(struct output_edge){ stage, EDGE_STAGING }, 1);
	g_ptr_array_add(outputs, output);
	return output;
}

static GPtrArray *restore_outputs(const struct original *original, const char *recipe_folder,
				  GError **error)
{
	g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)output_free);
	const json_t *stage = json_object_get(original->record, "stage");
	g_autofree char *checkouts = g_strconcat(original->folder, "-sources", NULL);
	struct rebuild_origin origin = { recipe_folder, original->provenance, checkouts };

	if ((stage && !restore_output(outputs, original, stage, error)) ||
	    !restore_output(outputs, original, original->record, error))
		return NULL;
	for (guint i = 0; i < outputs->len; i++) {
		const char *key = stage && i == 0 ? "finalized_cache_sources" : "finalized_sources";

		if (!rebuild_fix_sources(outputs->pdata[i],
					 json_object_get(original->rendered, key), &origin, error))
			return NULL;
	}
	return g_steal_pointer(&outputs);
}

static void replay_inputs(struct build *build, const struct original *original)
{
	build->original = original->info;
	for (guint i = 0; i < build->plan->steps->len; i++) {
		struct step_state *state = &build->states[i];
		const char *key = state->output->is_staging ? "finalized_cache_dependencies"
							    : "finalized_dependencies";

		state->recorded_dependencies = json_object_get(original->rendered, key);
		state->timestamp = json_get_int(original->index, "timestamp") / 1000;
		str_replace(&state->workspace_name,
			    g_strdup(json_get_text(original->record, "workspace")));
		/* The original passed its checks beside its siblings, which are not here. */
		plan_step(build->plan, i)->lacks_run_needs = true;
	}
}

/* The package's own channel holds the siblings that it was built with. */
static GPtrArray *channels_with_its_own(const struct rebuild_request *request)
{
	g_autofree char *package = path_resolve(request->package);
	g_autofree char *subdir = g_path_get_dirname(package);
	g_autofree char *channel = g_path_get_dirname(subdir);
	g_autofree char *index = path_join(channel, "noarch/repodata.json");
	GPtrArray *channels = strings_new();

	if (fs_exists(index))
		strings_add(channels, channel);
	for (const char *const *given = request->options.channels; given && *given; given++)
		strings_add(channels, *given);
	return channels;
}

/* Returns the new package's path. */
static char *build_again(const struct rebuild_request *request, const struct original *original,
			 const char *output_dir, GError **error)
{
	g_autoptr(GPtrArray) channels = channels_with_its_own(request);
	GPtrArray *outputs = restore_outputs(original, request->recipe_folder, error);
	struct build_options options = request->options;

	if (!outputs)
		return NULL;
	options.output_dir = output_dir;
	options.channels = strings_vector(channels);
	options.level = (int)json_get_int(original->record, "compression_level");
	options.no_cache = options.skip_tests = true;
	g_autoptr(Project) project = project_of_outputs(&options, outputs);
	g_autoptr(Build) build = build_open(project, error);

	if (!build)
		return NULL;
	replay_inputs(build, original);
	g_autoptr(Set) set = build_run(build, error);

	if (!set)
		return NULL;
	if (!set->packages->len)
		return or_null(
			fail(error, ERR_FAILED, "%s could not be built again", request->package));
	return path_join(output_dir, ((const struct set_package *)set->packages->pdata[0])->path);
}

static json_t *rebuild_in(const struct rebuild_request *request, struct original *original,
			  const char *scratch, GError **error)
{
	g_autofree char *output_dir = path_join(scratch, "output");
	g_autofree char *rebuilt_folder = path_join(scratch, "rebuilt");

	if (!original_read(original, request->package, error))
		return NULL;
	g_autofree char *rebuilt = build_again(request, original, output_dir, error);
	g_autofree char *before = rebuilt ? hash_file(HASH_SHA256, request->package, error) : NULL;
	g_autofree char *after = before ? hash_file(HASH_SHA256, rebuilt, error) : NULL;

	if (!after)
		return NULL;
	if (request->options.output_dir) {
		g_autofree char *kept =
			path_join(request->options.output_dir, strrchr(rebuilt, '/') + 1);

		if (!atomic_copy(rebuilt, kept, ATOMIC_NO_REPLACE, error))
			return NULL;
	}
	bool identical = str_equal(before, after);
	json_t *differences = identical ? json_array() : NULL;

	if (!identical && extract_package(rebuilt, rebuilt_folder, error))
		differences = trees_compare(original->folder, rebuilt_folder, error);
	return differences ? json_pack("{sb ss ss so}", "identical", identical, "sha256", before,
				       "rebuilt_sha256", after, "differences", differences)
			   : NULL;
}

json_t *rebuild_package(const struct rebuild_request *request, GError **error)
{
	g_autofree char *root = workspace_root(request->options.build_root);
	g_autoptr(TempDir) scratch =
		workspace_prepare_root(root, error) ? temp_dir_new(root, error) : NULL;

	if (!scratch)
		return NULL;
	struct original original = { .folder = path_join(scratch, "original") };
	json_t *verdict = rebuild_in(request, &original, scratch, error);

	original_clear(&original);
	return verdict;
}
