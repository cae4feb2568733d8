/* The names that conda-build gives a `# [selector]`. Templates see them too. */
#pragma once

#include "base/json.h"
#include "recipe/expr/expr.h"
#include "recipe/output/rendering.h"

/* It owns nothing. */
struct selector_names {
	const struct rendering *rendering;
	const json_t *variant; /* has at least the built-in keys */
};

/* Passes each variable that a template names to given_values_add. */
void meta_note_given(const struct rendering *rendering, const struct text_file *template);

/* The platform that the variant is for; borrowed. */
const char *meta_target(const struct rendering *rendering, const json_t *variant);

/* The platform that builds it; borrowed. */
const char *meta_builder(const struct rendering *rendering, const json_t *variant);

/* The first `count` parts of a variant's version, such as "3.12" or, without dots, "312". */
char *meta_short_version(const char *value, guint count, const char *separator);

/* A new reference, or NULL. */
json_t *selector_value(const struct selector_names *names, const char *name);

/* os.getenv(key, default) */
json_t *selector_getenv(const struct selector_names *names, const struct expr_call *call);

/* The file as selectors_apply leaves it. */
struct text_file *meta_select(const struct selector_names *names, const struct text_file *file,
			      GError **error);
