#include "upstream/git/reftable.h"

#include <fnmatch.h>
#include <git2/sys/refdb_backend.h>
#include <git2/sys/refs.h>

#include "base/str.h"
#include "base/text_map.h"
#include "upstream/git/run.h"

#define SYMBOLIC "ref: "

bool reftable_is_in(const char *git_dir)
{
	g_autofree char *folder = path_join(git_dir, REFTABLE_FOLDER);
	g_autofree char *head = path_join(git_dir, "HEAD");
	g_autofree char *text = fs_is_dir(folder) ? fs_read(head, 1024, NULL, NULL) : NULL;

	/* What git leaves there for the programs that know no reftables. */
	return text && g_str_has_prefix(text, SYMBOLIC "refs/heads/.invalid");
}

/* Maps each name to what a file of that name would hold: a hash, or "ref: NAME". */
static struct text_map *read_refs(const char *git_dir, GError **error)
{
	g_autofree char *listing = run_git(git_dir,
					   STRV("for-each-ref", "--include-root-refs",
						"--format=%(refname) %(if)%(symref)%(then)" SYMBOLIC
						"%(symref)%(else)%(objectname)%(end)"),
					   error);

	if (!listing)
		return or_null(fail_context(error,
					    "its refs are in a reftable, which needs git 2.45 or "
					    "later, and the git on PATH cannot list them"));
	struct text_map *refs = text_map_new();

	for (char *rest = listing, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " ");

		text_map_set(refs, name, line);
	}
	/* The listing lacks a HEAD whose branch has no commit yet. */
	g_autofree char *branch = text_map_get(refs, "HEAD")
					  ? NULL
					  : run_git(git_dir, STRV("symbolic-ref", "HEAD"), NULL);

	if (branch)
		text_map_take(refs, "HEAD", g_strconcat(SYMBOLIC, branch, NULL));
	return refs;
}

/* What libgit2 calls a refdb back end. */
struct snapshot {
	git_refdb_backend backend;
	struct text_map *refs;
	git_refdb_backend *files; /* libgit2's own, for what is a file in every repository */
};

struct cursor {
	git_reference_iterator iterator;
	const GPtrArray *pairs;
	char *glob;
	guint next;
};

static int new_reference(git_reference **out, const char *name, const char *value)
{
	git_oid id;

	if (g_str_has_prefix(value, SYMBOLIC))
		*out = git_reference__alloc_symbolic(name, value + strlen(SYMBOLIC));
	else
		*out = git_oid_fromstr(&id, value) == 0 ? git_reference__alloc(name, &id, NULL)
							: NULL;
	return *out ? 0 : GIT_ERROR;
}

static int snapshot_lookup(git_reference **out, git_refdb_backend *backend, const char *name)
{
	const struct snapshot *snapshot = (struct snapshot *)backend;
	const char *value = text_map_get(snapshot->refs, name);

	if (str_equal(name, "FETCH_HEAD"))
		return snapshot->files->lookup(out, snapshot->files, name);
	return value ? new_reference(out, name, value) : GIT_ENOTFOUND;
}

static int snapshot_exists(int *exists, git_refdb_backend *backend, const char *name)
{
	*exists = text_map_get(((struct snapshot *)backend)->refs, name) != NULL;
	return 0;
}

static const struct text_pair *advance(git_reference_iterator *iterator)
{
	struct cursor *cursor = (struct cursor *)iterator;

	while (cursor->next < cursor->pairs->len) {
		const struct text_pair *ref = cursor->pairs->pdata[cursor->next++];

		if (fnmatch(cursor->glob, ref->key, 0) == 0)
			return ref;
	}
	return NULL;
}

static int cursor_next(git_reference **out, git_reference_iterator *iterator)
{
	const struct text_pair *ref = advance(iterator);

	return ref ? new_reference(out, ref->key, ref->value) : GIT_ITEROVER;
}

static int cursor_next_name(const char **name, git_reference_iterator *iterator)
{
	const struct text_pair *ref = advance(iterator);

	*name = ref ? ref->key : NULL;
	return ref ? 0 : GIT_ITEROVER;
}

static void cursor_free(git_reference_iterator *iterator)
{
	g_free(((struct cursor *)iterator)->glob);
	g_free(iterator);
}

