#include "channel/verify.h"

#include "base/parallel.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/dependents.h"
#include "channel/index_copies.h"
#include "channel/inventory.h"
#include "channel/shards.h"
#include "channel/verify_wheels.h"
#include "conda/package.h"

static void compare_digests(struct audit *audit, const char *file,
			    const struct package_record *record, const struct file_digests *digests)
{
	const char *sha256 = record->sha256, *md5 = record->md5;

	if (sha256 && g_ascii_strcasecmp(sha256, digests->sha256) != 0)
		audit_problem(audit, file, "its SHA-256 is %s, but the index says %s",
			      digests->sha256, sha256);
	else if (md5 && g_ascii_strcasecmp(md5, digests->md5) != 0)
		audit_problem(audit, file, "its MD5 is %s, but the index says %s", digests->md5,
			      md5);
	else if (record->size != digests->size)
		audit_problem(audit, file, "it has %llu bytes, but the index says %lld",
			      (unsigned long long)digests->size, (long long)record->size);
	else if (!sha256 && !md5)
		audit_problem(audit, file, "the index has no hash for it");
}

static void compare_part(struct audit *audit, const char *file, const char *part,
			 const char *listed, const char *actual)
{
	if (!str_equal(listed, actual))
		audit_problem(audit, file, "its %s is %s, but the index says %s", part, actual,
			      listed ?: "nothing");
}

static void compare_identity(struct audit *audit, const char *file,
			     const struct package_record *listed,
			     const struct package_record *actual)
{
	compare_part(audit, file, "name", listed->name, actual->name);
	compare_part(audit, file, "version", listed->version, actual->version);
	compare_part(audit, file, "build", listed->build, actual->build);
}

static bool check_content(struct audit *audit, const char *file, const char *local,
			  const struct file_digests *digests, GError **error G_GNUC_UNUSED)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(PackageRecord) record = repodata_get(audit->repodata, file);
	g_autoptr(PackageInfo) info = package_info_read(local, STRV("index.json"), &cause);
	g_autoptr(PackageRecord) index = info ? package_info_index(info, &cause) : NULL;

	if (!record) {
		audit_problem(audit, file, "its record in the index cannot be read");
		return true;
	}
	if (repodata_is_misplaced(audit->repodata, file))
		audit_problem(audit, file,
			      "it is listed twice, or where older clients fail on it; run `pkgtool "
			      "index`");
	compare_digests(audit, file, record, digests);
	if (index)
		compare_identity(audit, file, record, index);
	else
		audit_problem(audit, file, "%s", cause->message);
	return true;
}

static bool check_file(size_t index, void *data, GError **error)
{
	struct audit *audit = data;
	const char *file = audit->listed->pdata[index];

	if (strchr(file, '/') || !package_has_extension(file)) {
		audit_problem(audit, file, "it is listed, but is not a package's file name");
		return true;
	}
	return audit_file(audit, file, check_content, error);
}

static bool lists_the_same(const struct audit *audit, const struct repodata *copy)
{
	g_autoptr(GPtrArray) files = repodata_files(copy);

	for (guint i = 0; i < files->len; i++) {
		g_autoptr(PackageRecord) copied = repodata_get(copy, files->pdata[i]);
		g_autoptr(PackageRecord) record = repodata_get(audit->repodata, files->pdata[i]);

		if (!package_records_equal(copied, record))
			return false;
	}
	return files->len == audit->listed->len;
}

static bool check_copy(struct audit *audit, const char *suffix, GError **error)
{
	g_autofree char *name = g_strconcat(REPODATA_FILE, suffix, NULL);
	g_autoptr(GBytes) text = NULL;
	g_autoptr(GError) cause = NULL;
	bool found = index_copy_read(audit->listing->channel->backend, audit->folder, suffix, &text,
				     &cause) &&
		     text;
	g_autoptr(Repodata) copy = found ? listing_parse(audit->listing, text, name, &cause) : NULL;

	if (copy && !lists_the_same(audit, copy))
		audit_problem(audit, name,
			      "it is stale: it differs from " REPODATA_FILE
			      ", and clients prefer it; run `pkgtool index`");
	return !cause || audit_take_as_problem(audit, name, &cause, error);
}

