#include "upstream/source/committed.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/hash.h"
#include "base/str.h"
#include "upstream/git/tree.h"

/* How many files one call of git is asked about. */
#define FILTER_BATCH 100

#define LFS_POINTER_MAX_BYTES 1024
#define TEXT_MAX_BYTES (128 << 20)

/* The folder's own work tree, or that of a submodule. */
struct checkout {
	struct work_tree *tree;
	struct repo *repo;
	GPtrArray *entries; /* struct tree_entry */
	GPtrArray *unequal; /* borrowed struct file whose bytes differ: a filter may explain that */
	char *url;          /* of a submodule, as .gitmodules has it */
};

struct file {
	struct checkout *checkout;
	const struct tree_entry *entry;
	bool compared;
	const char *sha256; /* borrowed: of the bytes that were compared */
};

struct committed {
	char *folder;
	GPtrArray *checkouts; /* the folder's own comes first */
	GHashTable *files;    /* by path */
	GHashTable *folders;  /* a set */
	char *difference;     /* the first that was found */
};

static void free_checkout(gpointer data)
{
	struct checkout *checkout = data;

	work_tree_free(checkout->tree);
	g_clear_pointer(&checkout->repo, repo_free);
	g_clear_pointer(&checkout->entries, g_ptr_array_unref);
	g_ptr_array_unref(checkout->unequal);
	g_free(checkout->url);
	g_free(checkout);
}

void committed_free(struct committed *committed)
{
	if (!committed)
		return;
	g_hash_table_unref(committed->files);
	g_hash_table_unref(committed->folders);
	g_ptr_array_unref(committed->checkouts);
	g_free(committed->folder);
	g_free(committed->difference);
	g_free(committed);
}

static void note_difference(struct committed *committed, const char *path)
{
	if (!committed->difference)
		committed->difference = g_strdup(path);
}

static void add_folder(struct committed *committed, const char *path)
{
	if (committed_has_folder(committed, path))
		return;
	g_autofree char *parent = g_path_get_dirname(path);

	g_hash_table_add(committed->folders, g_strdup(path));
	add_folder(committed, parent);
}

static struct file *add_file(struct committed *committed, struct checkout *checkout,
			     const struct tree_entry *entry)
{
	struct file *file = g_new(struct file, 1);
	char *path = path_join(checkout->tree->root, entry->path);
	g_autofree char *parent = g_path_get_dirname(path);

	*file = (struct file){ checkout, entry };
	g_hash_table_insert(committed->files, path, file);
	add_folder(committed, parent);
	return file;
}

static char *submodule_url(const struct checkout *outer, const char *path)
{
	g_autoptr(GPtrArray) listed = repo_submodules(outer->repo, outer->tree->commit, NULL);

	for (guint i = 0; listed && i < listed->len; i++) {
		const struct submodule *submodule = listed->pdata[i];

		if (str_equal(submodule->path, path))
			return g_strdup(submodule->url);
	}
	return NULL;
}

static struct checkout *add_checkout(struct committed *committed, struct work_tree *tree,
				     const char *within, GError **error);

/* One that is not checked out has no files, like a git source's with `submodules: false`. */
static bool add_submodule(struct committed *committed, const struct checkout *outer,
			  const struct tree_entry *entry, GError **error)
{
	g_autofree char *path = path_join(outer->tree->root, entry->path);
	g_autoptr(WorkTree) tree = work_tree_find(path, NULL);

	add_folder(committed, path);
	if (!tree || !str_equal(tree->root, path))
		return true;
	if (!str_equal(tree->commit, entry->id))
		note_difference(committed, path);
	struct checkout *checkout = add_checkout(committed, g_steal_pointer(&tree), "", error);

	if (checkout)
		checkout->url = submodule_url(outer, entry->path);
	return checkout != NULL;
}

/* Takes `tree`. */
static struct checkout *add_checkout(struct committed *committed, struct work_tree *tree,
				     const char *within, GError **error)
{
	struct checkout *checkout = g_new(struct checkout, 1);

	*checkout = (struct checkout){ tree, repo_open_in_place(tree->root, error),
				       .unequal = g_ptr_array_new() };
	g_ptr_array_add(committed->checkouts, checkout);
	if (!checkout->repo ||
	    !(checkout->entries = repo_list_path(checkout->repo, tree->commit, within, error)))
		return NULL;
	for (guint i = 0; i < checkout->entries->len; i++) {
		const struct tree_entry *entry = checkout->entries->pdata[i];

		if (entry->kind != TREE_SUBMODULE)
			add_file(committed, checkout, entry);
		else if (!add_submodule(committed, checkout, entry, error))
			return NULL;
	}
	return checkout;
}

