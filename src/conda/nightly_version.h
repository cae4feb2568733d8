/* What the version and build string of a nightly say about its commit. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct nightly_version {
	char *public; /* the version before any `+` */
	char *local;  /* what follows it, in lower case; or NULL */
	char *hash;   /* the start of a commit; or NULL */
	char *digits; /* a number in the local part that may be such a start; or NULL */
	/* There is no local part, or it only tells how the commit was built, as `cu121` does. */
	bool is_plain;
	int64_t day; /* when the day in `.dev20240715` began in UTC; or 0 */
} NightlyVersion;

/* `build` may be NULL. */
struct nightly_version *nightly_version_parse(const char *version, const char *build);
void nightly_version_free(struct nightly_version *nightly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NightlyVersion, nightly_version_free)

/* PEP 440's spelling where there is one, so that version_compare finds 1.0.rc1 in 1.0rc1. */
char *version_canonical(const char *version);

/* The first three numbers, of which 1.4rc2 has 1, 4 and 0. */
struct release_numbers {
	uint64_t major, minor, patch;
};

struct release_numbers version_release_numbers(const char *version);
int release_numbers_compare(struct release_numbers a, struct release_numbers b);
