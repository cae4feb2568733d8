#include "channel/page_health.h"

#include "base/str.h"
#include "channel/health.h"
#include "channel/html.h"

static void write_time(GString *html, int64_t at)
{
	g_autofree char *exact = str_utc_time(at);
	g_autofree char *shown = str_utc_minute(at);

	html_add(html, "<time class=\"whole\" datetime=\"%s\">%s</time>", exact, shown);
}

static void write_log(GString *html, const struct trace *failure, const char *log, const char *text)
{
	g_autofree char *key = trace_log_key(failure, log);

	html_add_link(html, key, text);
}

static void write_faults(GString *html, const struct trace *failure)
{
	int64_t more = failure->faults_count - failure->faults->len;

	if (!failure->faults->len)
		return;
	html_add(html, "<ul>\n");
	for (guint i = 0; i < failure->faults->len; i++) {
		const struct fault *fault = failure->faults->pdata[i];

		html_add(html, "<li>%s%s", fault->message, fault->log ? " · " : "");
		if (fault->log)
			write_log(html, failure, fault->log, "log");
		html_add(html, "</li>\n");
	}
	if (more > 0)
		g_string_append_printf(html, "<li>and %" G_GINT64_FORMAT " more</li>\n", more);
	html_add(html, "</ul>\n");
}

static void write_failure(GString *html, const struct trace *failure, bool is_newest)
{
	g_auto(GStrv) lines = g_strsplit(failure->cause, "\n", -1);

	html_add(html, "<details%s><summary>Failed ", is_newest ? " open" : "");
	write_time(html, failure->at);
	html_add(html, "</summary>\n<pre>");
	for (char **line = lines; *line; line++)
		html_add(html, line[1] ? "%s\n" : "%s", *line);
	html_add(html, "</pre>\n");
	write_faults(html, failure);
	html_add(html, "<p class=\"quiet\">%s%s", failure->commits, failure->commits ? " · " : "");
	write_log(html, failure, TRACE_REPORT, "All messages");
	html_add_run(html, failure->ci_url);
	html_add(html, "</p></details>\n");
}

static void write_standing(GString *html, const struct series_health *one)
{
	g_autofree char *platforms = g_strjoinv(", ", (char **)one->series.platforms);
	g_autofree char *failures = health_describe_failures(one);

	html_add(html, "<p><b>%s</b> on %s <small class=\"quiet whole\">%s</small></p>\n<p>",
		 one->series.name ?: HEALTH_NO_NAME, one->series.label, platforms);
	if (one->succeeded_at) {
		html_add(html, "Last succeeded ");
		write_time(html, one->succeeded_at);
	} else {
		html_add(html,
			 one->newest ? "Has never had a complete set" : "Has never succeeded");
	}
	if (one->last_set)
		html_add(html, ", with <a href=\"#set-%s\">%s</a>", one->last_set->set->id,
			 set_version(one->last_set->set));
	html_add(html, failures ? ". <b class=\"bad\">%s.</b></p>\n" : ".</p>\n", failures);
}

/* Keeps what was written since `start` only if the page is still within `limit`. */
static bool fits(GString *html, size_t start, size_t limit)
{
	if (html->len <= limit)
		return true;
	g_string_truncate(html, start);
	return false;
}

/* False if something was left out. */
static bool write_series(GString *html, const struct series_health *one, size_t limit)
{
	size_t start = html->len;
	bool is_whole = true;

	html_add(html, "<div class=\"series %s\">\n",
		 one->failures->len || !one->succeeded_at ? "failing" : "healthy");
	write_standing(html, one);
	if (!fits(html, start, limit))
		return false;
	for (guint i = 0; is_whole && i < one->failures->len; i++) {
		start = html->len;
		write_failure(html, one->failures->pdata[i], i == 0);
		is_whole = fits(html, start, limit);
	}
	html_add(html, "</div>\n");
	return is_whole;
}

void page_write_health(GString *html, const struct ledger *ledger, size_t room)
{
	g_autoptr(Health) health = health_read(ledger);
	g_autoptr(GPtrArray) shown = health_select(health, NULL, NULL);
	size_t limit = html->len + room;
	bool is_whole = true;

	/* Each series has its share, and passes on what it does not use. */
	for (guint i = 0; i < shown->len && html->len < limit; i++)
		is_whole &= write_series(html, shown->pdata[i],
					 html->len + (limit - html->len) / MIN(shown->len - i, 20));
	if (!is_whole || html->len >= limit)
		html_add(html,
			 "<p class=\"quiet\"><code>pkgtool list CHANNEL --status</code> shows "
			 "more than fits here.</p>\n");
}
