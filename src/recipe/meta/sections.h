/*
 * From the sections of a meta.yaml to rattler-build's rendered shape, which recipe_lower reads and
 * a package stores. Where conda-build behaves differently, the shape has a member that says how.
 */
#pragma once

#include "base/json_places.h"
#include "recipe/output/rendering.h"

enum meta_role {
	META_WHOLE,  /* the one package of a recipe without `outputs` */
	META_STAGE,  /* the top-level build of a recipe with `outputs`, if it has a script */
	META_OUTPUT, /* an item of `outputs`, or the implicit package of the top-level name */
};

/*
 * One output for one variant. Its JSON is the YAML as conda-build types it: numbers are strings,
 * and only booleans and null are not. Anything may be absent, null or of the wrong type.
 */
struct meta_output {
	struct rendering *rendering; /* its recipe_dir is absolute */
	struct json_places *places;  /* of all values below; note those that errors may point to */
	enum meta_role role;
	bool has_stage;        /* a META_OUTPUT that starts from the results of a META_STAGE */
	const char *name;      /* for a stage, the top-level name */
	const char *top_name;  /* package.name of the recipe */
	const json_t *top;     /* the whole recipe */
	const json_t *entry;   /* its item of `outputs`, or NULL */
	const json_t *merged;  /* its sections, such as build and test, as inherited */
	const json_t *variant; /* every key of the variant, used or not */
};

/*
 * Each adds its part to `rendered`, which has the objects `package`, `build` and `requirements`.
 * A stage has no tests and no `about`. translate_about comes last.
 */
bool translate_sources(const struct meta_output *output, json_t *rendered, GError **error);
bool translate_script(const struct meta_output *output, json_t *rendered, GError **error);
bool translate_packing(const struct meta_output *output, json_t *rendered, GError **error);
bool translate_tests(const struct meta_output *output, json_t *rendered, GError **error);
bool translate_about(const struct meta_output *output, json_t *rendered, GError **error);

/* A recipe's `source` as the rendered list. It is needed before the outputs are known. */
json_t *translate_source_list(struct rendering *rendering, const json_t *source,
			      struct json_places *places, GError **error);

/* Whether the top level of a recipe has a build script, as text or as a file. */
bool meta_has_script(const char *recipe_dir, const json_t *top);
