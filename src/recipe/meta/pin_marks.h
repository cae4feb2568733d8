/*
 * A pin cannot be a match spec until its package is known, so it passes through a template as that
 * package's name and a mark for each further word. A template may take these words apart.
 */
#pragma once

#include "recipe/expr/expr.h"

#define PIN_MARK_OPENER "~pin~"
#define PIN_SUBPACKAGE_PARAMETERS                                                                  \
	"subpackage_name", "min_pin", "max_pin", "exact", "permit_undefined_jinja"
#define PIN_COMPATIBLE_PARAMETERS                                                                  \
	"package_name", "lower_bound", "upper_bound", "min_pin", "max_pin",                        \
		"permit_undefined_jinja", "exact"

json_t *pin_mark_subpackage(const struct expr_call *call, GError **error);
json_t *pin_mark_compatible(const struct expr_call *call, GError **error);

/* The last two are also their positions in a match spec. */
enum pin_word {
	PIN_WHOLE, /* the name and all that follows it */
	PIN_VERSION,
	PIN_BUILD,
};

struct pin_mark {
	const char *start, *end; /* in the text */
	enum pin_word word;
	json_t *pin; /* in the rendered shape; the caller's to release */
};

/* The first one in a text. False if there is none. */
bool pin_mark_find(const char *text, struct pin_mark *mark);

/* The text with what `spell` makes of each mark. */
char *pin_marks_replace(const char *text, char *(*spell)(const struct pin_mark *, const void *data),
			const void *data);

/* The text with its package's name for each mark. */
char *pin_marks_strip(const char *text);