static void check_unlisted(struct audit *audit, const GPtrArray *files)
{
	g_autoptr(GPtrArray) barred = repodata_removed(audit->repodata);

	for (const char *const *file = strings_vector(files); *file; file++)
		if (!repodata_has(audit->repodata, *file) && !strings_contain(barred, *file))
			audit_unlisted(audit, *file);
}

enum half {
	SOME_LISTED = 1 << 0,
	SOME_UNLISTED = 1 << 1,
};

static void check_member(struct audit *audit, const struct ledger_entry *entry,
			 const struct set_package *package)
{
	const char *file = set_package_file_name(package);
	g_autoptr(PackageRecord) record = repodata_get(audit->repodata, file);
	bool is_listed = set_package_matches(package, record);

	if (entry->state == ENTRY_PUBLISHED && !record)
		audit_problem(audit, file, "set %s is not whole: the index lacks this package",
			      entry->set->id);
	else if (entry->state == ENTRY_PUBLISHED && !is_listed)
		audit_problem(audit, file, "it was replaced: set %s has it with SHA-256 %s",
			      entry->set->id, package->record->sha256);
	if (package->is_tie ||
	    holdings_hold(audit->holdings, STATE_BIT(ENTRY_PUBLISHED), package->path))
		return;
	if (STATE_BIT(entry->state) & STATES_UNSETTLED) {
		unsigned seen = GPOINTER_TO_UINT(g_hash_table_lookup(audit->halves, entry));

		g_hash_table_insert(
			audit->halves, (void *)entry,
			GUINT_TO_POINTER(seen | (is_listed ? SOME_LISTED : SOME_UNLISTED)));
	} else if (is_listed && !holdings_hold(audit->holdings, STATES_UNSETTLED, package->path) &&
		   (entry->state == ENTRY_WITHDRAWN || audit->listing->channel->store)) {
		/* A service's index can lag behind a prune. */
		audit_problem(audit, file, "it is listed, but set %s was %s", entry->set->id,
			      entry_state_name(entry->state));
	}
}

static void check_sets(struct audit *audit)
{
	for (guint i = 0; i < audit->ledger->entries->len; i++) {
		const struct ledger_entry *entry = audit->ledger->entries->pdata[i];

		if (!ledger_entry_is_on(audit->ledger, entry, audit->listing->label))
			continue;
		for (guint j = 0; j < entry->set->packages->len; j++) {
			const struct set_package *package = entry->set->packages->pdata[j];

			if (path_within(package->path, audit->listing->subdir))
				check_member(audit, entry, package);
		}
	}
}

/* A label's first set may have been interrupted before there was anything to list. */
static bool should_have_index(const struct audit *audit)
{
	for (guint i = 0; i < audit->ledger->entries->len; i++) {
		const struct ledger_entry *entry = audit->ledger->entries->pdata[i];

		if (entry->state == ENTRY_PUBLISHED &&
		    ledger_entry_is_on(audit->ledger, entry, audit->listing->label))
			return true;
	}
	return !audit->ledger->entries->len;
}

static struct repodata *read_index(struct audit *audit, GError **error)
{
	g_autofree char *key = g_strconcat(audit->folder, REPODATA_FILE, NULL);
	g_autoptr(GBytes) text = NULL;

	if (!backend_read_optional(audit->listing->channel->backend, key, REPODATA_MAX_BYTES, &text,
				   error))
		return NULL;
	if (!text && str_equal(audit->listing->subdir, "noarch") && should_have_index(audit))
		audit_problem(audit, REPODATA_FILE,
			      "it is missing, and no client works without it");
	return listing_parse(audit->listing, text, REPODATA_FILE, error);
}

