#include "base/yaml/yaml.h"

#include <yaml.h>

#include "base/str.h"

/* What a node amounts to once its aliases are expanded. */
struct weight {
	size_t nodes, bytes;
	unsigned depth;
};

struct anchor {
	struct yaml_node *node;
	struct weight weight;
};

struct loader {
	yaml_parser_t parser;
	yaml_event_t event;
	struct yaml_tree *tree;
	const char *text; /* as libyaml reads it, line for line like the file */
	GHashTable *anchors;
	struct weight total; /* its depth is the deepest within the node being read */
	bool may_repeat_keys;
	GError **error;
};

static void free_node(gpointer data)
{
	struct yaml_node *node = data;

	g_free(node->text);
	g_free(node->keys);
	g_free(node->items);
	g_free(node);
}

void yaml_tree_free(struct yaml_tree *tree)
{
	if (!tree)
		return;
	g_ptr_array_unref(tree->nodes);
	text_file_unref(tree->file);
	g_free(tree);
}

static struct location locate(const struct loader *loader, yaml_mark_t mark)
{
	return (struct location){ loader->tree->file, (int)mark.line + 1, (int)mark.column + 1 };
}

static const char *line_start(const char *text, size_t line)
{
	for (; line && *text; line--)
		text = strchr(text, '\n') + 1;
	return text;
}

/* libyaml gives only a byte offset for a character that YAML forbids. */
static yaml_mark_t mark_at(const char *text, size_t offset)
{
	yaml_mark_t mark = { 0 };

	for (const char *c = text; *c && c < text + offset; c = g_utf8_next_char(c)) {
		mark.line += *c == '\n';
		mark.column = *c == '\n' ? 0 : mark.column + 1;
	}
	return mark;
}

static bool fail_syntax(const struct loader *loader)
{
	const yaml_parser_t *parser = &loader->parser;
	yaml_mark_t mark = parser->error == YAML_READER_ERROR
				   ? mark_at(loader->text, parser->problem_offset)
				   : parser->problem_mark;
	const char *line = line_start(loader->tree->file->text, mark.line);
	g_autofree char *text = g_strndup(line, strcspn(line, "\n"));

	if (!*line && parser->context)
		mark = parser->context_mark;
	if (text[strspn(text, " ")] == '\t') {
		fail_at(loader->error, locate(loader, mark),
			"invalid YAML: a tab in the indentation");
		return fail_hint(loader->error, "indent with spaces");
	}
	fail_at(loader->error, locate(loader, mark), "invalid YAML: %s%s%s",
		parser->problem ? parser->problem : "out of memory", parser->context ? " " : "",
		parser->context ? parser->context : "");
	if (strstr(text, "{%"))
		return fail_hint(loader->error, "a v1 recipe has no {%% %%} blocks: use `context` "
						"and `if`/`then`");
	if (strstr(text, "${{"))
		return fail_hint(loader->error, "quote a value that holds ${{ }} together with "
						"': ', or that stands within [ ] or { }");
	return false;
}

static bool advance(struct loader *loader)
{
	yaml_event_delete(&loader->event);
	return yaml_parser_parse(&loader->parser, &loader->event) || fail_syntax(loader);
}

static bool add_weight(struct loader *loader, struct weight weight)
{
	struct location where = locate(loader, loader->event.start_mark);
	struct weight *total = &loader->total;

	total->nodes += weight.nodes;
	total->bytes += weight.bytes;
	total->depth = MAX(total->depth, weight.depth);
	if (weight.depth > YAML_MAX_DEPTH)
		return fail_at(loader->error, where, "YAML nesting is deeper than the limit of %d",
			       YAML_MAX_DEPTH);
	if (total->nodes > YAML_MAX_NODES || total->bytes > YAML_MAX_TEXT_BYTES)
		return fail_at(
			loader->error, where,
			"the YAML, with every alias expanded, is over the limit of %d values "
			"or %d MiB",
			YAML_MAX_NODES, YAML_MAX_TEXT_BYTES >> 20);
	return true;
}

static struct yaml_node *new_node(struct loader *loader, enum yaml_kind kind)
{
	struct yaml_node *node = g_new0(struct yaml_node, 1);

	node->kind = kind;
	node->where = locate(loader, loader->event.start_mark);
	g_ptr_array_add(loader->tree->nodes, node);
	return node;
}

static struct yaml_node *read_node(struct loader *loader, unsigned depth);

static struct yaml_node *read_scalar(struct loader *loader)
{
	struct yaml_node *node = new_node(loader, YAML_TEXT);
	const yaml_event_t *event = &loader->event;

