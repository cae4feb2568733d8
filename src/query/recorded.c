#include "query/recorded.h"

#include "base/repo_url.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "conda/provenance.h"
#include "upstream/git/repo.h"

#define RENDERED_RECIPE "recipe/rendered_recipe.yaml"
#define WANTED STRV("index.json", PROVENANCE_FILE, RENDERED_RECIPE, "git", "recipe/meta.yaml")

static bool is_commit(const char *text)
{
	return text && str_is_hex(text, COMMIT_DIGITS);
}

static void add_submodules(struct sighting *sighting, const json_t *submodules, const char *where)
{
	const json_t *submodule;
	size_t i;

	json_array_foreach(submodules, i, submodule) {
		const char *path = json_get_text(submodule, "path");
		const char *commit = json_get_text(submodule, "commit");

		if (!path || !is_commit(commit))
			continue;
		g_autofree char *name = g_path_get_basename(path);
		const char *url = json_get_text(submodule, "url");

		if (answers_find(sighting->answers, name, url))
			continue;
		struct answer *answer =
			sighting_add_answer(sighting, EVIDENCE_RECORDED, name, url, commit, where);

		answer->pinned = answer->secondary = true;
	}
}

static void add_source(struct sighting *sighting, const json_t *source, const char *where)
{
	const char *name = json_get_text(source, "name");
	const char *commit = json_get_text(source, "commit");
	const json_t *patch;
	size_t i;

	if (!name || !is_commit(commit))
		return;
	struct answer *answer = sighting_add_answer(sighting, EVIDENCE_RECORDED, name,
						    json_get_text(source, "url"), commit, where);

	answer->dirty = json_get_bool(source, "dirty");
	answer->pinned = json_get_text(source, "via");
	json_array_foreach(json_object_get(source, "patches"), i, patch) {
		const char *file = json_get_text(patch, "file");

		if (!file)
			continue;
		strings_add(answer->patches, file);
		json_set_text(answer->patch_digests, file, json_get_text(patch, "sha256"));
	}
}

void recorded_add_sources(struct sighting *sighting, const json_t *sources, const char *where)
{
	const json_t *source;
	size_t i;

	json_array_foreach(sources, i, source)
		add_source(sighting, source, where);
	json_array_foreach(sources, i, source)
		add_submodules(sighting, json_object_get(source, "submodules"), where);
	sighting->was_read = true;
	if (!sighting->answers->len)
		strings_add(sighting->unrecorded, "it was not built from a git source");
}

/* A recipe inside its project's repository calls it `../..`, which names nothing. */
static char *source_name(const struct sighting *sighting, const char *url)
{
	g_autofree char *base = url ? repo_url_base_name(url) : NULL;

	return g_strdup(base && base[strspn(base, ".")] ? base : sighting->name);
}

void recorded_add_git_source(struct sighting *sighting, const char *url, const char *commit,
			     const json_t *patches, const char *where)
{
	g_autofree char *name = source_name(sighting, url);
	const struct answer *known = answers_find(sighting->answers, name, url);

	if (known && str_equal(known->commit, commit))
		return;
	struct answer *answer =
		sighting_add_answer(sighting, EVIDENCE_RECORDED, name, url, commit, where);

	answer->unnamed = true;
	g_ptr_array_extend_and_steal(answer->patches, json_to_strings(patches));
}

/* Only `rev` counts here: `expected_commit` is a wish, and `extra_meta` is about the recipe. */
static void add_finalized(struct sighting *sighting, const json_t *sources, const char *where)
{
	const json_t *source;
	size_t i;

	json_array_foreach(sources, i, source)
		if (json_get_text(source, "git") && is_commit(json_get_text(source, "rev")))
			recorded_add_git_source(sighting, json_get_text(source, "git"),
						json_get_text(source, "rev"),
						json_object_get(source, "patches"), where);
}

static bool add_rattler_build(struct sighting *sighting, const struct package_info *info,
			      GError **error)
{
	size_t size;
	const char *text = package_info_text(info, RENDERED_RECIPE, &size);

	if (!strstr(text, "git"))
		return true;
	g_autofree char *name = g_strdup_printf("%s: info/" RENDERED_RECIPE, info->origin);
	g_autoptr(json_t) recipe = yaml_parse_json(text, size, name, error);

	if (!recipe)
		return false;
	add_finalized(sighting, json_object_get(recipe, "finalized_cache_sources"), info->origin);
	add_finalized(sighting, json_object_get(recipe, "finalized_sources"), info->origin);
	return true;
}

static bool add_info(struct sighting *sighting, const struct package_info *info, GError **error)
{
	if (package_info_text(info, PROVENANCE_FILE, NULL)) {
		g_autoptr(json_t) provenance = provenance_from_info(info, error);

		if (provenance)
			recorded_add_sources(sighting, json_object_get(provenance, "sources"),
					     info->origin);
		return provenance;
	}
	if (!package_info_text(info, RENDERED_RECIPE, NULL))
		recorded_add_conda_build(sighting, info);
	else if (!add_rattler_build(sighting, info, error))
		return false;
	sighting->was_read = true;
	sighting->is_uncertain = sighting->unrecorded->len;
	if (!sighting->answers->len && !sighting->unrecorded->len)
		strings_add(sighting->unrecorded, "the package records no git source");
	return true;
}

struct sighting *recorded_open(const char *location, GError **error)
{
	uint64_t size;
	g_autoptr(PackageInfo) info = sighting_read_info(
		&(struct sighting){ .location = (char *)location }, WANTED, &size, error);
	g_autoptr(json_t) index = info ? package_info_index(info, error) : NULL;

	if (!index)
		return NULL;
	g_autoptr(Sighting) sighting = sighting_from_record(index);

	sighting->location = g_strdup(location);
	json_object_set_new(index, "size", json_integer((json_int_t)size));
	return add_info(sighting, info, error) ? g_steal_pointer(&sighting) : NULL;
}

/* Clients keep a package's time in seconds or in milliseconds. */
static json_int_t seconds_of(const json_t *record)
{
	const json_int_t year_9999 = 253402300799;
	json_int_t time = json_get_int(record, "timestamp");

	return time > year_9999 ? time / 1000 : time;
}

/* A file may have been replaced under its name, and a range read cannot check its hash. */
static bool is_as_listed(const struct sighting *sighting, const json_t *index, uint64_t size)
{
	uint64_t listed_size = (uint64_t)json_get_int(sighting->record, "size");
	json_int_t listed_time = seconds_of(sighting->record), time = seconds_of(index);

	return (!listed_size || size == listed_size) &&
	       (!listed_time || !time || time == listed_time) &&
	       str_equal(json_get_text(index, "name"), sighting->name) &&
	       str_equal(json_get_text(index, "version"), sighting->version) &&
	       str_equal(json_get_text(index, "build"), sighting->build);
}

bool recorded_read(struct sighting *sighting, GError **error)
{
	uint64_t size;
	g_autoptr(PackageInfo) info = sighting_read_info(sighting, WANTED, &size, error);
	g_autoptr(json_t) index = info ? package_info_index(info, error) : NULL;

	if (!index)
		return false;
	if (!is_as_listed(sighting, index, size))
		return fail(error, ERR_NO_ANSWER, "%s is not the package that was %s", info->origin,
			    sighting->installed ? "installed" : "listed");
	return add_info(sighting, info, error);
}
