/* From the paths that a script was seen to read to the names of its late inputs. */
#pragma once

#include "steps/mentions.h"
#include "steps/project.h"

struct findings {
	const struct project *project;
	const struct recipe_folder *folder;
	int64_t since;            /* the g_get_real_time from which an edit spoils the run */
	struct mentions mentions; /* its `inputs` are the names so far */
	char *before;             /* the TREE_OUTLINE digest before the script, or NULL */
	char *changed;            /* an input that was edited meanwhile, or NULL */
};

void findings_clear(struct findings *findings);

/* `paths` is a string list of the project's files and folders. It may gain more. */
void findings_add_reads(struct findings *findings, GPtrArray *paths);

/* For a script that could have read anything unseen. */
void findings_add_everything(struct findings *findings);

/* $RECIPE_DIR/../FILE in `text`, which may be NULL, can lead out to where nothing is watched. */
void findings_add_files_outside(struct findings *findings, const char *text);
