/*
 * Pins in JSON, TOML and YAML: at any depth, an object that has a git URL and a revision, or a URL
 * that holds one.
 */
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/labels.h"
#include "upstream/pin_formats/readers.h"
#include "upstream/pin_formats/urls.h"
#include "upstream/pin_formats/variables.h"

#define MAX_DEPTH 32

/* In order of preference. */
#define URL_KEYS                                                                                   \
	STRV("git_url", "git_repository", "git_repo", "git", "repository", "repository_url",       \
	     "repo", "repo_url", "url", "remote", "location")
#define COMMIT_KEYS                                                                                \
	"git_commit", "commit", "commit_hash", "git_rev", "git_sha", "git_hash", "git_tag"
#define REF_KEYS                                                                                   \
	STRV(COMMIT_KEYS, "resolved_reference", "rev", "revision", "sha", "hash", "git_ref",       \
	     "ref", "tag", "git_branch", "branch")

/* Members that hold a part of what their object says, and so name no dependency. */
#define PART_KEYS                                                                                  \
	STRV("source", "sources", "src", "dist", "url", "urls", "resolved", "archive", "git",      \
	     "description", "attributes")

struct search {
	const struct pin_text *file;
	bool is_json;
	bool may_download; /* false for JSON without any URL */
	GString *key;      /* the dotted way to the value at hand */
};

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

/* In TOML and YAML much else has a `repository` and a `tag`, such as an image. */
static const char *repository_of(const struct search *search, const json_t *object)
{
	const char *url = first_text(object, URL_KEYS);

	if (!url || pin_url_is_download(url))
		return NULL;
	return search->is_json || url == member_text(object, "git") || pin_url_is_repository(url) ||
			       (str_equal(member_text(object, "type"), "git") && strchr(url, '/'))
		       ? url
		       : NULL;
}

static const char *revision_of(const json_t *object, const char *url)
{
	if (!url)
		return first_hash(object, STRV(COMMIT_KEYS));
	/* Swift keeps the revision in `state`, and a list for vcstool in `version`. */
	return first_hash(object, REF_KEYS)
		       ?: first_text(object, REF_KEYS)
		       ?: first_hash(json_object_get(object, "state"), REF_KEYS)
		       ?: first_hash(object, STRV("version"));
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

static const char *key_of(const struct search *search)
{
	return search->key->len ? search->key->str : NULL;
}

static char *full_url(const json_t *object, const char *url)
{
	const char *owner = member_text(object, "owner");

	/* As niv writes it: the URL is of the archive, and `repo` is a bare name. */
	return url && owner && !strchr(url, '/') &&
			       strstr(member_text(object, "url") ?: "", "//github.com/")
		       ? g_strdup_printf("https://github.com/%s/%s", owner, url)
		       : g_strdup(url);
}

/* False if the object has no revision. */
static bool add_object(const struct search *search, const json_t *object, const char *name)
{
	const char *written = repository_of(search, object);
	const char *ref = revision_of(object, written);

	if (!ref)
		return false;
	g_autofree char *url = full_url(object, written);
	g_autofree char *by_path = name || url ? NULL : pin_path_subject(search->file->path);
	g_autoptr(GString) expanded = g_string_new(ref);
	const char *version = member_text(object, "version");

	/* As in rapids-cmake's "git_tag": "v${version}". */
	if (version)
		g_string_replace(expanded, "${version}", version, 1);
	struct tree_pin *pin =
		pin_text_add(search->file, name ?: by_path, url, expanded->str, key_of(search));

	pin->classic = search->is_json;
	if (tree_pin_is_whole_file(pin))
		pin->alias = pin_specific_name(pin->name);
	if (pin->commit)
		pin->resolves =
			g_strdup(first_text(object, STRV("reference", "ref", "tag", "branch")));
	add_patches(pin, json_object_get(object, "patches"), version);
	return true;
}

/* A URL may refer to the members beside it, as {version} or ${version}. */
static void add_urls(const struct search *search, const json_t *object, const char *text,
		     const char *name)
{
	g_autoptr(PinVariables) members = pin_variables_new(NULL);
	const char *version = json_get_text(object, "version");
	g_autoptr(GPtrArray) versions = pin_values_of(version ?: PIN_UNKNOWN);

	pin_variables_set(members, "version", versions, false);
	g_autoptr(GPtrArray) urls = pin_variables_expand(
		members, text, strchr(text, '$') ? PIN_SYNTAX_CMAKE : PIN_SYNTAX_BRACES);

	pin_add_urls(search->file, urls->pdata[0], name, key_of(search));
}

/* "llvm_commit", or "llvm_hash" in a file that is about LLVM and has no URL. */
static void add_labelled(const struct search *search, const char *member, const char *hash)
{
	g_autofree char *dependency = pin_label_dependency(member);

	if (dependency &&
	    (pin_label_says_commit(member) ||
	     (pin_has_word(member, STRV("hash")) &&
	      pin_has_word(search->file->path, STRV(dependency)) && !search->may_download)))
		pin_text_add(search->file, dependency, NULL, hash, key_of(search));
}

/* `member` is its key in `object`, or NULL in a list. */
static void add_text(const struct search *search, const json_t *object, const char *member,
		     const char *text, const char *name)
{
	if (member && str_is_hex(text, COMMIT_DIGITS)) {
		add_labelled(search, member, text);
	} else if (str_equal(member, "git") && strstr(text, "://")) {
		pin_add_git_url(search->file, text, name, key_of(search));
	} else if (pin_url_stands_alone(text)) {
		add_urls(search, object, text, name);
	}
}

static void visit(const struct search *search, json_t *value, const char *label, int depth);

/* `name` is what the object is about, or NULL. */
static void visit_members(const struct search *search, json_t *object, const char *name,
			  bool is_pin, int depth)
{
	size_t length = search->key->len;
	const char *member;
	json_t *child;

	json_object_foreach(object, member, child) {
		bool is_part = g_strv_contains(PART_KEYS, member) && !json_is_array(child);

		g_string_append_printf(search->key, "%s%s", length ? "." : "", member);
		if (!json_is_string(child))
			visit(search, child, is_part && name ? name : member, depth + 1);
		else if (!is_pin && length <= PATH_MAX && !pin_text_is_full(search->file))
			add_text(search, object, member, json_string_value(child),
				 is_part ? name : NULL);
		g_string_truncate(search->key, length);
	}
}

/* `label` is the last word of the value's key, unless that is an index. */
static void visit(const struct search *search, json_t *value, const char *label, int depth)
{
	size_t length = search->key->len;
	json_t *child;
	size_t i;

	if (depth > MAX_DEPTH || length > PATH_MAX || pin_text_is_full(search->file))
		return;
	if (json_is_string(value))
		add_text(search, NULL, NULL, json_string_value(value), NULL);
	if (json_is_object(value)) {
		const char *name = member_text(value, "name") ?: label;

		visit_members(search, value, name, add_object(search, value, name), depth);
	}
	json_array_foreach(value, i, child) {
		g_string_append_printf(search->key, "%s%zu", length ? "." : "", i);
		visit(search, child, NULL, depth + 1);
		g_string_truncate(search->key, length);
	}
}

void pin_add_values(const struct pin_text *file, json_t *root, bool is_json)
{
	g_autoptr(GString) key = g_string_new(NULL);

	visit(&(struct search){ file, is_json, !is_json || strstr(file->text, "://"), key }, root,
	      NULL, 0);
}
