#include "base/secret_set.h"

#include "base/given_values.h"
#include "base/json.h"
#include "base/str.h"

/* From this length on, a value is no ordinary word, nor part of one by chance. */
#define UNMISTAKABLE_LENGTH 12

struct secret_set {
	GMutex mutex;
	GHashTable *in_urls; /* of place_key */
	GPtrArray *values;   /* string list, the longest first */
	GString *spared;
};

struct secret_set *secret_set_new(void)
{
	struct secret_set *set = g_atomic_rc_box_new(struct secret_set);

	g_mutex_init(&set->mutex);
	set->in_urls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	set->values = strings_new();
	set->spared = g_string_new(NULL);
	return set;
}

struct secret_set *secret_set_ref(struct secret_set *set)
{
	return g_atomic_rc_box_acquire(set);
}

static void set_clear(void *data)
{
	struct secret_set *set = data;

	g_mutex_clear(&set->mutex);
	g_hash_table_unref(set->in_urls);
	g_ptr_array_unref(set->values);
	g_string_free(set->spared, true);
}

void secret_set_unref(struct secret_set *set)
{
	g_atomic_rc_box_release_full(set, set_clear);
}

struct secret_set *secrets_met(void)
{
	static GMutex mutex;
	static struct secret_set *met;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

	if (!met)
		met = secret_set_new();
	return met;
}

static void add_form(struct secret_set *set, const char *form)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->mutex);
	guint at = 0;

	if (strings_contain(set->values, form))
		return;
	while (at < set->values->len && strlen(set->values->pdata[at]) >= strlen(form))
		at++;
	g_ptr_array_insert(set->values, (int)at, g_strdup(form));
}

/* A record holds the text of hash_input.json as a string. */
static void add_json_form(struct secret_set *set, const char *value)
{
	g_autoptr(json_t) list = json_pack("[s]", value);
	g_autofree char *text = json_compact(list);
	g_autofree char *escaped = g_strndup(text + strlen("[\""), strlen(text) - strlen("[\"\"]"));

	add_form(set, escaped);
}

void secret_set_add_value(struct secret_set *set, const char *value)
{
	if (!value || strlen(value) < SECRET_MIN_LENGTH)
		return;
	g_autofree char *encoded = g_uri_escape_string(value, NULL, false);

	/* Masking a part of a character would leave text that is not UTF-8. */
	if (g_utf8_validate(value, -1, NULL)) {
		add_form(set, value);
		add_json_form(set, value);
	}
	add_form(set, encoded);
}

/* hunter2, but not release, linux-64 or 24.06.00. */
static bool is_unlike_a_word(const char *text)
{
	for (const char *at = text; at[0] && at[1]; at++)
		if ((g_ascii_isalpha(at[0]) && g_ascii_isdigit(at[1])) ||
		    (g_ascii_isdigit(at[0]) && g_ascii_isalpha(at[1])) || strchr("@!#%&*^", at[1]))
			return true;
	return strlen(text) >= UNMISTAKABLE_LENGTH;
}

static bool is_plain_word(const char *text)
{
	return !is_unlike_a_word(text) &&
	       !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")];
}

static char *decoded(const char *secret)
{
	return g_uri_unescape_string(secret, NULL) ?: g_strdup(secret);
}

static char *place_key(const struct url_credential *credential)
{
	g_autofree char *secret = decoded(credential->secret);

	return g_strdup_printf("%d %s %s", credential->kind, credential->host, secret);
}

static bool counts_in_setting(const struct url_credential *credential, const char *name)
{
	if (credential->kind == CREDENTIAL_USER)
		return is_unlike_a_word(credential->secret);
	return credential->kind != CREDENTIAL_PATH_TOKEN || credential->evident ||
	       str_equal(name, "channel") || (strcasestr(name, "channel") && !credential->is_topic);
}

static void add_credentials(struct secret_set *set, const char *name, const char *value,
			    bool anywhere)
{
	g_autoptr(GArray) found = url_credentials_find(value ?: "");

	for (guint i = 0; i < found->len; i++) {
		const struct url_credential *credential =
			&g_array_index(found, struct url_credential, i);
		g_autofree char *plain = decoded(credential->secret);

		if (!counts_in_setting(credential, name))
			continue;
		g_mutex_lock(&set->mutex);
		g_hash_table_add(set->in_urls, place_key(credential));
		g_mutex_unlock(&set->mutex);
		if (!anywhere || !is_unlike_a_word(plain) ||
		    (credential->kind == CREDENTIAL_USER && !credential->evident))
			continue;
		secret_set_add_value(set, credential->secret);
		secret_set_add_value(set, plain);
	}
}

void secret_set_add_urls(struct secret_set *set, const char *name, const char *value)
{
	add_credentials(set, name, value, false);
}

void secret_set_add_setting(struct secret_set *set, const char *name, const char *value)
{
	add_credentials(set, name, value, true);
}

static bool is_known_or_evident(const struct url_credential *credential, void *set)
{
	return credential->evident || given_values_supply(credential) ||
	       secret_set_has(set, credential);
}

static void add_unless_a_word(struct secret_set *set, const char *value)
{
	if (!is_plain_word(value))
		secret_set_add_value(set, value);
}