	node->text = g_strdup((const char *)event->data.scalar.value);
	node->plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
		      !str_equal((const char *)event->data.scalar.tag, YAML_STR_TAG);
	if (!g_utf8_validate_len(node->text, event->data.scalar.length, NULL))
		return or_null(
			fail_at(loader->error, node->where, "the text holds a NUL character"));
	return add_weight(loader, (struct weight){ .bytes = strlen(node->text) }) ? node : NULL;
}

static struct yaml_node *read_list(struct loader *loader, unsigned depth)
{
	struct yaml_node *node = new_node(loader, YAML_LIST);
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	node->flow = loader->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
	while (advance(loader)) {
		if (loader->event.type == YAML_SEQUENCE_END_EVENT) {
			node->items = (struct yaml_node **)g_ptr_array_steal(items, &node->count);
			return node;
		}
		struct yaml_node *item = read_node(loader, depth + 1);

		if (!item)
			break;
		g_ptr_array_add(items, item);
	}
	return NULL;
}

struct pairs {
	GPtrArray *keys, *values;
	GHashTable *seen; /* key text -> key node */
	struct yaml_node *merged;
};

static void add_pair(struct pairs *pairs, struct yaml_node *key, struct yaml_node *value)
{
	g_hash_table_insert(pairs->seen, key->text, key);
	g_ptr_array_add(pairs->keys, key);
	g_ptr_array_add(pairs->values, value);
}

/* `<<` supplies the keys that the map itself lacks. */
static bool merge_pairs(struct pairs *pairs, const struct yaml_node *from, GError **error)
{
	if (from->kind == YAML_TEXT)
		return fail_at(error, from->where, "'<<' needs a map or a list of maps");
	for (size_t i = 0; i < from->count; i++) {
		if (from->kind == YAML_LIST && !merge_pairs(pairs, from->items[i], error))
			return false;
		if (from->kind == YAML_MAP &&
		    !g_hash_table_contains(pairs->seen, from->keys[i]->text))
			add_pair(pairs, from->keys[i], from->items[i]);
	}
	return true;
}

static bool read_pair(struct loader *loader, struct pairs *pairs, unsigned depth)
{
	struct yaml_node *key = read_node(loader, depth);

	if (!key)
		return false;
	if (key->kind != YAML_TEXT) {
		fail_at(loader->error, key->where, "invalid YAML: a key must be text");
		return fail_hint(loader->error, "an expression is written ${{ like_this }}");
	}
	const struct yaml_node *earlier = g_hash_table_lookup(pairs->seen, key->text);

	if (earlier && !loader->may_repeat_keys)
		return fail_at(loader->error, key->where, "duplicate key '%s' (first on line %d)",
			       key->text, earlier->where.line);
	struct yaml_node *value = advance(loader) ? read_node(loader, depth) : NULL;

	if (!value)
		return false;
	if (key->plain && str_equal(key->text, "<<")) {
		g_hash_table_insert(pairs->seen, key->text, key);
		pairs->merged = value;
	} else {
		add_pair(pairs, key, value);
	}
	return true;
}

static struct yaml_node *read_map(struct loader *loader, unsigned depth)
{
	struct yaml_node *node = new_node(loader, YAML_MAP);
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	g_autoptr(GPtrArray) values = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	struct pairs pairs = { keys, values, seen };

	for (;;) {
		if (!advance(loader))
			return NULL;
		if (loader->event.type == YAML_MAPPING_END_EVENT)
			break;
		if (!read_pair(loader, &pairs, depth + 1))
			return NULL;
	}
	if (pairs.merged && !merge_pairs(&pairs, pairs.merged, loader->error))
		return NULL;
	node->keys = (struct yaml_node **)g_ptr_array_steal(keys, NULL);
	node->items = (struct yaml_node **)g_ptr_array_steal(values, &node->count);
	return node;
}

/* An anchor is known only once its node is complete, so no alias can make a cycle. */
static struct yaml_node *read_alias(struct loader *loader, unsigned depth)
{
	const char *name = (const char *)loader->event.data.alias.anchor;
	const struct anchor *anchor = g_hash_table_lookup(loader->anchors, name);

	if (!anchor) {
		fail_at(loader->error, locate(loader, loader->event.start_mark),
			"the alias '*%s' has no complete anchor before it", name);
		return or_null(fail_hint(loader->error, "quote a value that starts with '*'"));
	}
	struct weight weight = anchor->weight;

	weight.depth += depth;
	return add_weight(loader, weight) ? anchor->node : NULL;
}