struct committed *committed_open(const char *folder, GError **error)
{
	struct work_tree *tree = work_tree_find(folder, error);

	if (!tree)
		return NULL;
	g_autoptr(Committed) committed = g_new(struct committed, 1);

	*committed = (struct committed){
		.folder = g_strdup(folder),
		.checkouts = g_ptr_array_new_with_free_func(free_checkout),
		.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	return add_checkout(committed, tree, path_within(folder, tree->root), error)
		       ? g_steal_pointer(&committed)
		       : NULL;
}

static struct checkout *own_checkout(const struct committed *committed)
{
	return committed->checkouts->pdata[0];
}

const struct work_tree *committed_work_tree(const struct committed *committed)
{
	return own_checkout(committed)->tree;
}

struct repo *committed_repo(const struct committed *committed)
{
	return own_checkout(committed)->repo;
}

void committed_add_submodules(const struct committed *committed, GPtrArray *submodules)
{
	for (guint i = 1; i < committed->checkouts->len; i++) {
		const struct checkout *checkout = committed->checkouts->pdata[i];
		struct submodule *submodule = g_new0(struct submodule, 1);

		submodule->path = g_strdup(path_within(checkout->tree->root, committed->folder));
		submodule->url = g_strdup(checkout->url ?: "");
		g_strlcpy(submodule->commit, checkout->tree->commit, sizeof(submodule->commit));
		g_ptr_array_add(submodules, submodule);
	}
}

bool committed_has_file(const struct committed *committed, const char *path)
{
	return committed && g_hash_table_contains(committed->files, path);
}

bool committed_has_folder(const struct committed *committed, const char *path)
{
	return committed && g_hash_table_contains(committed->folders, path);
}

/* The rest of the commit is read only where a link leads to it. */
static struct file *find_file(struct committed *committed, const char *path)
{
	struct checkout *own = own_checkout(committed);
	const char *relative = path_within(path, own->tree->root);

	if (committed_has_file(committed, path) || path_within(path, committed->folder) ||
	    str_empty(relative))
		return g_hash_table_lookup(committed->files, path);
	g_autoptr(GPtrArray) found = repo_list_path(own->repo, own->tree->commit, relative, NULL);
	struct tree_entry *entry = found && found->len == 1 ? found->pdata[0] : NULL;

	if (!entry || !str_equal(entry->path, relative))
		return NULL;
	g_ptr_array_add(own->entries, g_ptr_array_steal_index(found, 0));
	return add_file(committed, own, entry);
}

void committed_compare_file(struct committed *committed, const char *path, mode_t mode,
			    const char *blob_id, const char *sha256)
{
	struct file *file = find_file(committed, path);

	if (!file || file->entry->kind != TREE_FILE ||
	    file->entry->executable != !!(mode & S_IXUSR))
		note_difference(committed, path);
	else if (!str_equal(file->entry->id, blob_id))
		g_ptr_array_add(file->checkout->unequal, file);
	if (file) {
		file->compared = true;
		file->sha256 = sha256;
	}
}

static struct hasher *blob_hasher(size_t size)
{
	struct hasher *hasher = hasher_new(HASH_SHA1);
	g_autofree char *header = g_strdup_printf("blob %zu", size);

	hasher_add_field(hasher, header);
	return hasher;
}

static bool is_blob(const char *id, const char *content, size_t size)
{
	g_autoptr(Hasher) hasher = blob_hasher(size);

	hasher_add(hasher, content, size);
	g_autofree char *found = hasher_finish(hasher);

	return str_equal(found, id);
}

void committed_compare_link(struct committed *committed, const char *path, const char *target)
{
	struct file *file = find_file(committed, path);

	if (!file || file->entry->kind != TREE_LINK ||
	    !is_blob(file->entry->id, target, strlen(target)))
		note_difference(committed, path);
	if (file)
		file->compared = true;
}

void committed_compare_absent(struct committed *committed, const char *path)
{
	if (find_file(committed, path))
		note_difference(committed, path);
}

char *committed_hash_file(const char *path, char **blob_id, GError **error)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat info;
	char block[65536];
	ssize_t got;

