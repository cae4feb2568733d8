#include "run/sandbox/hard_links.h"

#include <stdio.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/str.h"

/* `files` maps a file's identity to a string list of its names. */
static enum walk_action note_name(const struct walk_entry *entry, void *files,
				  G_GNUC_UNUSED GError **error)
{
	if (!S_ISREG(entry->info.st_mode) || entry->info.st_nlink < 2)
		return WALK_CONTINUE;
	g_autofree char *identity = g_strdup_printf("%ju %ju", (uintmax_t)entry->info.st_dev,
						    (uintmax_t)entry->info.st_ino);

	if (!g_hash_table_contains(files, identity))
		g_hash_table_insert(files, g_strdup(identity), strings_new());
	strings_add(g_hash_table_lookup(files, identity), entry->path);
	return WALK_CONTINUE;
}

static bool replace_with_copy(const char *path, mode_t mode, const char *scratch, GError **error)
{
	g_autofree char *copy = path_join(scratch, "copy");

	if (!cancel_check(error) || !fs_copy_file(path, copy, error))
		return false;
	return (chmod(copy, mode & 0777) == 0 && rename(copy, path) == 0) ||
	       fail_errno(error, "cannot replace the hard link %s with a copy", path);
}

static bool detach(const GPtrArray *names, const char *scratch, GError **error)
{
	struct stat info;

	if (lstat(names->pdata[0], &info) < 0)
		return fail_errno(error, "cannot read %s", (const char *)names->pdata[0]);
	for (guint i = 0; info.st_nlink > names->len && i < names->len; i++)
		if (!replace_with_copy(names->pdata[i], info.st_mode, scratch, error))
			return false;
	return true;
}

bool hard_links_detach(const char *folder, GError **error)
{
	g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							    (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(TempDir) scratch =
		fs_walk(folder, note_name, files, error) ? temp_dir_new(folder, error) : NULL;
	GHashTableIter iterator;
	void *names;

	g_hash_table_iter_init(&iterator, files);
	while (scratch && g_hash_table_iter_next(&iterator, NULL, &names))
		if (!detach(names, scratch, error))
			return false;
	return scratch != NULL;
}
