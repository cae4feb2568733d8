#include "steps/step_sources.h"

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

bool step_place_sources(const struct step_state *state, const char *work, GError **error)
{
	chmod(work, 0755);
	if (!state->setup.sources->len)
		return true;
	task_phase(state->progress.task, "copying sources", 0);
	return sources_materialise(state->setup.sources, work, error) &&
	       fs_walk(work, give_usual_mode, NULL, error);
}

bool step_confirm_sources(const struct build *build G_GNUC_UNUSED, const struct step_state *state,
			  const char *work G_GNUC_UNUSED, bool *changed,
			  GError **error G_GNUC_UNUSED)
{
	*changed = sources_were_edited(state->setup.sources);
	return true;
}
