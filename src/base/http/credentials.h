/* The logins that other conda tools have stored: rattler's file, anaconda's tokens and netrc. */
#pragma once

#include "base/json.h"

#define CREDENTIALS_MAX_BYTES (1 << 20)

/* A token, a user and password, or nothing. */
typedef struct credentials {
	char *token;
	bool token_in_path; /* a conda token, which a download carries as /t/TOKEN */
	char *user, *password;
} Credentials;

void credentials_clear(struct credentials *credentials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Credentials, credentials_clear)

/* Fills `found`, which is empty, from the URL itself or else from what is stored for its host. */
bool credentials_find(GUri *url, struct credentials *found, GError **error);

/* The token that `anaconda login` saved for this API, or NULL. */
char *credentials_anaconda_token(const char *api_url);

/* rattler's credentials file as an object, empty if there is none. */
json_t *credentials_rattler_file(GError **error);

/* The file that a variable names, or else its usual place below the home folder. */
char *credentials_file_path(const char *variable, const char *in_home);

/* The value of the first of these variables that is not blank, trimmed; or NULL. */
char *credentials_from_variables(const char *const *names);
