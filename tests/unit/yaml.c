#include "unit.h"

#include "base/str.h"
#include "base/yaml/yaml.h"

static char *parse(const char *text, GError **error)
{
	g_autoptr(json_t) value = yaml_parse_json(text, strlen(text), "f.yaml", error);

	return value ? json_compact(value) : NULL;
}

TEST(values_keep_their_spelling)
{
	static const char *const cases[][2] = {
		{ "[24.06, 1.10, 7, 007, '7', true, yes, null, !!str 1]",
		  "[\"24.06\",\"1.10\",7,\"007\",\"7\",true,\"yes\",null,\"1\"]" },
		{ "\xef\xbb\xbf"
		  "a: |\r\n  x\r\n  y\r\n\t\r\nb: c  ",
		  "{\"a\":\"x\\ny\\n\",\"b\":\"c\"}" },
		{ "a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}",
		  "{\"a\":{\"b\":1,\"c\":2},\"d\":{\"b\":1,\"c\":3}}" },
		{ "# nothing\n", "null" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_owned_string(parse(cases[i][0], NULL), cases[i][1]);
}

TEST(faults_name_the_cause_and_place)
{
	static const char *const cases[][2] = {
		{ "a: 1\nb: 2\na: 3", "f.yaml:3:1: duplicate key 'a' (first on line 1)" },
		{ "a:\n\tb: 1", "f.yaml:2:1: invalid YAML: a tab in the indentation" },
		{ "a:\n  b: 1\n\tc: 2", "f.yaml:3:1: invalid YAML: a tab" },
		{ "a: 1\nb: \"x\n", "f.yaml:2:4: invalid YAML" },
		{ "é: \x01", "f.yaml:1:4: invalid YAML: control characters" },
		{ "a: \"x\\0y\"", "NUL" },
		{ "a: &x [*x]", "no complete anchor" },
		{ "a: {{ b }}", "${{ like_this }}" },
		{ "{% set a = 1 %}", "no {% %} blocks" },
		{ "a: 1\n---\nb: 2", "f.yaml:2:1: a second YAML document" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(parse(cases[i][0], &error));
		assert_error_says(error, cases[i][1]);
	}
}

TEST(nesting_and_aliases_are_limited)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *brackets = g_strnfill(100000, '[');
	g_autoptr(GString) wide = g_string_new("a0: &a0 x\n");
	g_autoptr(GString) deep = g_string_new("a0: &a0 x\n");

	for (int i = 1; i < 100; i++) {
		g_string_append_printf(wide, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
		g_string_append_printf(deep, "a%d: &a%d [*a%d]\n", i, i, i - 1);
	}
	assert_null(parse(brackets, &error));
	assert_error_says(error, "nesting is deeper than the limit");
	assert_null(parse(deep->str, &error));
	assert_error_says(error, "nesting is deeper than the limit");
	assert_null(parse(wide->str, &error));
	assert_error_says(error, "every alias expanded");
}

TEST(what_is_emitted_reads_back)
{
	g_autoptr(json_t) value = json_pack("{s[] s{} s[i b n]}", "list", "<<", "1", -5, true);

	for (const char *const *text =
		     STRV("", "1", "1.10", "no", "null", "~", "a: b", "- a", " x ", "#", "a\nb",
			  "a\n\n", " a\n\tb ", "é\x1b", "*a", "${{ a }}", "'\"");
	     *text; text++)
		json_array_append_new(json_object_get(value, "list"), json_string(*text));
	g_autofree char *emitted = yaml_emit(value);
	g_autofree char *expected = json_compact(value);

	assert_owned_string(parse(emitted, NULL), expected);
	assert_non_null(strstr(emitted, "- '1.10'\n- 'no'\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_keep_their_spelling),
		cmocka_unit_test(faults_name_the_cause_and_place),
		cmocka_unit_test(nesting_and_aliases_are_limited),
		cmocka_unit_test(what_is_emitted_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
