#include "conda/provenance.h"

#include "base/about.h"
#include "base/str.h"

json_t *provenance_new(const char *name, const char *version, const char *build)
{
	return json_pack("{si so so so s[] s{ssss}}", "format", PROVENANCE_FORMAT, "name",
			 json_text(name), "version", json_text(version), "build", json_text(build),
			 "sources", "builder", "name", PKGTOOL_NAME, "version", PKGTOOL_VERSION);
}

static void set_url(json_t *object, const char *url)
{
	g_autofree char *safe = url ? str_redact(url) : NULL;

	json_set_text(object, "url", safe);
}

static json_t *copy_list(const json_t *list)
{
	return json_is_array(list) ? json_deep_copy(list) : json_array();
}

void provenance_add_source(json_t *provenance, const struct provenance_source *source)
{
	json_t *submodules = copy_list(source->submodules), *submodule;
	json_t *entry = json_pack("{sb so so}", "dirty", source->dirty, "patches",
				  copy_list(source->patches), "submodules", submodules);
	size_t i;

	json_set_text(entry, "name", source->name);
	json_set_text(entry, "commit", source->commit);
	json_set_text(entry, "committed_at", source->committed_at);
	json_set_text(entry, "describe", source->describe);
	json_set_text(entry, "via", source->via);
	set_url(entry, source->url);
	json_array_foreach(submodules, i, submodule)
		set_url(submodule, json_get_text(submodule, "url"));
	json_array_append_new(json_object_get(provenance, "sources"), entry);
}

bool provenance_source_at(const json_t *provenance, size_t index, struct provenance_source *source)
{
	const json_t *entry = json_array_get(json_object_get(provenance, "sources"), index);

	*source = (struct provenance_source){
		.name = json_get_text(entry, "name"),
		.url = json_get_text(entry, "url"),
		.commit = json_get_text(entry, "commit"),
		.committed_at = json_get_text(entry, "committed_at"),
		.describe = json_get_text(entry, "describe"),
		.via = json_get_text(entry, "via"),
		.dirty = json_get_bool(entry, "dirty"),
		.patches = json_object_get(entry, "patches"),
		.submodules = json_object_get(entry, "submodules"),
	};
	return entry != NULL;
}

static bool is_full_commit(const char *text)
{
	return text && (str_is_hex(text, 40) || str_is_hex(text, 64));
}

json_t *provenance_parse(const char *text, size_t size, const char *origin, GError **error)
{
	g_autoptr(json_t) provenance = json_parse(text, size, origin, error);
	struct provenance_source source;

	if (!provenance || !json_check_format(provenance, PROVENANCE_FORMAT, origin, error))
		return NULL;
	if (!json_is_array(json_object_get(provenance, "sources")))
		return or_null(fail(error, ERR_INVALID, "%s has no list of sources", origin));
	for (size_t i = 0; provenance_source_at(provenance, i, &source); i++)
		if (str_empty(source.name) || !is_full_commit(source.commit))
			return or_null(fail(error, ERR_INVALID,
					    "%s: source %zu lacks a name or a full commit", origin,
					    i + 1));
	return g_steal_pointer(&provenance);
}

json_t *provenance_from_info(const struct package_info *info, GError **error)
{
	size_t size;
	const char *text = package_info_text(info, PROVENANCE_FILE, &size);
	g_autofree char *origin = g_strconcat(info->origin, ": info/" PROVENANCE_FILE, NULL);

	if (!text)
		return or_null(fail(error, ERR_NOT_FOUND, "%s has no info/" PROVENANCE_FILE,
				    info->origin));
	return provenance_parse(text, size, origin, error);
}

json_t *provenance_upstreams(const json_t *provenance)
{
	json_t *upstreams = json_object();
	struct provenance_source source;

	for (size_t i = 0; provenance_source_at(provenance, i, &source); i++)
		json_set_text(upstreams, source.name, source.commit);
	return upstreams;
}

char *provenance_payload_path(const char *package_name)
{
	return g_strconcat(PROVENANCE_FOLDER "/", package_name, ".json", NULL);
}
