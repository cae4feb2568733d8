/* What every kind of channel can do: be read. A store (channel/backend/store.h) also holds the
 * bytes that we give it, and a service (channel/hosted/service.h) takes packages and indexes them.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/byte_source.h"
#include "base/http/http.h"
#include "conda/remote_index.h"

/* A key is an unescaped path below the channel's root, as a client would ask for it:
 * "noarch/repodata.json", "label/nightly/linux-64/demo-1-0.conda".
 *
 * All operations may be called from several threads at once, retry passing faults themselves, and
 * fail with ERR_NOT_FOUND only if the thing asked for is absent. Any `task` may be NULL. */
typedef struct backend {
	const struct backend_ops *ops;
	char *location; /* for messages and the ledger: no credentials, no trailing slash */
	char *folder;   /* absolute, if its files are on this machine; else NULL */
} Backend;

struct backend_ops {
	/* Frees the struct that the back end is the first member of. */
	void (*close)(struct backend *backend);
	/* What to give a conda client as the channel's root, without credentials. */
	char *(*client_url)(struct backend *backend, GError **error);
	/* Reads past any cache. More than `limit` bytes is an error. `version` may be NULL; it
	 * receives a token for a conditional write, which the caller frees. */
	GBytes *(*read)(struct backend *backend, const char *key, size_t limit, char **version,
			GError **error);
	/* `path` appears whole or not at all. */
	bool (*download)(struct backend *backend, const char *key, const char *path,
			 struct task *task, GError **error);
	/* For reading parts of a package. The back end must outlive the source. */
	struct byte_source *(*open_file)(struct backend *backend, const char *key, GError **error);
	/* remote_index_find with the back end's own URL and login. `folder` is a label's ("" or
	 * "label/NAME/"). */
	GPtrArray *(*search_index)(struct backend *backend, const char *folder,
				   struct index_query query, GError **error);

	bool admits_absence; /* some web servers refuse a file that they lack instead */
	bool signs_requests; /* so the URL of a file does not suffice to read it */
};

/* A channel behind any web server. It makes no request yet. */
struct backend *web_open(const char *url);
void backend_close(struct backend *backend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backend, backend_close)

/* What a server says of a stored file. */
struct object_info {
	uint64_t size;
	char sha256[65]; /* empty if the back end cannot tell without a download */
};

/* The key's place, for messages. */
char *backend_name(const struct backend *backend, const char *key);

/* *content is NULL if the key is absent. */
bool backend_read_optional(struct backend *backend, const char *key, size_t limit, GBytes **content,
			   GError **error);

/* A `sha256` that is NULL or not a hash is left out. */
struct object_info object_info_of(uint64_t size, const char *sha256);

/* From the reply to a HEAD, which may have the hash in the header `sha256_header`. */
bool object_info_from_head(const struct http_reply *reply, const char *sha256_header,
			   struct object_info *info, GError **error);
