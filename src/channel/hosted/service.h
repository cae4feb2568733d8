/* A hosted service takes packages, and indexes them itself. */
#pragma once

#include "channel/backend/backend.h"
#include "conda/record.h"

/* Reserved by CEP 26, for a file that has no label. `find` never reports it. */
#define LABEL_NONE "nolabel"

/* An implementation makes this the first member of its own struct. */
struct service {
	struct backend backend;
	const struct service_ops *ops;
	bool creates_private; /* `add` hides a package name that is new to the service */
};

/* A package as a service knows it. */
struct service_package {
	const char *name, *version;
	const char *path;                    /* "SUBDIR/FILE" */
	const char *file;                    /* the local copy; only for `add` */
	const struct package_record *record; /* its whole entry for an index; required by `add` */
};

struct service_file {
	struct object_info object;
	GPtrArray *labels; /* a string list that the caller frees; NULL without `set_label` */
};

struct service_ops {
	/* Looks under every label. */
	bool (*find)(struct service *service, const struct service_package *package,
		     struct service_file *found, GError **error);
	/* Never replaces: a taken name is ERR_CONFLICT. `label` is NULL without `set_label`. */
	bool (*add)(struct service *service, const struct service_package *package,
		    const char *label, struct task *task, GError **error);
	/* Deletes the file under every label. An absent one is fine. */
	bool (*erase)(struct service *service, const struct service_package *package,
		      GError **error);

	/* NULL for a service without labels. Both may be repeated. */
	bool (*set_label)(struct service *service, const struct service_package *package,
			  const char *label, bool present, GError **error);
	/* Gives every file of `from` the label `to` as well, in one request. */
	bool (*copy_label)(struct service *service, const char *from, const char *to,
			   GError **error);

	bool has_private_packages; /* so `creates_private` may be set */
};

/* Each takes the URL as typed and makes no request. A malformed URL is ERR_INVALID. */
struct service *anaconda_open(const char *url, GError **error);
struct service *artifactory_open(const char *url, GError **error);
struct service *prefix_open(const char *url, GError **error);
struct service *quetz_open(const char *url, GError **error);
