#include "steps/tests/suite.h"

#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/package.h"
#include "env/launch.h"
#include "env/variables.h"
#include "run/metrics/recorder.h"
#include "steps/tests/emulation.h"
#include "steps/tests/programs.h"

#define TESTS_FILE "tests/tests.yaml"
#define VARIANT_FILE "hash_input.json"

struct test_suite {
	struct solver *solver;
	struct package_record *record;
	json_t *variant;      /* may be NULL */
	GPtrArray *cases;     /* solved, with a downstream test's in its place */
	GPtrArray *omissions; /* string list */
	bool was_flaky;
	char *platform, *channel_sources; /* of its sources; either may be NULL */
	struct emulation *emulation;      /* NULL unless it runs as another platform */
};

void test_suite_free(struct test_suite *suite)
{
	if (!suite)
		return;
	package_record_unref(suite->record);
	json_decref(suite->variant);
	g_ptr_array_unref(suite->cases);
	g_ptr_array_unref(suite->omissions);
	g_free(suite->platform);
	g_free(suite->channel_sources);
	emulation_free(suite->emulation);
	g_free(suite);
}

const GPtrArray *test_suite_omissions(const struct test_suite *suite)
{
	return suite->omissions;
}

/* `path` is a package or its folder. `*variant` gets a new reference, or NULL. */
static GPtrArray *read_cases(const char *path, json_t **variant, GError **error)
{
	g_autoptr(PackageInfo) info =
		package_info_read(path, STRV(TESTS_FILE, VARIANT_FILE), error);

	if (!info)
		return NULL;
	const char *text = package_info_text(info, TESTS_FILE, NULL);

	*variant = package_info_json(info, VARIANT_FILE, NULL);
	if (text)
		return test_cases_read(text, error);
	g_autoptr(json_t) tests = test_programs_read(path, error);

	return tests ? test_cases_parse(tests, error) : NULL;
}

/* The package, then those of `locals` that do not bear its name. */
static GPtrArray *locals_with(const struct env_package *package, const GPtrArray *locals)
{
	GPtrArray *all = g_ptr_array_new();

	g_ptr_array_add(all, (void *)package);
	for (guint i = 0; locals && i < locals->len; i++) {
		struct env_package *local = locals->pdata[i];

		if (!str_equal(local->record->name, package->record->name))
			g_ptr_array_add(all, local);
	}
	return all;
}

static bool solve_case(const struct test_suite *suite, struct test_case *test,
		       const struct package_sources *sources, GError **error)
{
	struct package_sources native = *sources;

	native.platform = NULL;
	/* The name is enough: the package hides all others that have it. */
	g_ptr_array_insert(test->run_specs, 0, g_strdup(suite->record->name));
	test->run = solver_solve(suite->solver, test->run_specs, sources, error);
	test->build =
		test->run ? solver_solve(suite->solver, test->build_specs, &native, error) : NULL;
	return test->build || fail_context(error, "environment of %s", test->label);
}

/* The suite takes the case. */
static void adopt(struct test_suite *suite, struct test_case *test,
		  const struct package_record *owner, json_t *variant)
{
	test->owner = package_record_ref(owner);
	test->variant = json_incref(variant);
	g_ptr_array_add(suite->cases, test);
}

static bool omit(struct test_suite *suite, const struct test_case *test, const GError *cause)
{
	strings_addf(suite->omissions, "%s of %s (%s) was not run: %s", test->label,
		     suite->record->name, (char *)test->run_specs->pdata[test->run_specs->len - 1],
		     cause->message);
	return true;
}

/* Makes a test of the downstream package `owner` one that runs beside ours. */
static void move_upstream(struct test_case *test, const struct test_case *downstream,
			  const struct package_record *owner, const struct package_sources *sources)
{
	str_replace(&test->label,
		    g_strdup_printf("%s (%s's %s)", downstream->label, owner->name, test->label));
	strings_addf(test->run_specs, "%s ==%s %s", owner->name, owner->version, owner->build);
	/* A package from a channel does not get to choose among our variables. */
	if (env_packages_find(sources->locals, owner))
		return;
	g_ptr_array_set_size(test->script->secrets, 0);
	g_ptr_array_set_size(test->script->passed, 0);
}

