#include "steps/later_tests.h"

#include "base/cancel.h"
#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"
#include "channel/test_results.h"
#include "run/sandbox/sandbox.h"
#include "steps/test_setup.h"
#include "steps/test_subjects.h"
#include "steps/tests/suite.h"
#include "steps/ties.h"
#include "steps/workspace.h"

struct session {
	const struct build_options *options;
	struct test_subjects *subjects;
	struct solver *solver;
	const char *scratch;
};

/* One package's turn. */
struct trial {
	const struct session *session;
	const struct test_subject *subject;
	const struct test_setup *setup;
	const char *platform; /* of its environments */
	struct test_report *report;
};

static bool is_below(const char *path, const char *platform)
{
	return path_within(path, platform) || path_within(path, "noarch");
}

/* A noarch package is tested on any machine, unless it needs siblings that are not noarch. */
static const char *platform_of(const struct test_subject *subject, const struct test_setup *setup,
			       const char *machine)
{
	const char *subdir = subject->package->record->subdir ?: "noarch";

	if (!str_equal(subdir, "noarch"))
		return subdir;
	for (const char *const *path = strings_vector(setup->siblings); *path; path++)
		if (setup->platform && path_within(*path, setup->platform))
			return setup->platform;
	return machine;
}

/* The output directory or channel that the file lies in, or NULL. */
static char *channel_around(const char *path, const char *platform)
{
	g_autofree char *subdir = g_path_get_dirname(path);
	g_autofree char *index = path_join(subdir, "repodata.json");
	g_autofree char *name = g_path_get_basename(subdir);
	bool is_subdir = g_strv_contains(STRV(platform, "noarch"), name);

	return is_subdir && fs_is_file(index) ? g_path_get_dirname(subdir) : NULL;
}

static void add_local(GPtrArray *locals, struct env_package *package)
{
	if (!env_packages_find(locals, package->record))
		g_ptr_array_add(locals, package);
}

/* Where the build did not say which siblings the tests had, any may serve. */
static bool is_offered(const struct trial *trial, const struct test_folder *folder,
		       const struct set_package *member)
{
	const GPtrArray *siblings = trial->setup->siblings;

	if (!is_below(member->path, trial->platform))
		return false;
	if (siblings)
		return member->is_tie || strings_contain(siblings, member->path);
	return !trial->subject->is_named || !folder->lock;
}

/* A package that was named hides the set's of the same name. */
static bool add_siblings(const struct trial *trial, GPtrArray *locals, GError **error)
{
	struct test_subjects *subjects = trial->session->subjects;
	g_autoptr(GPtrArray) named = g_ptr_array_copy(locals, NULL, NULL);

	for (guint i = 0; i < subjects->folders->len; i++) {
		const struct test_folder *folder = subjects->folders->pdata[i];

		for (guint j = 0; j < folder->set->packages->len; j++) {
			const struct set_package *member = folder->set->packages->pdata[j];

			if (!is_offered(trial, folder, member) ||
			    env_packages_have_name(named, member->record->name))
				continue;
			struct env_package *package = test_subjects_read(subjects, member, error);

			if (!package)
				return false;
			add_local(locals, package);
		}
	}
	return true;
}

/* A channel's package of the same name would stand in, and the result would not be this set's. */
static bool check_siblings(const struct trial *trial, const GPtrArray *locals, GError **error)
{
	for (const char *const *path = strings_vector(trial->setup->siblings); *path; path++) {
		g_autofree char *file = g_path_get_basename(*path);
		g_autoptr(PackageId) id = package_id_from_file_name(file);

		if (!id || !is_below(*path, trial->platform) ||
		    env_packages_have_name(locals, id->name))
			continue;
		fail(error, ERR_NOT_FOUND, "its tests need %s of the same build, which is not here",
		     id->name);
		return fail_hint(error, "name the output directory that has it with --beside");
	}
	return true;
}

/* An emulated test's requirements.build are this machine's. */
static bool add_native_tools(const struct trial *trial, GPtrArray *locals, GError **error)
{
	struct test_subjects *subjects = trial->session->subjects;
	const char *machine = trial->session->options->machine;

	for (const char *const *path = strings_vector(trial->setup->siblings); *path; path++) {
		const struct set_package *member = NULL;

		if (is_below(*path, trial->platform) || !path_within(*path, machine))
			continue;
		for (guint i = 0; !member && i < subjects->folders->len; i++)
			member = set_find(((struct test_folder *)subjects->folders->pdata[i])->set,
					  *path);
		struct env_package *package =
			member ? test_subjects_read(subjects, member, error) : NULL;

		if (package)
			g_ptr_array_add(locals, package);
		else if (member)
			return false;
	}
	return true;
}

