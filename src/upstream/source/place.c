#include "upstream/source/place.h"

#include "base/archive/extract.h"
#include "base/atomic_file.h"
#include "base/confined.h"
#include "base/fs.h"

static bool is_real_folder(const char *path)
{
	struct stat info;

	return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

/* Moves what is in `from` into `to`. Folders are merged, and anything else is replaced. */
static bool merge(const char *from, const char *to, GError **error)
{
	g_autoptr(GPtrArray) names = fs_list(from, error);

	for (unsigned i = 0; names && i < names->len; i++) {
		g_autofree char *source = path_join(from, names->pdata[i]);
		g_autofree char *target = path_join(to, names->pdata[i]);
		bool moved =
			is_real_folder(source) && is_real_folder(target)
				? merge(source, target, error)
				: fs_remove(target, error) && atomic_move(source, target, 0, error);

		if (!moved)
			return false;
	}
	return names != NULL;
}

static bool unpack(const char *archive, const char *folder, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(folder, error);

	if (!scratch || !extract_archive(archive, scratch, error))
		return false;
	g_autoptr(GPtrArray) names = fs_list(scratch, error);

	if (!names)
		return false;
	g_autofree char *lone = names->len == 1 ? path_join(scratch, names->pdata[0]) : NULL;

	return merge(lone && is_real_folder(lone) ? lone : scratch, folder, error);
}

bool place_file(const char *file, const char *file_name, const char *folder, GError **error)
{
	g_autofree char *own_name = g_path_get_basename(file);

	if (!file_name && extract_knows_name(own_name))
		return unpack(file, folder, error);
	g_autofree char *target =
		confined_resolve_name(folder, file_name ? file_name : own_name, error);

	return target && fs_make_parent(target, error) && fs_copy_file(file, target, error);
}
