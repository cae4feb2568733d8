#include "upstream/source/path_listing.h"

#include "base/parallel.h"
#include "base/str.h"
#include "upstream/source/gitignore.h"

/* Hashing fewer bytes than this is not worth a thread. */
#define PARALLEL_BYTES (4 << 20)

#define MAX_LINK_HOPS 40

struct scan {
	const struct source *source;
	const struct committed *committed;
	const GPtrArray *ignored;
	struct gitignore *gitignore; /* NULL if it is not used */
	const char *top;             /* where its rules start: the work tree's root, if any */
	GHashTable *ignored_folders; /* those that are entered only for their committed files */
};

static void clear_listed(gpointer data)
{
	struct listed *listed = data;

	g_free(listed->relative);
	g_free(listed->link);
	g_free(listed->sha256);
	g_free(listed->blob_id);
}

bool path_is_git_data(const char *relative)
{
	return str_equal(relative, ".git") || g_str_has_suffix(relative, "/.git");
}

static bool read_rules(const struct scan *scan, const char *path, const char *folder,
		       GError **error)
{
	return !scan->gitignore ||
	       gitignore_add_file(scan->gitignore, path_within(folder, scan->top), path, error);
}

static bool gitignores(const struct scan *scan, const char *path, bool is_folder)
{
	g_autofree char *parent = g_path_get_dirname(path);

	return scan->gitignore &&
	       (g_hash_table_contains(scan->ignored_folders, parent) ||
		gitignore_matches(scan->gitignore, path_within(path, scan->top), is_folder));
}

static bool enter_folder(const struct scan *scan, const char *folder, GError **error)
{
	g_autofree char *rules = path_join(folder, ".gitignore");

	if (!str_equal(folder, scan->top) && gitignores(scan, folder, true))
		g_hash_table_add(scan->ignored_folders, g_strdup(folder));
	return read_rules(scan, rules, folder, error);
}

static bool enter_from_top(const struct scan *scan, const char *folder, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(folder);

	return (str_equal(folder, scan->top) || enter_from_top(scan, parent, error)) &&
	       enter_folder(scan, folder, error);
}

static bool read_exclude_files(const struct scan *scan, GError **error)
{
	const GPtrArray *files =
		scan->committed ? committed_work_tree(scan->committed)->exclude_files : NULL;

	for (guint i = 0; files && i < files->len; i++)
		if (!read_rules(scan, files->pdata[i], scan->top, error))
			return false;
	return true;
}

/* No rule hides what is committed. The folders that we write to are never copied. */
static bool is_ignored(const struct scan *scan, const struct walk_entry *entry)
{
	bool is_folder = S_ISDIR(entry->info.st_mode);

	if (committed_has_file(scan->committed, entry->path))
		return false;
	if (strings_contain(scan->ignored, entry->path))
		return true;
	return !path_is_git_data(entry->relative) &&
	       !committed_has_folder(scan->committed, entry->path) &&
	       gitignores(scan, entry->path, is_folder);
}

static char *link_destination(const char *path, const char *link)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return g_canonicalize_filename(link, folder);
}

/*
 * A link such as LICENSE -> ../LICENSE would dangle in a copy, so it stands for its file. An
 * absolute one stays a link, through which the script reads the file.
 */
static void follow_link(const struct scan *scan, const char *path, struct listed *listed)
{
	g_autofree char *target = link_destination(path, listed->link);
	bool is_absolute = g_path_is_absolute(listed->link);
	struct stat file;

	if ((!is_absolute && path_within(target, scan->source->location)) || stat(path, &file) < 0)
		return;
	if (!is_absolute && S_ISREG(file.st_mode))
		listed->info = file;
	if (is_absolute || S_ISREG(file.st_mode))
		listed->file_mode = file.st_mode;
}

static bool add_listed(const struct scan *scan, const struct walk_entry *entry, GError **error)
{
	struct listed listed = { .info = entry->info };

	if (!S_ISLNK(entry->info.st_mode))
		listed.file_mode = entry->info.st_mode;
	else if ((listed.link = g_file_read_link(entry->path, error)))
		follow_link(scan, entry->path, &listed);
	else
		return false;
	listed.relative = g_strdup(entry->relative);
	g_array_append_val(scan->source->listing, listed);
	return true;
}

static enum walk_action list_entry(const struct walk_entry *entry, void *data, GError **error)
{
	const struct scan *scan = data;

	if (is_ignored(scan, entry))
		return WALK_SKIP;
	if (globs_select(scan->source->spec->filter, entry->relative) &&
	    !add_listed(scan, entry, error))
		return WALK_FAIL;
	if (!S_ISDIR(entry->info.st_mode) || path_is_git_data(entry->relative))
		return WALK_SKIP;
	return enter_folder(scan, entry->path, error) ? WALK_CONTINUE : WALK_FAIL;
}

