#include "pack/payload.h"

#include "base/archive/extract.h"
#include "base/glob.h"
#include "base/report.h"
#include "base/str.h"
#include "conda/package.h"
#include "pack/elf/elf.h"
#include "pack/process.h"

static struct payload *payload_new(const char *scratch_parent, GError **error)
{
	g_autoptr(Payload) payload = g_new0(struct payload, 1);

	payload->members = members_new();
	payload->left_out = strings_new();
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
	json_decref(payload->link);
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

static enum prefix_rule prefix_rule(const json_t *detection, const char *path)
{
	const json_t *ignore = json_object_get(detection, "ignore");
	const json_t *forced = json_object_get(detection, "force_file_type");

	/* Bytecode stores the length of each string, so none of them may change. */
	if (g_str_has_suffix(path, ".pyc") || json_is_true(ignore) || globs_match(ignore, path))
		return PREFIX_IGNORE;
	if (globs_match(json_object_get(forced, "text"), path))
		return PREFIX_AS_TEXT;
	if (globs_match(json_object_get(forced, "binary"), path))
		return PREFIX_AS_BINARY;
	return json_get_bool(detection, "ignore_binary_files") ? PREFIX_DETECT_TEXT_ONLY
							       : PREFIX_DETECT;
}

static void set_install_rules(struct payload *payload, const json_t *build)
{
	const json_t *detection = json_object_get(build, "prefix_detection");
	const json_t *copied = json_object_get(build, "always_copy_files");

	for (guint i = 0; i < payload->members->len; i++) {
		struct member *member = payload->members->pdata[i];

		member->prefix_rule = prefix_rule(detection, member->path);
		member->no_link = !member->link_target && globs_match(copied, member->path);
	}
}

/* conda-build picks these up from the recipe's folder, but a v1 recipe has to install them. */
static void warn_of_idle_link_scripts(const struct payload_request *request)
{
	for (const char *const *action = STRV("pre-link", "post-link", "pre-unlink"); *action;
	     action++) {
		g_autofree char *script = g_strdup_printf("%s/%s-%s.sh", request->recipe_folder,
							  request->name, *action);
		g_autofree char *relative =
			g_strdup_printf("bin/.%s-%s.sh", request->name, *action);
		g_autofree char *installed = path_join(request->prefix, relative);

		if (fs_is_file(script) && !fs_exists(installed))
			report_warning("%s will not run unless the build script copies it to "
				       "$PREFIX/%s",
				       script, relative);
	}
}

struct payload *payload_collect(const struct payload_request *request, GError **error)
{
	g_autoptr(Payload) payload = payload_new(request->scratch_parent, error);

	if (!payload)
		return NULL;
	payload->prefix = g_strdup(request->prefix);
	if (!select_members(payload, request, error) ||
	    !relocate_members(payload, request, error) ||
	    !post_process_members(payload, json_object_get(request->build, "post_process"),
				  error) ||
	    !adapt_to_python(payload, request, error))
		return NULL;
	members_sort(payload->members);
	set_install_rules(payload, request->build);
	if (request->recipe_folder)
		warn_of_idle_link_scripts(request);
	return g_steal_pointer(&payload);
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

static bool reload_member(struct payload *payload, const json_t *entry, GError **error)
{
	const char *placeholder = json_get_text(entry, "prefix_placeholder");
	g_autofree char *path = path_join(payload->scratch, json_get_text(entry, "_path"));
	struct walk_entry file = { .path = path, .relative = json_get_text(entry, "_path") };

	if (lstat(path, &file.info) < 0)
		return fail_errno(error, "cannot read its file %s", file.relative);
	struct member *member = members_add_entry(payload->members, &file, error);

	if (!member)
		return false;
	member->no_link = json_get_bool(entry, "no_link");
	member->elf = member->source ? elf_info_read_file(member->source) : NULL;
	if (placeholder) {
		str_replace(&payload->prefix, g_strdup(placeholder));
		member->prefix_rule = str_equal(json_get_text(entry, "file_mode"), "binary")
					      ? PREFIX_AS_BINARY
					      : PREFIX_AS_TEXT;
	}
	return true;
}

struct payload *payload_from_package(const char *package_path, const char *const *without,
				     const char *scratch_parent, GError **error)
{
	g_autoptr(PackageInfo) info =
		package_info_read(package_path, STRV("link.json", PACKAGE_PATHS_FILES), error);
	g_autoptr(json_t) paths = info ? package_info_paths(info, error) : NULL;
	g_autoptr(Payload) payload = paths ? payload_new(scratch_parent, error) : NULL;
	json_t *entry;
	size_t i;

	if (!payload || !extract_package(package_path, payload->scratch, error))
		return NULL;
	payload->link = package_info_json(info, "link.json", NULL);
	json_array_foreach(paths, i, entry)
		if (!is_within_any(json_get_text(entry, "_path"), without) &&
		    !reload_member(payload, entry, error))
			return or_null(fail_context(error, "%s", package_path));
	return g_steal_pointer(&payload);
}