/* Manuals write CI_JOB_TOKEN or the like in a secret's place, and scripts use that name. */
static void add_unless_a_name(struct secret_set *set, const char *secret)
{
	g_autofree char *plain = decoded(secret);
	bool is_name = !is_unlike_a_word(plain) || !plain[strspn(plain, G_CSET_A_2_Z "_")];

	if (is_name && !given_values_have(plain))
		return;
	add_unless_a_word(set, secret);
	add_unless_a_word(set, plain);
}

static bool may_be_user_name(const struct url_credential *credential)
{
	return credential->kind == CREDENTIAL_USER && !credential->evident &&
	       !text_holds_key(credential->secret);
}

void secret_set_add_text(struct secret_set *set, const char *text)
{
	if (!text || !strstr(text, "://"))
		return;
	g_autoptr(GArray) found = url_credentials_find(text);

	for (guint i = 0; i < found->len; i++) {
		const struct url_credential *credential =
			&g_array_index(found, struct url_credential, i);

		if (!is_known_or_evident(credential, set) || may_be_user_name(credential))
			continue;
		g_autoptr(GPtrArray) given = given_values_in(credential);

		add_unless_a_name(set, credential->secret);
		for (const char *const *value = strings_vector(given); *value; value++)
			add_unless_a_word(set, *value);
	}
}

void secret_set_add_all(struct secret_set *set, const struct secret_set *other)
{
	GHashTableIter places;
	void *key;

	for (const char *const *value = strings_vector(other->values); *value; value++)
		add_form(set, *value);
	secret_set_spare(set, other->spared->str);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->mutex);

	g_hash_table_iter_init(&places, other->in_urls);
	while (g_hash_table_iter_next(&places, &key, NULL))
		g_hash_table_add(set->in_urls, g_strdup(key));
}

void secret_set_forget_words(struct secret_set *set)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->mutex);

	for (guint i = set->values->len; i-- > 0;)
		if (is_plain_word(set->values->pdata[i]))
			g_ptr_array_remove_index(set->values, i);
}

void secret_set_spare(struct secret_set *set, const char *text)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->mutex);

	if (text && !strstr(set->spared->str, text))
		g_string_append_printf(set->spared, "%s\n", text);
}

bool secret_set_has(struct secret_set *set, const struct url_credential *credential)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->mutex);
	g_autofree char *key = place_key(credential);

	return g_hash_table_contains(set->in_urls, key);
}

/* Not within a longer word or a hash. An escape such as %3A ends a word. */
static bool stands_alone(const char *text, const char *start, size_t length)
{
	bool after_escape = start - text >= 3 && start[-3] == '%';

	return (start == text || after_escape || !g_ascii_isalnum(start[-1])) &&
	       !g_ascii_isalnum(start[length]);
}

static char *masked(const char *text, const char *value)
{
	GString *out = g_string_new(NULL);
	size_t length = strlen(value);
	const char *copied = text;

	for (const char *at = text; (at = strstr(at, value));) {
		if (length < UNMISTAKABLE_LENGTH && !stands_alone(text, at, length)) {
			at++;
			continue;
		}
		g_string_append(g_string_append_len(out, copied, at - copied), SECRET_MASK);
		copied = at += length;
	}
	return g_string_free(g_string_append(out, copied), false);
}

char *secret_set_remove(struct secret_set *set, const char *text)
{
	char *clean = url_credentials_remove(text, is_known_or_evident, set);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&set->mutex);

	for (guint i = 0; clean && i < set->values->len; i++) {
		const char *value = set->values->pdata[i];

		if (strstr(clean, value) && !strstr(set->spared->str, value))
			str_replace(&clean, masked(clean, value));
	}
	return clean;
}

static json_t *object_without(struct secret_set *set, const json_t *object)
{
	json_t *copy = json_object();
	const char *key;
	json_t *member;

	json_object_foreach((json_t *)object, key, member) {
		g_autofree char *clean_key = url_credentials_remove(key, is_known_or_evident, set);

		json_object_set_new_nocheck(copy, clean_key, secret_set_remove_json(set, member));
	}
	return copy;
}

json_t *secret_set_remove_json(struct secret_set *set, const json_t *value)
{
	if (json_is_object(value))
		return object_without(set, value);
	if (json_is_array(value)) {
		json_t *copy = json_array();

		for (size_t i = 0; i < json_array_size(value); i++)
			json_array_append_new(
				copy, secret_set_remove_json(set, json_array_get(value, i)));
		return copy;
	}
	g_autofree char *clean = secret_set_remove(set, json_string_value(value));

	return str_equal(clean, json_string_value(value)) ? json_incref((json_t *)value)
							  : json_string_nocheck(clean);
}

/* Capitals run together, as in SECRETKEY. A longer word in small letters, such as the package
 * secretstorage, is another word, and so is TOKENIZER. */
#define SECRET_NAME                                                                                \
	"(?i:SECRET|TOKEN(?!I[SZ])|PASSWORD|PASSWD|CONNECTION_STRING|"                             \
	"(ACCESS|API|PRIVATE)_?KEY)s?(?![a-z])"

bool name_is_of_secret(const char *name)
{
	static GRegex *words;

	if (g_once_init_enter(&words))
		g_once_init_leave(&words, g_regex_new(SECRET_NAME, G_REGEX_RAW, 0, NULL));
	return g_regex_match(words, name, 0, NULL);
}