static bool list_files(struct scan *scan, GError **error)
{
	const char *location = scan->source->location;
	struct walk_entry lone = { location, "" };

	if (stat(location, &lone.info) < 0)
		return fail_errno(error, "cannot read the source %s", location);
	if (S_ISDIR(lone.info.st_mode))
		return read_exclude_files(scan, error) && enter_from_top(scan, location, error) &&
		       fs_walk(location, list_entry, scan, error);
	if (S_ISREG(lone.info.st_mode))
		return add_listed(scan, &lone, error);
	return fail(error, ERR_INVALID, "%s is neither a file nor a folder", location);
}

static bool hash_listed(size_t index, void *data, GError **error)
{
	const struct source *source = data;
	struct listed *listed = listed_at(source, index);
	g_autofree char *path = path_join(source->location, listed->relative);

	return !S_ISREG(listed->file_mode) || path_is_git_data(listed->relative) ||
	       (listed->sha256 = committed_hash_file(path, &listed->blob_id, error));
}

bool path_listing_make(struct source *source, const struct committed *committed,
		       const GPtrArray *ignored, GError **error)
{
	g_autoptr(Gitignore) gitignore = source->spec->use_gitignore ? gitignore_new() : NULL;
	g_autoptr(GHashTable) folders =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const char *top = committed ? committed_work_tree(committed)->root : source->location;
	off_t bytes = 0;

	source->listing = g_array_new(false, false, sizeof(struct listed));
	g_array_set_clear_func(source->listing, clear_listed);
	if (!list_files(&(struct scan){ source, committed, ignored, gitignore, top, folders },
			error))
		return false;
	for (unsigned i = 0; i < source->listing->len; i++)
		bytes += listed_at(source, i)->info.st_size;
	return parallel_for(source->listing->len, bytes < PARALLEL_BYTES ? 1 : 0, hash_listed,
			    source, error);
}

/* The way from a listed link to where it ends. */
struct link_walk {
	struct committed *committed;
	bool brings_file;
	int hops_left;
};

/* Follows links as the kernel does, folder by folder, and compares each that it passes. */
static char *walk_link(struct link_walk *walk, const char *path, const char *link)
{
	char *at = g_path_is_absolute(link) ? g_strdup("/") : g_path_get_dirname(path);
	g_auto(GStrv) names = g_strsplit(link, "/", -1);

	/* The system's own links, as on the way to a device, bring nothing in. */
	if (walk->brings_file || path_within(path, committed_work_tree(walk->committed)->root))
		committed_compare_link(walk->committed, path, link);
	for (char **name = names; *name; name++) {
		str_replace(&at, g_canonicalize_filename(*name, at));
		g_autofree char *next = g_file_read_link(at, NULL);

		if (next && walk->hops_left-- > 0)
			str_replace(&at, walk_link(walk, at, next));
	}
	return at;
}

/* What a link brings in from outside must be committed too, like each link on the way to it. */
static void compare_link(struct committed *committed, const char *root, const char *path,
			 const struct listed *listed)
{
	g_autofree char *named = link_destination(path, listed->link);

	if (!listed->sha256 && path_within(named, root)) {
		committed_compare_link(committed, path, listed->link);
		return;
	}
	struct link_walk walk = { committed, listed->sha256 != NULL, MAX_LINK_HOPS };
	g_autofree char *end = walk_link(&walk, path, listed->link);

	if (listed->sha256 || (S_ISDIR(listed->file_mode) && !path_within(end, root)))
		committed_compare_file(committed, end, listed->file_mode, listed->blob_id,
				       listed->sha256);
	else if (!fs_is_dir(end))
		committed_compare_absent(committed, end);
}

static void compare_listed(struct committed *committed, const char *root,
			   const struct listed *listed)
{
	g_autofree char *path = path_join(root, listed->relative);

	if (listed->link)
		compare_link(committed, root, path, listed);
	else if (listed->sha256)
		committed_compare_file(committed, path, listed->file_mode, listed->blob_id,
				       listed->sha256);
}

static bool is_left_out(const char *path, const void *data)
{
	const struct scan *scan = data;
	const char *root = scan->source->location;

	for (guint i = 0; i < scan->ignored->len; i++)
		if (!str_empty(path_within(path, scan->ignored->pdata[i])) &&
		    !path_within(root, scan->ignored->pdata[i]))
			return true;
	return !globs_select(scan->source->spec->filter, path_within(path, root));
}

const char *path_listing_difference(const struct source *source, struct committed *committed,
				    const GPtrArray *ignored)
{
	for (unsigned i = 0; i < source->listing->len; i++)
		if (!path_is_git_data(listed_at(source, i)->relative))
			compare_listed(committed, source->location, listed_at(source, i));
	return committed_difference(committed, is_left_out,
				    &(struct scan){ .source = source, .ignored = ignored });
}
