/* What a build script can be seen to read, going by its text and that of the files it names. */
#pragma once

#include "recipe/output/script.h"

typedef struct script_reach {
	/* {path from the recipe's folder: digest} of the files named, outside that folder too. */
	json_t *files;
	GString *text; /* of the script, its variables and those files */
} ScriptReach;

/* `folder_files` is the recipe_folder_scan of the output's recipe. */
struct script_reach *script_reach_new(const struct script *script, const struct output *output,
				      json_t *folder_files);
void script_reach_free(struct script_reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScriptReach, script_reach_free)

/* Adds the text of a file that may be run without being named. Large and binary ones add none. */
void script_reach_add_text(struct script_reach *reach, const char *path);

/* Adds the text of the source files that it names, and of the usual build files at their top. */
void script_reach_add_sources(struct script_reach *reach, const char *work_dir);

bool script_reach_mentions(const struct script_reach *reach, const char *word);
