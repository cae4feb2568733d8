#include "steps/project_tree.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/str.h"
#include "base/text_map.h"
#include "steps/own_paths.h"
#include "upstream/git/work_tree.h"
#include "upstream/source/gitignore.h"

/* A folder's time tells of a change only once a file system's coarse clock has moved on. */
#define CLOCK_TICK_MICROSECONDS 20000

struct project_tree {
	char *root;
	const GPtrArray *own;
	GHashTable *roles;

	GMutex mutex;              /* for the rest */
	struct text_map *contents; /* by what stat says of a file, so that each is read once */
	GHashTable *listings; /* string lists, likewise: another step's watch would see us read */
	char *digests[TREE_WHOLE + 1];
	GHashTable *covered; /* a set of folders */
	GPtrArray *tracked;  /* string list: what git's index has; NULL until it is needed */
};

struct project_tree *project_tree_new(const char *root, const GPtrArray *own, GHashTable *roles)
{
	struct project_tree *tree = g_new(struct project_tree, 1);

	*tree = (struct project_tree){ g_strdup(root), own, roles, .contents = text_map_new(),
				       .covered = g_hash_table_new_full(g_str_hash, g_str_equal,
									g_free, NULL) };
	tree->listings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       (GDestroyNotify)g_ptr_array_unref);
	g_mutex_init(&tree->mutex);
	return tree;
}

void project_tree_free(struct project_tree *tree)
{
	g_free(tree->root);
	g_mutex_clear(&tree->mutex);
	text_map_free(tree->contents);
	g_hash_table_unref(tree->listings);
	for (size_t i = 0; i < G_N_ELEMENTS(tree->digests); i++)
		g_free(tree->digests[i]);
	g_hash_table_unref(tree->covered);
	g_clear_pointer(&tree->tracked, g_ptr_array_unref);
	g_free(tree);
}

const char *project_tree_root(const struct project_tree *tree)
{
	return tree->root;
}

bool project_tree_has_role(const struct project_tree *tree, const char *path)
{
	return g_hash_table_contains(tree->roles, path);
}

/* A time to come is that of a file server whose clock is ahead, and tells nothing. */
static bool is_since(struct timespec when, int64_t since)
{
	int64_t microseconds = when.tv_sec * G_USEC_PER_SEC + when.tv_nsec / 1000;

	return microseconds >= since && microseconds <= g_get_real_time();
}

/* Written, or moved here. A script's `chmod +x` of a helper that has that mode is neither. */
static bool was_put_since(const char *path, const struct stat *info, int64_t since)
{
	g_autofree char *folder = is_since(info->st_ctim, since) ? g_path_get_dirname(path) : NULL;
	struct stat around;

	return folder && (is_since(info->st_mtim, since) || stat(folder, &around) < 0 ||
			  is_since(around.st_mtim, since));
}

bool path_changed_since(const char *path, int64_t since)
{
	struct stat info;

	return stat(path, &info) < 0 || was_put_since(path, &info, since);
}

static char *state_of(const char *path, const struct stat *info)
{
	return g_strdup_printf("%s %jd %jd.%ld", path, (intmax_t)info->st_size,
			       (intmax_t)info->st_ctim.tv_sec, info->st_ctim.tv_nsec);
}

/* The paths in a folder, but for our own; none if it cannot be read. The caller holds the mutex. */
static GPtrArray *paths_in(struct project_tree *tree, const char *folder)
{
	struct stat info;

	if (cancel_signal() || stat(folder, &info) < 0)
		return strings_new();
	g_autofree char *state = state_of(folder, &info);
	GPtrArray *paths = g_hash_table_lookup(tree->listings, state);

	if (paths)
		return g_ptr_array_ref(paths);
	bool is_settled = !is_since(info.st_ctim, g_get_real_time() - CLOCK_TICK_MICROSECONDS);
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);

	paths = strings_new();
	for (guint i = 0; names && i < names->len; i++) {
		g_autofree char *path = path_join(folder, names->pdata[i]);

		if (!strings_contain(tree->own, path))
			strings_add(paths, path);
	}
	if (is_settled)
		g_hash_table_insert(tree->listings, g_steal_pointer(&state),
				    g_ptr_array_ref(paths));
	return paths;
}

bool project_tree_is_own(const struct project_tree *tree, const char *path)
{
	for (guint i = 0; i < tree->own->len; i++)
		if (path_within(path, tree->own->pdata[i]) &&
		    !path_within(tree->root, tree->own->pdata[i]))
			return true;
	return false;
}

