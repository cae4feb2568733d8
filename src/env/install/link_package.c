#include "env/install/link_package.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/confined.h"
#include "base/fs.h"
#include "base/str.h"
#include "conda/entry_point.h"
#include "conda/paths.h"

#define BLOCK_SIZE (128 << 10)

struct rewriting {
	const struct replacement *replacement;
	GString *out;
	size_t padding; /* NULs that the current string owes */
};

static void pay_padding(struct rewriting *job)
{
	for (; job->padding > 0; job->padding--)
		g_string_append_c(job->out, '\0');
}

static void pass_through(struct rewriting *job, const char *bytes, size_t size)
{
	const char *string_end = job->padding ? memchr(bytes, '\0', size) : NULL;
	size_t before = string_end ? (size_t)(string_end - bytes) : 0;

	if (string_end) {
		g_string_append_len(job->out, bytes, before);
		pay_padding(job);
	}
	g_string_append_len(job->out, bytes + before, size - before);
}

/* Returns how much was used. Unless this is the end, what may start a placeholder is left. */
static size_t rewrite(struct rewriting *job, const char *bytes, size_t size, bool at_end)
{
	const struct replacement *replacement = job->replacement;
	size_t length = strlen(replacement->placeholder), used = 0;

	for (const char *hit;
	     (hit = memmem(bytes + used, size - used, replacement->placeholder, length));) {
		pass_through(job, bytes + used, hit - (bytes + used));
		g_string_append(job->out, replacement->prefix);
		if (replacement->binary)
			job->padding += length - strlen(replacement->prefix);
		used = hit - bytes + length;
	}
	size_t end = size - (at_end ? 0 : MIN(size - used, length - 1));

	pass_through(job, bytes + used, end - used);
	if (at_end)
		pay_padding(job);
	return end;
}

static void repair_shebang(GString *script, const char *prefix)
{
	if (!g_str_has_prefix(script->str, "#!"))
		return;
	const char *program = script->str + 2 + strspn(script->str + 2, " ");

	if (!g_str_has_prefix(program, prefix) ||
	    (strcspn(script->str, "\n") <= SHEBANG_MAX_LENGTH && !strchr(prefix, ' ')))
		return;
	const char *inside = program + strlen(prefix);
	const char *slash = memrchr(inside, '/', strcspn(inside, " \t\n"));

	if (!slash)
		return;
	const char *rest = slash + strcspn(slash, " \t\n");
	/* The kernel passes the rest of the line as one word, which -S splits. */
	bool has_arguments = rest[strspn(rest, " \t")] != '\n' && *rest;

	g_string_erase(script, 0, slash + 1 - script->str);
	g_string_prepend(script, has_arguments ? "#!/usr/bin/env -S " : "#!/usr/bin/env ");
}

bool placeholder_copy(int from, int to, const struct replacement *replacement, const char *path,
		      GError **error)
{
	size_t length = strlen(replacement->placeholder), held = 0;
	g_autofree char *block = g_malloc(length + BLOCK_SIZE);
	g_autoptr(GString) out = g_string_new(NULL);
	struct rewriting job = { replacement, out };
	ssize_t got = 1;

	if (replacement->binary && strlen(replacement->prefix) > length)
		return fail(error, ERR_FAILED,
			    "cannot install %s: the binary has room for a prefix of %zu bytes only",
			    path, length);
	for (bool first = true; got > 0; first = false) {
		got = TEMP_FAILURE_RETRY(read(from, block + held, BLOCK_SIZE));
		if (got < 0)
			return fail_errno(error, "cannot read the source of %s", path);
		/* Files are read short only at their end, and a script's first line must be whole.
		 */
		size_t used = rewrite(&job, block, held + got, got < BLOCK_SIZE);

		held += got - used;
		memmove(block, block + used, held);
		if (first && !replacement->binary)
			repair_shebang(out, replacement->prefix);
		if (!fs_write_fd(to, out->str, out->len, path, error) || !cancel_check(error))
			return false;
		g_string_truncate(out, 0);
	}
	return true;
}

struct linking {
	const struct extracted_package *package;
	const char *prefix;
	const struct prefix_python *python; /* only for a noarch Python package */
	struct confined *from, *to;
	GPtrArray *installed;
};

static char *installed_path(const struct linking *job, const char *path)
{
	const char *module = job->python ? path_within(path, "site-packages") : NULL;
	const char *script = job->python ? path_within(path, "python-scripts") : NULL;

	if (module)
		return path_join(job->python->site_packages, module);
	return script ? path_join("bin", script) : g_strdup(path);
}

static bool copy_file(const struct linking *job, const struct package_path *entry,
		      struct place source, const char *target, GError **error)
{
	const struct replacement replacement = {
		.placeholder = entry->placeholder,
		.prefix = job->prefix,
		.binary = str_equal(entry->file_mode, "binary"),
	};
	g_autofree char *path = path_join(job->prefix, target);

