#include "channel/set_files.h"

#include "base/parallel.h"
#include "base/str.h"
#include "conda/foreign_provenance.h"
#include "conda/platform.h"

/* All that only a package's file can tell. */
typedef struct facts {
	struct package_record *record, *run_exports;
	GPtrArray *sources;
} Facts;

static void facts_clear(struct facts *facts)
{
	package_record_unref(facts->record);
	package_record_unref(facts->run_exports);
	g_clear_pointer(&facts->sources, g_ptr_array_unref);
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

static bool read_facts(const char *file, struct facts *facts, GError **error)
{
	g_autoptr(PackageInfo) info = package_info_read(
		file, STRV("index.json", "run_exports.json", PROVENANCE_FILE), error);
	g_autoptr(PackageRecord) index = info ? package_info_index(info, error) : NULL;
	struct file_digests digests;

	if (!index || !hash_file_digests(file, &digests, error))
		return fail_as(error, ERR_INVALID);
	facts->record = package_record_with_digests(index, &digests);
	facts->run_exports = package_info_exports_entry(info);
	if (!package_info_text(info, PROVENANCE_FILE, NULL)) {
		facts->sources = foreign_sources(file, index);
		return true;
	}
	g_autoptr(Provenance) provenance = provenance_from_info(info, error);

	facts->sources = provenance ? g_ptr_array_ref(provenance->sources) : NULL;
	return provenance != NULL;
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

struct set_package *set_add_file(struct set *set, const char *file, GError **error)
{
	g_auto(Facts) facts = { 0 };
	g_autofree char *path = read_facts(file, &facts, error) && package_check_whole(file, error)
					? path_from_record(facts.record, file, error)
					: NULL;

	if (!path)
		return NULL;
	struct set_package *package = set_add(set, path, facts.record, NULL);

	if (!set_package_matches(package, facts.record))
		return or_null(fail(error, ERR_INVALID, "%s and %s are both %s, with other bytes",
				    package->file, file, path));
	if (!package->file) {
		package->file = g_strdup(file);
		take_facts(package, &facts);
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
