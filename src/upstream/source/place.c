#include "upstream/source/place.h"

#include "base/archive/extract.h"
#include "base/atomic_file.h"
#include "base/confined.h"
#include "base/fs.h"
#include "base/str.h"

static bool is_real_folder(const char *path)
{
	struct stat info;

	return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool place_merge(const char *from, const char *to, GError **error)
{
	g_autoptr(GPtrArray) names = fs_list(from, error);

	for (unsigned i = 0; names && i < names->len; i++) {
		g_autofree char *source = path_join(from, names->pdata[i]);
		g_autofree char *target = path_join(to, names->pdata[i]);
		bool moved =
			is_real_folder(source) && is_real_folder(target) &&
					!str_equal(names->pdata[i], ".git")
				? place_merge(source, target, error)
				: fs_remove(target, error) && atomic_move(source, target, 0, error);

		if (!moved)
			return false;
	}
	return names != NULL;
}

/* Sets *kept if `relative`, or anything below it, stays. */
static bool prune(const char *tree, const char *relative, struct globs filter, bool *kept,
		  GError **error)
{
	g_autofree char *path = path_join(tree, relative);
	g_autoptr(GPtrArray) names = is_real_folder(path) ? fs_list(path, error) : strings_new();
	bool stays = *relative && globs_select(filter, relative);

	for (guint i = 0; names && i < names->len; i++) {
		g_autofree char *inner = path_join(relative, names->pdata[i]);
		bool is_spared = str_equal(names->pdata[i], ".git") &&
				 globs_select((struct globs){ .exclude = filter.exclude }, inner);

		if (!is_spared && !prune(tree, inner, filter, &stays, error))
			return false;
	}
	*kept |= stays;
	return names && (stays || fs_remove(path, error));
}

bool place_filter(const char *tree, struct globs filter, GError **error)
{
	bool kept = false;

	if (!prune(tree, "", filter, &kept, error))
		return false;
	if (kept)
		return true;
	fail(error, ERR_INVALID, "its `filter` leaves no file");
	return fail_hint(error, "patterns start at the source's root, which for an archive lies "
				"within its lone top-level folder");
}

static bool unpack(const char *archive, const struct source_spec *spec, const char *folder,
		   GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(folder, error);

	if (!scratch || !extract_archive(archive, scratch, error))
		return false;
	g_autoptr(GPtrArray) names = fs_list(scratch, error);

	if (!names)
		return false;
	g_autofree char *lone =
		spec->hoists && names->len == 1 ? path_join(scratch, names->pdata[0]) : NULL;
	const char *root = lone && is_real_folder(lone) ? lone : scratch;

	return (!source_spec_is_filtered(spec) || place_filter(root, spec->filter, error)) &&
	       place_merge(root, folder, error);
}

bool place_file(const char *file, bool is_archive, const struct source_spec *spec,
		const char *folder, GError **error)
{
	bool unpacks = spec->unpacking == UNPACK_ARCHIVES ? is_archive && !spec->file_name
							  : spec->unpacking == UNPACK_ALWAYS;

	if (unpacks && !unpack(file, spec, folder, error))
		return false;
	if (unpacks && !spec->file_name)
		return true;
	g_autofree char *own_name = g_path_get_basename(file);
	g_autofree char *target = confined_resolve_name(folder, spec->file_name ?: own_name, error);

	return target && fs_make_parent(target, error) && fs_copy_file(file, target, error);
}
