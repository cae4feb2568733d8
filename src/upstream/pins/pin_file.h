/* Finds, by content, where a project's tree pins its dependencies. */
#pragma once

#include "base/glob.h"
#include "upstream/git/repo.h"
#include "upstream/pins/tree_pin.h"

/* A larger file is not searched for pins. */
#define PIN_FILE_MAX_BYTES (4 << 20)

/* Reads the pins of a repository's commits. `repo` must outlive it. */
typedef struct pin_reader PinReader;

struct pin_reader *pin_reader_new(struct repo *repo);
void pin_reader_free(struct pin_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PinReader, pin_reader_free)

/*
 * The pin of dependency `name` in the tree of `commit`; its repository's base name counts as a
 * name too. `place` is "PATH" or "PATH:KEY", or NULL to search the whole tree; if it holds a
 * single pin, that one is taken whatever its name. `name` may be NULL if there is only one pin to
 * find. No pin is ERR_NOT_FOUND, and pins that disagree are ERR_NO_ANSWER.
 */
struct tree_pin *pin_reader_find(struct pin_reader *reader, const char *commit, const char *name,
				 const char *place, GError **error);

/* The tree of a commit. With a `folder`, its files are read as they are in that copy of it. */
struct pin_tree {
	struct repo *repo;
	const char *commit;
	const char *folder;
	const char *within;  /* the part of the tree that the folder holds; NULL for all */
	struct globs filter; /* of the files that were copied there */
};

/* Like pin_reader_find. Without a `place`, only the paths that the commit has are searched. */
struct tree_pin *pin_tree_find(const struct pin_tree *tree, const char *name, const char *place,
			       GError **error);

/* Like repo_read_file. */
char *pin_tree_read(const struct pin_tree *tree, const char *path, size_t limit, size_t *size,
		    GError **error);

/* The names of the dependencies that the tree of `commit` pins, as a string list. */
GPtrArray *pin_reader_names(struct pin_reader *reader, const char *commit, GError **error);

/* What lies among tests, examples and documents says nothing about how the project is built. */
bool tree_path_is_aside(const char *path);
