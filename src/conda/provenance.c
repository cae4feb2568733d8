#include "conda/provenance.h"

#include "base/about.h"
#include "base/fs.h"
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/str.h"

static void patch_free(void *data)
{
	struct provenance_patch *patch = data;

	g_free(patch->file);
	g_free(patch->sha256);
	g_free(patch);
}

static void submodule_free(void *data)
{
	struct provenance_submodule *submodule = data;

	g_free(submodule->path);
	g_free(submodule->url);
	g_free(submodule->commit);
	g_free(submodule);
}

static void clear_source(void *data)
{
	struct provenance_source *source = data;

	g_free(source->name);
	g_free(source->url);
	g_free(source->commit);
	g_free(source->committed_at);
	g_free(source->describe);
	g_free(source->via);
	g_free(source->dependency);
	g_ptr_array_unref(source->patches);
	g_ptr_array_unref(source->listed_patches);
	g_ptr_array_unref(source->submodules);
	json_decref(source->stored);
}

static void release_source(void *source)
{
	g_atomic_rc_box_release_full(source, clear_source);
}

GPtrArray *provenance_sources_new(void)
{
	return g_ptr_array_new_with_free_func(release_source);
}

struct provenance_source *provenance_sources_add(GPtrArray *sources, const char *name,
						 const char *url, const char *commit)
{
	struct provenance_source *source = g_atomic_rc_box_new(struct provenance_source);

	*source = (struct provenance_source){
		.name = g_strdup(name),
		.url = redact_url(url),
		.commit = g_strdup(commit),
		.patches = g_ptr_array_new_with_free_func(patch_free),
		.listed_patches = g_ptr_array_new_with_free_func(patch_free),
		.submodules = g_ptr_array_new_with_free_func(submodule_free),
	};
	g_ptr_array_add(sources, source);
	return source;
}

void provenance_sources_share(GPtrArray *sources, const struct provenance_source *source)
{
	g_ptr_array_add(sources, g_atomic_rc_box_acquire((void *)source));
}

bool provenance_sources_have_one_upstream(const struct provenance_source *a,
					  const struct provenance_source *b)
{
	return str_equal(a->name, b->name) || (a->url && b->url && repo_url_same(a->url, b->url));
}

void provenance_source_add_patch(struct provenance_source *source, const char *file,
				 const char *sha256)
{
	struct provenance_patch patch = { g_strdup(file), g_strdup(sha256) };

	g_ptr_array_add(source->patches, g_memdup2(&patch, sizeof(patch)));
}

void provenance_source_list_patch(struct provenance_source *source, const char *file,
				  const char *sha256)
{
	struct provenance_patch patch = { g_strdup(file), g_strdup(sha256) };

	for (guint i = 0; sha256 && i < source->patches->len; i++)
		patch.applied |= str_equal(
			sha256, ((struct provenance_patch *)source->patches->pdata[i])->sha256);
	g_ptr_array_add(source->listed_patches, g_memdup2(&patch, sizeof(patch)));
}

void provenance_source_add_submodule(struct provenance_source *source, const char *path,
				     const char *url, const char *commit)
{
	struct provenance_submodule submodule = { g_strdup(path), redact_url(url),
						  g_strdup(commit) };

	g_ptr_array_add(source->submodules, g_memdup2(&submodule, sizeof(submodule)));
}

struct provenance_source *provenance_sources_add_json(GPtrArray *sources, const json_t *json)
{
	const char *name = json_get_text(json, "name"), *commit = json_get_text(json, "commit");
	const json_t *item;
	size_t i;

	if (!name || !commit)
		return NULL;
	struct provenance_source *source =
		provenance_sources_add(sources, name, json_get_text(json, "url"), commit);

	source->committed_at = g_strdup(json_get_text(json, "committed_at"));
	source->describe = g_strdup(json_get_text(json, "describe"));
	source->via = g_strdup(json_get_text(json, "via"));
	source->dirty = json_get_bool(json, "dirty");
	source->vendored = json_get_bool(json, "vendored");
	source->is_declared = json_get_bool(json, "declared");
	source->stored = json_incref((json_t *)json);
	json_array_foreach(json_object_get(json, "patches"), i, item)
		if (json_get_text(item, "file"))
			provenance_source_add_patch(source, json_get_text(item, "file"),
						    json_get_text(item, "sha256"));
	json_array_foreach(json_object_get(json, "listed_patches"), i, item)
		if (json_get_text(item, "file"))
			provenance_source_list_patch(source, json_get_text(item, "file"),
						     json_get_text(item, "sha256"));
	json_array_foreach(json_object_get(json, "submodules"), i, item)
		if (json_get_text(item, "path") && json_get_text(item, "commit"))
			provenance_source_add_submodule(source, json_get_text(item, "path"),
							json_get_text(item, "url"),
							json_get_text(item, "commit"));
	return source;
}

