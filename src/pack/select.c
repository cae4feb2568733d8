/* Decides which of the paths in a prefix a script has given to its package. */
#include <fcntl.h>

#include "base/glob.h"
#include "base/json.h"
#include "base/report.h"
#include "base/str.h"
#include "pack/process.h"

typedef struct selection {
	const struct payload_request *request;
	GPtrArray *warnings;
	GPtrArray *listed;   /* sorted string list: the script's own choice, if it has any */
	GPtrArray *suspects; /* string list: the host's files that look changed */
	guint host_files;    /* how many of them are still there */
	bool took_host_file;

	/* The result is one of these. */
	struct payload *payload;
	GPtrArray *new_paths;
} Selection;

static void selection_clear(struct selection *selection)
{
	g_clear_pointer(&selection->listed, g_ptr_array_unref);
	g_clear_pointer(&selection->suspects, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

static bool add_listed(GPtrArray *listed, const char *line, const char *prefix, GError **error)
{
	g_autofree char *path = g_canonicalize_filename(line, prefix);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	/* A walk follows no link, so lib64/x must be known as the lib/x that it is. */
	g_autofree char *real_folder = path_resolve(folder), *real_prefix = path_resolve(prefix);
	g_autofree char *real = path_join(real_folder, name);
	const char *relative = path_within(real, real_prefix);

	if (relative && fs_exists(real)) {
		strings_add(listed, relative);
		return true;
	}
	fail(error, ERR_FAILED, "$RATTLER_BUILD_PACKAGE_FILES lists '%s', which %s", line,
	     relative ? "does not exist" : "is outside $PREFIX");
	return fail_hint(error, "write one path on each line, relative to $PREFIX or inside it");
}

static GPtrArray *read_listed(const struct payload_request *request, GError **error)
{
	const char *file = request->script.files_list;
	g_autoptr(GPtrArray) listed = strings_new();
	g_autofree char *text =
		file && fs_exists(file) ? fs_read(file, JSON_MAX_BYTES, NULL, error) : g_strdup("");
	g_auto(GStrv) lines = text ? g_strsplit(text, "\n", -1) : NULL;

	if (!lines)
		return NULL;
	for (char **line = lines; *line; line++)
		if (*g_strstrip(*line) && !add_listed(listed, *line, request->prefix, error))
			return NULL;
	strings_sort_unique(listed);
	return g_steal_pointer(&listed);
}

/* True if the script made no list, or that has the path or a folder above it. */
static bool passes_list(const GPtrArray *listed, const char *path)
{
	if (!listed->len || sorted_strings_contain(listed, ""))
		return true;
	g_autofree char *part = g_strdup(path);

	for (char *slash; !sorted_strings_contain(listed, part); *slash = '\0')
		if (!(slash = strrchr(part, '/')))
			return false;
	return true;
}

static bool was_there(const struct payload_request *request, const char *path)
{
	return request->snapshot && g_hash_table_contains(request->snapshot, path);
}

static bool was_staged(const struct payload_request *request, const char *path)
{
	return request->script.staged && sorted_strings_contain(request->script.staged, path);
}

/* It is in the snapshot without being host's, so the script is free to move or change it. */
static bool is_left_staged(const struct payload_request *request, const char *path)
{
	return request->script.leaves_staged && was_staged(request, path);
}

static bool is_during_activation(const struct payload_request *request, struct timespec time)
{
	return fs_nanoseconds(time) > request->script.activation_start &&
	       fs_nanoseconds(time) <= request->script.activation_end;
}

/* Importing a host package's module during the build leaves its bytecode behind. */
static bool is_host_bytecode(const struct payload_request *request, const char *path)
{
	if (!g_str_has_suffix(path, ".pyc"))
		return false;
	g_autofree char *source = source_of_bytecode(path);

	return was_there(request, source);
}

/* setuptools writes such a loader beside an extension module, which takes precedence anyway. */
static bool is_extension_stub(const char *path)
{
	if (!g_str_has_suffix(path, ".py"))
		return false;
	g_autofree char *unix_module = g_strdup_printf("%.*sso", (int)strlen(path) - 2, path);
	g_autofree char *windows_module = g_strconcat(path, "d", NULL);

	return fs_exists(unix_module) || fs_exists(windows_module);
}

static bool is_never_packaged(const struct payload_request *request, const char *path)
{
	if (request->packing->choice.dropped.include)
		return globs_match(request->packing->choice.dropped, path);
	return path_within(path, "conda-meta") || strstr(path, "/conda-meta/");
}

/* What tools leave behind without being asked. */
static bool is_by_product(const struct payload_request *request, const char *relative)
{
	if (request->packing->choice.dropped.include)
		return is_host_bytecode(request, relative);
	g_autofree char *path = path_join(request->prefix, relative);

	for (const char *const *ending = STRV(".la", ".pyo", "/.DS_Store", "/CACHEDIR.TAG");
	     *ending; ending++)
		if (g_str_has_suffix(path, *ending))
			return true;
	return str_equal(relative, "share/info/dir") || is_host_bytecode(request, relative) ||
	       is_extension_stub(path);
}

/* True if the path itself is asked for, and not through a wildcard or its folder. */
static bool is_named(const struct selection *selection, const char *path)
{
	const struct packing *packing = selection->request->packing;

	return sorted_strings_contain(selection->listed, path) ||
	       g_strv_contains(strings_vector(packing->files.include), path) ||
	       g_strv_contains(strings_vector(packing->always_included.include), path);
}

static void suspect(const struct selection *selection, const char *path)
{
	const struct payload_request *request = selection->request;
	const struct globs excluded = { request->packing->files.exclude,
					.style = request->packing->files.style };

	if (!is_never_packaged(request, path) && !is_by_product(request, path) &&
	    !is_left_staged(request, path) && !globs_match(excluded, path))
		strings_add(selection->suspects, path);
}

static void check_host_file(const struct selection *selection, const struct walk_entry *entry)
{
	const struct payload_request *request = selection->request;
	int64_t script_start = request->script.activation_end ?: INT64_MAX;

	if (!snapshot_looks_changed(request->snapshot, entry) ||
	    is_during_activation(request, entry->info.st_ctim))
		return;
	/* A sibling in host has the staged files too, and they are put over its copies. */
	if (!was_staged(request, entry->relative) ||
	    fs_nanoseconds(entry->info.st_ctim) > script_start)
		suspect(selection, entry->relative);
}

static bool is_left_by_activation(const struct selection *selection, const struct walk_entry *entry)
{
	return is_during_activation(selection->request, entry->info.st_ctim) &&
	       !was_staged(selection->request, entry->relative) &&
	       !is_named(selection, entry->relative);
}

/* Zero where the file system does not keep it. */
static struct timespec birth_time(const char *path)
{
	struct statx info;

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &info) < 0 ||
	    !(info.stx_mask & STATX_BTIME))
		return (struct timespec){ 0 };
	return (struct timespec){ info.stx_btime.tv_sec, info.stx_btime.tv_nsec };
}

