#include "upstream/source/source.h"

#include "base/confined.h"
#include "base/fs.h"
#include "base/hash.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/git/tree.h"
#include "upstream/source/content_hash.h"
#include "upstream/source/kinds.h"
#include "upstream/source/patch.h"

static const struct kind {
	bool (*resolve)(const struct source_request *request, struct source *source,
			GError **error);
	bool (*place)(const struct source *source, const char *folder, GError **error);
} kinds[] = {
	[SOURCE_GIT] = { git_source_resolve, git_source_place },
	[SOURCE_URL] = { url_source_resolve, url_source_place },
	[SOURCE_PATH] = { path_source_resolve, path_source_place },
};

static void free_patch(gpointer data)
{
	struct source_patch *patch = data;

	g_free(patch->file);
	g_free(patch->sha256);
	patch_free(patch->content);
	g_free(patch);
}

static void clear_source(gpointer data)
{
	struct source *source = data;

	source_spec_unref(source->spec);
	g_free(source->name);
	g_free(source->url);
	g_free(source->location);
	g_free(source->commit);
	g_free(source->describe);
	g_free(source->digest);
	g_free(source->refs);
	g_free(source->within);
	text_map_free(source->git_variables);
	g_clear_pointer(&source->held, temp_dir_free);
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
	resolver->followed =
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
				      (GDestroyNotify)g_ptr_array_unref);
	return resolver;
}

void source_resolver_free(struct source_resolver *resolver)
{
	if (!resolver)
		return;
	g_hash_table_unref(resolver->followed);
	g_hash_table_unref(resolver->sources);
	g_hash_table_unref(resolver->commits);
	g_hash_table_unref(resolver->repos);
	g_ptr_array_unref(resolver->ignored);
	g_mutex_clear(&resolver->mutex);
	g_free(resolver);
}

char *listed_patch_stored_path(const char *sha256)
{
	return g_strconcat("info/listed_patches/", sha256, ".patch", NULL);
}

/* The first of its patches with this content, or NULL. */
static struct source_patch *find_patch(const struct source *source, const char *sha256)
{
	for (guint i = 0; sha256 && i < source->patches->len; i++)
		if (str_equal(((struct source_patch *)source->patches->pdata[i])->sha256, sha256))
			return source->patches->pdata[i];
	return NULL;
}

static bool load_patch(struct source *source, const char *file, const char *folder, GError **error)
{
	struct source_patch *patch = g_new0(struct source_patch, 1);
	const char *named, *rest;
	size_t size;

	g_ptr_array_add(source->patches, patch);
	patch->file = g_strdup(file);
	/* Every other folder is a step's, so the patch is read when it is applied. */
	if (!late_path_split(file, &(struct late_folders){ .recipe_dir = folder }, &named, &rest,
			     NULL))
		return true;
	g_autofree char *path = g_path_is_absolute(rest) ? g_strdup(rest) : path_join(folder, rest);

	str_replace(&patch->file, g_strdup(rest));
	if (!fs_exists(path)) {
		fail(error, ERR_INVALID, "the patch %s does not exist", file);
		return fail_hint(error, "patches are found from the recipe's folder, %s", folder);
	}
	g_autofree char *text = fs_read(path, PATCH_MAX_BYTES, &size, error);

	if (!text)
		return false;
	patch->sha256 = hash_bytes(HASH_SHA256, text, size);
	g_autofree char *stored = listed_patch_stored_path(patch->sha256);
	const struct source_patch *first = find_patch(source, patch->sha256);

	/* A rebuild has the package's copy of a listed patch, and may have the recipe's too. */
	if (first->is_listed) {
		g_ptr_array_remove(source->patches, patch);
		return true;
	}
	patch->is_listed = g_str_has_suffix(path, stored);
	patch->content = patch_parse(file, text, size, error);
	return patch->content != NULL;
}

static bool load_patches(const struct source_request *request, struct source *source,
			 GError **error)
{
	const struct source_spec *spec = request->spec;

	for (guint i = 0; i < spec->patches->len; i++)
		if (!load_patch(source, spec->patches->pdata[i], request->recipe->dir, error))
			return fail_source(error, spec->where.patches[i]);
	return true;
}

static bool insert_listed_patch(struct source *source, const struct listed_patch *listed,
				int position, GError **error)
{
	if (!listed->text) {
		fail(error, ERR_INVALID, "%s lists the patch %s, but has no such file",
		     source->pin->from, listed->file);
		return fail_hint(
			error, "remove `patches = true`, and give the recipe's source its patches");
	}
	struct source_patch *patch = g_new(struct source_patch, 1);
	size_t size;
	const char *text = g_bytes_get_data(listed->text, &size);

	*patch = (struct source_patch){ g_strdup(listed->file), g_strdup(listed->sha256),
					patch_parse(listed->file, text ?: "", size, error),
					.is_listed = true };
	g_ptr_array_insert(source->patches, position, patch);
	return patch->content != NULL;
}

