#include "unit.h"

#include "base/str.h"
#include "recipe/v1/scope.h"

/* The expanded text, or the error with the text at its place: "MESSAGE @ REST". */
static char *expand(const char *expression)
{
	size_t budget = EXPR_BUDGET_BYTES;
	g_autoptr(json_t) context = json_pack("{ss si}", "version", "1.2.3", "zero", 0);
	g_autoptr(json_t) variant = json_pack("{ss si ss}", "python", "3.12.* *_cpython",
					      "cxx_compiler_version", 14, "c_stdlib", "sysroot");
	struct scope scope = { "linux-64", "osx-arm64", &budget, .context = context,
			       .used = variant };
	struct expr_scope expressions = scope_for_expressions(&scope);
	g_autofree char *template = g_strdup_printf("${{ %s }}", expression);
	g_autoptr(GError) error = NULL;
	char *text = template_expand(template, &expressions, &error);

	return text ? text : g_strdup_printf("%s @ %.20s", error->message, expressions.fault);
}

static void check_values(const char *const cases[][2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		g_autofree char *text = expand(cases[i][0]);

		if (!str_equal(text, cases[i][1]))
			fail_test("%s gives %s, not %s", cases[i][0], text, cases[i][1]);
	}
}

TEST(operators)
{
	static const char *const cases[][2] = {
		{ "1 + 2 * 3 - -1", "8" },
		{ "[1 / 2, 4 / 2, -7 // 2, -7 % 3]", "[0.5, 2.0, -4, 2]" },
		{ "2 ** 3 ** 2", "64" },
		{ "0x10 + 1_000 + 1e1", "1026.0" },
		{ "'a' ~ 1 ~ true ~ none", "a1truenone" },
		{ "'a' 'b' + 'c' * 2", "abcc" },
		{ "[1] + ['a'] * 2", "[1, \"a\", \"a\"]" },
		{ "{'b': (1,), 'a': ()}", "{\"a\": [], \"b\": [1]}" },
		{ "['1' == 1, true == 1, '10' < '9', [1, 2] <= [1, 3]]",
		  "[false, true, true, true]" },
		{ "['b' in 'abc', 2 not in [1], not 'a' in {'a': 1}]", "[true, true, false]" },
		{ "'' or 'x'", "x" },
		{ "zero and nope", "0" },
		{ "1 or nope", "1" },
		{ "'a' if zero else 'b' if linux else nope", "b" },
		{ "('a' if zero) ~ 'b'", "b" },
		{ "version[0] ~ version[-1] ~ [[4, 5]].0.1 ~ {'a': 6}.a", "1356" },
		{ "'aébc'[1:-1] ~ 'abcde'[::2] ~ 'abcde'[3:0:-1] ~ 'ab'[:9]", "ébacedcbab" },
		{ "'}}\\t\\u00e9\\x41\\.'", "}}\téA\\." },
		{ "1 -}}  ${{- 2", "12" },
	};

	check_values(cases, G_N_ELEMENTS(cases));
}

TEST(filters_and_tests)
{
	static const char *const cases[][2] = {
		{ "'aB' | lower ~ 'aB' | upper", "abAB" },
		{ "version | replace('.', '_')", "1_2_3" },
		{ "['42' | int, '1.9' | int, -3 | abs, '' | bool]", "[42, 1, 3, false]" },
		{ "nope | default('a') ~ '' | default('b') ~ '' | default('c', true)", "ac" },
		{ "1 | default(nope) ~ [][0] | default(2) ~ (1 if zero) | default(3)", "123" },
		{ "(version | split('.'))[:2] | join('-')", "1-2" },
		{ "' a  b ' | split", "[\"a\", \"b\"]" },
		{ "version | split('.', 1) | last", "2.3" },
		{ "'éa' | list | first ~ 'éa' | length", "é2" },
		{ "[[2, 1, 3] | min, [2, 3, 1] | max]", "[1, 3]" },
		{ "[1, 2] | reverse", "[2, 1]" },
		{ "['b', 'C', 'a'] | sort | join", "abC" },
		{ "[1, 2] | sort(reverse=true)", "[2, 1]" },
		{ "[1, 2, 1] | unique", "[1, 2]" },
		{ "' a ' | trim ~ 'xbx' | trim('x')", "ab" },
		{ "[1, 2, 3] | slice(1, 2)", "[2]" },
		{ "[1, 2, 3] | batch(2, 0)", "[[1, 2], [3, 0]]" },
		{ "python | version_to_buildstring", "312" },
		{ "[nope is defined, nope is undefined, none is none, 3 is odd, 3 is not even]",
		  "[false, true, true, true, true]" },
		{ "[version is startingwith '1.', version is endingwith('2'), 1 is lt(2), 1 is "
		  "string]",
		  "[true, false, true, false]" },
	};

	check_values(cases, G_N_ELEMENTS(cases));
}

