#include "pack/payload.h"

#include "base/archive/extract.h"
#include "base/str.h"
#include "conda/package.h"
#include "conda/paths.h"
#include "pack/elf/elf.h"
#include "pack/elf/platform.h"

struct payload *payload_new(const char *scratch_parent, GError **error)
{
	g_autoptr(Payload) payload = g_new0(struct payload, 1);

	payload->members = members_new();
	payload->left_out = strings_new();
	payload->warnings = strings_new();
	payload->scratch = temp_dir_new(scratch_parent, error);
	return payload->scratch ? g_steal_pointer(&payload) : NULL;
}

void payload_free(struct payload *payload)
{
	if (!payload)
		return;
	g_free(payload->prefix);
	g_ptr_array_unref(payload->members);
	g_ptr_array_unref(payload->left_out);
	g_ptr_array_unref(payload->warnings);
	g_free(payload->build_prefix);
	g_free(payload->work);
	g_clear_pointer(&payload->entry_points, g_ptr_array_unref);
	g_clear_pointer(&payload->scratch, temp_dir_free);
	g_free(payload);
}

char *payload_scratch_path(const struct payload *payload, const char *relative, GError **error)
{
	g_autofree char *path = path_join(payload->scratch, relative);

	return fs_make_parent(path, error) ? g_steal_pointer(&path) : NULL;
}

bool payload_replace_content(const struct payload *payload, struct member *member,
			     const char *content, size_t size, GError **error)
{
	g_autofree char *path = payload_scratch_path(payload, member->path, error);

	if (!path || !fs_write_scratch(path, content, size, 0644, error))
		return false;
	g_clear_pointer(&member->content, g_bytes_unref);
	str_replace(&member->source, g_steal_pointer(&path));
	member->size = size;
	return true;
}

static bool has_match(const struct payload *payload, const GPtrArray *others, enum glob_style style,
		      const char *pattern)
{
	for (const char *const *path = strings_vector(others); *path; path++)
		if (glob_matches_as(style, pattern, *path))
			return true;
	for (guint i = 0; i < payload->members->len; i++)
		if (glob_matches_as(style, pattern,
				    ((struct member *)payload->members->pdata[i])->path))
			return true;
	return false;
}

static void check_patterns(struct payload *payload, const GPtrArray *others, struct globs globs,
			   const char *key)
{
	for (const char *const *pattern = strings_vector(globs.include); *pattern; pattern++)
		if (!has_match(payload, others, globs.style, *pattern))
			strings_addf(payload->warnings,
				     "'%s' in build.%s matches no file of the package; correct or "
				     "remove it",
				     *pattern, key);
}

void payload_check_choice(struct payload *payload, struct globs globs, const char *key)
{
	check_patterns(payload, NULL, globs, key);
}

void payload_check_patterns(struct payload *payload, struct globs globs, const char *key)
{
	check_patterns(payload, payload->left_out, globs, key);
}

static bool is_within_any(const char *path, const char *const *folders)
{
	for (; folders && *folders; folders++) {
		g_autofree char *folder = g_canonicalize_filename(*folders, "/");

		if (path_within(path, folder + 1))
			return true;
	}
	return false;
}

static bool reload_member(struct payload *payload, const struct package_path *entry, GError **error)
{
	g_autofree char *path = path_join(payload->scratch, entry->path);
	struct walk_entry file = { .path = path, .relative = entry->path };

	if (lstat(path, &file.info) < 0)
		return fail_errno(error, "cannot read its file %s", file.relative);
	struct member *member = members_add_entry(payload->members, &file, error);

	if (!member)
		return false;
	member->no_link = entry->no_link;
	member->elf = member->source ? elf_info_read_file(member->source) : NULL;
	member->platform = member->source ? elf_file_platform(member->source) : NULL;
	if (member->link_target) {
		member->target_sha256 = g_strdup(entry->sha256);
		member->size = entry->size;
	}
	if (!entry->placeholder)
		return true;
	member->prefix_rule =
		str_equal(entry->file_mode, "binary") ? PREFIX_AS_BINARY : PREFIX_AS_TEXT;
	if (str_equal(entry->placeholder, CLASSIC_PLACEHOLDER))
		payload->finds_classic_placeholder = true;
	else
		str_replace(&payload->prefix, g_strdup(entry->placeholder));
	return true;
}

struct payload *payload_from_package(const char *package_path, const char *const *without,
				     const char *scratch_parent, GError **error)
{
	g_autoptr(PackageInfo) info =
		package_info_read(package_path, STRV("link.json", PACKAGE_PATHS_FILES), error);
	g_autoptr(GPtrArray) paths = info ? package_info_paths(info, error) : NULL;
	g_autoptr(Payload) payload = paths ? payload_new(scratch_parent, error) : NULL;

	if (!payload || !extract_package(package_path, payload->scratch, error))
		return NULL;
	g_autoptr(json_t) link = package_info_json(info, "link.json", NULL);

	if (str_equal(json_get_text(json_object_get(link, "noarch"), "type"), "python"))
		payload->entry_points = package_info_entry_points(info, NULL);
	for (guint i = 0; i < paths->len; i++) {
		const struct package_path *entry = paths->pdata[i];

		if (!is_within_any(entry->path, without) && !reload_member(payload, entry, error))
			return or_null(fail_context(error, "%s", package_path));
	}
	members_sort(payload->members);
	return g_steal_pointer(&payload);
}
