/* One option of the command line, as data. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum option_kind {
	OPTION_FLAG,
	OPTION_TEXT,     /* the last one given counts */
	OPTION_LIST,     /* may be repeated */
	OPTION_INT,      /* not negative */
	OPTION_SIZE,     /* 512M, 2G */
	OPTION_DURATION, /* 90, 10m, 30d */
};

/* A group of options is an array that ends with a zeroed entry. */
struct option_spec {
	const char *name; /* without the dashes */
	char letter;      /* 0 for none */
	enum option_kind kind;
	const char *value_name; /* "DIR"; lower-case words joined by `|` are the only choices */
	const char *help;

	/* For an option that is kept in a struct: the member's offset, and whom it is passed on to.
	 */
	size_t member;
	unsigned reach;

	const char *same_as;  /* the option that this is another name of; it then has no member */
	const char *sets_key; /* with that: the other gets one KEY=VALUE,VALUE for all its values */
};
