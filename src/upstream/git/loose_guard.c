#include "upstream/git/loose_guard.h"

#include <fcntl.h>
#include <git2/sys/odb_backend.h>
#include <unistd.h>
#include <zlib.h>

/* Later versions of libgit2 declare git_error_set_str here. */
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif

#include "base/fs.h"
#include "base/str.h"
#include "upstream/git/seal.h"

/* libgit2 asks the highest first, and its loose objects have 1. */
#define GUARD_PRIORITY 2
#define PACK_PRIORITY 3
#define MOST_FOLDERS 64
#define ALTERNATES_MAX_BYTES (1 << 20)

/* A source of objects that has none: it only fails, or passes the request on. */
struct guard {
	git_odb_backend backend;
	GPtrArray *folders; /* objects/, and its alternates */
	char *mirror;
};

static bool inflates_to_its_end(int fd)
{
	unsigned char in[16384], out[32768];
	z_stream stream = { 0 };
	int status = inflateInit(&stream);

	while (status == Z_OK) {
		if (!stream.avail_in) {
			ssize_t got = read(fd, in, sizeof(in));

			stream.next_in = in;
			stream.avail_in = got > 0 ? (unsigned)got : 0;
		}
		stream.next_out = out;
		stream.avail_out = sizeof(out);
		status = inflate(&stream, Z_NO_FLUSH);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static bool check_file(const struct guard *guard, const char *folder, const char *name)
{
	g_autofree char *path = path_join(folder, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || inflates_to_its_end(fd))
		return true;
	g_autofree char *message = g_strdup_printf("the object %s is damaged", path);

	git_error_set_str(GIT_ERROR_ODB, message);
	if (guard->mirror)
		seal_withdraw(guard->mirror);
	return false;
}

static bool check_matches(const struct guard *guard, const char *folder, const char *start)
{
	if (strlen(start) == GIT_OID_HEXSZ - 2)
		return check_file(guard, folder, start);
	g_autoptr(GPtrArray) names = fs_list(folder, NULL);

	for (unsigned i = 0; names && i < names->len; i++)
		if (g_str_has_prefix(names->pdata[i], start) &&
		    !check_file(guard, folder, names->pdata[i]))
			return false;
	return true;
}

static int check_objects(git_odb_backend *backend, const git_oid *id, size_t digits)
{
	const struct guard *guard = (struct guard *)backend;
	char hex[GIT_OID_HEXSZ + 1] = "";

	git_oid_tostr(hex, MIN(digits + 1, sizeof(hex)), id);
	for (unsigned i = 0; i < guard->folders->len; i++) {
		g_autofree char *folder =
			g_strdup_printf("%s/%.2s", (char *)guard->folders->pdata[i], hex);

		if (!check_matches(guard, folder, hex + 2))
			return GIT_ERROR;
	}
	return GIT_ENOTFOUND;
}

static int guard_read(void **data G_GNUC_UNUSED, size_t *size G_GNUC_UNUSED,
		      git_object_t *type G_GNUC_UNUSED, git_odb_backend *backend, const git_oid *id)
{
	return check_objects(backend, id, GIT_OID_HEXSZ);
}

static int guard_read_prefix(git_oid *whole G_GNUC_UNUSED, void **data G_GNUC_UNUSED,
			     size_t *size G_GNUC_UNUSED, git_object_t *type G_GNUC_UNUSED,
			     git_odb_backend *backend, const git_oid *start, size_t digits)
{
	return check_objects(backend, start, digits);
}

static void guard_free(git_odb_backend *backend)
{
	struct guard *guard = (struct guard *)backend;

	g_ptr_array_unref(guard->folders);
	g_free(guard->mirror);
	g_free(guard);
}

static void add_alternates(GPtrArray *folders, const char *objects)
{
	g_autofree char *path = path_join(objects, "info", "alternates");
	g_autofree char *text = fs_read(path, ALTERNATES_MAX_BYTES, NULL, NULL);

	for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
		g_autofree char *folder = g_canonicalize_filename(line, objects);

		if (*line != '#' && folders->len < MOST_FOLDERS)
			strings_add_unique(folders, folder);
	}
}

void loose_guard_prepare(void)
{
	git_libgit2_opts(GIT_OPT_SET_ODB_PACKED_PRIORITY, PACK_PRIORITY);
}

int loose_guard_install(git_repository *handle, const char *mirror)
{
	git_odb *objects;
	int status = git_repository_odb(&objects, handle);

	if (status < 0)
		return status;
	struct guard *guard = g_new(struct guard, 1);

	*guard = (struct guard){ .backend = { .version = GIT_ODB_BACKEND_VERSION,
					      .read = guard_read,
					      .read_prefix = guard_read_prefix,
					      .free = guard_free },
				 .folders = strings_new(),
				 .mirror = g_strdup(mirror) };
	g_ptr_array_add(guard->folders,
			g_canonicalize_filename("objects", git_repository_commondir(handle)));
	for (unsigned i = 0; i < guard->folders->len; i++)
		add_alternates(guard->folders, guard->folders->pdata[i]);
	status = git_odb_add_backend(objects, &guard->backend, GUARD_PRIORITY);
	if (status < 0)
		guard_free(&guard->backend);
	git_odb_free(objects);
	return status;
}