/* The time of writing alone is no proof: copies keep their original's, and CMake rounds it down. */
static bool was_written_by_activation(const struct payload_request *request,
				      const struct walk_entry *entry)
{
	return is_during_activation(request, entry->info.st_mtim) &&
	       (is_during_activation(request, entry->info.st_ctim) ||
		is_during_activation(request, birth_time(entry->path)));
}

static void check_lone_bytecode(const struct selection *selection, const struct walk_entry *entry)
{
	if (!g_str_has_suffix(entry->path, ".pyo"))
		return;
	g_autofree char *source = source_of_bytecode(entry->path);

	if (!fs_exists(source))
		strings_addf(selection->warnings,
			     "%s is left out, though it has no source; install the source, or name "
			     "it in build.always_include_files",
			     entry->relative);
}

static bool add_member(const struct selection *selection, const struct walk_entry *entry,
		       bool forced, GError **error)
{
	const struct payload_request *request = selection->request;
	const char *path = entry->relative;
	bool selected = forced || (passes_list(selection->listed, path) &&
				   globs_select(request->packing->files, path));

	if (is_by_product(request, path) && !is_named(selection, path)) {
		if (selected)
			check_lone_bytecode(selection, entry);
		return true;
	}
	if (!selected) {
		strings_add(selection->payload->left_out, path);
		return true;
	}
	if (!S_ISREG(entry->info.st_mode) && !S_ISLNK(entry->info.st_mode)) {
		strings_addf(selection->warnings,
			     "%s is left out: a package holds only files and links", path);
		return true;
	}
	if (!forced && was_written_by_activation(request, entry) && !is_named(selection, path))
		strings_addf(selection->warnings,
			     "%s was written by a dependency's activation script; list it in "
			     "build.files.exclude, or in build.always_include_files to keep it",
			     path);
	return members_add_entry(selection->payload->members, entry, error) != NULL;
}

