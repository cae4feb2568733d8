/* Applying a patch to a folder: first all of it in memory, and only then on disk. */
#include <unistd.h>

#include "base/cancel.h"
#include "base/confined.h"
#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "upstream/git/run.h"
#include "upstream/git/tree.h"
#include "upstream/source/patch.h"

#define FUZZ 2
#define MAX_LEVEL 16
#define SUBMODULE_MODE 0160000
#define PATCHED_FILE_MAX_BYTES (128 << 20)

/* A file as the patch so far has left it. */
struct draft {
	GString *content; /* a link's target; NULL if there is no such file */
	mode_t mode;
	bool changed;
};

struct attempt {
	const struct patch *patch;
	const char *folder;
	unsigned level; /* how many leading components of a path are dropped */
	struct hunk_options options;
	GHashTable *drafts; /* by relative path */
};

static const char *stripped(const char *path, unsigned level)
{
	for (; path && level; level--) {
		path = strchr(path, '/');
		path = path ? path + strspn(path, "/") : NULL;
	}
	return path;
}

static bool exists_at(const char *folder, const char *path)
{
	g_autofree char *full = path && path_is_contained(path) ? path_join(folder, path) : NULL;

	return full && fs_exists(full);
}

/* A path from the commit's root as one from the folder. NULL if it lies outside. */
static const char *in_scope(const struct patch_scope *scope, const char *path)
{
	return path && *scope->within ? path_within(path, scope->within) : path;
}

/* `path` starts at the commit's root if there is a `scope`, and else at the folder. */
static bool is_known(const char *folder, const struct patch_scope *scope, const char *path)
{
	if (!scope || !path || str_equal(path, "."))
		return exists_at(folder, path);
	if (exists_at(folder, in_scope(scope, path)))
		return true;
	g_autoptr(GPtrArray) entries = repo_list_path(scope->repo, scope->commit, path, NULL);

	return entries && entries->len;
}

/* A file that is there is good evidence. For a new file, its folder is the next best. */
static unsigned evidence_for(const struct patch *patch, const char *folder,
			     const struct patch_scope *scope, unsigned level)
{
	unsigned evidence = 0;

	for (unsigned i = 0; i < patch->files->len; i++) {
		const struct file_patch *file = patch->files->pdata[i];
		const char *old = stripped(file->old_path, level),
			   *new = stripped(file->new_path, level);
		g_autofree char *parent = new ? g_path_get_dirname(new) : NULL;

		if (old && (is_known(folder, scope, old) || is_known(folder, scope, new)))
			evidence += patch->files->len + 1;
		else if (!file->old_path && !file->had_prefixes)
			evidence += is_known(folder, scope, parent);
	}
	return evidence;
}

static unsigned find_level(const struct patch *patch, const char *folder,
			   const struct patch_scope *scope)
{
	unsigned best = 0, best_evidence = 0;

	for (unsigned level = 0; level <= MAX_LEVEL; level++) {
		unsigned evidence = evidence_for(patch, folder, scope, level);

		if (evidence > best_evidence) {
			best = level;
			best_evidence = evidence;
		}
	}
	return best;
}

static void free_draft(gpointer data)
{
	struct draft *draft = data;

	if (draft->content)
		g_string_free(draft->content, true);
	g_free(draft);
}

static bool load_draft(struct draft *draft, const char *path, GError **error)
{
	struct stat info;
	size_t size = 0;

	if (lstat(path, &info) < 0)
		return true;
	if (!S_ISREG(info.st_mode) && !S_ISLNK(info.st_mode))
		return fail(error, ERR_INVALID, "%s is not a file", path);
	g_autofree char *text = S_ISLNK(info.st_mode)
					? g_file_read_link(path, error)
					: fs_read(path, PATCHED_FILE_MAX_BYTES, &size, error);

	if (text)
		draft->content = g_string_new_len(text, S_ISLNK(info.st_mode) ? -1 : (gssize)size);
	draft->mode = info.st_mode;
	return text != NULL;
}

