#include "base/yaml/yaml.h"

#include <yaml.h>

#include "base/str.h"

json_t *yaml_typed(const char *text)
{
	gint64 number;

	if (g_strv_contains(STRV("true", "True", "TRUE"), text))
		return json_true();
	if (g_strv_contains(STRV("false", "False", "FALSE"), text))
		return json_false();
	if (g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number, NULL))
		return json_integer(number);
	return json_text(text);
}

static json_t *node_to_json(const struct yaml_node *node)
{
	if (yaml_is_null(node))
		return json_null();
	if (node->kind == YAML_TEXT) {
		bool padded = node->text[0] == '0' && node->text[1];

		return node->plain && !padded ? yaml_typed(node->text) : json_string(node->text);
	}
	json_t *value = node->kind == YAML_MAP ? json_object() : json_array();

	for (size_t i = 0; i < node->count; i++) {
		if (node->kind == YAML_MAP)
			json_object_set_new(value, node->keys[i]->text,
					    node_to_json(node->items[i]));
		else
			json_array_append_new(value, node_to_json(node->items[i]));
	}
	return value;
}

json_t *yaml_parse_json(const char *text, size_t size, const char *name, GError **error)
{
	if (size > YAML_MAX_TEXT_BYTES)
		return or_null(fail(error, ERR_INVALID, "%s is larger than the limit of %d MiB",
				    name, YAML_MAX_TEXT_BYTES >> 20));
	g_autoptr(TextFile) file = text_file_from_bytes(name, text, size, error);
	g_autoptr(YamlTree) tree = file ? yaml_parse(file, error) : NULL;

	return tree ? node_to_json(tree->root) : NULL;
}

json_t *yaml_read_settings(const char *path, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(TextFile) file = text_file_load(path, &cause);
	json_t *settings = file ? yaml_parse_json(file->text, file->length, path, &cause) : NULL;

	if (!cause)
		return settings;
	cause->message[strcspn(cause->message, "\n")] = '\0';
	fail_with(error, &cause);
	return or_null(fail_hint(error, "correct that file"));
}

/* Whether YAML 1.1 or 1.2 could read the bare text as a number, date, boolean or null. */
static bool is_ambiguous(const char *text)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);

	if (g_ascii_isdigit(text[strspn(text, "+-.")]))
		return !lower[strspn(lower, "0123456789abcdefxotz+-._: ")];
	return g_strv_contains(STRV("", "~", "null", "true", "false", "yes", "no", "y", "n", "on",
				    "off", ".inf", "+.inf", "-.inf", ".nan", "<<", "="),
			       lower);
}

static void emit_scalar(yaml_emitter_t *emitter, const char *text, yaml_scalar_style_t style)
{
	yaml_event_t event;

	if (yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, true,
					 true, style))
		yaml_emitter_emit(emitter, &event);
}

static void emit_text(yaml_emitter_t *emitter, const char *text)
{
	if (strchr(text, '\n'))
		emit_scalar(emitter, text, YAML_LITERAL_SCALAR_STYLE);
	else if (is_ambiguous(text))
		emit_scalar(emitter, text, YAML_SINGLE_QUOTED_SCALAR_STYLE);
	else
		emit_scalar(emitter, text, YAML_ANY_SCALAR_STYLE);
}

static void emit_value(yaml_emitter_t *emitter, const json_t *value);

static void emit_object(yaml_emitter_t *emitter, const json_t *object)
{
	g_autoptr(GPtrArray) keys = json_sorted_keys(object);
	yaml_event_t event;

	yaml_mapping_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_MAPPING_STYLE);
	yaml_emitter_emit(emitter, &event);
	for (guint i = 0; i < keys->len; i++) {
		emit_text(emitter, keys->pdata[i]);
		emit_value(emitter, json_object_get(object, keys->pdata[i]));
	}
	yaml_mapping_end_event_initialize(&event);
	yaml_emitter_emit(emitter, &event);
}

static void emit_array(yaml_emitter_t *emitter, const json_t *array)
{
	yaml_event_t event;

	yaml_sequence_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_SEQUENCE_STYLE);
	yaml_emitter_emit(emitter, &event);
	for (size_t i = 0; i < json_array_size(array); i++)
		emit_value(emitter, json_array_get(array, i));
	yaml_sequence_end_event_initialize(&event);
	yaml_emitter_emit(emitter, &event);
}

static void emit_value(yaml_emitter_t *emitter, const json_t *value)
{
	if (json_is_object(value)) {
		emit_object(emitter, value);
	} else if (json_is_array(value)) {
		emit_array(emitter, value);
	} else if (json_is_string(value)) {
		emit_text(emitter, json_string_value(value));
	} else {
		g_autofree char *text = json_compact(value ? value : json_null());

		emit_scalar(emitter, text, YAML_PLAIN_SCALAR_STYLE);
	}
}

static int append_output(void *text, unsigned char *bytes, size_t size)
{
	g_string_append_len(text, (const char *)bytes, size);
	return true;
}

char *yaml_emit(const json_t *value)
{
	GString *text = g_string_new(NULL);
	yaml_emitter_t emitter;
	yaml_event_t event;

	yaml_emitter_initialize(&emitter);
	yaml_emitter_set_output(&emitter, append_output, text);
	yaml_emitter_set_unicode(&emitter, true);
	yaml_emitter_set_width(&emitter, -1);
	yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
	yaml_emitter_emit(&emitter, &event);
	yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true);
	yaml_emitter_emit(&emitter, &event);
	emit_value(&emitter, value);
	yaml_document_end_event_initialize(&event, true);
	yaml_emitter_emit(&emitter, &event);
	yaml_emitter_flush(&emitter);
	yaml_emitter_delete(&emitter);
	return g_string_free(text, false);
}