/* `downstream` is solved. The downstream package's own downstream tests are not followed. */
static bool add_tests_of(struct test_suite *suite, const struct test_case *downstream,
			 const char *name, const struct package_sources *sources, GError **error)
{
	const struct env_package *member = environment_find(downstream->run, name);
	g_autoptr(GError) failure = NULL;
	g_autoptr(json_t) variant = NULL;
	g_autofree char *path = member ? solver_fetch_one(suite->solver, member, error) : NULL;

	if (!member)
		return fail(error, ERR_INVALID, "%s: %s is no package", downstream->label, name);
	if (!path)
		return fail_context(error, "%s", downstream->label);
	g_autoptr(GPtrArray) cases = read_cases(path, &variant, &failure);
	guint before = suite->cases->len;

	while (cases && cases->len) {
		if (((struct test_case *)cases->pdata[0])->is_downstream) {
			g_ptr_array_remove_index(cases, 0);
			continue;
		}
		struct test_case *test = g_ptr_array_steal_index(cases, 0);

		adopt(suite, test, member->record, variant);
		move_upstream(test, downstream, member->record, sources);
		if (!solve_case(suite, test, sources, error))
			return false;
	}
	if (cases && suite->cases->len == before)
		fail(&failure, ERR_NOT_FOUND, "it has no tests");
	return !failure || omit(suite, downstream, failure);
}

/* A new version often excludes what was built against the old one, which is no fault of its own. */
static bool add_downstream(struct test_suite *suite, struct test_case *test,
			   const struct package_sources *sources, GError **error)
{
	g_autofree char *name = match_spec_name(test->run_specs->pdata[0]);
	g_autoptr(GError) failure = NULL;

	g_ptr_array_insert(test->run_specs, 0, g_strdup(suite->record->name));
	test->run = solver_solve(suite->solver, test->run_specs, sources, &failure);
	if (test->run)
		return add_tests_of(suite, test, name, sources, error);
	if (error_is(failure, ERR_FAILED))
		return omit(suite, test, failure);
	fail_context(&failure, "environment of %s", test->label);
	return fail_with(error, &failure);
}

/* Empties `cases`. */
static bool add_all(struct test_suite *suite, GPtrArray *cases,
		    const struct package_sources *sources, GError **error)
{
	bool ok = true;

	while (ok && cases->len) {
		struct test_case *test = cases->pdata[0];

		if (test->is_downstream) {
			ok = add_downstream(suite, test, sources, error);
			g_ptr_array_remove_index(cases, 0);
		} else {
			adopt(suite, g_ptr_array_steal_index(cases, 0), suite->record,
			      suite->variant);
			ok = solve_case(suite, test, sources, error);
		}
	}
	return ok;
}

struct test_suite *test_suite_prepare(struct solver *solver, const struct env_package *package,
				      const struct written_tests *written,
				      const struct package_sources *sources, GError **error)
{
	g_autoptr(TestSuite) suite = g_new(struct test_suite, 1);
	g_autoptr(GPtrArray) locals = locals_with(package, sources->locals);
	struct package_sources all = *sources;

	*suite = (struct test_suite){ solver, package_record_ref(package->record),
				      written ? json_incref(written->variant) : NULL,
				      test_cases_new(), strings_new() };
	g_autoptr(GPtrArray) cases = written ? test_cases_read(written->yaml, error)
					     : read_cases(package->path, &suite->variant, error);

	if (!cases)
		return or_null(fail_context(error, "%s", package->path));
	all.locals = locals;
	if (!all.channel_sources)
		all.channel_sources = json_get_text(suite->variant, "channel_sources");
	suite->platform = g_strdup(all.platform);
	suite->channel_sources = g_strdup(all.channel_sources);
	return add_all(suite, cases, &all, error) ? g_steal_pointer(&suite) : NULL;
}

static json_t *describe_environment(const struct environment *environment,
				    const struct text_map *contents)
{
	g_autoptr(GPtrArray) public = environment_public_records(environment);
	g_autoptr(json_t) shared = package_records_to_json(public);
	json_t *records = json_deep_copy(shared);

	for (size_t i = 0; i < json_array_size(records); i++) {
		json_t *record = json_array_get(records, i);
		const char *content = text_map_get(contents, json_get_text(record, "sha256"));

		if (!content)
			continue;
		json_set_text(record, "sha256", content);
		json_object_del(record, "md5");
		json_object_del(record, "size");
	}
	return records;
}

