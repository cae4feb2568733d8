/* The `source` of a meta.yaml, in the shape that conda/source_spec.h reads. */
#include "base/redact.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/source_spec.h"
#include "recipe/expr/value.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/sections.h"

/* One entry as it was written, and what is made of it. */
struct entry {
	struct json_places *places;
	const json_t *written;
	json_t *made;
};

static struct location place_of(const struct entry *entry, const char *key)
{
	return json_places_find(entry->places,
				json_object_get(entry->written, key) ?: entry->written);
}

static bool has(const struct entry *entry, const char *key)
{
	return meta_is_set(meta_get(entry->written, key));
}

/* Takes `text`, and gives it the place of `source`. */
static json_t *placed_text(const struct entry *entry, char *text, const json_t *source)
{
	return meta_placed(entry->places, value_take(text), source);
}

/* Copies the single value at `key`, if it is set. */
static bool copy_text(const struct entry *entry, const char *key, const char *to, GError **error)
{
	if (!has(entry, key))
		return true;
	json_t *text = meta_text(entry->places, meta_get(entry->written, key), error);

	return json_object_set_new(entry->made, to, text) == 0;
}

static bool copy_texts(const struct entry *entry, const char *key, GError **error)
{
	if (!has(entry, key))
		return true;
	json_t *texts = meta_texts(entry->places, meta_get(entry->written, key), error);

	return json_object_set_new(entry->made, key, texts) == 0;
}

/* Replaces a text that was copied, and takes the new one. */
static void rewrite(const struct entry *entry, const char *key, char *text)
{
	json_object_set_new(entry->made, key,
			    placed_text(entry, text, json_object_get(entry->made, key)));
}

static bool copy_inner_path(const struct entry *entry, const char *key, const char *to,
			    GError **error)
{
	if (!copy_text(entry, key, to, error))
		return false;
	const char *path = json_get_text(entry->made, to);

	if (!path || path_is_contained(path))
		return true;
	fail_at(error, place_of(entry, key), "`%s` must stay inside the work directory", key);
	return fail_hint(error, "write a relative path without `..`");
}

/* One that is there but empty becomes zeros, so that the build prints the right value. */
static bool copy_checksum(const struct entry *entry, const char *key, enum hash_kind kind,
			  GError **error)
{
	if (!json_object_get(entry->written, key))
		return true;
	json_object_set_new(entry->made, key,
			    placed_text(entry, g_strnfill(hash_digits(kind), '0'),
					json_object_get(entry->written, key)));
	return copy_text(entry, key, key, error);
}

static bool copy_content_checksums(const struct entry *entry, GError **error)
{
	return copy_checksum(entry, "content_sha256", HASH_SHA256, error) &&
	       copy_checksum(entry, "content_sha384", HASH_SHA384, error) &&
	       copy_checksum(entry, "content_sha512", HASH_SHA512, error) &&
	       copy_texts(entry, "content_hash_skip", error);
}

static bool ends_with_any(const char *name, const char *const *endings)
{
	for (; *endings; endings++)
		if (g_str_has_suffix(name, *endings))
			return true;
	return false;
}

static char *last_part(const char *url)
{
	g_autofree char *public = redact_url(url);

	public[strcspn(public, "?#")] = '\0';
	return g_path_get_basename(public);
}

/* The name in the recipe alone decides. A wheel is both unpacked and kept. */
static void choose_unpacking(const struct entry *entry, const char *url)
{
	g_autofree char *name = g_strdup(json_get_text(entry->made, "file_name")) ?: last_part(url);
	bool is_wheel = g_str_has_suffix(name, ".whl");
	bool is_archive = ends_with_any(name, STRV(".7z", ".deb", ".rpm", ".tar", ".tar.bz2",
						   ".tar.gz", ".tar.lzma", ".tar.xz", ".tar.z",
						   ".tar.Z", ".tar.zst", ".tgz", ".zip"));

	if (is_archive)
		json_object_del(entry->made, "file_name");
	else
		json_set_text(entry->made, "file_name", name);
	if (is_archive || is_wheel)
		json_object_set_new(entry->made, "unpack", json_true());
	if (is_wheel || has(entry, "no_hoist"))
		json_object_set_new(entry->made, "hoist", json_false());
}

static bool translate_url(const struct entry *entry, GError **error)
{
	if (!copy_texts(entry, "url", error) || !copy_inner_path(entry, "fn", "file_name", error))
		return false;
	json_t *urls = json_object_get(entry->made, "url");

	for (size_t i = 0; i < json_array_size(urls); i++) {
		const json_t *url = json_array_get(urls, i);
		const char *text = json_string_value(url);

		if (!strstr(text, "://") && !source_url_is_path(text))
			json_array_set_new(urls, i,
					   placed_text(entry, g_strconcat("./", text, NULL), url));
	}
	if (json_array_size(urls))
		choose_unpacking(entry, json_string_value(json_array_get(urls, 0)));
	if (json_array_size(urls) == 1)
		json_object_set(entry->made, "url", json_array_get(urls, 0));
	for (enum hash_kind kind = 0; kind < HASH_KINDS; kind++)
		if (!copy_checksum(entry, hash_name(kind), kind, error))
			return false;
	return true;
}

