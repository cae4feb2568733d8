/* Sources that are a folder or file of this machine. */
#include "base/confined.h"
#include "base/fs.h"
#include "base/glob.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/git/describe.h"
#include "upstream/git/repo.h"
#include "upstream/git/work_tree.h"
#include "upstream/source/gitignore.h"
#include "upstream/source/kinds.h"
#include "upstream/source/place.h"

/* Hashing fewer bytes than this is not worth a thread. */
#define PARALLEL_BYTES (4 << 20)

struct listed {
	char *relative; /* empty if the source is a single file */
	struct stat info;
	char *content; /* a file's digest or a link's target */
};

static void clear_listed(gpointer data)
{
	struct listed *listed = data;

	g_free(listed->relative);
	g_free(listed->content);
}

static struct listed *listed_at(const struct source *source, size_t index)
{
	return &g_array_index(source->listing, struct listed, index);
}

/* A .git is copied whole, but not hashed: git rewrites it without any change to the source. */
static bool is_git_data(const char *relative)
{
	return str_equal(relative, ".git") || g_str_has_suffix(relative, "/.git");
}

struct scan {
	const char *root;
	GArray *listing;
	const GPtrArray *ignored;
	struct globs filter;
	struct gitignore *gitignore; /* NULL if it is not used */
};

static bool read_gitignore(struct scan *scan, const char *folder, const char *relative,
			   GError **error)
{
	g_autofree char *path = path_join(folder, ".gitignore");

	if (!scan->gitignore || !fs_is_file(path))
		return true;
	g_autofree char *text = fs_read(path, GITIGNORE_MAX_BYTES, NULL, error);

	if (text)
		gitignore_add(scan->gitignore, relative, text);
	return text != NULL;
}

static bool is_ignored(const struct scan *scan, const struct walk_entry *entry)
{
	if (strings_contain(scan->ignored, entry->path))
		return true;
	return scan->gitignore && !is_git_data(entry->relative) &&
	       gitignore_matches(scan->gitignore, entry->relative, S_ISDIR(entry->info.st_mode));
}

/* A link such as LICENSE -> ../LICENSE would dangle in a copy, so it stands for its file. */
static struct stat info_for_copy(const struct scan *scan, const struct walk_entry *entry)
{
	g_autofree char *link =
		S_ISLNK(entry->info.st_mode) ? g_file_read_link(entry->path, NULL) : NULL;
	struct stat file;

	if (!link || g_path_is_absolute(link) || stat(entry->path, &file) < 0 ||
	    !S_ISREG(file.st_mode))
		return entry->info;
	g_autofree char *folder = g_path_get_dirname(entry->path);
	g_autofree char *target = g_canonicalize_filename(link, folder);

	return path_within(target, scan->root) ? entry->info : file;
}

static enum walk_action list_entry(const struct walk_entry *entry, void *data, GError **error)
{
	struct scan *scan = data;

	if (is_ignored(scan, entry))
		return WALK_SKIP;
	if (globs_select(scan->filter, entry->relative)) {
		struct listed listed = { g_strdup(entry->relative), info_for_copy(scan, entry) };

		g_array_append_val(scan->listing, listed);
	}
	if (!S_ISDIR(entry->info.st_mode) || is_git_data(entry->relative))
		return WALK_SKIP;
	return read_gitignore(scan, entry->path, entry->relative, error) ? WALK_CONTINUE
									 : WALK_FAIL;
}

static bool list_files(const struct source_resolver *resolver, struct source *source,
		       GError **error)
{
	g_autoptr(Gitignore) gitignore = source->spec->use_gitignore ? gitignore_new() : NULL;
	struct scan scan = { source->location, g_array_new(false, false, sizeof(struct listed)),
			     resolver->ignored, source->spec->filter, gitignore };
	struct listed lone;

	source->listing = scan.listing;
	g_array_set_clear_func(scan.listing, clear_listed);
	if (stat(source->location, &lone.info) < 0)
		return fail_errno(error, "cannot read the source %s", source->location);
	if (S_ISDIR(lone.info.st_mode))
		return read_gitignore(&scan, source->location, "", error) &&
		       fs_walk(source->location, list_entry, &scan, error);
	lone = (struct listed){ g_strdup(""), lone.info };
	g_array_append_val(scan.listing, lone);
	return S_ISREG(lone.info.st_mode) ||
	       fail(error, ERR_INVALID, "%s is neither a file nor a folder", source->location);
}

static bool read_content(size_t index, void *data, GError **error)
{
	const struct source *source = data;
	struct listed *listed = listed_at(source, index);
	g_autofree char *path = path_join(source->location, listed->relative);

	if (S_ISLNK(listed->info.st_mode))
		listed->content = g_file_read_link(path, error);
	else if (S_ISREG(listed->info.st_mode) && !is_git_data(listed->relative))
		listed->content = hash_file(HASH_SHA256, path, error);
	else
		listed->content = g_strdup("");
	return listed->content != NULL;
}

static const char *kind_of(mode_t mode)
{
	if (S_ISREG(mode))
		return mode & S_IXUSR ? "program" : "file";
	return S_ISLNK(mode) ? "link" : "folder";
}

