#include "conda/source_spec.h"

#include "base/json_places.h"
#include "base/str.h"

static const char *const kind_keys[] = {
	[SOURCE_GIT] = "git", [SOURCE_URL] = "url", [SOURCE_PATH] = "path"
};

static struct location place_of(const struct source_spec *spec, const char *key)
{
	return json_places_find(spec->places, json_object_get(spec->stored, key) ?: spec->stored);
}

static void find_places(struct source_spec *spec)
{
	const json_t *patches = json_object_get(spec->stored, "patches");

	spec->where = (struct source_places){
		.address = place_of(spec, kind_keys[spec->kind]),
		.rev = place_of(spec, "rev"),
		.expected_commit = place_of(spec, "expected_commit"),
		.file_name = place_of(spec, "file_name"),
		.target_directory = place_of(spec, "target_directory"),
		.attestation = place_of(spec, "attestation"),
		.patches = g_new(struct location, json_array_size(patches)),
	};
	for (size_t i = 0; i < json_array_size(patches); i++)
		spec->where.patches[i] = json_places_find(spec->places, json_array_get(patches, i));
}

static void read_address(struct source_spec *spec)
{
	while (spec->kind < SOURCE_PATH && !json_object_get(spec->stored, kind_keys[spec->kind]))
		spec->kind++;
	const json_t *written = json_object_get(spec->stored, kind_keys[spec->kind]);

	spec->mirrors = json_to_strings(written);
	if (json_is_string(written))
		strings_add(spec->mirrors, json_string_value(written));
	spec->address = spec->mirrors->len ? spec->mirrors->pdata[0] : NULL;
}

static void read_checksums(struct source_spec *spec)
{
	for (enum hash_kind kind = 0; kind < HASH_KINDS; kind++) {
		g_autofree char *key = g_strconcat("content_", hash_name(kind), NULL);

		spec->checksums[kind] = json_get_text(spec->stored, hash_name(kind));
		spec->content_checksums[kind] = json_get_text(spec->stored, key);
	}
	spec->content_skips = json_to_strings(json_object_get(spec->stored, "content_hash_skip"));
}

struct source_spec *source_spec_from_json(json_t *json, struct json_places *places)
{
	struct source_spec *spec = g_atomic_rc_box_new0(struct source_spec);

	spec->stored = json_incref(json);
	spec->places = places ? json_places_ref(places) : NULL;
	read_address(spec);
	spec->rev = json_get_text(json, "rev");
	spec->expected_commit = json_get_text(json, "expected_commit");
	spec->lfs = str_equal(json_get_text(json, "lfs"), "if_used") ? LFS_IF_USED
		    : json_get_bool(json, "lfs")                     ? LFS_ALWAYS
								     : LFS_NEVER;
	spec->submodules = !json_is_false(json_object_get(json, "submodules"));
	spec->is_checkout =
		spec->kind == SOURCE_GIT && spec->address && json_get_bool(json, "checkout");
	spec->sets_git_variables = json_get_bool(json, "git_variables");
	read_checksums(spec);
	spec->unpacking = !json_object_get(json, "unpack") ? UNPACK_ARCHIVES
			  : json_get_bool(json, "unpack")  ? UNPACK_ALWAYS
							   : UNPACK_NEVER;
	spec->hoists = !json_is_false(json_object_get(json, "hoist"));
	spec->has_attestation = json_object_get(json, "attestation") != NULL;
	spec->file_name = json_get_text(json, "file_name");
	spec->target_directory = json_get_text(json, "target_directory");
	spec->use_gitignore = !json_is_false(json_object_get(json, "use_gitignore"));
	spec->filter = json_to_globs(json_object_get(json, "filter"));
	spec->patches = json_to_strings(json_object_get(json, "patches"));
	spec->identity = json_compact(json);
	find_places(spec);
	return spec;
}

struct source_spec *source_spec_moved(const struct source_spec *spec, const char *address,
				      const char *rev)
{
	g_autoptr(json_t) json = json_deep_copy(spec->stored);

	json_set_text(json, kind_keys[spec->kind], address);
	json_set_text(json, "rev", rev);
	return source_spec_from_json(json, NULL);
}

struct source_spec *source_spec_ref(const struct source_spec *spec)
{
	return g_atomic_rc_box_acquire((struct source_spec *)spec);
}

static void clear_spec(gpointer data)
{
	struct source_spec *spec = data;

	g_ptr_array_unref(spec->mirrors);
	g_ptr_array_unref(spec->content_skips);
	globs_clear(&spec->filter);
	g_ptr_array_unref(spec->patches);
	g_free(spec->identity);
	g_free(spec->where.patches);
	json_decref(spec->stored);
	json_places_unref(spec->places);
}

void source_spec_unref(struct source_spec *spec)
{
	if (spec)
		g_atomic_rc_box_release_full(spec, clear_spec);
}

GPtrArray *source_specs_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)source_spec_unref);
}

bool source_spec_is_filtered(const struct source_spec *spec)
{
	return *strings_vector(spec->filter.include) || *strings_vector(spec->filter.exclude);
}

json_t *source_spec_finalized(const struct source_spec *spec, const char *commit)
{
	json_t *entry = json_deep_copy(spec->stored);
	const char *key = kind_keys[spec->kind];

	if (spec->kind == SOURCE_PATH || !spec->address)
		return entry;
	json_object_set_new(entry, key,
			    json_get_text(entry, key) ? json_text(spec->mirrors->pdata[0])
						      : json_from_strings(spec->mirrors));
	if (spec->kind == SOURCE_GIT)
		json_set_text(entry, "rev", commit);
	return entry;
}

bool checksum_is_blank(const char *checksum)
{
	return checksum && !checksum[strspn(checksum, "0")];
}

bool checksum_compare(const char *key, const char *expected, const char *actual, GError **error)
{
	if (checksum_is_blank(expected)) {
		fail(error, ERR_INVALID, "the recipe's %s is blank, and the file's is %s", key,
		     actual);
		return fail_hint(error, "if you trust this download, write `%s: %s`", key, actual);
	}
	return g_ascii_strcasecmp(expected, actual) == 0 ||
	       fail(error, ERR_INVALID, "wrong %s checksum: expected %s, but got %s", key, expected,
		    actual);
}

bool source_url_is_path(const char *url)
{
	return g_regex_match_simple("^(\\.\\.?|~)?/", url, G_REGEX_RAW, 0);
}