	if (fd < 0 || fstat(fd, &info) < 0)
		return or_null(fail_errno(error, "cannot read %s", path));
	g_autoptr(Hasher) content = hasher_new(HASH_SHA256);
	g_autoptr(Hasher) blob = blob_hasher((size_t)info.st_size);

	while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0) {
		hasher_add(content, block, (size_t)got);
		hasher_add(blob, block, (size_t)got);
		if (!cancel_check(error))
			return NULL;
	}
	if (got < 0)
		return or_null(fail_errno(error, "cannot read %s", path));
	*blob_id = hasher_finish(blob);
	return hasher_finish(content);
}

static bool is_lfs_content(const struct file *file)
{
	g_autofree char *pointer = repo_read_blob(file->checkout->repo, file->entry->id,
						  LFS_POINTER_MAX_BYTES, NULL, NULL);
	const char *line = pointer ? strstr(pointer, "\noid sha256:") : NULL;

	return line && file->sha256 &&
	       g_str_has_prefix(line + strlen("\noid sha256:"), file->sha256);
}

static bool differs_in_line_ends(const struct tree_entry *entry, const char *path)
{
	size_t size, kept = 0;
	g_autofree char *text = fs_read(path, TEXT_MAX_BYTES, &size, NULL);

	if (!text)
		return false;
	for (size_t i = 0; i < size; i++)
		if (text[i] != '\r' || text[i + 1] != '\n')
			text[kept++] = text[i];
	return is_blob(entry->id, text, kept);
}

static bool is_as_checked_out(const struct file *file)
{
	g_autoptr(GString) text = work_tree_checkout_text(file->checkout->tree, file->entry->path);
	g_autofree char *wanted = text ? hash_bytes(HASH_SHA256, text->str, text->len) : NULL;

	return wanted && str_equal(file->sha256, wanted);
}

/* A filter that turns a file into the committed one may do so by dropping an edit. */
static bool is_only_converted(const struct file *file, const char *path)
{
	return is_lfs_content(file) || differs_in_line_ends(file->entry, path) ||
	       is_as_checked_out(file);
}

static void compare_filtered(struct committed *committed, const struct checkout *checkout,
			     guint first)
{
	struct file **batch = (struct file **)checkout->unequal->pdata + first;
	guint count = MIN(FILTER_BATCH, checkout->unequal->len - first);
	g_autoptr(GPtrArray) paths = strings_new();

	for (guint i = 0; i < count; i++)
		strings_add(paths, batch[i]->entry->path);
	g_auto(GStrv) ids = work_tree_filtered_ids(checkout->tree, strings_vector(paths));
	bool answered = ids && g_strv_length(ids) == count;

	for (guint i = 0; !committed->difference && i < count; i++) {
		g_autofree char *path = path_join(checkout->tree->root, batch[i]->entry->path);

		if (!answered || !str_equal(ids[i], batch[i]->entry->id) ||
		    !is_only_converted(batch[i], path))
			note_difference(committed, path);
	}
}

static void find_missing(struct committed *committed, const struct checkout *checkout,
			 bool (*is_left_out)(const char *path, const void *data), const void *data)
{
	g_autoptr(GHashTable) sparse = NULL;

	for (guint i = 0; !committed->difference && i < checkout->entries->len; i++) {
		const struct tree_entry *entry = checkout->entries->pdata[i];
		g_autofree char *path = path_join(checkout->tree->root, entry->path);
		const struct file *file = g_hash_table_lookup(committed->files, path);

		if (!file || file->compared || is_left_out(path, data))
			continue;
		if (!sparse)
			sparse = work_tree_sparse_paths(checkout->tree);
		if (!g_hash_table_contains(sparse, entry->path))
			note_difference(committed, path);
	}
}

const char *committed_difference(struct committed *committed,
				 bool (*is_left_out)(const char *path, const void *data),
				 const void *data)
{
	for (guint i = 0; i < committed->checkouts->len; i++) {
		const struct checkout *checkout = committed->checkouts->pdata[i];

		for (guint j = 0; !committed->difference && j < checkout->unequal->len;
		     j += FILTER_BATCH)
			compare_filtered(committed, checkout, j);
		find_missing(committed, checkout, is_left_out, data);
	}
	return committed->difference;
}
