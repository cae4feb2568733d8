#include "channel/trace_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/redact.h"
#include "base/str.h"
#include "channel/page.h"

#define LOG_MAX_BYTES (1 << 20)
#define LOG_CUT_NOTE "[the start of this log is left out]\n"

/* Whole lines only, so that the cut leaves no part of a secret. NULL if it cannot be read. */
static char *read_log_end(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	off_t start = MAX(lseek(fd, 0, SEEK_END) - LOG_MAX_BYTES, 0);
	g_autofree char *text = g_malloc(LOG_MAX_BYTES + 1);
	ssize_t size = pread(fd, text, LOG_MAX_BYTES, start);

	if (size < 0)
		return NULL;
	for (ssize_t i = 0; i < size; i++)
		if (!text[i])
			text[i] = ' ';
	text[size] = '\0';
	const char *line_end = strpbrk(text, "\r\n");

	return start ? g_strconcat(LOG_CUT_NOTE, line_end ? line_end + 1 : "", NULL)
		     : g_strdup(text);
}

static char *write_report(const struct trace *trace)
{
	GString *text = g_string_new(trace->cause);

	for (guint i = 0; i < trace->faults->len && text->len < LOG_MAX_BYTES; i++)
		g_string_append_printf(text, "\n\n%s",
				       ((const struct fault *)trace->faults->pdata[i])->message);
	return g_string_free(g_string_append_c(text, '\n'), false);
}

/* The faults as they are stored. `logs` gets the text of each log, by the name that it has there.
 */
static GPtrArray *collect_logs(const struct trace *trace, struct text_map *logs)
{
	GPtrArray *stored = faults_new();

	text_map_take(logs, TRACE_REPORT, write_report(trace));
	for (guint i = 0; i < trace->faults->len; i++) {
		const struct fault *fault = trace->faults->pdata[i];
		char *text = fault->log && i < TRACE_MOST_FAULTS ? read_log_end(fault->log) : NULL;
		g_autofree char *name = text ? g_strdup_printf("%u.log", i + 1) : NULL;

		faults_add(stored, fault->message, name);
		if (text)
			text_map_take(logs, name, text);
	}
	return stored;
}

static bool upload_logs(struct store *records, const struct trace *trace,
			const struct text_map *logs, GError **error)
{
	for (guint i = 0; i < logs->pairs->len; i++) {
		const struct text_pair *log = logs->pairs->pdata[i];
		g_autofree char *key = trace_log_key(trace, log->key);
		g_autofree char *text = redact_message(log->value);
		g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));

		if (!records->ops->write(records, key, content,
					 &(struct write_options){ WRITE_ALWAYS }, error))
			return false;
	}
	return true;
}

/* A failure is in the ledger before its first log is stored, so the files are listed first. */
static bool sweep(const struct channel *channel, GError **error)
{
	struct store *records = channel->record_store;
	g_autoptr(GPtrArray) keys = records->ops->list(records, TRACE_FOLDER, error);
	g_autoptr(GPtrArray) unneeded = strings_new();

	if (!keys || !keys->len)
		return keys != NULL;
	g_autoptr(Ledger) ledger = ledger_read(channel, error);

	for (guint i = 0; ledger && i < keys->len; i++)
		if (!traces_need_key(ledger, keys->pdata[i]))
			strings_add(unneeded, keys->pdata[i]);
	return ledger && store_remove_keys(records, unneeded, 0, error);
}

void trace_sweep_logs(const struct channel *channel, const struct ledger *ledger)
{
	g_autoptr(GError) cause = NULL;

	if (traces_are_kept(ledger) && !sweep(channel, &cause) && !error_is(cause, ERR_CANCELLED))
		report_warning("the logs of old failures stay for now: %s", cause->message);
}

static bool enter(struct ledger *ledger, void *trace, GError **error G_GNUC_UNUSED)
{
	traces_add(ledger, trace);
	return true;
}

bool trace_leave(const struct channel *channel, const struct trace *trace, GError **error)
{
	g_autoptr(TextMap) logs = text_map_new();
	g_autoptr(GPtrArray) faults = trace->cause ? collect_logs(trace, logs) : NULL;
	g_autofree char *id = trace->cause ? g_uuid_string_random() : NULL;
	struct trace stored = *trace;
	g_autoptr(Lock) lock = NULL;

	stored.id = id;
	stored.faults = faults;
	if (!store_lock(channel->record_store, &lock, error))
		return false;
	g_autoptr(Ledger) ledger = ledger_update(channel, enter, &stored, error);

	if (!ledger || !upload_logs(channel->record_store, &stored, logs, error))
		return false;
	trace_sweep_logs(channel, ledger);
	return page_refresh(channel, error);
}
