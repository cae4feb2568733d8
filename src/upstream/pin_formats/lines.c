/* Pins in make and shell files, in Dockerfiles, and in lists with a dependency on each line. */
#include "base/str.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/labels.h"
#include "upstream/pin_formats/readers.h"
#include "upstream/pin_formats/urls.h"
#include "upstream/pin_formats/variables.h"

#define MAX_LINE_BYTES 1024

/* NAME=VALUE in its many spellings, `: ${NAME:=VALUE}`, and `ENV NAME VALUE`. */
#define ASSIGNMENT                                                                                 \
	"^(?:(?:export|override|readonly|local|declare|ARG|ENV|RUN|(?i:set)|&&|-\\w+)\\s+)*+"      \
	"(?|[$\"]?([A-Za-z_][\\w.-]*+)\\s*(?::{0,2}|\\?)=\\s*(.*)|"                                \
	":\\s+\"?(?=\\$\\{(\\w+):?=)(\\$\\{[^}]*\\})|"                                             \
	"([A-Z][A-Z0-9]*_[A-Z0-9_]+)\\s+(\\S+)$)"

/* NAME;URL;REVISION, where a download's third column is its checksum. */
#define ROW                                                                                        \
	"^([A-Za-z][\\w.+-]*+)(?:\\s*[;,|]\\s*|\\s+)([a-z+]+://[^\\s;,|]+)[\\s;,|]*([^\\s;,|]*)$"

struct reader {
	const struct pin_text *file;
	struct pin_variables *variables;
	struct pin_labels *labels;
};

/* Takes off the comment and the blanks. A line that only prints advice is left empty. */
static void strip_line(char *line)
{
	const char *const *remarks = STRV("//", ";", "::", "REM ", "rem ", "dnl ", "echo ",
					  "@echo ", "printf ", "$(error ");

	for (char *at = strchr(line, '#'); at; at = strchr(at + 1, '#'))
		if (at == line || g_ascii_isspace(at[-1])) {
			*at = '\0';
			break;
		}
	char *remark = strstr(line, " // ");

	if (remark)
		*remark = '\0';
	g_strstrip(line);
	for (; *remarks; remarks++)
		if (g_str_has_prefix(line, *remarks))
			*line = '\0';
	if (strlen(line) > MAX_LINE_BYTES)
		*line = '\0';
}

/* The first word without its quotes. Blanks within a variable's brackets do not end it. */
static char *first_word(const char *text)
{
	GString *word = g_string_new(NULL);

	for (int depth = 0; *text && (depth > 0 || !strchr(" \t;,\\", *text)); text++) {
		depth += (*text == '(' || *text == '{') - (*text == ')' || *text == '}');
		if (*text != '"' && *text != '\'')
			g_string_append_c(word, *text);
	}
	return g_string_free(word, false);
}

/* The name that the line assigns to, or NULL. `value` may be NULL. */
static char *assigned(const char *line, char **value)
{
	static GRegex *assignment;
	g_autoptr(GMatchInfo) match = str_match_ascii(&assignment, ASSIGNMENT, line);
	g_autofree char *rest = match ? g_match_info_fetch(match, 2) : NULL;

	if (match && value)
		*value = first_word(rest);
	return match ? g_match_info_fetch(match, 1) : NULL;
}

/* Which assignment takes effect is not worked out, so each is possible. */
static void read_assignment(const struct reader *reader, const char *line)
{
	g_autofree char *value = NULL;
	g_autofree char *name = assigned(line, &value);

	if (!name || !*value)
		return;
	g_autoptr(GPtrArray) values =
		pin_variables_expand(reader->variables, value, PIN_SYNTAX_SHELL);

	pin_variables_set(reader->variables, name, values, true);
	pin_labels_note(reader->labels, name, values);
}

static bool read_row(const struct reader *reader, const char *line)
{
	static GRegex *row;
	g_autoptr(GMatchInfo) match = str_match_ascii(&row, ROW, line);

	if (!match)
		return false;
	g_autofree char *name = g_match_info_fetch(match, 1);
	g_autofree char *url = g_match_info_fetch(match, 2);
	g_autofree char *ref = g_match_info_fetch(match, 3);
	/* With blanks between them, the words may be a command, as in `wget URL FILE`. */
	bool is_list = !g_ascii_isspace(line[strlen(name)]) || str_is_hex(ref, COMMIT_DIGITS);

	if (is_list && pin_url_is_repository(url) && pin_ref_is_plausible(ref))
		pin_text_add(reader->file, name, url, ref, name);
	else if (is_list)
		pin_add_urls(reader->file, url, name, name);
	return is_list;
}

static void note_clone(const struct reader *reader, const char *line)
{
	const char *at = strstr(line, "git clone") ?: strstr(line, "git remote add");
	g_autofree char *url = at ? pin_url_next(&at) : NULL;

	if (url)
		pin_labels_note_clone(reader->labels, url);
}

static void read_urls(const struct reader *reader, const char *line)
{
	g_autoptr(GPtrArray) texts =
		pin_variables_expand(reader->variables, line, PIN_SYNTAX_SHELL);

	for (guint i = 0; i < texts->len; i++) {
		if (!strstr(texts->pdata[i], "://") || read_row(reader, texts->pdata[i]))
			continue;
		g_autofree char *label = assigned(line, NULL);
		g_autofree char *name = label ? pin_label_dependency(label) : NULL;

		pin_add_urls(reader->file, texts->pdata[i], name, label);
		note_clone(reader, texts->pdata[i]);
	}
}

void pin_read_lines(const struct pin_text *file)
{
	g_auto(GStrv) lines = g_strsplit_set(file->text, "\n", -1);
	g_autoptr(PinVariables) variables = pin_variables_new(NULL);
	g_autoptr(PinLabels) labels = pin_labels_new(file);
	const struct reader reader = { file, variables, labels };

	for (char **line = lines; *line; line++) {
		strip_line(*line);
		if (**line)
			read_assignment(&reader, *line);
	}
	/* A makefile or a shell function may use a variable above the line that sets it. */
	for (char **line = lines; *line && !pin_text_is_full(file); line++)
		if (strpbrk(*line, "/$"))
			read_urls(&reader, *line);
	pin_labels_add_pins(labels);
}
