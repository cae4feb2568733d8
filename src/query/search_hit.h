/* A build that a query came across, or a whole version, and what is known of its commits. */
#pragma once

#include "channel/ledger.h"
#include "conda/built_from.h"
#include "conda/package.h"
#include "query/answer.h"

typedef struct search_hit {
	char *name, *version;
	char *build; /* NULL for a whole version */
	struct package_record
		*record; /* from index.json, a channel's index or conda-meta; may be NULL */

	/* Where its package can be read: a path or URL, else `path` on a label of a channel. */
	char *location;
	const struct channel *channel;
	char *label, *path;

	const struct ledger_entry *entry; /* its set, if a ledger has it */
	const GPtrArray *declared;        /* see struct set_package */
	bool installed;
	bool is_uncertain; /* it has a git source whose commit it does not record */
	bool lacks_a_pin;  /* its history pins an upstream in a way that leads to no commit */
	bool was_read;     /* what the package records is among the answers */

	struct built_from *built_from; /* what its recipe lists; NULL until that is read */
	bool recipe_was_sought;

	GPtrArray *answers;  /* struct answer */
	GPtrArray *indirect; /* likewise, for its indirect sources: they answer only on request */
	/* String lists: why the package itself, and why inference, left something unanswered. */
	GPtrArray *unrecorded, *uninferred;
} SearchHit;

struct search_hit *hit_new(const char *name, const char *version, const char *build);

/* Takes a reference. NULL unless the record has a name, a version and a build. */
struct search_hit *hit_from_record(const struct package_record *record);
void hit_free(struct search_hit *hit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SearchHit, hit_free)
GPtrArray *hits_new(void);

/* By name, version, build number and build string. */
void hits_sort(GPtrArray *hits);

/* True for builds of one version from the same commits. */
bool hits_are_alike(const struct search_hit *a, const struct search_hit *b);

/* Their answers, borrowed, without those that are listed only on request. */
GPtrArray *hits_listed_answers(const GPtrArray *hits);
void hit_add_listed_answers(const struct search_hit *hit, GPtrArray *answers);

/* True if it has an answer to a question that names no upstream. */
bool hit_is_answered(const struct search_hit *hit);

bool hit_has_commit(const struct search_hit *hit, const char *commit);

/* The answer about one of its recipe's sources, or NULL. */
const struct answer *hit_answer_for(const struct search_hit *hit,
				    const struct listed_source *source);

/* True if it has no answer, or its answers leave out an archive that is its own source. */
bool hit_lacks_own_commit(const struct search_hit *hit);

/* The first with that name, or NULL. */
const struct search_hit *hits_find(const GPtrArray *hits, const char *name);

bool hit_depends_on(const struct search_hit *hit, const char *name);

/* "demo 1.0 h1234567_0" */
char *hit_title(const struct search_hit *hit);

/* "demo=1.0=h1234567_0" */
char *hit_spec(const struct search_hit *hit);
int64_t hit_build_number(const struct search_hit *hit);

bool hit_is_wheel(const struct search_hit *hit);

/* True if a client can install it from its channel. */
bool hit_is_published(const struct search_hit *hit);

/* The URL of the channel that has it, or that it was installed from; NULL if there is none. */
char *hit_channel_url(const struct search_hit *hit);

/* The hit owns the new answer. Credentials are removed; `url` may be NULL. */
struct answer *hit_add_answer(struct search_hit *hit, enum evidence evidence, const char *upstream,
			      const char *url, const char *commit, const char *source);

/* Like package_info_read, wherever the package or wheel is. `size` may be NULL, and is 0 if
 * unknown. */
struct package_info *hit_read_info(const struct search_hit *hit, const char *const *wanted,
				   uint64_t *size, GError **error);

/* 0 if it is not known. */
uint64_t hit_size(const struct search_hit *hit);

/* Where an index or conda-meta says that its file is, or NULL. */
const char *hit_url(const struct search_hit *hit);
