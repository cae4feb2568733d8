#include <math.h>

#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/python.h"

struct mark {
	enum python_kind kind;
	void *data;
	GDestroyNotify free_data;
};

static void free_mark(gpointer data)
{
	struct mark *mark = data;

	if (mark->free_data)
		mark->free_data(mark->data);
	g_free(mark);
}

/* Changes can chain lists deeper than a recursive release could go, so all are emptied first. */
void evaluator_clear(struct evaluator *evaluator)
{
	GHashTableIter marks;
	gpointer value;

	if (evaluator->has_mutated) {
		g_hash_table_iter_init(&marks, evaluator->marks);
		while (g_hash_table_iter_next(&marks, &value, NULL)) {
			json_array_clear(value);
			json_object_clear(value);
		}
	}
	g_clear_pointer(&evaluator->marks, g_hash_table_unref);
	json_decref(evaluator->borrowed);
	g_clear_error(&evaluator->error);
}

static const struct mark *find_mark(const struct evaluator *evaluator, const json_t *value)
{
	return evaluator->marks ? g_hash_table_lookup(evaluator->marks, value) : NULL;
}

json_t *python_mark(struct evaluator *evaluator, json_t *value, enum python_kind kind, void *data,
		    GDestroyNotify free_data)
{
	struct mark mark = { kind, data, free_data };

	if (!evaluator->marks)
		evaluator->marks = g_hash_table_new_full(NULL, NULL, json_release, free_mark);
	g_hash_table_insert(evaluator->marks, json_incref(value), g_memdup2(&mark, sizeof(mark)));
	if (!evaluator->error)
		evaluator_spend(evaluator, 2 * VALUE_OVERHEAD_BYTES + 8 * json_array_size(value) +
						   VALUE_OVERHEAD_BYTES * json_object_size(value));
	return value;
}

enum python_kind python_kind(const struct evaluator *evaluator, const json_t *value)
{
	const struct mark *mark = find_mark(evaluator, value);

	return mark ? mark->kind : KIND_PLAIN;
}

void *python_data(const struct evaluator *evaluator, const json_t *value)
{
	return find_mark(evaluator, value)->data;
}

json_t *python_tuple(struct evaluator *evaluator, json_t *items)
{
	return items ? python_mark(evaluator, items, KIND_TUPLE, NULL, NULL) : NULL;
}

json_t *python_like(struct evaluator *evaluator, const json_t *model, json_t *items)
{
	return python_kind(evaluator, model) == KIND_TUPLE ? python_tuple(evaluator, items) : items;
}

void python_set(struct evaluator *evaluator, json_t *map, json_t *key, json_t *value)
{
	g_autofree char *text = value_text(key);

	json_object_set(map, text, value);
	if (!evaluator->scope->dialect || !(value_is_numeric(key) || json_is_null(key)) ||
	    python_kind(evaluator, map) > KIND_KEYED)
		return;
	if (python_kind(evaluator, map) != KIND_KEYED)
		python_mark(evaluator, map, KIND_KEYED, json_object(), json_release);
	json_object_set(python_data(evaluator, map), text, key);
}

/* A map's key as it was given. */
static json_t *key_value(const struct evaluator *evaluator, const json_t *map, const char *text)
{
	const json_t *keys =
		python_kind(evaluator, map) == KIND_KEYED ? python_data(evaluator, map) : NULL;

	return json_incref(json_object_get(keys, text)) ?: json_string(text);
}

void python_update(struct evaluator *evaluator, json_t *map, const json_t *from)
{
	const char *text;
	json_t *value;

	json_object_foreach((json_t *)from, text, value) {
		g_autoptr(json_t) key = key_value(evaluator, from, text);

		python_set(evaluator, map, key, value);
	}
}

static bool is_container(const json_t *value)
{
	return json_is_array(value) || json_is_object(value);
}

json_t *python_borrow(json_t *lent)
{
	if (!is_container(lent))
		return json_incref(lent);
	json_t *copy = json_is_array(lent) ? json_array() : json_object(), *item;
	const char *key;
	size_t i;

	json_array_foreach(lent, i, item)
		json_array_append_new(copy, python_borrow(item));
	json_object_foreach(lent, key, item)
		json_object_set_new_nocheck(copy, key, python_borrow(item));
	return copy;
}

json_t *python_global(struct evaluator *evaluator, const char *name)
{
	const struct expr_scope *scope = evaluator->scope;
	json_t *known = json_object_get(evaluator->borrowed, name);
	g_autoptr(json_t) lent = known ? NULL : scope->variable(scope->data, name);

	if (known)
		return json_incref(known);
	if (!lent)
		return scope->dialect == EXPR_PYTHON ? json_false() : NULL;
	json_t *value = python_borrow(lent);

	if (is_container(value)) {
		evaluator->borrowed = evaluator->borrowed ? evaluator->borrowed : json_object();
		json_object_set(evaluator->borrowed, name, value);
	}
	return value;
}

