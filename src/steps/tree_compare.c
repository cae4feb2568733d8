#include "steps/tree_compare.h"

#include "base/fs.h"
#include "base/hash.h"

static enum walk_action note_entry(const struct walk_entry *entry, void *files, GError **error)
{
	if (S_ISDIR(entry->info.st_mode))
		return WALK_CONTINUE;
	g_autofree char *content = S_ISLNK(entry->info.st_mode)
					   ? g_file_read_link(entry->path, error)
					   : hash_file(HASH_SHA256, entry->path, error);

	if (!content)
		return WALK_FAIL;
	json_object_set_new_nocheck(files, entry->relative,
				    json_pack("[o i]", json_text(content),
					      (int)(entry->info.st_mode & (S_IFMT | S_IXUSR))));
	return WALK_CONTINUE;
}

static void add_difference(json_t *differences, const char *path, const char *change)
{
	json_array_append_new(differences,
			      json_pack("{so ss}", "path", json_text(path), "change", change));
}

json_t *trees_compare(const char *before, const char *after, GError **error)
{
	g_autoptr(json_t) old_files = json_object();
	g_autoptr(json_t) new_files = json_object();
	const char *path;
	json_t *state;

	if (!fs_walk(before, note_entry, old_files, error) ||
	    !fs_walk(after, note_entry, new_files, error))
		return NULL;
	json_t *differences = json_array();

	json_object_foreach(old_files, path, state)
		if (!json_equal(state, json_object_get(new_files, path)))
			add_difference(differences, path,
				       json_object_get(new_files, path) ? "changed" : "removed");
	json_object_foreach(new_files, path, state)
		if (!json_object_get(old_files, path))
			add_difference(differences, path, "added");
	return differences;
}
