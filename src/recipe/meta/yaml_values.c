#include "recipe/meta/yaml_values.h"

#include "base/str.h"
#include "base/yaml/yaml.h"

static json_t *typed_scalar(const struct yaml_node *node)
{
	const char *const *yes =
		STRV("true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON");
	const char *const *no =
		STRV("false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF");

	if (yaml_is_null(node))
		return json_null();
	if (node->plain && g_strv_contains(yes, node->text))
		return json_true();
	return node->plain && g_strv_contains(no, node->text) ? json_false()
							      : json_string(node->text);
}

static json_t *convert(const struct yaml_node *node, bool typed, struct json_places *places)
{
	json_t *value;

	if (node->kind == YAML_TEXT)
		value = typed ? typed_scalar(node) : json_string(node->text);
	else
		value = node->kind == YAML_MAP ? json_object() : json_array();
	for (size_t i = 0; i < node->count; i++) {
		json_t *item = convert(node->items[i], typed, places);

		if (node->kind == YAML_MAP)
			json_object_set_new(value, node->keys[i]->text, item);
		else
			json_array_append_new(value, item);
	}
	json_places_note(places, value, location_as_written(node->where));
	return value;
}

static json_t *parse(const struct text_file *file, bool typed, struct json_places *places,
		     GError **error)
{
	g_autoptr(YamlTree) tree = yaml_parse_repeating(file, error);

	return tree ? convert(tree->root, typed, places) : NULL;
}

json_t *meta_yaml_typed(const struct text_file *file, struct json_places *places, GError **error)
{
	return parse(file, true, places, error);
}

json_t *meta_yaml_texts(const struct text_file *file, struct json_places *places, GError **error)
{
	return parse(file, false, places, error);
}