static bool reaches(const json_t *value, const json_t *target)
{
	bool found = value == target;
	const char *key;
	json_t *item;
	size_t i;

	json_array_foreach(value, i, item)
		found = found || reaches(item, target);
	json_object_foreach((json_t *)value, key, item)
		found = found || reaches(item, target);
	return found;
}

bool python_may_change(struct evaluator *evaluator, json_t *container, const json_t *added)
{
	if (python_kind(evaluator, container) == KIND_TUPLE)
		return fail(&evaluator->error, ERR_INVALID, "a tuple cannot be changed");
	if (reaches(added, container))
		return fail(&evaluator->error, ERR_INVALID, "a list or map cannot hold itself");
	if (!find_mark(evaluator, container))
		python_mark(evaluator, container, KIND_PLAIN, NULL, NULL);
	evaluator->has_mutated = true;
	return !evaluator->error;
}

bool python_is_true(const struct evaluator *evaluator, const json_t *value)
{
	return value && (value_is_true(value) || python_kind(evaluator, value) >= KIND_NAMESPACE);
}

/* The fewest digits that read back as the same number; an exponent from 1e16 and below 1e-4. */
static void append_real(GString *text, double number)
{
	char digits[64], format[16];
	int decimals = 0;

	for (; decimals < 17; decimals++) {
		g_snprintf(format, sizeof(format), "%%.%de", decimals);
		if (g_ascii_strtod(g_ascii_formatd(digits, sizeof(digits), format, number), NULL) ==
		    number)
			break;
	}
	int exponent = (int)g_ascii_strtoll(strchr(digits, 'e') + 1, NULL, 10);

	if (exponent >= -4 && exponent < 16) {
		g_snprintf(format, sizeof(format), "%%.%df", MAX(decimals - exponent, 1));
		g_ascii_formatd(digits, sizeof(digits), format, number);
	}
	g_string_append(text, digits);
}

static void append_quoted(GString *text, const char *string)
{
	static const char controls[] = "\n\r\t\\", letters[] = "nrt\\";
	char quote = strchr(string, '\'') && !strchr(string, '"') ? '"' : '\'';

	g_string_append_c(text, quote);
	for (const char *c = string; *c; c = g_utf8_next_char(c)) {
		const char *control = strchr(controls, *c);
		gunichar code = g_utf8_get_char(c);

		if (control || *c == quote)
			g_string_append_printf(text, "\\%c",
					       control ? letters[control - controls] : quote);
		else if (code < ' ' || (code >= 0x7f && code <= 0xa0))
			g_string_append_printf(text, "\\x%02x", code);
		else
			g_string_append_unichar(text, code);
	}
	g_string_append_c(text, quote);
}

static void append_repr(GString *text, const struct evaluator *evaluator, const json_t *value);

static void append_container(GString *text, const struct evaluator *evaluator, const json_t *value)
{
	bool is_tuple = python_kind(evaluator, value) == KIND_TUPLE;
	const char *brackets = is_tuple ? "()" : json_is_array(value) ? "[]" : "{}", *key;
	size_t start = g_string_append_c(text, brackets[0])->len, i;
	json_t *item;

	json_array_foreach(value, i, item)
		append_repr(g_string_append(text, i ? ", " : ""), evaluator, item);
	json_object_foreach((json_t *)value, key, item) {
		g_autoptr(json_t) given = key_value(evaluator, value, key);

		append_repr(g_string_append(text, text->len > start ? ", " : ""), evaluator, given);
		append_repr(g_string_append(text, ": "), evaluator, item);
	}
	if (is_tuple && json_array_size(value) == 1)
		g_string_append_c(text, ',');
	g_string_append_c(text, brackets[1]);
}

static void append_repr(GString *text, const struct evaluator *evaluator, const json_t *value)
{
	if (json_is_string(value))
		append_quoted(text, json_string_value(value));
	else if (json_is_integer(value))
		g_string_append_printf(text, "%lld", json_integer_value(value));
	else if (json_is_real(value))
		append_real(text, json_real_value(value));
	else if (json_is_boolean(value))
		g_string_append(text, json_is_true(value) ? "True" : "False");
	else if (is_container(value))
		append_container(text, evaluator, value);
	else
		g_string_append(text, "None");
}

char *python_repr(const struct evaluator *evaluator, const json_t *value)
{
	GString *text = g_string_new(NULL);

	append_repr(text, evaluator, value);
	return g_string_free(text, false);
}

char *python_str(const struct evaluator *evaluator, const json_t *value)
{
	return json_is_string(value) ? g_strdup(json_string_value(value))
				     : python_repr(evaluator, value);
}

json_t *python_text(const struct evaluator *evaluator, const json_t *value)
{
	return json_is_string(value) ? json_incref((json_t *)value)
				     : value_take(python_repr(evaluator, value));
}