/* A link stands for the file that it leads to, unless the patch is about the link itself. */
static struct draft *draft_of(struct attempt *attempt, const char *relative, bool is_link,
			      GError **error)
{
	g_autofree char *path = (is_link ? confined_resolve_name
					 : confined_resolve)(attempt->folder, relative, error);

	if (!path)
		return NULL;
	const char *inside = path_within(path, attempt->folder);
	struct draft *draft = g_hash_table_lookup(attempt->drafts, inside);

	if (draft)
		return draft;
	if (path_within(inside, ".git") || strstr(inside, "/.git/"))
		return or_null(fail(error, ERR_INVALID, "%s is one of git's own files", relative));
	draft = g_new0(struct draft, 1);
	g_hash_table_insert(attempt->drafts, g_strdup(inside), draft);
	return load_draft(draft, path, error) ? draft : NULL;
}

/* One file's change, in the attempt's direction. A side is NULL if it is created or deleted. */
struct change {
	const struct file_patch *file;
	const char *name;
	struct draft *from, *to;
	mode_t mode;
};

/* Plain diffs name two files, such as x.orig and x, and mean whichever is there. */
static void choose_one_file(struct change *change)
{
	if (change->from && change->to && !change->file->renames && !change->file->copies)
		change->from = change->to =
			change->to->content || !change->from->content ? change->to : change->from;
}

static bool find_drafts(struct attempt *attempt, struct change *change, GError **error)
{
	const struct file_patch *file = change->file;
	bool reversed = attempt->options.reversed;
	const char *paths[] = { file->old_path, file->new_path };
	struct draft **sides[] = { reversed ? &change->to : &change->from,
				   reversed ? &change->from : &change->to };
	bool is_link = S_ISLNK(file->old_mode) || S_ISLNK(file->new_mode);

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		const char *path = stripped(paths[i], attempt->level);

		if (!paths[i])
			continue;
		change->name = path ? path : paths[i];
		*sides[i] = draft_of(attempt, change->name, is_link, error);
		if (!*sides[i])
			return false;
	}
	change->mode = file->old_mode == file->new_mode ? 0
		       : reversed                       ? file->old_mode
							: file->new_mode;
	choose_one_file(change);
	return true;
}

static bool fail_line(const struct attempt *attempt, int line, GError **error)
{
	return fail_context(error, "the patch does not apply: %s:%d", attempt->patch->name, line);
}

/* Some diffs create a file by adding lines to nothing, without naming /dev/null. */
static bool adds_to_nothing(const struct file_patch *file)
{
	return file->hunks->len == 1 && g_array_index(file->hunks, struct hunk, 0).old_start == 0;
}

static bool check_presence(const struct change *change, GError **error)
{
	if (change->from && !change->from->content && !adds_to_nothing(change->file))
		return fail(error, ERR_INVALID, "there is no file %s", change->name);
	if (change->to && change->to != change->from && change->to->content &&
	    change->to->content->len)
		return fail(error, ERR_INVALID, "%s exists already", change->name);
	return true;
}

static GString *patched_content(const struct attempt *attempt, const struct change *change,
				GError **error)
{
	const GString *old = change->from ? change->from->content : NULL;
	g_autoptr(GArray) lines = patch_split_lines(old ? old->str : "", old ? old->len : 0);
	const struct hunk *failed = NULL;

	if (!lines)
		return or_null(fail(error, ERR_INVALID, "%s is over the limit of %d lines",
				    change->name, PATCH_MAX_LINES));
	g_autoptr(GString) content =
		hunks_apply(change->file->hunks, lines, attempt->options, &failed);

	if (content && (change->to || !content->len))
		return g_steal_pointer(&content);
	if (content)
		fail(error, ERR_INVALID, "%s has more in it than the patch deletes", change->name);
	else
		fail(error, ERR_INVALID, "the hunk for line %u fits nowhere in %s",
		     failed->old_start, change->name);
	return or_null(fail_line(attempt, failed ? failed->line : change->file->line, error));
}

