/* What all the parts of one call of recipe_render share. */
#pragma once

#include "base/json.h"
#include "base/text_file.h"
#include "recipe/output/render_options.h"

struct rendering {
	const struct render_options *options;
	const char *target_platform, *build_platform;
	json_t *environment;    /* from rendering_environment */
	size_t budget;          /* what is left of EXPR_BUDGET_BYTES */
	GHashTable *warned;     /* a value is rendered once per variant, but warned about once */
	const char *recipe_dir; /* of the recipe at hand; absolute */
	bool lacks_source;      /* its source could not be fetched, and is not tried again */
	GHashTable *loaded;     /* the json_t of each file that load_from_file has read */
};

/* Our environment with the variables of the options, as a new object. */
json_t *rendering_environment(const struct render_options *options);

/* A variable as recipes see it, or NULL. */
const char *rendering_getenv(const struct rendering *rendering, const char *name);

void rendering_warn(struct rendering *rendering, struct location where, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Warns if a variant file gives a key a list of values, and a pin gives it another. */
void rendering_warn_if_pinned(struct rendering *rendering, const char *name, const json_t *values,
			      struct location where);

/* Warns of a located error, in one line, and says what comes of it. */
void rendering_tolerate(struct rendering *rendering, const GError *error, const char *outcome);

/* Where `fault`, which points into `text`, is in the file, given that `text` begins at `start`. */
struct location locate_fault(struct location start, const char *text, const char *fault);
