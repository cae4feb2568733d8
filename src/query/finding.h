/* A build that a query found, or a whole version, and what is known of its commits. */
#pragma once

#include "channel/ledger.h"
#include "conda/package.h"
#include "query/answer.h"

typedef struct finding {
	char *name, *version;
	char *build;    /* NULL for a whole version */
	json_t *record; /* from index.json, a channel's index or conda-meta; may be NULL */

	/* Where its package can be read: a path or URL, else `path` on a label of a channel. */
	char *location;
	const struct channel *channel;
	char *label, *path;

	const struct ledger_entry *entry; /* its set, if a ledger has it */
	bool installed;
	bool was_read; /* what the package records is among the answers */

	GPtrArray *answers; /* struct answer */
	/* String lists: why the package itself, and why inference, left something unanswered. */
	GPtrArray *unrecorded, *uninferred;
} Finding;

struct finding *finding_new(const char *name, const char *version, const char *build);

/* Takes a reference. NULL unless the record has a name, a version and a build. */
struct finding *finding_from_record(json_t *record);
void finding_free(struct finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)
GPtrArray *findings_new(void);

/* By name, version, build number and build string. */
void findings_sort(GPtrArray *findings);

/* True for builds of one version from the same commits. */
bool findings_are_alike(const struct finding *a, const struct finding *b);

/* Their answers, borrowed, without those that are listed only on request. */
GPtrArray *findings_listed_answers(const GPtrArray *findings);

/* "demo 1.0 h1234567_0" */
char *finding_title(const struct finding *finding);

/* Both kinds of reason, as a string list. */
GPtrArray *finding_reasons(const struct finding *finding);

/* "demo=1.0=h1234567_0" */
char *finding_spec(const struct finding *finding);
int64_t finding_build_number(const struct finding *finding);

/* True if a client can install it from its channel. */
bool finding_is_published(const struct finding *finding);

/* The finding owns the new answer. Credentials are removed; `url` may be NULL. */
struct answer *finding_add_answer(struct finding *finding, enum evidence evidence,
				  const char *upstream, const char *url, const char *commit,
				  const char *source);

/* Like package_info_read, wherever the package is. `size` may be NULL, and is 0 if unknown. */
struct package_info *finding_read_info(const struct finding *finding, const char *const *wanted,
				       uint64_t *size, GError **error);
