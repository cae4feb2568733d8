/* The one table of operations behind every kind of channel, chosen by URL scheme. */
#pragma once

#include "base/byte_source.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/report.h"
#include "conda/remote_index.h"

/*
 * There are three kinds of back end:
 *
 *   - a store (directory, S3) holds bytes under keys, and we write its indexes;
 *   - a service (anaconda.org, prefix.dev, Quetz, Artifactory) takes packages and indexes them;
 *   - a web server can only be read.
 *
 * A key is an unescaped path below the channel's root, as a client would ask for it:
 * "noarch/repodata.json", "label/nightly/linux-64/demo-1-0.conda". Operations that a back end
 * lacks are NULL. All may be called from several threads at once, retry passing faults themselves,
 * and fail with ERR_NOT_FOUND only if the thing asked for is absent. Any `task` may be NULL.
 */

/* A back end embeds this as its first member. backend_open fills it in. */
typedef struct backend {
	const struct backend_ops *ops;
	char *location; /* for messages and the ledger: no credentials, no trailing slash */
} Backend;

enum write_condition {
	WRITE_ALWAYS,
	WRITE_IF_ABSENT,    /* else ERR_CONFLICT */
	WRITE_IF_UNCHANGED, /* ERR_CONFLICT unless the key still has `version` */
};

struct write_options {
	enum write_condition condition;
	const char *version; /* from `read` */
	bool immutable;      /* caches may keep it for ever; otherwise they must revalidate */
	const char *sha256;  /* of the content, for `stat` to return; may be NULL */
};

struct object_info {
	uint64_t size;
	char sha256[65];   /* empty if the back end cannot tell without a download */
	GPtrArray *labels; /* a string list that the caller frees; NULL without `set_label` */
};

/* A package as a service knows it. */
struct service_package {
	const char *name, *version;
	const char *path;     /* "SUBDIR/FILE" */
	const char *file;     /* the local copy; only for `add` */
	const json_t *record; /* index.json plus sha256, md5 and size; required by `add` */
};

struct backend_ops {
	const char *scheme; /* "s3" */

	/* Takes the URL as typed and makes no request. A malformed URL is ERR_INVALID. */
	struct backend *(*open)(const char *url, GError **error);
	/* Frees what `open` allocated. */
	void (*close)(struct backend *backend);
	/* What to give a conda client as the channel's root, without credentials. */
	char *(*client_url)(struct backend *backend, GError **error);

	/*
	 * Every back end reads, past any cache. More than `limit` bytes is an error. `version` may
	 * be NULL; it receives a token for WRITE_IF_UNCHANGED, which the caller frees.
	 */
	GBytes *(*read)(struct backend *backend, const char *key, size_t limit, char **version,
			GError **error);
	/* `path` appears whole or not at all. */
	bool (*download)(struct backend *backend, const char *key, const char *path,
			 struct task *task, GError **error);
	/* For reading parts of a package. The back end must outlive the source. May be NULL. */
	struct byte_source *(*open_file)(struct backend *backend, const char *key, GError **error);
	/*
	 * Remote back ends: remote_index_find with the back end's own URL and login. `folder` is a
	 * label's ("" or "label/NAME/").
	 */
	json_t *(*search_index)(struct backend *backend, const char *folder,
				struct index_query query, GError **error);

	/* Stores. A write is atomic and durable. A retried one may conflict with itself. */
	bool (*write)(struct backend *backend, const char *key, GBytes *content,
		      const struct write_options *options, GError **error);
	bool (*upload)(struct backend *backend, const char *key, const char *path,
		       const struct write_options *options, struct task *task, GError **error);
	bool (*stat)(struct backend *backend, const char *key, struct object_info *info,
		     GError **error);
	/* An absent key is fine. */
	bool (*remove)(struct backend *backend, const char *key, GError **error);
	/* Every key at any depth below `folder` ("" or "a/b/"), in full, as a string list. */
	GPtrArray *(*list)(struct backend *backend, const char *folder, GError **error);

	/* Only a store on this machine: it is changed under a lock, and read in place. */
	struct lock *(*lock)(struct backend *backend, GError **error);
	char *(*local_path)(struct backend *backend, const char *key);

	/* Services. `find` looks under every label. */
	bool (*find)(struct backend *backend, const struct service_package *package,
		     struct object_info *info, GError **error);
	/* Never replaces: a taken name is ERR_CONFLICT. `label` is NULL without `set_label`. */
	bool (*add)(struct backend *backend, const struct service_package *package,
		    const char *label, struct task *task, GError **error);
	/* Deletes the file under every label. An absent one is fine. */
	bool (*erase)(struct backend *backend, const struct service_package *package,
		      GError **error);

	/* Services with labels. Both may be repeated. */
	bool (*set_label)(struct backend *backend, const struct service_package *package,
			  const char *label, bool present, GError **error);
	/* Gives every file of `from` the label `to` as well, in one request. */
	bool (*copy_label)(struct backend *backend, const char *from, const char *to,
			   GError **error);
};

extern const struct backend_ops backend_directory, backend_web;
extern const struct backend_ops backend_s3, backend_anaconda, backend_prefix, backend_quetz,
	backend_artifactory;

/* Takes a path or a URL. Nothing is created or requested yet. */
struct backend *backend_open(const char *location, GError **error);
void backend_close(struct backend *backend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backend, backend_close)

static inline bool backend_is_store(const struct backend *backend)
{
	return backend->ops->write != NULL;
}

static inline bool backend_is_service(const struct backend *backend)
{
	return backend->ops->add != NULL;
}
