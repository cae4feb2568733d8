#include "steps/findings.h"

#include "base/glob.h"
#include "base/parallel.h"
#include "base/str.h"
#include "steps/late_inputs.h"
#include "steps/project_tree.h"

/* Past this many, all files and variables count: a search takes time, and a ledger keeps names. */
#define MOST_FILES_NAMED 500
#define LARGE_FILE_BYTES (4 << 20)

void findings_clear(struct findings *findings)
{
	mentions_clear(&findings->mentions);
	g_free(findings->before);
	g_free(findings->changed);
}

static void add_input(struct findings *findings, const char *name)
{
	strings_add_unique(findings->mentions.inputs, name);
}

static void note_change(struct findings *findings, const char *path)
{
	if (!findings->changed)
		findings->changed = g_strdup(path);
}

/* Makes one of the project's digests count. `linked` is as for project_tree_refresh. */
static void add_tree(struct findings *findings, const char *name, enum tree_extent extent,
		     GPtrArray *linked)
{
	struct project_tree *tree = findings->folder->tree;
	g_autofree char *edited = project_tree_refresh(tree, extent, findings->since, linked);
	g_autofree char *after = findings->before ? project_tree_digest(tree, TREE_OUTLINE) : NULL;

	add_input(findings, name);
	if (edited || !str_equal(findings->before, after))
		note_change(findings, edited ?: findings->mentions.root);
}

static void add_whole_project(struct findings *findings)
{
	if (!strings_contain(findings->mentions.inputs, INPUT_WHOLE_PROJECT))
		add_tree(findings, INPUT_WHOLE_PROJECT, TREE_WHOLE, NULL);
}

static void add_path(struct findings *findings, const char *kind, const char *path)
{
	g_autofree char *relative = path_relative_to(path, findings->folder->path);
	g_autofree char *name = g_strconcat(kind, relative, NULL);

	if (g_utf8_validate(name, -1, NULL))
		add_input(findings, name);
	else
		add_whole_project(findings);
}

static void add_file(struct findings *findings, const char *path)
{
	add_path(findings, INPUT_FILE, path);
	if (path_changed_since(path, findings->since))
		note_change(findings, path);
}

void findings_add_files_outside(struct findings *findings, const char *text)
{
	g_autoptr(GRegex) pattern =
		text && strstr(text, "RECIPE_DIR")
			? g_regex_new("RECIPE_DIR[ }\"']*/[\"']*(\\.\\./[\\w./+-]+)", G_REGEX_RAW,
				      0, NULL)
			: NULL;
	g_autoptr(GMatchInfo) match = NULL;

	if (pattern)
		g_regex_match(pattern, text, 0, &match);
	for (; match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *relative = g_match_info_fetch(match, 1);
		g_autofree char *path = g_canonicalize_filename(relative, findings->folder->path);

		if (!path_within(path, findings->mentions.root) && fs_is_file(path)) {
			add_file(findings, path);
			mentions_add_file(&findings->mentions, path);
		}
	}
}

/* Python reads a module's bytecode in its place, and only looks at the time of the source. */
static char *source_of(const char *path)
{
	const char *folder = strstr(path, "/__pycache__");

	if (!folder)
		return g_strdup(path);
	const char *name = folder + strlen("/__pycache__");
	g_autofree char *source = g_strdup_printf("%.*s%.*s.py", (int)(folder - path), path,
						  (int)strcspn(name, "."), name);

	return fs_is_file(source) ? g_steal_pointer(&source) : NULL;
}

/* Returns false if the path is no part of a .git. Our own walks list its folders, so those pass. */
static bool add_git_read(struct findings *findings, const char *path)
{
	g_autofree char *as_folder = g_strconcat(path, "/", NULL);
	const char *git = strstr(as_folder, "/.git/");
	g_autofree char *checkout = git ? g_strndup(as_folder, git - as_folder) : NULL;

	if (!checkout || fs_is_dir(path))
		return checkout != NULL;
	add_path(findings, INPUT_CHECKOUT, checkout);
	if (glob_matches("*/{HEAD,packed-refs,refs/heads/*,refs/tags/*}", path) &&
	    path_changed_since(path, findings->since))
		note_change(findings, path);
	/* The index tells of an edit with no read. A .git file leads to one that is not watched. */
	if (g_str_has_suffix(path, "/index") || g_str_has_suffix(path, "/.git"))
		add_path(findings, INPUT_INDEX, checkout);
	return true;
}

/* Where the outline ends, a folder's own listing has the links that may have led to a file. */
static void add_folders_above(struct findings *findings, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	for (; !path_within(findings->mentions.root, folder) &&
	       !project_tree_covers(findings->folder->tree, folder);
	     str_replace(&folder, g_path_get_dirname(folder)))
		add_path(findings, INPUT_FILE, folder);
}

static void add_every_variable(struct findings *findings)
{
	for (const char *const *name = late_variables; *name; name++)
		add_input(findings, *name);
	mentions_add_variables(&findings->mentions);
}

struct file_read {
	struct findings *findings;
	const char *path;
};

