#include "recipe/output/rendering.h"

#include "base/report.h"
#include "base/str.h"
#include "recipe/expr/value.h"
#include "recipe/output/variant.h"

#define SNIPPET_BYTES 24

json_t *rendering_environment(const struct render_options *options)
{
	g_auto(GStrv) names = g_listenv();
	json_t *environment = json_object();

	for (char **name = names; *name; name++)
		json_set_text(environment, *name, g_getenv(*name));
	if (options->env)
		json_object_update_new(environment, json_from_text_map(options->env));
	return environment;
}

const char *rendering_getenv(const struct rendering *rendering, const char *name)
{
	return text_map_get(rendering->options->env, name) ?: g_getenv(name);
}

static void warn_once(struct rendering *rendering, char *owned)
{
	if (g_hash_table_add(rendering->warned, owned))
		report_warning("%s", owned);
}

void rendering_warn(struct rendering *rendering, struct location where, const char *format, ...)
{
	g_autofree char *message = STR_FORMAT_ARGS(format);

	warn_once(rendering, g_strdup_printf("%s:%d:%d: %s", where.file->path, where.line,
					     where.column, message));
}

void rendering_warn_if_pinned(struct rendering *rendering, const char *name, const json_t *values,
			      struct location where)
{
	g_autofree char *key = variant_key_normalise(name);
	const char *pinned = text_map_get(rendering->options->variant_values, key);

	for (size_t i = 0; pinned && i < json_array_size(values); i++) {
		g_autofree char *text = value_text(json_array_get(values, i));

		if (!str_equal(text, pinned))
			rendering_warn(rendering, where,
				       "not used, because a pin of VERSIONS gives %s; --variant "
				       "wins over both",
				       key);
	}
}

void rendering_tolerate(struct rendering *rendering, const GError *error, const char *outcome)
{
	warn_once(rendering, g_strdup_printf("%.*s: %s", (int)strcspn(error->message, "\n"),
					     error->message, outcome));
}

/* Moves through the file as far as `target`, or the byte `end` if that comes first. */
static const char *walk(struct location *position, struct location target, const char *end)
{
	const char *c = position->file->text;

	for (; *c && c < end; c = g_utf8_next_char(c)) {
		if (position->line == target.line && position->column == target.column)
			break;
		position->line += *c == '\n';
		position->column = *c == '\n' ? 1 : position->column + 1;
	}
	return c;
}

/* Quoting and folding shift a scalar's bytes, so the text at the fault is looked for instead. */
struct location locate_fault(struct location start, const char *text, const char *fault)
{
	if (!start.file || !fault)
		return start;
	g_autofree char *snippet = g_strndup(fault, MIN(strcspn(fault, "\n\"'\\"), SNIPPET_BYTES));
	struct location passed = { start.file, 1, 1 }, found = passed;
	const char *from = walk(&passed, start, start.file->text + start.file->length);
	const char *at = *snippet ? strstr(from, snippet) : NULL;

	for (const char *earlier = text; at && earlier < fault; earlier++)
		if (strncmp(earlier, snippet, strlen(snippet)) == 0)
			at = memmem(at + 1, start.file->text + start.file->length - at - 1, snippet,
				    strlen(snippet));
	if (!at)
		return start;
	walk(&found, (struct location){ 0 }, at);
	return found;
}
