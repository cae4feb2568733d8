/* Which commits a package was built from: our provenance.json, or what another builder left. */
#pragma once

#include "conda/built_from.h"
#include "conda/package.h"

#define PROVENANCE_FORMAT 1
#define PROVENANCE_FILE "provenance.json"            /* under info/ */
#define PROVENANCE_FOLDER "share/pkgtool/provenance" /* in the payload */

struct provenance_patch {
	char *file;
	char *sha256; /* NULL from another builder, and for a listed patch that does not exist */
	bool applied; /* of a listed patch: it is among the source's `patches` too */
};

struct provenance_submodule {
	char *path, *url, *commit;
};

/* Reference-counted, and not changed once it is shared. All text but `name` and `commit` may be
 * NULL. */
typedef struct provenance_source {
	char *name, *url, *commit, *committed_at, *describe;
	char *via; /* the pin that names this commit, if it was not checked out */
	/* An indirect source has one of these two. */
	char *dependency;   /* the host dependency that records this commit */
	bool gives_version; /* it is the pin that the package's version came from */
	bool dirty;
	bool is_declared;          /* a ledger has it on the publisher's word, and no package */
	bool vendored;             /* the package's own source is an archive */
	bool is_pin;               /* known only while it is built */
	GPtrArray *patches;        /* of struct provenance_patch */
	GPtrArray *listed_patches; /* likewise: those that its parent's pin file lists for it */
	GPtrArray *submodules;     /* of struct provenance_submodule */
	json_t *stored;            /* as read, with the keys that a later pkgtool added; or NULL */
} ProvenanceSource;

/* A list that holds a reference to each of its struct provenance_source elements. */
GPtrArray *provenance_sources_new(void);

/* Appends a new source, or a reference to one. Credentials are removed from `url`. */
struct provenance_source *provenance_sources_add(GPtrArray *sources, const char *name,
						 const char *url, const char *commit);
void provenance_sources_share(GPtrArray *sources, const struct provenance_source *source);

/* Appends a copy of a source that `dependency` records, as an indirect source of its user. */
void provenance_sources_inherit(GPtrArray *sources, const struct provenance_source *source,
				const char *dependency);

/* True if they have one name or one repository. */
bool provenance_sources_have_one_upstream(const struct provenance_source *a,
					  const struct provenance_source *b);

void provenance_source_add_patch(struct provenance_source *source, const char *file,
				 const char *sha256);
/* Call it after the source's own patches have been added. */
void provenance_source_list_patch(struct provenance_source *source, const char *file,
				  const char *sha256);
void provenance_source_add_submodule(struct provenance_source *source, const char *path,
				     const char *url, const char *commit);

/* Appends the source that `json` holds. NULL, appending nothing, if it lacks a name or commit. */
struct provenance_source *provenance_sources_add_json(GPtrArray *sources, const json_t *json);

/* The same for an element of `indirect`, where "via" is a dependency and "pinned_by" a pin. */
struct provenance_source *provenance_indirect_add_json(GPtrArray *sources, const json_t *json);

/* It writes no credentials, even if a source was read with some. */
json_t *provenance_sources_to_json(const GPtrArray *sources);

typedef struct provenance {
	char *name, *version, *build;
	GPtrArray *sources; /* see provenance_sources_new */
	/*
	 * Likewise: the commits that it is related to, but was not built from. They are kept apart,
	 * so that ties, gates and older readers see only the others.
	 */
	GPtrArray *indirect;
	char *builder;  /* of a record that was read: "pkgtool 0.1.0" */
	bool sandboxed; /* its scripts ran under --sandbox */
	/* For another builder's package. Its sources go by their repositories' base names. */
	bool is_foreign;
	GPtrArray *doubts; /* string list: why the commit of one of its git sources is not known */
	struct built_from *built_from; /* all that its recipe lists */
} Provenance;

/* Beside an archive of its own, no checkout may pass for the package, unless it is a pin's. */
void provenance_mark_vendored(struct provenance *provenance, const struct built_from *built);

/* A record with no sources yet. */
struct provenance *provenance_new(const char *name, const char *version, const char *build);
void provenance_free(struct provenance *provenance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Provenance, provenance_free)

/* The text of PROVENANCE_FILE. A tie's bytes must never change, so it passes NULL for
 * `builder_version`, which leaves out that and a false `sandboxed`. */
char *provenance_text(const struct provenance *provenance, const char *builder_version);

/* Refuses a newer format, and a source that lacks a name or a full commit. */
struct provenance *provenance_parse(const char *text, size_t size, const char *origin,
				    GError **error);

/* ERR_NOT_FOUND if the package has no PROVENANCE_FILE, or it was not among the wanted files. */
struct provenance *provenance_from_info(const struct package_info *info, GError **error);

/* Where a package installs its copy, relative to the prefix. */
char *provenance_payload_path(const char *package_name);

/* That copy. NULL without an error if the prefix has none, or one that another build left behind.
 */
struct provenance *provenance_read_installed(const char *prefix,
					     const struct package_record *record, GError **error);

/* {NAME: COMMIT}, for `extra.upstream` in about.json. Of the sources that share a name, a pin or
 * else the first keeps it, and the others are NAME-2, NAME-3 and so on. */
json_t *provenance_commits(const struct provenance *provenance);
