/*
 * A pin cannot be a match spec until its package is known, so it passes through a template as that
 * package's name and a mark.
 */
#pragma once

#include "recipe/expr/expr.h"

#define PIN_SUBPACKAGE_PARAMETERS                                                                  \
	"subpackage_name", "min_pin", "max_pin", "exact", "permit_undefined_jinja"
#define PIN_COMPATIBLE_PARAMETERS                                                                  \
	"package_name", "lower_bound", "upper_bound", "min_pin", "max_pin",                        \
		"permit_undefined_jinja", "exact"

json_t *pin_mark_subpackage(const struct expr_call *call, GError **error);
json_t *pin_mark_compatible(const struct expr_call *call, GError **error);

struct pin_mark {
	const char *start, *end; /* of the name and the mark, in the text */
	json_t *pin;             /* in the rendered shape; the caller's to release */
};

/* The first one in a text. False if there is none. */
bool pin_mark_find(const char *text, struct pin_mark *mark);

/* The text with only its package's name for each pin. */
char *pin_marks_strip(const char *text);

/* Whether any text within the value has a mark. */
bool pin_marks_within(const json_t *value);