static char *anchor_name(const yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		return g_strdup((const char *)event->data.scalar.anchor);
	if (event->type == YAML_SEQUENCE_START_EVENT)
		return g_strdup((const char *)event->data.sequence_start.anchor);
	return g_strdup((const char *)event->data.mapping_start.anchor);
}

static struct yaml_node *read_node(struct loader *loader, unsigned depth)
{
	yaml_event_type_t type = loader->event.type;

	if (type == YAML_ALIAS_EVENT)
		return read_alias(loader, depth);
	g_autofree char *name = anchor_name(&loader->event);
	struct weight before = loader->total, *after = &loader->total;

	after->depth = 0;
	if (!add_weight(loader, (struct weight){ .nodes = 1, .depth = depth }))
		return NULL;
	struct yaml_node *node = type == YAML_SCALAR_EVENT           ? read_scalar(loader)
				 : type == YAML_SEQUENCE_START_EVENT ? read_list(loader, depth)
								     : read_map(loader, depth);
	struct anchor anchor = { node,
				 { after->nodes - before.nodes, after->bytes - before.bytes,
				   after->depth - depth } };

	if (node && name)
		g_hash_table_insert(loader->anchors, g_steal_pointer(&name),
				    g_memdup2(&anchor, sizeof(anchor)));
	after->depth = MAX(after->depth, before.depth);
	return node;
}

/* Passes an event that only frames the document. */
static bool advance_twice(struct loader *loader)
{
	if (!advance(loader))
		return false;
	return advance(loader);
}

static bool read_document(struct loader *loader)
{
	struct yaml_tree *tree = loader->tree;

	if (!advance_twice(loader))
		return false;
	if (loader->event.type == YAML_STREAM_END_EVENT) {
		tree->root = new_node(loader, YAML_TEXT);
		tree->root->text = g_strdup("");
		tree->root->plain = true;
		return true;
	}
	tree->root = advance(loader) ? read_node(loader, 0) : NULL;
	if (!tree->root || !advance_twice(loader))
		return false;
	return loader->event.type == YAML_STREAM_END_EVENT ||
	       fail_at(loader->error, locate(loader, loader->event.start_mark),
		       "a second YAML document begins here, but the file may hold only one");
}

/* YAML allows tabs on a blank line, but libyaml does not. */
static GString *without_blank_tabs(const struct text_file *file)
{
	GString *text = g_string_sized_new(file->length);

	for (const char *line = file->text, *end; *line; line = end + 1) {
		size_t indent = strspn(line, " \t");

		end = strchr(line, '\n');
		if (line + indent == end && memchr(line, '\t', indent))
			line = end;
		g_string_append_len(text, line, end + 1 - line);
	}
	return text;
}

static struct yaml_tree *parse(const struct text_file *file, bool may_repeat_keys, GError **error)
{
	g_autoptr(YamlTree) tree = g_new0(struct yaml_tree, 1);
	g_autoptr(GHashTable) anchors =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GString) text = without_blank_tabs(file);
	struct loader loader = { .tree = tree,
				 .anchors = anchors,
				 .text = text->str,
				 .may_repeat_keys = may_repeat_keys,
				 .error = error };

	tree->file = text_file_ref(file);
	tree->nodes = g_ptr_array_new_with_free_func(free_node);
	yaml_parser_initialize(&loader.parser);
	yaml_parser_set_input_string(&loader.parser, (const unsigned char *)text->str, text->len);
	bool read = read_document(&loader);

	yaml_event_delete(&loader.event);
	yaml_parser_delete(&loader.parser);
	return read ? g_steal_pointer(&tree) : NULL;
}

struct yaml_tree *yaml_parse(const struct text_file *file, GError **error)
{
	return parse(file, false, error);
}

struct yaml_tree *yaml_parse_repeating(const struct text_file *file, GError **error)
{
	return parse(file, true, error);
}

struct yaml_tree *yaml_load(const char *path, GError **error)
{
	g_autoptr(TextFile) file = text_file_load(path, error);

	return file ? yaml_parse(file, error) : NULL;
}

const struct yaml_node *yaml_get(const struct yaml_node *map, const char *key)
{
	for (size_t i = 0; map && map->kind == YAML_MAP && i < map->count; i++)
		if (str_equal(map->keys[i]->text, key))
			return map->items[i];
	return NULL;
}

bool yaml_is_null(const struct yaml_node *node)
{
	return !node ||
	       (node->plain && g_strv_contains(STRV("", "~", "null", "Null", "NULL"), node->text));
}
