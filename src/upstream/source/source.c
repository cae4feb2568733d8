#include "upstream/source/source.h"

#include "base/fs.h"
#include "base/hash.h"
#include "base/repo_url.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/git/tree.h"
#include "upstream/source/kinds.h"
#include "upstream/source/patch.h"
#include "upstream/source/place.h"

static const struct kind {
	const char *key;
	bool (*resolve)(const struct source_request *request, struct source *source,
			GError **error);
	bool (*place)(const struct source *source, const char *folder, GError **error);
} kinds[] = {
	[SOURCE_GIT] = { "git", git_source_resolve, git_source_place },
	[SOURCE_URL] = { "url", url_source_resolve, url_source_place },
	[SOURCE_PATH] = { "path", path_source_resolve, path_source_place },
};

static void free_patch(gpointer data)
{
	struct source_patch *patch = data;

	g_free(patch->file);
	g_free(patch->path);
	g_free(patch->sha256);
	patch_free(patch->content);
	g_free(patch);
}

static void clear_source(gpointer data)
{
	struct source *source = data;

	json_decref(source->spec);
	g_free(source->name);
	g_free(source->url);
	g_free(source->location);
	g_free(source->commit);
	g_free(source->describe);
	g_free(source->digest);
	g_ptr_array_unref(source->submodules);
	g_ptr_array_unref(source->patches);
	g_clear_pointer(&source->listing, g_array_unref);
}

/* The variants of an output share their sources. */
static void release_source(gpointer source)
{
	g_atomic_rc_box_release_full(source, clear_source);
}

struct source_resolver *source_resolver_new(const struct versions_file *versions,
					    const char *const *ignored)
{
	struct source_resolver *resolver = g_new0(struct source_resolver, 1);

	resolver->versions = versions;
	resolver->ignored = strings_new();
	for (; ignored && *ignored; ignored++)
		g_ptr_array_add(resolver->ignored, path_resolve(*ignored));
	g_mutex_init(&resolver->mutex);
	resolver->repos = repo_pool_new();
	resolver->commits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	resolver->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_source);
	return resolver;
}

void source_resolver_free(struct source_resolver *resolver)
{
	if (!resolver)
		return;
	g_hash_table_unref(resolver->sources);
	g_hash_table_unref(resolver->commits);
	g_hash_table_unref(resolver->repos);
	g_ptr_array_unref(resolver->ignored);
	g_mutex_clear(&resolver->mutex);
	g_free(resolver);
}

static bool fail_at_value(GError **error, const struct output *output, const json_t *value)
{
	if (error && error_is(*error, ERR_NOT_FOUND))
		fail_as(error, ERR_INVALID);
	return fail_locate(error, output_locate(output, value));
}

bool fail_source(GError **error, const struct source_request *request, const char *key)
{
	const json_t *value = json_object_get(request->spec, key);

	return fail_at_value(error, request->output, value ? value : request->spec);
}

const struct pin *pin_at_commit(const struct versions_file *versions, const char *commit,
				const char *url)
{
	const struct pin *found = NULL;

	for (unsigned i = 0; versions && i < versions->pins->len; i++) {
		const struct pin *pin = versions->pins->pdata[i];

		if (!str_equal(pin->commit, commit))
			continue;
		g_autofree char *location = pin_location(versions, pin);

		if (repo_url_same(location, url))
			return pin;
		if (!found)
			found = pin;
	}
	return found;
}

static bool load_patch(struct source *source, const char *file, const char *folder, GError **error)
{
	struct source_patch *patch = g_new0(struct source_patch, 1);
	size_t size;

	g_ptr_array_add(source->patches, patch);
	patch->file = g_strdup(file);
	patch->path = g_path_is_absolute(file) ? g_strdup(file) : path_join(folder, file);
	if (!fs_exists(patch->path)) {
		fail(error, ERR_INVALID, "the patch %s does not exist", file);
		return fail_hint(error, "patches are found from the recipe's folder, %s", folder);
	}
	g_autofree char *text = fs_read(patch->path, PATCH_MAX_BYTES, &size, error);

	if (!text)
		return false;
	patch->sha256 = hash_bytes(HASH_SHA256, text, size);
	patch->content = patch_parse(file, text, size, error);
	return patch->content != NULL;
}

