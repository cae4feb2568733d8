/* What a package says about itself: all but its payload and licences. */
#pragma once

#include "steps/state.h"

/* Under info/: what `rebuild` needs beyond the recipe's files. */
#define BUILD_RECORD_FILE "build_record.json"
#define BUILD_RECORD_FORMAT 1

typedef struct metadata {
	struct package_record *index;
	GPtrArray *info_files;  /* members */
	GPtrArray *extra_files; /* members that are installed */
	int level;
	char *digest; /* of all of it: with the script's key, it decides the package's bytes */
} Metadata;

/* Call it once the step's dependencies are resolved. */
struct metadata *metadata_assemble(const struct build *build, const struct step_state *state,
				   GError **error);
void metadata_free(struct metadata *metadata);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metadata, metadata_free)

/* A recipe's file in info/recipe. Other tools take a meta.yaml there for a rendered one. */
#define STORED_RECIPE "recipe.yaml"
#define STORED_TEMPLATE "meta.yaml.template"