	AUTO_CLOSE int from = openat(source.folder, source.name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	struct stat info;

	if (from < 0 || fstat(from, &info) < 0)
		return fail_errno(error, "cannot read its file %s", entry->path);
	AUTO_CLOSE int to = confined_create(job->to, target, info.st_mode, error);

	if (to < 0 || !(str_empty(replacement.placeholder)
				? fs_copy_fd(from, to, path, error)
				: placeholder_copy(from, to, &replacement, path, error)))
		return false;
	/* Bytecode is only valid for a source file of the time that it names. */
	futimens(to, (struct timespec[]){ info.st_atim, info.st_mtim });
	return true;
}

/* False if the file has to be copied after all. */
static bool share_file(const struct linking *job, const struct package_path *entry,
		       struct place source, struct place target)
{
	if (!str_empty(entry->placeholder))
		return false;
	if (job->package->method == LINK_BY_MOVE)
		return renameat(source.folder, source.name, target.folder, target.name) == 0;
	return job->package->method == LINK_BY_HARD_LINK && !entry->no_link &&
	       linkat(source.folder, source.name, target.folder, target.name, 0) == 0;
}

static bool copy_link(const struct linking *job, struct place source, const char *target,
		      GError **error)
{
	char text[PATH_MAX] = "";

	if (readlinkat(source.folder, source.name, text, sizeof(text) - 1) < 0)
		return fail_errno(error, "cannot read its link %s", target);
	return confined_symlink(job->to, target, text, error);
}

static bool link_entry(const struct linking *job, const struct package_path *entry,
		       const char *target, GError **error)
{
	const char *path = entry->path;
	struct place from, to;
	struct stat info;

	if (str_equal(entry->type, "directory"))
		return confined_make_folder(job->to, target, error);
	if (!confined_locate(job->from, path, &from, error) ||
	    !confined_locate(job->to, target, &to, error))
		return false;
	if (fstatat(from.folder, from.name, &info, AT_SYMLINK_NOFOLLOW) < 0)
		return fail_errno(error, "cannot read its file %s", path);
	if (S_ISLNK(info.st_mode))
		return copy_link(job, from, target, error);
	if (S_ISDIR(info.st_mode))
		return confined_make_folder(job->to, target, error);
	if (!S_ISREG(info.st_mode))
		return fail(error, ERR_INVALID, "its %s is not a file", path);
	return share_file(job, entry, from, to) || copy_file(job, entry, from, target, error);
}

static bool link_files(const struct linking *job, GError **error)
{
	for (guint i = 0; i < job->package->paths->len; i++) {
		const struct package_path *entry = job->package->paths->pdata[i];
		g_autofree char *target = installed_path(job, entry->path);

		if (!cancel_check(error) || !link_entry(job, entry, target, error))
			return false;
		package_paths_add_moved(job->installed, entry, target);
	}
	return true;
}

static bool write_entry_point(const struct linking *job, const char *text, GError **error)
{
	g_autoptr(EntryPoint) entry = entry_point_parse(text, error);

	if (!entry)
		return false;
	g_autofree char *target = path_join("bin", entry->command);
	g_autofree char *path = path_join(job->prefix, target);
	g_autofree char *script = entry_point_script(entry, job->python);

	AUTO_CLOSE int fd = confined_create(job->to, target, 0755, error);

	package_paths_add(job->installed, target, "unix_python_entry_point");
	return fd >= 0 && fs_write_fd(fd, script, strlen(script), path, error);
}

static bool write_entry_points(const struct linking *job, GError **error)
{
	const GPtrArray *texts = job->package->entry_points;

	for (guint i = 0; job->python && i < texts->len; i++)
		if (!write_entry_point(job, texts->pdata[i], error))
			return false;
	return true;
}

GPtrArray *link_package(const struct extracted_package *package, const char *prefix,
			const struct prefix_python *python, GError **error)
{
	bool for_python = str_equal(package->index->noarch, "python");

	if (for_python && !python) {
		fail(error, ERR_FAILED, "cannot install %s: the environment has no Python",
		     package->origin);
		return or_null(fail_hint(error, "add python to the package's run requirements"));
	}
	g_autoptr(Confined) from = confined_open(package->folder, false, error);
	g_autoptr(Confined) to = from ? confined_open(prefix, true, error) : NULL;
	g_autoptr(GPtrArray) installed = package_paths_new();
	const struct linking job = { package, prefix, for_python ? python : NULL,
				     from,    to,     installed };

	if (!to || !link_files(&job, error) || !write_entry_points(&job, error))
		return or_null(fail_context(error, "cannot install %s", package->origin));
	return g_steal_pointer(&installed);
}
