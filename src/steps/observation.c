#include "steps/observation.h"

#include <unistd.h>

#include "base/str.h"
#include "recipe/output/variant.h"
#include "steps/findings.h"
#include "steps/late_inputs.h"
#include "steps/project_tree.h"

struct observation {
	const struct build *build;
	const struct step_state *state;
	const struct workspace *workspace;
	struct project_tree *tree;
	struct findings findings;
	struct mentions *mentions; /* those of the findings */
	struct read_watch *watch;  /* NULL if what is read would not be the script's doing */
};

void observation_free(struct observation *observation)
{
	read_watch_free(observation->watch);
	findings_clear(&observation->findings);
	g_free(observation);
}

static bool may_enter_project(const struct observation *observation)
{
	return mentions_enter_project(observation->mentions) || observation->mentions->doors->len;
}

/* A variable that holds a path in the project is as good a way in as $RECIPE_DIR. */
static void search_value(struct observation *observation, const char *value)
{
	g_autofree char *path =
		g_path_is_absolute(value) && fs_exists(value) ? path_resolve(value) : NULL;

	mentions_add_text(observation->mentions, value);
	if (path && (path_within(path, observation->mentions->root) ||
		     path_within(value, observation->mentions->root)))
		strings_add_unique(observation->mentions->inputs, INPUT_PROJECT);
}

static void search_values(struct observation *observation, const struct text_map *variables)
{
	for (guint i = 0; i < variables->pairs->len; i++)
		search_value(observation, ((struct text_pair *)variables->pairs->pdata[i])->value);
}

/* A pin's URL is no more of a way in here than it is as a variant value. */
static void search_project_env(struct observation *observation)
{
	const struct project *project = observation->build->project;
	const struct text_map *variables = project->env.of_scripts;

	for (guint i = 0; variables && i < variables->pairs->len; i++) {
		const char *value = ((struct text_pair *)variables->pairs->pdata[i])->value;

		if (text_map_has_value(project->pinned, value))
			mentions_add_text(observation->mentions, value);
		else
			search_value(observation, value);
	}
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
	struct mentions *mentions = observation->mentions;
	g_autofree char *script = script_text(state);
	g_autoptr(json_t) variant = variant_of_script(state->output);
	g_autofree char *variant_text = json_compact(variant);
	g_autoptr(TextMap) passed = script_passed_values(state->setup.script);

	mentions_add_text(mentions, script);
	mentions_add_text(mentions, variant_text);
	mentions->names_root |= strstr(g_getenv("PATH") ?: "", mentions->root) != NULL;
	search_value(observation, state->setup.script->cwd ?: "");
	search_values(observation, state->setup.script->env);
	search_values(observation, state->setup.script->defaults);
	search_values(observation, passed);
	mentions_add_text(mentions, state->setup.script->command);
	for (const char *const *given = observation->build->options->env; given && *given; given++)
		search_value(observation, strchr(*given, '=') + 1);
	search_project_env(observation);
	mentions_add_folder(mentions, workspace->work);
	for (const char *const *prefix = STRV(workspace->prefix, workspace->build_prefix); *prefix;
	     prefix++) {
		g_autofree char *activation = path_join(*prefix, "etc/conda/activate.d");

		mentions_add_folder(mentions, activation);
	}
}

static bool knows_the_way(const struct observation *observation)
{
	return mentions_enter_project(observation->mentions) || observation->mentions->names_root;
}

/* A watch does not say who read a file, and with several jobs it may be another step. */
static bool may_be_the_reader(const struct observation *observation)
{
	return !build_runs_steps_at_once(observation->build) || knows_the_way(observation);
}

static void start_watch(struct observation *observation)
{
	const GPtrArray *doors = observation->mentions->doors;

	observation->watch = read_watch_new();
	read_watch_add(observation->watch, observation->workspace->folder);
	for (guint i = 0; i < doors->len; i++) {
		g_autofree char *folder = g_path_get_dirname(doors->pdata[i]);

		read_watch_add(observation->watch, folder);
	}
	project_tree_watch(observation->tree, observation->watch, may_enter_project(observation));
	read_watch_start(observation->watch);
}

struct observation *observation_begin(const struct build *build, const struct step_state *state,
				      const struct workspace *workspace, int64_t since)
{
	struct observation *observation = g_new(struct observation, 1);
	struct project_tree *tree = state->setup.folder->tree;
	struct findings findings = { build->project, state->setup.folder, since,
				     mentions_begin(project_tree_root(tree),
						    build->project->env.late) };

	*observation = (struct observation){ build, state,    workspace,
					     tree,  findings, &observation->findings.mentions };
	if (!state->setup.script->text)
		return observation;
	search_step(observation);
	if (may_enter_project(observation)) {
		g_free(project_tree_refresh(tree, TREE_OUTLINE, G_MAXINT64, NULL));
		observation->findings.before = project_tree_digest(tree, TREE_OUTLINE);
	}
	if (may_enter_project(observation) || may_be_the_reader(observation))
		start_watch(observation);
	return observation;
}

static bool is_ours(const struct observation *observation, const char *path)
{
	return project_tree_is_own(observation->tree, path) ||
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

	if (target && path_within(target, search->observation->mentions->root) &&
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
	for (guint i = 0; i < observation->mentions->doors->len; i++) {
		const char *door = observation->mentions->doors->pdata[i];

		if (!strings_contain(all, door) && fs_exists(door))
			continue;
		strings_add_unique(observation->mentions->inputs, INPUT_PROJECT);
		mentions_add_file(observation->mentions, door);
	}
	for (guint i = 0; may_be_the_reader(observation) && i < all->len; i++)
		if (!is_ours(observation, all->pdata[i]))
			strings_add(paths, all->pdata[i]);
	if (knows_the_way(observation))
		add_link_targets(observation, paths);
	return paths;
}

static void assume_the_most(struct observation *observation)
{
	if (!may_enter_project(observation) && !knows_the_way(observation))
		return;
	if (observation->build->options->explain)
		report_info(
			"%s: what its script read could not be seen, so the whole project counts",
			observation->state->step->id);
	findings_add_everything(&observation->findings);
}

struct text_map *observation_end(struct observation *observation, bool *changed)
{
	g_autoptr(GPtrArray) paths = observation->watch ? paths_read(observation) : NULL;
	g_autofree char *script = mentions_enter_project(observation->mentions)
					  ? script_text(observation->state)
					  : NULL;
	GPtrArray *names = observation->mentions->inputs;
	struct text_map *inputs = text_map_new();

	if (paths)
		findings_add_reads(&observation->findings, paths);
	else
		assume_the_most(observation);
	findings_add_files_outside(&observation->findings, script);
	strings_sort(names);
	for (guint i = 0; i < names->len; i++)
		text_map_take(
			inputs, names->pdata[i],
			late_input_value(observation->build, observation->state, names->pdata[i]));
	if (observation->findings.changed)
		report_warning("%s was changed during this run, so the step cannot be reused",
			       observation->findings.changed);
	*changed |= observation->findings.changed != NULL;
	return inputs;
}
