/* A [release] section of VERSIONS: the commits of a release that was built elsewhere. */
#pragma once

#include "base/text_map.h"
#include "upstream/pins/ini.h"

/* The last word in the heading of a section that was exported from a history. */
#define RELEASE_INFERRED "inferred"

struct release_commit {
	char *upstream;
	char *commit;             /* lower case; short if it was written short */
	char *url;                /* the repository, or NULL */
	char *source;             /* where this one fact comes from, or NULL */
	GPtrArray *through;       /* string list: the dependencies that lead to this upstream */
	char *caveat;             /* what its answer warns of, or NULL */
	struct text_map *patches; /* each that is listed, to its SHA-256 or "" */
	struct location where;    /* of its line */
};

typedef struct release {
	char *package, *version;
	GPtrArray *commits; /* struct release_commit */
	char *source;
	struct location where;

	bool is_inferred;         /* only then are the members below set */
	char *commit, *url;       /* the project's own, and its repository or NULL */
	struct text_map *unknown; /* an upstream to why its pin leads to no commit */
} Release;

struct release *release_new(const char *package, const char *version);
void release_free(struct release *release);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Release, release_free)

/* The release owns the new fact. */
struct release_commit *release_add_commit(struct release *release, const char *upstream,
					  const char *commit);

/* The section's heading has three or four words. */
struct release *release_read(const struct ini_section *section, GError **error);

/* False for a name that an inferred section would not read back as an upstream's. */
bool release_can_name(const char *upstream);

/* An inferred section, as release_read takes it. */
char *release_text(const struct release *release);
