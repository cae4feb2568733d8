#include "channel/signatures.h"

#include "channel/backend/store.h"
#include "channel/sign/attestation.h"

char *signature_key(const struct channel *channel, const char *label, const char *path)
{

	g_autofree char *key =
		channel_key(channel, channel->labels_share_files ? LABEL_MAIN : label, path);

	return g_strconcat(key, ATTESTATION_SUFFIX, NULL);
}

static bool use_envelope(GBytes *content G_GNUC_UNUSED, GBytes **replacement, void *envelope,
			 GError **error G_GNUC_UNUSED)
{
	*replacement = g_bytes_ref(envelope);
	return true;
}

static bool put(const struct delivery *delivery, const struct set_package *package,
		GBytes *envelope, GError **error)
{
	g_autofree char *key = signature_key(delivery->channel, delivery->label, package->path);

	return store_update(delivery->channel->record_store, key, ATTESTATION_MAX_BYTES,
			    use_envelope, envelope, error);
}

bool signatures_write(const struct delivery *delivery, const struct sign_key *key, GError **error)
{
	for (guint i = 0; i < delivery->set->packages->len; i++) {
		const struct set_package *package = delivery->set->packages->pdata[i];
		struct attestation facts = { set_package_file_name(package),
					     package->record->sha256, package->sources,
					     package->is_tie ? NULL : delivery->set->id };
		char *text = attestation_sign(&facts, key, error);
		g_autoptr(GBytes) envelope = text ? g_bytes_new_take(text, strlen(text)) : NULL;

		if (!envelope || !put(delivery, package, envelope, error))
			return false;
	}
	return true;
}

static bool copy_one(const struct delivery *delivery, const struct set_package *package,
		     const char *from_label, GError **error)
{
	g_autofree char *key = signature_key(delivery->channel, from_label, package->path);
	g_autoptr(GBytes) envelope = NULL;

	if (package->is_adopted)
		return true;
	return backend_read_optional(delivery->channel->records, key, ATTESTATION_MAX_BYTES,
				     &envelope, error) &&
	       (!envelope || put(delivery, package, envelope, error));
}

bool signatures_copy(const struct delivery *delivery, const char *from_label, GError **error)
{
	for (guint i = 0; i < delivery->set->packages->len; i++)
		if (!copy_one(delivery, delivery->set->packages->pdata[i], from_label, error))
			return false;
	return true;
}

static bool remove_one(const struct delivery *delivery, struct set_package *package, GError **error)
{
	struct store *records = delivery->channel->record_store;
	g_autofree char *key = signature_key(delivery->channel, delivery->label, package->path);

	/* Channels that share a ledger share the statement about a tie. */
	if (package->is_tie && delivery->channel->name_in_ledger)
		return true;
	return records->ops->remove(records, key, error);
}

bool signatures_remove(const struct delivery *delivery, GError **error)
{
	return delivery_each(delivery, delivery->set->packages, remove_one, error);
}
