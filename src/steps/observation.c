#include "steps/observation.h"

#include "base/str.h"
#include "recipe/output/variant.h"
#include "steps/late_inputs.h"
#include "steps/mentions.h"
#include "steps/project_tree.h"

struct observation {
	const struct build *build;
	const struct step_state *state;
	const struct recipe_folder *folder;
	const char *workspace;
	int64_t since;
	struct mentions mentions;
	struct read_watch *watch; /* NULL if what is read would not be the script's doing */
	char *before;             /* the TREE_BULK digest, if the script is known to need it */
	char *changed;            /* an input that was edited meanwhile, or NULL */
};

void observation_free(struct observation *observation)
{
	g_ptr_array_unref(observation->mentions.inputs);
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

/* A variable that holds a folder of the project is as good a way in as $RECIPE_DIR. */
static void search_value(struct observation *observation, const char *value)
{
	g_autofree char *path = g_path_is_absolute(value) ? path_resolve(value) : NULL;

	mentions_add_text(&observation->mentions, value);
	if (path && path_within(path, observation->mentions.root) && fs_is_dir(path))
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

static void search_step(struct observation *observation, const struct workspace *workspace)
{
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

/* A watch does not say who read a file, and with several jobs it may be another step. */
static bool may_be_the_reader(const struct observation *observation)
{
	const struct build *build = observation->build;

	return build->options->jobs == 1 || build->plan->steps->len == 1 ||
	       enters_project(observation) || observation->mentions.names_root;
}

struct observation *observation_begin(const struct build *build, const struct step_state *state,
				      const struct workspace *workspace, int64_t since)
{
	struct observation *observation = g_new(struct observation, 1);
	struct project_tree *tree = state->setup.folder->tree;

	*observation = (struct observation){ build,
					     state,
					     state->setup.folder,
					     workspace->folder,
					     since,
					     { project_tree_root(tree), strings_new() } };
	if (!state->setup.script->text)
		return observation;
	search_step(observation, workspace);
	if (enters_project(observation))
		observation->before = project_tree_digest(tree, TREE_BULK);
	if (may_be_the_reader(observation)) {
		observation->watch = read_watch_new();
		read_watch_add(observation->watch, workspace->folder);
		project_tree_watch(tree, observation->watch, enters_project(observation));
		read_watch_start(observation->watch);
	}
	return observation;
}

static bool is_ours(const struct observation *observation, const char *path)
{
	const GPtrArray *own = observation->build->project->ignored;

	for (guint i = 0; i < own->len; i++)
		if (path_within(path, own->pdata[i]) &&
		    !path_within(observation->mentions.root, own->pdata[i]))
			return true;
	return path_within(path, observation->workspace) != NULL;
}

/*
 * The project's paths that were read, or NULL if that is not known. A script that was not seen to
 * read its own wrapper ran out of this kernel's sight, as under a launcher that uses another host.
 */
static GPtrArray *paths_read(struct observation *observation)
{
	g_autoptr(GPtrArray) all = read_watch_finish(observation->watch);
	g_autofree char *wrapper = path_join(observation->workspace, "run.sh");

	if (!all || !strings_contain(all, wrapper))
		return NULL;
	GPtrArray *paths = strings_new();

	for (guint i = 0; i < all->len; i++)
		if (!is_ours(observation, all->pdata[i]))
			strings_add(paths, all->pdata[i]);
	return paths;
}

static void note_change(struct observation *observation, const char *path)
{
	if (!observation->changed)
		observation->changed = g_strdup(path);
}

static void refresh_tree(struct observation *observation, enum tree_extent extent)
{
	struct project_tree *tree = observation->folder->tree;
	g_autofree char *edited = project_tree_refresh(tree, extent, observation->since);
	g_autofree char *after = observation->before ? project_tree_digest(tree, TREE_BULK) : NULL;

	if (edited || !str_equal(observation->before, after))
		note_change(observation, edited ?: observation->mentions.root);
}

static void add_whole_project(struct observation *observation)
{
	if (!strings_contain(observation->mentions.inputs, INPUT_WHOLE_PROJECT))
		refresh_tree(observation, TREE_WHOLE);
	add_input(observation, INPUT_WHOLE_PROJECT);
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

static void add_read(struct observation *observation, const char *read, bool entered)
{
	g_autofree char *as_folder = g_strconcat(read, "/", NULL);
	const char *git = strstr(as_folder, "/.git/");
	g_autofree char *path = git ? g_strndup(as_folder, git - as_folder) : source_of(read);

	if (git) {
		add_path(observation, INPUT_CHECKOUT, path);
		/* With its index, git can tell that any file has changed without opening it. */
		if (entered && g_str_has_suffix(read, "/index"))
			add_whole_project(observation);
		return;
	}
	if (!path)
		return;
	if (!entered || !project_tree_covers(observation->folder->tree, path))
		add_file(observation, path);
	if (!fs_is_file(path))
		return;
	g_autofree char *text = fs_read(path, TEXT_FILE_MAX_BYTES, NULL, NULL);

	mentions_add_file(&observation->mentions, path);
	add_files_outside(observation, text);
}

/* Any pkgtool that starts in the checkout reads these, and so they are no sign of the script. */
static bool is_read_at_start(const struct observation *observation, const char *path)
{
	return path_within(path, observation->folder->path) || strstr(path, "/.git/") ||
	       project_tree_has_role(observation->folder->tree, path) || fs_is_dir(path) ||
	       g_str_has_suffix(path, "/" VERSIONS_FILE_NAME);
}

/*
 * Nothing shows that a script has only tested for a file, or followed a link. So once it is known
 * to have found its way into the project, all of the project counts.
 */
static void add_reads(struct observation *observation, const GPtrArray *paths)
{
	for (guint i = 0; i < paths->len; i++)
		if (!is_read_at_start(observation, paths->pdata[i]))
			add_input(observation, INPUT_PROJECT);
	bool entered = enters_project(observation);

	if (entered)
		refresh_tree(observation, TREE_BULK);
	for (guint i = 0; i < paths->len; i++) {
		/* The folders on the way to the recipe gain other runs' logs and outputs. */
		if (!path_within(observation->folder->path, paths->pdata[i]))
			add_read(observation, paths->pdata[i], entered);
	}
	/* One of those files names $RECIPE_DIR. */
	if (!entered && enters_project(observation))
		refresh_tree(observation, TREE_BULK);
}

static void assume_the_most(struct observation *observation)
{
	const char *root = observation->mentions.root;
	g_autofree char *git = path_join(root, ".git");

	if (!enters_project(observation) && !observation->mentions.names_root)
		return;
	if (observation->build->options->explain)
		report_info(
			"%s: what its script read could not be seen, so the whole project counts",
			observation->state->step->id);
	for (const char *const *name =
		     STRV(INPUT_BUILD_NUMBER, INPUT_HASH, INPUT_TIMESTAMP, INPUT_SIBLINGS);
	     *name; name++)
		add_input(observation, *name);
	if (fs_exists(git))
		add_path(observation, INPUT_CHECKOUT, root);
	refresh_tree(observation, TREE_BULK);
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
