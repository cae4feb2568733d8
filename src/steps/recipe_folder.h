/* The files beside a recipe, which packages carry a copy of. They are read once in a run. */
#pragma once

#include "base/text_map.h"

typedef struct recipe_folder {
	char *path;
	/* The SHA-256 of each file by its relative path, with "+x" after it for an executable. */
	struct text_map *digests;
	struct project_tree *tree; /* of the project around it; the project sets and owns it */
	GHashTable *files;         /* private */
} RecipeFolder;

/*
 * Links are followed. Left out are the `ignored` absolute paths, the project's VERSIONS, and what
 * is never a recipe's own: version control folders, Python's bytecode and generated folders.
 */
struct recipe_folder *recipe_folder_scan(const char *path, const char *const *ignored,
					 GError **error);
void recipe_folder_free(struct recipe_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecipeFolder, recipe_folder_free)

/*
 * A file as it was scanned, borrowed; NULL if it is large, or in a hidden folder. Reading it from
 * disk again would look like the work of a script that runs meanwhile.
 */
GBytes *recipe_folder_content(const struct recipe_folder *folder, const char *relative);

/* True, with a warning, if a file is no longer as it was scanned. */
bool recipe_folder_was_edited(const struct recipe_folder *folder);

/* True if a component of the relative path starts with a dot. */
bool recipe_file_is_hidden(const char *path);
