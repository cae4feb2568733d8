/* A VERSIONS for a repository that has its recipes already. */
#pragma once

#include "steps/recipe_survey.h"

/*
 * Writes it into `folder`, unless one is there, which is ERR_INVALID. It pins `url`, or else the
 * checkout that the folder is in, and the dependencies that this pins. Adds to the string list
 * `unset` the variables that the user has yet to give a value.
 */
bool adoption_write(const char *folder, const char *url, const struct recipe_survey *survey,
		    bool dry_run, GPtrArray *unset, GError **error);