/* Only once, and before the first watch, which would see git read. The caller holds the mutex. */
static void find_tracked(struct project_tree *tree)
{
	if (tree->tracked)
		return;
	g_autofree char *git = path_join(tree->root, ".git");

	tree->tracked = fs_exists(git) ? work_tree_tracked_paths(tree->root) : strings_new();
}

static bool has_name(const char *path, const char *const *names)
{
	return g_strv_contains(names, strrchr(path, '/') + 1);
}

/* What a link leads to if that lies neither in the project nor around it; else NULL. */
static char *target_outside(const struct project_tree *tree, const char *link)
{
	g_autofree char *target = path_resolve(link);

	return path_within(target, tree->root) || path_within(tree->root, target) ||
			       str_equal(target, "/") || strings_contain(tree->own, target)
		       ? NULL
		       : g_steal_pointer(&target);
}

/* Borrowed. The caller holds the mutex. */
static const char *content_of(struct project_tree *tree, const char *path, const struct stat *info)
{
	g_autofree char *state = state_of(path, info);

	if (!text_map_get(tree->contents, state))
		text_map_take(tree->contents, state, hash_file(HASH_SHA256, path, NULL));
	return text_map_get(tree->contents, state) ?: "unreadable";
}

static void add_outline(struct hasher *hasher, const char *name, const char *path, mode_t mode)
{
	g_autofree char *target = S_ISLNK(mode) ? g_file_read_link(path, NULL) : NULL;
	g_autofree char *outline =
		g_strdup_printf("%o %s", mode & ~(S_IWGRP | S_IWOTH), target ?: "");

	hasher_add_field(hasher, name);
	hasher_add_field(hasher, outline);
}

struct survey {
	struct project_tree *tree;
	enum tree_extent extent;
	struct hasher *hasher;
	struct gitignore *ignore;
	int64_t since;
	GPtrArray *linked;
	char *changed;
};

static void note_time(struct survey *survey, const char *path, const struct stat *info)
{
	if (!survey->changed && was_put_since(path, info, survey->since))
		survey->changed = g_strdup(path);
}

static void survey_file(struct survey *survey, const char *path, const struct stat *info)
{
	bool has_role = project_tree_has_role(survey->tree, path) ||
			has_name(path, STRV(VERSIONS_FILE_NAME));

	if (survey->linked && is_since(info->st_ctim, survey->since) &&
	    !is_since(info->st_mtim, survey->since))
		strings_add(survey->linked, path);
	if (survey->extent == TREE_OUTLINE || (survey->extent == TREE_DETAILS && has_role))
		return;
	note_time(survey, path, info);
	hasher_add(survey->hasher, &info->st_mode, sizeof(info->st_mode));
	hasher_add(survey->hasher, &info->st_size, sizeof(info->st_size));
	if (survey->extent == TREE_WHOLE)
		hasher_add_field(survey->hasher, content_of(survey->tree, path, info));
}

/* No watch sees a file outside, so its content always counts. */
static void survey_link(struct survey *survey, const char *path, const struct stat *own_info)
{
	g_autofree char *target = target_outside(survey->tree, path);
	struct stat info;

	note_time(survey, path, own_info);
	if (!target || stat(target, &info) < 0)
		return;
	add_outline(survey->hasher, "", target, info.st_mode);
	if (S_ISREG(info.st_mode)) {
		note_time(survey, target, &info);
		hasher_add_field(survey->hasher, content_of(survey->tree, target, &info));
	}
}

static void survey_entry(struct survey *survey, const char *path, const struct stat *info)
{
	add_outline(survey->hasher, path_within(path, survey->tree->root), path, info->st_mode);
	if (S_ISREG(info->st_mode))
		survey_file(survey, path, info);
	else if (S_ISLNK(info->st_mode))
		survey_link(survey, path, info);
}

static bool is_log(const char *path, const struct stat *info)
{
	return S_ISREG(info->st_mode) && g_str_has_suffix(path, ".log");
}

