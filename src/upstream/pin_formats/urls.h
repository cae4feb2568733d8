/* URLs that hold a revision, in whatever file they stand. */
#pragma once

#include "upstream/pin_formats/tree_pin.h"

/* True for the URL of an archive or another file. A hash beside one is its checksum. */
bool pin_url_is_download(const char *url);

/* True if the URL's own form says that git can clone it. */
bool pin_url_is_repository(const char *url);

/* True for a URL or a requirement. Prose and commands may mention any URL. */
bool pin_url_stands_alone(const char *text);

/* The next URL in `*text`, which is moved past it; or NULL. */
char *pin_url_next(const char **text);

/*
 * Adds a pin for each URL in `text` that is a forge's archive, or a repository with a revision as
 * in git+URL@REV. Without a `name` it is called as the text says, or after the repository.
 */
void pin_add_urls(const struct pin_text *file, const char *text, const char *name, const char *key);

/* Adds a URL that is known to be git's, with any `@REV`, `?rev=REV` or `#REV` that it has. */
struct tree_pin *pin_add_git_url(const struct pin_text *file, const char *url, const char *name,
				 const char *key);
