/* A diff for the terminal, and as release notes. Foreign text stays text in both. */
#include "base/repo_url.h"
#include "base/str.h"
#include "query/diff.h"

#define SHOWN_DIGITS 10
#define MAX_FILES_SHOWN 50

struct writer {
	GString *text;
	bool markdown;
};

static void write_escaped(const struct writer *out, const char *text)
{
	g_autofree char *printable = str_printable(text);

	for (const char *at = printable; *at; at++) {
		bool inside_word =
			at > printable && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);

		if (out->markdown && strchr("<&", *at))
			g_string_append(out->text, *at == '<' ? "&lt;" : "&amp;");
		else if (out->markdown &&
			 (strchr("\\`*[]~|$", *at) || (*at == '_' && !inside_word)))
			g_string_append_printf(out->text, "\\%c", *at);
		else
			g_string_append_c(out->text, *at);
	}
}

G_GNUC_PRINTF(3, 4)
static void write_line(const struct writer *out, const char *markup, const char *format, ...)
{
	g_autofree char *text = STR_FORMAT_ARGS(format);

	g_string_append(out->text, markup);
	write_escaped(out, text);
	g_string_append_c(out->text, '\n');
}

static void write_heading(const struct writer *out, const char *text)
{
	write_line(out, out->markdown ? "\n### " : "\n", "%s", text);
	if (out->markdown)
		g_string_append_c(out->text, '\n');
}

static char *link_target(const char *url)
{
	return g_uri_escape_string(url, ":/%", false);
}

static const char *bullet(const struct writer *out)
{
	return out->markdown ? "- " : "  ";
}

enum change {
	ADDED,
	REMOVED,
	CHANGED
};

static const char *change_key(enum change change)
{
	return STRV("added", "removed", "changed")[change];
}

static const char *change_mark(const struct writer *out, enum change change)
{
	return (out->markdown ? STRV("- added ", "- removed ", "- changed ")
			      : STRV("  + ", "  - ", "  ~ "))[change];
}

static size_t count_changes(const json_t *changes)
{
	size_t count = 0;

	for (enum change change = ADDED; change <= CHANGED; change++)
		count += json_array_size(json_object_get(changes, change_key(change)));
	return count;
}

static void write_changes(const struct writer *out, const json_t *changes, const char *noun,
			  size_t most)
{
	const json_t *item;
	size_t i;

	for (enum change change = ADDED; change <= CHANGED; change++) {
		const json_t *items = json_object_get(changes, change_key(change));
		const char *mark = change_mark(out, change);

		json_array_foreach(items, i, item) {
			if (i == most) {
				write_line(out, mark, "%zu more", json_array_size(items) - most);
				break;
			}
			if (json_is_string(item))
				write_line(out, mark, "%s%s", noun, json_string_value(item));
			else
				write_line(out, mark, "%s -> %s", json_get_text(item, "from"),
					   json_get_text(item, "to"));
		}
	}
}

static void write_commits(const struct writer *out, const json_t *upstream, enum change change)
{
	const char *mark =
		out->markdown && change == ADDED ? bullet(out) : change_mark(out, change);
	const json_t *commit;
	size_t i;

	json_array_foreach(json_object_get(upstream, change_key(change)), i, commit) {
		const char *hash = json_get_text(commit, "commit");
		g_autofree char *page =
			out->markdown ? repo_url_commit_page(json_get_text(upstream, "url"), hash)
				      : NULL;
		g_autofree char *link = page ? link_target(page) : NULL;
		g_autofree char *start =
			link ? g_strdup_printf("%s[%.*s](%s) ", mark, SHOWN_DIGITS, hash, link)
			     : g_strdup_printf("%s%.*s ", mark, SHOWN_DIGITS, hash);

		write_line(out, start, "%s (%s)", json_get_text(commit, "subject"),
			   json_get_text(commit, "author"));
	}
}

