/* provenance.json: which upstream commits a package was built from. */
#pragma once

#include "conda/package.h"

#define PROVENANCE_FORMAT 1
#define PROVENANCE_FILE "provenance.json"            /* under info/ */
#define PROVENANCE_FOLDER "share/pkgtool/provenance" /* in the payload */

/* One entry of "sources". It owns nothing, and all but `name` and `commit` may be NULL. */
struct provenance_source {
	const char *name, *url, *commit, *committed_at, *describe;
	const char *via; /* the pin that names this commit, if it was not checked out */
	bool dirty;
	const json_t *patches;    /* [{"file", "sha256"}] */
	const json_t *submodules; /* [{"path", "url", "commit"}] */
};

/* A record with no sources yet. */
json_t *provenance_new(const char *name, const char *version, const char *build);

/* Credentials are removed from the URLs. */
void provenance_add_source(json_t *provenance, const struct provenance_source *source);

/* Refuses a newer format, and a source that lacks a name or a full commit. */
json_t *provenance_parse(const char *text, size_t size, const char *origin, GError **error);

/* ERR_NOT_FOUND if the package has no PROVENANCE_FILE, or it was not among the wanted files. */
json_t *provenance_from_info(const struct package_info *info, GError **error);

/* Fills `source` from the record. False past the last one. */
bool provenance_source_at(const json_t *provenance, size_t index, struct provenance_source *source);

/* Each source's name mapped to its commit: about.json's extra.upstream. */
json_t *provenance_upstreams(const json_t *provenance);

/* Where a package installs its copy, relative to the prefix. */
char *provenance_payload_path(const char *package_name);
