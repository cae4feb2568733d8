#include "steps/observation.h"

#include <unistd.h>

#include "base/glob.h"
#include "base/str.h"
#include "recipe/output/variant.h"
#include "steps/late_inputs.h"
#include "steps/mentions.h"
#include "steps/project_tree.h"

/* Past this many, all files and variables count: a search takes time, and a ledger keeps names. */
#define MOST_FILES_NAMED 500

struct observation {
	const struct build *build;
	const struct step_state *state;
	const struct recipe_folder *folder;
	const struct workspace *workspace;
	int64_t since;
	struct mentions mentions;
	struct read_watch *watch; /* NULL if what is read would not be the script's doing */
	char *before;             /* the TREE_OUTLINE digest, if the script may enter */
	char *changed;            /* an input that was edited meanwhile, or NULL */
};

void observation_free(struct observation *observation)
{
	g_ptr_array_unref(observation->mentions.inputs);
	g_ptr_array_unref(observation->mentions.doors);
	g_hash_table_unref(observation->mentions.paths);
	if (observation->watch)
		read_watch_free(observation->watch);
	g_free(observation->before);
	g_free(observation->changed);
	g_free(observation);
}

static void add_input(struct observation *observation, const char *name)
{
	strings_add_unique(observation->mentions.inputs, name);
}

static bool enters_project(const struct observation *observation)
{
	return strings_contain(observation->mentions.inputs, INPUT_PROJECT);
}

static bool may_enter_project(const struct observation *observation)
{
	return enters_project(observation) || observation->mentions.doors->len;
}

/* A variable that holds a path in the project is as good a way in as $RECIPE_DIR. */
static void search_value(struct observation *observation, const char *value)
{
	g_autofree char *path =
		g_path_is_absolute(value) && fs_exists(value) ? path_resolve(value) : NULL;

	mentions_add_text(&observation->mentions, value);
	if (path && (path_within(path, observation->mentions.root) ||
		     path_within(value, observation->mentions.root)))
		add_input(observation, INPUT_PROJECT);
}

static void search_values(struct observation *observation, const struct text_map *variables)
{
	for (guint i = 0; i < variables->pairs->len; i++)
		search_value(observation, ((struct text_pair *)variables->pairs->pdata[i])->value);
}

/* The script as it runs, with what its expressions stand for. */
static char *script_text(const struct step_state *state)
{
	g_autoptr(json_t) script = script_identity(state->setup.script, state->output, NULL);

	return g_strdup(json_get_text(script, "content"));
}

static void search_step(struct observation *observation)
{
	const struct workspace *workspace = observation->workspace;
	const struct step_state *state = observation->state;
	struct mentions *mentions = &observation->mentions;
	g_autofree char *script = script_text(state);
	g_autoptr(json_t) variant = variant_of_script(state->output);
	g_autofree char *variant_text = json_compact(variant);

	mentions_add_text(mentions, script);
	mentions_add_text(mentions, variant_text);
	mentions_add_text(mentions, g_getenv("PATH"));
	search_value(observation, state->setup.script->cwd ?: "");
	search_values(observation, state->setup.script->env);
	for (const char *const *given = observation->build->options->env; given && *given; given++)
		search_value(observation, strchr(*given, '=') + 1);
	mentions_add_folder(mentions, workspace->work);
	for (const char *const *prefix = STRV(workspace->prefix, workspace->build_prefix); *prefix;
	     prefix++) {
		g_autofree char *activation = path_join(*prefix, "etc/conda/activate.d");

		mentions_add_folder(mentions, activation);
	}
}

static bool knows_the_way(const struct observation *observation)
{
	return enters_project(observation) || g_hash_table_size(observation->mentions.paths);
}

/* A watch does not say who read a file, and with several jobs it may be another step. */
static bool may_be_the_reader(const struct observation *observation)
{
	return !build_runs_steps_at_once(observation->build) || knows_the_way(observation);
}

