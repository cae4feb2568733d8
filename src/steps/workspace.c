#include "steps/workspace.h"

#include <errno.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "steps/project.h"

/* An installer can put any prefix up to this length in the place of ours in a binary. */
#define PREFIX_LENGTH 255

static char *default_root(void)
{
	/* Not $TMPDIR, which differs between logins, and on disk where /tmp is often in memory. */
	const char *parent = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
	g_autofree char *real = path_resolve(parent);

	return g_strdup_printf("%s/pkgtool-%u", real, (unsigned)geteuid());
}

char *workspace_root(const char *given)
{
	if (!given)
		given = g_getenv("PKGTOOL_BUILD_ROOT");
	return str_empty(given) ? default_root() : path_resolve(given);
}

bool workspace_prepare_root(const char *root, GError **error)
{
	g_autofree char *standard = default_root();
	struct stat info;

	if (!str_equal(root, standard))
		return fs_make_dirs(root, error);
	if ((mkdir(root, 0700) < 0 && errno != EEXIST) || lstat(root, &info) < 0)
		fail_errno(error, "cannot create the build root %s", root);
	else if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid() || (info.st_mode & 022))
		fail(error, ERR_INVALID, "the build root %s is not a private folder of yours",
		     root);
	else
		return true;
	return fail_hint(error, "remove it, or choose another with --build-root");
}

/* Variants that differ only in which variant of a sibling they pin are steps of their own. */
static void add_exact_pins(json_t *variant, const struct output *output,
			   const struct versions_file *versions)
{
	for (guint i = 0; i < output->edges->len; i++) {
		const struct output_edge *edge =
			&g_array_index(output->edges, struct output_edge, i);
		g_autofree char *name =
			edge->kinds & EDGE_EXACT ? workspace_name(edge->target, versions) : NULL;

		json_set_text(variant, edge->target->name, name);
	}
}

char *workspace_name(const struct output *output, const struct versions_file *versions)
{
	if (output->stage)
		return workspace_name(output->stage, versions);
	g_autoptr(json_t) variant = output_unpinned_variant(output, versions);

	add_exact_pins(variant, output, versions);
	g_autofree char *digest = json_sha256(variant);
	char *name = g_strdup_printf("%.64s-%.7s", output->name, digest);

	return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_');
}

static char *padded_prefix(const char *folder, GError **error)
{
	g_autoptr(GString) prefix = g_string_new(folder);

	if (g_string_append(prefix, "/host_env")->len > PREFIX_LENGTH) {
		fail(error, ERR_INVALID, "%s is too long a path to hold a %d-byte prefix", folder,
		     PREFIX_LENGTH);
		return or_null(fail_hint(error, "choose a shorter --build-root"));
	}
	while (prefix->len < PREFIX_LENGTH)
		g_string_append(prefix, "_placehold");
	return g_strndup(prefix->str, PREFIX_LENGTH);
}

struct workspace *workspace_open(const char *root, const char *name, GError **error)
{
	g_autoptr(Workspace) workspace = g_new0(struct workspace, 1);
	g_autofree char *lock_path = g_strdup_printf("%s/%s.lock", root, name);

	workspace->folder = path_join(root, name);
	workspace->work = path_join(workspace->folder, "work");
	workspace->build_prefix = path_join(workspace->folder, "build_env");
	workspace->prefix = padded_prefix(workspace->folder, error);
	if (!workspace->prefix)
		return NULL;
	workspace->lock = lock_take(lock_path, LOCK_EXCLUSIVE, LOCK_WAIT_FOREVER, error);
	if (!workspace->lock || !fs_remove_large(workspace->folder, error) ||
	    !fs_make_dirs(workspace->work, error))
		return NULL;
	return g_steal_pointer(&workspace);
}

void workspace_close(struct workspace *workspace)
{
	if (!workspace)
		return;
	if (workspace->lock && !workspace->keep)
		fs_remove_large(workspace->folder, NULL);
	lock_release(workspace->lock);
	g_free(workspace->folder);
	g_free(workspace->work);
	g_free(workspace->prefix);
	g_free(workspace->build_prefix);
	g_free(workspace);
}

struct script_folders workspace_folders(const struct workspace *workspace)
{
	return (struct script_folders){ workspace->folder, workspace->work, workspace->prefix,
					workspace->build_prefix };
}
