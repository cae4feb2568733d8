#include "upstream/git/tree.h"

#include "base/fs.h"
#include "base/str.h"
#include "upstream/git/libgit.h"
#include "upstream/git/partial.h"
#include "upstream/git/repo.h"

#define GITMODULES_MAX_BYTES (1 << 20)

static void free_entry(gpointer data)
{
	struct tree_entry *entry = data;

	g_free(entry->path);
	g_free(entry);
}

bool repo_has_blob(struct repo *repo, const char *id)
{
	git_oid oid;

	return git_oid_fromstr(&oid, id) == 0 && partial_has(repo, &oid);
}

bool repo_need_blobs(struct repo *repo, const GPtrArray *ids, GError **error)
{
	g_autoptr(GArray) blobs = g_array_new(false, false, sizeof(git_oid));
	git_oid oid;

	for (guint i = 0; i < ids->len; i++)
		if (git_oid_fromstr(&oid, ids->pdata[i]) == 0)
			g_array_append_val(blobs, oid);
	return partial_need_blobs(repo, blobs, error);
}

bool repo_need_trees(struct repo *repo, const GPtrArray *commits, GError **error)
{
	g_autoptr(GArray) trees = g_array_new(false, false, sizeof(git_oid));

	for (guint i = 0; repo->is_partial && i < commits->len; i++) {
		g_autoptr(git_commit) found = repo_libgit_commit(repo, commits->pdata[i], NULL);

		if (found)
			g_array_append_vals(trees, git_commit_tree_id(found), 1);
	}
	return partial_need_trees(repo, trees, error);
}

static GPtrArray *list_of_one(const char *id)
{
	GPtrArray *ids = strings_new();

	strings_add(ids, id);
	return ids;
}

static bool fail_absent(const struct repo *repo, const char *subject, GError **error)
{
	g_autofree char *why = repo_why_absent(repo);

	return fail(error, ERR_NO_ANSWER, "%s is not at hand: %s", subject, why);
}

static bool fail_unread_tree(struct repo *repo, const char *commit, int status, GError **error)
{
	g_autofree char *subject =
		g_strdup_printf("the list of files of commit " SHORT_COMMIT, commit);

	return status == GIT_ENOTFOUND
		       ? fail_absent(repo, subject, error)
		       : fail_libgit(error, "cannot read commit %s of %s", commit, repo_name(repo));
}

static git_tree *root_of(struct repo *repo, const char *commit, GError **error)
{
	g_autoptr(git_commit) found = repo_libgit_commit(repo, commit, error);
	g_autoptr(GPtrArray) commits = list_of_one(commit);
	git_tree *tree = NULL;

	if (!found || !repo_need_trees(repo, commits, error))
		return NULL;
	int status = git_commit_tree(&tree, found);

	return status == 0 ? tree : or_null(fail_unread_tree(repo, commit, status, error));
}

/*
 * Like git_tree_entry_bypath, but a path that does not exist gives 0 and no entry, so that
 * GIT_ENOTFOUND means a tree on the way that the repository lacks.
 */
static int find_entry(git_tree_entry **entry, git_tree *root, const char *path)
{
	int status = git_tree_entry_bypath(entry, root, path);

	return status == GIT_ENOTFOUND && git_error_last()->klass == GIT_ERROR_TREE ? 0 : status;
}

struct listing {
	const char *above; /* the path of the tree that is walked */
	GPtrArray *entries;
};

static void add_entry(GPtrArray *entries, char *path, const git_tree_entry *found)
{
	git_filemode_t mode = git_tree_entry_filemode(found);
	struct tree_entry *entry = g_new(struct tree_entry, 1);

	entry->path = path;
	entry->kind = mode == GIT_FILEMODE_COMMIT ? TREE_SUBMODULE
		      : mode == GIT_FILEMODE_TREE ? TREE_FOLDER
		      : mode == GIT_FILEMODE_LINK ? TREE_LINK
						  : TREE_FILE;
	entry->executable = mode == GIT_FILEMODE_BLOB_EXECUTABLE;
	git_oid_tostr(entry->id, sizeof(entry->id), git_tree_entry_id(found));
	g_ptr_array_add(entries, entry);
}

