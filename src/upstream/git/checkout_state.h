/* What a script has done with a checkout, or where it got one from. Nothing here fetches. */
#pragma once

#include "upstream/git/repo.h"

typedef struct checkout_state {
	struct repo *repo;
	char *head;     /* NULL on a branch that has no commit yet */
	bool has_index; /* false after `git clone --no-checkout` */

	/* The commit below those that were made in the checkout itself, as by `git am`: such
	 * commits are the script's own edits. NULL if the whole history was made there. */
	char *base;
	GPtrArray *visited; /* string list: each base that it has had since it was created */

	/* String lists of the commits made here: by `git commit`, and from patches. */
	GPtrArray *committed, *applied;
	char *last_reset; /* a text that changes with each `git reset`; NULL if there was none */
} CheckoutState;

/*
 * NULL with no error if `folder` is no repository, or a bare one. Its past is known only if its git
 * folder lies below `within`, since any other has a past that is not the script's.
 */
struct checkout_state *checkout_state_read(const char *folder, const char *within, GError **error);
void checkout_state_free(struct checkout_state *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckoutState, checkout_state_free)

/* The URLs that it was cloned or fetched from, also by way of local clones, as a string list. */
GPtrArray *checkout_origins(const struct checkout_state *state);

/* The folders in `root`, itself included, that have a .git, as a sorted string list. */
GPtrArray *checkouts_find(const char *root);
