#include "steps/test_subjects.h"

#include "base/lock.h"
#include "base/report.h"
#include "base/str.h"
#include "channel/set_files.h"
#include "channel/test_results.h"
#include "conda/package.h"
#include "conda/wheel.h"
#include "steps/own_paths.h"

typedef struct test_folder TestFolder;

static void folder_free(void *data)
{
	struct test_folder *folder = data;

	lock_release(folder->lock);
	set_free(folder->set);
	g_free(folder->record_path);
	g_free(folder->path);
	g_free(folder);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestFolder, folder_free)

void test_subjects_close(struct test_subjects *subjects)
{
	g_array_unref(subjects->all);
	g_ptr_array_unref(subjects->folders);
	g_ptr_array_unref(subjects->files);
	g_free(subjects);
}

bool test_folder_save(const struct test_folder *folder, GError **error)
{
	g_autoptr(json_t) json = set_to_json(folder->set);

	return json_write(folder->record_path, json, 0, error);
}

static bool folder_has(const char *folder, const char *name)
{
	g_autofree char *path = path_join(folder, name);

	return fs_exists(path);
}

static struct set *read_built_set(const char *folder, GError **error)
{
	struct set *set = set_read(folder, error);

	for (guint i = 0; set && i < set->packages->len; i++) {
		struct set_package *package = set->packages->pdata[i];

		package->file = path_join(folder, package->path);
	}
	return set;
}

static struct test_folder *open_folder(const char *path, bool gets_results, const char *machine,
				       GError **error)
{
	g_autoptr(TestFolder) folder = g_new0(struct test_folder, 1);
	g_autofree char *lock = path_join(path, OUTPUT_DIR_LOCK);

	if (gets_results &&
	    !(folder->lock = lock_take(lock, LOCK_EXCLUSIVE, LOCK_WAIT_FOREVER, error)))
		return NULL;
	bool is_ours = folder_has(path, SET_FILE);

	folder->path = g_strdup(path);
	folder->record_path = path_join(path, is_ours ? SET_FILE : LOOSE_RESULTS_FILE);
	folder->set =
		is_ours ? read_built_set(path, error) : set_gather(STRV(path), machine, error);
	if (!folder->set)
		return or_null(fail_as(error, ERR_INVALID));
	/* Logs without either file would pass for a build that was cut short. */
	if (gets_results && !is_ours && !test_folder_save(folder, error))
		return NULL;
	return g_steal_pointer(&folder);
}

/* The folder that keeps results for the packages around this file, or NULL. */
static char *folder_around(const char *file)
{
	g_autofree char *given = g_path_get_dirname(file);
	g_autofree char *subdir = path_resolve(given);
	g_autofree char *parent = g_path_get_dirname(subdir);

	if (folder_has(parent, SET_FILE) || folder_has(parent, LOOSE_RESULTS_FILE))
		return g_steal_pointer(&parent);
	return folder_has(subdir, LOOSE_RESULTS_FILE) ? g_steal_pointer(&subdir) : NULL;
}

static struct test_folder *find_folder(const struct test_subjects *subjects, const char *path)
{
	for (guint i = 0; i < subjects->folders->len; i++)
		if (str_equal(((struct test_folder *)subjects->folders->pdata[i])->path, path))
			return subjects->folders->pdata[i];
	return NULL;
}

/* In sorted order, so that two commands cannot wait for each other. */
static bool lock_folders(struct test_subjects *subjects, const char *const *paths,
			 const char *machine, GError **error)
{
	g_autoptr(GPtrArray) named = strings_new(), all = strings_new();

	for (; *paths; paths++) {
		g_autofree char *folder =
			fs_is_dir(*paths) ? path_resolve(*paths) : folder_around(*paths);

		if (folder)
			sorted_strings_add_unique(all, folder);
		if (fs_is_dir(*paths))
			strings_add(named, folder);
	}
	for (const char *const *path = strings_vector(all); *path; path++) {
		g_autoptr(GError) cause = NULL;
		struct test_folder *folder = open_folder(*path, true, machine, &cause);

		if (folder)
			g_ptr_array_add(subjects->folders, folder);
		else if (strings_contain(named, *path) || error_is(cause, ERR_CANCELLED))
			return fail_with(error, &cause);
		else
			report_warning("no result is recorded in %s: %s", *path, cause->message);
	}
	return true;
}

static bool add_supplier(struct test_subjects *subjects, const char *given, const char *machine,
			 GError **error)
{
	g_autofree char *path = path_resolve(given);

	if (!fs_is_dir(path))
		return fail(error, ERR_INVALID,
			    "--beside takes an output directory, and %s is none", given);
	if (find_folder(subjects, path))
		return true;
	struct test_folder *folder = open_folder(path, false, machine, error);

	if (folder)
		g_ptr_array_add(subjects->folders, folder);
	return folder != NULL;
}

