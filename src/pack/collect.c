#include "pack/collect.h"
#include "base/glob.h"
#include "base/report.h"
#include "base/str.h"
#include "pack/process.h"

/* build.post_process: regular-expression edits of the payload's files. */

#define MAX_EDITED_BYTES (128 << 20)
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static void append_group(GString *out, const GMatchInfo *match, const char *name, size_t length)
{
	g_autofree char *key = g_strndup(name, length);
	guint64 number;
	int start = -1, end = -1;

	if (g_ascii_string_to_unsigned(key, 10, 0, G_MAXINT, &number, NULL))
		g_match_info_fetch_pos(match, number, &start, &end);
	else
		g_match_info_fetch_named_pos(match, key, &start, &end);
	if (start >= 0 && end > start)
		g_string_append_len(out, g_match_info_get_string(match) + start, end - start);
}

/* The replacement refers to groups as $1, $name or ${name}, and writes a dollar as $$. */
static void append_replacement(GString *out, const GMatchInfo *match, const char *replacement)
{
	for (const char *at = replacement; *at; at++) {
		size_t bare = *at == '$' ? strspn(at + 1, NAME_CHARACTERS) : 0;
		const char *brace = g_str_has_prefix(at, "${") ? strchr(at, '}') : NULL;

		if (brace) {
			append_group(out, match, at + 2, brace - at - 2);
			at = brace;
		} else if (bare) {
			append_group(out, match, at + 1, bare);
			at += bare;
		} else {
			g_string_append_c(out, *at);
			at += g_str_has_prefix(at, "$$");
		}
	}
}

static GString *replace_all(const struct file_edit *edit, const char *text, size_t size,
			    GError **error)
{
	GRegexCompileFlags flags = G_REGEX_DOLLAR_ENDONLY | G_REGEX_NEWLINE_LF |
				   (g_utf8_validate_len(text, size, NULL) ? 0 : G_REGEX_RAW);
	g_autoptr(GRegex) regex = g_regex_new(edit->regex, flags, 0, error);
	g_autoptr(GString) out = g_string_sized_new(size);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GError) failure = NULL;
	int done = 0, start, end;

	if (!regex)
		return NULL;
	g_regex_match_full(regex, text, size, 0, 0, &match, &failure);
	for (; !failure && g_match_info_matches(match); g_match_info_next(match, &failure)) {
		g_match_info_fetch_pos(match, 0, &start, &end);
		/* An empty match straight after another is none: `.*` replaces a line once. */
		if (start < done || (start == end && start == done && done > 0))
			continue;
		g_string_append_len(out, text + done, start - done);
		append_replacement(out, match, edit->replacement);
		done = end;
	}
	g_string_append_len(out, text + done, size - done);
	return failure ? or_null(fail_with(error, &failure)) : g_steal_pointer(&out);
}

static bool edit_member(const struct payload *payload, struct member *member,
			const struct file_edit *edit, GError **error)
{
	size_t size;
	g_autofree char *text = fs_read(member->source, MAX_EDITED_BYTES, &size, error);
	g_autoptr(GString) edited = text ? replace_all(edit, text, size, error) : NULL;

	if (!edited)
		return fail_context(error, "cannot apply post_process to %s", member->path);
	return payload_replace_content(payload, member, edited->str, edited->len, error);
}

/* `edits` is a list of struct file_edit, or NULL. */
static bool post_process_members(struct payload *payload, const GPtrArray *edits, GError **error)
{
	for (guint i = 0; edits && i < edits->len; i++) {
		const struct file_edit *edit = edits->pdata[i];

		for (guint j = 0; j < payload->members->len; j++) {
			struct member *member = payload->members->pdata[j];

			if (member->source && globs_match(edit->files, member->path) &&
			    !edit_member(payload, member, edit, error))
				return false;
		}
	}
	return true;
}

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
