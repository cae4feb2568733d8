/* The keys of a v1 recipe (CEP 14, 41), as tables that both checking and rendering walk. */
#pragma once

#include "base/yaml/yaml.h"
#include "recipe/output/rendering.h"
#include "recipe/v1/values.h"

enum field_flag {
	FIELD_REQUIRED = 1 << 0,
	FIELD_KEEP_EMPTY = 1 << 1, /* other empty values are left out of the rendered recipe */
	FIELD_UNTRIMMED = 1 << 2,
	FIELD_LATE = 1 << 3,      /* expanded after rendering; every key that it mentions is used */
	FIELD_TOLERANT = 1 << 4,  /* rattler-build ignores unknown keys here, so they only warn */
	FIELD_ONLY_LIST = 1 << 5, /* elsewhere one value may stand for a list of one */
	FIELD_APART = 1 << 6,     /* checked like the others, but not rendered with its map */
	FIELD_ON_BY_DEFAULT = 1 << 7, /* a default is left out too */
	FIELD_OFF_BY_DEFAULT = 1 << 8,
	FIELD_LATE_PATH = 1 << 9, /* may start in a folder of conda/late_path.h */
};

/* A value may take each form that its field describes. A table ends with a zeroed entry. */
struct field {
	const char *key;
	scalar_reader scalar;
	const struct field *item;    /* a list of these, with selectors */
	const struct field *members; /* a map with these keys */
	const struct field *kinds;   /* a map that is one of these, told apart by their keys */
	const struct field *values;  /* a map with any keys */
	unsigned flags;

	/* Rewrites or checks the rendered value, which it may replace. Errors have no place. */
	bool (*finish)(json_t **value, GError **error);
};

/* A recipe with `package`, and one with `outputs`. */
extern const struct field schema_single_recipe, schema_multiple_recipe;

/* An item of `outputs`. */
extern const struct field schema_output;

enum value_form {
	FORM_NONE, /* the field cannot take this value */
	FORM_SCALAR,
	FORM_LIST,
	FORM_MAP,
};

enum value_form schema_form(const struct field *field, const struct yaml_node *node);

/* The entry of a table with this key, or NULL. */
const struct field *schema_find(const struct field *table, const char *key);

/* The field itself, or the one of its kinds that this map is; NULL if it is none of them. */
const struct field *schema_kind(const struct field *field, const struct yaml_node *map);

/* Checks keys, shapes and expression syntax, in every branch, whatever the platform. */
bool schema_check(struct rendering *rendering, const struct field *field,
		  const struct yaml_node *node, GError **error);
