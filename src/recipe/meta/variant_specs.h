/* All that gives a meta.yaml's variant keys their values, each as it was written. */
#pragma once

#include "base/json_places.h"
#include "recipe/output/rendering.h"

struct variant_spec {
	char *name;                 /* for errors */
	json_t *values;             /* by key: a list, one value or a map. None is empty */
	struct json_places *places; /* NULL unless it is a file */
};

/* A list of struct variant_spec. The first holds the built-in values, and later ones win. */
GPtrArray *variant_specs_load(struct rendering *rendering, const char *recipe_dir, GError **error);

/* ERR_INVALID about one of its keys. Returns false. */
bool variant_spec_fail(const struct variant_spec *spec, const char *key, GError **error,
		       const char *format, ...) G_GNUC_PRINTF(4, 5);