static void set_content(struct draft *draft, GString *content)
{
	if (draft->content)
		g_string_free(draft->content, true);
	draft->content = content;
	draft->changed = true;
}

static bool apply_file(struct attempt *attempt, const struct file_patch *file, GError **error)
{
	struct change change = { file };

	if (!find_drafts(attempt, &change, error) || !check_presence(&change, error))
		return fail_line(attempt, file->line, error);
	g_autoptr(GString) content = patched_content(attempt, &change, error);

	if (!content)
		return false;
	if (change.to) {
		mode_t inherited = change.from && change.from->content ? change.from->mode : 0644;

		change.to->mode = change.mode ? change.mode : inherited;
		set_content(change.to, g_steal_pointer(&content));
	}
	if (change.from && change.from != change.to && !file->copies)
		set_content(change.from, NULL);
	return true;
}

static bool try_patch(struct attempt *attempt, struct hunk_options options, GError **error)
{
	const GPtrArray *files = attempt->patch->files;

	g_hash_table_remove_all(attempt->drafts);
	attempt->options = options;
	for (unsigned i = 0; i < files->len; i++)
		if (!cancel_check(error) ||
		    !apply_file(attempt, files->pdata[options.reversed ? files->len - 1 - i : i],
				error))
			return false;
	return true;
}

/* The path is checked again, since the patch itself may have put a link on the way to it. */
static bool write_draft(const char *folder, const char *relative, const struct draft *draft,
			GError **error)
{
	g_autofree char *path = confined_resolve_name(folder, relative, error);

	if (!path || !fs_remove(path, error))
		return false;
	if (!draft->content)
		return true;
	if (!fs_make_parent(path, error))
		return false;
	if (S_ISLNK(draft->mode))
		return symlink(draft->content->str, path) == 0 ||
		       fail_errno(error, "cannot create the link %s", path);
	return fs_write_scratch(path, draft->content->str, draft->content->len,
				(draft->mode & 0777) | 0600, error);
}

/* In path order, so that a file makes way before a folder of its name is filled. */
static bool write_drafts(const struct attempt *attempt, GError **error)
{
	g_autoptr(GList) paths =
		g_list_sort(g_hash_table_get_keys(attempt->drafts), (GCompareFunc)strcmp);

	for (const GList *path = paths; path; path = path->next) {
		const struct draft *draft = g_hash_table_lookup(attempt->drafts, path->data);

		if (draft->changed && !write_draft(attempt->folder, path->data, draft, error))
			return fail_context(error, "%s", attempt->patch->name);
	}
	return true;
}

/* Only git reads its binary deltas. It keeps to the folder, and also applies all or nothing. */
static bool apply_with_git(const struct attempt *attempt, GError **error)
{
	const struct file_patch *first = attempt->patch->files->pdata[0];
	g_autofree char *level = g_strdup_printf("-p%u", attempt->level + first->had_prefixes);
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	g_autofree char *path = scratch ? path_join(scratch, "patch") : NULL;

	if (!path ||
	    !fs_write_scratch(path, attempt->patch->text, attempt->patch->size, 0600, error))
		return false;
	if (run_git_quietly(attempt->folder, STRV("apply", "--check", "--reverse", level, path),
			    NULL)) {
		report_warning("the patch %s is applied already", attempt->patch->name);
		return true;
	}
	if (run_git_quietly(attempt->folder, STRV("apply", "--whitespace=nowarn", level, path),
			    error))
		return true;
	fail_context(error, "the patch does not apply: %s", attempt->patch->name);
	return fail_as(error, ERR_INVALID);
}

/* `git apply` would pass over such a change without a word. */
static bool check_no_submodule(const struct patch *patch, GError **error)
{
	for (guint i = 0; i < patch->files->len; i++) {
		const struct file_patch *file = patch->files->pdata[i];

		if (file->old_mode != SUBMODULE_MODE && file->new_mode != SUBMODULE_MODE)
			continue;
		fail(error, ERR_INVALID, "%s:%d changes the submodule %s, which a patch cannot do",
		     patch->name, file->line, file->new_path ?: file->old_path);
		return fail_hint(
			error,
			"take that out of the patch, give this source `submodules: false`, and add "
			"each submodule as a git source with its `rev` and `target_directory`");
	}
	return true;
}

