/* Fitting hunks to a file's lines, as GNU patch does. Line ends do not count in a match. */
#include "base/cancel.h"
#include "upstream/source/patch.h"

/* A hunk in one direction, with some of the context at its ends left out. */
struct fitting {
	const struct patch_line *lines;
	unsigned count;
	char added;       /* the sign of the lines that the file does not have yet */
	unsigned matched; /* how many lines it must have */
	long wanted;      /* the index where the header says they begin */
	bool at_start, at_end;
};

struct progress {
	const GArray *content;
	GString *out;
	unsigned done; /* lines of content that are dealt with */
	long drift;    /* how far the last hunk was from its header's place */
};

static const struct patch_line *line_at(const GArray *lines, size_t index)
{
	return &g_array_index(lines, struct patch_line, index);
}

static unsigned context_at(const GArray *lines, bool from_end)
{
	unsigned count = 0;

	while (count < lines->len &&
	       line_at(lines, from_end ? lines->len - 1 - count : count)->sign == ' ')
		count++;
	return count;
}

/* Less context at one end means that the file ends there, until fuzz evens the two out. */
static struct fitting prepare(const struct hunk *hunk, unsigned fuzz, bool reversed)
{
	unsigned leading = context_at(hunk->lines, false);
	unsigned trailing = MIN(context_at(hunk->lines, true), hunk->lines->len - leading);
	unsigned widest = MAX(leading, trailing);
	unsigned kept = widest > fuzz ? widest - fuzz : MIN(widest, 1);
	unsigned front = leading - MIN(leading, kept), back = trailing - MIN(trailing, kept);
	unsigned start = reversed ? hunk->new_start : hunk->old_start;
	struct fitting fitting = { .lines = line_at(hunk->lines, front),
				   .count = hunk->lines->len - front - back,
				   .added = reversed ? '-' : '+',
				   .at_start = leading < kept && start <= 1,
				   .at_end = trailing < kept };

	for (unsigned i = 0; i < fitting.count; i++)
		fitting.matched += fitting.lines[i].sign != fitting.added;
	fitting.wanted = (long)start + front - (fitting.matched > 0);
	return fitting;
}

static bool fits(const struct fitting *fitting, const struct progress *progress, long index)
{
	long end = index + fitting->matched;

	if (index < progress->done || end > progress->content->len ||
	    (fitting->at_start && index > 0) || (fitting->at_end && end < progress->content->len))
		return false;
	for (unsigned i = 0; i < fitting->count; i++) {
		const struct patch_line *line = &fitting->lines[i];

		if (line->sign == fitting->added)
			continue;
		const struct patch_line *have = line_at(progress->content, index++);

		if (have->length != line->length ||
		    memcmp(have->text, line->text, line->length) != 0)
			return false;
	}
	return true;
}

/* The place nearest to the expected one, or -1. With nothing to match, only that one will do. */
static long find_place(const struct fitting *fitting, const struct progress *progress)
{
	long last = progress->content->len;
	long expected = fitting->wanted + progress->drift;

	if (!fitting->matched)
		return fits(fitting, progress, expected) ? expected : -1;
	expected = CLAMP(expected, 0, last);
	for (long distance = 0; distance <= last && !cancel_signal(); distance++) {
		if (fits(fitting, progress, expected + distance))
			return expected + distance;
		if (fits(fitting, progress, expected - distance))
			return expected - distance;
	}
	return -1;
}

static void emit(GString *out, const struct patch_line *line, bool has_cr)
{
	if (out->len && out->str[out->len - 1] != '\n')
		g_string_append_c(out, '\n');
	g_string_append_len(out, line->text, line->length);
	g_string_append(out, has_cr ? "\r" : "");
	g_string_append(out, line->has_newline ? "\n" : "");
}

static void copy_until(struct progress *progress, size_t index)
{
	for (; progress->done < index; progress->done++) {
		const struct patch_line *line = line_at(progress->content, progress->done);

		emit(progress->out, line, line->has_cr);
	}
}

/* If the file's line ends are not those that the patch expects, new lines get the file's. */
static const struct patch_line *line_end_model(const struct fitting *fitting,
					       const struct progress *progress)
{
	for (unsigned i = 0; i < fitting->count; i++) {
		if (fitting->lines[i].sign == fitting->added)
			continue;
		const struct patch_line *have = line_at(progress->content, progress->done);

		return have->has_newline && have->has_cr != fitting->lines[i].has_cr ? have : NULL;
	}
	return NULL;
}

static void replace_lines(const struct fitting *fitting, struct progress *progress, long index)
{
	copy_until(progress, index);
	const struct patch_line *model = line_end_model(fitting, progress);

	progress->drift = index - fitting->wanted;
	for (unsigned i = 0; i < fitting->count; i++) {
		const struct patch_line *line = &fitting->lines[i];

		if (line->sign == ' ')
			copy_until(progress, progress->done + 1);
		else if (line->sign == fitting->added)
			emit(progress->out, line,
			     model ? model->has_cr && line->has_newline : line->has_cr);
		else
			progress->done++;
	}
}

static bool apply_hunk(const struct hunk *hunk, struct progress *progress,
		       struct hunk_options options)
{
	for (unsigned fuzz = 0; fuzz <= options.fuzz; fuzz++) {
		struct fitting fitting = prepare(hunk, fuzz, options.reversed);
		/* Undoing a removal that has no context always works, and so proves nothing. */
		bool proves_nothing =
			options.reversed && !fitting.matched && progress->content->len;
		long index = proves_nothing ? -1 : find_place(&fitting, progress);

		if (index >= 0) {
			replace_lines(&fitting, progress, index);
			return true;
		}
	}
	return false;
}

GString *hunks_apply(const GArray *hunks, const GArray *content, struct hunk_options options,
		     const struct hunk **failed)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct progress progress = { content, out };

	for (unsigned i = 0; i < hunks->len; i++) {
		*failed = &g_array_index(hunks, struct hunk, i);
		if (!apply_hunk(*failed, &progress, options))
			return NULL;
	}
	copy_until(&progress, content->len);
	return g_steal_pointer(&out);
}
