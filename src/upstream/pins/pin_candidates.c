#include "upstream/pins/pin_candidates.h"

#include "base/cancel.h"
#include "base/str.h"
#include "upstream/pin_formats/paths.h"

#define MAX_FOLDER_DEPTH 256

struct pin_lister {
	struct repo *repo;
	bool lists_every_file;
	GHashTable *folders, *candidates; /* by place_key */
};

/* Where a walk is. */
struct walk {
	const char *commit;
	const char *path;
	const char *licensed;
	int depth;
};

static void free_candidate(gpointer data)
{
	struct pin_candidate *candidate = data;

	g_free(candidate->path);
	g_free(candidate->subject);
	g_free(candidate->licensed);
	g_clear_pointer(&candidate->pins, g_ptr_array_unref);
	g_free(candidate);
}

static void free_folder(gpointer data)
{
	struct pin_folder *folder = data;

	g_ptr_array_unref(folder->candidates);
	g_ptr_array_unref(folder->copies);
	g_free(folder->vendored);
	g_free(folder);
}

struct pin_lister *pin_lister_new(struct repo *repo, bool lists_every_file)
{
	struct pin_lister *lister = g_new(struct pin_lister, 1);

	lister->repo = repo;
	lister->lists_every_file = lists_every_file;
	lister->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_folder);
	lister->candidates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_candidate);
	return lister;
}

void pin_lister_free(struct pin_lister *lister)
{
	g_hash_table_unref(lister->folders);
	g_hash_table_unref(lister->candidates);
	g_free(lister);
}

static char *place_key(const char *id, const char *path, const char *licensed)
{
	return g_strdup_printf("%s %zu %s", id, strlen(licensed ?: ""), path);
}

/* NULL if the file is not worth reading. */
static struct pin_candidate *candidate_for(struct pin_lister *lister,
					   const struct tree_entry *entry, const char *licensed)
{
	enum pin_prospect prospect = pin_format_prospect(entry->path);

	if ((!prospect && !lister->lists_every_file) || tree_path_is_aside(entry->path))
		return NULL;
	g_autofree char *key = place_key(entry->id, entry->path, licensed);
	struct pin_candidate *candidate = g_hash_table_lookup(lister->candidates, key);

	if (candidate)
		return candidate;
	candidate = g_new0(struct pin_candidate, 1);
	candidate->path = g_strdup(entry->path);
	g_strlcpy(candidate->id, entry->id, sizeof(candidate->id));
	candidate->prospect = prospect ?: PIN_PROSPECT_SMALL;
	candidate->subject = pin_path_subject(entry->path);
	g_autofree char *specific = pin_specific_name(candidate->subject);

	candidate->is_generic = !*specific;
	candidate->licensed = g_strdup(licensed);
	g_hash_table_insert(lister->candidates, g_steal_pointer(&key), candidate);
	return candidate;
}

static bool has_licence(const GPtrArray *entries)
{
	for (guint i = 0; i < entries->len; i++) {
		const char *name = pin_file_name(((struct tree_entry *)entries->pdata[i])->path);

		if (g_str_has_prefix(name, "LICEN") || g_str_has_prefix(name, "COPYING"))
			return true;
	}
	return false;
}

static const struct pin_folder *list_folder(struct pin_lister *lister, const char *id,
					    struct walk walk, GError **error);

static bool add_entry(struct pin_lister *lister, struct pin_folder *folder,
		      const struct tree_entry *entry, struct walk walk, GError **error)
{
	struct pin_candidate *candidate =
		entry->kind == TREE_FILE ? candidate_for(lister, entry, walk.licensed) : NULL;

	if (candidate)
		g_ptr_array_add(folder->candidates, candidate);
	if (entry->kind == TREE_FOLDER && walk.depth < MAX_FOLDER_DEPTH &&
	    !tree_folder_is_aside(pin_file_name(entry->path))) {
		walk.path = entry->path;
		walk.depth++;
		const struct pin_folder *inner = list_folder(lister, entry->id, walk, error);

		if (!inner)
			return false;
		g_ptr_array_extend(folder->candidates, inner->candidates, NULL, NULL);
		g_ptr_array_extend(folder->copies, inner->copies, NULL, NULL);
		folder->entries += inner->entries;
	}
	return ++folder->entries <= TREE_MAX_ENTRIES ||
	       fail(error, ERR_INVALID, "commit %s of %s has over %d files", walk.commit,
		    repo_name(lister->repo), TREE_MAX_ENTRIES);
}

/* `id` is NULL for the root. The lister owns the result. */
static const struct pin_folder *list_folder(struct pin_lister *lister, const char *id,
					    struct walk walk, GError **error)
{
	g_autofree char *key = place_key(id ?: walk.commit, walk.path, walk.licensed);
	struct pin_folder *folder = g_hash_table_lookup(lister->folders, key);

	if (folder)
		return folder;
	g_autoptr(GPtrArray) entries =
		cancel_check(error)
			? repo_list_folder(lister->repo, walk.commit, id, walk.path, error)
			: NULL;

	if (!entries)
		return NULL;
	folder = g_new0(struct pin_folder, 1);
	folder->candidates = g_ptr_array_new();
	folder->copies = g_ptr_array_new();
	if (walk.depth && has_licence(entries)) {
		walk.licensed = walk.path;
		folder->vendored = g_strdup(pin_path_copy_name(walk.path));
	}
	if (folder->vendored)
		g_ptr_array_add(folder->copies, folder->vendored);
	for (guint i = 0; i < entries->len; i++)
		if (!add_entry(lister, folder, entries->pdata[i], walk, error)) {
			free_folder(folder);
			return NULL;
		}
	g_hash_table_insert(lister->folders, g_steal_pointer(&key), folder);
	return folder;
}

const struct pin_folder *pin_lister_root(struct pin_lister *lister, const char *commit,
					 GError **error)
{
	return list_folder(lister, NULL, (struct walk){ commit, "" }, error);
}