/* The borrowed packages that come before any channel's. */
static GPtrArray *find_locals(const struct trial *trial, GError **error)
{
	const GArray *all = trial->session->subjects->all;
	g_autoptr(GPtrArray) locals = g_ptr_array_new();

	for (guint i = 0; i < all->len; i++) {
		const struct test_subject *other = &g_array_index(all, struct test_subject, i);

		if (other->is_named &&
		    is_below(other->package->record->subdir ?: "noarch", trial->platform))
			add_local(locals, other->package);
	}
	if (!add_siblings(trial, locals, error) ||
	    (!trial->subject->is_named && !check_siblings(trial, locals, error)) ||
	    !add_native_tools(trial, locals, error))
		return NULL;
	return g_steal_pointer(&locals);
}

static struct test_suite *prepare_suite(const struct trial *trial, GPtrArray *locals,
					GError **error)
{
	const struct env_package *package = trial->subject->package;
	g_autofree char *channel = channel_around(package->path, trial->platform);
	g_autoptr(GPtrArray) ties = ties_write_for(package->record, trial->session->scratch, error);

	if (!ties)
		return NULL;
	for (guint i = 0; i < ties->len; i++)
		add_local(locals, ties->pdata[i]);
	return test_suite_prepare(trial->session->solver, package, NULL,
				  &(struct package_sources){ .locals = locals,
							     .first_folder = channel,
							     .platform = trial->platform },
				  error);
}

static void warn_of_gaps(const struct trial *trial, const struct test_suite *suite)
{
	g_autoptr(TextMap) given = text_map_of_assignments(trial->session->options->env);

	for (const char *const *text = strings_vector(test_suite_omissions(suite)); *text; text++)
		report_warning("%s", *text);
	for (const char *const *name = strings_vector(trial->setup->withheld); *name; name++)
		if (!text_map_get(given, *name))
			report_warning("the tests of %s lack the credential in %s of [env]\n"
				       "hint: if they need it, give it with --env",
				       trial->report->record->name, *name);
}

/* A set's logs are named as its build names them, so that the next build removes them. */
static char *output_path(const struct trial *trial, const char *area, const char *suffix)
{
	const struct test_subject *subject = trial->subject;
	const char *id = subject->is_named ? NULL : json_get_text(subject->step, "id");
	g_autofree char *stem = package_record_stem(subject->package->record);
	g_autofree char *folder = path_resolve(
		subject->is_named ? trial->session->options->output_dir : subject->folder->path);

	return g_strconcat(folder, "/", area, "/", id && path_is_contained(id) ? id : stem, suffix,
			   NULL);
}

/* The last run may have got further, or needed more tries, and its logs would be published too. */
static void remove_last_logs(const struct test_subject *subject)
{
	const json_t *runs = subject->is_named ? NULL : json_object_get(subject->step, "test_runs");

	for (size_t i = 0; i < json_array_size(runs); i++) {
		const char *name =
			path_within(json_get_text(json_array_get(runs, i), "log") ?: "", "logs");
		g_autofree char *path = path_join(subject->folder->path, "logs", name);

		if (!str_empty(name) && !strchr(name, '/') && fs_is_file(path))
			fs_remove(path, NULL);
	}
}

static bool run_suite(const struct trial *trial, struct test_suite *suite, GError **error)
{
	const struct build_options *given = trial->session->options;
	g_autofree char *stem = package_record_stem(trial->report->record);
	g_autofree char *folder = path_join(trial->session->scratch, stem);
	g_autofree char *log = output_path(trial, "logs", ".test.log");
	g_autofree char *metrics = output_path(trial, "metrics", ".test");
	struct test_options options = {
		.machine = build_options_test_machine(given),
		.folder = folder,
		.keep_folders = given->keep_build,
		.log_path = log,
		.metrics_folder = given->run.stages || !trial->subject->is_named ? metrics : NULL,
		.settings = run_settings_with_limits(given->run, trial->setup->memory_limit,
						     trial->setup->timeout_s),
		.project_env = trial->setup->env,
		.extra_env = given->env,
		.retries = trial->setup->retries,
	};

	remove_last_logs(trial->subject);
	return test_suite_run(suite, &options, trial->report->runs, error);
}

static bool check_contents(const struct trial *trial, GError **error)
{
	const struct test_setup *setup = trial->setup;

	if (!setup->content_faults || !setup->content_faults->len)
		return true;
	g_autofree char *faults = strings_join(setup->content_faults, "\n  ");

	trial->report->lacks_contents = true;
	return fail(error, ERR_FAILED, "its package_contents test failed:\n  %s", faults);
}

/* As in a build, a package fails also if its tests' environment cannot be made. */
static enum test_outcome try_package(const struct trial *trial, GError **error)
{
	g_autofree char *stem = package_record_stem(trial->report->record);
	g_autoptr(Task) task = task_begin("%s", stem);
	g_autoptr(GPtrArray) locals = find_locals(trial, error);

	task_phase(task, "solving", 0);
	g_autoptr(TestSuite) suite =
		locals && check_contents(trial, error) ? prepare_suite(trial, locals, error) : NULL;

