#include "channel/backend/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "conda/platform.h"

#define LOCK_KEY ".pkgtool.lock"
#define LOCK_WAIT_S 3600

struct directory {
	struct backend backend;
	char *root; /* absolute */
	bool is_output;
};

static struct directory *as_directory(struct backend *backend)
{
	return (struct directory *)backend;
}

static struct backend *directory_open(const char *url, GError **error)
{
	g_autofree char *path =
		strstr(url, "://") ? g_filename_from_uri(url, NULL, NULL) : g_strdup(url);
	const char *after_scheme = strstr(url, "://");

	if (!path || (after_scheme && after_scheme[3] != '/' &&
		      !g_str_has_prefix(after_scheme, "://localhost/"))) {
		g_autofree char *shown = str_redact(url);

		fail(error, ERR_INVALID, "%s is not a URL of a folder on this machine", shown);
		return or_null(fail_hint(error, "write file:///absolute/path, or just the path"));
	}
	if (fs_exists(path) && !fs_is_dir(path))
		return or_null(fail(error, ERR_INVALID, "the channel %s is not a folder", path));
	struct directory *directory = g_new0(struct directory, 1);

	directory->root = path_resolve(path);
	return &directory->backend;
}

static void directory_close(struct backend *backend)
{
	g_free(as_directory(backend)->root);
	g_free(backend);
}

void directory_use_for_output(struct backend *directory)
{
	as_directory(directory)->is_output = true;
}

static char *directory_client_url(struct backend *backend, GError **error)
{
	return g_filename_to_uri(as_directory(backend)->root, NULL, error);
}

static char *directory_path(struct backend *backend, const char *key)
{
	return path_join(as_directory(backend)->root, key);
}

/* Every writer holds the lock, so nothing changes between a read and a write: no version is kept.
 */
static GBytes *directory_read(struct backend *backend, const char *key, size_t limit,
			      char **version, GError **error)
{
	g_autofree char *path = directory_path(backend, key);
	size_t size;
	char *content = fs_read(path, limit, &size, error);

	if (content && version)
		*version = g_strdup("");
	return content ? g_bytes_new_take(content, size) : NULL;
}

static bool directory_download(struct backend *backend, const char *key, const char *path,
			       struct task *task G_GNUC_UNUSED, GError **error)
{
	g_autofree char *from = directory_path(backend, key);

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

static char *prepare_write(struct backend *backend, const char *key, GError **error)
{
	g_autofree char *path = directory_path(backend, key);

	if (!as_directory(backend)->is_output && !make_parent_durably(path, error))
		return NULL;
	return g_steal_pointer(&path);
}

static enum atomic_flags write_flags(struct backend *backend, const struct write_options *options)
{
	return (as_directory(backend)->is_output ? 0 : ATOMIC_DURABLE) |
	       (options->condition == WRITE_IF_ABSENT ? ATOMIC_NO_REPLACE : 0);
}

static bool directory_write(struct backend *backend, const char *key, GBytes *content,
			    const struct write_options *options, GError **error)
{
	g_autofree char *path = prepare_write(backend, key, error);

	return path &&
	       atomic_write(path, g_bytes_get_data(content, NULL), g_bytes_get_size(content),
			    write_flags(backend, options), error);
}

static bool directory_upload(struct backend *backend, const char *key, const char *from,
			     const struct write_options *options, struct task *task G_GNUC_UNUSED,
			     GError **error)
{
	g_autofree char *path = prepare_write(backend, key, error);

	return path && atomic_copy(from, path, write_flags(backend, options), error);
}

static bool directory_stat(struct backend *backend, const char *key, struct object_info *info,
			   GError **error)
{
	g_autofree char *path = directory_path(backend, key);
	struct stat status;

	if (stat(path, &status) < 0)
		return fail_errno(error, "cannot read %s", path);
	*info = (struct object_info){ .size = (uint64_t)status.st_size };
	return true;
}

/* Like a bucket, it keeps no empty folders. */
static bool directory_remove(struct backend *backend, const char *key, GError **error)
{
	g_autofree char *path = directory_path(backend, key);
	size_t root_length = strlen(as_directory(backend)->root);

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

static GPtrArray *directory_list(struct backend *backend, const char *folder, GError **error)
{
	g_autofree char *path = directory_path(backend, folder);
	g_autoptr(GPtrArray) keys = strings_new();

	if (fs_is_dir(path) &&
	    !fs_walk(path, add_key, &(struct key_listing){ folder, keys }, error))
		return NULL;
	return g_steal_pointer(&keys);
}

static bool is_our_folder(const char *name)
{
	return platform_is_known(name) || str_equal(name, "label") || str_equal(name, "pkgtool");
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

static struct lock *directory_lock(struct backend *backend, GError **error)
{
	g_autofree char *path = prepare_write(backend, LOCK_KEY, error);
	struct lock *lock = path ? lock_take(path, LOCK_EXCLUSIVE, LOCK_WAIT_S, error) : NULL;

	if (lock && !as_directory(backend)->is_output)
		sweep(as_directory(backend)->root, true);
	return lock;
}

const struct backend_ops backend_directory = {
	.scheme = "file",
	.open = directory_open,
	.close = directory_close,
	.client_url = directory_client_url,
	.read = directory_read,
	.download = directory_download,
	.write = directory_write,
	.upload = directory_upload,
	.stat = directory_stat,
	.remove = directory_remove,
	.list = directory_list,
	.lock = directory_lock,
	.local_path = directory_path,
};
