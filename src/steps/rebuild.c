#include "steps/rebuild.h"

#include "base/archive/extract.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "conda/foreign_provenance.h"
#include "conda/provenance.h"
#include "recipe/render.h"
#include "recipe/saved_output.h"
#include "steps/build.h"
#include "steps/listed_patches.h"
#include "steps/metadata.h"
#include "steps/workspace.h"
#include "upstream/git/checkout.h"
#include "upstream/git/repo.h"
#include "upstream/git/work_tree.h"

/* The folder, in the project around us, of the recipe that the package has a copy of. */
static char *find_recipe_folder(const struct output *output)
{
	g_autofree char *wanted = fs_read(output->recipe_path, JSON_MAX_BYTES, NULL, NULL);
	g_autoptr(GPtrArray) recipes = recipe_find_all("recipes", NULL) ?: strings_new();

	strings_add_all(recipes, STRV(RECIPE_FILE_NAMES));
	for (guint i = 0; wanted && i < recipes->len; i++) {
		g_autofree char *text = fs_read(recipes->pdata[i], JSON_MAX_BYTES, NULL, NULL);

		if (str_equal(text, wanted))
			return g_path_get_dirname(recipes->pdata[i]);
	}
	return NULL;
}

/* The clean commit that the package records for this repository, or NULL. */
static const char *recorded_commit(const struct provenance *provenance, struct repo *repo)
{
	for (guint i = 0; i < provenance->sources->len; i++) {
		const struct provenance_source *recorded = provenance->sources->pdata[i];

		if (!recorded->via && repo_need_commit(repo, recorded->commit, NULL))
			return recorded->dirty ? NULL : recorded->commit;
	}
	return NULL;
}

struct rebuild_origin {
	const char *recipe_folder; /* as the user named it; NULL looks in the working directory */
	const struct provenance *provenance; /* the package's */
	const char *package;                 /* the folder in which it is extracted */
	const char *scratch;                 /* takes checkouts, and outlives the rebuild */
};

/* A path in a work tree that has moved on is taken from a checkout of the recorded commit. */
static bool rewind_path(char **address, const struct rebuild_origin *origin, GError **error)
{
	g_autofree char *path = **address == '/' ? path_resolve(*address) : NULL;
	g_autoptr(WorkTree) tree =
		path && fs_is_dir(path) ? work_tree_inspect(path, NULL, NULL) : NULL;
	g_autoptr(Repo) own = tree ? repo_open_in_place(tree->root, NULL) : NULL;
	const char *commit = own ? recorded_commit(origin->provenance, own) : NULL;

	if (!commit || (str_equal(commit, tree->commit) && !tree->dirty))
		return true;
	g_autofree char *checkout = path_join(origin->scratch, commit);
	g_autoptr(Repo) mirror = repo_open(tree->root, error);

	report_info("taking %s as it was at " SHORT_COMMIT, path, commit);
	str_replace(address, path_join(checkout, path_within(path, tree->root)));
	return mirror &&
	       (fs_exists(checkout) || (repo_need_commit(mirror, commit, error) &&
					repo_checkout(mirror, commit, checkout, false, error)));
}

/* Where a source that is relative to the original recipe is now; any other stays as it is. */
static char *absolute_address(const struct source_spec *source, const struct output *output,
			      const struct rebuild_origin *origin, GError **error)
{
	const char *written = source->address ?: "";

	/* The package's copy of the recipe's folder holds a path that is within it. */
	if (!repo_url_is_relative(written) ||
	    (!origin->recipe_folder && source->kind == SOURCE_PATH && path_is_contained(written)))
		return g_strdup(written);
	g_autofree char *folder = g_strdup(origin->recipe_folder) ?: find_recipe_folder(output);

	if (!folder) {
		fail(error, ERR_INVALID, "the source %s is relative to a recipe that is not here",
		     written);
		return or_null(fail_hint(error, "name the recipe's folder with -r"));
	}
	g_autofree char *absolute = path_resolve(folder);

	return g_canonicalize_filename(written, absolute);
}

/* Changes the sources of a recipe that no other output shares. `finalized` is their record. */
static bool rebuild_fix_sources(const struct output *output, const json_t *finalized,
				const struct rebuild_origin *origin, GError **error)
{
	GPtrArray *sources = output->recipe->sources;

	for (guint i = 0; i < sources->len; i++) {
		struct source_spec *source = sources->pdata[i];

		if (source->kind == SOURCE_URL)
			continue;
		g_autofree char *address = absolute_address(source, output, origin, error);

		/* A branch or tag may have moved since. */
		const char *commit = json_get_text(json_array_get(finalized, i), "rev");

		if (!address ||
		    (source->kind == SOURCE_PATH && !rewind_path(&address, origin, error)))
			return false;
		g_autoptr(SourceSpec) moved = source_spec_moved(source, address, commit);
		g_autoptr(WorkTree) tree =
			commit || *address != '/' ? NULL : work_tree_find(address, NULL);

		sources->pdata[i] = listed_patches_restore(moved, tree ? tree->commit : commit,
							   origin->provenance, origin->package);
		source_spec_unref(source);
	}
	return true;
}

static enum walk_action note_entry(const struct walk_entry *entry, void *files, GError **error)
{
	if (S_ISDIR(entry->info.st_mode))
		return WALK_CONTINUE;
	g_autofree char *content = S_ISLNK(entry->info.st_mode)
					   ? g_file_read_link(entry->path, error)
					   : hash_file(HASH_SHA256, entry->path, error);

	if (!content)
		return WALK_FAIL;
	json_object_set_new_nocheck(files, entry->relative,
				    json_pack("[o i]", json_text(content),
					      (int)(entry->info.st_mode & (S_IFMT | S_IXUSR))));
	return WALK_CONTINUE;
}

