/* An answer to "which commit?": one upstream of one package, and how that is known. */
#pragma once

#include "base/json.h"

/* Strongest first. */
enum evidence {
	EVIDENCE_RECORDED,
	EVIDENCE_DECLARED,
	EVIDENCE_INFERRED,
};

typedef struct answer {
	char *package, *version;
	char *build; /* NULL if the answer holds for every build of the version */
	char *upstream;
	char *url; /* the upstream's repository; NULL if unknown */
	char *commit;
	enum evidence evidence;
	char *source;       /* where it was read */
	char *via;          /* the host dependency that the package has it through, or NULL */
	bool gives_version; /* the package has only its version from it */
	bool unnamed;       /* `upstream` is only the base name of the repository */
	bool dirty;         /* the checkout had changes that were not committed */
	bool pinned;        /* named by another source's tree, not checked out by the recipe */
	bool doubtful;      /* pinned only by a script or the like, which the build may not use */
	bool secondary;     /* a submodule, or an inferred project itself: listed only on request */
	bool incidental; /* listed beside the upstreams that count: nothing has to agree with it */
	GPtrArray *through; /* string list: the dependencies whose pins lead to it */
	GPtrArray *caveats; /* string list: what was not read, and might have said otherwise */
	bool vendored; /* listed, but not the package's own source: it answers only on request */
	bool stands_apart;    /* from builds of its version that are not listed */
	char *archive, *ref;  /* the URL that it was built from and what that names, or NULL */
	GPtrArray *patches;   /* string list */
	GPtrArray *unapplied; /* string list: listed by its parent, but left out of this build */
	struct text_map *patch_digests; /* a patch's name to its SHA-256, where that is known */
	GPtrArray *overruled;           /* struct answer: weaker evidence for another commit */
} Answer;

const char *evidence_name(enum evidence evidence);
GPtrArray *answers_new(void);

/* True if it answers a question that names no upstream. */
bool answer_is_direct(const struct answer *answer);

/* True if the build had this commit's own files, so that its tree tells what was pinned. */
bool answer_was_built(const struct answer *answer);

/* True if the answer is about the upstream with this repository or name. Either may be NULL. */
bool answer_is_about(const struct answer *answer, const char *name, const char *url);

/* The answer for the upstream with this repository, else this name; or NULL. `url` may be NULL. */
const struct answer *answers_find(const GPtrArray *answers, const char *name, const char *url);

/* Keeps the strongest answer for each upstream. It learns from those that agree with it. */
void answers_settle(GPtrArray *answers);

/* "via legate" or the like for an indirect or vendored answer, else "". */
char *answer_relation(const struct answer *answer);

/* Either may be short, as a [release] section allows. */
bool commits_agree(const char *a, const char *b);

/* Warns once of each overruled answer, and of each caveat. */
void answers_report_disagreements(const GPtrArray *answers);
json_t *answers_json(const GPtrArray *answers);