static void start_watch(struct observation *observation)
{
	const GPtrArray *doors = observation->mentions.doors;

	observation->watch = read_watch_new();
	read_watch_add(observation->watch, observation->workspace->folder);
	for (guint i = 0; i < doors->len; i++) {
		g_autofree char *folder = g_path_get_dirname(doors->pdata[i]);

		read_watch_add(observation->watch, folder);
	}
	project_tree_watch(observation->folder->tree, observation->watch,
			   may_enter_project(observation));
	read_watch_start(observation->watch);
}

struct observation *observation_begin(const struct build *build, const struct step_state *state,
				      const struct workspace *workspace, int64_t since)
{
	struct observation *observation = g_new(struct observation, 1);
	struct project_tree *tree = state->setup.folder->tree;
	struct mentions mentions = { project_tree_root(tree), strings_new(), strings_new(),
				     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };

	*observation = (struct observation){ build,     state, state->setup.folder,
					     workspace, since, mentions };
	if (!state->setup.script->text)
		return observation;
	search_step(observation);
	if (may_enter_project(observation)) {
		g_free(project_tree_refresh(tree, TREE_OUTLINE, G_MAXINT64, NULL));
		observation->before = project_tree_digest(tree, TREE_OUTLINE);
	}
	if (may_enter_project(observation) || may_be_the_reader(observation))
		start_watch(observation);
	return observation;
}

static bool is_ours(const struct observation *observation, const char *path)
{
	return project_tree_is_own(observation->folder->tree, path) ||
	       path_within(path, observation->workspace->folder);
}

struct link_search {
	const struct observation *observation;
	GPtrArray *targets;
};

static enum walk_action add_link_target(const struct walk_entry *entry, void *data,
					GError **error G_GNUC_UNUSED)
{
	const struct link_search *search = data;
	g_autofree char *target = S_ISLNK(entry->info.st_mode) ? path_resolve(entry->path) : NULL;

	if (target && path_within(target, search->observation->mentions.root) &&
	    !is_ours(search->observation, target) && fs_is_file(target))
		strings_add(search->targets, target);
	return S_ISDIR(entry->info.st_mode) && access(entry->path, R_OK | X_OK) < 0 ? WALK_SKIP
										    : WALK_CONTINUE;
}

/* Packaging follows the links that a script leaves, as to a licence, when the watch has ended. */
static void add_link_targets(const struct observation *observation, GPtrArray *paths)
{
	struct link_search search = { observation, paths };

	fs_walk(observation->workspace->work, add_link_target, &search, NULL);
	fs_walk(observation->workspace->prefix, add_link_target, &search, NULL);
}

/*
 * The project's paths that were read, or NULL if that is not known. A script that was not seen to
 * read its own wrapper ran out of this kernel's sight, as under a launcher that uses another host.
 */
static GPtrArray *paths_read(struct observation *observation)
{
	g_autoptr(GPtrArray) all = read_watch_finish(observation->watch);
	g_autofree char *wrapper = path_join(observation->workspace->folder, "run.sh");

	if (!all || !strings_contain(all, wrapper))
		return NULL;
	GPtrArray *paths = strings_new();

	/* One that is gone may have been read under another name. */
	for (guint i = 0; i < observation->mentions.doors->len; i++) {
		const char *door = observation->mentions.doors->pdata[i];

		if (!strings_contain(all, door) && fs_exists(door))
			continue;
		add_input(observation, INPUT_PROJECT);
		mentions_add_file(&observation->mentions, door);
	}
	for (guint i = 0; may_be_the_reader(observation) && i < all->len; i++)
		if (!is_ours(observation, all->pdata[i]))
			strings_add(paths, all->pdata[i]);
	if (knows_the_way(observation))
		add_link_targets(observation, paths);
	return paths;
}

static void note_change(struct observation *observation, const char *path)
{
	if (!observation->changed)
		observation->changed = g_strdup(path);
}

