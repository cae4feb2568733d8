/* The store that is a folder on this machine. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/http/url.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "conda/platform.h"
#include "conda/repodata.h"

#define LOCK_KEY ".pkgtool.lock"
#define LOCK_WAIT_S 3600

struct directory {
	struct store store;
	bool is_output;
};

static char *directory_client_url(struct backend *backend, GError **error)
{
	return g_filename_to_uri(backend->folder, NULL, error);
}

/* Every writer holds the lock, so nothing changes between a read and a write: no version is kept.
 */
static GBytes *directory_read(struct backend *backend, const char *key, size_t limit,
			      char **version, GError **error)
{
	g_autofree char *path = path_join(backend->folder, key);
	size_t size;
	char *content = fs_read(path, limit, &size, error);

	if (content && version)
		*version = g_strdup("");
	return content ? g_bytes_new_take(content, size) : NULL;
}

static bool directory_download(struct backend *backend, const char *key, const char *path,
			       struct task *task G_GNUC_UNUSED, GError **error)
{
	g_autofree char *from = path_join(backend->folder, key);

	return atomic_copy(from, path, 0, error);
}

/* A file is only as durable as the names of the folders that lead to it. */
static bool make_parent_durably(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *above = g_path_get_dirname(folder);

	if (fs_is_dir(folder))
		return true;
	if (!make_parent_durably(folder, error) || !fs_make_dirs(folder, error))
		return false;
	AUTO_CLOSE int fd = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || fsync(fd) == 0 || errno == EINVAL ||
	       fail_errno(error, "cannot sync %s", above);
}

static struct directory *as_directory(struct store *store)
{
	return (struct directory *)store;
}

static char *prepare_write(struct store *store, const char *key, GError **error)
{
	g_autofree char *path = path_join(store->backend.folder, key);

	if (!as_directory(store)->is_output && !make_parent_durably(path, error))
		return NULL;
	return g_steal_pointer(&path);
}

static enum atomic_flags write_flags(struct store *store, const struct write_options *options)
{
	return (as_directory(store)->is_output ? 0 : ATOMIC_DURABLE) |
	       (options->condition == WRITE_IF_ABSENT ? ATOMIC_NO_REPLACE : 0);
}

static bool directory_write(struct store *store, const char *key, GBytes *content,
			    const struct write_options *options, GError **error)
{
	g_autofree char *path = prepare_write(store, key, error);

	return path && atomic_write(path, g_bytes_get_data(content, NULL),
				    g_bytes_get_size(content), write_flags(store, options), error);
}

static bool directory_upload(struct store *store, const char *key, const char *from,
			     const struct write_options *options, struct task *task G_GNUC_UNUSED,
			     GError **error)
{
	g_autofree char *path = prepare_write(store, key, error);

	return path && atomic_copy(from, path, write_flags(store, options), error);
}

static bool directory_stat(struct store *store, const char *key, struct object_info *info,
			   GError **error)
{
	g_autofree char *path = path_join(store->backend.folder, key);
	struct stat status;

	if (stat(path, &status) < 0)
		return fail_errno(error, "cannot read %s", path);
	*info = (struct object_info){ .size = (uint64_t)status.st_size };
	return true;
}

/* Like a bucket, it keeps no empty folders. */
static bool directory_remove(struct store *store, const char *key, GError **error)
{
	g_autofree char *path = path_join(store->backend.folder, key);
	size_t root_length = strlen(store->backend.folder);

	if (unlink(path) < 0 && errno != ENOENT)
		return fail_errno(error, "cannot remove %s", path);
	for (char *slash; (slash = strrchr(path, '/')) > path + root_length;) {
		*slash = '\0';
		if (rmdir(path) < 0)
			break;
	}
	return true;
}

struct key_listing {
	const char *folder;
	GPtrArray *keys;
};

static enum walk_action add_key(const struct walk_entry *entry, void *data,
				GError **error G_GNUC_UNUSED)
{
	const struct key_listing *listing = data;

	if (!S_ISDIR(entry->info.st_mode))
		strings_addf(listing->keys, "%s%s", listing->folder, entry->relative);
	else if (access(entry->path, R_OK | X_OK) < 0)
		return WALK_SKIP; /* such as lost+found */
	return WALK_CONTINUE;
}

static GPtrArray *directory_list(struct store *store, const char *folder, GError **error)
{
	g_autofree char *path = path_join(store->backend.folder, folder);
	g_autoptr(GPtrArray) keys = strings_new();

	if (fs_is_dir(path) &&
	    !fs_walk(path, add_key, &(struct key_listing){ folder, keys }, error))
		return NULL;
	return g_steal_pointer(&keys);
}

static bool is_our_folder(const char *name)
{
	return platform_is_known(name) ||
	       g_strv_contains(STRV("label", "pkgtool", "simple", "wheels"), name);
}

/* Removes what killed writers left. It runs on every change, so it neither sorts nor stats. */
static void sweep(const char *folder, bool is_root)
{
	DIR *dir = opendir(folder);

	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		const char *name = entry->d_name;

		if (g_str_has_prefix(name, ATOMIC_TEMP_PREFIX)) {
			unlinkat(dirfd(dir), name, 0);
		} else if (entry->d_type == DT_DIR &&
			   (is_root ? is_our_folder(name) : *name != '.')) {
			g_autofree char *below = path_join(folder, name);

			sweep(below, false);
		}
	}
	closedir(dir);
}

static struct lock *directory_lock(struct store *store, GError **error)
{
	g_autofree char *path = prepare_write(store, LOCK_KEY, error);
	struct lock *lock = path ? lock_take(path, LOCK_EXCLUSIVE, LOCK_WAIT_S, error) : NULL;

	if (lock && !as_directory(store)->is_output)
		sweep(store->backend.folder, true);
	return lock;
}

static const struct store_ops storing = {
	.write = directory_write,
	.upload = directory_upload,
	.stat = directory_stat,
	.remove = directory_remove,
	.list = directory_list,
	.lock = directory_lock,
};

static GPtrArray *directory_search_index(struct backend *backend, const char *folder,
					 struct index_query query, GError **error)
{
	g_autofree char *path = path_join(backend->folder, folder, query.subdir, REPODATA_FILE);
	g_autofree char *root = directory_client_url(backend, error);
	g_autofree char *url = root ? url_join(root, folder) : NULL;

	query.channel = url;
	return url ? index_file_find(path, &query, error) : NULL;
}

static struct byte_source *directory_open_file(struct backend *backend, const char *key,
					       GError **error)
{
	g_autofree char *path = path_join(backend->folder, key);

	return byte_source_from_file(path, error);
}

static void directory_close(struct backend *backend)
{
	g_free(backend);
}

static const struct backend_ops reading = {
	.close = directory_close,
	.client_url = directory_client_url,
	.read = directory_read,
	.download = directory_download,
	.open_file = directory_open_file,
	.search_index = directory_search_index,
	.admits_absence = true,
};

struct store *directory_open(const char *folder)
{
	struct directory *directory = g_new0(struct directory, 1);

	directory->store = (struct store){ { &reading, .folder = g_strdup(folder) }, &storing };
	return &directory->store;
}

void directory_use_for_output(struct store *directory)
{
	as_directory(directory)->is_output = true;
}