static bool take_digest(struct source *source, GError **error)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	g_autofree char *name = g_path_get_basename(source->location);
	off_t bytes = 0;

	for (unsigned i = 0; i < source->listing->len; i++)
		bytes += listed_at(source, i)->info.st_size;
	if (!parallel_for(source->listing->len, bytes < PARALLEL_BYTES ? 1 : 0, read_content,
			  source, error))
		return false;
	for (unsigned i = 0; i < source->listing->len; i++) {
		const struct listed *listed = listed_at(source, i);
		/* With its .git in the work directory, a script can ask for the commit and tags. */
		bool tells_commit = source->commit && str_equal(listed->relative, ".git");

		hasher_add_field(hasher, *listed->relative ? listed->relative : name);
		hasher_add_field(hasher, kind_of(listed->info.st_mode));
		hasher_add_field(hasher, tells_commit ? source->commit : listed->content);
		if (tells_commit)
			hasher_add_field(hasher, source->describe);
	}
	source->digest = hasher_finish(hasher);
	return true;
}

/* Where the project happens to be checked out must not reach a package. */
static char *name_of(const struct source_request *request, const struct work_tree *tree)
{
	g_autofree char *recipe_dir = path_resolve(request->recipe->dir);

	if (tree->remote && !repo_url_is_local(tree->remote))
		return repo_url_base_name(tree->remote);
	if (path_within(recipe_dir, tree->root))
		return g_strdup(request->recipe->name);
	return repo_url_base_name(tree->root);
}

static bool record_work_tree(const struct source_request *request, struct source *source,
			     GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(WorkTree) tree = work_tree_inspect(
		source->location, strings_vector(request->resolver->ignored), &failure);

	if (!tree)
		return !failure || fail_with(error, &failure);
	g_autoptr(Repo) repo = repo_open_in_place(tree->root, error);

	if (!repo)
		return false;
	source->pin = pin_at_commit(request->resolver->versions, tree->commit, tree->root);
	source->commit = g_strdup(tree->commit);
	source->committed_at = tree->committed_at;
	source->describe = repo_describe(repo, tree->commit, NULL, NULL);
	source->dirty = tree->dirty;
	str_replace(&source->name,
		    source->pin ? g_strdup(source->pin->name) : name_of(request, tree));
	if (tree->remote && !repo_url_is_local(tree->remote))
		str_replace(&source->url, g_strdup(tree->remote));
	return true;
}

bool path_source_resolve(const struct source_request *request, struct source *source,
			 GError **error)
{
	const char *written = source->spec->address;

	source->url = g_strdup(str_empty(written) ? "." : written);
	g_autofree char *path = g_path_is_absolute(source->url)
					? g_strdup(source->url)
					: path_join(request->recipe->dir, source->url);
	bool is_folder = fs_is_dir(path);

	/* A link to a file keeps its own name, which says whether it is unpacked. */
	source->location = is_folder ? path_resolve(path) : g_strdup(path);
	source->name = g_path_get_basename(source->location);
	if (!list_files(request->resolver, source, error) ||
	    (is_folder && !record_work_tree(request, source, error)) || !take_digest(source, error))
		return fail_source(error, request->spec->where.address);
	return true;
}

/* `made` is the last parent folder that was checked and created. */
static bool copy_listed(const struct source *source, const struct listed *listed,
			const char *folder, char **made, GError **error)
{
	g_autofree char *from = path_join(source->location, listed->relative);
	g_autofree char *to = path_join(folder, listed->relative);
	g_autofree char *parent = g_path_get_dirname(listed->relative);
	struct walk_entry entry = { from, listed->relative, listed->info };

	if (!str_equal(parent, *made)) {
		g_autofree char *checked = confined_resolve(folder, parent, error);

		if (!checked || !fs_make_dirs(checked, error))
			return false;
		str_replace(made, g_steal_pointer(&parent));
	}
	return fs_copy_entry(&entry, to, error) &&
	       (!is_git_data(listed->relative) || !S_ISDIR(listed->info.st_mode) ||
		fs_copy_tree(from, to, error));
}

bool path_source_place(const struct source *source, const char *folder, GError **error)
{
	g_autofree char *made = NULL;

	if (!fs_is_dir(source->location))
		return place_file(source->location, source->spec->file_name, folder, error);
	for (unsigned i = 0; i < source->listing->len; i++)
		if (!copy_listed(source, listed_at(source, i), folder, &made, error))
			return false;
	return true;
}

char *path_source_changed_file(const struct source *source)
{
	for (unsigned i = 0; source->listing && i < source->listing->len; i++) {
		const struct listed *listed = listed_at(source, i);
		g_autofree char *path = path_join(source->location, listed->relative);
		struct stat now;

		if (S_ISREG(listed->info.st_mode) &&
		    (stat(path, &now) < 0 || now.st_size != listed->info.st_size ||
		     memcmp(&now.st_mtim, &listed->info.st_mtim, sizeof(now.st_mtim)) != 0))
			return g_steal_pointer(&path);
	}
	return NULL;
}
