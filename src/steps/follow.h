/*
 * `follow` under [nightly]. A night finds the builds that its steps would take of those
 * dependencies, and keeps them beside its pins. They enter its digest, and hold its steps.
 */
#pragma once

#include "steps/project.h"

/*
 * Sets the followed builds of the rendered project's VERSIONS, also in the copy that
 * project_record_pins wrote. `label_url` is where the night goes, or NULL.
 */
bool follow_find_builds(struct project *project, const char *label_url, GError **error);

/* Adds them to a string list for a digest. A project that follows nothing adds nothing. */
void follow_add_inputs(const struct project *project, GPtrArray *parts);

/* The borrowed struct package_record that an output's host or build environment is held to. */
GPtrArray *follow_held_in_host(const struct project *project, const struct output *output);
GPtrArray *follow_held_in_build(const struct project *project, const struct output *output);

/* True if a night has chosen builds for this run. */
bool follow_holds_builds(const struct project *project);
