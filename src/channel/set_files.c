#include "channel/set_files.h"

#include "base/fs.h"
#include "base/parallel.h"
#include "base/report.h"
#include "base/str.h"
#include "channel/optional_failures.h"
#include "channel/set_join.h"
#include "channel/test_results.h"
#include "conda/foreign_provenance.h"
#include "conda/match_spec.h"
#include "conda/package.h"
#include "conda/platform.h"
#include "conda/record_v3.h"
#include "conda/tie.h"
#include "conda/wheel.h"

#define CLOCK_SKEW_S 300

/* All that only a package's file can tell. */
typedef struct facts {
	struct package_record *record, *run_exports;
	GPtrArray *sources, *indirect;
} Facts;

static void facts_clear(struct facts *facts)
{
	package_record_unref(facts->record);
	package_record_unref(facts->run_exports);
	g_clear_pointer(&facts->sources, g_ptr_array_unref);
	g_clear_pointer(&facts->indirect, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Facts, facts_clear)

static struct package_info *read_more(const void *file, const char *const *wanted)
{
	return package_info_read(file, wanted, NULL);
}

/* What rattler-build or conda-build recorded. A package without it can still be published. */
static GPtrArray *foreign_sources(const char *file, const struct package_record *index)
{
	g_autoptr(PackageInfo) info = read_more(file, STRV(FOREIGN_PROVENANCE_FILES));
	struct foreign_package package = { info, index, read_more, file };
	g_autoptr(Provenance) provenance = info ? provenance_from_builder(&package, NULL) : NULL;

	if (!provenance || !provenance->sources->len)
		return NULL;
	/* A set names a patch only together with its digest. */
	for (guint i = 0; i < provenance->sources->len; i++) {
		struct provenance_source *source = provenance->sources->pdata[i];

		g_ptr_array_set_size(source->patches, 0);
	}
	return g_ptr_array_ref(provenance->sources);
}

/* What CEP 47 and 48 ask of an indexer. */
static bool check_record(const struct package_record *index, const char *file, GError **error)
{
	if (package_record_seconds(index) > g_get_real_time() / G_USEC_PER_SEC + CLOCK_SKEW_S)
		report_warning("%s has a timestamp in the future; check its builder's clock", file);
	if (!package_record_needs_v3(index) || package_record_check_v3(index, error))
		return true;
	fail_context(error, "%s cannot be listed in repodata v3", file);
	return fail_hint(error, "correct its recipe, and build it again");
}

static bool read_wheel_facts(const char *file, struct facts *facts, GError **error)
{
	g_autoptr(WheelInfo) info = wheel_info_read(file, error);
	g_autoptr(PackageRecord) record = info ? wheel_info_record(info) : NULL;
	struct file_digests digests;

	if (!record || !hash_file_digests(file, &digests, error))
		return fail_as(error, ERR_INVALID);
	facts->record = package_record_with_digests(record, &digests);
	g_autoptr(Provenance) provenance =
		info->provenance ? wheel_info_provenance(info, error) : NULL;

	facts->sources = provenance ? g_ptr_array_ref(provenance->sources) : NULL;
	facts->indirect = provenance ? g_ptr_array_ref(provenance->indirect) : NULL;
	return provenance || !info->provenance;
}

static bool read_conda_facts(const char *file, struct facts *facts, GError **error)
{
	g_autoptr(PackageInfo) info = package_info_read(
		file, STRV("index.json", "run_exports.json", PROVENANCE_FILE), error);
	g_autoptr(PackageRecord) index = info ? package_info_index(info, error) : NULL;
	struct file_digests digests;

	if (!index || !check_record(index, file, error) ||
	    !hash_file_digests(file, &digests, error))
		return fail_as(error, ERR_INVALID);
	facts->record = package_record_with_digests(index, &digests);
	facts->run_exports = package_info_exports_entry(info);
	if (!package_info_text(info, PROVENANCE_FILE, NULL)) {
		facts->sources = foreign_sources(file, index);
		return true;
	}
	g_autoptr(Provenance) provenance = provenance_from_info(info, error);

	facts->sources = provenance ? g_ptr_array_ref(provenance->sources) : NULL;
	facts->indirect = provenance ? g_ptr_array_ref(provenance->indirect) : NULL;
	return provenance != NULL;
}

static bool read_facts(const char *file, struct facts *facts, GError **error)
{
	return wheel_has_extension(file) ? read_wheel_facts(file, facts, error)
					 : read_conda_facts(file, facts, error);
}

static void take_facts(struct set_package *package, struct facts *facts)
{
	set_package_take_bytes(package, facts->record->sha256, facts->record->size);
	package->listed = g_steal_pointer(&facts->record);
	package->run_exports = g_steal_pointer(&facts->run_exports);
	if (facts->sources) {
		g_clear_pointer(&package->sources, g_ptr_array_unref);
		package->sources = g_steal_pointer(&facts->sources);
	}
	if (facts->indirect)
		set_package_take_indirect(package, facts->indirect);
}

static char *path_from_record(const struct package_record *record, const char *file, GError **error)
{
	const char *subdir = !record->subdir && record->noarch ? "noarch" : record->subdir;
	g_autofree char *stem = package_record_stem(record);

	if (!platform_is_known(subdir))
		return or_null(fail(error, ERR_INVALID, "%s is for an unknown platform, '%s'", file,
				    subdir ?: ""));
	return g_strconcat(subdir, "/", stem,
			   g_str_has_suffix(file, ".conda") ? ".conda" : ".tar.bz2", NULL);
}

/* Where a file belongs in a set, once all of it has been found sound. */
static char *check_and_place(const struct package_record *record, const char *file, GError **error)
{
	g_autofree char *name = g_path_get_basename(file);

	if (wheel_has_extension(file))
		return wheel_check_whole(file, error) ? path_join(WHEEL_SUBDIR, name) : NULL;
	return package_check_whole(file, error) ? path_from_record(record, file, error) : NULL;
}

static bool fail_other_bytes(const struct set_package *package, const char *file, GError **error)
{
	return fail(error, ERR_INVALID, "%s and %s are both %s, with other bytes", package->file,
		    file, package->path);
}

/* Adds a package file to the set, under the path that its own metadata gives it. */
static struct set_package *set_add_file(struct set *set, const char *file, GError **error)
{
	g_auto(Facts) facts = { 0 };
	g_autofree char *path =
		read_facts(file, &facts, error) ? check_and_place(facts.record, file, error) : NULL;

	if (!path)
		return NULL;
	struct set_package *package = set_add(set, path, facts.record, NULL);

	if (set->awaited->len && package->file && g_str_has_prefix(path, "noarch/")) {
		report_info("%s is left out, since the set has that noarch package already", file);
		return package;
	}
	if (!set_package_matches(package, facts.record))
		return or_null(fail_other_bytes(package, file, error));
	if (!package->file) {
		package->file = g_strdup(file);
		take_facts(package, &facts);
		test_results_find_beside(package);
	}
	return package;
}

static bool read_package(size_t index, void *data, GError **error)
{
	struct set_package *package = ((struct set *)data)->packages->pdata[index];
	g_auto(Facts) facts = { 0 };

	if (package->listed)
		return true;
	if (!read_facts(package->file, &facts, error))
		return false;
	if (!set_package_matches(package, facts.record))
		return fail(error, ERR_INVALID,
			    "%s has changed since it was built: its SHA-256 is %s, not %s",
			    package->file, facts.record->sha256, package->record->sha256);
	take_facts(package, &facts);
	return true;
}

bool set_read_files(struct set *set, GError **error)
{
	return parallel_for(set->packages->len, 0, read_package, set, error);
}

static bool is_publishable(const char *name)
{
	return package_has_extension(name) || wheel_has_extension(name);
}

static bool find_packages_in(const char *folder, GPtrArray *files, GError **error)
{
	g_autoptr(GPtrArray) names = fs_is_dir(folder) ? fs_list(folder, error) : strings_new();

	for (guint i = 0; names && i < names->len; i++)
		if (is_publishable(names->pdata[i]))
			g_ptr_array_add(files, path_join(folder, names->pdata[i]));
	return names != NULL;
}

/* Another builder's output, or a folder of downloads. */
static bool find_loose_packages(const char *folder, GPtrArray *files, GError **error)
{
	g_autofree char *logs = path_join(folder, "logs");
	g_autofree char *results = path_join(folder, LOOSE_RESULTS_FILE);
	g_autofree char *wheels = path_join(folder, WHEEL_SUBDIR);
	guint before = files->len;

	if (fs_is_dir(logs) && !fs_exists(results)) {
		fail(error, ERR_INVALID, "%s has logs but no %s: its build did not finish", folder,
		     SET_FILE);
		return fail_hint(error, "build again, or name the package files one by one");
	}
	if (!find_packages_in(folder, files, error) || !find_packages_in(wheels, files, error))
		return false;
	for (const char *const *subdir = platform_names; *subdir; subdir++) {
		g_autofree char *below = path_join(folder, *subdir);

		if (!find_packages_in(below, files, error))
			return false;
	}
	return files->len > before ||
	       fail(error, ERR_INVALID, "%s holds no %s and no packages", folder, SET_FILE);
}

static bool sort_path(const char *path, GPtrArray *parts, GPtrArray *files, GError **error)
{
	g_autofree char *set_file = path_join(path, SET_FILE);

	if (fs_is_file(path) && is_publishable(path)) {
		strings_add(files, path);
		return true;
	}
	if (!fs_exists(path))
		return fail(error, ERR_INVALID, "%s does not exist", path) ||
		       fail_hint(
			       error,
			       "check the path; if a CI job was to hand it on, run that job again");
	if (!fs_is_dir(path))
		return fail(error, ERR_INVALID,
			    "%s is not an output directory, a .conda, a .tar.bz2 or a .whl file",
			    path);
	if (!fs_exists(set_file))
		return find_loose_packages(path, files, error);
	struct set *part = set_read(path, error);

	if (!part)
		return fail_as(error, ERR_INVALID);
	strings_add(part->folders, path);
	g_ptr_array_add(parts, part);
	return true;
}

/* A tied package cannot be installed without its tie, which lies in the same output directory. */
static bool add_ties_of(struct set *set, const struct set_package *package, GError **error)
{
	const GPtrArray *depends = package->listed->depends;
	g_autofree char *folder = g_path_get_dirname(package->file);

	for (guint i = 0; i < depends->len; i++) {
		g_autoptr(MatchSpec) spec = match_spec_parse(depends->pdata[i], NULL);

		if (!spec || !spec->build || !tie_matches(spec->name, "0", spec->build))
			continue;
		g_autofree char *tie = g_strdup_printf("%s/../noarch/%s-0-%s.conda", folder,
						       spec->name, spec->build);

		if (fs_is_file(tie) && !set_add_file(set, tie, error))
			return false;
		if (!set_has_name(set, spec->name))
			report_warning("%s needs the tie %s, which is not among the packages",
				       package->path, (const char *)depends->pdata[i]);
	}
	return true;
}

static bool add_loose_packages(struct set *set, const GPtrArray *files, GError **error)
{
	g_autoptr(GPtrArray) added = g_ptr_array_new();

	for (guint i = 0; i < files->len; i++) {
		struct set_package *package = set_add_file(set, files->pdata[i], error);

		if (!package)
			return false;
		g_ptr_array_add(added, package);
		g_autofree char *subdir = set_package_subdir(package);

		if (!package->is_wheel && !set_package_is_for(package, "noarch"))
			sorted_strings_add_unique(set->platforms, subdir);
	}
	for (guint i = 0; i < added->len; i++)
		if (!add_ties_of(set, added->pdata[i], error))
			return false;
	return true;
}

/* Only for a set that has no other, since a wheel cannot stand in for a platform's packages. */
static void add_platforms_of_wheels(struct set *set)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (set_package_is_for(package, "noarch"))
			continue;
		for (const char *const *platform = platform_names; *platform; platform++)
			if (set_package_is_for(package, *platform))
				sorted_strings_add_unique(set->platforms, *platform);
	}
}

