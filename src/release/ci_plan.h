/* A night's steps as jobs for a CI engine. */
#pragma once

#include "release/night.h"

struct ci_request {
	const char *ledger;                               /* as it was given; may be NULL */
	const char *const *publish_words;                 /* more options for the publishing job */
	const char *const *runners, *const *test_runners; /* see runners_read */
};

struct ci_job {
	int index;            /* among all the building jobs; a test job has its builder's */
	const char *platform; /* borrowed from the project */
	char *runner;         /* NULL if none was set */
	char *output_dir;
	GPtrArray *steps; /* string list of ids */
	char *command;    /* NULL for a platform that another builder must fill */
};

/* A night with nothing new has no jobs. */
typedef struct ci_plan {
	const struct night *night;
	GPtrArray *builds, *tests, *elsewhere; /* of struct ci_job */
	char *publish;                         /* a shell line, or NULL */
} CiPlan;

/* Without a count in the options, each platform gets one job for each group of its steps. */
struct ci_plan *ci_plan_new(const struct night *night, const struct ci_request *request,
			    GError **error);
void ci_plan_free(struct ci_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CiPlan, ci_plan_free)
