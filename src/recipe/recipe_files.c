#include "recipe/recipe_files.h"

#include "base/fs.h"
#include "base/str.h"

#define START_HINT "name a recipe with -r, or write one with `pkgtool init`"

static char *file_in(const char *folder)
{
	for (const char *const *name = STRV(RECIPE_FILE_NAMES); *name; name++) {
		g_autofree char *file = path_join(folder, *name);

		if (fs_exists(file))
			return g_steal_pointer(&file);
	}
	return NULL;
}

char *recipe_file_find(const char *path, GError **error)
{
	bool is_folder = fs_is_dir(path);
	g_autofree char *file = is_folder ? file_in(path) : g_strdup(path);

	if (file && fs_exists(file))
		return g_steal_pointer(&file);
	if (is_folder)
		fail(error, ERR_INVALID,
		     "there is no recipe at %s/" RECIPE_FILE_NAME ", and no " META_FILE_NAME, path);
	else
		fail(error, ERR_INVALID, "there is no recipe at %s", path);
	return or_null(fail_hint(error, START_HINT));
}

bool recipe_file_is_meta(const char *file)
{
	g_autofree char *name = g_path_get_basename(file);

	return str_equal(name, META_FILE_NAME) || str_equal(name, META_FILE_NAME ".template");
}

static void add_recipe_of(GPtrArray *recipes, const char *folder)
{
	char *file = file_in(folder);

	if (file)
		g_ptr_array_add(recipes, file);
}

/* A folder with a recipe may hold more below it. Hidden ones, and output folders, are not read. */
static enum walk_action note_recipe(const struct walk_entry *entry, void *recipes,
				    GError **error G_GNUC_UNUSED)
{
	g_autofree char *name = g_path_get_basename(entry->path);
	g_autofree char *index = path_join(entry->path, "noarch", "repodata.json");

	if (*name == '.' || fs_exists(index))
		return WALK_SKIP;
	if (!S_ISREG(entry->info.st_mode))
		add_recipe_of(recipes, entry->path);
	return WALK_CONTINUE;
}

GPtrArray *recipe_find_all(const char *folder, GError **error)
{
	g_autoptr(GPtrArray) recipes = strings_new();

	add_recipe_of(recipes, folder);
	if (fs_is_dir(folder) && !fs_walk(folder, note_recipe, recipes, error))
		return or_null(fail_as(error, ERR_INVALID));
	strings_sort(recipes);
	if (recipes->len)
		return g_steal_pointer(&recipes);
	fail(error, ERR_INVALID, "there is no " RECIPE_FILE_NAME " or " META_FILE_NAME " under %s",
	     folder);
	return or_null(fail_hint(error, START_HINT));
}
