#include "base/tool.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/fs.h"
#include "base/spawn.h"
#include "base/str.h"

GStrv environment_with(const char *const *changes)
{
	GStrv env = g_get_environ();

	for (; changes && *changes; changes++) {
		g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);

		env = parts[1] ? g_environ_setenv(env, parts[0], parts[1], true)
			       : g_environ_unsetenv(env, parts[0]);
	}
	return env;
}

/* A tool's streams are memory files, not pipes: a daemon that it leaves behind cannot block us. */
static bool open_stream(int *fd, GError **error)
{
	*fd = memfd_create("tool", MFD_CLOEXEC);
	return *fd >= 0 || fail_errno(error, "cannot create a file in memory");
}

static GString *read_stream(int fd)
{
	GString *text = g_string_new(NULL);
	char block[65536];

	for (ssize_t got; (got = pread(fd, block, sizeof(block), (off_t)text->len)) > 0;)
		g_string_append_len(text, block, got);
	return text;
}

/* Passes a request to stop on to the child, and insists after two seconds. */
static int await_exit(pid_t child)
{
	AUTO_CLOSE int exited = spawn_exit_fd(child);
	struct pollfd events[] = { { exited, POLLIN }, { cancel_fd(), POLLIN } };
	int status = 0, patience = 200;

	while (waitpid(child, &status, WNOHANG) == 0) {
		if (cancel_signal() && patience-- % 200 == 0)
			kill(child, patience > 0 ? SIGTERM : SIGKILL);
		poll(events, cancel_signal() ? 1 : 2, exited < 0 || cancel_signal() ? 10 : -1);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

struct tool_result *tool_run(const struct tool_call *call, GError **error)
{
	g_auto(GStrv) env = environment_with(call->env_changes);
	AUTO_CLOSE int out = -1;
	AUTO_CLOSE int err = -1;

	if (!cancel_check(error) || !open_stream(&out, error) || !open_stream(&err, error))
		return NULL;
	struct spawn_request request = { .argv = call->argv,
					 .env = (const char *const *)env,
					 .folder = call->folder,
					 .stdio = { -1, out, err } };
	pid_t child = spawn_child(&request, error);

	if (child < 0)
		return NULL;
	int status = await_exit(child);

	if (!cancel_check(error))
		return NULL;
	struct tool_result result = { status, read_stream(out), read_stream(err) };

	return g_memdup2(&result, sizeof(result));
}

void tool_result_free(struct tool_result *result)
{
	if (!result)
		return;
	g_string_free(result->out, true);
	g_string_free(result->err, true);
	g_free(result);
}

char *tool_output(const struct tool_call *call, GError **error)
{
	g_autoptr(ToolResult) result = tool_run(call, error);

	if (!result)
		return NULL;
	if (result->status == 0)
		return g_strchomp(g_strdup(result->out->str));
	const char *said = g_strstrip(result->err->str);

	return or_null(fail(error, ERR_FAILED, "%s exited with status %d%s%s", call->argv[0],
			    result->status, *said ? ": " : "", said));
}