	if (!suite) {
		fail_context(error, "%s", stem);
		return locals ? TESTS_FAILED : TESTS_NOT_RUN;
	}
	warn_of_gaps(trial, suite);
	task_phase(task, "testing", 0);
	if (!run_suite(trial, suite, error))
		return TESTS_FAILED;
	if (test_suite_was_flaky(suite))
		return TESTS_FLAKY;
	return json_array_size(trial->report->runs) || trial->setup->content_faults ? TESTS_PASSED
										    : TESTS_NONE;
}

static void update_step(const struct test_subject *subject, const struct test_report *report)
{
	g_autofree char *message = report->error ? redact_message(report->error->message) : NULL;

	json_set_text(subject->step, "tests", test_outcome_name(report->outcome));
	json_object_set_new(subject->step, "test_runs",
			    test_runs_within(report->runs, subject->folder->path));
	json_object_del(subject->step, "error");
	json_set_text(subject->step, "error", message);
}

/* At once, so that a run which is cut short keeps what it found. */
static bool record(const struct test_subject *subject, const struct test_report *report,
		   GError **error)
{
	if (!subject->member || report->outcome == TESTS_NOT_RUN)
		return true;
	test_results_record(subject->folder->set, subject->member, report->outcome);
	if (subject->step && report->outcome != TESTS_NONE)
		update_step(subject, report);
	return test_folder_save(subject->folder, error) ||
	       fail_context(error, "cannot record the result of %s", subject->member->path);
}

static bool test_subject(const struct session *session, const struct test_subject *subject,
			 struct test_report *report, GError **error)
{
	g_auto(TestSetup) setup = test_setup_read(json_object_get(subject->step, "test_setup"));
	const char *machine = session->options->machine;
	struct trial trial = { session, subject, &setup, platform_of(subject, &setup, machine),
			       report };
	const struct test_machine here = build_options_test_machine(session->options);
	g_autofree char *obstacle = test_machine_obstacle(&here, trial.platform);
	g_autoptr(GPtrArray) emulator =
		obstacle ? strings_new() : test_machine_emulator(&here, trial.platform, error);

	if (!emulator)
		return false;
	if (!obstacle)
		report->outcome = try_package(&trial, &report->error);
	else if (subject->is_named)
		fail(&report->error, ERR_INVALID, "%s cannot be tested on %s: %s", report->path,
		     machine, obstacle);
	else if (subject->member->tests == TESTS_NONE)
		report->outcome = TESTS_NONE;
	else
		report_warning("the tests of %s were not run: %s", subject->member->path, obstacle);
	if (error_is(report->error, ERR_CANCELLED))
		return fail_with(error, &report->error);
	if (report->error)
		report_error("%s", report->error->message);
	return record(subject, report, error);
}

static void report_free(void *data)
{
	struct test_report *report = data;

	g_free(report->path);
	package_record_unref(report->record);
	json_decref(report->runs);
	g_clear_error(&report->error);
	g_free(report);
}

static GPtrArray *test_all(const struct session *session, GError **error)
{
	g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func(report_free);

	for (guint i = 0; i < session->subjects->all->len; i++) {
		const struct test_subject *subject =
			&g_array_index(session->subjects->all, struct test_subject, i);
		struct test_report *report = g_new(struct test_report, 1);

		*report = (struct test_report){ g_strdup(subject->package->path),
						package_record_ref(subject->package->record),
						TESTS_NOT_RUN,
						!subject->is_named && subject->member->is_optional,
						json_array() };
		g_ptr_array_add(reports, report);
		if (!test_subject(session, subject, report, error))
			return NULL;
	}
	return g_steal_pointer(&reports);
}

GPtrArray *later_tests_run(const struct later_tests *request, GError **error)
{
	const struct build_options *options = request->options;

	if (options->run.sandbox && !sandbox_check(error))
		return NULL;
	g_autoptr(TestSubjects) subjects =
		test_subjects_open(request->paths, request->beside, options->machine, error);
	g_autoptr(TempDir) scratch = subjects ? temp_dir_new(NULL, error) : NULL;

	if (!scratch)
		return NULL;
	g_autofree char *root = workspace_root(NULL);
	g_autoptr(Solver) solver = solver_new(&(struct solver_options){
		options->channels, options->machine, options->refresh, options->run,
		options->any_channel, workspace_prepare_root(root, NULL) ? root : NULL });
	GPtrArray *reports =
		test_all(&(struct session){ options, subjects, solver, scratch }, error);

	if (options->keep_build) {
		report_info("the test environments are kept in %s", scratch);
		g_free(g_steal_pointer(&scratch));
	}
	return reports;
}

int test_reports_exit_code(const GPtrArray *reports)
{
	int code = EXIT_DONE;
	bool optional_failed = false;

	for (guint i = 0; i < reports->len; i++) {
		const struct test_report *report = reports->pdata[i];

		if (report->error && report->is_optional)
			optional_failed = true;
		else if (report->error)
			code = MAX(code, error_exit_code(report->error));
	}
	return code == EXIT_DONE && optional_failed ? EXIT_INCOMPLETE : code;
}
