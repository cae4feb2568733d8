/* A build that a query came across, or a whole version, and what is known of its commits. */
#pragma once

#include "channel/ledger.h"
#include "conda/package.h"
#include "query/answer.h"

typedef struct sighting {
	char *name, *version;
	char *build;    /* NULL for a whole version */
	json_t *record; /* from index.json, a channel's index or conda-meta; may be NULL */

	/* Where its package can be read: a path or URL, else `path` on a label of a channel. */
	char *location;
	const struct channel *channel;
	char *label, *path;

	const struct ledger_entry *entry; /* its set, if a ledger has it */
	bool installed;
	bool is_uncertain; /* it has a git source whose commit it does not record */
	bool lacks_a_pin;  /* its history pins an upstream in a way that leads to no commit */
	bool was_read;     /* what the package records is among the answers */

	GPtrArray *answers; /* struct answer */
	/* String lists: why the package itself, and why inference, left something unanswered. */
	GPtrArray *unrecorded, *uninferred;
} Sighting;

struct sighting *sighting_new(const char *name, const char *version, const char *build);

/* Takes a reference. NULL unless the record has a name, a version and a build. */
struct sighting *sighting_from_record(json_t *record);
void sighting_free(struct sighting *sighting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sighting, sighting_free)
GPtrArray *sightings_new(void);

/* By name, version, build number and build string. */
void sightings_sort(GPtrArray *sightings);

/* True for builds of one version from the same commits. */
bool sightings_are_alike(const struct sighting *a, const struct sighting *b);

/* Their answers, borrowed, without those that are listed only on request. */
GPtrArray *sightings_listed_answers(const GPtrArray *sightings);

/* "demo 1.0 h1234567_0" */
char *sighting_title(const struct sighting *sighting);

/* Both kinds of reason, as a string list. */
GPtrArray *sighting_reasons(const struct sighting *sighting);

/* "demo=1.0=h1234567_0" */
char *sighting_spec(const struct sighting *sighting);
int64_t sighting_build_number(const struct sighting *sighting);

/* True if a client can install it from its channel. */
bool sighting_is_published(const struct sighting *sighting);

/* The URL of the channel that has it, or that it was installed from; NULL if there is none. */
char *sighting_channel_url(const struct sighting *sighting);

/* The sighting owns the new answer. Credentials are removed; `url` may be NULL. */
struct answer *sighting_add_answer(struct sighting *sighting, enum evidence evidence,
				   const char *upstream, const char *url, const char *commit,
				   const char *source);

/* Like package_info_read, wherever the package is. `size` may be NULL, and is 0 if unknown. */
struct package_info *sighting_read_info(const struct sighting *sighting, const char *const *wanted,
					uint64_t *size, GError **error);
