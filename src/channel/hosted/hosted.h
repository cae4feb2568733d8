/* What the hosted services have in common: a base URL, a login, and a channel that clients read. */
#pragma once

#include "base/http/credentials.h"
#include "base/http/http.h"
#include "channel/hosted/service.h"

struct hosted;

struct hosted_kind {
	struct service_ops ops;
	const char *form;                   /* of its URLs: "quetz://HOST/CHANNEL" */
	const char *url_variable;           /* overrides the base URL */
	const char *const *token_variables; /* the first that is set wins */
	const char *token_header;           /* what goes before the token: "X-API-Key: " */
	const char *user_variable, *password_variable; /* may be NULL */
	const char *usual_path;  /* of the base URL, if the channel's URL gives none; may be NULL */
	const char *client_path; /* between the base URL and the channel's name */
	bool nested_names;       /* a channel's name may hold slashes */
	/* If not NULL, gives the URL to read the channel from, in place of `client_path`. */
	char *(*reading_url)(struct hosted *hosted, GError **error);
};

struct hosted {
	struct service service;
	const struct hosted_kind *kind;
	char *base; /* without credentials or a trailing slash */
	char *channel;
	struct credentials credentials;
	char *auth_header;
	struct http_auth auth;
	GMutex mutex;
	char *reading_url; /* worked out on first use; it may hold a token */
};

/* `find` for a service that can only be asked as a client would ask. */
bool hosted_find_as_client(struct service *service, const struct service_package *package,
			   struct service_file *found, GError **error);

static inline struct hosted *hosted_of(struct service *service)
{
	return (struct hosted *)service;
}

/* The same with the service's login. */
struct http_reply *hosted_send(const struct hosted *hosted, struct http_request request,
			       GError **error);

/* hosted_send for a request that carries a package, whose progress it shows. */
bool hosted_upload(const struct hosted *hosted, struct http_request request, GError **error);

/* An absent file is fine. */
bool hosted_delete(const struct hosted *hosted, const char *url, GError **error);

/* A package's bytes, and its file name. */
struct http_piece service_package_content(const struct service_package *package);
const char *service_package_file_name(const struct service_package *package);

/* Opens a channel at a known base URL. `stored_token` may be NULL; variables come before it. */
struct service *hosted_open_at(const struct hosted_kind *kind, const char *base,
			       const char *channel, const char *stored_token, GError **error);

/* Opens SCHEME://HOST/CHANNEL. */
struct service *hosted_open(const struct hosted_kind *kind, const char *url, GError **error);
