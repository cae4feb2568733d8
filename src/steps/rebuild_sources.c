#include "steps/rebuild_sources.h"

#include "base/fs.h"
#include "base/json.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/provenance.h"
#include "recipe/render.h"
#include "upstream/git/checkout.h"
#include "upstream/git/work_tree.h"

/* The folder, in the project around us, of the recipe that the package has a copy of. */
static char *find_recipe_folder(const struct output *output)
{
	g_autofree char *wanted = fs_read(output->recipe_path, JSON_MAX_BYTES, NULL, NULL);
	g_autoptr(GPtrArray) recipes = recipe_find_all("recipes", NULL) ?: strings_new();

	strings_add(recipes, "recipe.yaml");
	for (guint i = 0; wanted && i < recipes->len; i++) {
		g_autofree char *text = fs_read(recipes->pdata[i], JSON_MAX_BYTES, NULL, NULL);

		if (str_equal(text, wanted))
			return g_path_get_dirname(recipes->pdata[i]);
	}
	return NULL;
}

static bool make_absolute(json_t *source, const char *key, const struct output *output,
			  const struct rebuild_origin *origin, GError **error)
{
	const char *written = json_get_text(source, key);

	if (!written || !repo_url_is_relative(written))
		return true;
	/* The package's copy of the recipe's folder holds such a source. */
	if (!origin->recipe_folder && str_equal(key, "path") && path_is_contained(written))
		return true;
	g_autofree char *folder = g_strdup(origin->recipe_folder) ?: find_recipe_folder(output);

	if (!folder) {
		fail(error, ERR_INVALID, "the source %s is relative to a recipe that is not here",
		     written);
		return fail_hint(error, "name the recipe's folder with -r");
	}
	g_autofree char *absolute = path_resolve(folder);
	g_autofree char *path = g_canonicalize_filename(written, absolute);

	json_set_text(source, key, path);
	return true;
}

/* The clean commit that the package records for this repository, or NULL. */
static const char *recorded_commit(const json_t *provenance, struct repo *repo)
{
	struct provenance_source recorded;

	for (size_t i = 0; provenance_source_at(provenance, i, &recorded); i++)
		if (!recorded.via && repo_need_commit(repo, recorded.commit, NULL))
			return recorded.dirty ? NULL : recorded.commit;
	return NULL;
}

/* A path in a work tree that has moved on is taken from a checkout of the recorded commit. */
static bool rewind_path(json_t *source, const struct rebuild_origin *origin, GError **error)
{
	const char *written = json_get_text(source, "path");
	g_autofree char *path = written && *written == '/' ? path_resolve(written) : NULL;
	g_autoptr(WorkTree) tree =
		path && fs_is_dir(path) ? work_tree_inspect(path, NULL, NULL) : NULL;
	g_autoptr(Repo) own = tree ? repo_open_in_place(tree->root, NULL) : NULL;
	const char *commit = own ? recorded_commit(origin->provenance, own) : NULL;

	if (!commit || (str_equal(commit, tree->commit) && !tree->dirty))
		return true;
	g_autofree char *checkout = path_join(origin->scratch, commit);
	g_autofree char *rewound = path_join(checkout, path_within(path, tree->root));
	g_autoptr(Repo) mirror = repo_open(tree->root, error);

	report_info("taking %s as it was at " SHORT_COMMIT, path, commit);
	json_set_text(source, "path", rewound);
	return mirror &&
	       (fs_exists(checkout) || (repo_need_commit(mirror, commit, error) &&
					repo_checkout(mirror, commit, checkout, false, error)));
}

bool rebuild_fix_sources(const struct output *output, const json_t *finalized,
			 const struct rebuild_origin *origin, GError **error)
{
	const json_t *sources = output_get(output, "source");

	for (size_t i = 0; i < json_array_size(sources); i++) {
		json_t *source = json_array_get(sources, i);

		/* A branch or tag may have moved since. */
		if (json_object_get(source, "git"))
			json_set_text(source, "rev",
				      json_get_text(json_array_get(finalized, i), "rev"));
		if (!make_absolute(source, "git", output, origin, error) ||
		    !make_absolute(source, "path", output, origin, error) ||
		    !rewind_path(source, origin, error))
			return false;
	}
	return true;
}
