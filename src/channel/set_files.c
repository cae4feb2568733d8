#include "channel/set_files.h"

#include "base/parallel.h"
#include "base/str.h"
#include "conda/platform.h"
#include "conda/provenance.h"
#include "query/recorded.h"

typedef struct facts {
	json_t *record, *sources, *run_exports;
} Facts;

static void facts_clear(struct facts *facts)
{
	json_decref(facts->record);
	json_decref(facts->sources);
	json_decref(facts->run_exports);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Facts, facts_clear)

/* What rattler-build or conda-build recorded. A package without it can still be published. */
static json_t *foreign_provenance(const char *file)
{
	g_autoptr(Sighting) sighting = recorded_open(file, NULL);

	if (!sighting || !sighting->answers->len)
		return NULL;
	json_t *provenance = provenance_new(sighting->name, sighting->version, sighting->build);

	for (guint i = 0; i < sighting->answers->len; i++) {
		const struct answer *answer = sighting->answers->pdata[i];

		provenance_add_source(provenance, &(struct provenance_source){
							  answer->upstream, answer->url,
							  answer->commit, .dirty = answer->dirty });
	}
	return provenance;
}

/* We write no passwords into packages, but we did not write every package. */
static void redact_urls(json_t *sources)
{
	size_t index;
	json_t *source;

	json_array_foreach(sources, index, source) {
		g_autofree char *url = str_redact(json_get_text(source, "url"));

		json_set_text(source, "url", url);
		redact_urls(json_object_get(source, "submodules"));
	}
}

static bool read_sources(const struct package_info *info, json_t **sources, GError **error)
{
	bool is_ours = package_info_text(info, PROVENANCE_FILE, NULL) != NULL;
	g_autoptr(json_t) provenance =
		is_ours ? provenance_from_info(info, error) : foreign_provenance(info->origin);

	*sources = json_incref(json_object_get(provenance, "sources"));
	redact_urls(*sources);
	return provenance || !is_ours;
}

static bool read_facts(const char *file, struct facts *facts, GError **error)
{
	g_autoptr(PackageInfo) info = package_info_read(
		file, STRV("index.json", "run_exports.json", PROVENANCE_FILE), error);
	g_autoptr(json_t) index = info ? package_info_index(info, error) : NULL;
	struct file_digests digests;

	if (!index || !hash_file_digests(file, &digests, error))
		return fail_as(error, ERR_INVALID);
	facts->record = package_record_from(index, &digests);
	facts->run_exports = package_info_json(info, "run_exports.json", NULL);
	return read_sources(info, &facts->sources, error);
}

static void take_facts(struct set_package *package, struct facts *facts)
{
	package->record = g_steal_pointer(&facts->record);
	package->run_exports = g_steal_pointer(&facts->run_exports);
	if (facts->sources) {
		json_decref(package->sources);
		package->sources = g_steal_pointer(&facts->sources);
	}
}

static char *path_from_record(const json_t *record, const char *file, GError **error)
{
	const char *subdir = json_get_text(record, "subdir");
	g_autofree char *stem = package_stem(record);

	if (!subdir && json_object_get(record, "noarch"))
		subdir = "noarch";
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

	if (package->record)
		return true;
	if (!read_facts(package->file, &facts, error))
		return false;
	const char *sha256 = json_get_text(facts.record, "sha256");

	if (!set_package_matches(package, facts.record))
		return fail(error, ERR_INVALID,
			    "%s has changed since it was built: its SHA-256 is %s, not %s",
			    package->file, sha256, package->sha256);
	str_replace(&package->sha256, g_strdup(sha256));
	package->size = (uint64_t)json_get_int(facts.record, "size");
	take_facts(package, &facts);
	return true;
}

bool set_read_files(struct set *set, GError **error)
{
	return parallel_for(set->packages->len, 0, read_package, set, error);
}
