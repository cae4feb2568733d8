/* The two files of a package that conda's tools read: index.json and about.json. */
#pragma once

#include "steps/build.h"

json_t *index_json_new(const struct build *build, const struct step_state *state);

/* `channels` is a string list. */
json_t *about_json_new(const struct build *build, const struct step_state *state,
		       const GPtrArray *channels);

/* --extra-meta as an object. */
json_t *extra_meta_new(const struct build_options *options);
