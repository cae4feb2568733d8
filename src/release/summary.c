#include "release/summary.h"

#include <fcntl.h>

#include "base/redact.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "conda/provenance.h"

/* GitHub drops a summary that is larger than 1 MiB. */
#define ROWS_SHOWN 300
#define FAULTS_SHOWN 20
#define BLOCK_CHARACTERS 4000

/* Within a line, these may begin markup, HTML, a link, a formula, an emoji or a table's next cell.
 */
#define MARKUP_CHARACTERS "\\`*_[]<>|&~#!$@:"

/* Appends `markup`, with each `%s` replaced by the next argument, escaped. NULL counts as "". */
static G_GNUC_PRINTF(2, 3) void add(GString *text, const char *markup, ...)
{
	va_list arguments;

	va_start(arguments, markup);
	for (const char *slot; (slot = strstr(markup, "%s")); markup = slot + 2) {
		g_autofree char *redacted = redact_message(va_arg(arguments, const char *) ?: "");
		g_autofree char *printable = str_printable(redacted);

		g_string_append_len(text, markup, slot - markup);
		for (const char *next = printable; *next; next++)
			g_string_append_printf(text, "%s%c",
					       strchr(MARKUP_CHARACTERS, *next) ? "\\" : "", *next);
	}
	va_end(arguments);
	g_string_append(text, markup);
}

/* The fence is longer than any in the content, which therefore cannot end it. */
static void add_block(GString *text, const char *content)
{
	g_autofree char *redacted = redact_message(content);
	g_autofree char *printable = str_printable_lines(redacted);
	g_autofree char *shown = str_shorten(printable, BLOCK_CHARACTERS);
	g_autoptr(GString) fence = g_string_new("```");

	while (strstr(shown, fence->str))
		g_string_append_c(fence, '`');
	g_string_append_printf(text, "%s\n%s\n%s\n\n", fence->str, shown, fence->str);
}

static void add_rest(GString *text, guint count, guint shown)
{
	if (count > shown)
		g_string_append_printf(text, "And %u more.\n\n", count - shown);
}

static const char *headline(const struct ending *ending, bool has_failed)
{
	if (ending->verdict == NIGHT_PUBLISHED)
		return has_failed || ending->faults->len ? "published, with failures" : "published";
	return has_failed ? "failed" : "nothing new";
}

static void add_verdict(GString *text, const struct ending *ending, const char *cause)
{
	const struct set *set = ending->set;
	g_autofree char *place =
		ending->channel ? channel_describe(ending->channel, ending->series.label) : NULL;

	add(text, "\n## %s%s%s: %s\n\n", ending->series.name ?: "The night",
	    set && *set_version(set) ? " " : "", set ? set_version(set) : "",
	    headline(ending, cause != NULL));
	if (set && ending->verdict == NIGHT_PUBLISHED)
		add(text, "Set %s is on %s.\n\n", set->id, place);
	else if (set && ending->verdict == NIGHT_NOTHING_NEW)
		add(text, "Set %s, of %s, was built from these commits, recipes and variants.\n\n",
		    set->id, place);
	else if (place)
		add(text, "The night was for %s.\n\n", place);
	if (cause)
		add_block(text, cause);
	if (cause && ending->commits)
		add(text, "The pins were %s.\n\n", ending->commits);
}

static void add_faults(GString *text, const struct ending *ending)
{
	if (ending->faults->len)
		add(text, "### What failed\n\n");
	for (guint i = 0; i < MIN(ending->faults->len, FAULTS_SHOWN); i++) {
		const struct fault *fault = ending->faults->pdata[i];

		add_block(text, fault->message);
		if (fault->log && !strstr(fault->message, fault->log))
			add(text, "Its log is %s.\n\n", fault->log);
	}
	add_rest(text, ending->faults->len, FAULTS_SHOWN);
	if (!ending->publish_command)
		return;
	add(text, "To publish this build as it is:\n\n");
	add_block(text, ending->publish_command);
}

static void add_commits(GString *text, const struct set *set)
{
	g_autoptr(GPtrArray) sources = set_sources(set);

	if (!sources->len)
		return;
	add(text, "| upstream | commit |\n|---|---|\n");
	for (guint i = 0; i < MIN(sources->len, ROWS_SHOWN); i++) {
		const struct provenance_source *source = sources->pdata[i];
		g_autofree char *link = repo_url_commit_page(source->url, source->commit);

		add(text, "| %s | ", source->name);
		if (link)
			add(text, "[%s](<%s>)", source->commit, link);
		else
			add(text, "%s", source->commit);
		add(text, "%s |\n", source->dirty ? " (dirty)" : "");
	}
	add(text, "\n");
	add_rest(text, sources->len, ROWS_SHOWN);
}

static void add_packages(GString *text, const struct set *set)
{
	if (!set->packages->len)
		return;
	add(text, "| package | size | tests |\n|---|--:|---|\n");
	for (guint i = 0; i < MIN(set->packages->len, ROWS_SHOWN); i++) {
		const struct set_package *package = set->packages->pdata[i];
		g_autofree char *size = str_size(package->record->size);

		add(text, "| %s | %s | %s |\n", package->path, size,
		    test_outcome_name(package->tests));
	}
	add(text, "\n");
	add_rest(text, set->packages->len, ROWS_SHOWN);
}

static bool append(const char *path, const GString *text, GError **error)
{
	if (!fs_make_parent(path, error))
		return false;
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

	return fd < 0 ? fail_errno(error, "cannot open %s", path)
		      : fs_write_fd(fd, text->str, text->len, path, error);
}

void summary_append(const char *path, const struct ending *ending)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *cause = ending_cause(ending);
	g_autoptr(GError) failure = NULL;

	add_verdict(text, ending, cause);
	add_faults(text, ending);
	if (ending->set)
		add_commits(text, ending->set);
	if (ending->set && ending->verdict != NIGHT_NOTHING_NEW)
		add_packages(text, ending->set);
	if (!append(path, text, &failure))
		report_warning("there is no summary: %s", failure->message);
}
