#include "channel/verify.h"

#include "base/cancel.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/backend/store.h"
#include "channel/index_copies.h"
#include "channel/inventory.h"
#include "channel/ledger_query.h"
#include "channel/shards.h"
#include "channel/sign/attestation.h"
#include "channel/signatures.h"
#include "conda/package.h"

/* The examination of one subdir. */
struct audit {
	const struct ledger *ledger;
	const struct sign_key *key;
	const char *scratch;
	struct verdict *verdict;
	GMutex mutex; /* guards the verdict */

	const struct listing *listing;
	const char *folder;
	const struct repodata *repodata;
	const GPtrArray *listed;
};

static void G_GNUC_PRINTF(4, 5)
	remark(struct audit *audit, GPtrArray *list, const char *file, const char *format, ...)
{
	g_autofree char *text = STR_FORMAT_ARGS(format);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&audit->mutex);

	strings_addf(list, "%s%s: %s", audit->folder, file, text);
}

#define problem(audit, ...) remark(audit, (audit)->verdict->problems, __VA_ARGS__)

/* What the channel holds is a finding; that we cannot reach it, or must stop, is an error. */
static bool take_as_problem(struct audit *audit, const char *file, GError **cause, GError **error)
{
	if (error_is(*cause, ERR_CANCELLED) || error_is(*cause, ERR_NO_ANSWER))
		return fail_with(error, cause);
	problem(audit, file, "%s", (*cause)->message);
	return true;
}

static void compare_digests(struct audit *audit, const char *file,
			    const struct package_record *record, const struct file_digests *digests)
{
	const char *sha256 = record->sha256, *md5 = record->md5;

	if (sha256 && g_ascii_strcasecmp(sha256, digests->sha256) != 0)
		problem(audit, file, "its SHA-256 is %s, but the index says %s", digests->sha256,
			sha256);
	else if (md5 && g_ascii_strcasecmp(md5, digests->md5) != 0)
		problem(audit, file, "its MD5 is %s, but the index says %s", digests->md5, md5);
	else if (record->size != digests->size)
		problem(audit, file, "it has %llu bytes, but the index says %lld",
			(unsigned long long)digests->size, (long long)record->size);
	else if (!sha256 && !md5)
		problem(audit, file, "the index has no hash for it");
}

static void compare_part(struct audit *audit, const char *file, const char *part,
			 const char *listed, const char *actual)
{
	if (!str_equal(listed, actual))
		problem(audit, file, "its %s is %s, but the index says %s", part, actual,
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

/* A tie is ours if it has the bytes that we first published, and not a copy that was adopted. */
static bool is_our_tie(const struct ledger *ledger, const char *path, const char *sha256)
{
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];
		const struct set_package *package = set_find(entry->set, path);

		if (package)
			return package->is_tie && str_equal(package->record->sha256, sha256);
	}
	return false;
}

static bool check_signature(struct audit *audit, const char *path, const char *file,
			    const char *sha256, GError **error)
{
	const struct channel *channel = audit->listing->channel;
	const struct set_package *known = ledger_find_taken(audit->ledger, path);
	g_autofree char *key = signature_key(channel, audit->listing->label, path);
	g_autoptr(GBytes) envelope = NULL;
	g_autoptr(GError) cause = NULL;

	if (!backend_read_optional(channel->records, key, ATTESTATION_MAX_BYTES, &envelope, &cause))
		return take_as_problem(audit, file, &cause, error);
	if (!envelope) {
		bool is_ours = known || is_our_tie(audit->ledger, path, sha256);

		remark(audit, is_ours ? audit->verdict->problems : audit->verdict->notes, file,
		       "it has no signature");
		return true;
	}
	struct attestation facts = { file, sha256, known ? known->sources : NULL };

	if (!attestation_verify(g_bytes_get_data(envelope, NULL), g_bytes_get_size(envelope),
				&facts, audit->key, &cause))
		return take_as_problem(audit, file, &cause, error);
	g_atomic_int_inc(&audit->verdict->signatures);
	return true;
}

static void check_content(struct audit *audit, const char *file, const char *local,
			  const struct file_digests *digests)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(PackageRecord) record = repodata_get(audit->repodata, file);
	g_autoptr(PackageInfo) info = package_info_read(local, STRV("index.json"), &cause);
	g_autoptr(PackageRecord) index = info ? package_info_index(info, &cause) : NULL;

	if (!record) {
		problem(audit, file, "its record in the index cannot be read");
		return;
	}
	if (repodata_is_misplaced(audit->repodata, file))
		problem(audit, file,
			"it is listed twice, or where older clients fail on it; run `pkgtool "
			"index`");
	compare_digests(audit, file, record, digests);
	if (index)
		compare_identity(audit, file, record, index);
	else
		problem(audit, file, "%s", cause->message);
}

