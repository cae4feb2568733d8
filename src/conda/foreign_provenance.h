/* The commits that rattler-build and conda-build leave in their packages. */
#pragma once

#include "conda/provenance.h"
#include "conda/record.h"

#define RENDERED_RECIPE "recipe/rendered_recipe.yaml" /* under info/ */

/* The files that provenance_from_builder needs, to be listed among the wanted ones. */
#define FOREIGN_PROVENANCE_FILES RENDERED_RECIPE, "git", "recipe/meta.yaml", "about.json"

/* A package that another builder made. */
struct foreign_package {
	const struct package_info *info;
	const struct package_record *index;
	/* Reads more of its info/, which only a patched source needs. NULL if it cannot. */
	struct package_info *(*read_info)(const void *data, const char *const *wanted);
	const void *data;
};

/* What the package does not record becomes a doubt, not an error. */
struct provenance *provenance_from_builder(const struct foreign_package *package, GError **error);
