#include "channel/audit.h"

#include "base/cancel.h"
#include "base/str.h"
#include "channel/sign/attestation.h"
#include "channel/signatures.h"

void audit_remark(struct audit *audit, GPtrArray *list, const char *file, const char *format, ...)
{
	g_autofree char *text = STR_FORMAT_ARGS(format);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&audit->mutex);

	strings_addf(list, "%s%s: %s", audit->folder, file, text);
}

bool audit_take_as_problem(struct audit *audit, const char *file, GError **cause, GError **error)
{
	if (error_is(*cause, ERR_CANCELLED) || error_is(*cause, ERR_NO_ANSWER))
		return fail_with(error, cause);
	audit_problem(audit, file, "%s", (*cause)->message);
	return true;
}

void audit_unlisted(struct audit *audit, const char *file)
{
	const struct holding *holding =
		holdings_find(audit->holdings, audit->listing->subdir, file);

	if (!holding || (holding->states & STATE_BIT(ENTRY_PUBLISHED)))
		audit_problem(audit, file, "the index does not list it; run `pkgtool index`");
	else if (holding->states == STATE_BIT(ENTRY_PRUNED) && !holding->package->is_tie)
		audit_remark(audit, audit->verdict->notes, file,
			     "set %s was pruned, so this file is not listed and can be deleted",
			     holding_newest(holding)->set->id);
}

static bool check_signature(struct audit *audit, const char *path, const char *file,
			    const char *sha256, GError **error)
{
	const struct channel *channel = audit->listing->channel;
	const struct holding *holding =
		holdings_find(audit->everywhere, audit->listing->subdir, file);
	const struct set_package *known =
		holding && !holding->package->is_tie ? holding->package : NULL;
	g_autofree char *key = signature_key(channel, audit->listing->label, path);
	g_autoptr(GBytes) envelope = NULL;
	g_autoptr(GError) cause = NULL;

	if (!backend_read_optional(channel->records, key, ATTESTATION_MAX_BYTES, &envelope, &cause))
		return audit_take_as_problem(audit, file, &cause, error);
	if (!envelope) {
		/* A tie is ours if it has the bytes that we first published, and was not adopted.
		 */
		bool is_ours =
			known || (holding && str_equal(holding->package->record->sha256, sha256));

		audit_remark(audit, is_ours ? audit->verdict->problems : audit->verdict->notes,
			     file, "it has no signature");
		return true;
	}
	struct attestation facts = { file, sha256, known ? known->sources : NULL };

	if (!attestation_verify(g_bytes_get_data(envelope, NULL), g_bytes_get_size(envelope),
				&facts, audit->key, &cause))
		return audit_take_as_problem(audit, file, &cause, error);
	g_atomic_int_inc(&audit->verdict->signatures);
	return true;
}

bool audit_file(struct audit *audit, const char *file, content_check check, GError **error)
{
	const struct listing *listing = audit->listing;
	g_autofree char *path = g_strconcat(listing->subdir, "/", file, NULL);
	g_autoptr(GError) cause = NULL;
	struct file_digests digests;
	g_autofree char *local =
		channel_fetch(listing->channel, listing->label, path, audit->scratch, &cause);

	if (error_is(cause, ERR_NOT_FOUND)) {
		audit_problem(audit, file, "it is listed, but the file is missing");
		return true;
	}
	if (!local || !hash_file_digests(local, &digests, &cause))
		return audit_take_as_problem(audit, file, &cause, error);
	if (!check(audit, file, local, &digests, error))
		return false;
	if (path_within(local, audit->scratch))
		fs_remove(local, NULL);
	return cancel_check(error) &&
	       (!audit->key || check_signature(audit, path, file, digests.sha256, error));
}
