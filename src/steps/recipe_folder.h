/* The files beside a recipe, which packages carry a copy of, and which of them a script reads. */
#pragma once

#include "recipe/output/output.h"
#include "recipe/output/script.h"

/*
 * The SHA-256 of each file by its relative path, with "+x" after it for an executable. Links are
 * followed. Left out are the `ignored` absolute paths, VERSIONS, and what is never a recipe's own:
 * version control folders, channels, conda environments, Python's bytecode and folders tagged as
 * caches.
 */
struct text_map *recipe_folder_scan(const char *folder, const char *const *ignored, GError **error);

/* The path of a file that no longer matches `files`, a scan made after `since`; or NULL. */
char *recipe_folder_changed_file(const char *folder, const struct text_map *files, time_t since);

/* True if a component of the relative path starts with a dot. */
bool recipe_file_is_hidden(const char *path);

/* What a build script can be seen to read, going by its text and that of the files it names. */

typedef struct script_reach {
	/* The files named, outside the recipe's folder too: their digests by their paths from it.
	 */
	struct text_map *files;
	GString *text; /* of the script, its variables and those files */
} ScriptReach;

/* `folder_files` is the recipe_folder_scan of the output's recipe. */
struct script_reach *script_reach_new(const struct script *script, const struct output *output,
				      const struct text_map *folder_files);
void script_reach_free(struct script_reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScriptReach, script_reach_free)

/* Adds the text of a file that may be run without being named. Large and binary ones add none. */
void script_reach_add_text(struct script_reach *reach, const char *path);

/* Adds the text of the source files that it names, and of the usual build files at their top. */
void script_reach_add_sources(struct script_reach *reach, const char *work_dir);

bool script_reach_mentions(const struct script_reach *reach, const char *word);
