/* Tells a checkout's own edits from files that were taken from another commit. */
#pragma once

#include "upstream/git/checkout_state.h"

/*
 * The sets of edits to its base that a checkout holds, as a string list: that of its index, of
 * each `git commit`, and with `in_files` that of its files. A set is a text that names each
 * changed file and its content. One that `git am` or the like has committed is left out.
 * The checkout must have a base. It is an error if any set cannot be read.
 */
GPtrArray *checkout_edits(const struct checkout_state *state, bool in_files, GError **error);

/*
 * A commit from elsewhere that differs from the base by just these edits, as after `git checkout
 * OTHER -- .`; or NULL. The mirror of `upstream`, which may be NULL, is searched too: a checkout
 * has no ref to a later commit. Up to `backports` commits right after the base do not count.
 */
char *checkout_edits_origin(const struct checkout_state *state, const char *edits,
			    const char *upstream, size_t backports);
