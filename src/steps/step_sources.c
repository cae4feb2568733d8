#include "steps/step_sources.h"

#include "base/str.h"
#include "steps/patched_pins.h"
#include "steps/version_pins.h"
#include "upstream/source/confirm.h"

/* A step starts in its staging output's work directory. */
static GPtrArray *all_sources(const struct step_state *state)
{
	GPtrArray *all = g_ptr_array_new();

	if (state->staging)
		g_ptr_array_extend(all, state->staging->setup.sources, NULL, NULL);
	g_ptr_array_extend(all, state->setup.sources, NULL, NULL);
	return all;
}

bool step_record_sources(const struct build *build, struct step_state *state, GError **error)
{
	const struct output *output = state->output;
	const struct versions_file *versions = build->project->versions;
	g_autoptr(GPtrArray) all = all_sources(state);
	g_autoptr(GPtrArray) followed =
		sources_followed(build->project->resolver, all, build->root, error);

	if (!followed)
		return false;
	/* A build that matches another has no ties, so it may record whatever it has. */
	if (!build->options->match && !patched_pins_check(versions, all, followed, error))
		return fail_context(error, "step %s", state->step->id);
	state->setup.provenance =
		provenance_new(output->name, output->version, output->build_string);
	state->setup.provenance->sandboxed = build->options->run.sandbox;
	g_ptr_array_extend_and_steal(state->setup.provenance->sources,
				     sources_provenance(versions, all, followed));
	g_autoptr(json_t) listed = sources_finalized(all);
	g_autoptr(BuiltFrom) built = built_from_new(state->setup.provenance->name,
						    state->setup.provenance->version, listed, NULL);

	provenance_mark_vendored(state->setup.provenance, built);
	version_pins_record(build->project, state);
	return true;
}

struct text_map *step_git_variables(const struct step_state *state)
{
	g_autoptr(GPtrArray) all = all_sources(state);

	return sources_git_variables(all);
}

/* A copy or checkout has the modes that somebody's umask gave it, which a script could record. */
static enum walk_action give_usual_mode(const struct walk_entry *entry, void *data G_GNUC_UNUSED,
					GError **error G_GNUC_UNUSED)
{
	mode_t mode = entry->info.st_mode, usual = S_ISDIR(mode) || (mode & S_IXUSR) ? 0755 : 0644;

	if (g_str_has_suffix(entry->path, "/.git"))
		return WALK_SKIP;
	if (!S_ISLNK(mode) && (mode & 0777) != usual)
		chmod(entry->path, usual);
	return WALK_CONTINUE;
}

struct late_folders step_late_folders(const struct step_state *state,
				      const struct workspace *workspace)
{
	return (struct late_folders){
		.prefix = workspace->prefix,
		.build_prefix = state->result.dependencies->merged ? workspace->prefix
								   : workspace->build_prefix,
		.src_dir = workspace->work,
		.recipe_dir = state->output->recipe_dir,
		.build_dir = workspace->folder,
	};
}

bool step_place_sources(const struct step_state *state, const struct workspace *workspace,
			GError **error)
{
	const char *work = workspace->work;
	const struct late_folders folders = step_late_folders(state, workspace);

	chmod(work, 0755);
	if (state->setup.sources->len) {
		task_phase(state->progress.task, "copying sources", 0);
		if (!sources_materialise(state->setup.sources, &folders, error) ||
		    !fs_walk(work, give_usual_mode, NULL, error))
			return false;
	}
	g_autoptr(GPtrArray) all = all_sources(state);

	return !all->len || sources_note_checkouts(all, work, error);
}

/* The work directory and what lies beside it, but for the two prefixes. */
static GPtrArray *folders_to_search(const struct workspace *workspace)
{
	g_autoptr(GPtrArray) names = fs_list(workspace->folder, NULL);
	GPtrArray *folders = strings_new();

	for (guint i = 0; names && i < names->len; i++) {
		g_autofree char *path = path_join(workspace->folder, names->pdata[i]);

		if (!str_equal(path, workspace->prefix) &&
		    !str_equal(path, workspace->build_prefix) &&
		    !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			strings_add(folders, path);
	}
	return folders;
}

bool step_confirm_sources(const struct build *build, const struct step_state *state,
			  const struct workspace *workspace, bool *changed, GError **error)
{
	g_autoptr(GPtrArray) all = all_sources(state);
	g_autoptr(GPtrArray) followed =
		sources_followed(build->project->resolver, all, build->root, error);
	g_autoptr(GPtrArray) folders = folders_to_search(workspace);

	*changed |= sources_were_edited(state->setup.sources);
	return (followed && sources_confirm(build->project->versions, all, followed,
					    workspace->work, folders, error)) ||
	       fail_context(error, "step %s", state->step->id);
}