/* They come before the recipe's own. One that the recipe has a copy of is applied only once. */
static bool add_listed_patches(struct source *source, GError **error)
{
	const struct pin *pin = source->pin;
	const struct pin_entry *entry = pin && pin->applies_patches ? pin_current_entry(pin) : NULL;
	int count = 0;

	for (guint i = 0; entry && i < entry->patches->len; i++) {
		const struct listed_patch *listed = entry->patches->pdata[i];
		struct source_patch *copy = find_patch(source, listed->sha256);

		if (copy)
			copy->is_listed = true;
		else if (!insert_listed_patch(source, listed, count++, error))
			return fail_locate(error, pin_place(pin, "patches"));
	}
	return true;
}

static bool check_contained(const char *key, const char *path, struct location where,
			    GError **error)
{
	return str_empty(path) || path_is_contained(path) ||
	       fail_at(error, where, "%s must stay inside the work directory", key);
}

/* A path source or a filtered one may have only a part of its commit. */
static bool needs_scope(const struct source *source, const struct source_patch *patch)
{
	return patch->is_listed && (source->within || source_spec_is_filtered(source->spec));
}

static void add_patterns(struct hasher *hasher, const char *key, const GPtrArray *patterns)
{
	for (const char *const *pattern = strings_vector(patterns); *pattern; pattern++) {
		hasher_add_field(hasher, key);
		hasher_add_field(hasher, *pattern);
	}
}

/* What a late patch holds is in a source or a dependency, which count for themselves. */
static void add_patch_places(struct hasher *hasher, const struct source *source)
{
	for (guint i = 0; i < source->patches->len; i++) {
		const struct source_patch *patch = source->patches->pdata[i];

		if (needs_scope(source, patch))
			hasher_add_field(hasher, source->within ?: "");
		if (!patch->content) {
			g_autofree char *place = g_strdup_printf("patch %u %s", i, patch->file);

			hasher_add_field(hasher, place);
		}
	}
}

/* Each adds nothing unless it is given. */
static void add_choices(struct hasher *hasher, const struct source_spec *spec)
{
	if (spec->unpacking != UNPACK_ARCHIVES)
		hasher_add_field(hasher, spec->unpacking == UNPACK_ALWAYS ? "unpacked" : "packed");
	if (!spec->hoists)
		hasher_add_field(hasher, "not hoisted");
	for (enum hash_kind kind = 0; kind < HASH_KINDS; kind++)
		if (spec->content_checksums[kind])
			hasher_add_field(hasher, spec->content_checksums[kind]);
	add_patterns(hasher, "not hashed", spec->content_skips);
}

/* Checks the keys that say where the source goes, and makes them part of its digest. */
static bool add_destination(struct source *source, GError **error)
{
	const struct source_spec *spec = source->spec;
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);

	if (!check_contained("target_directory", spec->target_directory,
			     spec->where.target_directory, error) ||
	    !check_contained("file_name", spec->file_name, spec->where.file_name, error))
		return false;
	hasher_add_field(hasher, source->digest);
	hasher_add_field(hasher, spec->target_directory ?: "");
	hasher_add_field(hasher, spec->file_name ?: "");
	add_patch_places(hasher, source);
	add_choices(hasher, spec);
	/* A folder's digest is of the files that its filter has chosen. */
	if (!path_source_is_folder(source)) {
		add_patterns(hasher, "include", spec->filter.include);
		add_patterns(hasher, "exclude", spec->filter.exclude);
	}
	str_replace(&source->digest, hasher_finish(hasher));
	return true;
}

static struct source *resolve(const struct source_request *request, GError **error)
{
	struct source *source = g_atomic_rc_box_new0(struct source);

	source->spec = source_spec_ref(request->spec);
	source->submodules = g_ptr_array_new_with_free_func((GDestroyNotify)submodule_free);
	source->patches = g_ptr_array_new_with_free_func(free_patch);

	if (load_patches(request, source, error) &&
	    kinds[source->spec->kind].resolve(request, source, error) &&
	    add_listed_patches(source, error) && add_destination(source, error))
		return source;
	release_source(source);
	return NULL;
}

static struct source *resolve_once(const struct source_request *request, GError **error)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED =
		g_mutex_locker_new(&request->resolver->mutex);
	g_autofree char *key = g_strconcat(request->spec->identity, request->recipe->path, NULL);
	struct source *source = g_hash_table_lookup(request->resolver->sources, key);

	if (!source && (source = resolve(request, error)))
		g_hash_table_insert(request->resolver->sources, g_steal_pointer(&key), source);
	if (source && source->awaits_name && request->recipe->name) {
		str_replace(&source->name, g_strdup(request->recipe->name));
		source->awaits_name = false;
	}
	return source ? g_atomic_rc_box_acquire(source) : NULL;
}