struct provenance_source *provenance_indirect_add_json(GPtrArray *sources, const json_t *json)
{
	struct provenance_source *source = provenance_sources_add_json(sources, json);

	if (!source)
		return NULL;
	source->dependency = source->via;
	source->via = g_strdup(json_get_text(json, "pinned_by"));
	source->gives_version = json_get_bool(json, "gives_version");
	return source;
}

/* We write no passwords into packages, but we did not write every package. */
static json_t *redact_urls(json_t *json)
{
	g_autofree char *url = redact_url(json_get_text(json, "url"));
	json_t *submodule;
	size_t i;

	json_set_text(json, "url", url);
	json_array_foreach(json_object_get(json, "submodules"), i, submodule)
		redact_urls(submodule);
	return json;
}

static json_t *patches_to_json(const GPtrArray *patches, bool are_listed)
{
	json_t *list = json_array();

	for (guint i = 0; i < patches->len; i++) {
		const struct provenance_patch *patch = patches->pdata[i];

		json_array_append_new(list,
				      json_pack("{so ss* so*}", "file", json_text(patch->file),
						"sha256", patch->sha256, "applied",
						are_listed ? json_boolean(patch->applied) : NULL));
	}
	return list;
}

static json_t *provenance_source_to_json(const struct provenance_source *source)
{
	if (source->stored)
		return redact_urls(json_deep_copy(source->stored));
	json_t *patches = patches_to_json(source->patches, false), *submodules = json_array();
	json_t *json = json_pack("{sb so so}", "dirty", source->dirty, "patches", patches,
				 "submodules", submodules);

	json_set_text(json, "name", source->name);
	json_set_text(json, "url", source->url);
	json_set_text(json, "commit", source->commit);
	json_set_text(json, "committed_at", source->committed_at);
	json_set_text(json, "describe", source->describe);
	json_set_text(json, "via", source->via);
	if (source->gives_version)
		json_object_set_new(json, "gives_version", json_true());
	if (source->vendored)
		json_object_set_new(json, "vendored", json_true());
	if (source->is_declared)
		json_object_set_new(json, "declared", json_true());
	if (source->listed_patches->len)
		json_object_set_new(json, "listed_patches",
				    patches_to_json(source->listed_patches, true));
	for (guint i = 0; i < source->submodules->len; i++) {
		const struct provenance_submodule *submodule = source->submodules->pdata[i];

		json_array_append_new(submodules,
				      json_pack("{so so ss}", "path", json_text(submodule->path),
						"url", json_text(submodule->url), "commit",
						submodule->commit));
	}
	return json;
}

void provenance_sources_inherit(GPtrArray *sources, const struct provenance_source *source,
				const char *dependency)
{
	g_autoptr(json_t) json = provenance_source_to_json(source);

	json_set_text(json, "pinned_by", source->via);
	json_set_text(json, "via", dependency);
	provenance_indirect_add_json(sources, json);
}

json_t *provenance_sources_to_json(const GPtrArray *sources)
{
	json_t *array = json_array();

	for (guint i = 0; i < sources->len; i++)
		json_array_append_new(array, provenance_source_to_json(sources->pdata[i]));
	return array;
}

struct provenance *provenance_new(const char *name, const char *version, const char *build)
{
	struct provenance *provenance = g_new(struct provenance, 1);

	*provenance = (struct provenance){ g_strdup(name),           g_strdup(version),
					   g_strdup(build),          provenance_sources_new(),
					   provenance_sources_new(), .doubts = strings_new() };
	return provenance;
}

void provenance_mark_vendored(struct provenance *provenance, const struct built_from *built)
{
	for (guint i = 0; built->own == LISTED_ARCHIVE && i < provenance->sources->len; i++) {
		struct provenance_source *source = provenance->sources->pdata[i];

		source->vendored = !source->is_pin && !source->via;
	}
}

void provenance_free(struct provenance *provenance)
{
	if (!provenance)
		return;
	g_free(provenance->name);
	g_free(provenance->version);
	g_free(provenance->build);
	g_free(provenance->builder);
	g_ptr_array_unref(provenance->sources);
	g_ptr_array_unref(provenance->indirect);
	g_ptr_array_unref(provenance->doubts);
	g_clear_pointer(&provenance->built_from, built_from_free);
	g_free(provenance);
}

