#include "channel/set.h"

#include "base/hash.h"
#include "base/str.h"
#include "conda/tie.h"

#define SET_ID_DIGITS 12

static void package_free(void *data)
{
	struct set_package *package = data;

	g_free(package->name);
	g_free(package->version);
	g_free(package->build);
	g_free(package->path);
	g_free(package->sha256);
	g_free(package->file);
	json_decref(package->sources);
	json_decref(package->record);
	json_decref(package->run_exports);
	g_free(package);
}

struct set *set_new(void)
{
	struct set *set = g_new0(struct set, 1);

	set->complete = true;
	set->missing = strings_new();
	set->packages = g_ptr_array_new_with_free_func(package_free);
	set->folders = strings_new();
	return set;
}

void set_free(struct set *set)
{
	if (!set)
		return;
	g_free(set->id);
	g_free(set->series);
	g_free(set->platform);
	g_free(set->input_digest);
	g_free(set->share.plan);
	json_decref(set->repository);
	json_decref(set->ci);
	json_decref(set->steps);
	g_ptr_array_unref(set->missing);
	g_ptr_array_unref(set->packages);
	g_ptr_array_unref(set->folders);
	g_free(set);
}

struct set_package *set_find(const struct set *set, const char *path)
{
	for (guint i = 0; i < set->packages->len; i++) {
		struct set_package *package = set->packages->pdata[i];

		if (str_equal(package->path, path))
			return package;
	}
	return NULL;
}

struct set_package *set_add(struct set *set, const char *path, const json_t *record,
			    json_t *sources)
{
	struct set_package *package = set_find(set, path);

	if (package)
		return package;
	package = g_new(struct set_package, 1);
	*package = (struct set_package){
		.name = g_strdup(json_get_text(record, "name")),
		.version = g_strdup(json_get_text(record, "version")),
		.build = g_strdup(json_get_text(record, "build")),
		.build_number = json_get_int(record, "build_number"),
		.path = g_strdup(path),
		.sha256 = g_strdup(json_get_text(record, "sha256")),
		.size = (uint64_t)json_get_int(record, "size"),
		.sources = json_incref(sources),
	};
	package->is_tie = tie_matches(package->name, package->version, package->build);
	g_ptr_array_add(set->packages, package);
	return package;
}

char *set_package_subdir(const struct set_package *package)
{
	return g_path_get_dirname(package->path);
}

const char *set_package_file_name(const struct set_package *package)
{
	return strchr(package->path, '/') + 1;
}

bool set_package_matches(const struct set_package *package, const json_t *record)
{
	const char *sha256 = json_get_text(record, "sha256");
	const char *md5 = json_get_text(record, "md5");

	if (!record || package->is_tie)
		return record != NULL;
	if (sha256 && str_is_hex(sha256, 64))
		return g_ascii_strcasecmp(sha256, package->sha256) == 0;
	/* Old indexers write no SHA-256. */
	if (md5 && package->record)
		return str_equal(md5, json_get_text(package->record, "md5"));
	return (uint64_t)json_get_int(record, "size") == package->size;
}

void set_seal(struct set *set)
{
	g_autoptr(GPtrArray) lines = strings_new();

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		strings_addf(lines, "%s %s", package->path, package->is_tie ? "" : package->sha256);
	}
	strings_sort(lines);
	g_autofree char *text = strings_join(lines, "\n");

	str_replace(&set->id, hash_text(HASH_SHA256, text));
	set->id[SET_ID_DIGITS] = '\0';
}

const char *set_version(const struct set *set)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (!package->is_tie)
			return package->version;
	}
	return "";
}

GPtrArray *set_names(const struct set *set)
{
	GPtrArray *names = strings_new();

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (!package->is_tie)
			strings_add_unique(names, package->name);
	}
	return names;
}

static bool has_source(const json_t *sources, const json_t *source)
{
	for (size_t i = 0; i < json_array_size(sources); i++) {
		const json_t *other = json_array_get(sources, i);

		if (str_equal(json_get_text(other, "name"), json_get_text(source, "name")) &&
		    str_equal(json_get_text(other, "commit"), json_get_text(source, "commit")))
			return true;
	}
	return false;
}

json_t *set_sources(const struct set *set)
{
	json_t *sources = json_array();

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		size_t index;
		json_t *source;

		json_array_foreach(package->sources, index, source)
			if (!has_source(sources, source))
				json_array_append(sources, source);
	}
	return sources;
}

uint64_t set_size(const struct set *set)
{
	uint64_t size = 0;

	for (guint i = 0; i < set->packages->len; i++)
		size += ((const struct set_package *)set->packages->pdata[i])->size;
	return size;
}