GPtrArray *sources_resolve(struct source_resolver *resolver, const GPtrArray *specs,
			   const struct source_owner *recipe, GError **error)
{
	g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(release_source);

	for (guint i = 0; i < specs->len; i++) {
		struct source_request request = { resolver, recipe, specs->pdata[i] };
		struct source *source = resolve_once(&request, error);

		if (!source)
			return NULL;
		g_ptr_array_add(sources, source);
	}
	return g_steal_pointer(&sources);
}

static bool apply_patch(const struct source *source, const struct source_patch *patch,
			const char *folder, GError **error)
{
	if (!needs_scope(source, patch))
		return patch_apply(patch->content, folder, error);
	g_autofree char *root = source_repository(source);
	g_autoptr(Repo) repo =
		source->within ? repo_open_in_place(root, error) : repo_open(root, error);
	struct patch_scope scope = { repo, source->commit, source->within ?: "",
				     source->spec->filter };

	return repo && patch_apply_within(patch->content, folder, &scope, error);
}

/* It must lie within the folder that it names: no key covers what is outside. */
static char *find_late_patch(const char *file, const struct late_folders *folders, GError **error)
{
	const char *folder, *rest;

	if (!late_path_split(file, folders, &folder, &rest, error))
		return NULL;
	g_autofree char *path = confined_resolve(folder, rest, error);

	if (path && !fs_is_file(path))
		return or_null(fail(error, ERR_INVALID, "the patch %s does not exist", file));
	return g_steal_pointer(&path);
}

static bool apply_late_patch(const char *file, const char *path, const char *folder, GError **error)
{
	size_t size;
	g_autofree char *text = fs_read(path, PATCH_MAX_BYTES, &size, error);
	g_autoptr(Patch) content = text ? patch_parse(file, text, size, error) : NULL;

	return content && patch_apply(content, folder, error);
}

static bool apply_patches(const struct source *source, const char *folder,
			  const struct late_folders *folders, GError **error)
{
	bool in_step = folders->prefix != NULL;

	for (guint i = 0; i < source->patches->len; i++) {
		const struct source_patch *patch = source->patches->pdata[i];
		g_autofree char *late = patch->content ? NULL
						       : find_late_patch(patch->file, folders,
									 in_step ? error : NULL);

		if (!patch->content && !late)
			return !in_step;
		if (late ? !apply_late_patch(patch->file, late, folder, error)
			 : !apply_patch(source, patch, folder, error))
			return false;
	}
	return true;
}

static bool materialise(const struct source *source, const struct late_folders *folders,
			GError **error)
{
	const char *target = source->spec->target_directory;
	g_autofree char *folder =
		confined_resolve(folders->src_dir, str_empty(target) ? "." : target, error);

	return folder && fs_make_dirs(folder, error) &&
	       kinds[source->spec->kind].place(source, folder, error) &&
	       content_hash_verify(source->spec, folder, error) &&
	       apply_patches(source, folder, folders, error);
}

bool sources_materialise(const GPtrArray *sources, const struct late_folders *folders,
			 GError **error)
{
	if (!fs_make_dirs(folders->src_dir, error))
		return false;
	for (unsigned i = 0; i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		if (!materialise(source, folders, error))
			return fail_context(error, "source %s", source->name);
	}
	return true;
}

bool sources_try(const GPtrArray *sources, const char *scratch, GError **error)
{
	return sources_materialise(sources, &(struct late_folders){ .src_dir = scratch }, error);
}

bool sources_were_edited(const GPtrArray *sources)
{
	for (unsigned i = 0; i < sources->len; i++)
		if (g_atomic_int_get(&((struct source *)sources->pdata[i])->was_edited))
			return true;
	return false;
}

struct text_map *sources_git_variables(const GPtrArray *sources)
{
	struct text_map *variables = text_map_new();

	for (guint i = 0; i < sources->len; i++)
		text_map_update(variables,
				((const struct source *)sources->pdata[i])->git_variables);
	return variables;
}

char *source_repository(const struct source *source)
{
	size_t inside = str_empty(source->within) ? 0 : strlen(source->within) + 1;

	return g_strndup(source->location, strlen(source->location) - inside);
}

char *source_folder(const struct source *source, const char *work_dir)
{
	g_autofree char *folder = path_join(work_dir, source->spec->target_directory ?: "");

	return path_resolve(folder);
}

json_t *sources_finalized(const GPtrArray *sources)
{
	json_t *list = json_array();

	for (guint i = 0; i < sources->len; i++) {
		const struct source *source = sources->pdata[i];

		json_array_append_new(list, source_spec_finalized(source->spec, source->commit));
	}
	return list;
}
