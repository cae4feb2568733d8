/* Which of the things that a script may use without a trace some text names. */
#pragma once

#include "base/error.h"

struct mentions {
	const char *root;  /* of the project; borrowed */
	GPtrArray *inputs; /* string list: the late inputs, where $RECIPE_DIR means the project */
	GPtrArray *doors;  /* string list: the files of a folder that name $RECIPE_DIR */
	GPtrArray *paths;  /* string list: the paths in the project that running text spells out */
	const GPtrArray *variables; /* string list: the names in [env] to look for; borrowed */
	bool names_root;            /* in any text, or as the target of a link */
	bool asks_details;          /* it has a command that tells a file's size or mode */
};

struct mentions mentions_begin(const char *root, const GPtrArray *variables);
void mentions_clear(struct mentions *mentions);

/* True once its inputs have the project's outline. */
bool mentions_enter_project(const struct mentions *mentions);

/* As if some text had named each of `variables`. */
void mentions_add_variables(struct mentions *mentions);

/* Text that is known to run. */
void mentions_add_text(struct mentions *mentions, const char *text);

/* Likewise any file, binary or large. One that cannot be read adds nothing. */
void mentions_add_file(struct mentions *mentions, const char *path);

/*
 * Every file and link below the folder, but for git's own. Few of them will run, so $RECIPE_DIR in
 * one only adds it to the doors.
 */
void mentions_add_folder(struct mentions *mentions, const char *folder);
