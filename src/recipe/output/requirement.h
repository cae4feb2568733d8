/* What an output or a test asks for: a match spec, or a pin that becomes one. */
#pragma once

#include "base/text_file.h"

enum requirement_kind {
	REQUIREMENT_SPEC,
	REQUIREMENT_PIN_SUBPACKAGE,
	REQUIREMENT_PIN_COMPATIBLE,
};

struct requirement {
	enum requirement_kind kind;
	const char *name; /* of the package, in lower case */
	const char *text; /* the match spec, or a pin's package as written */
	struct location where;
	bool is_classic;   /* it is read and spelled as conda/classic_spec.h says */
	const char *extra; /* in REQUIRES_EXTRAS, the one that it belongs to */

	/* Of a pin. A bound is a version, or a pattern such as x.x. Any text may be NULL. */
	const char *lower_bound, *upper_bound, *build;
	bool exact;
};

/* The lists of an output that can hold a pin. */
enum requirement_list {
	REQUIRES_BUILD,
	REQUIRES_HOST,
	REQUIRES_RUN,
	REQUIRES_CONSTRAINTS,
	REQUIRES_EXTRAS, /* of all extras together */
	EXPORTS_NOARCH,
	EXPORTS_STRONG,
	EXPORTS_STRONG_CONSTRAINTS,
	EXPORTS_WEAK,
	EXPORTS_WEAK_CONSTRAINTS,
	REQUIREMENT_LISTS,
};

/* How requirements become final. All zero is the default. */
struct requirement_rules {
	bool classic_specs; /* see conda/classic_spec.h */
	bool build_is_host; /* without host requirements, those of a merged build count as such */
	bool exports_chain; /* a package that a strong export brings into host exports too */
	bool optional_pins; /* pin_compatible of what host lacks gives the bare name */
	/* Of struct requirement, or NULL: pins that replace the version of any final dependency. */
	const GPtrArray *held_to_host;
};

struct output;

/* True if the name is in that list of the output, or of its staging output. */
bool output_requires(const struct output *output, enum requirement_list list, const char *name);

bool requirement_is_exact_sibling(const struct requirement *item);

/* The match spec that a pin gives for a package of this version and build string. */
char *requirement_apply_pin(const struct requirement *pin, const char *version, const char *build);

/* A warning if that spec does not admit the very package, else NULL. */
char *requirement_pin_fault(const struct requirement *pin, const char *version, const char *build);

/*
 * The match spec of one of `output`'s items, or NULL for a pin_compatible, which needs a solved
 * environment and requirement_apply_pin. With `use_variant`, which is for build and host lists, a
 * bare name takes its variant's value.
 */
char *requirement_spec(const struct output *output, const struct requirement *item,
		       bool use_variant);

/* `name` held to a variant's value, of which 1.5 means 1.5.*. */
char *requirement_with_variant(const char *name, const char *value);
