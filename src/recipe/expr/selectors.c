#include "base/str.h"
#include "recipe/expr/evaluate.h"
#include "recipe/expr/jinja.h"
#include "recipe/expr/python.h"

/* The parts of a line, as conda-build tells them apart. */
struct line {
	const char *start, *end; /* without the newline */
	const char *kept_end;    /* what stays if the selector holds */
	const char *quote;       /* one that closes the line after its selector, and stays too */
	const char *selector;    /* inside the brackets, or NULL */
	size_t selector_length;
};

static const char *without_spaces(const char *start, const char *end)
{
	while (end > start && g_ascii_isspace(end[-1]))
		end--;
	return end;
}

/* The last `[...]` that is not empty and holds no bracket. */
static bool find_brackets(const char *start, const char *end, const char **open, const char **close)
{
	*close = NULL;
	for (const char *c = end; c-- > start;) {
		if (*c == '[' && *close && *close > c + 1) {
			*open = c;
			return true;
		}
		if (*c == '[' || *c == ']')
			*close = *c == ']' ? c : NULL;
	}
	return false;
}

/*
 * A selector is the last pair of brackets, if it ends the line or else follows a `#` and has no
 * parenthesis after it. Quotes hide nothing. A line that is only a comment becomes empty.
 */
static struct line read_line(const char *start)
{
	struct line line = { start, strchrnul(start, '\n') };
	const char *end = without_spaces(start, line.end), *open, *close;

	line.kept_end = start[strspn(start, " \t")] == '#' ? start : end;
	if (line.kept_end == start || !memchr(start, ']', end - start) ||
	    !find_brackets(start + 1, end, &open, &close))
		return line;
	const char *comment = memchr(start, '#', open - start);

	if (close + 1 < end && (!comment || close + strcspn(close, "()\n") < end))
		return line;
	line.kept_end = without_spaces(start, comment ? comment : open);
	line.quote = end[-1] == '"' || end[-1] == '\'' ? end - 1 : NULL;
	line.selector = open + 1;
	line.selector_length = close - open - 1;
	return line;
}

static bool evaluate_selector(struct evaluator *evaluator, const char *text)
{
	const char **fault = &evaluator->scope->fault;
	g_autoptr(Syntax) syntax = syntax_parse(text, EXPR_PYTHON, fault, &evaluator->error);

	if (syntax && *syntax->end) {
		*fault = syntax->end;
		return fail(&evaluator->error, ERR_INVALID, "unexpected text after the expression");
	}
	return syntax && evaluate_truth(evaluator, syntax->root);
}

/* `answers` has those of the selectors so far, since a file repeats a few of them. */
static bool holds(struct evaluator *evaluator, const struct text_file *file,
		  const struct line *line, json_t *answers)
{
	g_autofree char *text = g_strndup(line->selector, line->selector_length);
	const json_t *known = json_object_get(answers, text);
	bool answer = known ? json_is_true(known) : evaluate_selector(evaluator, text);

	if (!known)
		json_object_set_new(answers, text, json_boolean(answer));
	if (!evaluator->error)
		return answer;
	size_t offset = (uintptr_t)evaluator->scope->fault - (uintptr_t)text;

	fail_as(&evaluator->error, ERR_INVALID);
	fail_context(&evaluator->error, "in the selector");
	if (strstr(text, "{{"))
		fail_hint(&evaluator->error,
			  "selectors apply before Jinja; use {%% if %%} instead");
	else if (!memchr(line->start, '#', line->selector - line->start))
		fail_hint(&evaluator->error, "brackets at the end of a line are a selector; to "
					     "keep them, put `# ()` after them");
	return fail_locate(
		&evaluator->error,
		location_of(file, line->selector + (offset <= line->selector_length ? offset : 0)));
}

struct text_file *selectors_apply(const struct text_file *file, struct expr_scope *scope,
				  GError **error)
{
	struct expr_scope expressions = *scope;
	g_auto(Evaluator) evaluator = { &expressions };
	g_auto(TextBuilder) output = text_builder_new();
	g_autoptr(json_t) answers = json_object();
	const char *pending = file->text; /* lines that stay as they are go in one piece */

	expressions.dialect = EXPR_PYTHON;
	expressions.fault = NULL;
	for (const char *at = file->text; *at;) {
		struct line line = read_line(at);

		at = line.end + 1;
		if (line.kept_end == line.end)
			continue;
		bool stays = !line.selector || holds(&evaluator, file, &line, answers);

		if (evaluator.error)
			return or_null(fail_with(error, &evaluator.error));
		text_builder_copy(&output, file, pending,
				  (stays ? line.kept_end : line.start) - pending);
		if (stays && line.quote)
			text_builder_copy(&output, file, line.quote, 1);
		pending = stays ? line.end : at;
	}
	text_builder_copy(&output, file, pending, file->text + file->length - pending);
	return text_builder_finish(&output, file->path);
}
