/* The variables that a recipe's expressions see, and a record of the variant keys that they read.
 */
#pragma once

#include "base/yaml/yaml.h"
#include "recipe/expr/expr.h"
#include "recipe/v1/variant_config.h"

extern const struct expr_callable recipe_functions[];

/* It owns nothing. A name is looked up in `late`, `context`, the platform, then the variant. */
struct scope {
	const char *target_platform, *build_platform;
	size_t *budget;
	struct rendering *rendering; /* may be NULL, like all below */
	const struct text_map *env;  /* without a rendering: what wins over our own environment */
	const json_t *late;
	const json_t *context;
	bool is_script;   /* Jinja would read all of it, not only text with an expression */
	bool assume_late; /* any other name in capitals is taken for one that a build will define */
	bool is_late_path; /* PREFIX and its like stand for themselves */

	/* With a config, keys are read from it and noted in `used`. Without, they come from `used`.
	 */
	const struct variant_config *config;
	GArray *choices;
	json_t *used;
};

/* A scope in which only the platform is defined. */
struct scope scope_of_rendering(struct rendering *rendering);
struct expr_scope scope_for_expressions(struct scope *scope);

/* A variant key's value, or NULL. Reading counts as a use, unless `context` hides the key. */
json_t *scope_read_key(struct scope *scope, const char *name);

/* Counts as a use even if `context` hides the key. */
void scope_use_key(struct scope *scope, const char *name);

/* Counts every key as used that any branch of this still unexpanded YAML mentions. */
void scope_use_mentioned(struct scope *scope, const struct yaml_node *node);

/* Places and explains an error from recipe/expr/expr.h about `text`, which begins at `start`. */
bool scope_fail(const struct scope *scope, GError **error, struct location start, const char *text,
		const char *fault);

/* A scalar with its expressions expanded. */
char *scope_expand(struct scope *scope, const struct yaml_node *node, GError **error);

/*
 * For a text that is expanded later. What it takes from files and repositories is put in now, so
 * that the rendered recipe alone decides the cache's key and a rebuild.
 */
char *scope_expand_outside(struct scope *scope, const struct yaml_node *node, GError **error);

/* Evaluates a scalar that is a bare expression, or that expands to one. */
bool scope_condition(struct scope *scope, const struct yaml_node *node, bool *holds,
		     GError **error);

/* A map with the key `if`. */
bool is_selector(const struct yaml_node *node);

/* A list's items with `if`/`then`/`else` resolved. Any other node counts as a list of one. */
GPtrArray *scope_select(struct scope *scope, const struct yaml_node *list, GError **error);