static json_t *describe_programs(const struct test_case *test)
{
	g_autoptr(TextMap) passed = script_passed_values(test->script);
	g_autoptr(TextMap) secrets = script_secret_outlines(test->script);

	return json_pack("[oboo]", json_from_text_map(test->programs), test->recipe_in_parent,
			 json_from_text_map(passed), json_from_text_map(secrets));
}

char *test_suite_digest(const struct test_suite *suite, const struct text_map *contents)
{
	g_autoptr(json_t) all = json_array();

	for (guint i = 0; i < suite->cases->len; i++) {
		const struct test_case *test = suite->cases->pdata[i];

		json_array_append_new(all, json_pack("[oO?ooo]", json_text(test->label),
						     test->variant, script_to_json(test->script),
						     describe_environment(test->run, contents),
						     describe_environment(test->build, contents)));
		if (test->programs)
			json_array_append_new(all, describe_programs(test));
	}
	return json_sha256(all);
}

static bool place_programs(const struct test_suite *suite, const struct test_case *test,
			   const struct script_folders *folders, struct text_map *variables,
			   GError **error)
{
	const struct env_package *owner = environment_find(test->run, test->owner->name);

	if (!owner)
		return fail(error, ERR_FAILED, "its environment lacks %s", test->owner->name);
	g_autofree char *path = solver_fetch_one(suite->solver, owner, error);

	return path && test_programs_place(test, path, folders, variables, error);
}

static struct launch *set_up(const struct test_suite *suite, const struct test_case *test,
			     const struct test_options *options, const char *folder, GError **error)
{
	g_autofree char *work = path_join(folder, "work");
	g_autofree char *prefix = path_join(folder, "run_env");
	g_autofree char *build_prefix = path_join(folder, "build_env");
	const struct foreign_programs *foreign =
		suite->emulation ? emulation_programs(suite->emulation) : NULL;
	const struct installation both[] = { { "test", test->run, prefix,
					       .runs_pip = strings_contain(test->run_specs, "pip"),
					       .platform = suite->platform, .foreign = foreign },
					     { "test's build", test->build, build_prefix } };
	const struct launch_options launch = {
		.place.folders = { folder, work, prefix,
				   test->build_specs->len ? build_prefix : NULL },
		.place.cpu_count = options->cpu_count,
		.project_env = options->project_env,
		.extra_env = options->extra_env,
		.is_test = true,
		.offline = options->settings.sandbox,
	};
	const struct package_record *record = test->owner;
	g_autoptr(TextMap) variant = json_to_text_map(test->variant);
	const struct script_subject subject = {
		.name = record->name,
		.version = record->version,
		.build_string = record->build,
		.subdir = record->subdir,
		.build_number = record->build_number,
		.host_platform = suite->platform ?: options->machine.platform,
		.build_platform = options->machine.platform,
		.variant = variant,
		.script = test->script
	};

	if (!fs_remove(folder, error) || !fs_make_dirs(work, error) ||
	    !solver_install_all(suite->solver, both, G_N_ELEMENTS(both), error))
		return NULL;
	g_autoptr(TextMap) variables = variables_of_test(&subject, &launch.place);

	if (suite->emulation)
		emulation_set_variables(suite->emulation, variables);
	g_autofree char *text = script_filled_in(test->script, variables);
	struct script script = *test->script;

	if (test->programs && !place_programs(suite, test, &launch.place.folders, variables, error))
		return NULL;
	script.text = text;
	g_autoptr(Launch) ready = launch_script(&script, variables, &launch, error);

	/* A test whose patterns matched no file has no folder in the package. */
	if (ready && path_within(ready->folder, prefix) && !fs_make_dirs(ready->folder, error))
		return NULL;
	return g_steal_pointer(&ready);
}

static bool judge(const struct test_suite *suite, const struct test_case *test,
		  const struct run_result *result, json_t *results, GError **error)
{
	g_autofree char *subject = g_strdup_printf("%s of %s", test->label, suite->record->name);
	bool passed = run_check(result, subject, error);

	if (results) {
		json_t *entry = run_result_json(result);

		json_set_text(entry, "test", test->label);
		json_set_text(entry, "log", result->log_path);
		json_object_set_new(entry, "passed", json_boolean(passed));
		json_array_append_new(results, entry);
	}
	return passed;
}

/* One try of one test. */
struct attempt {
	guint index;
	int retry; /* 0 at first */
	const char *folder;
	bool has_run; /* the test itself, and not only what sets it up */
};