static int visit_entry(const char *folder, const git_tree_entry *found, void *data)
{
	const struct listing *listing = data;

	if (git_tree_entry_type(found) != GIT_OBJECT_TREE)
		add_entry(listing->entries,
			  path_join(listing->above, folder, git_tree_entry_name(found)), found);
	return listing->entries->len > TREE_MAX_ENTRIES ? -1 : 0;
}

static int list_path(struct repo *repo, git_tree *root, struct listing *listing)
{
	g_autoptr(git_tree_entry) found = NULL;
	g_autoptr(git_tree) inner = NULL;

	if (!*listing->above)
		return git_tree_walk(root, GIT_TREEWALK_PRE, visit_entry, listing);
	int status = find_entry(&found, root, listing->above);

	if (!found)
		return status;
	if (git_tree_entry_type(found) == GIT_OBJECT_TREE)
		return git_tree_lookup(&inner, repo_libgit(repo), git_tree_entry_id(found))
			       ?: git_tree_walk(inner, GIT_TREEWALK_PRE, visit_entry, listing);
	add_entry(listing->entries, g_strdup(listing->above), found);
	return 0;
}

GPtrArray *repo_list_tree(struct repo *repo, const char *commit, GError **error)
{
	return repo_list_path(repo, commit, "", error);
}

GPtrArray *repo_list_path(struct repo *repo, const char *commit, const char *path, GError **error)
{
	g_autoptr(git_tree) tree = root_of(repo, commit, error);
	g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(free_entry);

	if (!tree)
		return NULL;
	int status = list_path(repo, tree, &(struct listing){ path, entries });

	if (status == 0)
		return g_steal_pointer(&entries);
	if (entries->len > TREE_MAX_ENTRIES)
		return or_null(fail(error, ERR_INVALID, "commit %s of %s has over %d files", commit,
				    repo_name(repo), TREE_MAX_ENTRIES));
	return or_null(fail_unread_tree(repo, commit, status, error));
}

GPtrArray *repo_list_folder(struct repo *repo, const char *commit, const char *id, const char *path,
			    GError **error)
{
	g_autoptr(git_tree) tree = id ? NULL : root_of(repo, commit, error);
	git_oid oid;
	int status =
		id ? git_oid_fromstr(&oid, id) ?: git_tree_lookup(&tree, repo_libgit(repo), &oid)
		   : 0;

	if (!tree)
		return id ? or_null(fail_unread_tree(repo, commit, status, error)) : NULL;
	GPtrArray *entries = g_ptr_array_new_with_free_func(free_entry);

	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *found = git_tree_entry_byindex(tree, i);

		add_entry(entries, path_join(path, git_tree_entry_name(found)), found);
	}
	return entries;
}

static bool need_blob(struct repo *repo, const char *id, GError **error)
{
	if (repo_has_blob(repo, id))
		return true;
	g_autoptr(GPtrArray) ids = list_of_one(id);

	return repo_need_blobs(repo, ids, error) &&
	       (repo_has_blob(repo, id) || fail_absent(repo, "the file", error));
}

char *repo_read_blob(struct repo *repo, const char *id, size_t limit, size_t *size, GError **error)
{
	g_autoptr(git_odb) objects = NULL;
	g_autoptr(git_blob) blob = NULL;
	git_object_t type;
	size_t length = 0;
	git_oid oid;

	if (!need_blob(repo, id, error))
		return NULL;
	if (git_oid_fromstr(&oid, id) < 0 || git_repository_odb(&objects, repo_libgit(repo)) < 0 ||
	    git_odb_read_header(&length, &type, objects, &oid) < 0 ||
	    (length <= limit && git_blob_lookup(&blob, repo_libgit(repo), &oid) < 0))
		return or_null(fail_libgit(error, "cannot read %s from %s", id, repo_name(repo)));
	if (!blob)
		return or_null(
			fail(error, ERR_INVALID, "the file is over the limit of %zu bytes", limit));
	length = git_blob_rawsize(blob);
	char *content = memcpy(g_malloc(length + 1), git_blob_rawcontent(blob), length);

	content[length] = '\0';
	if (size)
		*size = length;
	return content;
}

