/* Finds the parts of a text's URLs that may be credentials. base/redact.h says what becomes of
 * them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum credential_kind {
	CREDENTIAL_USER,       /* name@ */
	CREDENTIAL_LOGIN,      /* name:password@ */
	CREDENTIAL_PATH_TOKEN, /* /t/TOKEN at the start of a path */
	CREDENTIAL_PARAMETER,  /* the value of ?token= and its like */
};

struct url_credential {
	enum credential_kind kind;
	const char *start, *end; /* the URL is whole without this part of the text */
	char *host, *secret;     /* as they are written */
	bool evident;            /* its form gives it away, even in a script or in prose */
	bool is_topic;           /* /t/some-title/123, as in a link to a forum */
};

/*
 * An array of struct url_credential, in the order of the text. `ssh://git@host` has none, and
 * neither has a URL with a shell variable in a secret's place.
 */
GArray *url_credentials_find(const char *text);

/* Whether it has 12 letters and digits in a row, with some of each. */
bool text_holds_key(const char *text);

/* The text without those of its credentials that `is_secret` picks. NULL gives NULL. */
char *url_credentials_remove(const char *text,
			     bool (*is_secret)(const struct url_credential *, void *data),
			     void *data);