static void survey_folder(struct survey *survey, const char *folder)
{
	g_autoptr(GPtrArray) paths = paths_in(survey->tree, folder);
	g_autofree char *rules = path_join(folder, ".gitignore");

	g_hash_table_add(survey->tree->covered, g_strdup(folder));
	gitignore_add_file(survey->ignore, path_within(folder, survey->tree->root), rules, NULL);
	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i],
			   *relative = path_within(path, survey->tree->root);
		struct stat info;

		if (has_name(path, STRV(".git")))
			hasher_add_field(survey->hasher, relative);
		if (has_name(path, STRV(".git", "__pycache__")) || lstat(path, &info) < 0)
			continue;
		bool is_closed = S_ISDIR(info.st_mode) &&
				 (gitignore_matches(survey->ignore, relative, true) ||
				  folder_is_generated(path));

		/* Logs, and such folders at the top, are what one runner has and another lacks. */
		if (!is_log(path, &info) && (!is_closed || strchr(relative, '/')))
			survey_entry(survey, path, &info);
		if (S_ISDIR(info.st_mode) && !is_closed)
			survey_folder(survey, path);
	}
}

/* What git tracks is part of the project, also where the walk has passed it over. */
static void survey_tracked(struct survey *survey)
{
	struct project_tree *tree = survey->tree;

	for (guint i = 0; i < tree->tracked->len; i++) {
		g_autofree char *path = path_join(tree->root, tree->tracked->pdata[i]);
		g_autofree char *folder = g_path_get_dirname(path);
		struct stat info;

		if ((g_str_has_suffix(path, ".log") ||
		     !g_hash_table_contains(tree->covered, folder)) &&
		    !project_tree_is_own(tree, path) && lstat(path, &info) == 0)
			survey_entry(survey, path, &info);
	}
}

/* The caller holds the mutex. */
static char *take_digest(struct project_tree *tree, enum tree_extent extent, int64_t since,
			 GPtrArray *linked)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	g_autoptr(Gitignore) ignore = gitignore_new();
	struct survey survey = { tree, extent, hasher, ignore, since, linked };

	g_hash_table_remove_all(tree->covered);
	find_tracked(tree);
	survey_folder(&survey, tree->root);
	survey_tracked(&survey);
	str_replace(&tree->digests[extent], hasher_finish(hasher));
	return survey.changed;
}

char *project_tree_digest(struct project_tree *tree, enum tree_extent extent)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&tree->mutex);

	if (!tree->digests[extent])
		g_free(take_digest(tree, extent, G_MAXINT64, NULL));
	return g_strdup(tree->digests[extent]);
}

char *project_tree_refresh(struct project_tree *tree, enum tree_extent extent, int64_t since,
			   GPtrArray *linked)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&tree->mutex);

	return take_digest(tree, extent, since, linked);
}

bool project_tree_covers(struct project_tree *tree, const char *folder)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&tree->mutex);

	return g_hash_table_contains(tree->covered, folder);
}

char *project_tree_fingerprint(struct project_tree *tree, const char *path)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&tree->mutex);
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	struct stat info;

	if (stat(path, &info) < 0)
		return NULL;
	g_autoptr(GPtrArray) paths = S_ISDIR(info.st_mode) ? paths_in(tree, path) : strings_new();

	add_outline(hasher, "", path, info.st_mode);
	if (S_ISREG(info.st_mode))
		hasher_add_field(hasher, content_of(tree, path, &info));
	for (guint i = 0; i < paths->len; i++)
		if (!has_name(paths->pdata[i], STRV("__pycache__")) &&
		    lstat(paths->pdata[i], &info) == 0)
			add_outline(hasher, strrchr(paths->pdata[i], '/'), paths->pdata[i],
				    info.st_mode);
	return hasher_finish(hasher);
}

static bool is_worth_watching(const struct project_tree *tree, const char *path, bool widely)
{
	struct stat info;

	if (lstat(path, &info) < 0 || g_str_has_suffix(path, "/.git/objects"))
		return false;
	if (S_ISDIR(info.st_mode))
		return widely || has_name(path, STRV(".git")) || !folder_is_generated(path);
	g_autofree char *target =
		widely && S_ISLNK(info.st_mode) ? target_outside(tree, path) : NULL;

	return target && fs_is_dir(target);
}

static void watch_folder(struct project_tree *tree, struct read_watch *watch, const char *folder,
			 bool widely)
{
	g_autoptr(GPtrArray) paths = read_watch_add(watch, folder) ? paths_in(tree, folder) : NULL;

	for (guint i = 0; paths && i < paths->len; i++)
		if (is_worth_watching(tree, paths->pdata[i], widely))
			watch_folder(tree, watch, paths->pdata[i], widely);
}

void project_tree_watch(struct project_tree *tree, struct read_watch *watch, bool widely)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&tree->mutex);

	find_tracked(tree);
	watch_folder(tree, watch, tree->root, widely);
}
