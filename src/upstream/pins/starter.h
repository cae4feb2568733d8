/* A new project that builds as it stands. */
#pragma once

#include "base/fs.h"
#include "upstream/pins/versions_file.h"

#define STARTER_NIGHTLY "[nightly]\nchannel = ./channel\nlabel = nightly\nkeep = 30\n"

/* A name for the repository that suits both a pin and a package. */
char *starter_name(const char *url);

/* The lines of a new pin in the VERSIONS of `folder` that tracks the default branch of `url`. */
char *starter_lines(const char *folder, const char *url, GError **error);

/* Reads `draft` as the VERSIONS of `folder`, and moves the named pins; all for NULL. */
struct versions_file *starter_pin(const char *folder, const char *draft, const char *const *names,
				  GError **error);

/*
 * Writes a VERSIONS that pins `url`, and a recipe, into `folder`. A NULL `url` creates a repository
 * to practise on. Returns the relative paths as a string list. If one of them exists already, that
 * is ERR_INVALID. A failure leaves nothing behind.
 */
GPtrArray *starter_write(const char *folder, const char *url, bool dry_run, GError **error);
