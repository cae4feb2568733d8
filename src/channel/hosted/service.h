/* What the hosted services have in common: a base URL, a login, and a channel that clients read. */
#pragma once

#include "base/http/credentials.h"
#include "base/http/http.h"
#include "channel/backend/backend.h"

struct service;

struct service_kind {
	const char *form;                   /* of its URLs: "quetz://HOST/CHANNEL" */
	const char *url_variable;           /* overrides the base URL */
	const char *const *token_variables; /* the first that is set wins */
	const char *token_header;           /* what goes before the token: "X-API-Key: " */
	const char *user_variable, *password_variable; /* may be NULL */
	const char *usual_path;  /* of the base URL, if the channel's URL gives none; may be NULL */
	const char *client_path; /* between the base URL and the channel's name */
	bool nested_names;       /* a channel's name may hold slashes */
	/* If not NULL, gives the URL to read the channel from, in place of `client_path`. */
	char *(*reading_url)(struct service *service, GError **error);
};

struct service {
	struct backend backend;
	const struct service_kind *kind;
	char *base; /* without credentials or a trailing slash */
	char *channel;
	struct credentials credentials;
	char *auth_header;
	struct http_auth auth;
	GMutex mutex;
	char *reading_url; /* worked out on first use; it may hold a token */
};

/* Opens SCHEME://HOST/CHANNEL. */
struct backend *service_open(const struct service_kind *kind, const char *url, GError **error);

/* Opens a channel at a known base URL. `stored_token` may be NULL; variables come before it. */
struct backend *service_open_at(const struct service_kind *kind, const char *base,
				const char *channel, const char *stored_token, GError **error);

/* These serve as they are in a table of operations. */
void service_close(struct backend *backend);
char *service_client_url(struct backend *backend, GError **error);
GBytes *service_read(struct backend *backend, const char *key, size_t limit, char **version,
		     GError **error);
bool service_download(struct backend *backend, const char *key, const char *path, struct task *task,
		      GError **error);
struct byte_source *service_open_file(struct backend *backend, const char *key, GError **error);
json_t *service_search_index(struct backend *backend, const char *folder, struct index_query query,
			     GError **error);

#define SERVICE_OPERATIONS                                                                         \
	.close = service_close, .client_url = service_client_url, .read = service_read,            \
	.download = service_download, .open_file = service_open_file,                              \
	.search_index = service_search_index

/* `find` for a service that can only be asked as a client would ask. */
bool service_find_as_client(struct backend *backend, const struct service_package *package,
			    struct object_info *info, GError **error);

static inline struct service *service_of(struct backend *backend)
{
	return (struct service *)backend;
}

/* Fails unless the service itself reports success. A denial says which variable to set. */
struct http_reply *service_send_as_is(const struct service *service,
				      const struct http_request *request, GError **error);

/* The same with the service's login. */
struct http_reply *service_send(const struct service *service, struct http_request request,
				GError **error);

/* service_send for a request that carries a package, whose progress it shows. */
bool service_upload(const struct service *service, struct http_request request, GError **error);

/* An absent file is fine. */
bool service_delete(const struct service *service, const char *url, GError **error);

/* A package's bytes, and its file name. */
struct http_piece service_package_content(const struct service_package *package);
const char *service_package_file_name(const struct service_package *package);
