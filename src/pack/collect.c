#include "pack/collect.h"
#include "base/glob.h"
#include "base/report.h"
#include "base/str.h"
#include "pack/process.h"

struct search {
	GHashTable *snapshot;
	GPtrArray *found;
};

struct selection {
	struct payload *payload;
	const struct payload_request *request;
};

static enum walk_action note_path(const struct walk_entry *entry, void *paths,
				  GError **error G_GNUC_UNUSED)
{
	if (!S_ISDIR(entry->info.st_mode))
		g_hash_table_add(paths, g_strdup(entry->relative));
	return WALK_CONTINUE;
}

GHashTable *payload_snapshot(const char *prefix, GError **error)
{
	g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	if (fs_exists(prefix) && !fs_walk(prefix, note_path, paths, error))
		return NULL;
	return g_steal_pointer(&paths);
}

static bool was_there(GHashTable *snapshot, const char *path)
{
	return snapshot && g_hash_table_contains(snapshot, path);
}

static enum walk_action note_new_path(const struct walk_entry *entry, void *data,
				      GError **error G_GNUC_UNUSED)
{
	const struct search *search = data;

	if (!S_ISDIR(entry->info.st_mode) && !was_there(search->snapshot, entry->relative))
		strings_add(search->found, entry->relative);
	return WALK_CONTINUE;
}

GPtrArray *payload_new_paths(const char *prefix, GHashTable *snapshot, GError **error)
{
	g_autoptr(GPtrArray) found = strings_new();

	if (!fs_walk(prefix, note_new_path, &(struct search){ snapshot, found }, error))
		return NULL;
	strings_sort(found);
	return g_steal_pointer(&found);
}

/* a/b.py for a/b.pyc, and for a/__pycache__/b.cpython-312.pyc. */
static char *source_of_bytecode(const char *path)
{
	const char *cache = g_strrstr(path, "__pycache__/");

	if (!cache)
		return g_strndup(path, strlen(path) - 1);
	const char *name = cache + strlen("__pycache__/");

	return g_strdup_printf("%.*s%.*s.py", (int)(cache - path), path, (int)strcspn(name, "."),
			       name);
}

/* Importing a host package's module during the build leaves its bytecode behind. */
static bool is_host_bytecode(const char *path, GHashTable *snapshot)
{
	if (!g_str_has_suffix(path, ".pyc"))
		return false;
	g_autofree char *source = source_of_bytecode(path);

	return was_there(snapshot, source);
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

static bool is_never_packaged(const struct walk_entry *entry, GHashTable *snapshot)
{
	const char *path = entry->relative;

	for (const char *const *ending = STRV(".la", ".pyo", "/.DS_Store", "/CACHEDIR.TAG");
	     *ending; ending++)
		if (g_str_has_suffix(entry->path, *ending))
			return true;
	return str_equal(path, "share/info/dir") || path_within(path, "conda-meta") ||
	       strstr(path, "/conda-meta/") || is_host_bytecode(path, snapshot) ||
	       is_extension_stub(entry->path);
}

static enum walk_action select_entry(const struct walk_entry *entry, void *data, GError **error)
{
	const struct selection *selection = data;
	const struct payload_request *request = selection->request;
	mode_t mode = entry->info.st_mode;

	if (S_ISDIR(mode))
		return WALK_CONTINUE;
	bool forced = globs_match(request->packing->always_included, entry->relative);

	if ((!forced && was_there(request->snapshot, entry->relative)) ||
	    is_never_packaged(entry, request->snapshot))
		return WALK_CONTINUE;
	if (!forced && !globs_select(request->packing->files, entry->relative))
		strings_add(selection->payload->left_out, entry->relative);
	else if (!S_ISREG(mode) && !S_ISLNK(mode))
		report_warning("%s: %s is left out: a package holds only files and links",
			       request->name, entry->relative);
	else if (!members_add_entry(selection->payload->members, entry, error))
		return WALK_FAIL;
	return WALK_CONTINUE;
}

static bool select_members(struct payload *payload, const struct payload_request *request,
			   GError **error)
{
	/* A script may have removed the prefix: it then installed nothing. */
	return !fs_exists(request->prefix) ||
	       fs_walk(request->prefix, select_entry, &(struct selection){ payload, request },
		       error);
}

static enum prefix_rule prefix_rule(const struct prefix_packing *settings, const char *path)
{ /* Bytecode stores the length of each string, so none of them may change. */
	if (g_str_has_suffix(path, ".pyc") || settings->ignores_all ||
	    globs_match(settings->ignored, path))
		return PREFIX_IGNORE;
	if (globs_match(settings->as_text, path))
		return PREFIX_AS_TEXT;
	if (globs_match(settings->as_binary, path))
		return PREFIX_AS_BINARY;
	return settings->ignores_binaries ? PREFIX_DETECT_TEXT_ONLY : PREFIX_DETECT;
}

static void set_install_rules(struct payload *payload, const struct packing *packing)
{
	for (guint i = 0; i < payload->members->len; i++) {
		struct member *member = payload->members->pdata[i];

		member->prefix_rule = prefix_rule(&packing->prefix, member->path);
		member->no_link =
			!member->link_target && globs_match(packing->always_copied, member->path);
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
	    !post_process_members(payload, request->packing->edits, error) ||
	    !adapt_to_python(payload, request, error))
		return NULL;
	members_sort(payload->members);
	set_install_rules(payload, request->packing);
	if (request->recipe_folder)
		warn_of_idle_link_scripts(request);
	return g_steal_pointer(&payload);
}
