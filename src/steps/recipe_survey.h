/* The recipes that a repository has, and the variables that they read, without rendering any. */
#pragma once

#include "base/error.h"

/* All are sorted string lists. A recipe is given by its folder, from the surveyed one. */
typedef struct recipe_survey {
	GPtrArray *recipes;
	GPtrArray *left_out;  /* those within another's folder, or among tests and examples */
	GPtrArray *variables; /* those that `recipes` take from the environment */
	GPtrArray *defaulted; /* those among them that some recipe can do without */
} RecipeSurvey;

/* Leaves out what git ignores. */
struct recipe_survey *recipe_survey_new(const char *folder);
void recipe_survey_free(struct recipe_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecipeSurvey, recipe_survey_free)
