#include "cli/commands/list_status.h"

#include "base/str.h"
#include "channel/offer.h"
#include "cli/frame/print.h"

static char *log_place(const struct channel *channel, const struct trace *failure, const char *log)
{
	g_autofree char *key = log ? trace_log_key(failure, log) : NULL;

	return key ? backend_name(channel->records, key) : NULL;
}

/* "legate on nightly (linux-64) last succeeded ..." */
static char *describe_standing(const struct series_health *one)
{
	g_autofree char *platforms = g_strjoinv(",", (char **)one->series.platforms);
	g_autofree char *time = str_utc_minute(one->succeeded_at);
	g_autofree char *failures = health_describe_failures(one);
	GString *text = g_string_new(one->series.name ?: HEALTH_NO_NAME);

	g_string_append_printf(text, " on %s", one->series.label);
	if (*platforms)
		g_string_append_printf(text, " (%s)", platforms);
	if (one->succeeded_at)
		g_string_append_printf(text, " last succeeded %s", time);
	else
		g_string_append(text, one->newest ? " has never had a complete set"
						  : " has never succeeded");
	if (failures)
		g_string_append_printf(text, "; %s", failures);
	return g_string_free(text, false);
}

static void print_failure(const struct channel *channel, const struct trace *failure)
{
	g_autofree char *time = str_utc_minute(failure->at);
	g_autofree char *report = log_place(channel, failure, TRACE_REPORT);
	g_auto(GStrv) lines = g_strsplit(failure->cause, "\n", -1);
	g_autofree char *cause = g_strjoinv("\n    ", lines);

	print_line("  %s%s%s: %s", time, failure->commits ? ", " : "", failure->commits ?: "",
		   cause);
	for (guint i = 0; i < failure->faults->len; i++) {
		const struct fault *fault = failure->faults->pdata[i];
		g_autofree char *log = log_place(channel, failure, fault->log);

		print_line("    %s", fault->message);
		if (log)
			print_line("      log: %s", log);
	}
	if (failure->faults_count > failure->faults->len)
		print_line("    and %" G_GINT64_FORMAT " more",
			   failure->faults_count - failure->faults->len);
	print_line("    all messages: %s", report);
	if (failure->ci_url)
		print_line("    CI run: %s", failure->ci_url);
}

static void print_pip_command(const struct channel *channel, const struct ledger_entry *entry)
{
	if (!entry || !set_has_wheels(entry->set))
		return;
	g_autofree char *url = channel_url(channel, entry->label, NULL);
	g_autoptr(GPtrArray) words =
		url ? offer_command(entry->set, INSTALLER_PIP, NULL, url) : NULL;
	g_autofree char *command = words ? str_shell_command(strings_vector(words)) : NULL;

	if (command)
		print_line("  its wheels: %s", command);
}

void status_print(const struct channel *channel, const GPtrArray *series, bool follows_table)
{
	for (guint i = 0; i < series->len; i++) {
		const struct series_health *one = series->pdata[i];
		g_autofree char *standing = describe_standing(one);

		print_line("%s%s", follows_table && !i ? "\n" : "", standing);
		print_pip_command(channel, one->newest);
		for (guint j = 0; j < one->failures->len; j++)
			print_failure(channel, one->failures->pdata[j]);
	}
}

static json_t *time_to_json(int64_t at)
{
	g_autofree char *text = at ? str_utc_time(at) : NULL;

	return json_text(text);
}

static json_t *failure_to_json(const struct channel *channel, const struct trace *failure)
{
	g_autofree char *report = log_place(channel, failure, TRACE_REPORT);
	json_t *faults = json_array();

	for (guint i = 0; i < failure->faults->len; i++) {
		const struct fault *fault = failure->faults->pdata[i];
		g_autofree char *log = log_place(channel, failure, fault->log);

		json_array_append_new(faults,
				      json_pack("{so so}", "message", json_text(fault->message),
						"log", json_text(log)));
	}
	return json_pack("{so so so so so so}", "at", time_to_json(failure->at), "cause",
			 json_text(failure->cause), "commits", json_text(failure->commits),
			 "ci_url", json_text(failure->ci_url), "log", json_text(report), "faults",
			 faults);
}

static json_t *series_to_json(const struct channel *channel, const struct series_health *one)
{
	g_autoptr(GPtrArray) platforms = strings_new();
	json_t *failures = json_array();

	strings_add_all(platforms, one->series.platforms);
	for (guint i = 0; i < one->failures->len; i++)
		json_array_append_new(failures, failure_to_json(channel, one->failures->pdata[i]));
	return json_pack("{so so so so so sI so}", "series", json_text(one->series.name), "label",
			 json_text(one->series.label), "platforms", json_from_strings(platforms),
			 "succeeded_at", time_to_json(one->succeeded_at), "set",
			 json_text(one->last_set ? one->last_set->set->id : NULL), "failure_count",
			 (json_int_t)one->failure_count, "failures", failures);
}

json_t *status_to_json(const struct channel *channel, const GPtrArray *series)
{
	json_t *list = json_array();

	for (guint i = 0; i < series->len; i++)
		json_array_append_new(list, series_to_json(channel, series->pdata[i]));
	return list;
}

/* A monitor that watches nothing, as after a typing error, must not report that all is well. */
static bool fail_no_series(const struct args *args, const struct channel *channel, GError **error)
{
	const char *name = args_text(args, "series");

	fail(error, ERR_FAILED, "%s has no %sseries%s%s, so no night has succeeded",
	     channel->backend->location, !name && args_has(args, "label") ? "such " : "",
	     name ? " " : "", name ?: "");
	return fail_hint(error, "without --series and --label, `pkgtool list` shows those it has");
}

bool status_check_age(const struct args *args, const struct channel *channel,
		      const GPtrArray *series, GError **error)
{
	g_autoptr(GString) stale = g_string_new(NULL);
	bool is_known = false;

	for (guint i = 0; i < series->len; i++) {
		const struct series_health *one = series->pdata[i];
		g_autofree char *standing = describe_standing(one);

		is_known |= one->series.name || !args_has(args, "series");
		if (!one->succeeded_at ||
		    unix_age_s(one->succeeded_at) > args_seconds(args, "max-age", 0))
			g_string_append_printf(stale, "\n  %s", standing);
	}
	if (!is_known)
		return fail_no_series(args, channel, error);
	return !stale->len || fail(error, ERR_FAILED, "stale, with no good night in the last %s:%s",
				   args_text(args, "max-age"), stale->str);
}