static char *upstream_heading(const json_t *upstream)
{
	const char *from = json_get_text(upstream, "from"), *to = json_get_text(upstream, "to");
	size_t added = json_array_size(json_object_get(upstream, "added"));
	size_t removed = json_array_size(json_object_get(upstream, "removed"));
	GString *text = g_string_new(json_get_text(upstream, "name"));

	if (!from || !to)
		g_string_append_printf(text, ": only in the %s build, at %.*s",
				       to ? "second" : "first", SHOWN_DIGITS, to ? to : from);
	else if (commits_agree(from, to))
		g_string_append_printf(text, ": unchanged at %.*s", SHOWN_DIGITS, to);
	else
		g_string_append_printf(text, ": %.*s..%.*s", SHOWN_DIGITS, from, SHOWN_DIGITS, to);
	if (added)
		g_string_append_printf(text, ", %zu new commit%s", added, added == 1 ? "" : "s");
	if (removed)
		g_string_append_printf(text, ", %zu commit%s removed", removed,
				       removed == 1 ? "" : "s");
	return g_string_free(text, false);
}

static void write_upstreams(const struct writer *out, const json_t *upstreams)
{
	const json_t *upstream;
	size_t i;

	json_array_foreach(upstreams, i, upstream) {
		g_autofree char *heading = upstream_heading(upstream);
		const char *page = json_get_text(upstream, "compare_url");
		g_autofree char *link = page ? link_target(page) : NULL;

		write_heading(out, heading);
		if (link)
			g_string_append_printf(
				out->text, out->markdown ? "[Compare](%s)\n\n" : "  %s\n", link);
		if (json_get_text(upstream, "error"))
			write_line(out, bullet(out), "the commits could not be listed");
		write_commits(out, upstream, ADDED);
		write_commits(out, upstream, REMOVED);
		write_changes(out, json_object_get(upstream, "patches"), "patch ", G_MAXSIZE);
	}
}

static void write_section(const struct writer *out, const json_t *diff, const char *key,
			  size_t most)
{
	const json_t *changes = json_object_get(diff, key);
	g_autofree char *heading = g_strdup(key);

	if (!count_changes(changes))
		return;
	if (out->markdown)
		*heading = g_ascii_toupper(*heading);
	write_heading(out, heading);
	write_changes(out, changes, "", most);
}

static void write_size(const struct writer *out, json_int_t from, json_int_t to)
{
	g_autofree char *before = str_size((uint64_t)from), *after = str_size((uint64_t)to);

	if (from > 0 && to > 0)
		write_line(out, "\n", "%s: %s -> %s (%+.1f%%)", out->markdown ? "Size" : "size",
			   before, after, 100.0 * (double)(to - from) / (double)from);
}

static char *side_title(const json_t *side)
{
	return g_strjoin(" ", json_get_text(side, "package"), json_get_text(side, "version"),
			 json_get_text(side, "build"), NULL);
}

char *diff_render(const json_t *diff, enum diff_format format)
{
	const struct writer out = { g_string_new(NULL), format == DIFF_MARKDOWN };
	const json_t *from = json_object_get(diff, "from"), *to = json_object_get(diff, "to");
	g_autofree char *before = side_title(from), *after = side_title(to);

	write_line(&out, out.markdown ? "## " : "", "%s -> %s", before, after);
	write_upstreams(&out, json_object_get(diff, "upstreams"));
	write_section(&out, diff, "dependencies", G_MAXSIZE);
	write_section(&out, diff, "constraints", G_MAXSIZE);
	write_section(&out, diff, "files", MAX_FILES_SHOWN);
	write_size(&out, json_get_int(from, "size"), json_get_int(to, "size"));
	return g_strchomp(g_string_free(out.text, false));
}

char *diff_render_upstreams(const json_t *upstreams)
{
	const struct writer out = { g_string_new(NULL), false };

	write_upstreams(&out, upstreams);
	return g_strchomp(g_string_free(out.text, false));
}
