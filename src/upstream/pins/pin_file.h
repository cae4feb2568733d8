/* Finds, by content, where a project's tree pins its dependencies. */
#pragma once

#include "upstream/git/repo.h"
#include "upstream/pins/tree_pin.h"

/* A larger file is not searched for pins. */
#define PIN_FILE_MAX_BYTES (4 << 20)

/*
 * The pin of dependency `name` in the tree of `commit`; its repository's base name counts as a
 * name too. `place` is "PATH" or "PATH:KEY", or NULL to search the whole tree; if it holds a
 * single pin, that one is taken whatever its name. `name` may be NULL if there is only one pin to
 * find. No pin is ERR_NOT_FOUND, and pins that disagree are ERR_NO_ANSWER.
 */
struct tree_pin *pin_file_find(struct repo *repo, const char *commit, const char *name,
			       const char *place, GError **error);

/* The names of the dependencies that the tree of `commit` pins, as a string list. */
GPtrArray *pin_file_names(struct repo *repo, const char *commit, GError **error);