/* Makes one of the project's digests count. `linked` is as for project_tree_refresh. */
static void add_tree(struct observation *observation, const char *name, enum tree_extent extent,
		     GPtrArray *linked)
{
	struct project_tree *tree = observation->folder->tree;
	g_autofree char *edited = project_tree_refresh(tree, extent, observation->since, linked);
	g_autofree char *after =
		observation->before ? project_tree_digest(tree, TREE_OUTLINE) : NULL;

	add_input(observation, name);
	if (edited || !str_equal(observation->before, after))
		note_change(observation, edited ?: observation->mentions.root);
}

static void add_whole_project(struct observation *observation)
{
	if (!strings_contain(observation->mentions.inputs, INPUT_WHOLE_PROJECT))
		add_tree(observation, INPUT_WHOLE_PROJECT, TREE_WHOLE, NULL);
}

static void add_path(struct observation *observation, const char *kind, const char *path)
{
	g_autofree char *relative = path_relative_to(path, observation->folder->path);
	g_autofree char *name = g_strconcat(kind, relative, NULL);

	if (g_utf8_validate(name, -1, NULL))
		add_input(observation, name);
	else
		add_whole_project(observation);
}

static void add_file(struct observation *observation, const char *path)
{
	add_path(observation, INPUT_FILE, path);
	if (path_changed_since(path, observation->since))
		note_change(observation, path);
}

/* $RECIPE_DIR/../FILE can lead out of the project, where nothing is watched. */
static void add_files_outside(struct observation *observation, const char *text)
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
		g_autofree char *path =
			g_canonicalize_filename(relative, observation->folder->path);

		if (!path_within(path, observation->mentions.root) && fs_is_file(path)) {
			add_file(observation, path);
			mentions_add_file(&observation->mentions, path);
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
static bool add_git_read(struct observation *observation, const char *path)
{
	g_autofree char *as_folder = g_strconcat(path, "/", NULL);
	const char *git = strstr(as_folder, "/.git/");
	g_autofree char *checkout = git ? g_strndup(as_folder, git - as_folder) : NULL;

	if (!checkout || fs_is_dir(path))
		return checkout != NULL;
	add_path(observation, INPUT_CHECKOUT, checkout);
	if (glob_matches("*/{HEAD,packed-refs,refs/heads/*,refs/tags/*}", path) &&
	    path_changed_since(path, observation->since))
		note_change(observation, path);
	/* The index tells of an edit with no read. A .git file leads to one that is not watched. */
	if (g_str_has_suffix(path, "/index") || g_str_has_suffix(path, "/.git"))
		add_path(observation, INPUT_INDEX, checkout);
	return true;
}

/* Where the outline ends, a folder's own listing has the links that may have led to a file. */
static void add_folders_above(struct observation *observation, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	for (; !path_within(observation->mentions.root, folder) &&
	       !project_tree_covers(observation->folder->tree, folder);
	     str_replace(&folder, g_path_get_dirname(folder)))
		add_path(observation, INPUT_FILE, folder);
}

static void add_every_variable(struct observation *observation)
{
	for (const char *const *name = late_variables; *name; name++)
		add_input(observation, *name);
}

static void add_file_read(struct observation *observation, const char *path, bool one_of_many)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (one_of_many && project_tree_covers(observation->folder->tree, folder) &&
	    !g_str_has_suffix(path, ".log"))
		add_whole_project(observation);
	else
		add_file(observation, path);
	if (enters_project(observation))
		add_folders_above(observation, path);
	if (one_of_many) {
		add_every_variable(observation);
	} else if (fs_is_file(path)) {
		g_autofree char *text = fs_read(path, TEXT_FILE_MAX_BYTES, NULL, NULL);

		mentions_add_file(&observation->mentions, path);
		add_files_outside(observation, text);
	}
}

/* Any pkgtool that starts in the checkout reads these, and so they are no sign of the script. */
static bool is_read_at_start(const struct observation *observation, const char *path)
{
	return path_within(path, observation->folder->path) || strstr(path, "/.git") ||
	       project_tree_has_role(observation->folder->tree, path) || fs_is_dir(path) ||
	       g_str_has_suffix(path, "/" VERSIONS_FILE_NAME);
}

