/* The rules of .gitignore files, for a walk from a root folder downwards. */
#pragma once

#include "base/error.h"

#define GITIGNORE_MAX_BYTES (4 << 20)

typedef struct gitignore Gitignore;

struct gitignore *gitignore_new(void);
void gitignore_free(struct gitignore *ignore);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gitignore, gitignore_free)

/* Adds rules to a folder, given relative to the root ("" for the root). Later rules win. */
void gitignore_add(struct gitignore *ignore, const char *folder, const char *text);

/* The same from the file at `path`, if there is one. */
bool gitignore_add_file(struct gitignore *ignore, const char *folder, const char *path,
			GError **error);

/* Judges the path alone: the walk must not enter an ignored folder. */
bool gitignore_matches(const struct gitignore *ignore, const char *path, bool is_folder);
