#include "cli/commands/answer_table.h"

#include "base/report.h"
#include "base/str.h"
#include "cli/frame/print.h"
#include "query/known_sources.h"

/* Several reasons get a line each, as does what is known of an archive. */
static void warn_with_reasons(const struct search_hit *hit, const char *before, const char *after)
{
	g_autofree char *title = hit_title(hit);
	g_autoptr(GPtrArray) reasons = hit_reasons(hit);
	bool is_long = reasons->len > 1 || (hit->built_from && hit->built_from->own != LISTED_GIT);
	g_autofree char *why = strings_join(reasons, "\n  ");

	report_warning("%s%s%s%s%s", before, title, after,
		       !*why     ? ""
		       : is_long ? ":\n  "
				 : ": ",
		       why);
}

static bool has_rows(const struct search_hit *hit)
{
	g_autoptr(GPtrArray) listed = g_ptr_array_new();

	hit_add_listed_answers(hit, listed);
	return listed->len;
}

unsigned hits_warn_of_gaps(const GPtrArray *hits, bool is_narrowed)
{
	unsigned count = 0;

	for (guint i = 0; i < hits->len; i++) {
		const struct search_hit *hit = hits->pdata[i];

		if (!has_rows(hit)) {
			warn_with_reasons(hit, "no commit is known for ", "");
			count++;
		} else if (!is_narrowed && hit_lacks_own_commit(hit)) {
			warn_with_reasons(hit, "", ": its own commit is unknown");
			count++;
		} else if (hit->is_uncertain || hit->lacks_a_pin) {
			warn_with_reasons(hit, "", "");
			count += !is_narrowed;
		}
	}
	return count;
}

void hits_report_passed_over(const GPtrArray *hits)
{
	unsigned count = 0;

	for (guint i = 0; i < hits->len; i++) {
		const struct search_hit *hit = hits->pdata[i];

		if (!has_rows(hit))
			count++;
		else if (!hit_is_answered(hit))
			report_warning(
				"%s %s: its own commit is unknown; only what it vendors is listed",
				hit->name, hit->version);
	}
	if (count)
		report_info("left out for lack of a commit: %u of %u packages; name one to ask "
			    "further, or add --sources",
			    count, hits->len);
}

static bool is_same_version(const struct answer *a, const struct answer *b)
{
	return str_equal(a->package, b->package) && str_equal(a->version, b->version);
}

/* Builds of one version share a row, unless a commit tells them apart. */
static bool builds_differ(const GPtrArray *answers, guint first)
{
	const struct answer *leader = answers->pdata[first];

	for (guint i = first; i < answers->len && is_same_version(leader, answers->pdata[i]); i++) {
		const struct answer *answer = answers->pdata[i];
		const struct answer *earliest = answer;

		for (guint j = i; j-- > first;)
			if (str_equal(((struct answer *)answers->pdata[j])->upstream,
				      answer->upstream))
				earliest = answers->pdata[j];
		if (!str_equal(earliest->commit, answer->commit) &&
		    !str_equal(earliest->build, answer->build))
			return true;
	}
	return false;
}

static char *remarks(const struct answer *answer)
{
	g_autoptr(GPtrArray) parts = strings_new();
	g_autofree char *patches = strings_join(answer->patches, ", ");
	g_autofree char *unapplied = strings_join(answer->unapplied, ", ");
	g_autofree char *relation = answer_relation(answer);

	if (*relation)
		strings_add(parts, relation);
	if (answer->evidence == EVIDENCE_INFERRED || answer->archive)
		strings_add(parts, answer->source);
	if (answer->dirty)
		strings_add(parts, "dirty");
	if (*patches)
		strings_addf(parts, "patches: %s", patches);
	if (*unapplied)
		strings_addf(parts, "listed but not applied: %s", unapplied);
	return strings_join(parts, "; ");
}

/* A reader also wants to know where a version came from. A script must not take that commit. */
static GPtrArray *answers_for_table(const GPtrArray *hits, bool is_narrowed)
{
	GPtrArray *answers = g_ptr_array_new();

	for (guint i = 0; i < hits->len; i++) {
		const struct search_hit *hit = hits->pdata[i];

		hit_add_listed_answers(hit, answers);
		for (guint j = 0; !is_narrowed && hit_is_answered(hit) && j < hit->indirect->len;
		     j++) {
			struct answer *answer = hit->indirect->pdata[j];

			if (answer->gives_version)
				g_ptr_array_add(answers, answer);
		}
	}
	return answers;
}

