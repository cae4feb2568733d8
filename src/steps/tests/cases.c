#include "steps/tests/cases.h"

#include "base/str.h"
#include "base/yaml/yaml.h"
#include "steps/tests/programs.h"
#include "steps/tests/stored_tests.h"

static void test_case_free(void *data)
{
	struct test_case *test = data;

	g_free(test->label);
	script_free(test->script);
	text_map_free(test->programs);
	g_ptr_array_unref(test->run_specs);
	g_ptr_array_unref(test->build_specs);
	environment_free(test->run);
	environment_free(test->build);
	package_record_unref(test->owner);
	json_decref(test->variant);
	g_free(test);
}

GPtrArray *test_cases_new(void)
{
	return g_ptr_array_new_with_free_func(test_case_free);
}

static struct test_case *add_case(GPtrArray *cases, char *label, const json_t *script,
				  const json_t *requirements, GError **error)
{
	struct test_case *test = g_new0(struct test_case, 1);

	g_ptr_array_add(cases, test);
	test->label = label;
	test->run_specs = json_to_strings(json_object_get(requirements, "run"));
	test->build_specs = json_to_strings(json_object_get(requirements, "build"));
	test->script = script_from_json(script, error);
	return test->script ? test : or_null(fail_context(error, "%s", label));
}

/* A list, or one value, as a string list. A YAML reader may have taken `3` for a number. */
static GPtrArray *texts_of(const json_t *value)
{
	GPtrArray *texts = strings_new();

	for (size_t i = 0; i < (json_is_array(value) ? json_array_size(value) : value != NULL);
	     i++) {
		const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;

		if (json_is_string(item))
			strings_add(texts, json_string_value(item));
		else if (json_is_integer(item))
			g_ptr_array_add(texts, json_compact(item));
	}
	return texts;
}

static json_t *python_script(const json_t *python, bool pip_check)
{
	g_autoptr(GPtrArray) modules = texts_of(json_object_get(python, "imports"));
	g_autoptr(GPtrArray) words = strings_new();

	strings_add_all(words,
			STRV("-c", "import sys\nfor name in sys.argv[1:]:\n    print('import', "
				   "name)\n    sys.stdout.flush()\n    __import__(name)"));
	strings_add_all(words, strings_vector(modules));
	g_autofree char *arguments = str_shell_command(strings_vector(words));

	return json_sprintf("\"$PYTHON\" %s\n%s", arguments,
			    pip_check ? "\"$PYTHON\" -m pip check\n" : "");
}

/* `3.12` means any 3.12. */
static char *python_spec(const char *version)
{
	bool is_bare = !version[strspn(version, "0123456789.")];

	return *version ? g_strconcat("python ", version, is_bare ? ".*" : "", NULL)
			: g_strdup("python");
}

static bool add_python_cases(GPtrArray *cases, size_t number, const json_t *python, GError **error)
{
	bool pip_check = !json_is_false(json_object_get(python, "pip_check"));
	g_autoptr(json_t) script = python_script(python, pip_check);
	g_autoptr(GPtrArray) versions = texts_of(json_object_get(python, "python_version"));

	if (!versions->len)
		strings_add(versions, "");
	for (guint i = 0; i < versions->len; i++) {
		g_autofree char *spec = python_spec(versions->pdata[i]);
		char *label = str_empty(versions->pdata[i])
				      ? g_strdup_printf("python test %zu", number)
				      : g_strdup_printf("python test %zu (%s)", number, spec);
		struct test_case *test = add_case(cases, label, script, NULL, error);

		if (!test)
			return false;
		strings_add(test->run_specs, spec);
		if (pip_check)
			strings_add(test->run_specs, "pip");
	}
	return true;
}

/* A kind of test that loads each of a list of modules. */
struct loading {
	const char *kind, *list, *interpreter;
	const char *before, *after; /* a module's name, to make a line of the script */
};

static const struct loading loadings[] = {
	{ "perl", "uses", "perl", "use ", ";" },
	{ "r", "libraries", "rscript", "library(", ")" },
	{ "ruby", "requires", "ruby", "require '", "'" },
};

static bool add_loading_case(GPtrArray *cases, size_t number, const struct loading *loading,
			     const json_t *test, GError **error)
{
	g_autoptr(GPtrArray) modules = texts_of(json_object_get(test, loading->list));
	g_autoptr(GString) text = g_string_new(NULL);

	if (!modules->len)
		return true;
	for (guint i = 0; i < modules->len; i++)
		g_string_append_printf(text, "%s%s%s\n", loading->before, (char *)modules->pdata[i],
				       loading->after);
	g_autoptr(json_t) script =
		json_pack("{ssss}", "interpreter", loading->interpreter, "content", text->str);
	struct test_case *added = add_case(
		cases, g_strdup_printf("%s test %zu", loading->kind, number), script, NULL, error);

	if (added)
		strings_add(added->run_specs, script_interpreter(added->script)->package);
	return added != NULL;
}

