#include "unit.h"

#include "base/fs.h"
#include "base/redact.h"
#include "base/str.h"
#include "base/tool.h"
#include "conda/condarc.h"
#include "env/activation.h"
#include "env/solver/pool.h"
#include "env/system_compiler.h"
#include "steps/tests/suite.h"

/* JSON in which ' stands for ". */
static json_t *parse(const char *text)
{
	g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
	json_t *value = json_parse(quoted, strlen(quoted), "test", NULL);

	assert_non_null(value);
	return value;
}

static void add_to_pool(struct pool *pool, const char *records_text)
{
	g_autoptr(json_t) records = parse(records_text);
	g_autoptr(GPtrArray) packages = env_packages_new();

	for (size_t i = 0; i < json_array_size(records); i++) {
		struct env_package *package = g_new0(struct env_package, 1);

		package->record = package_record_from_json(json_array_get(records, i));
		g_ptr_array_add(packages, package);
	}
	pool_add(pool, packages);
}

static struct pool_choice *choose(const struct pool *pool, const char *const *specs)
{
	g_autoptr(GPtrArray) list = strings_new();

	strings_add_all(list, specs);
	return pool_choose(pool, list);
}

/* "NAME-VERSION-BUILD ... | REST, ..." or "none" */
static char *describe_choice(const struct pool *pool, const char *const *specs)
{
	g_autoptr(PoolChoice) choice = choose(pool, specs);
	g_autoptr(GPtrArray) words = strings_new();

	if (!choice)
		return g_strdup("none");
	for (guint i = 0; i < choice->packages->len; i++) {
		const struct package_record *record =
			((struct env_package *)choice->packages->pdata[i])->record;

		g_ptr_array_add(words, package_record_stem(record));
	}
	strings_sort(words);
	g_autofree char *chosen = strings_join(words, " ");
	g_autofree char *rest = strings_join(choice->rest, ", ");

	return g_strdup_printf("%s | %s", chosen, rest);
}

static const char two_nights[] =
	"[{'name':'tie','version':'0','build':'ga'}, {'name':'tie','version':'0','build':'gb'},"
	" {'name':'run','version':'1.9','build':'0','depends':['tie 0 ga','zlib >=1','__unix']},"
	" {'name':'run','version':'1.10','build':'0','depends':['tie 0 gb','__glibc >=2']},"
	" {'name':'prof','version':'1','build':'0','depends':['tie 0 ga'],"
	"  'constrains':['zlib <2']}]";

TEST(the_pool_prefers_the_newest_and_backs_off_for_a_tie)
{
	g_autoptr(Pool) pool = pool_new();

	add_to_pool(pool, two_nights);
	assert_owned_string(describe_choice(pool, STRV("run")), "run-1.10-0 tie-0-gb | ");
	assert_owned_string(describe_choice(pool, STRV("run", "prof", "bzip2")),
			    "prof-1-0 run-1.9-0 tie-0-ga | bzip2, zlib >=1");
	assert_owned_string(describe_choice(pool, STRV("run 1.10.*", "prof")), "none");
	assert_owned_string(describe_choice(pool, STRV("__glibc >=999")), " | __glibc >=999");
}

TEST(a_name_stays_with_the_first_list_that_has_it)
{
	g_autoptr(Pool) pool = pool_new();

	add_to_pool(pool, "[{'name':'run','version':'0.1','build':'0'}]");
	add_to_pool(pool, two_nights);
	assert_owned_string(describe_choice(pool, STRV("run")), "run-0.1-0 | ");
}

TEST(a_solved_rest_must_fit_the_choice)
{
	g_autoptr(Pool) pool = pool_new();

	const struct {
		const char *records;
		bool fits;
	} cases[] = {
		{ "[{'name':'zlib','version':'1.3','build':'0'}]", true },
		{ "[{'name':'zlib','version':'2.0','build':'0'}]", false },
		{ "[{'name':'run','version':'1.9','build':'0'}]", false },
		{ "[{'name':'x','version':'1','build':'0','constrains':['prof >1']}]", false },
	};

	add_to_pool(pool, two_nights);
	g_autoptr(PoolChoice) choice = choose(pool, STRV("prof"));

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(json_t) json = parse(cases[i].records);
		g_autoptr(GPtrArray) records = package_records_from_json(json);

		assert_int_equal(pool_choice_fits(pool, choice, records), cases[i].fits);
	}
}

TEST(published_records_hold_no_path_or_password)
{
	g_autoptr(Environment) environment = environment_new();
	g_autoptr(json_t) records = parse(
		"[{'name':'b','version':'1','build':'0','url':'file:///my%20own/noarch/b.conda'},"
		" {'name':'a','version':'1','build':'0','depends':[],'timestamp':1,"
		"  'url':'https://me:pw@example.invalid/c/noarch/a.conda'}]");
	g_autoptr(json_t) expected = parse(
		"[{'name':'a','version':'1','build':'0','channel':'https://example.invalid/c/',"
		"  'url':'https://example.invalid/c/noarch/a.conda'},"
		" {'name':'b','version':'1','build':'0'}]");

	g_autoptr(GPtrArray) given = package_records_from_json(records);

	for (guint i = 0; i < given->len; i++)
		assert_true(environment_add_record(environment, given->pdata[i], NULL));
	g_autoptr(GPtrArray) public = environment_public_records(environment);
	g_autoptr(json_t) published = package_records_to_json(public);

	assert_true(json_equal(published, expected));
	assert_string_equal(environment_find(environment, "b")->path, "/my own/noarch/b.conda");
}

