/* A conda environment as a list of exact packages. Solving one does not install it. */
#pragma once

#include "base/json.h"

/* A package file on this machine, such as one that this run built. Lists of them are borrowed. */
struct local_package {
	char *path;
	json_t *record; /* as in a repodata.json: index.json with sha256, md5 and size */
	/* What stands for it in environment_identity, such as its payload's digest; may be NULL. */
	char *content_digest;
};

/* A list that frees its elements and their members. */
GPtrArray *local_packages_new(void);

/* Appends to such a list, and returns the new element. It shares `record`. */
struct local_package *local_packages_add(GPtrArray *locals, const char *path, json_t *record);

/* The element of `locals` (may be NULL) with the record's name, version and build, or NULL. */
const struct local_package *local_package_find(const GPtrArray *locals, const json_t *record);

/* One member of an environment. */
struct env_package {
	const char *name, *version, *build; /* within record */
	json_t *record;                     /* has "url" and "fn" if it comes from a channel */
	char *path;                         /* its file if that is on this machine, else NULL */
	char *content_digest;               /* see struct local_package */
};

/* Its SHA-256, else its MD5, else NULL. */
const char *env_package_checksum(const struct env_package *package);

typedef struct environment {
	GPtrArray *packages; /* of struct env_package, sorted by name */
} Environment;

struct environment *environment_new(void);
void environment_free(struct environment *environment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Environment, environment_free)

/* Fails unless the record has a name, version and build. A file:// URL gives the package a path. */
bool environment_add_record(struct environment *environment, const json_t *record, GError **error);
bool environment_add_local(struct environment *environment, const struct local_package *local,
			   GError **error);

/* NULL if no member has that name. */
const struct env_package *environment_find(const struct environment *environment, const char *name);

/* True if a member satisfies the spec, or if it is a virtual package that this machine has. */
bool environment_satisfies(const struct environment *environment, const char *spec_text);

/* {NAME: text that changes whenever that member does}, for cache keys and for explaining them. */
json_t *environment_identity(const struct environment *environment);

/* The records as an array that is fit to publish: no local paths, passwords or tokens. */
json_t *environment_to_json(const struct environment *environment);
