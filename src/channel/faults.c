#include "channel/faults.h"

#include "base/confined.h"
#include "base/str.h"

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
	g_autofree char *name = g_strdup_printf("logs/%s.test.log", stem ?: "");

	return find_log(folder, name);
}

static void add_failed_steps(GPtrArray *faults, const struct set *part, const char *folder)
{
	for (size_t i = 0; i < json_array_size(part->steps); i++) {
		const json_t *step = json_array_get(part->steps, i);
		const char *id = json_get_text(step, "id");

		if (!str_equal(json_get_text(step, "status"), "failed"))
			continue;
		g_autofree char *bare = g_strdup_printf("step %s failed", id ?: "?");
		g_autofree char *log = str_equal(json_get_text(step, "tests"), "failed")
					       ? find_test_log(folder, id)
					       : find_log(folder, json_get_text(step, "log"));

		faults_add(faults, json_get_text(step, "error") ?: bare, log);
	}
}

static void add_failed_tests(GPtrArray *faults, const struct set *part, const char *folder)
{
	for (guint i = 0; i < part->packages->len; i++) {
		const struct set_package *package = part->packages->pdata[i];

		if (package->tests != TESTS_FAILED)
			continue;
		g_autofree char *stem = package_record_stem(package->record);
		g_autofree char *log = find_test_log(folder, stem);
		g_autofree char *message = g_strdup_printf("the tests of %s failed", package->path);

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
	for (guint i = 0; i < part->platforms->len; i++)
		sorted_strings_add_unique(outline->platforms, part->platforms->pdata[i]);
	for (guint i = 0; i < part->awaited->len; i++)
		sorted_strings_add_unique(outline->platforms, part->awaited->pdata[i]);
}

void faults_find(GPtrArray *faults, const char *const *paths, struct set *outline)
{
	for (; *paths; paths++) {
		g_autoptr(Set) part = set_read(*paths, NULL);

		if (!part) {
			add_unfinished(faults, *paths);
			continue;
		}
		add_failed_steps(faults, part, *paths);
		add_failed_tests(faults, part, *paths);
		if (outline)
			add_to_outline(outline, part);
	}
}