static int snapshot_iterator(git_reference_iterator **out, git_refdb_backend *backend,
			     const char *glob)
{
	struct cursor *cursor = g_new(struct cursor, 1);

	*cursor = (struct cursor){
		{ .next = cursor_next, .next_name = cursor_next_name, .free = cursor_free },
		((struct snapshot *)backend)->refs->pairs,
		g_strdup(glob ?: "refs/*"),
	};
	*out = &cursor->iterator;
	return 0;
}

static void snapshot_free(git_refdb_backend *backend)
{
	struct snapshot *snapshot = (struct snapshot *)backend;

	snapshot->files->free(snapshot->files);
	text_map_free(snapshot->refs);
	g_free(snapshot);
}

/* libgit2 insists on the functions that write or that read reflogs, though pkgtool calls none. */
static int refuse(void)
{
	git_error_set_str(GIT_ERROR_REFERENCE, "only git can do this with a reftable");
	return GIT_ERROR;
}

#define REFUSED(member) .member = (typeof(snapshot_backend.member))(void (*)(void))refuse

static const git_refdb_backend snapshot_backend = {
	.version = GIT_REFDB_BACKEND_VERSION,
	.exists = snapshot_exists,
	.lookup = snapshot_lookup,
	.iterator = snapshot_iterator,
	.free = snapshot_free,
	REFUSED(write),
	REFUSED(rename),
	REFUSED(del),
	REFUSED(has_log),
	REFUSED(ensure_log),
	REFUSED(reflog_read),
	REFUSED(reflog_write),
	REFUSED(reflog_rename),
	REFUSED(reflog_delete),
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_refdb, git_refdb_free)

int reftable_attach(git_repository *handle)
{
	g_autoptr(GError) failure = NULL;
	g_autofree char *git_dir = path_resolve(git_repository_path(handle));
	g_autoptr(TextMap) refs = read_refs(git_dir, &failure);
	g_autoptr(git_refdb) database = NULL;
	git_refdb_backend *files;

	if (!refs) {
		git_error_set_str(GIT_ERROR_REFERENCE, failure->message);
		return GIT_ERROR;
	}
	if (git_repository_refdb(&database, handle) < 0 || git_refdb_backend_fs(&files, handle) < 0)
		return GIT_ERROR;
	struct snapshot *snapshot = g_new(struct snapshot, 1);

	*snapshot = (struct snapshot){ snapshot_backend, g_steal_pointer(&refs), files };
	int status = git_refdb_set_backend(database, &snapshot->backend);

	if (status < 0)
		snapshot_free(&snapshot->backend);
	return status;
}

static bool write_ref_file(const char *git_dir, const char *name, const char *text, GError **error)
{
	g_autofree char *path = path_join(git_dir, name);
	g_autofree char *folder = g_path_get_dirname(path);

	return fs_make_dirs(folder, error) && fs_remove(path, error) &&
	       fs_write_scratch(path, text, strlen(text), 0644, error);
}

bool reftable_copy_as_files(const char *git_dir, const char *copy, GError **error)
{
	g_autoptr(TextMap) refs = read_refs(git_dir, error);
	g_autofree char *folder = path_join(copy, "refs");
	g_autoptr(GString) packed = g_string_new(NULL);

	if (!refs || !fs_remove(folder, error) || !fs_make_dirs(folder, error))
		return fail_context(error, "cannot copy %s", git_dir);
	for (guint i = 0; i < refs->pairs->len; i++) {
		const struct text_pair *ref = refs->pairs->pdata[i];
		g_autofree char *line = g_strconcat(ref->value, "\n", NULL);

		if (!path_is_contained(ref->key))
			continue;
		if (g_str_has_prefix(ref->key, "refs/") && !g_str_has_prefix(line, SYMBOLIC))
			g_string_append_printf(packed, "%s %s\n", ref->value, ref->key);
		else if (!write_ref_file(copy, ref->key, line, error))
			return false;
	}
	return write_ref_file(copy, "packed-refs", packed->str, error);
}

GPtrArray *reftable_head_log(const char *git_dir, GError **error)
{
	return run_git_to_list(git_dir,
			       STRV("log", "--walk-reflogs", "-z", "--no-show-signature",
				    "--format=%H %gs", "HEAD", "--"),
			       error);
}