static bool search_or_hash(size_t index, void *data, GError **error G_GNUC_UNUSED)
{
	const struct file_read *read = data;

	if (index == 0)
		mentions_add_file(&read->findings->mentions, read->path);
	else
		g_free(project_tree_fingerprint(read->findings->folder->tree, read->path));
	return true;
}

/* The key will need the file's hash, which the tree remembers. For a large file, both take long. */
static void search_file(struct findings *findings, const char *path)
{
	struct stat info;

	if (stat(path, &info) == 0 && info.st_size > LARGE_FILE_BYTES)
		parallel_for(2, 0, search_or_hash, &(struct file_read){ findings, path }, NULL);
	else
		mentions_add_file(&findings->mentions, path);
}

static void add_file_read(struct findings *findings, const char *path, bool one_of_many)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (one_of_many && project_tree_covers(findings->folder->tree, folder) &&
	    !g_str_has_suffix(path, ".log"))
		add_whole_project(findings);
	else
		add_file(findings, path);
	if (mentions_enter_project(&findings->mentions))
		add_folders_above(findings, path);
	if (one_of_many) {
		add_every_variable(findings);
	} else if (fs_is_file(path)) {
		g_autofree char *text = fs_read(path, TEXT_FILE_MAX_BYTES, NULL, NULL);

		search_file(findings, path);
		findings_add_files_outside(findings, text);
	}
}

/* Any pkgtool that starts in the checkout reads these, and so they are no sign of the script. */
static bool is_read_at_start(const struct findings *findings, const char *path)
{
	return path_within(path, findings->folder->path) || strstr(path, "/.git") ||
	       project_tree_has_role(findings->folder->tree, path) || fs_is_dir(path) ||
	       g_str_has_suffix(path, "/" VERSIONS_FILE_NAME);
}

/*
 * A path that is no file is a folder to look into, or was tested for. A file may just be a log, and
 * a script is given the URLs of its pins unasked.
 */
static bool spells_a_way_in(const struct findings *findings)
{
	for (const char *const *path = strings_vector(findings->mentions.paths); *path; path++)
		if (!project_tree_is_own(findings->folder->tree, *path) && !fs_is_file(*path) &&
		    !text_map_has_value(findings->project->pinned, *path))
			return true;
	return false;
}

/* A new program there would take the place of the system's. */
static void add_program_folders(struct findings *findings)
{
	g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ?: "", ":", -1);

	for (char **folder = folders; *folder; folder++)
		if (path_within(*folder, findings->mentions.root))
			add_path(findings, INPUT_RUNNER_FOLDER, *folder);
}

/* A listing also shows what the outline leaves out of a folder, such as logs. */
static void add_listings(struct findings *findings, const GPtrArray *folders)
{
	for (const char *const *folder = strings_vector(folders); *folder; folder++) {
		if (path_within(findings->folder->path, *folder))
			add_path(findings, INPUT_RUNNER_FOLDER, *folder);
		else if (folders->len <= MOST_FILES_NAMED)
			add_path(findings, INPUT_FILE, *folder);
	}
}

/*
 * Nothing shows that a script has only tested for a file, or followed a link. So once it is known
 * to have found its way into the project, the project's outline counts.
 */
void findings_add_reads(struct findings *findings, GPtrArray *paths)
{
	guint files = 0;

	for (guint i = 0; i < paths->len; i++)
		files += !is_read_at_start(findings, paths->pdata[i]);
	if (files)
		add_input(findings, INPUT_PROJECT);
	bool entered = mentions_enter_project(&findings->mentions);
	g_autoptr(GPtrArray) listed = strings_new();

	if (entered)
		add_tree(findings, INPUT_PROJECT, TREE_OUTLINE, paths);
	for (guint i = 0; i < paths->len; i++) {
		g_autofree char *path = source_of(paths->pdata[i]);

		if (!path || add_git_read(findings, path))
			continue;
		if (entered && project_tree_covers(findings->folder->tree, path))
			strings_add(listed, path);
		else if (!path_within(findings->folder->path, path))
			add_file_read(findings, path, files > MOST_FILES_NAMED);
	}
	add_listings(findings, listed);
	add_program_folders(findings);
	/* Those files may name $RECIPE_DIR, or a path. */
	if (!entered && (mentions_enter_project(&findings->mentions) || spells_a_way_in(findings)))
		add_tree(findings, INPUT_PROJECT, TREE_OUTLINE, NULL);
	if (mentions_enter_project(&findings->mentions) && findings->mentions.asks_details)
		add_tree(findings, INPUT_PROJECT_DETAILS, TREE_DETAILS, NULL);
}

void findings_add_everything(struct findings *findings)
{
	g_autofree char *git = path_join(findings->mentions.root, ".git");

	add_every_variable(findings);
	if (fs_exists(git))
		add_path(findings, INPUT_CHECKOUT, findings->mentions.root);
	add_tree(findings, INPUT_PROJECT, TREE_OUTLINE, NULL);
	add_whole_project(findings);
}
