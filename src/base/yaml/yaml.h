/* YAML as a tree that remembers where each value was written, and to and from JSON values. */
#pragma once

#include "base/json.h"
#include "base/text_file.h"

#define YAML_MAX_DEPTH 64
#define YAML_MAX_NODES 250000          /* an alias counts as what it stands for */
#define YAML_MAX_TEXT_BYTES (16 << 20) /* likewise */

enum yaml_kind {
	YAML_TEXT,
	YAML_LIST,
	YAML_MAP,
};

struct yaml_node {
	enum yaml_kind kind;
	struct location where;
	char *text;               /* of a scalar */
	bool plain;               /* a scalar without quotes or a block indicator */
	bool flow;                /* a list within [ ] */
	size_t count;             /* the items of a list, or the pairs of a map */
	struct yaml_node **keys;  /* of a map: scalars, in the file's order */
	struct yaml_node **items; /* a list's items, or a map's values */
};

typedef struct yaml_tree {
	struct text_file *file;
	struct yaml_node *root; /* a null scalar for an empty file */
	GPtrArray *nodes;       /* owns them all */
} YamlTree;

/* One document. Aliases and `<<` are resolved, and a duplicate key is an error. */
struct yaml_tree *yaml_parse(const struct text_file *file, GError **error);
struct yaml_tree *yaml_load(const char *path, GError **error);

/* Like yaml_parse, but a map may have a key several times. */
struct yaml_tree *yaml_parse_repeating(const struct text_file *file, GError **error);
void yaml_tree_free(struct yaml_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlTree, yaml_tree_free)

/* A map's value, or NULL, also if `map` is NULL or no map. */
const struct yaml_node *yaml_get(const struct yaml_node *map, const char *key);

/* True for NULL, and for a plain scalar that is empty, `~` or `null`. */
bool yaml_is_null(const struct yaml_node *node);

/* Unquoted text as a boolean, an integer (`007` is 7) or else a string. Never a float. */
json_t *yaml_typed(const char *text);

/*
 * Parses YAML that another tool wrote. Plain `true`, `false`, null and integers without leading
 * zeros are typed; all else, `24.06` included, is a string. `name` is for errors.
 */
json_t *yaml_parse_json(const char *text, size_t size, const char *name, GError **error);

/* The same for a file of settings. It may hold tokens, so an error gives the place but no line. */
json_t *yaml_read_settings(const char *path, GError **error);

/* Block style with sorted keys. A string that any YAML reader could mistake is quoted. */
char *yaml_emit(const json_t *value);
