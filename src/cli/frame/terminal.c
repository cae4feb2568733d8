#include "cli/frame/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/redact.h"
#include "base/report.h"
#include "base/str.h"

#define TICK_MICROSECONDS (100 * 1000)
#define MOST_PROGRESS_LINES 12

static struct {
	bool quiet, live, colour;
	guint lines_drawn;
	GThread *ticker;
	GAsyncQueue *stop;
} terminal;

static void erase_progress(void)
{
	if (terminal.lines_drawn)
		fprintf(stderr, "\033[%uA\r\033[J", terminal.lines_drawn);
	terminal.lines_drawn = 0;
}

static char *shown(const char *text, char *(*printable)(const char *))
{
	g_autofree char *redacted = redact_message(text);

	return printable(redacted);
}

static void show_message(enum report_level level, const char *text)
{
	static const char *const plain[] = { "", "warning: ", "error: " };
	static const char *const coloured[] = { "", "\033[1;33mwarning:\033[0m ",
						"\033[1;31merror:\033[0m " };

	if (level == REPORT_INFO && terminal.quiet)
		return;
	g_autofree char *printable = shown(text, str_printable_lines);

	erase_progress();
	fflush(stdout);
	fprintf(stderr, "%s%s\n", (terminal.colour ? coloured : plain)[level], printable);
}

static char *describe_task(const struct task *task)
{
	GString *line = g_string_new(task->label);
	g_autofree char *elapsed = str_duration(seconds_since(task->started));
	g_autofree char *done = str_size(task->done_bytes);
	/* A total is an estimate, which the count can pass. */
	g_autofree char *total = str_size(MAX(task->total_bytes, task->done_bytes));

	if (task->phase)
		g_string_append_printf(line, ": %s", task->phase);
	g_string_append_printf(line, " [%s", elapsed);
	if (task->done_bytes)
		g_string_append_printf(line, ", %s", done);
	if (task->total_bytes)
		g_string_append_printf(line, "%s%s", task->done_bytes ? " of " : ", ", total);
	return g_string_free(g_string_append_c(line, ']'), false);
}

static void show_phase(const struct task *task)
{
	if (terminal.live)
		return;
	g_autofree char *line = describe_task(task);

	show_message(REPORT_INFO, line);
}

static void draw_progress(const GPtrArray *tasks)
{
	struct winsize window = { 0 };

	if (!terminal.live)
		return;
	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	erase_progress();
	for (; terminal.lines_drawn < MIN(tasks->len, MOST_PROGRESS_LINES);
	     terminal.lines_drawn++) {
		g_autofree char *line = describe_task(tasks->pdata[terminal.lines_drawn]);
		g_autofree char *printable = shown(line, str_printable);
		long room = window.ws_col > 1 ? window.ws_col - 1 : 79;
		g_autofree char *cut =
			g_utf8_substring(printable, 0, MIN(room, g_utf8_strlen(printable, -1)));

		fprintf(stderr, "%s\n", cut);
	}
}

static gpointer tick(gpointer unused)
{
	while (!g_async_queue_timeout_pop(terminal.stop, TICK_MICROSECONDS))
		report_tick();
	return unused;
}

void terminal_start(bool quiet)
{
	static const struct report_sink sink = { show_message, show_phase, draw_progress };
	bool capable = isatty(STDERR_FILENO) && !str_equal(g_getenv("TERM"), "dumb");

	terminal.quiet = quiet;
	terminal.live = capable && !quiet;
	terminal.colour = capable && str_empty(g_getenv("NO_COLOR"));
	report_set_sink(&sink);
	if (terminal.live) {
		terminal.stop = g_async_queue_new();
		terminal.ticker = g_thread_new("progress", tick, NULL);
	}
}

void terminal_stop(void)
{
	if (!terminal.ticker)
		return;
	g_async_queue_push(terminal.stop, &terminal);
	g_thread_join(g_steal_pointer(&terminal.ticker));
	g_clear_pointer(&terminal.stop, g_async_queue_unref);
	erase_progress();
}
