/* Secrets that are known by their values, and text without them. Safe from any thread. */
#pragma once

#include <jansson.h>

#include "base/url_credentials.h"

#define SECRET_MASK "********"

/* A shorter secret would be found by chance, so it is only known in its place in a URL. */
#define SECRET_MIN_LENGTH 6

typedef struct secret_set SecretSet;

struct secret_set *secret_set_new(void);
struct secret_set *secret_set_ref(struct secret_set *set);
void secret_set_unref(struct secret_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SecretSet, secret_set_unref)

/* All that this process has met so far, borrowed. Nothing in a package may depend on it. */
struct secret_set *secrets_met(void);

/* Whether a variable's name says that its value is a credential. */
bool name_is_of_secret(const char *name);

/* A value that the user calls secret, also percent-encoded or escaped for JSON. It may be NULL. */
void secret_set_add_value(struct secret_set *set, const char *value);

/*
 * The credentials of the URLs in a setting's value, each to be known in URLs of the same host. Only
 * a setting whose name has "channel" in it is taken to have a /t/TOKEN, and only "channel"
 * itself where that looks like a forum's topic. `value` may be NULL.
 */
void secret_set_add_urls(struct secret_set *set, const char *name, const char *value);

/* The same, and a credential that is unlike an ordinary word is known wherever it stands. */
void secret_set_add_setting(struct secret_set *set, const char *name, const char *value);

/*
 * For a script or other free text, which may be NULL. The credentials that its URLs would lose, and
 * the given values in them, become known wherever they stand, unless they could be a plain word.
 */
void secret_set_add_text(struct secret_set *set, const char *text);

/* `other` must no longer change. */
void secret_set_add_all(struct secret_set *set, const struct secret_set *other);

/* No longer masks the values that could be a plain word or number, such as `github`. */
void secret_set_forget_words(struct secret_set *set);

/* For a name or version, which is published anyway: no part of it is masked. */
void secret_set_spare(struct secret_set *set, const char *text);

bool secret_set_has(struct secret_set *set, const struct url_credential *credential);

/*
 * The text byte for byte, except that its URLs lose known, given and evident credentials, and a
 * known value elsewhere becomes SECRET_MASK. NULL gives NULL.
 */
char *secret_set_remove(struct secret_set *set, const char *text);

/* A copy in which that is done to each string. */
json_t *secret_set_remove_json(struct secret_set *set, const json_t *value);