/* Beside packages with known variants, a loose or older one goes by its name alone. */
static void name_other_variants(struct set *set)
{
	g_autoptr(GPtrArray) names = set_names(set);

	for (guint i = 0; set->variants->len && i < names->len; i++)
		if (!variants_have_output(set->variants, names->pdata[i]))
			sorted_strings_add_unique(set->variants, names->pdata[i]);
}

static GPtrArray *sets_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)set_free);
}

/* `parts` is a list of output directories' sets, and `files` a string list. One may be empty. */
static struct set *make_set(GPtrArray *parts, const GPtrArray *files, const char *platform,
			    GError **error)
{
	g_autoptr(Set) set = set_new();

	if (parts->len && !set_join_parts(set, parts, error))
		return NULL;
	if (!set_read_files(set, error) || !add_loose_packages(set, files, error) ||
	    !set_check_awaited(set, error))
		return NULL;
	if (parts->len > 1)
		set_shed_stranded(set);
	if (!set->platforms->len)
		add_platforms_of_wheels(set);
	if (!set->platforms->len)
		strings_add(set->platforms, platform);
	name_other_variants(set);
	set_seal(set);
	return g_steal_pointer(&set);
}

static bool belong_together(const struct set *a, const struct set *b)
{
	return str_equal(a->series, b->series) ||
	       (a->partition.plan && str_equal(a->partition.plan, b->partition.plan));
}

