/* Finds where a project's tree pins its dependencies. */
#pragma once

#include "upstream/pin_formats/formats.h"
#include "upstream/pin_formats/paths.h"
#include "upstream/pins/pin_tree.h"

/* Reads the pins of a repository's commits, each file once. `repo` must outlive it. */
typedef struct pin_reader PinReader;

struct pin_reader *pin_reader_new(struct repo *repo);
void pin_reader_free(struct pin_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PinReader, pin_reader_free)

/* The commit of a tag in the repository that a pin file of `repo` spells as `url`, or NULL. */
typedef char *(*pin_tag_resolver)(struct repo *repo, const char *url, const char *tag, void *data);

/* Without one, a tag in one file and a commit in another always disagree. */
void pin_reader_set_resolver(struct pin_reader *reader, pin_tag_resolver resolve, void *data);

/*
 * The pin of dependency `name` in the tree of `commit`; its repository's base name counts as a
 * name too. `place` is "PATH" or "PATH:KEY", or NULL to search the whole tree; if it holds a
 * single pin, that one is taken whatever its name. `name` may be NULL if there is only one pin to
 * find. No pin is ERR_NOT_FOUND, and pins that disagree are ERR_NO_ANSWER. So is a pin that may
 * be in a file that a partial clone lacks.
 */
struct tree_pin *pin_reader_find(struct pin_reader *reader, const char *commit, const char *name,
				 const char *place, GError **error);

/* Like pin_reader_find, but a classic pin wins over any other. Without a `place`, only the paths
 * that the commit has are searched. */
struct tree_pin *pin_tree_find(const struct pin_tree *tree, const char *name, const char *place,
			       GError **error);

/* The names of the dependencies that the tree of `commit` pins, as a string list. */
GPtrArray *pin_reader_names(struct pin_reader *reader, const char *commit, GError **error);