TEST(credentials_return_only_to_their_own_channel)
{
	g_autoptr(GPtrArray) bases = strings_new();

	strings_add_all(bases, STRV("https://example.invalid", "https://me:pw@example.invalid/c/"));
	assert_owned_string(url_authorize("https://example.invalid/c/noarch/a", bases),
			    "https://me:pw@example.invalid/c/noarch/a");
	assert_owned_string(url_authorize("https://example.invalid/cc/noarch/a", bases),
			    "https://example.invalid/cc/noarch/a");
}

TEST(condarc_places_named_channels)
{
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);
	g_autofree char *path = path_join(folder, "rc");
	const char *text =
		"channels: [ours, nodefaults]\r\nchannel_alias: https://example.invalid/m/\r\n"
		"custom_channels: {ours: 'https://example.invalid/o'}\r\n";

	assert_true(fs_write_scratch(path, text, strlen(text), 0600, NULL));
	g_setenv("MAMBARC", path, true);
	g_setenv("CONDA_CHANNELS", "first", true);
	g_unsetenv("CONDA_CHANNEL_ALIAS");
	g_unsetenv("MAMBA_CHANNEL_ALIAS");
	g_autoptr(GPtrArray) channels = condarc_channels(NULL);

	assert_string_equal(channels->pdata[0], "first");
	assert_string_equal(channels->pdata[1], "ours");
	assert_false(strings_contain(channels, "nodefaults"));
	assert_owned_string(condarc_channel_url("ours/label/x", NULL),
			    "https://example.invalid/o/ours/label/x");
	assert_owned_string(condarc_channel_url("other", NULL), "https://example.invalid/m/other");
}

static char *value_after_activation(const char *value)
{
	g_autoptr(json_t) spelled = json_pack("{s{ss}}", "env", "V", value);
	g_autoptr(Script) script = script_from_json(spelled, NULL);
	g_autofree char *text = activation_text(
		script, NULL, &(struct script_folders){ .prefix = "/no where" }, NULL, NULL, NULL);
	g_autofree char *program = g_strconcat(text, "printf %s \"$V\"", NULL);

	return tool_output(&(struct tool_call){ STRV("bash", "-c", program), STRV("A=a b", "U") },
			   NULL);
}

TEST(a_scripts_env_expands_variables_and_runs_nothing)
{
	const char *literal = "$(echo x) `echo y` \"q\" 'r' \\n $5 ${ ${A:-$(echo z)} é$";

	assert_owned_string(value_after_activation("$A/${A}x${U}${U:-u}"), "a b/a bxu");
	assert_owned_string(value_after_activation(literal), literal);
}

TEST(a_python_test_runs_once_per_version)
{
	g_autoptr(json_t) tests =
		parse("[{'python':{'imports':['a'],'python_version':['3.10','>=3.12']}},"
		      " {'python':{'imports':['b'],'pip_check':false}}]");
	g_autoptr(GPtrArray) cases = test_cases_parse(tests, NULL);
	const char *expected[] = { "python 3.10.*,pip", "python >=3.12,pip", "python" };

	assert_int_equal(cases->len, G_N_ELEMENTS(expected));
	for (guint i = 0; i < cases->len; i++)
		assert_owned_string(
			strings_join(((struct test_case *)cases->pdata[i])->run_specs, ","),
			expected[i]);
}

TEST(foreign_tests_that_we_cannot_run_are_refused_by_name)
{
	const char *cases[][2] = {
		{ "[{'julia':{}}]", "'julia'" },
		{ "[{'script':{'content':'x','interpreter':'cmd'}}]", "'cmd'" },
		{ "[{'script':{'content':'x','env':{'A;B':'x'}}}]", "'A;B'" },
		{ "{}", "not a list" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(json_t) tests = parse(cases[i][0]);
		GError *error = NULL;

		assert_null(test_cases_parse(tests, &error));
		assert_error_says(error, cases[i][1]);
	}
}

static json_t *compiler_identity(void)
{
	g_autoptr(TextMap) identity = system_compiler_identity(NULL);

	return json_from_text_map(identity);
}

TEST(a_compiler_behind_a_wrapper_is_part_of_the_identity)
{
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);
	g_autofree char *compiler = path_join(folder, "cc");
	g_autofree char *path = g_strconcat(g_getenv("PATH"), ":", folder, NULL);

	g_setenv("PATH", path, true);
	assert_true(fs_write_scratch(compiler, "one", 3, 0755, NULL));
	g_autoptr(json_t) before = compiler_identity();
	g_autoptr(json_t) again = compiler_identity();

	assert_true(fs_write_scratch(compiler, "two", 3, 0755, NULL));
	g_autoptr(json_t) after = compiler_identity();

	assert_true(json_equal(before, again));
	assert_false(json_equal(before, after));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_pool_prefers_the_newest_and_backs_off_for_a_tie),
		cmocka_unit_test(a_name_stays_with_the_first_list_that_has_it),
		cmocka_unit_test(a_solved_rest_must_fit_the_choice),
		cmocka_unit_test(published_records_hold_no_path_or_password),
		cmocka_unit_test(credentials_return_only_to_their_own_channel),
		cmocka_unit_test(condarc_places_named_channels),
		cmocka_unit_test(a_scripts_env_expands_variables_and_runs_nothing),
		cmocka_unit_test(a_python_test_runs_once_per_version),
		cmocka_unit_test(foreign_tests_that_we_cannot_run_are_refused_by_name),
		cmocka_unit_test(a_compiler_behind_a_wrapper_is_part_of_the_identity),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
