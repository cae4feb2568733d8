/* A commit as people paste it. */
#pragma once

/*
 * The lower-case hash, short or full, in a hash or in the URL of a commit's web page; else NULL.
 * If `repository` is not NULL, it gets the page's repository, or NULL.
 */
char *commit_from_text(const char *text, char **repository);
