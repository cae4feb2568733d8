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
#include "env/install/placeholder.h"

static char *installed_path(const struct prefix_python *python, const char *path)
{
	const char *module = python ? path_within(path, "site-packages") : NULL;
	const char *script = python ? path_within(path, "python-scripts") : NULL;

	if (module)
		return path_join(python->site_packages, module);
	return script ? path_join("bin", script) : g_strdup(path);
}

static void adopt_intact_files(struct inventory_package *files,
			       const struct inventory_package *earlier)
{
	/* Its key is the same, and so is the order of its files. */
	for (guint i = 0; earlier && i < MIN(files->files->len, earlier->files->len); i++) {
		struct inventory_file *file = inventory_file_at(files, i);
		const struct inventory_file *before = inventory_file_at(earlier, i);

		if (!before->intact || !str_equal(before->path, file->path))
			continue;
		file->intact = true;
		file->is_folder = before->is_folder;
		file->stamp = before->stamp;
	}
}

/* The files are those of `paths`, then the entry points, and last the record in conda-meta. */
void link_package_plan(struct extracted_package *package, const struct inventory_package *earlier)
{
	struct inventory_package *files = inventory_package_new(package->key);
	g_autofree char *stem = package_record_stem(package->index);
	g_autofree char *record = g_strconcat("conda-meta/", stem, ".json", NULL);

	for (guint i = 0; i < package->paths->len; i++) {
		const struct package_path *entry = package->paths->pdata[i];
		g_autofree char *target = installed_path(package->python, entry->path);
		struct inventory_file *file = inventory_package_add(files, target);

		file->is_folder = str_equal(entry->type, "directory");
		file->holds_prefix = !str_empty(entry->placeholder);
	}
	for (guint i = 0; i < package->entry_points->len; i++) {
		const struct entry_point *entry = package->entry_points->pdata[i];
		g_autofree char *target = path_join("bin", entry->command);

		inventory_package_add(files, target)->holds_prefix = true;
	}
	inventory_package_add(files, record);
	adopt_intact_files(files, earlier);
	package->files = files;
}

struct linking {
	const struct extracted_package *package;
	const char *prefix;
	struct confined *from, *to;
};

static bool copy_file(const struct linking *job, const struct package_path *entry,
		      struct place source, const struct stat *info, const char *target,
		      GError **error)
{
	const struct replacement replacement = {
		.placeholder = entry->placeholder,
		.prefix = job->prefix,
		.binary = str_equal(entry->file_mode, "binary"),
	};
	g_autofree char *path = path_join(job->prefix, target);

	AUTO_CLOSE int from = openat(source.folder, source.name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

	if (from < 0)
		return fail_errno(error, "cannot read its file %s", entry->path);
	AUTO_CLOSE int to = confined_create(job->to, target, info->st_mode, error);

	if (to < 0 || !(str_empty(replacement.placeholder)
				? fs_copy_fd(from, to, path, error)
				: placeholder_copy(from, to, &replacement, path, error)))
		return false;
	/* Bytecode is only valid for a source of the time that it names, and make compares times.
	 */
	futimens(to, (struct timespec[]){ info->st_atim, info->st_mtim });
	return true;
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
	if (job->package->key && extracted_file_is_damaged(job->package->folder, entry, &info))
		return fail(error, ERR_INVALID, "its file %s has changed in size", path);
	bool may_move = !job->package->key && str_empty(entry->placeholder);

	return (may_move && renameat(from.folder, from.name, to.folder, to.name) == 0) ||
	       copy_file(job, entry, from, &info, target, error);
}

static bool write_text(const struct linking *job, const char *target, mode_t mode, const char *text,
		       GError **error)
{
	g_autofree char *path = path_join(job->prefix, target);

	AUTO_CLOSE int fd = confined_create(job->to, target, mode, error);

	return fd >= 0 && fs_write_fd(fd, text, strlen(text), path, error);
}

static char *record_text(const struct extracted_package *package)
{
	g_autoptr(GPtrArray) installed = package_paths_new();

	for (guint i = 0; i + 1 < package->files->files->len; i++) {
		const char *target = inventory_file_at(package->files, i)->path;

		if (i < package->paths->len)
			package_paths_add_moved(installed, package->paths->pdata[i], target);
		else
			package_paths_add(installed, target, "unix_python_entry_point");
	}
	return installed_record_text(package->index, package->item->record, package->item->path,
				     installed);
}

static bool write_file(const struct linking *job, guint index, const char *target, GError **error)
{
	const struct extracted_package *package = job->package;

	if (index < package->paths->len)
		return link_entry(job, package->paths->pdata[index], target, error);
	index -= package->paths->len;
	bool is_script = index < package->entry_points->len;
	g_autofree char *text = is_script ? entry_point_script(package->entry_points->pdata[index],
							       package->python, false)
					  : record_text(package);

	return write_text(job, target, is_script ? 0755 : 0644, text, error);
}

static bool take_stamp(const struct linking *job, struct inventory_file *file, GError **error)
{
	struct place place;
	struct stat info;

	if (!confined_locate(job->to, file->path, &place, error))
		return false;
	if (fstatat(place.folder, place.name, &info, AT_SYMLINK_NOFOLLOW) < 0)
		return fail_errno(error, "cannot read %s/%s", job->prefix, file->path);
	g_autofree char *folder = S_ISDIR(info.st_mode) ? path_join(job->prefix, file->path) : NULL;

	file->stamp = folder ? stamp_at(folder) : stamp_of_file(&info);
	file->intact = true;
	return true;
}

static bool is_below_link(GHashTable *owners, const char *path)
{
	g_autofree char *folder = g_strdup(path);

	for (char *slash; owners && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		const struct inventory_file *owner = g_hash_table_lookup(owners, folder);

		if (owner && !owner->is_folder)
			return true;
	}
	return false;
}

static bool link_files(const struct linking *job, GHashTable *owners, GError **error)
{
	for (guint i = 0; i < job->package->files->files->len; i++) {
		struct inventory_file *file = inventory_file_at(job->package->files, i);

		if (file->intact || file->lost || is_below_link(owners, file->path))
			continue;
		if (!cancel_check(error) || !write_file(job, i, file->path, error) ||
		    !take_stamp(job, file, error))
			return false;
	}
	return true;
}

bool link_package(const struct extracted_package *package, const char *prefix, GHashTable *owners,
		  GError **error)
{
	if (inventory_package_is_complete(package->files))
		return true;
	g_autoptr(Confined) from = confined_open(package->folder, false, error);
	g_autoptr(Confined) to = from ? confined_open(prefix, true, error) : NULL;

	return (to && link_files(&(struct linking){ package, prefix, from, to }, owners, error)) ||
	       fail_context(error, "cannot install %s", package->item->path);
}
