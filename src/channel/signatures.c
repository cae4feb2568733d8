#include "channel/signatures.h"

#include "channel/backend/store.h"
#include "channel/sign/attestation.h"

char *signature_key(const struct channel *channel, const char *label, const char *path)
{
	g_autofree char *key =
		channel_key(channel, channel->labels_share_files ? LABEL_MAIN : label, path);

	return g_strconcat(key, ATTESTATION_SUFFIX, NULL);
}

/* A signature that the channel has may be by its own key, which its users trust. */
static bool use_if_absent(GBytes *content, GBytes **replacement, void *envelope,
			  GError **error G_GNUC_UNUSED)
{
	*replacement = content ? NULL : g_bytes_ref(envelope);
	return true;
}

static bool put(const struct delivery *delivery, const struct set_package *package, bool replaces,
		GBytes *envelope, GError **error)
{
	struct store *records = delivery->channel->record_store;
	g_autofree char *key = signature_key(delivery->channel, delivery->label, package->path);

	return replaces ? store_put(records, key, ATTESTATION_MAX_BYTES, envelope, error)
			: store_update(records, key, ATTESTATION_MAX_BYTES, use_if_absent, envelope,
				       error);
}

static bool sign(const struct delivery *delivery, const struct set_package *package,
		 const struct sign_key *key, GError **error)
{
	struct attestation facts = { set_package_file_name(package), package->record->sha256,
				     package->sources, package->is_tie ? NULL : delivery->set->id };
	char *text = attestation_sign(&facts, key, error);
	g_autoptr(GBytes) envelope = text ? g_bytes_new_take(text, strlen(text)) : NULL;

	return envelope && put(delivery, package, true, envelope, error);
}

bool signatures_write(const struct delivery *delivery, const struct sign_key *key, GError **error)
{
	for (guint i = 0; i < delivery->set->packages->len; i++) {
		const struct set_package *package = delivery->set->packages->pdata[i];

		if (key ? !sign(delivery, package, key, error)
			: package->signature && !package->is_adopted &&
				    !put(delivery, package, false, package->signature, error))
			return fail_context(error, "cannot store the signature of %s",
					    package->path);
	}
	return true;
}

static bool read_one(const struct delivery *delivery, struct set_package *package, GError **error)
{
	g_autofree char *key = signature_key(delivery->channel, delivery->label, package->path);

	return backend_read_optional(delivery->channel->records, key, ATTESTATION_MAX_BYTES,
				     &package->signature, error);
}

bool signatures_read(const struct delivery *delivery, GError **error)
{
	return delivery_each(delivery, delivery->set->packages, read_one, error);
}

static bool remove_one(const struct delivery *delivery, struct set_package *package, GError **error)
{
	struct store *records = delivery->channel->record_store;
	g_autofree char *key = signature_key(delivery->channel, delivery->label, package->path);

	/* Channels that share a ledger share the statement about a tie. */
	if (package->is_tie && delivery->channel->name_in_ledger)
		return true;
	return store_remove(records, key, delivery->deadline, error);
}

bool signatures_remove(const struct delivery *delivery, GError **error)
{
	return delivery_each(delivery, delivery->set->packages, remove_one, error);
}