static bool check_subdir(struct audit *audit, const struct subdir_files *stored, GError **error)
{
	g_autofree char *folder = listing_folder(&stored->listing);
	g_autoptr(GError) cause = NULL;
	g_autoptr(Holdings) holdings = holdings_new(
		audit->ledger, stored->listing.channel->has_labels ? stored->listing.label : NULL);

	audit->holdings = holdings;
	audit->listing = &stored->listing;
	audit->folder = folder;
	if (subdir_is_of_wheels(stored))
		return verify_wheels(audit, stored->files, error);
	g_autoptr(Repodata) repodata = read_index(audit, &cause);
	g_autoptr(GPtrArray) listed = repodata ? repodata_files(repodata) : NULL;

	if (!repodata)
		return audit_take_as_problem(audit, REPODATA_FILE, &cause, error);
	audit->repodata = repodata;
	audit->listed = listed;
	audit->verdict->packages += (int)listed->len;
	check_unlisted(audit, stored->files);
	check_sets(audit);
	return shards_verify(stored->listing.channel->backend, folder, repodata,
			     audit->verdict->problems, audit->verdict->notes, error) &&
	       check_copy(audit, ".zst", error) && check_copy(audit, ".bz2", error) &&
	       parallel_for(listed->len, STORE_PARALLEL_REQUESTS, check_file, audit, error);
}

static void review_ledger(const struct audit *audit, const char *label)
{
	for (guint i = 0; i < audit->ledger->entries->len; i++) {
		const struct ledger_entry *entry = audit->ledger->entries->pdata[i];
		bool is_half = GPOINTER_TO_UINT(g_hash_table_lookup(audit->halves, entry)) ==
			       (SOME_LISTED | SOME_UNLISTED);

		if (!ledger_entry_is_on(audit->ledger, entry, label) ||
		    entry->state == ENTRY_PRUNED)
			continue;
		audit->verdict->sets++;
		if (STATE_BIT(entry->state) & STATES_UNSETTLED)
			strings_addf(
				is_half ? audit->verdict->problems : audit->verdict->notes,
				"set %s on %s: %s%s it is under way or was interrupted; the same "
				"command finishes it",
				entry->set->id, entry->label,
				is_half ? "only part of it is listed; " : "",
				entry_state_name(entry->state));
	}
}

static bool check_dependencies(const struct audit *audit, const struct channel *channel,
			       const char *label, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(Catalog) catalog =
		audit->ledger->entries->len ? catalog_read(channel, audit->ledger, &cause) : NULL;

	if (catalog)
		dependents_find_broken(catalog, label, audit->verdict->problems,
				       audit->verdict->notes);
	if (error_is(cause, ERR_CANCELLED) || error_is(cause, ERR_NO_ANSWER))
		return fail_with(error, &cause);
	if (cause)
		strings_addf(audit->verdict->notes, "dependencies were not checked: %s",
			     cause->message);
	return true;
}

static bool check_channel(struct audit *audit, const struct channel *channel,
			  const struct verify_options *options, GError **error)
{
	const char *label = options->label;
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	g_autoptr(Ledger) ledger = NULL;
	g_autoptr(GPtrArray) subdirs =
		scratch ? inventory_take(channel, label, options->platform, &ledger, error) : NULL;

	if (!subdirs)
		return false;
	g_autoptr(Holdings) everywhere = holdings_new(ledger, NULL);
	g_autoptr(GHashTable) halves = g_hash_table_new(NULL, NULL);

	audit->ledger = ledger;
	audit->everywhere = everywhere;
	audit->halves = halves;
	audit->scratch = scratch;
	for (guint i = 0; i < subdirs->len; i++)
		if (!check_subdir(audit, subdirs->pdata[i], error))
			return false;
	review_ledger(audit, label);
	return check_dependencies(audit, channel, label, error);
}

struct verdict *verify_channel(const struct channel *channel, const struct verify_options *options,
			       GError **error)
{
	g_autoptr(SignKey) key = options->key ? sign_key_load_public(options->key, error) : NULL;
	g_autoptr(Verdict) verdict = g_new(struct verdict, 1);
	struct audit audit = { .key = key, .verdict = verdict };

	*verdict = (struct verdict){ strings_new(), strings_new() };
	if (options->key && !(key && channel_need_ledger(channel, error)))
		return NULL;
	g_mutex_init(&audit.mutex);
	bool examined = check_channel(&audit, channel, options, error);

	g_mutex_clear(&audit.mutex);
	if (key && !verdict->signatures && !verdict->problems->len)
		strings_addf(verdict->problems, "no package is signed with %s", options->key);
	strings_sort(verdict->problems);
	strings_sort(verdict->notes);
	return examined ? g_steal_pointer(&verdict) : NULL;
}

void verdict_free(struct verdict *verdict)
{
	g_ptr_array_unref(verdict->problems);
	g_ptr_array_unref(verdict->notes);
	g_free(verdict);
}
