#include "release/ending.h"

#include "base/str.h"
#include "channel/trace_files.h"
#include "steps/ci_run.h"

void ending_clear(struct ending *ending)
{
	g_ptr_array_unref(ending->faults);
	g_free(ending->commits);
	g_free(ending->publish_command);
}

char *ending_cause(const struct ending *ending)
{
	const struct set *set = ending->set;

	if (ending->error)
		return g_strdup(ending->error->message);
	if (ending->verdict == NIGHT_NOTHING_NEW ||
	    (ending->verdict == NIGHT_PUBLISHED && set->complete))
		return NULL;
	g_autofree char *missing = set ? set_missing_text(set) : g_strdup("an output");

	if (ending->verdict == NIGHT_PUBLISHED)
		return g_strdup_printf("set %s was published without %s", set->id, missing);
	return g_strdup_printf("nothing was published, as the set lacks %s", missing);
}

void ending_leave_trace(const struct ending *ending)
{
	const struct channel *channel = ending->channel;
	g_autofree char *cause = ending_cause(ending);
	g_autofree char *built = ending->set ? set_commits_text(ending->set) : NULL;
	g_autoptr(json_t) run = ci_run_describe();
	g_autoptr(GError) failure = NULL;
	const char *commits = ending->commits ?: built;
	struct trace trace = { ending->series, .cause = cause,
			       .commits = str_empty(commits) ? NULL : commits,
			       .ci_url = json_get_text(run, "url"), .faults = ending->faults };

	/* A success without a name would stand for every series. */
	if (!channel || !channel->record_store || (!cause && !ending->series.name) ||
	    error_is(ending->error, ERR_CANCELLED))
		return;
	if (!trace_leave(channel, &trace, &failure))
		report_warning("%s may not show how this night ended: %s",
			       channel->records->location, failure->message);
}