char *provenance_text(const struct provenance *provenance, const char *builder_version)
{
	g_autoptr(json_t) json =
		json_pack("{si so so so so s{ss ss*}}", "format", PROVENANCE_FORMAT, "name",
			  json_text(provenance->name), "version", json_text(provenance->version),
			  "build", json_text(provenance->build), "sources",
			  provenance_sources_to_json(provenance->sources), "builder", "name",
			  PKGTOOL_NAME, "version", builder_version);

	if (provenance->indirect->len)
		json_object_set_new(json, "indirect",
				    provenance_sources_to_json(provenance->indirect));
	if (builder_version || provenance->sandboxed)
		json_object_set_new(json, "sandboxed", json_boolean(provenance->sandboxed));
	return json_pretty(json);
}

static bool is_whole(const struct provenance_source *source)
{
	return source && *source->name &&
	       (str_is_hex(source->commit, 40) || str_is_hex(source->commit, 64));
}

struct provenance *provenance_parse(const char *text, size_t size, const char *origin,
				    GError **error)
{
	g_autoptr(json_t) json = json_parse(text, size, origin, error);
	const json_t *sources = json_object_get(json, "sources");
	const json_t *indirect = json_object_get(json, "indirect");
	const json_t *builder = json_object_get(json, "builder");

	if (!json || !json_check_format(json, PROVENANCE_FORMAT, origin, error))
		return NULL;
	if (!json_is_array(sources))
		return or_null(fail(error, ERR_INVALID, "%s has no list of sources", origin));
	g_autoptr(Provenance) provenance =
		provenance_new(json_get_text(json, "name"), json_get_text(json, "version"),
			       json_get_text(json, "build"));

	provenance->builder = g_strjoin(" ", json_get_text(builder, "name"),
					json_get_text(builder, "version"), NULL);
	provenance->sandboxed = json_get_bool(json, "sandboxed");
	for (size_t i = 0; i < json_array_size(sources); i++)
		if (!is_whole(provenance_sources_add_json(provenance->sources,
							  json_array_get(sources, i))))
			return or_null(fail(error, ERR_INVALID,
					    "%s: source %zu lacks a name or a full commit", origin,
					    i + 1));
	for (size_t i = 0; i < json_array_size(indirect); i++)
		if (!is_whole(provenance_indirect_add_json(provenance->indirect,
							   json_array_get(indirect, i))))
			return or_null(fail(error, ERR_INVALID,
					    "%s: indirect source %zu lacks a name or a full commit",
					    origin, i + 1));
	return g_steal_pointer(&provenance);
}

struct provenance *provenance_from_info(const struct package_info *info, GError **error)
{
	size_t size;
	const char *text = package_info_text(info, PROVENANCE_FILE, &size);
	g_autofree char *origin = g_strconcat(info->origin, ": info/" PROVENANCE_FILE, NULL);

	if (!text)
		return or_null(fail(error, ERR_NOT_FOUND, "%s has no info/" PROVENANCE_FILE,
				    info->origin));
	return provenance_parse(text, size, origin, error);
}

char *provenance_payload_path(const char *package_name)
{
	return g_strconcat(PROVENANCE_FOLDER "/", package_name, ".json", NULL);
}

struct provenance *provenance_read_installed(const char *prefix,
					     const struct package_record *record, GError **error)
{
	g_autofree char *relative = provenance_payload_path(record->name);
	g_autofree char *path = path_join(prefix, relative);
	size_t size;

	if (!path_is_contained(relative) || !fs_is_file(path))
		return NULL;
	g_autofree char *text = fs_read(path, JSON_MAX_BYTES, &size, error);
	g_autoptr(Provenance) provenance = text ? provenance_parse(text, size, path, error) : NULL;

	if (!provenance || !str_equal(provenance->version, record->version) ||
	    !str_equal(provenance->build, record->build))
		return NULL;
	str_replace(&provenance->name, g_strdup(record->name));
	return g_steal_pointer(&provenance);
}

static void add_commits(json_t *commits, const GPtrArray *sources, bool pins)
{
	for (guint i = 0; i < sources->len; i++) {
		const struct provenance_source *source = sources->pdata[i];
		g_autofree char *key = g_strdup(source->name);

		if (source->is_pin != pins)
			continue;
		for (int number = 2; json_object_get(commits, key); number++)
			str_replace(&key, g_strdup_printf("%s-%d", source->name, number));
		json_set_text(commits, key, source->commit);
	}
}

json_t *provenance_commits(const struct provenance *provenance)
{
	json_t *commits = json_object();

	add_commits(commits, provenance->sources, true);
	add_commits(commits, provenance->sources, false);
	return commits;
}