static bool check_file(size_t index, void *data, GError **error)
{
	struct audit *audit = data;
	const struct listing *listing = audit->listing;
	const char *file = audit->listed->pdata[index];
	g_autofree char *path = g_strconcat(listing->subdir, "/", file, NULL);
	g_autoptr(GError) cause = NULL;
	struct file_digests digests;

	if (strchr(file, '/') || !package_has_extension(file)) {
		problem(audit, file, "it is listed, but is not a package's file name");
		return true;
	}
	g_autofree char *local =
		channel_fetch(listing->channel, listing->label, path, audit->scratch, &cause);

	if (error_is(cause, ERR_NOT_FOUND)) {
		problem(audit, file, "it is listed, but the file is missing");
		return true;
	}
	if (!local || !hash_file_digests(local, &digests, &cause))
		return take_as_problem(audit, file, &cause, error);
	check_content(audit, file, local, &digests);
	if (path_within(local, audit->scratch))
		fs_remove(local, NULL);
	return cancel_check(error) &&
	       (!audit->key || check_signature(audit, path, file, digests.sha256, error));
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
		problem(audit, name,
			"it is stale: it differs from " REPODATA_FILE
			", and clients prefer it; run `pkgtool index`");
	return !cause || take_as_problem(audit, name, &cause, error);
}

static void check_unlisted(struct audit *audit, const GPtrArray *files)
{
	g_autoptr(GPtrArray) barred = repodata_removed(audit->repodata);

	for (guint i = 0; i < files->len; i++) {
		const char *file = files->pdata[i];

		if (!repodata_has(audit->repodata, file) && !strings_contain(barred, file) &&
		    !inventory_is_held_back(audit->ledger, audit->listing, file))
			problem(audit, file, "the index does not list it; run `pkgtool index`");
	}
}

static void check_member(struct audit *audit, const struct ledger_entry *entry,
			 const struct set_package *package)
{
	const char *file = set_package_file_name(package);
	g_autoptr(PackageRecord) record = repodata_get(audit->repodata, file);
	const char *label = audit->listing->channel->has_labels ? entry->label : NULL;

	if (entry->state == ENTRY_PUBLISHED && !record)
		problem(audit, file, "set %s is not whole: the index lacks this package",
			entry->set->id);
	else if (entry->state == ENTRY_PUBLISHED && !set_package_matches(package, record))
		problem(audit, file, "it was replaced: set %s has it with SHA-256 %s",
			entry->set->id, package->record->sha256);
	else if (entry->state == ENTRY_WITHDRAWN && record && !package->is_tie &&
		 !ledger_needs(audit->ledger, label, STATES_LISTED, package))
		problem(audit, file, "it is listed, but set %s was withdrawn", entry->set->id);
}

static void check_sets(struct audit *audit)
{
	for (guint i = 0; i < audit->ledger->entries->len; i++) {
		const struct ledger_entry *entry = audit->ledger->entries->pdata[i];

		if (entry->state == ENTRY_PRUNED ||
		    !ledger_entry_is_on(audit->ledger, entry, audit->listing->label))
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
		problem(audit, REPODATA_FILE, "it is missing, and no client works without it");
	return listing_parse(audit->listing, text, REPODATA_FILE, error);
}

static bool check_subdir(struct audit *audit, const struct subdir_files *stored, GError **error)
{
	g_autofree char *folder = listing_folder(&stored->listing);
	g_autoptr(GError) cause = NULL;

	audit->listing = &stored->listing;
	audit->folder = folder;
	g_autoptr(Repodata) repodata = read_index(audit, &cause);
	g_autoptr(GPtrArray) listed = repodata ? repodata_files(repodata) : NULL;

	if (!repodata)
		return take_as_problem(audit, REPODATA_FILE, &cause, error);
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

static void review_ledger(const struct ledger *ledger, const char *label, struct verdict *verdict)
{
	for (guint i = 0; i < ledger->entries->len; i++) {
		const struct ledger_entry *entry = ledger->entries->pdata[i];

		if (!ledger_entry_is_on(ledger, entry, label) || entry->state == ENTRY_PRUNED)
			continue;
		verdict->sets++;
		if (entry->state != ENTRY_PUBLISHED && entry->state != ENTRY_WITHDRAWN)
			strings_addf(
				verdict->notes,
				"set %s on %s: %s it is under way or was interrupted; the same "
				"command finishes it",
				entry->set->id, entry->label, entry_state_name(entry->state));
	}
}

static bool check_channel(struct audit *audit, const struct channel *channel,
			  const struct verify_options *options, GError **error)
{
	const char *label = options->label;
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	g_autoptr(Ledger) ledger = scratch ? ledger_read(channel, error) : NULL;
	g_autoptr(GPtrArray) subdirs =
		ledger ? inventory_take(channel, ledger, label, options->platform, error) : NULL;

	if (!subdirs)
		return false;
	audit->ledger = ledger;
	audit->scratch = scratch;
	review_ledger(ledger, label, audit->verdict);
	for (guint i = 0; i < subdirs->len; i++)
		if (!check_subdir(audit, subdirs->pdata[i], error))
			return false;
	return true;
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
