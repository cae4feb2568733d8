/* Jinja templates and `# [selector]` lines, as in conda-build's files. Values are Python's. */
#pragma once

#include "base/text_file.h"
#include "recipe/expr/expr.h"

struct jinja_scope {
	struct expr_scope expressions; /* the globals; the template's own names hide them */

	/* The template that `include` or `import` names. ERR_NOT_FOUND if there is none. */
	struct text_file *(*load)(void *data, const char *name, GError **error);

	/* An undefined value acts as an empty text, or gives another. Else most uses fail. */
	bool lenient;

	/* May be NULL. It saves loading and parsing when one template is rendered again. */
	GHashTable *parsed;
};

GHashTable *jinja_parsed_new(void);

/*
 * The rendered text, each line of which knows where it was written. Errors have their place.
 * One about an undefined value is ERR_NOT_FOUND.
 */
struct text_file *jinja_render(const struct text_file *template, struct jinja_scope *scope,
			       GError **error);

/*
 * The text without the lines whose selector is false, and without the other selectors. Each line
 * still knows where it was written. A selector is a Python expression, in which an unknown name is
 * false. Errors have their place.
 */
struct text_file *selectors_apply(const struct text_file *file, struct expr_scope *scope,
				  GError **error);