static bool add_script_case(GPtrArray *cases, size_t number, const json_t *test, GError **error)
{
	struct test_case *added = add_case(cases, g_strdup_printf("script test %zu", number),
					   json_object_get(test, "script"),
					   json_object_get(test, "requirements"), error);

	if (!added)
		return false;
	if (!added->script->text)
		g_ptr_array_remove(cases, added);
	return true;
}

static bool add_programs_case(GPtrArray *cases, size_t number, const json_t *test, GError **error)
{
	struct test_case *added = add_case(cases, g_strdup_printf("test %zu", number),
					   json_object_get(test, "variables"),
					   json_object_get(test, "requirements"), error);

	if (!added)
		return false;
	added->programs = json_to_text_map(json_object_get(test, "programs"));
	added->recipe_in_parent = json_get_bool(test, "recipe_in_parent");
	str_replace(&added->script->text, test_programs_script(added->programs, added->run_specs));
	return true;
}

static bool add_downstream_case(GPtrArray *cases, size_t number, const char *spec, GError **error)
{
	if (str_empty(spec))
		return true;
	struct test_case *added =
		add_case(cases, g_strdup_printf("downstream test %zu", number), NULL, NULL, error);

	if (!added)
		return false;
	added->is_downstream = true;
	strings_add(added->run_specs, spec);
	return true;
}

static bool add_cases(GPtrArray *cases, size_t number, json_t *test, GError **error)
{
	if (json_object_get(test, "script"))
		return add_script_case(cases, number, test, error);
	if (json_object_get(test, "programs"))
		return add_programs_case(cases, number, test, error);
	if (json_object_get(test, "python"))
		return add_python_cases(cases, number, json_object_get(test, "python"), error);
	if (json_object_get(test, "downstream"))
		return add_downstream_case(cases, number, json_get_text(test, "downstream"), error);
	for (size_t i = 0; i < G_N_ELEMENTS(loadings); i++)
		if (json_object_get(test, loadings[i].kind))
			return add_loading_case(cases, number, &loadings[i],
						json_object_get(test, loadings[i].kind), error);
	if (json_object_get(test, "package_contents"))
		return true;
	fail(error, ERR_INVALID, "test %zu is of the kind '%s', which is not supported", number,
	     json_object_iter_key(json_object_iter(test)) ?: "");
	return fail_hint(error, "pkgtool runs script, python, perl, r, ruby and downstream tests");
}

GPtrArray *test_cases_parse(const json_t *tests, GError **error)
{
	g_autoptr(GPtrArray) cases = test_cases_new();

	if (!json_is_array(tests) && !json_is_null(tests))
		return or_null(fail(error, ERR_INVALID, "its tests are not a list"));
	for (size_t i = 0; i < json_array_size(tests); i++)
		if (!add_cases(cases, i + 1, json_array_get(tests, i), error))
			return NULL;
	return g_steal_pointer(&cases);
}

GPtrArray *test_cases_read(const char *yaml, GError **error)
{
	g_autoptr(json_t) tests = yaml_parse_json(yaml, strlen(yaml), STORED_TESTS_PATH, error);

	return tests ? test_cases_parse(tests, error) : NULL;
}

static void test_request_free(void *data)
{
	struct test_request *request = data;

	g_ptr_array_unref(request->specs);
	g_free(request);
}

static void add_request(GPtrArray *requests, GPtrArray *specs, bool with_package)
{
	for (guint i = 0; i < requests->len; i++) {
		const struct test_request *other = requests->pdata[i];

		if (other->with_package == with_package &&
		    g_strv_equal(strings_vector(other->specs), strings_vector(specs)))
			return;
	}
	struct test_request request = { g_ptr_array_ref(specs), with_package };

	g_ptr_array_add(requests, g_memdup2(&request, sizeof(request)));
}

GPtrArray *test_requests(const char *yaml, GError **error)
{
	g_autoptr(GPtrArray) cases = test_cases_read(yaml, error);
	GPtrArray *requests = cases ? g_ptr_array_new_with_free_func(test_request_free) : NULL;

	for (guint i = 0; cases && i < cases->len; i++) {
		const struct test_case *test = cases->pdata[i];

		add_request(requests, test->run_specs, true);
		if (test->build_specs->len)
			add_request(requests, test->build_specs, false);
	}
	return requests;
}