static bool apply_at_level(const struct patch *patch, const char *folder, unsigned level,
			   GError **error)
{
	g_autofree char *root = path_resolve(folder);
	g_autoptr(GHashTable) drafts =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_draft);
	struct attempt attempt = { patch, root, level, .drafts = drafts };

	if (!check_no_submodule(patch, error))
		return false;
	if (patch->has_binary)
		return apply_with_git(&attempt, error);
	if (try_patch(&attempt, (struct hunk_options){ 0 }, NULL))
		return write_drafts(&attempt, error);
	/* This comes before fuzz, which could apply an addition a second time. */
	if (try_patch(&attempt, (struct hunk_options){ .reversed = true }, NULL)) {
		report_warning("the patch %s is applied already", patch->name);
		return true;
	}
	if (!try_patch(&attempt, (struct hunk_options){ .fuzz = FUZZ }, error))
		return fail_hint(
			error,
			"refresh the patch for this source, or drop it if upstream has the change");
	return write_drafts(&attempt, error);
}

bool patch_apply(const struct patch *patch, const char *folder, GError **error)
{
	return apply_at_level(patch, folder, find_level(patch, folder, NULL), error);
}

static bool is_held(const struct patch_scope *scope, const char *path)
{
	const char *relative = in_scope(scope, path);

	return !str_empty(relative) && globs_select(scope->filter, relative);
}

/* Other lines are left empty, so that errors name the lines of the whole patch. */
static void add_lines(GString *text, const GArray *lines, guint from, guint to, bool kept)
{
	for (guint i = from; i < to; i++) {
		const struct patch_line *line = &g_array_index(lines, struct patch_line, i);

		if (kept)
			g_string_append_len(text, line->text, line->length + line->has_cr);
		g_string_append_c(text, '\n');
	}
}

/* The text of the changes within `scope`. It is blank if there are none. */
static GString *text_within(const struct patch *patch, const struct patch_scope *scope,
			    unsigned level, GError **error)
{
	g_autoptr(GArray) lines = patch_split_lines(patch->text, patch->size);
	g_autoptr(GString) text = g_string_new(NULL);
	guint from = 0;

	for (guint i = 0; i < patch->files->len; i++) {
		const struct file_patch *file = patch->files->pdata[i];
		const struct file_patch *next =
			i + 1 < patch->files->len ? patch->files->pdata[i + 1] : NULL;
		guint to = next ? (guint)next->line - 1 : lines->len;
		bool has_old = is_held(scope, stripped(file->old_path, level));
		bool has_new = is_held(scope, stripped(file->new_path, level));

		if ((file->renames && has_old != has_new) ||
		    (file->copies && has_new && !has_old)) {
			fail(error, ERR_INVALID,
			     "%s:%d makes %s from %s, and the source has only one of them",
			     patch->name, file->line, file->new_path, file->old_path);
			return or_null(fail_hint(error, "make the whole repository the source"));
		}
		add_lines(text, lines, from, to, has_new || (has_old && !file->copies));
		from = to;
	}
	return g_steal_pointer(&text);
}

bool patch_apply_within(const struct patch *patch, const char *folder,
			const struct patch_scope *scope, GError **error)
{
	unsigned level = find_level(patch, folder, scope);
	g_autoptr(GString) text = text_within(patch, scope, level, error);

	if (!text || strspn(text->str, "\n") == text->len)
		return text != NULL;
	g_autoptr(Patch) part = patch_parse(patch->name, text->str, text->len, error);

	for (const char *rest = scope->within; !str_empty(rest); rest = stripped(rest, 1))
		level++;
	return part && apply_at_level(part, folder, level, error);
}
