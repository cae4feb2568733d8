#include "channel/faults.h"

#include "base/confined.h"
#include "base/str.h"
#include "channel/test_results.h"

static void fault_free(void *data)
{
	struct fault *fault = data;

	g_free(fault->message);
	g_free(fault->log);
	g_free(fault);
}

GPtrArray *faults_new(void)
{
	return g_ptr_array_new_with_free_func(fault_free);
}

void faults_add(GPtrArray *faults, const char *message, const char *log)
{
	struct fault fault = { g_strdup(message), g_strdup(log) };

	g_ptr_array_add(faults, g_memdup2(&fault, sizeof fault));
}

/* The log will be published, so neither a set.json nor a link may lead to any other file. */
static char *find_log(const char *folder, const char *name)
{
	g_autofree char *path = name && g_str_has_prefix(name, "logs/")
					? confined_resolve(folder, name, NULL)
					: NULL;

	return path && fs_is_file(path) ? g_steal_pointer(&path) : NULL;
}

static char *find_test_log(const char *folder, const char *stem)
{
	g_autofree char *name = g_strdup_printf("logs/%s.test.log", stem);

	return find_log(folder, name);
}

static char *describe_step(const json_t *step, const char *id, bool in_tests)
{
	const char *error = json_get_text(step, "error")
				    ?: in_tests ? "its tests failed"
						: "it failed";
	const char *rerun = json_get_text(step, "rerun");
	GString *text = g_string_new(NULL);

	if (!g_str_has_prefix(error, "step "))
		g_string_append_printf(text, "step %s: ", id);
	g_string_append(text, error);
	if (rerun)
		g_string_append_printf(text, "\nhint: to run this step again alone: %s", rerun);
	return g_string_free(text, false);
}

/* A step whose package failed a later `pkgtool test` keeps the status that its build gave it. */
static void add_failed_steps(GPtrArray *faults, const struct set *part, const char *folder)
{
	for (size_t i = 0; i < json_array_size(part->steps); i++) {
		const json_t *step = json_array_get(part->steps, i);
		const char *id = json_get_text(step, "id") ?: "?";
		bool in_tests = str_equal(json_get_text(step, "tests"), "failed");

		if (!in_tests && !str_equal(json_get_text(step, "status"), "failed"))
			continue;
		g_autofree char *message = describe_step(step, id, in_tests);
		g_autofree char *log = (in_tests ? find_test_log(folder, id) : NULL)
					       ?: find_log(folder, json_get_text(step, "log"));

		faults_add(faults, message, log);
	}
}

/* Another builder's packages have results, but no steps. */
static void add_failed_packages(GPtrArray *faults, const struct set *part, const char *folder)
{
	g_autoptr(GPtrArray) paths = test_results_failed(part);

	for (const char *const *path = strings_vector(paths); *path; path++) {
		g_autofree char *stem = package_record_stem(set_find(part, *path)->record);
		g_autofree char *log = find_test_log(folder, stem);
		g_autofree char *message = g_strdup_printf("the tests of %s failed", *path);

		faults_add(faults, message, log);
	}
}

/* That of the step which was running when the build was cut short. */
static char *find_newest_log(const char *folder, const GPtrArray *names)
{
	char *newest = NULL;
	int64_t newest_time = G_MININT64;

	for (guint i = 0; i < names->len; i++) {
		g_autofree char *name = path_join("logs", names->pdata[i]);
		g_autofree char *log = find_log(folder, name);
		struct stat info;

		if (log && stat(log, &info) == 0 && fs_nanoseconds(info.st_mtim) > newest_time) {
			newest_time = fs_nanoseconds(info.st_mtim);
			str_replace(&newest, g_steal_pointer(&log));
		}
	}
	return newest;
}

static void add_unfinished(GPtrArray *faults, const char *folder)
{
	g_autofree char *logs = path_join(folder, "logs");
	g_autoptr(GPtrArray) names = fs_list(logs, NULL);

	if (!names && fs_exists(folder))
		return;
	g_autofree char *log = names ? find_newest_log(folder, names) : NULL;
	g_autofree char *message = names ? g_strdup_printf("the build in %s did not finish", folder)
					 : g_strdup_printf("%s does not exist", folder);

	faults_add(faults, message, log);
}

static void add_to_outline(struct set *outline, const struct set *part)
{
	if (!outline->series)
		outline->series = g_strdup(part->series);
	sorted_strings_add_all(outline->platforms, part->platforms);
	sorted_strings_add_all(outline->platforms, part->awaited);
}

void faults_find(GPtrArray *faults, const char *const *paths, struct set *outline)
{
	for (; *paths; paths++) {
		g_autoptr(Set) part = set_read(*paths, NULL) ?: test_results_read_loose(*paths);

		if (!part) {
			add_unfinished(faults, *paths);
			continue;
		}
		if (json_array_size(part->steps))
			add_failed_steps(faults, part, *paths);
		else
			add_failed_packages(faults, part, *paths);
		if (outline)
			add_to_outline(outline, part);
	}
}