/* The three keys mean the same: whatever `git checkout` takes in a fresh clone. */
static bool translate_rev(const struct entry *entry, GError **error)
{
	for (const char *const *key = STRV("git_rev", "git_tag", "git_branch"); *key; key++) {
		if (has(entry, *key) && json_object_get(entry->made, "rev")) {
			fail_at(error, place_of(entry, *key),
				"a source takes only one of git_rev, git_tag and git_branch");
			return fail_hint(error, "keep one: each takes a commit, a tag or a branch");
		}
		if (!copy_text(entry, *key, "rev", error))
			return false;
	}
	const char *rev = json_get_text(entry->made, "rev");
	const char *branch = rev ? path_within(rev, "origin") : NULL;

	if (!str_empty(branch))
		rewrite(entry, "rev", g_strdup(branch));
	return true;
}

static bool translate_git(const struct entry *entry, GError **error)
{
	if (!copy_text(entry, "git_url", "git", error) || !translate_rev(entry, error))
		return false;
	json_set_text(entry->made, "lfs", "if_used");
	if (repo_url_is_relative(json_get_text(entry->made, "git")))
		json_object_set_new(entry->made, "checkout", json_true());
	return true;
}

static bool translate_path(const struct entry *entry, GError **error)
{
	if (!copy_text(entry, "path", "path", error))
		return false;
	rewrite(entry, "path", path_expand_home(json_get_text(entry->made, "path")));
	json_object_set_new(entry->made, "use_gitignore", json_false());
	json_object_set_new(entry->made, "unpack", json_false());
	return true;
}

static bool refuse(const struct entry *entry, const char *key, const char *system, GError **error)
{
	fail_at(error, place_of(entry, key), "%s sources (`%s`) are not supported", system, key);
	return fail_hint(error, "take a git mirror with `git_url`, an archive with `url`, or check "
				"it out beforehand and name the folder with `path`");
}

/* Of several addresses in one entry, the first in this order counts. */
static bool translate_address(const struct entry *entry, GError **error)
{
	if (has(entry, "url"))
		return translate_url(entry, error);
	if (has(entry, "git_url"))
		return translate_git(entry, error);
	if (has(entry, "hg_url"))
		return refuse(entry, "hg_url", "Mercurial", error);
	if (has(entry, "svn_url"))
		return refuse(entry, "svn_url", "Subversion", error);
	return !has(entry, "path") || translate_path(entry, error);
}

/* An entry without an address patches what the entries before it have put in its folder. */
static void pass_patches_on(struct rendering *rendering, const struct entry *entry, json_t *list)
{
	json_t *patches = json_object_get(entry->made, "patches");
	const char *folder = json_get_text(entry->made, "target_directory");

	for (size_t i = json_array_size(list); patches && i-- > 0;) {
		json_t *earlier = json_array_get(list, i);

		if (!str_equal(json_get_text(earlier, "target_directory"), folder))
			continue;
		if (json_array_extend(json_object_get(earlier, "patches"), patches) < 0)
			json_object_set(earlier, "patches", patches);
		return;
	}
	if (json_array_size(patches))
		rendering_warn(rendering, place_of(entry, "patches"),
			       "these patches are not applied, as no url, git_url or path fills "
			       "their folder");
}

static bool add_entry(struct rendering *rendering, const json_t *written,
		      struct json_places *places, json_t *list, GError **error)
{
	g_autoptr(json_t) made = meta_placed(places, json_object(), written);
	const struct entry entry = { places, written, made };

	if (!json_is_object(written)) {
		fail_at(error, json_places_find(places, written), "a source is a map, not %s",
			value_type(written));
		return fail_hint(error, "write `url: ...`, `git_url: ...` or `path: ...`");
	}
	if (!translate_address(&entry, error))
		return false;
	bool has_address = json_object_size(made) > 0;

	if (!copy_inner_path(&entry, "folder", "target_directory", error) ||
	    !copy_texts(&entry, "patches", error) || !copy_content_checksums(&entry, error))
		return false;
	if (has_address)
		json_array_append(list, made);
	else
		pass_patches_on(rendering, &entry, list);
	return true;
}

json_t *translate_source_list(struct rendering *rendering, const json_t *source,
			      struct json_places *places, GError **error)
{
	g_autoptr(json_t) entries = meta_items(meta_is_set(source) ? source : NULL);
	g_autoptr(json_t) list = json_array();

	for (size_t i = 0; i < json_array_size(entries); i++)
		if (!add_entry(rendering, json_array_get(entries, i), places, list, error))
			return NULL;
	json_t *first = json_array_get(list, 0);

	if (first && !json_object_get(first, "url"))
		json_object_set_new(first, "git_variables", json_true());
	return g_steal_pointer(&list);
}

bool translate_sources(const struct meta_output *output, json_t *rendered, GError **error)
{
	const json_t *written = output->has_stage ? NULL : meta_get(output->top, "source");
	g_autoptr(json_t) list =
		translate_source_list(output->rendering, written, output->places, error);

	if (json_array_size(list))
		json_object_set(rendered, "source", list);
	return list != NULL;
}
