#include "run/supervisor/chore.h"

#include "base/fs.h"
#include "base/tool.h"

bool chore_run(const struct chore *chore, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(chore->scratch_parent, error);

	if (!scratch)
		return false;
	g_autofree char *log = path_join(scratch, "output");
	g_auto(GStrv) env = environment_with(chore->env_changes);
	struct run_request request = { .argv = chore->argv,
				       .env = (const char *const *)env,
				       .folder = chore->folder,
				       .settings = chore->settings,
				       .log_path = log,
				       .scratch_parent = scratch };

	request.settings.stages = false;
	g_autoptr(RunResult) result = supervise(&request, error);

	if (!result)
		return false;
	g_clear_pointer(&result->log_path, g_free);
	/* ERR_LAUNCH would blame the script or command that the chore was preparing for. */
	return run_check(result, chore->subject, error) || fail_as(error, ERR_FAILED);
}