json_t *python_items(struct evaluator *evaluator, const json_t *value)
{
	if (evaluator->error)
		return NULL;
	size_t count = json_string_length(value) + json_object_size(value);

	if (!value_check_size((double)count * VALUE_OVERHEAD_BYTES, &evaluator->error) ||
	    !evaluator_spend(evaluator, count * VALUE_OVERHEAD_BYTES))
		return NULL;
	if (!json_is_object(value))
		return value_items(value, &evaluator->error);
	json_t *keys = json_array(), *item;
	const char *key;

	json_object_foreach((json_t *)value, key, item)
		json_array_append_new(keys, key_value(evaluator, value, key));
	return keys;
}

json_t *python_index(const struct evaluator *evaluator, const json_t *subject, const json_t *index)
{
	const char *const *fields = python_kind(evaluator, subject) == KIND_TUPLE
					    ? python_data(evaluator, subject)
					    : NULL;

	for (size_t i = 0; fields && fields[i]; i++)
		if (str_equal(fields[i], json_string_value(index)))
			return json_incref(json_array_get(subject, i));
	if (json_is_boolean(index) && json_is_array(subject))
		return json_incref(json_array_get(subject, json_is_true(index)));
	return operator_index(subject, index);
}

json_t *python_member(const struct evaluator *evaluator, const json_t *subject, const char *path)
{
	json_t *value = json_incref((json_t *)subject);

	while (value && *(path += strspn(path, ".[]"))) {
		g_autofree char *step = g_strndup(path, strcspn(path, ".[]"));
		g_autoptr(json_t) outer = value;
		gint64 index;
		g_autoptr(json_t) key =
			g_ascii_string_to_signed(step, 10, 0, G_MAXINT, &index, NULL)
				? json_integer(index)
				: json_text(step);

		value = python_index(evaluator, outer, key);
		path += strlen(step);
	}
	return value;
}

json_t *python_pairs(struct evaluator *evaluator, const json_t *map)
{
	if (!json_is_object(map))
		return python_refuse(evaluator, "a map", map);
	json_t *pairs = json_array(), *item;
	const char *key;

	json_object_foreach((json_t *)map, key, item)
		json_array_append_new(
			pairs,
			python_tuple(evaluator,
				     json_pack("[oO]", key_value(evaluator, map, key), item)));
	return pairs;
}

json_t *python_join(struct evaluator *evaluator, const json_t *items, const char *separator)
{
	g_autoptr(json_t) texts = json_array();

	for (size_t i = 0; i < json_array_size(items); i++)
		json_array_append_new(texts, python_text(evaluator, json_array_get(items, i)));
	return value_join(texts, separator, &evaluator->error);
}

void *python_refuse(struct evaluator *evaluator, const char *wanted, const json_t *value)
{
	if (!evaluator->error)
		fail(&evaluator->error, ERR_INVALID, "expected %s, not %s", wanted,
		     json_is_real(value) ? "a fraction" : value_type(value));
	return NULL;
}

const char *python_text_argument(const struct expr_call *call, int slot, const char *fallback)
{
	const json_t *value = call->args[slot];

	if (json_is_string(value))
		return json_string_value(value);
	if (value && !json_is_null(value))
		python_refuse(call->evaluator, "a string", value);
	return fallback;
}

json_int_t python_integer_argument(const struct expr_call *call, int slot, json_int_t fallback)
{
	const json_t *value = call->args[slot];

	if (json_is_integer(value) || json_is_boolean(value))
		return value_integer(value);
	if (value && !json_is_null(value))
		python_refuse(call->evaluator, "a whole number", value);
	return fallback;
}

/* Without the spaces around it and the underscores between digits. */
static char *number_text(const json_t *value)
{
	char *text = g_strstrip(g_strdup(json_string_value(value))), *end = text;

	for (const char *c = text; *c; c++)
		if (*c != '_' || c == text || !g_ascii_isxdigit(c[-1]) || !g_ascii_isxdigit(c[1]))
			*end++ = *c;
	*end = '\0';
	return text;
}

json_t *python_float(const json_t *value)
{
	if (!json_is_string(value))
		return value_is_numeric(value) ? json_real(value_real(value)) : NULL;
	g_autofree char *text = number_text(value);
	char *end;
	double number = g_ascii_strtod(text, &end);

	return end > text && !*end && !strpbrk(text, "xX") ? json_real(number) : NULL;
}

json_t *python_int(const json_t *value, json_int_t base)
{
	if (json_is_real(value))
		return fabs(value_real(value)) < 0x1p63
			       ? json_integer((json_int_t)value_real(value))
			       : NULL;
	if (!json_is_string(value) || base < 2 || base > 36)
		return value_is_numeric(value) ? json_integer(value_integer(value)) : NULL;
	g_autofree char *text = number_text(value);
	const char *prefix = base == 16 ? "0x" : base == 8 ? "0o" : base == 2 ? "0b" : NULL;
	const char *digits = prefix && g_ascii_strncasecmp(text, prefix, 2) == 0 ? text + 2 : text;
	gint64 number;

	if (!g_ascii_string_to_signed(digits, (guint)base, G_MININT64, G_MAXINT64, &number, NULL))
		return NULL;
	return json_integer(number);
}
