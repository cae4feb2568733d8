/* Pins in JSON: any object, at any depth, that has a git URL and a revision. */
#include "base/archive/extract.h"
#include "base/json.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pins/pin_format.h"

#define MAX_DEPTH 32

/* In order of preference. */
#define URL_KEYS                                                                                   \
	STRV("git_url", "git_repository", "git_repo", "git", "repository", "repository_url",       \
	     "repo", "repo_url", "url", "remote", "location")
#define COMMIT_KEYS                                                                                \
	"git_commit", "commit", "commit_hash", "git_rev", "git_sha", "git_hash", "git_tag"
#define REF_KEYS                                                                                   \
	STRV(COMMIT_KEYS, "rev", "revision", "sha", "hash", "git_ref", "ref", "tag", "git_branch", \
	     "branch")

static const char *member_text(const json_t *object, const char *wanted)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)object, key, value)
		if (json_string_length(value) && pin_names_equal(key, wanted))
			return json_string_value(value);
	return NULL;
}

static const char *first_text(const json_t *object, const char *const *keys)
{
	const char *text = NULL;

	for (; *keys && !text; keys++)
		text = member_text(object, *keys);
	return text;
}

static const char *first_hash(const json_t *object, const char *const *keys)
{
	for (; *keys; keys++) {
		const char *text = member_text(object, *keys);

		if (text && str_is_hex(text, COMMIT_DIGITS))
			return text;
	}
	return NULL;
}

static const char *repository_of(const json_t *object)
{
	const char *url = first_text(object, URL_KEYS);

	/* The hash beside an archive's URL is a checksum. */
	return url && !extract_knows_name(url) ? url : NULL;
}

static const char *revision_of(const json_t *object, const char *url)
{
	if (!url)
		return first_hash(object, STRV(COMMIT_KEYS));
	const char *hash = first_hash(object, REF_KEYS);

	return hash ? hash : first_text(object, REF_KEYS);
}

/* rapids-cmake spells the folder of the JSON file ${current_json_dir}. */
static char *patch_path(const struct tree_pin *pin, const char *file)
{
	static const char here[] = "${current_json_dir}/";

	if (!g_str_has_prefix(file, here))
		return g_strdup(file);
	g_autofree char *joined = g_strconcat("/", pin->path, "/../", file + strlen(here), NULL);
	g_autofree char *plain = g_canonicalize_filename(joined, NULL);

	return g_strdup(plain + 1);
}

static guint64 take_number(const char **text)
{
	char *end = (char *)*text;
	guint64 number = g_ascii_isdigit(**text) ? g_ascii_strtoull(*text, &end, 10) : 0;

	*text = end + (*end == '.');
	return number;
}

/* CMake's VERSION_LESS: a version ends at its first part that is no number, and goes on as 0. */
static bool is_version_less(const char *a, const char *b)
{
	while (g_ascii_isdigit(*a) || g_ascii_isdigit(*b)) {
		guint64 left = take_number(&a), right = take_number(&b);

		if (left != right)
			return left < right;
	}
	return false;
}

/* rapids-cmake passes over a patch once the dependency's version has reached its "fixed_in". */
static bool is_fixed(const json_t *patch, const char *version)
{
	const char *fixed_in = member_text(patch, "fixed_in");

	return fixed_in && !is_version_less(version ?: "", fixed_in);
}

/* The lines of rapids-cmake's "inline_patch", or NULL. */
static char *inline_text(const json_t *patch)
{
	const json_t *lines = json_object_get(json_object_get(patch, "inline_patch"), "content");
	g_autoptr(GString) text = g_string_new(NULL);
	const json_t *line;
	size_t i;

	json_array_foreach(lines, i, line) {
		if (!json_is_string(line))
			return NULL;
		g_string_append_printf(text, "%s\n", json_string_value(line));
	}
	return text->len ? g_strdup(text->str) : NULL;
}

/* A patch without a file is named by its place in the list. */
static void add_patch(struct tree_pin *pin, const json_t *patch, size_t index)
{
	const char *file = json_is_string(patch) ? json_string_value(patch)
						 : first_text(patch, STRV("file", "path"));
	char *name =
		file ? patch_path(pin, file) : g_strdup_printf("%s:patches.%zu", pin->path, index);
	g_autofree char *text = file ? NULL : inline_text(patch);

	g_ptr_array_add(pin->patches, name);
	if (text)
		text_map_set(pin->patch_texts, name, text);
}

static void add_patches(struct tree_pin *pin, const json_t *patches, const char *version)
{
	const json_t *patch;
	size_t i;

	if ((json_string_length(patches) || json_object_size(patches)) &&
	    !is_fixed(patches, version))
		add_patch(pin, patches, 0);
	json_array_foreach(patches, i, patch)
		if (!is_fixed(patch, version))
			add_patch(pin, patch, i);
}

static char *dependency_name(const struct pin_text *file, const json_t *object, const char *label,
			     const char *url)
{
	const char *name = member_text(object, "name");

	if (name || label)
		return g_strdup(name ? name : label);
	return url ? repo_url_base_name(url) : pin_path_subject(file->path);
}

static void add_object(const struct pin_text *file, const json_t *object, const char *label,
		       const char *key)
{
	const char *url = repository_of(object);
	const char *ref = revision_of(object, url);

	if (!ref)
		return;
	g_autofree char *name = dependency_name(file, object, label, url);
	g_autoptr(GString) expanded = g_string_new(ref);
	const char *version = member_text(object, "version");

	/* As in rapids-cmake's "git_tag": "v${version}". */
	if (version)
		g_string_replace(expanded, "${version}", version, 1);
	add_patches(pin_text_add(file, name, url, expanded->str, key),
		    json_object_get(object, "patches"), version);
}

/* `key` is the dotted way to `value`, and `label` its last word unless that is an index. */
static void visit(const struct pin_text *file, json_t *value, const char *label, GString *key,
		  int depth)
{
	size_t length = key->len;
	const char *dot = length ? "." : "";
	const char *name;
	json_t *child;
	size_t i;

	if (depth > MAX_DEPTH || length > PATH_MAX || file->pins->len > MAX_TREE_PINS)
		return;
	if (json_is_object(value))
		add_object(file, value, label, length ? key->str : NULL);
	json_object_foreach(value, name, child) {
		g_string_append_printf(key, "%s%s", dot, name);
		visit(file, child, name, key, depth + 1);
		g_string_truncate(key, length);
	}
	json_array_foreach(value, i, child) {
		g_string_append_printf(key, "%s%zu", dot, i);
		visit(file, child, NULL, key, depth + 1);
		g_string_truncate(key, length);
	}
}

void pin_format_parse_json(const struct pin_text *file)
{
	g_autoptr(json_t) root = json_loads(file->text, 0, NULL);
	g_autoptr(GString) key = g_string_new(NULL);

	visit(file, root, NULL, key, 0);
}
