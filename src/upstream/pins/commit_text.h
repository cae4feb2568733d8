/* A commit as people paste it. */
#pragma once

#include "base/text_file.h"

/*
 * The lower-case hash, short or full, in a hash or in the URL of a commit's web page; else NULL.
 * If `repository` is not NULL, it gets the page's repository, or NULL.
 */
char *commit_from_text(const char *text, char **repository);

/* The same for text in a file, where anything else is an error. */
char *commit_at_place(const char *text, struct location where, char **repository, GError **error);