static void add_difference(json_t *differences, const char *path, const char *change)
{
	json_array_append_new(differences,
			      json_pack("{so ss}", "path", json_text(path), "change", change));
}

/* [{"path", "change"}], where a change is "changed", "added" or "removed". Times do not count. */
static json_t *trees_compare(const char *before, const char *after, GError **error)
{
	g_autoptr(json_t) old_files = json_object();
	g_autoptr(json_t) new_files = json_object();
	const char *path;
	json_t *state;

	if (!fs_walk(before, note_entry, old_files, error) ||
	    !fs_walk(after, note_entry, new_files, error))
		return NULL;
	json_t *differences = json_array();

	json_object_foreach(old_files, path, state)
		if (!json_equal(state, json_object_get(new_files, path)))
			add_difference(differences, path,
				       json_object_get(new_files, path) ? "changed" : "removed");
	json_object_foreach(new_files, path, state)
		if (!json_object_get(old_files, path))
			add_difference(differences, path, "added");
	return differences;
}

struct original {
	char *folder;        /* where it is extracted */
	char *recipe;        /* its file there */
	bool recipe_is_copy; /* the package has it under another name */
	struct package_info *info;
	struct package_record *index;
	struct provenance *provenance;
	json_t *record, *rendered;
};

static void original_clear(struct original *original)
{
	g_free(original->folder);
	g_free(original->recipe);
	g_clear_pointer(&original->info, package_info_free);
	package_record_unref(original->index);
	json_decref(original->record);
	json_decref(original->rendered);
	provenance_free(original->provenance);
}

static bool fail_unrecorded(const struct package_info *info, const char *package, GError **error)
{
	if (package_info_text(info, PROVENANCE_FILE, NULL) &&
	    !package_info_text(info, RENDERED_RECIPE, NULL)) {
		fail(error, ERR_INVALID,
		     "%s was built with --no-include-recipe or `include_recipe: false`, so it has "
		     "no recipe to build again",
		     package);
		return fail_hint(error, "build the project's recipe at its commits with `pkgtool "
					"build --match PACKAGE`");
	}
	fail(error, ERR_INVALID, "%s has no record of a pkgtool build", package);
	return fail_hint(error,
			 "rebuild it with the tool that made it; a tie has nothing to rebuild");
}

/* A template gets its name back, by which a script may read it. */
static bool find_recipe(struct original *original, GError **error)
{
	g_autofree char *folder = path_join(original->folder, "info/recipe");
	g_autofree char *template = path_join(folder, STORED_TEMPLATE);
	g_autofree char *own = path_join(folder, META_FILE_NAME);

	original->recipe_is_copy = fs_is_file(template) && !fs_exists(own);
	original->recipe =
		original->recipe_is_copy ? g_steal_pointer(&own) : path_join(folder, STORED_RECIPE);
	return !original->recipe_is_copy || fs_copy_file(template, original->recipe, error);
}

static bool original_read(struct original *original, const char *package, GError **error)
{
	size_t size;

	if (!extract_package(package, original->folder, error) ||
	    !(original->info = package_info_read(package, NULL, error)) ||
	    !(original->index = package_info_index(original->info, error)))
		return false;
	const char *rendered = package_info_text(original->info, RENDERED_RECIPE, &size);

	if (!rendered || !package_info_text(original->info, BUILD_RECORD_FILE, NULL))
		return fail_unrecorded(original->info, package, error);
	original->record = package_info_json(original->info, BUILD_RECORD_FILE, error);
	if (!original->record ||
	    !json_check_format(original->record, BUILD_RECORD_FORMAT, package, error))
		return false;
	const char *workspace = json_get_text(original->record, "workspace");

	if (!path_is_contained(workspace) || strchr(workspace, '/') || *workspace == '.')
		return fail(error, ERR_INVALID, "%s is damaged: it names no build folder", package);
	original->rendered = yaml_parse_json(rendered, size, RENDERED_RECIPE, error);
	return original->rendered && find_recipe(original, error) &&
	       (original->provenance = provenance_from_info(original->info, error));
}

static struct output *restore_output(GPtrArray *outputs, const struct original *original,
				     const json_t *saved, GError **error)
{
	const struct output *staging = outputs->len ? outputs->pdata[0] : NULL;
	struct output *output =
		output_restore(json_object_get(saved, "output"), original->recipe, staging, error);

	if (!output)
		return NULL;
	output->index = outputs->len;
	if (staging && !output->edges->len)
		g_array_append_vals(output->edges, &(struct output_edge){ staging, EDGE_STAGING },
				    1);
	g_ptr_array_add(outputs, output);
	return output;
}

static GPtrArray *restore_outputs(const struct original *original, const char *recipe_folder,
				  GError **error)
{
	g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)output_free);
	const json_t *staging = json_object_get(original->record, "stage");
	g_autofree char *checkouts = g_strconcat(original->folder, "-sources", NULL);
	struct rebuild_origin origin = { recipe_folder, original->provenance, original->folder,
					 checkouts };

	if ((staging && !restore_output(outputs, original, staging, error)) ||
	    !restore_output(outputs, original, original->record, error))
		return NULL;
	for (guint i = 0; i < outputs->len; i++) {
		const char *key =
			staging && i == 0 ? "finalized_cache_sources" : "finalized_sources";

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

		state->setup.recorded_dependencies = json_object_get(original->rendered, key);
		state->setup.timestamp = original->index->timestamp / 1000;
		str_replace(&state->setup.workspace_name,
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
	g_autoptr(Build) build = build_open(project, &options, error);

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

	if (!identical && (!original->recipe_is_copy || fs_remove(original->recipe, error)) &&
	    extract_package(rebuilt, rebuilt_folder, error))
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
