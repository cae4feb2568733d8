/* The variables and functions that conda-build gives a template. */
#pragma once

#include "recipe/expr/jinja.h"
#include "recipe/meta/selectors.h"

/* It owns nothing. */
struct meta_context {
	struct selector_names names;
	struct rendering *rendering;
	const char *recipe_path;
	json_t *variables;        /* from context_variables, with what passes have found */
	const GPtrArray *sources; /* of struct source_spec; NULL until a pass has found them */
	bool wants_solved;        /* set once a template has asked for resolved_packages */
	bool wants_files;         /* the same for a file, which may be one of the sources' */
	bool wants_git;           /* set once a template has named a GIT_ variable */
};

/* A new object with what a build's environment would hold, as far as the variant tells it. */
json_t *context_variables(const struct meta_context *context, const struct text_file *template);

/* A new object with PKG_NAME and its like. `top` is the last pass's, or NULL. */
json_t *context_package(const struct meta_context *context, const json_t *top);

/* The same for an item of `outputs` that has a name of its own, from the top level's. */
json_t *context_output(const struct meta_context *context, const json_t *of_top,
		       const json_t *entry);

/* Adds what script_env assigns. One that is set stays, or PATH={{ PATH }}:bin would grow. */
void context_assign(const struct meta_context *context, const json_t *top);

/* Whether it names a variable that only the source's repository can give. */
bool context_names_git(const struct text_file *template);

/* PY_VER, CONDA_PY and their like, which scripts have too. */
void context_add_languages(json_t *variables, const json_t *variant);

struct jinja_scope context_scope(struct meta_context *context, size_t *budget);

/* A name held to a variant's value, of which 1.5 means 1.5.*. */
char *meta_held_spec(const char *name, const char *value);
