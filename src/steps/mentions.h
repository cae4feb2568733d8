/* Which of the things that a script may use without a trace some text names. */
#pragma once

#include "base/error.h"

typedef struct mentions {
	const char *root;  /* of the project; borrowed */
	GPtrArray *inputs; /* string list: the late inputs, where $RECIPE_DIR means the project */
	bool names_root;   /* as a path, or as the target of a link */
} Mentions;

void mentions_add_text(struct mentions *mentions, const char *text);

/* Any file, binary or large. One that cannot be read adds nothing. */
void mentions_add_file(struct mentions *mentions, const char *path);

/* Every file and link below the folder, but for git's own. */
void mentions_add_folder(struct mentions *mentions, const char *folder);