char *repo_read_file(struct repo *repo, const char *commit, const char *path, size_t limit,
		     size_t *size, GError **error)
{
	g_autoptr(git_tree) tree = root_of(repo, commit, error);
	g_autoptr(git_tree_entry) entry = NULL;

	if (!tree)
		return NULL;
	int status = find_entry(&entry, tree, path);

	if (status < 0)
		return or_null(fail_unread_tree(repo, commit, status, error));
	if (!entry || git_tree_entry_type(entry) != GIT_OBJECT_BLOB)
		return or_null(fail(error, ERR_NOT_FOUND,
				    "commit " SHORT_COMMIT " of %s has no file %s", commit,
				    repo_name(repo), path));
	g_autofree char *id = g_strdup(git_oid_tostr_s(git_tree_entry_id(entry)));
	char *content = repo_read_blob(repo, id, limit, size, error);

	return content ? content : or_null(fail_context(error, "%s", path));
}

void submodule_free(struct submodule *submodule)
{
	g_free(submodule->path);
	g_free(submodule->url);
	g_free(submodule);
}

/* The value of a key beside the `submodule.NAME.path` entry. */
static const char *sibling_value(git_config *config, const git_config_entry *path, const char *key)
{
	int stem = (int)(strlen(path->name) - strlen("path"));
	g_autofree char *name = g_strdup_printf("%.*s%s", stem, path->name, key);
	const char *value;

	return git_config_get_string(&value, config, name) < 0 ? NULL : value;
}

/* An entry with no link in the tree is left over from a removed submodule, and git ignores it. */
static void add_submodule(GPtrArray *submodules, git_tree *tree, git_config *config,
			  const git_config_entry *path)
{
	const char *url = sibling_value(config, path, "url");
	g_autoptr(git_tree_entry) link = NULL;

	if (str_empty(url) || !path->value || !path_is_contained(path->value) ||
	    git_tree_entry_bypath(&link, tree, path->value) < 0 ||
	    git_tree_entry_filemode(link) != GIT_FILEMODE_COMMIT)
		return;
	struct submodule *submodule = g_new(struct submodule, 1);

	submodule->path = g_strdup(path->value);
	submodule->url = g_strdup(url);
	submodule->skipped = str_equal(sibling_value(config, path, "update"), "none");
	git_oid_tostr(submodule->commit, sizeof(submodule->commit), git_tree_entry_id(link));
	g_ptr_array_add(submodules, submodule);
}

/* libgit2 parses its configuration syntax from files only. */
static git_config *parse_config(const char *text, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	g_autoptr(git_config) config = NULL;
	git_config *snapshot = NULL;

	if (!scratch)
		return NULL;
	g_autofree char *path = path_join(scratch, ".gitmodules");

	if (fs_write_scratch(path, text, strlen(text), 0600, error) &&
	    (git_config_open_ondisk(&config, path) < 0 ||
	     git_config_snapshot(&snapshot, config) < 0))
		fail_libgit(error, "cannot read .gitmodules");
	return snapshot;
}

static bool read_submodules(GPtrArray *submodules, git_tree *tree, const char *text, GError **error)
{
	g_autoptr(git_config) config = parse_config(text, error);
	git_config_iterator *iterator;
	git_config_entry *entry;

	if (!config)
		return false;
	if (git_config_iterator_new(&iterator, config) < 0)
		return fail_libgit(error, "cannot read .gitmodules");
	while (git_config_next(&entry, iterator) == 0)
		if (entry->include_depth == 0 && g_str_has_prefix(entry->name, "submodule.") &&
		    g_str_has_suffix(entry->name, ".path"))
			add_submodule(submodules, tree, config, entry);
	git_config_iterator_free(iterator);
	return true;
}

GPtrArray *repo_submodules(struct repo *repo, const char *commit, GError **error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)submodule_free);
	g_autoptr(git_tree) tree = root_of(repo, commit, error);

	if (!tree)
		return NULL;
	if (!git_tree_entry_byname(tree, ".gitmodules"))
		return g_steal_pointer(&found);
	g_autofree char *text =
		repo_read_file(repo, commit, ".gitmodules", GITMODULES_MAX_BYTES, NULL, error);

	return text && read_submodules(found, tree, text, error) ? g_steal_pointer(&found) : NULL;
}
