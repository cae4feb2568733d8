/* libgit2 1.5 never returns from reading a loose object whose compressed stream ends early. */
#pragma once

#include <git2.h>

/* Once, after libgit2 has started: makes room for the guard between packs and loose objects. */
void loose_guard_prepare(void);

/*
 * Makes every read of a damaged loose object through `handle` an error. If the repository is the
 * mirror at `mirror`, which may be NULL, that also withdraws its seal. Returns libgit2's status.
 */
int loose_guard_install(git_repository *handle, const char *mirror);