/* A list with a list of the borrowed parts of each set. */
static GPtrArray *group_parts(const GPtrArray *parts, bool as_one)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < parts->len; i++) {
		guint place = 0;

		while (!as_one && place < groups->len &&
		       !belong_together(g_ptr_array_index((GPtrArray *)groups->pdata[place], 0),
					parts->pdata[i]))
			place++;
		if (place == groups->len)
			g_ptr_array_add(groups, g_ptr_array_new());
		g_ptr_array_add(groups->pdata[place], parts->pdata[i]);
	}
	return groups;
}

/* Tells `set` of a set that is published with it. */
static bool introduce(struct set *set, const struct set *other, GError **error)
{
	for (guint i = 0; i < other->packages->len; i++) {
		const struct set_package *theirs = other->packages->pdata[i];
		const struct set_package *ours = set_find(set, theirs->path);
		g_autofree char *title = set_package_title(theirs);

		if (ours && !set_package_matches(ours, theirs->record))
			return fail_other_bytes(ours, theirs->file, error);
		strings_add_unique(set->published_beside, title);
	}
	return true;
}

static bool introduce_all(const GPtrArray *sets, GError **error)
{
	for (guint i = 0; i < sets->len; i++)
		for (guint j = 0; j < sets->len; j++)
			if (i != j && !introduce(sets->pdata[i], sets->pdata[j], error))
				return false;
	return true;
}

