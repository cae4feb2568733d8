#include "pack/licenses.h"

#include "base/glob.h"
#include "base/str.h"
#include "pack/member.h"

struct search {
	GPtrArray *members;
	const char *pattern; /* NULL takes every file */
	const char *name;    /* in info/licenses, of the folder that is searched */
	unsigned found;
};

static bool add_license(struct search *search, const char *name, const char *source, GError **error)
{
	g_autofree char *path = path_join("info/licenses", name);
	struct member *member = members_add_file(search->members, path, source, error);

	search->found++;
	return member != NULL;
}

static enum walk_action add_visited(const struct walk_entry *entry, void *data, GError **error)
{
	struct search *search = data;
	g_autofree char *name = path_join(search->name, entry->relative);

	if (g_str_has_suffix(entry->path, "/.git"))
		return WALK_SKIP;
	if ((search->pattern && !glob_matches(search->pattern, entry->relative)) ||
	    !fs_is_file(entry->path))
		return WALK_CONTINUE;
	return add_license(search, name, entry->path, error) ? WALK_CONTINUE : WALK_FAIL;
}

/* A path outside the folder that it is searched in keeps only its last part. */
static char *name_in_package(const char *pattern)
{
	g_autofree char *tidy = g_canonicalize_filename(pattern, "/");

	return path_is_contained(pattern) ? g_strdup(tidy + 1) : g_path_get_basename(tidy);
}

static bool search_folder(GPtrArray *members, const char *pattern, const char *folder,
			  unsigned *found, GError **error)
{
	g_autofree char *path =
		g_path_is_absolute(pattern) ? g_strdup(pattern) : path_join(folder, pattern);
	g_autofree char *name = name_in_package(pattern);
	struct search search = { members, NULL, name };
	bool done = true;

	if (fs_is_file(path)) {
		done = add_license(&search, name, path, error);
	} else if (fs_is_dir(path)) {
		done = fs_walk(path, add_visited, &search, error);
	} else if (strpbrk(pattern, "*?[{") && fs_is_dir(folder)) {
		search = (struct search){ members, pattern, "" };
		done = fs_walk(folder, add_visited, &search, error);
	}
	*found += search.found;
	return done;
}

static bool add_pattern(GPtrArray *members, const char *pattern, const char *work_folder,
			const char *recipe_folder, GError **error)
{
	unsigned found = 0;

	if ((work_folder && !search_folder(members, pattern, work_folder, &found, error)) ||
	    (recipe_folder && !search_folder(members, pattern, recipe_folder, &found, error)))
		return false;
	if (found > 0)
		return true;
	fail(error, ERR_FAILED, "the license_file '%s' matches no file", pattern);
	return fail_hint(error, "it is looked for in the work folder and in the recipe's folder");
}

bool licenses_add(GPtrArray *members, const GPtrArray *patterns, const char *work_folder,
		  const char *recipe_folder, GError **error)
{
	for (const char *const *pattern = strings_vector(patterns); *pattern; pattern++)
		if (!add_pattern(members, *pattern, work_folder, recipe_folder, error))
			return false;
	return true;
}
