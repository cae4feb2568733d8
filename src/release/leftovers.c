#include "release/leftovers.h"

#include "base/lock.h"
#include "base/report.h"
#include "base/str.h"
#include "channel/output_index.h"
#include "conda/match_spec.h"
#include "conda/platform.h"
#include "conda/repodata.h"
#include "steps/own_paths.h"

/* Each table is by "SUBDIR/FILE". */
typedef struct sweep {
	const char *folder;
	GHashTable *listed; /* the folder's index: struct package_record */
	GHashTable *kept;   /* the paths of the sets that stay; borrowed */
	GHashTable *doomed; /* as output_index_update takes it */
} Sweep;

static void sweep_clear(struct sweep *sweep)
{
	g_hash_table_unref(sweep->listed);
	g_hash_table_unref(sweep->kept);
	g_hash_table_unref(sweep->doomed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)

static bool any_file(const char *file G_GNUC_UNUSED, const void *data G_GNUC_UNUSED)
{
	return true;
}

static bool read_index(struct sweep *sweep, const char *subdir, GError **error)
{
	g_autofree char *path = path_join(sweep->folder, subdir, REPODATA_FILE);

	if (!fs_exists(path))
		return true;
	g_autoptr(Repodata) index = repodata_search(path, path, any_file, NULL, error);
	g_autoptr(GPtrArray) files = index ? repodata_files(index) : NULL;

	for (const char *const *file = strings_vector(files); *file; file++) {
		struct package_record *record = repodata_get(index, *file);

		if (package_record_is_named(record))
			g_hash_table_insert(sweep->listed, path_join(subdir, *file), record);
		else
			package_record_unref(record);
	}
	return index != NULL;
}

static void keep_set(struct sweep *sweep, const struct set *set)
{
	for (guint i = 0; i < set->packages->len; i++)
		g_hash_table_add(sweep->kept,
				 ((struct set_package *)set->packages->pdata[i])->path);
}

/* True if the folder has these very bytes, or has lost them and still lists them. */
static bool is_left_over(const struct sweep *sweep, const struct set_package *package)
{
	const struct package_record *listed = g_hash_table_lookup(sweep->listed, package->path);
	g_autofree char *file = path_join(sweep->folder, package->path);
	struct stat info;

	if (lstat(file, &info) != 0)
		return listed && str_equal(listed->sha256, package->record->sha256);
	g_autofree char *sha256 = S_ISREG(info.st_mode) ? hash_file(HASH_SHA256, file, NULL) : NULL;

	return str_equal(sha256, package->record->sha256);
}

static void doom_set(struct sweep *sweep, const struct set *set)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (!g_hash_table_contains(sweep->kept, package->path) &&
		    !g_hash_table_contains(sweep->doomed, package->path) &&
		    is_left_over(sweep, package))
			g_hash_table_insert(sweep->doomed, g_strdup(package->path), NULL);
	}
}

/* A doomed package that meets the requirement, if no other package does; else NULL. Borrowed. */
static char *only_provider(const struct sweep *sweep, const char *requirement)
{
	g_autoptr(MatchSpec) spec = match_spec_parse(requirement, NULL);
	char *provider = NULL;
	GHashTableIter each;
	void *path, *record;

	g_hash_table_iter_init(&each, sweep->listed);
	while (spec && g_hash_table_iter_next(&each, &path, &record)) {
		if (!match_spec_matches_record(spec, record))
			continue;
		if (!g_hash_table_contains(sweep->doomed, path))
			return NULL;
		if (g_strcmp0(path, provider) > 0)
			provider = path;
	}
	return provider;
}

/* Builds that were never published share the folder, and they need their ties and runtimes. */
static void spare_needed(struct sweep *sweep)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTableIter each;
	void *path;

	g_hash_table_iter_init(&each, sweep->listed);
	while (g_hash_table_iter_next(&each, &path, NULL))
		if (!g_hash_table_contains(sweep->doomed, path))
			g_ptr_array_add(paths, path);
	for (guint i = 0; i < paths->len; i++) {
		const struct package_record *record =
			g_hash_table_lookup(sweep->listed, paths->pdata[i]);

		for (guint j = 0; j < record->depends->len; j++) {
			char *requirement = record->depends->pdata[j];
			char *provider = g_hash_table_add(asked, requirement)
						 ? only_provider(sweep, requirement)
						 : NULL;

			if (provider && g_hash_table_remove(sweep->doomed, provider))
				g_ptr_array_add(paths, provider);
		}
	}
}

/* The index goes first, so that it never lists a file which is gone. */
static bool remove_doomed(const struct sweep *sweep, GError **error)
{
	guint count = 0;
	g_autofree const char **paths =
		(const char **)g_hash_table_get_keys_as_array(sweep->doomed, &count);

	if (!count)
		return true;
	if (!output_index_update(sweep->folder, sweep->doomed, error))
		return false;
	for (guint i = 0; i < count; i++) {
		g_autofree char *file = path_join(sweep->folder, paths[i]);

		if (!fs_remove(file, error))
			return false;
	}
	report_info("removed %u package%s of pruned sets from %s", count, count == 1 ? "" : "s",
		    sweep->folder);
	return true;
}

bool leftovers_remove(const char *folder, const struct ledger *ledger, const struct series *series,
		      GError **error)
{
	g_autofree char *lock_path = path_join(folder, OUTPUT_DIR_LOCK);

	/* Every build leaves its lock. */
	if (!fs_exists(lock_path))
		return true;
	g_autoptr(Lock) lock = lock_take(lock_path, LOCK_EXCLUSIVE, LOCK_WAIT_FOREVER, error);
	g_autoptr(Set) last = lock ? set_read(folder, NULL) : NULL;
	g_auto(Sweep) sweep = { folder, output_changes_new(),
				g_hash_table_new(g_str_hash, g_str_equal), output_changes_new() };

	if (!lock)
		return false;
	for (const char *const *subdir = platform_names; *subdir; subdir++)
		if (!read_index(&sweep, *subdir, error))
			return false;
	if (last)
		keep_set(&sweep, last);
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (STATE_BIT(entry->state) & STATES_KEPT)
			keep_set(&sweep, entry->set);
	}
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!(STATE_BIT(entry->state) & STATES_KEPT) &&
		    ledger_entry_in_series(ledger, entry, series))
			doom_set(&sweep, entry->set);
	}
	if (g_hash_table_size(sweep.doomed))
		spare_needed(&sweep);
	return remove_doomed(&sweep, error);
}