/* The loose `files` go with the last group. */
static GPtrArray *make_sets(const GPtrArray *groups, const GPtrArray *files, const char *platform,
			    GError **error)
{
	g_autoptr(GPtrArray) sets = sets_new();
	g_autoptr(GPtrArray) none = strings_new();

	for (guint i = 0; i < groups->len; i++) {
		g_autoptr(Set) set = make_set(groups->pdata[i], i + 1 == groups->len ? files : none,
					      platform, error);

		if (!set)
			return NULL;
		/* All of one project's outputs may be skipped on this platform. */
		if (!set->packages->len && set->complete && (sets->len || i + 1 < groups->len)) {
			report_warning("the build in %s made no packages", set_folder(set));
			continue;
		}
		if (!set->packages->len)
			return or_null(fail(error, ERR_INVALID, "the build in %s made no packages",
					    set_folder(set)));
		g_ptr_array_add(sets, g_steal_pointer(&set));
	}
	return introduce_all(sets, error) ? g_steal_pointer(&sets) : NULL;
}

GPtrArray *sets_gather(const char *const *paths, const char *platform, bool as_one, GError **error)
{
	g_autoptr(GPtrArray) parts = sets_new();
	g_autoptr(GPtrArray) files = strings_new();

	for (const char *const *path = paths; *path; path++)
		if (!sort_path(*path, parts, files, error))
			return NULL;
	g_autoptr(GPtrArray) groups = group_parts(parts, as_one);

	if (files->len && groups->len != 1)
		g_ptr_array_add(groups, g_ptr_array_new());
	return make_sets(groups, files, platform, error);
}

struct set *set_gather(const char *const *paths, const char *platform, GError **error)
{
	g_autoptr(GPtrArray) sets = sets_gather(paths, platform, true, error);

	return sets ? g_ptr_array_steal_index(sets, 0) : NULL;
}
