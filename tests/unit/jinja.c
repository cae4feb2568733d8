/* The expected values are those of Jinja2, and for undefined values and selectors conda-build's. */
#include "unit.h"

#include "base/str.h"
#include "recipe/expr/jinja.h"
#include "recipe/meta/yaml_values.h"

static const char globals[] =
	"{\"v\": \"1.2.3\", \"l\": [\"a\", \"b\", \"c\"], \"m\": {\"a\": 1, \"B\": 2},"
	" \"p\": [{\"k\": \"y\", \"n\": 1}, {\"k\": \"x\", \"n\": 3}, {\"k\": \"x\", \"n\": 2}],"
	" \"linux\": true, \"py\": 312}";

static json_t *look_up(void *values, const char *name)
{
	return json_incref(json_object_get(values, name));
}

static json_t *call_echo(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	return json_incref(call->args[0]);
}

static const struct expr_callable functions[] = {
	{ "echo", call_echo, 0, { "value" } },
	{ "os.path.echo", call_echo, 0, { "value" } },
	{ ".echo", call_echo, 1, { "self" } },
	{ 0 },
};

static struct text_file *file_of(const char *name, const char *text)
{
	return text_file_from_bytes(name, text, strlen(text), NULL);
}

static struct text_file *load(void *data G_GNUC_UNUSED, const char *name, GError **error)
{
	static const char *const files[][2] = {
		{ "inc", "{% set y = 1 %}<{{ x }}>\n" },
		{ "lp", "{{ loop is defined }}\n" },
		{ "self", "{% include 'self' %}\n" },
		{ "lib", "text{% macro f(a) %}({{ a }}{{ k }}){% endmacro %}{% set k = 7 %}{% set "
			 "_p = 1 %}{% macro g() %}{{ x is defined }}{{ v }}{% endmacro %}\n" },
		{ "base", "1{% block a %}A{% endblock %}2{% block b %}B{% endblock %}\n" },
		{ "bad", "{% macro f() %}\nb: {{ 1 / 0 }}{% endmacro %}\n{% macro g() %}\nc: ]{% "
			 "endmacro %}" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		if (str_equal(files[i][0], name))
			return file_of(name, files[i][1]);
	return or_null(fail(error, ERR_NOT_FOUND, "no such file"));
}

enum stage {
	SELECT = 1,
	RENDER = 2,
	LENIENT = 4
};

static struct text_file *process(const char *text, enum stage stages, GError **error)
{
	g_autoptr(json_t) values = json_loads(globals, 0, NULL);
	g_autoptr(json_t) untouched = json_deep_copy(values);
	g_autoptr(TextFile) file = file_of("meta.yaml", text);
	size_t budget = EXPR_BUDGET_BYTES;
	struct jinja_scope scope = { { look_up, functions, values, &budget },
				     load,
				     stages & LENIENT };
	g_autoptr(TextFile) selected = stages & SELECT
					       ? selectors_apply(file, &scope.expressions, error)
					       : text_file_ref(file);
	struct text_file *result = selected && stages & RENDER
					   ? jinja_render(selected, &scope, error)
					   : g_steal_pointer(&selected);

	assert_true(json_equal(values, untouched));
	return result;
}

/* The results are given without their last newline. */
static void check_cases(const char *format, enum stage stages, const char *const cases[][2],
			size_t count)
{
	for (size_t i = 0; i < count; i++) {
		g_autofree char *text = g_strdup_printf(format, cases[i][0]);
		g_autofree char *expected =
			g_strconcat(cases[i][1], *cases[i][1] ? "\n" : "", NULL);
		g_autoptr(GError) error = NULL;
		g_autoptr(TextFile) result = process(text, stages, &error);

		if (!result || !str_equal(result->text, expected))
			fail_test("%s gives %s, not %s", text,
				  result ? result->text : error->message, expected);
	}
}

static void check_fault(const char *text, const char *part)
{
	g_autoptr(GError) error = NULL;

	assert_null(process(text, SELECT | RENDER, &error));
	assert_error_says(error, part);
}

TEST(operators)
{
	static const char *const cases[][2] = {
		{ "('aé' * 50000)[-1], ('aé' * 50000)[-3::2], true * 'a'", "('é', 'éé', 'a')" },
		{ "1 + 2 * 3 - -1", "8" },
		{ "1 / 2, 4 / 2, -7 // 2, -7 % 3, 7 % -3, 7 // -2, 7.5 // 2, -7.5 % 2",
		  "(0.5, 2.0, -4, 2, -2, -4, 3.0, 0.5)" },
		{ "7 // -1, 7 % -1", "(-7, 0)" },
		{ "2 ** 3 ** 2, -2 ** 2, 2 ** -1, +3", "(64, 4, 0.5, 3)" },
		{ "0x10, 0o17, 0b11, 1_000", "(16, 15, 3, 1000)" },
		{ "'a' ~ 2 * 3", "a6" },
		{ "'a' ~ none ~ true ~ 1.0 ~ [1, 'a'] ~ (1,) ~ () ~ {'a': none}",
		  "aNoneTrue1.0[1, 'a'](1,)(){'a': None}" },
		{ "1 < 2 < 3, 1 < 3 < 2, 1 == 1.0, '1' == 1, true == 1, (1, 2) == [1, 2]",
		  "(True, False, True, False, True, False)" },
		{ "(1, 2) < (1, 3), [1] < [1, 0]", "(True, True)" },
		{ "'a' in 'abc', 'a' not in ['a'], 'a' in m, 1 in (1, 2), not 'a' in 'b'",
		  "(True, False, True, True, True)" },
		{ "0 or '' or none, 1 and 'x', [] or {}", "(None, 'x', {})" },
		{ "('a' if 0) ~ 'b'", "b" },
		{ "'a' if 0 else 'b' if 0 else 'c'", "c" },
		{ "v[0], v[-1], v[1:], v[::-1], v[:-2], l[1:], (1, 2, 3)[:2], l.0, m.a",
		  "('1', '3', '.2.3', '3.2.1', '1.2', ['b', 'c'], (1, 2), 'a', 1)" },
		{ "m['a'], l[true]", "(1, 'b')" },
		{ "l[1:] + l, l * 2, 'ab' * 2, 2 * 'a', (1,) + (2,), 'a' * -1",
		  "(['b', 'c', 'a', 'b', 'c'], ['a', 'b', 'c', 'a', 'b', 'c'], 'abab', 'aa', (1, "
		  "2), '')" },
		{ "m.items()|list, m.keys()|list, m.values()|list",
		  "([('a', 1), ('B', 2)], ['a', 'B'], [1, 2])" },
		{ "m.get('z'), m.get('z', 1), m.get('a', nope)", "(None, 1, 1)" },
		{ "{'b': 1, 'a': 2}", "{'b': 1, 'a': 2}" },
		{ "{1: 'a', 2: 'b'}[2], {true: 'x', false: 'y'}[1 == 1]", "('b', 'x')" },
		{ "{1: 'a'}", "{1: 'a'}" },
		{ "{'a': {'b': 1}}", "{'a': {'b': 1}}" },
		{ "\"it's\", ['it\\'s', \"a\\\"b\", 'a\\'\"', 'a\\nb\\\\', 'é\\t']",
		  "(\"it's\", [\"it's\", 'a\"b', 'a\\'\"', 'a\\nb\\\\', 'é\\t'])" },
		{ "'\\d+\\.', '\\x41\\u00e9\\101', '\\/'", "('\\\\d+\\\\.', 'AéA', '\\\\/')" },
		{ "'a' \"b\" 'c'", "abc" },
		{ "{1: 'a', 'b': 2, none: 1, 1.5: 0}|list, {2: 'a', 10: 'b'}|dictsort",
		  "([1, 'b', None, 1.5], [(2, 'a'), (10, 'b')])" },
		{ "{1: 2}.copy(), dict({1: 2}), dict([(1, 2)]), {1: 2}.items()|list",
		  "({1: 2}, {1: 2}, {1: 2}, [(1, 2)])" },
		{ "{true: 1}", "{True: 1}" },
	};

	check_cases("{{ %s }}", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(methods)
{
	static const char *const cases[][2] = {
		{ "v.split('.'), v.split('.', 1), v.rsplit('.', 1), ' a  b '.split()",
		  "(['1', '2', '3'], ['1', '2.3'], ['1.2', '3'], ['a', 'b'])" },
		{ "' a b c '.split(None, 1), ' a b c '.rsplit(None, 1), ''.split('.')",
		  "(['a', 'b c '], [' a b', 'c'], [''])" },
		{ "''.split()", "[]" },
		{ "v.split(sep='.', maxsplit=1)", "['1', '2.3']" },
		{ "v.split('.')[:2]|join('.')", "1.2" },
		{ "'.'.join(v.split('.')[:2]), '-'.join('abc'), ''.join(m)",
		  "('1.2', 'a-b-c', 'aB')" },
		{ "v.replace('.', '_'), v.replace('.', '', 1), 'ab'.replace('', '-')",
		  "('1_2_3', '12.3', '-a-b-')" },
		{ "'ab'.replace('', '-', 1), ''.replace('', 'x'), 'aa'.replace('a', 'b', 0)",
		  "('-ab', 'x', 'aa')" },
		{ "' a '.strip(), ' a '.lstrip(), ' a '.rstrip(), 'v1.0'.lstrip('v')",
		  "('a', 'a ', ' a', '1.0')" },
		{ "'xyaxy'.strip('yx'), ' a '.strip(None), ' a '.strip('')", "('a', 'a', ' a ')" },
		{ "'aB'.lower(), 'éß'.upper(), 'aB c1d'.title(), 'aB'.capitalize()",
		  "('ab', 'ÉSS', 'Ab C1D', 'Ab')" },
		{ "'aB'.swapcase()", "Ab" },
		{ "v.startswith('1.'), v.startswith(('2', '1')), v.endswith('3')",
		  "(True, True, True)" },
		{ "v.startswith('2', 2), v.endswith('2', 0, 3), v.startswith('')",
		  "(True, True, True)" },
		{ "v.find('.'), v.rfind('.'), v.find('x'), v.index('2'), v.rindex('.')",
		  "(1, 3, -1, 2, 3)" },
		{ "v.count('.'), 'éa'.find('a'), v.find('.', 2), v.count('')", "(2, 1, 3, 6)" },
		{ "v.partition('.'), v.rpartition('.'), v.partition('x'), v.rpartition('x')",
		  "(('1', '.', '2.3'), ('1.2', '.', '3'), ('1.2.3', '', ''), ('', '', '1.2.3'))" },
		{ "v.removeprefix('1.'), v.removesuffix('.3'), v.removesuffix('')",
		  "('2.3', '1.2', '1.2.3')" },
		{ "'5'.zfill(3), '-5'.zfill(4), 'a'.ljust(3, '.'), 'a'.rjust(3)",
		  "('005', '-005', 'a..', '  a')" },
		{ "'a'.center(4, '*'), 'ab'.center(5, '*'), 'abc'.center(6, '*')",
		  "('*a**', '**ab*', '*abc**')" },
		{ "'abc'.zfill(1)", "abc" },
		{ "'12'.isdigit(), ''.isdigit(), 'a1'.isalnum(), 'a'.isalpha()",
		  "(True, False, True, True)" },
		{ "' '.isspace(), 'a1'.islower(), 'A'.isupper(), 'Ab C'.istitle()",
		  "(True, True, True, True)" },
		{ "'1.0'.isnumeric()", "False" },
		{ "'a\\nb\\r\\nc\\n'.splitlines(), 'a\\nb'.splitlines(true), ''.splitlines()",
		  "(['a', 'b', 'c'], ['a\\n', 'b'], [])" },
		{ "l.index('b'), l.count('a'), (1, 2).index(2), l.copy()",
		  "(1, 1, 1, ['a', 'b', 'c'])" },
	};

	check_cases("{{ %s }}", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(formats)
{
	static const char *const cases[][2] = {
		{ "'%s-%s' % ('a', 1), '%d' % 3.9, '%03d' % 5, '%5s|%-5s|' % ('a', 'b')",
		  "('a-1', '3', '005', '    a|b    |')" },
		{ "'%.2f' % 1.005, '%x %X %o %#x' % (255, 255, 8, 255), '%%' % ()",
		  "('1.00', 'ff FF 10 0xff', '%')" },
		{ "'%r' % 'a', '%+d % d' % (1, 1)", "(\"'a'\", '+1  1')" },
		{ "'%(a)s' % m, '%s' % l, '%s' % m, '%s' % none, '%e %g' % (1234.5, 0.5)",
		  "('1', \"['a', 'b', 'c']\", \"{'a': 1, 'B': 2}\", 'None', '1.234500e+03 0.5')" },
		{ "'%c' % 65, '%.2s' % 'abc', '%*d' % (4, 1), '%05.1f' % -1.25, '%s' % true",
		  "('A', 'ab', '   1', '-01.2', 'True')" },
		{ "'%d' % true, '%.3d' % 5", "('1', '005')" },
		{ "'{}.{}'.format(1, 'a'), '{1}{0}'.format('a', 'b'), '{a}'.format(a=1)",
		  "('1.a', 'ba', '1')" },
		{ "'{{}}'.format(), '{0[1]}'.format(l), '{0[a]}'.format(m)", "('{}', 'b', '1')" },
		{ "'{!r}'.format('a')", "'a'" },
		{ "'{:02d}'.format(3), '{:>4}'.format('a'), '{:*^5}'.format(1)",
		  "('03', '   a', '**1**')" },
		{ "'{:.2f}'.format(1), '{:,}'.format(1234567), '{:x}'.format(255)",
		  "('1.00', '1,234,567', 'ff')" },
		{ "'{:08.3f}'.format(-1.5), '{:{}}|'.format('a', 3), '{:.1%}'.format(0.25)",
		  "('-001.500', 'a  |', '25.0%')" },
		{ "'{:+}'.format(1)", "+1" },
		{ "'{}'.format(1.0), '{}'.format(none), '{}'.format(true), '{}'.format(l)",
		  "('1.0', 'None', 'True', \"['a', 'b', 'c']\")" },
		{ "'{:.3}'.format(1.0), '{:.2}'.format('abc'), '{:03}'.format('a')",
		  "('1.0', 'ab', 'a00')" },
		{ "'{:b}'.format(5), '{:d}'.format(true)", "('101', '1')" },
		{ "'{}.{}'.format(*v.split('.')), '{a}'.format(**m)", "('1.2', '1')" },
		{ "'{:s}'.format('a'), '{0:0>2}'.format('1'), '{:5}|'.format(true)",
		  "('a', '01', '    1|')" },
		{ "'{:e}'.format(1), '{:.0f}'.format(2.5), '{:#x}'.format(255)",
		  "('1.000000e+00', '2', '0xff')" },
		{ "'{:#06x}'.format(255), '{:_}'.format(10000)", "('0x00ff', '10_000')" },
	};

	check_cases("{{ %s }}", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(filters_abs_to_items)
{
	static const char *const cases[][2] = {
		{ "-3|abs, -1.5|abs, 1 - 3|abs", "(3, 1.5, -2)" },
		{ "l|batch(2)|list, l|batch(2, 'x')|list",
		  "([['a', 'b'], ['c']], [['a', 'b'], ['c', 'x']])" },
		{ "'aB'|capitalize, 'a'|center(4), 1|lower, none|upper, true|lower, l|upper",
		  "('Ab', ' a  ', '1', 'NONE', 'true', \"['A', 'B', 'C']\")" },
		{ "l|count, v|length, m|length, 'é'|length", "(3, 5, 2, 1)" },
		{ "nope|default('a'), ''|default('b'), ''|default('c', true)", "('a', '', 'c')" },
		{ "none|default(1), nope|d(2), nope|default, l[9]|default(1)", "(None, 2, '', 1)" },
		{ "m.z|default(2), 0|default(1, boolean=true)", "(2, 1)" },
		{ "{'b': 1, 'A': 2, 'a': 0}|dictsort, m|dictsort(reverse=true)",
		  "([('A', 2), ('a', 0), ('b', 1)], [('B', 2), ('a', 1)])" },
		{ "{'b': 1, 'a': 2}|dictsort(by='value')", "[('b', 1), ('a', 2)]" },
		{ "'<a href=\"x\">&\\''|e ~ ''", "&lt;a href=&#34;x&#34;&gt;&amp;&#39;" },
		{ "l|first, l|last, v|first, m|first, m|last, []|first|default('x')",
		  "('a', 'c', '1', 'a', 'B', 'x')" },
		{ "'1.5'|float, 'x'|float, 'x'|float(2), 1|float, ' 1e3 '|float, none|float",
		  "(1.5, 0.0, 2, 1.0, 1000.0, 0.0)" },
		{ "'1_0'|float", "10.0" },
		{ "'12'|int, '1.9'|int, 'x'|int, 'x'|int(7), '0x1f'|int(0, 16)",
		  "(12, 1, 0, 7, 31)" },
		{ "'11'|int(base=2), 1.9|int, true|int, none|int, ' 3 '|int, '010'|int",
		  "(3, 1, 1, 0, 3, 10)" },
		{ "'-3'|int, '+3'|int, l|int, ''|int, '1.2.3'|int", "(-3, 3, 0, 0, 0)" },
		{ "'%s-%d'|format('a', 1), '%(a)s'|format(a=1), '%02d'|format(3)",
		  "('a-1', '1', '03')" },
		{ "'a'|format", "a" },
		{ "p|groupby('k')|map('first')|list", "['x', 'y']" },
		{ "p|groupby('k')|map(attribute='grouper')|list", "['x', 'y']" },
		{ "'a\\nb\\n\\nc'|indent, 'a\\nb'|indent(2, true)",
		  "('a\\n    b\\n\\n    c', '  a\\n  b')" },
		{ "'a\\n\\nb\\n'|indent(1, blank=true), 'a\\nb\\n'|indent('> ')",
		  "('a\\n \\n b\\n ', 'a\\n> b\\n')" },
		{ "''|indent(2, true), 'a\\n'|indent", "('  ', 'a\\n')" },
		{ "m|items|list", "[('a', 1), ('B', 2)]" },
	};

	check_cases("{{ %s }}", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(filters_join_to_wordcount)
{
	static const char *const cases[][2] = {
		{ "l|join, l|join(', '), [1, none, 1.0]|join('-')",
		  "('abc', 'a, b, c', '1-None-1.0')" },
		{ "p|join(',', attribute='n'), v|join('_'), m|join(' '), l|join(1)",
		  "('1,3,2', '1_._2_._3', 'a B', 'a1b1c')" },
		{ "v|list, m|list, (1, 2)|list",
		  "(['1', '.', '2', '.', '3'], ['a', 'B'], [1, 2])" },
		{ "l|map('upper')|list, v.split('.')|map('int')|list",
		  "(['A', 'B', 'C'], [1, 2, 3])" },
		{ "l|map('replace', 'a', 'x')|join, p|map(attribute='n')|list",
		  "('xbc', [1, 3, 2])" },
		{ "p|map(attribute='z', default=0)|list, [[1, 2]]|map(attribute='1')|list",
		  "([0, 0, 0], [2])" },
		{ "[[1]]|map(attribute=0)|list", "[1]" },
		{ "[1, 3, 2]|max, [2, 1]|min, ['a', 'B']|max", "(3, 1, 'B')" },
		{ "['a', 'B']|max(case_sensitive=true), p|max(attribute='n')",
		  "('a', {'k': 'x', 'n': 3})" },
		{ "p|min(attribute='k'), []|max|default(0), ['a', 'A']|max",
		  "({'k': 'x', 'n': 3}, 0, 'a')" },
		{ "[0, 1, 2, '']|select|list, [1, 2, 3]|select('odd')|list", "([1, 2], [1, 3])" },
		{ "[1, 2, 3]|reject('gt', 1)|list, l|select('in', 'ab')|list",
		  "([1], ['a', 'b'])" },
		{ "l|reject('equalto', 'a')|list, [1, 2]|select('>', 1)|list",
		  "(['b', 'c'], [2])" },
		{ "[none, 1]|reject('none')|list", "[1]" },
		{ "p|selectattr('k', 'eq', 'x')|map(attribute='n')|list", "[3, 2]" },
		{ "p|rejectattr('z', 'defined')|list|length, p|selectattr('n')|list|length",
		  "(3, 3)" },
		{ "v|replace('.', '_'), 1.5|replace('.', ''), v|replace('.', '', 1)",
		  "('1_2_3', '15', '12.3')" },
		{ "121|replace(1, 3), v|replace(old='.', new='')", "('323', '123')" },
		{ "v|reverse, l|reverse|list, m|reverse|list",
		  "('3.2.1', ['c', 'b', 'a'], ['B', 'a'])" },
		{ "2.5|round, 3.5|round, 2.675|round(2), 2.1|round(0, 'ceil')",
		  "(2.0, 4.0, 2.67, 3.0)" },
		{ "2.9|round(method='floor'), 5|round, 1234|round(-2), 1250.0|round(-2)",
		  "(2.0, 5, 1200, 1200.0)" },
		{ "2.5|round|int, 3|round(0, 'ceil'), -0.2|round(0, 'ceil')", "(2, 3.0, 0.0)" },
		{ "range(7)|slice(3)|list, range(4)|slice(3, 0)|list",
		  "([[0, 1, 2], [3, 4], [5, 6]], [[0, 1], [2, 0], [3, 0]])" },
		{ "range(3)|slice(3, 0)|list", "[[0, 0], [1, 0], [2, 0]]" },
		{ "['b', 'C', 'a']|sort, ['b', 'C']|sort(case_sensitive=true)",
		  "(['a', 'b', 'C'], ['C', 'b'])" },
		{ "[1, 3, 2]|sort(reverse=true)", "[3, 2, 1]" },
		{ "p|sort(attribute='k,n')|map(attribute='n')|list", "[2, 3, 1]" },
		{ "p|sort(true, attribute='k')|map(attribute='n')|list, 'cab'|sort, m|sort",
		  "([1, 3, 2], ['a', 'b', 'c'], ['a', 'B'])" },
		{ "1|string, l|string, none|string ~ 'x', 'a'|safe ~ ''",
		  "('1', \"['a', 'b', 'c']\", 'Nonex', 'a')" },
		{ "[1, 2]|sum, [1.5, 1]|sum(start=1), p|sum('n'), [[1], [2]]|sum(start=[])",
		  "(3, 3.5, 6, [1, 2])" },
		{ "[]|sum", "0" },
		{ "\"it's a-b c.d (e) FOO_bar\"|title", "It's A-B C.d (E) Foo_bar" },
		{ "(m|tojson) ~ (l|tojson) ~ ('a<\"'|tojson) ~ (none|tojson) ~ (0.1|tojson) ~ "
		  "(1.0|tojson) ~ ({}|tojson)",
		  "{\"B\": 2, \"a\": 1}[\"a\", \"b\", \"c\"]\"a\\u003c\\\"\"null0.11.0{}" },
		{ "{'b': [1], 'a': {}}|tojson(2)", "{\n  \"a\": {},\n  \"b\": [\n    1\n  ]\n}" },
		{ "' a '|trim, 'xax'|trim('x'), 1|trim", "('a', 'a', '1')" },
		{ "'foo bar baz qux'|truncate(9), 'foo bar baz qux'|truncate(9, true)",
		  "('foo...', 'foo ba...')" },
		{ "'foo bar baz qux'|truncate(11)", "foo bar baz qux" },
		{ "'foo bar baz qux'|truncate(11, false, '', 0)", "foo bar" },
		{ "['a', 'A', 'b']|unique|list, ['a', 'A']|unique(true)|list",
		  "(['a', 'b'], ['a', 'A'])" },
		{ "[1, '1', 1]|unique|list, p|unique(attribute='k')|list|length", "([1, '1'], 2)" },
		{ "'a b/c+é!~'|urlencode, '1!2'|urlencode", "('a%20b/c%2B%C3%A9%21~', '1%212')" },
		{ "'a b_c, d'|wordcount", "3" },
	};

	check_cases("{{ %s }}", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(tests_and_functions)
{
	static const char *const cases[][2] = {
		{ "nope is defined, nope is undefined, v is defined, m.z is defined",
		  "(False, True, True, False)" },
		{ "none is none, v is not none, l[9] is defined", "(True, True, False)" },
		{ "1 is number, true is number, 1 is integer, true is integer, 1.0 is float",
		  "(True, True, True, False, True)" },
		{ "true is boolean, v is string, m is mapping, v is sequence, m is iterable",
		  "(True, True, True, True, True)" },
		{ "1 is iterable, l is sequence, true is true, 0 is false",
		  "(False, True, True, False)" },
		{ "3 is odd, 3 is even, 6 is divisibleby 3, 6 is divisibleby(4), 1 is eq 1",
		  "(True, False, True, False, True)" },
		{ "1 is ne(1), 1 is lt 2, 2 is ge 2, 'a' is in l, 'a' is lower",
		  "(False, True, True, True, True)" },
		{ "'a' is upper, none is sameas none, true is sameas true, 1 is sameas true",
		  "(False, True, True, False)" },
		{ "v is string and 1, 1 if v is defined else 2, not v is defined",
		  "(1, 1, False)" },
		{ "v|length is odd", "True" },
		{ "range(3)|list, range(1, 4)|list, range(5, 0, -2)|list, range(0)|list",
		  "([0, 1, 2], [1, 2, 3], [5, 3, 1], [])" },
		{ "range(3)[1], 2 in range(3), range(3)|length", "(1, True, 3)" },
		{ "dict(a=1), dict(m, z=1), dict([('a', 1)]), dict()",
		  "({'a': 1}, {'a': 1, 'B': 2, 'z': 1}, {'a': 1}, {})" },
		{ "namespace(a=1).a", "1" },
	};

	check_cases("{{ %s }}", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(assignments_conditions_and_loops)
{
	static const char *const cases[][2] = {
		{ "{% set a = 1 %}{% set a = a + 1 %}{{ a }}", "2" },
		{ "{% set a, b = v.split('.')[:2] %}{{ b }}{{ a }}", "21" },
		{ "{% set (a, b), c = (1, 2), 3 %}{{ a }}{{ b }}{{ c }}", "123" },
		{ "{% set t = 1, 2 %}{{ t }}", "(1, 2)" },
		{ "{% set a = nope %}{{ a is defined }}{{ a|default(1) }}", "False1" },
		{ "{% set a %} x{{ 1 }} {% endset %}[{{ a }}][{{ a|trim }}]{{ a|length }}",
		  "[ x1 ][x1]4" },
		{ "{% set a | upper | trim %} x {% endset %}{{ a }}", "X" },
		{ "{% set a %}x\n{% endset %}[{{ a }}]", "[x\n]" },
		{ "{% set a %}{% endset %}[{{ a }}]", "[]" },
		{ "{% set ns = namespace(n=0) %}{% for i in l %}{% set ns.n = ns.n + 1 %}{% endfor "
		  "%}{{ ns.n }}",
		  "3" },
		{ "{% set n = 0 %}{% for i in l %}{% set n = n + 1 %}{{ n }}{% endfor %}{{ n }}",
		  "1110" },
		{ "{% if 1 %}{% set a = 1 %}{% endif %}{{ a }}", "1" },
		{ "{% if 0 %}a{% elif 0 %}b{% elif 1 %}c{% else %}d{% endif %}{% if 0 %}a{% else "
		  "%}e{% endif %}{% if 0 %}x{% elif 0 %}y{% endif %}",
		  "ce" },
		{ "{% if 1: %}a{% else: %}b{% endif %}", "a" },
		{ "{% for i in l %}{{ loop.index }}{{ loop.index0 }}{{ loop.revindex }}{{ "
		  "loop.revindex0 }}{{ loop.first }}{{ loop.last }}{{ loop.length }} {% endfor %}",
		  "1032TrueFalse3 2121FalseFalse3 3210FalseTrue3 " },
		{ "{% for i in l %}{{ loop.previtem|default('-') }}{{ loop.nextitem|default('-') "
		  "}}{{ loop.cycle(1, 2) }}{{ loop.depth }}{% endfor %}",
		  "-b11ac21b-11" },
		{ "{% for i in [1, 1, 2] %}{{ loop.changed(i) }}{% endfor %}", "TrueFalseTrue" },
		{ "{% for i in range(6) if i is odd %}{{ i }}/{{ loop.length }}{{ ',' if not "
		  "loop.last }}{% endfor %}",
		  "1/3,3/3,5/3" },
		{ "{% for i in [] %}a{% else %}b{% endfor %}{% for i in l if 0 %}a{% else %}c{% "
		  "endfor %}{% for i in l %}{% else %}d{% endfor %}",
		  "bc" },
		{ "{% for k, x in m.items() %}{{ k }}={{ x }} {% endfor %}{% for k in m %}{{ k "
		  "}}{% endfor %}{% for c in 'aé' %}{{ c }}.{% endfor %}",
		  "a=1 B=2 aBa.é." },
		{ "{% for a in 1, 2 %}{% for b in l %}{{ loop.index }}{% endfor %}{{ loop.index }} "
		  "{% endfor %}",
		  "1231 1232 " },
		{ "{% for a in l %}{% set outer = loop %}{% for b in [1] %}{{ outer.index }}{% "
		  "endfor %}{% endfor %}",
		  "123" },
		{ "{% for a in l %}{% endfor %}{{ a is defined }}", "False" },
		{ "{% for k, g in p|groupby('k') %}{{ k }}{{ g|map(attribute='n')|list }}{% endfor "
		  "%}",
		  "x[3, 2]y[1]" },
		{ "{% for g in p|groupby('k') %}{{ g.grouper }}{{ g.list|length }}{% endfor %}",
		  "x2y1" },
		{ "{% set a = [2, 1, 3] %}{% set b = a %}{% set _ = a.sort() %}{{ b }}{% set _ = "
		  "a.reverse() %}{{ b }}{% set _ = a.sort(reverse=true) %}{{ b }}{% set _ = "
		  "a.clear() %}{{ b }}",
		  "[1, 2, 3][3, 2, 1][3, 2, 1][]" },
		{ "{% set d = {} %}{% set _ = d.update({'a': 1}, b=2) %}{{ d.setdefault('c', 3) "
		  "}}{{ d.setdefault('a', 9) }}{{ d.pop('b') }}{{ d.pop('z', 0) }}{{ d }}",
		  "3120{'a': 1, 'c': 3}" },
		{ "{% for i in [1, 2] %}{% set a = [] %}{% set _ = a.append(i) %}{{ a }}{% endfor "
		  "%}",
		  "[1][2]" },
		{ "{% set _ = l.append('z') %}{{ l }}", "['a', 'b', 'c', 'z']" },
	};

	check_cases("%s\n", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(macros_and_other_templates)
{
	static const char *const cases[][2] = {
		{ "{% macro f(a, b=2, c=a) %}{{ a }}{{ b }}{{ c }}{% endmacro %}{{ f(1) }} {{ f(1, "
		  "3) }} {{ f(b=1, a=0) }} {{ f(*[4, 5]) }} {{ f(**{'a': 7}) }}",
		  "121 131 010 454 727" },
		{ "{% macro f(a) %}{{ a is defined }}{% endmacro %}{{ f() }}{{ f(nope) }}",
		  "FalseFalse" },
		{ "{% macro f() %}{{ varargs }}{{ kwargs }}{% endmacro %}{{ f(1, 2, a=3) }}",
		  "(1, 2){'a': 3}" },
		{ "{% macro f(n) %}{{ n }}{% if n %}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(3) "
		  "}}",
		  "3210" },
		{ "{% macro f() %}{{ x }}{% endmacro %}{% set x = 1 %}{{ f() }}{% for x in [2] "
		  "%}{{ f() }}{% endfor %}",
		  "11" },
		{ "{% macro f() %}{% set y = 1 %}{% endmacro %}{{ f() }}{{ y is defined }}",
		  "False" },
		{ "{% macro f() %} 1 {% endmacro %}{{ f()|int + 1 }}{{ f().strip() }}{{ f() == ' 1 "
		  "' }}{% set g = f %}{{ g() }}",
		  "21True 1 " },
		{ "{% macro f() %}[{{ caller(1) }}]{% endmacro %}{% call(x) f() %}a{{ x }}{% "
		  "endcall %}",
		  "[a1]" },
		{ "{% macro f() %}{{ caller is defined }}{% endmacro %}{{ f() }}{% call f() %}{% "
		  "endcall %}",
		  "FalseTrue" },
		{ "{% set x = 5 %}{% include 'inc' %}|{{ y is defined }}", "<5>|False" },
		{ "{% for x in [1, 2] %}{% include 'inc' %}{% endfor %}", "<1><2>" },
		{ "{% for x in [1, 2] %}{% include 'lp' %}{% endfor %}", "FalseFalse" },
		{ "{% include 'no' ignore missing %}{% set x = 1 %}{% include ['no', 'inc'] %}",
		  "<1>" },
		{ "{% import 'lib' as b %}{{ b.f(1) }}{{ b.k }}{{ b._p is defined }}",
		  "(17)7False" },
		{ "{% from 'lib' import f, k as j %}{{ f(2) }}{{ j }}", "(27)7" },
		{ "{% from 'lib' import zz %}{{ zz is defined }}", "False" },
		{ "{% set x = 1 %}{% from 'lib' import g %}{{ g() }}{% from 'lib' import g with "
		  "context %}{{ g() }}",
		  "False1.2.3True1.2.3" },
		{ "{% extends 'base' %}x{% block a %}C{{ super() }}{% endblock %}", "1CA2B" },
		{ "{% set z = 1 %}{% extends 'base' %}{% block b %}{{ z }}{% endblock b %}",
		  "1A21" },
		{ "{% block a %}x{% endblock %}", "x" },
	};

	check_cases("%s\n", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(blocks_and_whitespace)
{
	static const char *const cases[][2] = {
		{ "{% raw %}{{ a }}{% if %}{% endraw %}", "{{ a }}{% if %}" },
		{ "a {%- raw -%} {{ b }} {%- endraw -%} c", "a{{ b }}c" },
		{ "{% with a = 1, b = v %}{{ a }}{{ b }}{% endwith %}{{ a is defined }}{% with "
		  "%}{% set q = 1 %}{% endwith %}{{ q is defined }}",
		  "11.2.3FalseFalse" },
		{ "{% filter upper %}a{{ 'b' }}{% endfilter %}{% filter replace('a', "
		  "'b')|indent(2) %}a\na{% endfilter %}",
		  "ABb\n  b" },
		{ "a \n {%- if 1 -%} \n b \n {%- endif -%} \n c", "abc" },
		{ "a {{- 1 -}} b {{ -1 }} {{-1}} {{+1}} {%+ if 1 +%} x{% endif %}",
		  "a1b -11 1  x" },
		{ "a {# x #} b {#- x -#} c {#\n{{ #}d{#-#} e", "a  bc d e" },
		{ "{% if 1 %}\na\n{% endif %}\nb", "\na\n\nb" },
		{ "{{ '}}' }}{{ '%}' }}{% set a = '%}' %}{{ a }}{{ {'a': {'b': 1}} }}{{ {'a':1}}}",
		  "}}%}%}{'a': {'b': 1}}{'a': 1}" },
		{ "{% set a = 5 %}{% if a %2 %}x{% endif %}{% set b = {'a': 1}%}{{b}}",
		  "x{'a': 1}" },
		{ "{% set a = [\n1,\n2\n] %}{{ a }}", "[1, 2]" },
		{ "{% set a = 'x\ny' %}{{ a }}", "x\ny" },
		{ "${{ v }} ${v} { a } {a{ }} %} #}", "$1.2.3 ${v} { a } {a{ }} %} #}" },
		{ "{% print 1 %}", "1" },
		{ "{% set x = 1 if 0 %}[{{ x }}]{{ x is defined }}{% if x %}a{% endif %}{{ "
		  "x|default('d') }}",
		  "[]Falsed" },
	};

	check_cases("%s\n", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(the_scope_has_functions_and_methods)
{
	static const char *const cases[][2] = {
		{ "echo(1), echo(value=2), os.path.echo(3), m.echo().a", "(1, 2, 3, 1)" },
		{ "echo is defined, echo() is defined", "(True, False)" },
		{ "echo(l).pop(), l", "('c', ['a', 'b', 'c'])" },
	};

	check_cases("{{ %s }}", RENDER, cases, G_N_ELEMENTS(cases));
}

TEST(a_lenient_rendering_passes_over_undefined_values)
{
	static const char *const cases[][2] = {
		{ "nope", "" },
		{ "nope.x.split('.')[1:] + 1", "" },
		{ "m.z ~ l[9] ~ none.split('.') ~ echo(nope) ~ 'a'", "a" },
		{ "nope|int, nope|float, nope|length, nope|list", "(0, 0.0, 0, [])" },
		{ "int('1') + 1", "" },
		{ "nope|round", "" },
		{ "nope == 1, nope != 1, nope == nope, not nope, 1 in nope",
		  "(False, True, True, True, False)" },
		{ "'%s-' % nope, '{}-'.format(nope), m.get(nope, 2)", "('-', '-', 2)" },
	};

	check_cases("{{ %s }}", RENDER | LENIENT, cases, G_N_ELEMENTS(cases));
	for (const char *const *text =
		     STRV("{{ nope }}", "{{ nope() }}", "{{ m['z'] }}", "{{ none.split() }}");
	     *text; text++) {
		g_autoptr(GError) error = NULL;

		assert_null(process(*text, RENDER, &error));
		assert_true(error_is(error, ERR_NOT_FOUND));
	}
}

TEST(selectors)
{
	static const char *const cases[][2] = {
		{ "a  # [linux]\nb  # [osx]\nc  #[not osx]", "a\nc" },
		{ "a # [310 <= py < 313 and py != 311]", "a" },
		{ "a # [v.split('.') != l and int(m.get('z', '2')) in (1, 2)]", "a" },
		{ "a # [nope is not None and len(v) == 5]\nb # [true]", "a" },
		{ "a  [linux]\nb  [osx]\nc  [osx] # d", "a\nc  [osx] # d" },
		{ "a # [linux] why\nb # [osx] why\nc # [osx] (why)", "a\nc # [osx] (why)" },
		{ "a # [osx] [linux]\nb # [linux] # [osx]\nc # []", "a\nc # []" },
		{ "a: [b]  # [linux]\n\"c # [linux]\"", "a: [b]\n\"c\"" },
		{ "# a [1 +]\nb", "\nb" },
		{ "\xef\xbb\xbf"
		  "a # [linux] \t\r\nb # [osx]\r\nc\r\n",
		  "a\nc" },
	};

	check_cases("%s", SELECT, cases, G_N_ELEMENTS(cases));
}

TEST(faults_name_the_cause_and_the_place_as_written)
{
	check_fault("a # [osx]\nb # [osx]\nc: {{ nope }}",
		    "meta.yaml:3:7: undefined variable 'nope'");
	check_fault("a # [osx]\n{{ 1 + }} # [linux]", "2 | {{ 1 + }} # [linux]");
	check_fault("a\nb  # [py > '3']", "meta.yaml:2:10: in the selector: a number and a string");
	check_fault("a # [linux osx]", "1:12: in the selector: unexpected text");
	check_fault("a # [{{ v }}]", "selectors apply before Jinja");
	check_fault("a: [b c]", "brackets at the end of a line are a selector");
	check_fault("{% import 'bad' as b %}{{ b.f() }}",
		    "bad:2:9: '/' overflows or divides by zero");
	check_fault("\n{% include 'no' %}", "2:4: there is no template 'no'");
	check_fault("{% if 1 %}\n\n", "1:4: 'if' has no {% endif %}");
	check_fault("{% if 1 %}\n{% endfor %}", "the 'if' before it ends with {% endif %}");
	check_fault("{% fro a in l %}", "unknown statement 'fro'");
	check_fault("{% do l.pop() %}", "write {% set _ = ... %}");
	check_fault("echo ${#a}", "1:7: the comment has no '#}'");
	check_fault("{% raw %}", "'raw' has no {% endraw %}");
	check_fault("{{ v|lowr }}", "did you mean 'lower'?");
	check_fault("{{ v.splt() }}", "did you mean 'split'?");
	check_fault("{% set a, b = l %}", "there are 3 values for 2 names");
	check_fault("{% set m.a = 1 %}", "'m' is not a namespace");
	check_fault("{% macro f(a) %}{% endmacro %}{{ f(1, 2) }}", "too many arguments for 'f'");
	check_fault("{{ '%s %s' % 1 }}", "the format needs more values");
	check_fault("{{ '%d' % v }}", "expected a whole number, not a string");
	check_fault("{{ (1, 2).append(3) }}", "a tuple cannot be changed");
}

static void check_yaml_fault(const char *text, const char *part)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(TextFile) rendered = process(text, SELECT | RENDER, &error);
	struct json_places *places = json_places_new((struct location){ rendered, 1, 1 });

	assert_no_error(error);
	assert_null(meta_yaml_typed(rendered, places, &error));
	json_places_unref(places);
	assert_error_says(error, part);
}

TEST(yaml_faults_point_to_the_template)
{
	check_yaml_fault("x: 1 # [osx]\n{% for a in l %}\n{{ a }}: 1\n{% endfor %}\n{{ v }}: }",
			 "meta.yaml:5:10: ");
	check_yaml_fault("x:\n  a:\u00a01\n  a: 2 # [osx]\n  b: 3", "line 2 has a no-break space");
	check_yaml_fault("a: 1\nb: {{ '1\\n\\nc: }' }}", "meta.yaml:2:4: ");
	check_yaml_fault("{% from 'bad' import g %}a: 1\n{{ g() }}", "bad:4:4: ");
}

TEST(loops_recursion_and_sizes_are_limited)
{
	g_autoptr(GString) nested = g_string_new(NULL);

	for (int i = 0; i < 1000; i++)
		g_string_append(nested, "{% if 1 %}");
	check_fault(nested->str, "statements nest deeper than the limit of 100");
	check_fault("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "deeper than the limit");
	check_fault("{% include 'self' %}", "deeper than the limit");
	check_fault("{{ range(10 ** 9) }}", "the range is longer than the limit");
	check_fault(
		"{% set r = range(400) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
		"more turns than the limit of 100000");
	check_fault("{% for a in range(99) %}{{ 'a' * 999999 }}{% endfor %}",
		    "the rendered text is larger than the limit");
	check_fault("{% for a in range(999) %}{% set b = 'a'.center(999999) %}{% endfor %}",
		    "values together are larger than the limit");
	check_fault("{{ '%999999999d' % 1 }}", "the value is larger than the limit");
	check_fault("{{ l.append(l) }}", "cannot hold itself");
	check_fault("{% set n = namespace(a=1) %}{% for a in range(999) %}{% set n.a = [n.a] %}{% "
		    "endfor %}",
		    "nest deeper than the limit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators),
		cmocka_unit_test(methods),
		cmocka_unit_test(formats),
		cmocka_unit_test(filters_abs_to_items),
		cmocka_unit_test(filters_join_to_wordcount),
		cmocka_unit_test(tests_and_functions),
		cmocka_unit_test(assignments_conditions_and_loops),
		cmocka_unit_test(macros_and_other_templates),
		cmocka_unit_test(blocks_and_whitespace),
		cmocka_unit_test(the_scope_has_functions_and_methods),
		cmocka_unit_test(a_lenient_rendering_passes_over_undefined_values),
		cmocka_unit_test(selectors),
		cmocka_unit_test(faults_name_the_cause_and_the_place_as_written),
		cmocka_unit_test(yaml_faults_point_to_the_template),
		cmocka_unit_test(loops_recursion_and_sizes_are_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
