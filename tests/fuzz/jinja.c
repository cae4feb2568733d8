/*
 * Any text goes through selectors and Jinja, or fails with a place. Each line of the result was
 * written somewhere, and what renders strictly renders the same leniently.
 */
#include "recipe/expr/jinja.h"
#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct world {
	json_t *values;
	struct text_file *file;
	GHashTable *parsed;
};

static json_t *look_up(void *data, const char *name)
{
	return json_incref(json_object_get(((struct world *)data)->values, name));
}

static json_t *call_echo(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return json_incref(call->args[0]);
}

static struct text_file *load(void *data, const char *name, GError **error)
{
	static const char library[] = "{% macro f(a=1) %}{{ a }}\n{% endmacro %}{% set k = [1] %}"
				      "{% block a %}{{ v }}{% endblock %}";

	if (str_equal(name, "self"))
		return text_file_ref(((struct world *)data)->file);
	if (str_equal(name, "lib"))
		return text_file_from_bytes("t", library, strlen(library), error);
	return or_null(fail(error, ERR_NOT_FOUND, "no such file"));
}

static void check_result(const struct text_file *result, const GError *error)
{
	if (result ? error || !g_utf8_validate(result->text, -1, NULL)
		   : !error || !g_str_has_prefix(error->message, "t:"))
		abort();
	for (int line = 1; result && result->length && line < 20; line++)
		if (location_as_written((struct location){ result, line, line }).file->pieces)
			abort();
}

static struct text_file *process(struct world *world, bool lenient)
{
	static const struct expr_callable functions[] = {
		{ "f.echo", call_echo, 0, { "value" } },
		{ "echo", call_echo, 0, { "value" } },
		{ 0 },
	};
	size_t budget = 1 << 20;
	struct jinja_scope scope = {
		{ look_up, functions, world, &budget }, load, lenient, world->parsed
	};
	g_autoptr(GError) error = NULL;
	g_autoptr(TextFile) selected = selectors_apply(world->file, &scope.expressions, &error);
	struct text_file *result = selected ? jinja_render(selected, &scope, &error) : NULL;

	check_result(result, error);
	return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", size);
	g_autoptr(TextFile) file = text_file_from_bytes("t", text, strlen(text), NULL);
	g_autoptr(json_t) values =
		json_pack("{ss si s[si] s{si}}", "v", "1.2.é", "n", 3, "l", "a", 1, "m", "a", 1);
	g_autoptr(GHashTable) parsed = jinja_parsed_new();
	struct world world = { values, file, parsed };

	if (!file)
		return 0;
	g_autoptr(TextFile) strict = process(&world, false);
	g_autoptr(TextFile) lenient = process(&world, true);

	if (strict && (!lenient || !str_equal(strict->text, lenient->text)))
		abort();
	return 0;
}