/* "demo.test.log" gives "demo.test-2.retry-1.log" for the second try of the second test. */
static char *attempt_path(const char *path, const struct attempt *attempt, bool has_extension)
{
	if (!path)
		return NULL;
	const char *dot = has_extension ? strrchr(path, '.') : NULL;
	const char *end = dot && !strchr(dot, '/') ? dot : path + strlen(path);
	GString *text = g_string_new_len(path, end - path);

	if (attempt->index)
		g_string_append_printf(text, "-%u", attempt->index + 1);
	if (attempt->retry)
		g_string_append_printf(text, ".retry-%d", attempt->retry);
	return g_string_free(g_string_append(text, end), false);
}

static bool run_case(const struct test_suite *suite, struct attempt *attempt,
		     const struct test_options *options, json_t *results, GError **error)
{
	const struct test_case *test = suite->cases->pdata[attempt->index];
	g_autoptr(Launch) launch = set_up(suite, test, options, attempt->folder, error);

	if (!launch)
		return fail_context(error, "%s", test->label);
	if (suite->emulation)
		foreign_programs_show(emulation_programs(suite->emulation), launch->view);
	view_add_all(launch->view, options->hidden, VIEW_HIDDEN);
	g_autofree char *log_path = attempt_path(options->log_path, attempt, true);
	g_autofree char *metrics_folder = attempt_path(options->metrics_folder, attempt, false);
	const struct run_request request = {
		.argv = strings_vector(launch->argv),
		.env = strings_vector(launch->env),
		.folder = launch->folder,
		.settings = options->settings,
		.view = launch->view,
		.log_path = log_path,
		.secrets = strings_vector(launch->secrets),
		.scratch_parent = attempt->folder,
		.fault_path = launch->fault_path,
	};
	g_autoptr(RunResult) result = supervise_measured(
		&request, &(struct metrics_request){ .folder = metrics_folder }, error);

	attempt->has_run = result != NULL;
	return result && judge(suite, test, result, results, error);
}

static bool may_try_again(const struct attempt *attempt, const struct test_options *options,
			  const GError *failure)
{
	return attempt->has_run && attempt->retry < options->retries &&
	       !error_is(failure, ERR_CANCELLED);
}

/* Each try has a fresh environment. */
static bool try_case(struct test_suite *suite, guint index, const struct test_options *options,
		     json_t *results, GError **error)
{
	const struct test_case *test = suite->cases->pdata[index];
	g_autofree char *folder = g_strdup_printf("%s/test_%u", options->folder, index + 1);

	for (int retry = 0;; retry++) {
		struct attempt attempt = { index, retry, folder };
		g_autoptr(GError) failure = NULL;
		bool passed = run_case(suite, &attempt, options, results, &failure);

		if (!options->keep_folders) {
			solver_keep_environments(suite->solver, folder);
			fs_remove(folder, NULL);
		}
		if (passed && retry) {
			suite->was_flaky = true;
			report_warning("%s of %s is flaky: it passed only at try %d", test->label,
				       suite->record->name, retry + 1);
		}
		if (passed || !may_try_again(&attempt, options, failure))
			return passed || fail_with(error, &failure);
		report_info("%s of %s failed, and is tried again", test->label,
			    suite->record->name);
	}
}

static bool prepare_emulation(struct test_suite *suite, const struct test_options *options,
			      GError **error)
{
	const struct package_sources sources = { .channel_sources = suite->channel_sources,
						 .platform = suite->platform };

	if (!suite->cases->len || !suite->platform ||
	    str_equal(suite->platform, options->machine.platform))
		return true;
	suite->emulation = emulation_new(&options->machine, suite->solver, &sources,
					 options->extra_env, error);
	return suite->emulation != NULL;
}

bool test_suite_run(struct test_suite *suite, const struct test_options *options, json_t *results,
		    GError **error)
{
	if (!prepare_emulation(suite, options, error))
		return false;
	for (guint i = 0; i < suite->cases->len; i++)
		if (!try_case(suite, i, options, results, error))
			return false;
	return true;
}

bool test_suite_was_flaky(const struct test_suite *suite)
{
	return suite->was_flaky;
}

json_t *test_runs_within(const json_t *results, const char *folder)
{
	json_t *copy = json_deep_copy(results), *result;
	size_t i;

	json_array_foreach(copy, i, result) {
		const char *log = json_get_text(json_array_get(results, i), "log");

		json_object_del(result, "log");
		json_set_text(result, "log", log ? path_within(log, folder) : NULL);
	}
	return copy;
}