static bool load_patches(const struct source_request *request, struct source *source,
			 GError **error)
{
	const json_t *files = json_object_get(request->spec, "patches");

	for (size_t i = 0; i < json_array_size(files); i++) {
		const json_t *file = json_array_get(files, i);

		if (json_is_string(file) && !load_patch(source, json_string_value(file),
							request->output->recipe_dir, error))
			return fail_at_value(error, request->output, file);
	}
	return true;
}

/* Checks the keys that say where the source goes, and makes them part of its digest. */
static bool add_destination(const struct source_request *request, struct source *source,
			    GError **error)
{
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	hasher_add_field(hasher, source->digest);
	for (const char *const *key = STRV("target_directory", "file_name"); *key; key++) {
		const char *value = json_get_text(request->spec, *key);

		if (!str_empty(value) && !path_is_contained(value)) {
			fail(error, ERR_INVALID, "%s must stay inside the work directory", *key);
			return fail_source(error, request, *key);
		}
		hasher_add_field(hasher, value ? value : "");
	}
	str_replace(&source->digest, hasher_finish(hasher));
	return true;
}

static struct source *resolve(const struct source_request *request, GError **error)
{
	struct source *source = g_atomic_rc_box_new0(struct source);

	source->spec = json_deep_copy(request->spec);
	source->submodules = g_ptr_array_new_with_free_func((GDestroyNotify)submodule_free);
	source->patches = g_ptr_array_new_with_free_func(free_patch);
	while (source->kind < SOURCE_PATH &&
	       !json_object_get(source->spec, kinds[source->kind].key))
		source->kind++;
	if (load_patches(request, source, error) &&
	    kinds[source->kind].resolve(request, source, error) &&
	    add_destination(request, source, error))
		return source;
	release_source(source);
	return NULL;
}

static struct source *resolve_once(const struct source_request *request, GError **error)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED =
		g_mutex_locker_new(&request->resolver->mutex);
	g_autofree char *entry = json_compact(request->spec);
	g_autofree char *key = g_strconcat(entry, request->output->recipe_path, NULL);
	struct source *source = g_hash_table_lookup(request->resolver->sources, key);

	if (!source && (source = resolve(request, error)))
		g_hash_table_insert(request->resolver->sources, g_steal_pointer(&key), source);
	return source ? g_atomic_rc_box_acquire(source) : NULL;
}

GPtrArray *sources_resolve(struct source_resolver *resolver, const struct output *output,
			   GError **error)
{
	g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(release_source);
	const json_t *specs = json_object_get(output->recipe, "source");

	for (size_t i = 0; i < json_array_size(specs); i++) {
		struct source_request request = { resolver, output, json_array_get(specs, i) };
		struct source *source = resolve_once(&request, error);

		if (!source)
			return NULL;
		g_ptr_array_add(sources, source);
	}
	return g_steal_pointer(&sources);
}

static bool materialise(const struct source *source, const char *work_dir, GError **error)
{
	const char *target = json_get_text(source->spec, "target_directory");
	g_autofree char *folder = place_path(work_dir, str_empty(target) ? "." : target, error);

	if (!folder || !fs_make_dirs(folder, error) ||
	    !kinds[source->kind].place(source, folder, error))
		return false;
	for (unsigned i = 0; i < source->patches->len; i++) {
		const struct source_patch *patch = source->patches->pdata[i];

		if (!patch_apply(patch->content, folder, error))
			return false;
	}
	return true;
}

bool sources_materialise(const GPtrArray *sources, const char *work_dir, GError **error)
{
	if (!fs_make_dirs(work_dir, error))
		return false;
	for (unsigned i = 0; i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		if (!materialise(source, work_dir, error))
			return fail_context(error, "source %s", source->name);
	}
	return true;
}

bool sources_check_changes(const GPtrArray *sources, bool *changed, GError **error)
{
	*changed = false;
	for (unsigned i = 0; i < sources->len; i++) {
		const struct source *source = sources->pdata[i];
		g_autofree char *path = path_source_changed_file(source);

		if (!path)
			continue;
		if (source->commit && !source->dirty) {
			fail(error, ERR_FAILED,
			     "%s was changed during this run, so the source is no longer "
			     "commit " SHORT_COMMIT,
			     path, source->commit);
			return fail_hint(error, "run it again");
		}
		report_warning("%s was changed during this run, so the step cannot be reused",
			       path);
		*changed = true;
	}
	return true;
}