/* Where there is no answer, the reasons name it. */
static char *feedstock_of_answered(const struct search_hit *hit)
{
	bool is_archive = hit->built_from && hit->built_from->own == LISTED_ARCHIVE;

	return is_archive && !hit_lacks_own_commit(hit) ? known_feedstock(hit) : NULL;
}

void hits_print_table(const GPtrArray *hits, bool is_narrowed)
{
	g_autoptr(GPtrArray) answers = answers_for_table(hits, is_narrowed);
	g_autoptr(Table) table = table_new();
	g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool with_builds = false;

	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];

		if (i == 0 || !is_same_version(answer, answers->pdata[i - 1]))
			with_builds = answer->stands_apart || builds_differ(answers, i);
		g_autofree char *title = g_strjoin(" ", answer->package, answer->version,
						   with_builds ? answer->build : NULL, NULL);
		g_autofree char *notes = remarks(answer);
		const char *const *row = STRV(title, answer->upstream, answer->commit,
					      evidence_name(answer->evidence), notes);

		if (g_hash_table_add(shown, g_strjoinv("\n", (char **)row)))
			table_add(table, row);
	}
	table_print(table);
	g_autofree char *feedstock = hits->len == 1 ? feedstock_of_answered(hits->pdata[0]) : NULL;

	if (feedstock)
		report_info("%s", feedstock);
}

/* An incidental answer counts only where its build has no other. */
static bool is_eclipsed(const struct answer *answer, const GPtrArray *answers)
{
	for (guint i = 0; answer->incidental && i < answers->len; i++) {
		const struct answer *other = answers->pdata[i];

		if (!other->incidental && !other->vendored && is_same_version(answer, other) &&
		    str_equal(answer->build, other->build))
			return true;
	}
	return false;
}

bool answers_print_short(const GPtrArray *answers, unsigned unanswered, GError **error)
{
	g_autoptr(GPtrArray) commits = strings_new();
	g_autoptr(GString) list = g_string_new(NULL);

	for (guint i = 0; i < answers->len; i++) {
		const struct answer *answer = answers->pdata[i];

		if (answer->vendored)
			continue;
		if (answer->dirty)
			report_warning("%s %s was built with changes that were not committed",
				       answer->package, answer->version);
		if (strings_contain(commits, answer->commit) || is_eclipsed(answer, answers))
			continue;
		strings_add(commits, answer->commit);
		g_string_append_printf(list, "\n  %s %s  %s  %s", answer->package, answer->version,
				       answer->upstream, answer->commit);
	}
	if (commits->len == 1 && !unanswered) {
		print_line("%s", (char *)commits->pdata[0]);
		return true;
	}
	if (!commits->len) {
		fail(error, ERR_NO_ANSWER, "only the commits of vendored sources are known");
		return fail_hint(error, "--upstream NAME asks for one of those");
	}
	fail(error, ERR_NO_ANSWER, "ambiguous: --short needs exactly one commit, but %s:%s",
	     commits->len > 1 ? "there are several" : "other matches or sources have none",
	     list->str);
	return fail_hint(error,
			 "give the whole version or a build string, or choose with --upstream");
}

void hits_print_sources(const GPtrArray *hits, bool as_json)
{
	g_autoptr(json_t) list = json_array();

	for (guint i = 0; as_json && i < hits->len; i++)
		json_array_append_new(list, known_sources_json(hits->pdata[i]));
	if (as_json)
		print_json(list);
	for (guint i = 0; !as_json && i < hits->len; i++) {
		g_autofree char *title = hit_title(hits->pdata[i]);
		g_autoptr(GPtrArray) lines = strings_new();

		known_sources_describe(hits->pdata[i], true, lines);
		print_line("%s%s", title, lines->len ? "" : ": no source is known");
		for (guint j = 0; j < lines->len; j++)
			print_line("  %s", (char *)lines->pdata[j]);
	}
}
