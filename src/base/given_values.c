#include "base/given_values.h"

#include "base/str.h"

/* A shorter value would be a user's name by chance. */
#define DISTINCT_LENGTH 6

#define ANY_KIND (~0U)

struct given {
	char *text;
	unsigned kinds; /* a bit for each enum credential_kind that it may be */
};

static GMutex mutex;
static GArray *values; /* of struct given */

static void add(const char *text, unsigned kinds)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

	if (!values)
		values = g_array_new(false, false, sizeof(struct given));
	for (guint i = 0; i < values->len; i++) {
		struct given *known = &g_array_index(values, struct given, i);

		if (str_equal(known->text, text)) {
			known->kinds |= kinds;
			return;
		}
	}
	struct given given = { g_strdup(text), kinds };

	g_array_append_val(values, given);
}

static void add_credentials(const char *before, const char *value, const char *after)
{
	g_autofree char *url = g_strconcat(before, value, after, NULL);
	g_autoptr(GArray) found = url_credentials_find(url);

	for (guint i = 0; i < found->len; i++) {
		const struct url_credential *credential =
			&g_array_index(found, struct url_credential, i);

		if (!credential->is_topic)
			add(credential->secret, 1U << credential->kind);
	}
}

void given_values_add(const char *value)
{
	if (str_empty(value))
		return;
	add(value, ANY_KIND);
	/* The recipe may have the start of the URL, and the rest of its path. */
	for (const char *const *before = STRV("x://", "x://h", "x://h/", "x://h?"); *before;
	     before++)
		add_credentials(*before, value, strchr(value, '=') ? "" : "/");
}

/* anaconda.org puts two letters and a hyphen before a token, and a recipe may write those. */
static bool is_prefixed_token(const struct url_credential *credential, const char *text)
{
	const char *secret = credential->secret;

	return credential->kind == CREDENTIAL_PATH_TOKEN && strspn(secret, G_CSET_a_2_z) == 2 &&
	       secret[2] == '-' && str_equal(secret + 3, text);
}

/* A word is part of other text by chance, so only a key counts as a part. */
static bool supplies(const struct given *given, const struct url_credential *credential)
{
	if (!(given->kinds & 1U << credential->kind))
		return false;
	if (strlen(given->text) < DISTINCT_LENGTH)
		return credential->kind != CREDENTIAL_USER &&
		       str_equal(credential->secret, given->text);
	return str_equal(credential->secret, given->text) ||
	       is_prefixed_token(credential, given->text) ||
	       (strstr(credential->secret, given->text) && text_holds_key(given->text));
}

bool given_values_supply(const struct url_credential *credential)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

	for (guint i = 0; values && !credential->is_topic && i < values->len; i++)
		if (supplies(&g_array_index(values, struct given, i), credential))
			return true;
	return false;
}

/* A key may also stand in the user's place, as in KEY:x-oauth-basic@. */
static bool is_key_within(const struct given *given, const struct url_credential *credential)
{
	return memmem(credential->start, credential->end - credential->start, given->text,
		      strlen(given->text)) &&
	       text_holds_key(given->text);
}

GPtrArray *given_values_in(const struct url_credential *credential)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
	GPtrArray *found = strings_new();

	for (guint i = 0; values && i < values->len; i++) {
		const struct given *given = &g_array_index(values, struct given, i);

		if (given->kinds == ANY_KIND &&
		    (supplies(given, credential) || is_key_within(given, credential)))
			strings_add(found, given->text);
	}
	return found;
}

bool given_values_have(const char *text)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

	for (guint i = 0; values && i < values->len; i++)
		if (str_equal(g_array_index(values, struct given, i).text, text))
			return true;
	return false;
}
