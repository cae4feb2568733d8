#include "upstream/git/run.h"

#include "base/str.h"
#include "base/tool.h"

static const char *const fixed_settings[] = {
	"core.hooksPath=/dev/null",
	"core.fsmonitor=false",
	"core.autocrlf=false",
	"core.eol=lf",
	"core.symlinks=true",
	"core.attributesFile=/dev/null",
	"safe.bareRepository=all",
	"submodule.recurse=false",
	"protocol.ext.allow=never",
	/* A stalled transfer fails instead of hanging the night. */
	"http.lowSpeedLimit=1",
	"http.lowSpeedTime=120",
	/* A pack arrives whole or not at all, so a commit that is there has its history. */
	"fetch.unpackLimit=1",
	/* Tidy up within our lock, and keep the commits that upstream has dropped. */
	"gc.autoDetach=false",
	"maintenance.autoDetach=false",
	"gc.pruneExpire=never",
	NULL,
};

/* A git hook that runs pkgtool passes on variables that name its own repository. */
static const char *const environment[] = {
	"GIT_DIR",
	"GIT_WORK_TREE",
	"GIT_INDEX_FILE",
	"GIT_COMMON_DIR",
	"GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_NAMESPACE",
	"GIT_SHALLOW_FILE",
	"GIT_PREFIX",
	/* What we create is for libgit2 to read, whatever the user's defaults are. */
	"GIT_DEFAULT_HASH=sha1",
	"GIT_DEFAULT_REF_FORMAT=files",
	"GIT_LITERAL_PATHSPECS=1",
	"GIT_TERMINAL_PROMPT=0",
	/* Lazy fetches from a shallow upstream would ask for an absent parent without end. */
	"GIT_NO_LAZY_FETCH=1",
	"GIT_LFS_SKIP_SMUDGE=1",
	"LC_ALL=C",
	NULL,
};

/*
 * git refuses a repository that another user owns, since its configuration can name programs to
 * run. With the settings above and no protocol to fetch by, these commands run none. `status` and
 * others that apply filters, like `describe --dirty`, must not be run so.
 */
static bool runs_no_program(const char *const *args)
{
	return g_strv_contains(STRV("config", "describe", "for-each-ref", "ls-files", "remote",
				    "rev-list", "rev-parse", "show-ref", "symbolic-ref"),
			       args[0]);
}

static GPtrArray *command_line(const char *const *args)
{
	GPtrArray *argv = strings_new();

	strings_add(argv, "git");
	for (const char *const *setting = fixed_settings; *setting; setting++) {
		strings_add(argv, "-c");
		strings_add(argv, *setting);
	}
	if (runs_no_program(args))
		strings_add_all(argv, STRV("-c", "safe.directory=*"));
	strings_add_all(argv, args);
	return argv;
}

static GString *run_with(bool may_fetch, const char *folder, const char *const *args,
			 GError **error)
{
	g_autoptr(GPtrArray) argv = command_line(args);
	/* Where `folder` is no repository, git must not go on to one that encloses it. */
	g_autofree char *parent = g_path_get_dirname(folder);
	g_autoptr(GPtrArray) env = strings_new();

	strings_add_all(env, environment);
	if (!may_fetch)
		strings_add(env, "GIT_ALLOW_PROTOCOL=");
	strings_addf(env, "GIT_CEILING_DIRECTORIES=%s", parent);
	struct tool_call call = { strings_vector(argv), strings_vector(env), folder };
	g_autoptr(ToolResult) result = tool_run(&call, error);

	if (!result)
		return or_null(fail_hint(error, "install git: it fetches and checks out sources"));
	if (result->status == 0)
		return g_string_new_len(result->out->str, (gssize)result->out->len);
	char *said = g_strstrip(result->err->str);
	char *advice = strstr(said, "\nfatal: Could not read from remote repository");

	if (advice)
		*advice = '\0';
	if (!*said)
		return or_null(
			fail(error, ERR_FAILED, "git exited with status %d", result->status));
	return or_null(fail(error, ERR_FAILED, "%s",
			    g_str_has_prefix(said, "fatal: ") ? said + strlen("fatal: ") : said));
}

char *run_git(const char *folder, const char *const *args, GError **error)
{
	GString *output = run_with(!runs_no_program(args), folder, args, error);

	return output ? g_strchomp(g_string_free(output, false)) : NULL;
}

GString *run_git_to_read(const char *folder, const char *const *args, GError **error)
{
	return run_with(false, folder, args, error);
}

GPtrArray *run_git_to_list(const char *folder, const char *const *args, GError **error)
{
	g_autoptr(GString) output = run_git_to_read(folder, args, error);
	GPtrArray *entries = output ? strings_new() : NULL;

	for (size_t at = 0; output && at < output->len; at += strlen(output->str + at) + 1)
		strings_add(entries, output->str + at);
	return entries;
}

bool run_git_quietly(const char *folder, const char *const *args, GError **error)
{
	g_autofree char *output = run_git(folder, args, error);

	return output != NULL;
}