TEST(functions_and_platform_variables)
{
	static const char *const cases[][2] = {
		{ "compiler('c')", "gcc_linux-64" },
		{ "compiler('cxx')", "gxx_linux-64 =14" },
		{ "compiler('rust')", "rust_linux-64" },
		{ "stdlib('c')", "sysroot_linux-64" },
		{ "cdt('mesa')", "mesa-cos6-x86_64" },
		{ "[match(python, '>=3.10'), match(python, '3.11.*'), match(nope, '<3')]",
		  "[true, false, true]" },
		{ "[is_linux(target_platform), is_unix(build_platform), is_win('osx-64')]",
		  "[true, true, false]" },
		{ "[linux, unix, x86_64, linux64, win, arm64]",
		  "[true, true, true, true, false, false]" },
		{ "env.get('SET') ~ env.get('UNSET', default=2) ~ env.exists('UNSET')", "12false" },
	};

	g_setenv("SET", "1", true);
	g_unsetenv("UNSET");
	check_values(cases, G_N_ELEMENTS(cases));
}

static void check_fault(const char *expression, const char *expected)
{
	g_autofree char *text = expand(expression);

	if (!strstr(text, expected))
		fail_test("%.80s gives %s, without %s", expression, text, expected);
}

TEST(faults_name_the_cause_and_place)
{
	static const char *const cases[][2] = {
		{ "1 + nope", "undefined variable 'nope' @ nope" },
		{ "1 if nope", "undefined variable" },
		{ "nope | default(other)", "undefined variable 'other'" },
		{ "[1][5]", "no such item" },
		{ "version | lowr", "did you mean 'lower'? @ lowr" },
		{ "compilr('c')", "did you mean 'compiler'?" },
		{ "version.split('.')", "no methods such as '.split()'" },
		{ "'a' + 1", "a string and a number" },
		{ "1 // 0", "divides by zero" },
		{ "2 ** 64", "overflows" },
		{ "'x' | int", "not a number" },
		{ "1 +", "expected a value, not '}'" },
		{ "1 2", "expected '}}' to end the expression @ 2" },
		{ "'a", "string is not closed" },
		{ "a && b", "`and`, `or` and `not`" },
		{ "1.2x", "not a number" },
		{ "pin_subpackage('a', max_pin='x')", "no argument 'max_pin'" },
		{ "pin_compatible('a', exact=true, upper_bound='x')", "exact pin takes no bounds" },
		{ "stdlib('cxx')", "needs the variant key cxx_stdlib" },
		{ "match(python)", "needs the argument 'spec'" },
		{ "env.get('UNSET')", "UNSET is not set" },
		{ "1 }} {% if a %} ${{ 1", "no {% %} statements" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		check_fault(cases[i][0], cases[i][1]);
}

static void check_repeated(const char *piece, int count, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);

	while (count--)
		g_string_append(text, piece);
	check_fault(g_string_append(text, "1")->str, expected);
}

TEST(depth_and_size_are_limited)
{
	for (const char *const *piece = STRV("(", "[", "-", "not ", "1 + ", "1 if 1 else "); *piece;
	     piece++)
		check_repeated(*piece, 1000, "depth is over the limit");
	check_repeated("'a' ", 10000, "length in tokens is over the limit");
	check_fault("'ab' * 1000000000000", "larger than the limit");
	check_fault("[[[1] * 999] * 999] * 999", "larger than the limit");
	check_fault("('a' * 9999) | replace('a', 'b' * 9999)", "larger than the limit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators),
		cmocka_unit_test(filters_and_tests),
		cmocka_unit_test(functions_and_platform_variables),
		cmocka_unit_test(faults_name_the_cause_and_place),
		cmocka_unit_test(depth_and_size_are_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