static struct env_package *read_file(struct test_subjects *subjects, const char *given,
				     GError **error)
{
	g_autofree char *path = g_canonicalize_filename(given, NULL);

	for (guint i = 0; i < subjects->files->len; i++)
		if (str_equal(((struct env_package *)subjects->files->pdata[i])->path, path))
			return subjects->files->pdata[i];
	g_autoptr(PackageRecord) record = package_record_read(given, error);

	return record ? env_packages_add(subjects->files, path, record)
		      : or_null(fail_as(error, ERR_INVALID));
}

struct env_package *test_subjects_read(struct test_subjects *subjects,
				       const struct set_package *member, GError **error)
{
	struct env_package *package = read_file(subjects, member->file, error);

	if (!package || set_package_matches(member, package->record))
		return package;
	fail(error, ERR_INVALID, "%s is not the file that its set names: its SHA-256 is %s, not %s",
	     member->file, package->record->sha256, member->record->sha256);
	return or_null(fail_hint(error, "copy the output directory again, or build again"));
}

/* The steps of an older release do not name their package's path. */
static bool is_step_of(const json_t *step, const struct set_package *member)
{
	const struct package_record *record = member->record;

	if (json_get_text(step, "package"))
		return str_equal(json_get_text(step, "package"), member->path);
	return str_equal(json_get_text(step, "name"), record->name) &&
	       str_equal(json_get_text(step, "version"), record->version) &&
	       str_equal(json_get_text(step, "build"), record->build);
}

static void join_set(struct test_subject *subject, struct test_folder *folder,
		     struct set_package *member)
{
	subject->folder = folder;
	subject->member = member;
	for (size_t i = 0; !subject->step && i < json_array_size(folder->set->steps); i++)
		if (is_step_of(json_array_get(folder->set->steps, i), member))
			subject->step = json_array_get(folder->set->steps, i);
}

static bool fail_wheels(const char *path, GError **error)
{
	fail(error, ERR_INVALID, "%s: a wheel holds no tests", path);
	return fail_hint(error, "it shares the result of the package that was built with it");
}

static bool add_file(struct test_subjects *subjects, const char *path, GError **error)
{
	if (wheel_has_extension(path))
		return fail_wheels(path, error);
	struct test_subject subject = { read_file(subjects, path, error), .is_named = true };
	g_autofree char *around = folder_around(path);
	struct test_folder *folder = find_folder(subjects, around);

	if (!subject.package || !package_check_whole(path, error))
		return fail_as(error, ERR_INVALID);
	for (guint i = 0; folder && i < folder->set->packages->len; i++) {
		struct set_package *member = folder->set->packages->pdata[i];

		if (str_equal(member->record->sha256, subject.package->record->sha256))
			join_set(&subject, folder, member);
	}
	g_array_append_val(subjects->all, subject);
	return true;
}

static bool add_members(struct test_subjects *subjects, const char *given, GError **error)
{
	g_autofree char *path = path_resolve(given);
	struct test_folder *folder = find_folder(subjects, path);
	g_autoptr(GPtrArray) names = set_names(folder->set);

	if (!names->len && set_has_wheels(folder->set))
		return fail_wheels(given, error);
	for (guint i = 0; i < folder->set->packages->len; i++) {
		struct set_package *member = folder->set->packages->pdata[i];
		struct test_subject subject = { 0 };

		if (member->is_tie || member->is_wheel)
			continue;
		if (!(subject.package = test_subjects_read(subjects, member, error)))
			return false;
		join_set(&subject, folder, member);
		g_array_append_val(subjects->all, subject);
	}
	return true;
}

struct test_subjects *test_subjects_open(const char *const *paths, const char *const *beside,
					 const char *machine, GError **error)
{
	g_autoptr(TestSubjects) subjects = g_new(struct test_subjects, 1);

	*subjects = (struct test_subjects){ g_array_new(false, false, sizeof(struct test_subject)),
					    g_ptr_array_new_with_free_func(folder_free),
					    env_packages_new() };
	if (!lock_folders(subjects, paths, machine, error))
		return NULL;
	for (; *paths; paths++)
		if (!(fs_is_dir(*paths) ? add_members : add_file)(subjects, *paths, error))
			return NULL;
	for (; *beside; beside++)
		if (!add_supplier(subjects, *beside, machine, error))
			return NULL;
	return g_steal_pointer(&subjects);
}
