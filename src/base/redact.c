#include "base/redact.h"

#include "base/given_values.h"

/* Forums and file servers have /t/ too. */
static bool is_secret_in_any_url(const struct url_credential *credential, void *known)
{
	return credential->kind != CREDENTIAL_PATH_TOKEN || credential->evident ||
	       given_values_supply(credential) || (known && secret_set_has(known, credential));
}

static bool is_secret_in_channel(G_GNUC_UNUSED const struct url_credential *credential,
				 G_GNUC_UNUSED void *data)
{
	return true;
}

char *redact_url(const char *url)
{
	secret_set_add_setting(secrets_met(), "url", url);
	return url_credentials_remove(url, is_secret_in_any_url, NULL);
}

char *redact_channel(const char *url)
{
	secret_set_add_setting(secrets_met(), "channel", url);
	return url_credentials_remove(url, is_secret_in_channel, NULL);
}

char *redact_urls_in(const char *text)
{
	return url_credentials_remove(text, is_secret_in_any_url, secrets_met());
}

char *redact_message(const char *text)
{
	g_autofree char *plain = redact_urls_in(text);

	return secret_set_remove(secrets_met(), plain);
}
