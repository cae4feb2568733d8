/* An answer to "which commit?": one upstream of one package, and how that is known. */
#pragma once

#include "util/json.h"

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
	char *source; /* where it was read */
	bool dirty;
	GPtrArray *patches; /* string list */
} Answer;

const char *evidence_name(enum evidence evidence);

/* The answer for the upstream with this repository, else this name; or NULL. `url` may be NULL. */
const struct answer *answers_find(const GPtrArray *answers, const char *name, const char *url);
