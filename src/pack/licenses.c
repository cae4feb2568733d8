#include "pack/licenses.h"

#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "pack/member.h"

#define FOLDER "info/licenses"
#define WILDCARDS "*?[{"

/* For one pattern. */
struct search {
	GPtrArray *members;
	guint earlier; /* how many of them other patterns found */
	const GPtrArray *excluded;
	const struct late_folders *folders;
	bool source_wins;
	unsigned found;

	const char *root; /* the folder that is searched now */
	bool is_outside;  /* names keep only what follows the last folder that is spelled out */
	const char *glob; /* NULL takes every file */
	const char *name; /* in info/licenses, of the folder that is walked */
};

static bool is_excluded(const struct search *search, const char *source)
{
	for (const char *const *pattern = strings_vector(search->excluded); *pattern; pattern++) {
		const char *folder, *rest;

		if (!late_path_split(*pattern, search->folders, &folder, &rest, NULL))
			continue;
		const char *relative = path_within(source, folder ?: search->root);

		if (relative && glob_matches(rest, relative))
			return true;
	}
	return false;
}

static bool is_taken(const struct search *search, const char *path, const char *source)
{
	for (guint i = 0; i < search->earlier; i++) {
		const struct member *member = search->members->pdata[i];

		if (!str_equal(member->path, path))
			continue;
		g_autofree char *other = g_canonicalize_filename(member->source, NULL);

		if (!str_equal(other, source))
			return true;
	}
	return false;
}

static bool add_license(struct search *search, const char *name, const char *source, GError **error)
{
	g_autofree char *tidy = g_canonicalize_filename(source, NULL);
	g_autofree char *path = path_join(FOLDER, name);

	search->found++;
	if (is_excluded(search, tidy))
		return true;
	for (unsigned number = 2; search->is_outside && is_taken(search, path, tidy); number++)
		str_replace(&path, g_strdup_printf(FOLDER "/%s.%u", name, number));
	return members_add_file(search->members, path, source, error) != NULL;
}

static enum walk_action add_visited(const struct walk_entry *entry, void *data, GError **error)
{
	struct search *search = data;
	g_autofree char *name = path_join(search->name, entry->relative);

	if (g_str_has_suffix(entry->path, "/.git") ||
	    (search->glob && S_ISDIR(entry->info.st_mode) && access(entry->path, R_OK | X_OK) < 0))
		return WALK_SKIP;
	if ((search->glob && !glob_matches(search->glob, entry->relative)) ||
	    !fs_is_file(entry->path))
		return WALK_CONTINUE;
	return add_license(search, name, entry->path, error) ? WALK_CONTINUE : WALK_FAIL;
}

static char *path_from(const char *root, const char *path)
{
	return g_path_is_absolute(path) ? g_strdup(path) : path_join(root, path);
}

static bool search_glob(struct search *search, const char *pattern, GError **error)
{
	size_t fixed = search->is_outside ? strcspn(pattern, WILDCARDS) : 0;

	while (fixed && pattern[fixed - 1] != '/')
		fixed--;
	g_autofree char *start = g_strndup(pattern, fixed);
	g_autofree char *folder = path_from(search->root, start);

	search->glob = pattern + fixed;
	search->name = "";
	return !fs_is_dir(folder) || fs_walk(folder, add_visited, search, error);
}

static bool search_folder(struct search *search, const char *root, const char *pattern,
			  GError **error)
{
	if (!root)
		return true;
	g_autofree char *path = path_from(root, pattern);
	g_autofree char *tidy = g_canonicalize_filename(pattern, "/");
	g_autofree char *name = g_strdup(search->is_outside ? strrchr(tidy, '/') + 1 : tidy + 1);

	search->root = root;
	search->glob = NULL;
	search->name = name;
	if (fs_is_file(path))
		return add_license(search, name, path, error);
	if (fs_is_dir(path))
		return fs_walk(path, add_visited, search, error);
	return !strpbrk(pattern, WILDCARDS) || search_glob(search, pattern, error);
}

/* Does nothing for a pattern that is not of the kind that search.is_outside says. */
static bool add_pattern(struct search search, const char *pattern, GError **error)
{
	const char *folder, *rest;

	if (!late_path_split(pattern, search.folders, &folder, &rest, error))
		return false;
	if (search.is_outside != (folder || !path_is_contained(pattern)))
		return true;
	const char *roots[] = { folder ?: search.folders->src_dir,
				folder ? NULL : search.folders->recipe_dir };

	if (!search_folder(&search, roots[search.source_wins], rest, error) ||
	    !search_folder(&search, roots[!search.source_wins], rest, error))
		return false;
	if (search.found > 0)
		return true;
	fail(error, ERR_FAILED, "the license_file '%s' matches no file", pattern);
	return fail_hint(error,
			 folder ? "it is looked for once the script has ended"
				: "it is looked for in the work folder and in the recipe's folder");
}

static bool add_patterns(struct search search, const GPtrArray *patterns, GError **error)
{
	for (const char *const *pattern = strings_vector(patterns); *pattern; pattern++) {
		search.earlier = search.members->len;
		if (!add_pattern(search, *pattern, error))
			return false;
	}
	return true;
}

bool licenses_add(GPtrArray *members, struct globs globs, const struct late_folders *folders,
		  bool source_wins, GError **error)
{
	struct search search = { .members = members,
				 .excluded = globs.exclude,
				 .folders = folders,
				 .source_wins = source_wins };

	if (!add_patterns(search, globs.include, error))
		return false;
	/* These come last, since they are the ones that give way if a name is taken. */
	search.is_outside = true;
	return add_patterns(search, globs.include, error);
}