static bool is_pinned_url(const struct project *project, const char *path)
{
	for (guint i = 0; project->pinned && i < project->pinned->pairs->len; i++)
		if (str_equal(((struct text_pair *)project->pinned->pairs->pdata[i])->value, path))
			return true;
	return false;
}

/*
 * A path that is no file is a folder to look into, or was tested for. A file may just be a log, and
 * a script is given the URLs of its pins unasked.
 */
static gboolean leads_in(gpointer path, gpointer value G_GNUC_UNUSED, gpointer data)
{
	const struct observation *observation = data;

	return path_within(path, observation->mentions.root) && !is_ours(observation, path) &&
	       !fs_is_file(path) && !is_pinned_url(observation->build->project, path);
}

/* A listing also shows what the outline leaves out of a folder, such as logs. */
static void add_listings(struct observation *observation, const GPtrArray *folders)
{
	if (folders->len > MOST_FILES_NAMED)
		add_whole_project(observation);
	for (guint i = 0; folders->len <= MOST_FILES_NAMED && i < folders->len; i++)
		add_path(observation, INPUT_FILE, folders->pdata[i]);
}

/*
 * Nothing shows that a script has only tested for a file, or followed a link. So once it is known
 * to have found its way into the project, the project's outline counts.
 */
static void add_reads(struct observation *observation, GPtrArray *paths)
{
	guint files = 0;

	for (guint i = 0; i < paths->len; i++) {
		if (is_read_at_start(observation, paths->pdata[i]))
			continue;
		add_input(observation, INPUT_PROJECT);
		files++;
	}
	bool entered = enters_project(observation);
	g_autoptr(GPtrArray) listed = strings_new();

	if (entered)
		add_tree(observation, INPUT_PROJECT, TREE_OUTLINE, paths);
	for (guint i = 0; i < paths->len; i++) {
		g_autofree char *path = source_of(paths->pdata[i]);

		if (!path || add_git_read(observation, path))
			continue;
		if (entered && project_tree_covers(observation->folder->tree, path))
			strings_add(listed, path);
		else if (!path_within(observation->folder->path, path))
			add_file_read(observation, path, files > MOST_FILES_NAMED);
	}
	add_listings(observation, listed);
	/* One of those files names $RECIPE_DIR, or the script has a path in the project. */
	if (!entered && (enters_project(observation) ||
			 g_hash_table_find(observation->mentions.paths, leads_in, observation)))
		add_tree(observation, INPUT_PROJECT, TREE_OUTLINE, NULL);
	if (enters_project(observation) && observation->mentions.asks_details)
		add_tree(observation, INPUT_PROJECT_DETAILS, TREE_DETAILS, NULL);
}

static void assume_the_most(struct observation *observation)
{
	const char *root = observation->mentions.root;
	g_autofree char *git = path_join(root, ".git");

	if (!may_enter_project(observation) && !knows_the_way(observation))
		return;
	if (observation->build->options->explain)
		report_info(
			"%s: what its script read could not be seen, so the whole project counts",
			observation->state->step->id);
	add_every_variable(observation);
	if (fs_exists(git))
		add_path(observation, INPUT_CHECKOUT, root);
	add_tree(observation, INPUT_PROJECT, TREE_OUTLINE, NULL);
	add_whole_project(observation);
}

struct text_map *observation_end(struct observation *observation, bool *changed)
{
	g_autoptr(GPtrArray) paths = observation->watch ? paths_read(observation) : NULL;
	g_autofree char *script =
		enters_project(observation) ? script_text(observation->state) : NULL;
	GPtrArray *names = observation->mentions.inputs;
	struct text_map *inputs = text_map_new();

	if (paths)
		add_reads(observation, paths);
	else
		assume_the_most(observation);
	add_files_outside(observation, script);
	strings_sort(names);
	for (guint i = 0; i < names->len; i++)
		text_map_take(
			inputs, names->pdata[i],
			late_input_value(observation->build, observation->state, names->pdata[i]));
	if (observation->changed)
		report_warning("%s was changed during this run, so the step cannot be reused",
			       observation->changed);
	*changed |= observation->changed != NULL;
	return inputs;
}