static bool takes_from_host(struct selection *selection, const char *path)
{
	const struct payload_request *request = selection->request;

	if (!request->packing->choice.takes_host_files ||
	    !globs_match(request->packing->files, path))
		return sorted_strings_contain(selection->listed, path);
	if (!is_named(selection, path) && !was_staged(request, path) &&
	    !selection->took_host_file) {
		selection->took_host_file = true;
		strings_addf(selection->warnings,
			     "`files` takes files of host packages too, such as %s; to take only "
			     "new ones, move its patterns below `files: include:`",
			     path);
	}
	return true;
}

static enum walk_action select_entry(const struct walk_entry *entry, void *data, GError **error)
{
	struct selection *selection = data;
	const struct payload_request *request = selection->request;
	const char *path = entry->relative;

	fs_make_readable(entry);
	if (S_ISDIR(entry->info.st_mode))
		return WALK_CONTINUE;
	bool is_hosts = was_there(request, path);
	bool forced = globs_match(request->packing->always_included, path);

	selection->host_files += is_hosts;
	if (is_never_packaged(request, path))
		return WALK_CONTINUE;
	if (!forced && selection->payload && is_left_staged(request, path))
		strings_add(selection->payload->left_out, path);
	else if (!forced && is_hosts && !takes_from_host(selection, path))
		check_host_file(selection, entry);
	else if (!forced && is_left_by_activation(selection, entry))
		report_info("%s: %s is left out, as an activation script made it", request->name,
			    path);
	else if (selection->payload)
		return add_member(selection, entry, forced, error) ? WALK_CONTINUE : WALK_FAIL;
	else if (passes_list(selection->listed, path) &&
		 (!is_host_bytecode(request, path) || is_named(selection, path)))
		strings_add(selection->new_paths, path);
	return WALK_CONTINUE;
}

static bool select_all(struct selection *selection, GError **error)
{
	const struct payload_request *request = selection->request;

	selection->suspects = strings_new();
	selection->listed = read_listed(request, error);
	/* A script may have removed the prefix: it then installed nothing. */
	if (!selection->listed || (fs_exists(request->prefix) &&
				   !fs_walk(request->prefix, select_entry, selection, error)))
		return false;
	if (request->snapshot && selection->host_files < g_hash_table_size(request->snapshot)) {
		g_autoptr(GPtrArray) lost = snapshot_lost_paths(request->snapshot, request->prefix);

		for (guint i = 0; i < lost->len; i++)
			suspect(selection, lost->pdata[i]);
	}
	snapshot_warn_of_changes(request->snapshot, request->prefix, selection->suspects,
				 !selection->payload, selection->warnings);
	return true;
}

bool select_members(struct payload *payload, const struct payload_request *request, GError **error)
{
	g_auto(Selection) selection = { request, payload->warnings, .payload = payload };

	if (!select_all(&selection, error))
		return false;
	payload_check_choice(payload, request->packing->files, "files");
	payload_check_choice(payload, request->packing->always_included, "always_include_files");
	return true;
}

GPtrArray *payload_staged_paths(const struct payload_request *request, GPtrArray *warnings,
				GError **error)
{
	g_autoptr(GPtrArray) paths = strings_new();
	g_auto(Selection) selection = { request, warnings, .new_paths = paths };

	if (!select_all(&selection, error))
		return NULL;
	strings_sort(paths);
	return g_steal_pointer(&paths);
}
