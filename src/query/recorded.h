/* The commits that a package records of itself, whichever tool built it. */
#pragma once

#include "query/sighting.h"

/* The package at a path or URL, with its answers. */
struct sighting *recorded_open(const char *location, GError **error);

/* Reads the sighting's package. What it does not record becomes a reason, not an error. */
bool recorded_read(struct sighting *sighting, GError **error);

/* Adds the "sources" of a provenance record or of a ledger's package. */
void recorded_add_sources(struct sighting *sighting, const json_t *sources, const char *where);

/* Adds what conda-build left in info/git and info/recipe/meta.yaml. */
void recorded_add_conda_build(struct sighting *sighting, const struct package_info *info);

/* Adds one git source of a foreign recipe, whose `patches` is an array of names. */
void recorded_add_git_source(struct sighting *sighting, const char *url, const char *commit,
			     const json_t *patches, const char *where);
