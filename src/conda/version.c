#include "conda/version.h"

#define DIGITS "0123456789"

/* Versions are compared in place, without allocating: an index holds many thousands. */
struct span {
	const char *at, *end;
};

struct parts {
	struct span epoch, main, local;
};

/* In ascending order. */
enum rank {
	RANK_DEV,
	RANK_WORD,
	RANK_NUMBER,
	RANK_POST,
};

struct component {
	enum rank rank;
	struct span text; /* of a number, without leading zeros */
};

static size_t length_of(struct span span)
{
	return span.end - span.at;
}

static bool is_separator(char c)
{
	return c == '.' || c == '_' || c == '-';
}

static struct parts split(const char *version)
{
	size_t digits = strspn(version, DIGITS);
	bool has_epoch = digits && version[digits] == '!';
	const char *start = has_epoch ? version + digits + 1 : version;
	const char *plus = strchrnul(start, '+');

	return (struct parts){
		.epoch = { version, has_epoch ? start - 1 : version },
		.main = { start, plus },
		.local = { *plus ? plus + 1 : plus, plus + strlen(plus) },
	};
}

/* A final underscore belongs to its segment: 1.0.1_ sorts below 1.0.1a. */
static struct span next_segment(struct span *rest)
{
	struct span segment = { rest->at, rest->at };

	while (segment.end < rest->end && !is_separator(*segment.end))
		segment.end++;
	if (segment.end + 1 == rest->end && *segment.end != '.')
		segment.end++;
	rest->at = segment.end < rest->end ? segment.end + 1 : rest->end;
	return segment;
}

static bool is_word(struct span span, const char *word)
{
	return length_of(span) == strlen(word) &&
	       g_ascii_strncasecmp(span.at, word, length_of(span)) == 0;
}

/* Past the end, and before a segment's leading letter, stands a 0. */
static struct component next_component(struct span *segment, bool first)
{
	struct span text = { segment->at, segment->at };
	bool number = first || !length_of(*segment) || g_ascii_isdigit(*text.at);

	while (text.end < segment->end && g_ascii_isdigit(*text.end) == number)
		text.end++;
	segment->at = text.end;
	if (number) {
		while (text.at < text.end && *text.at == '0')
			text.at++;
		return (struct component){ RANK_NUMBER, text };
	}
	if (is_word(text, "dev"))
		return (struct component){ RANK_DEV, text };
	return (struct component){ is_word(text, "post") ? RANK_POST : RANK_WORD, text };
}

static int compare_components(struct component a, struct component b)
{
	size_t a_length = length_of(a.text), b_length = length_of(b.text);
	int by_length = (a_length > b_length) - (a_length < b_length);

	if (a.rank != b.rank)
		return a.rank < b.rank ? -1 : 1;
	if (a.rank == RANK_NUMBER && by_length)
		return by_length;
	int order = g_ascii_strncasecmp(a.text.at, b.text.at, MIN(a_length, b_length));

	return order ? order : by_length;
}

static int compare_segments(struct span a, struct span b)
{
	int order = 0;

	for (bool first = true; !order && (length_of(a) || length_of(b)); first = false)
		order = compare_components(next_component(&a, first), next_component(&b, first));
	return order;
}

static int compare_parts(struct span a, struct span b)
{
	int order = 0;

	while (!order && (length_of(a) || length_of(b)))
		order = compare_segments(next_segment(&a), next_segment(&b));
	return order;
}

int version_compare(const char *a, const char *b)
{
	struct parts left = split(a), right = split(b);
	int order = compare_segments(left.epoch, right.epoch);

	if (!order)
		order = compare_parts(left.main, right.main);
	return order ? order : compare_parts(left.local, right.local);
}

static bool segment_has_prefix(struct span segment, struct span prefix)
{
	for (bool first = true; length_of(prefix); first = false)
		if (compare_components(next_component(&segment, first),
				       next_component(&prefix, first)))
			return false;
	return true;
}

static bool part_has_prefix(struct span part, struct span prefix)
{
	for (;;) {
		struct span have = next_segment(&part), want = next_segment(&prefix);

		if (!length_of(prefix))
			return segment_has_prefix(have, want);
		if (compare_segments(have, want))
			return false;
	}
}

bool version_has_prefix(const char *version, const char *prefix)
{
	struct parts have = split(version), want = split(prefix);

	if (compare_segments(have.epoch, want.epoch))
		return false;
	if (!length_of(want.local))
		return part_has_prefix(have.main, want.main);
	return !compare_parts(have.main, want.main) && part_has_prefix(have.local, want.local);
}

static bool part_is_valid(struct span part)
{
	if (!length_of(part) || part.end[-1] == '.')
		return false;
	while (length_of(part)) {
		struct span segment = next_segment(&part);

		if (!length_of(segment) || !g_ascii_isalnum(*segment.at))
			return false;
		for (const char *c = segment.at; c < segment.end; c++)
			if (!g_ascii_isalnum(*c) && !is_separator(*c))
				return false;
	}
	return true;
}

bool version_is_valid(const char *version)
{
	struct parts parts = split(version);

	return part_is_valid(parts.main) && (!*parts.main.end || part_is_valid(parts.local));
}

char *version_normalise(const char *version)
{
	GString *text = g_string_new(NULL);
	bool in_number = false;

	for (const char *c = version; *c; c++) {
		if (*c == '0' && !in_number && g_ascii_isdigit(c[1]))
			continue;
		in_number = g_ascii_isdigit(*c);
		g_string_append_c(text, g_ascii_tolower(*c));
	}
	return g_string_free(text, false);
}

/* The last of up to *count segments. *count is left with the number that were missing. */
static struct span skip_segments(struct span part, unsigned *count)
{
	struct span segment = { part.at, part.at };

	for (; *count && length_of(part); --*count)
		segment = next_segment(&part);
	return segment;
}

char *version_truncate(const char *version, unsigned segments)
{
	struct parts parts = split(version);
	struct span last = skip_segments(parts.main, &segments);

	return g_strdup_printf("%.*s%s", (int)(last.end - version), version, parts.main.end);
}

/* The last number goes up, and the last pre-release word becomes the lowest: 1rc1 gives 1a2. */
static void append_bumped(GString *text, struct span segment)
{
	struct span number = { segment.at, segment.at }, word = { NULL, NULL };

	for (struct span rest = segment; length_of(rest);) {
		const char *start = rest.at;
		enum rank rank = next_component(&rest, false).rank;

		if (rank == RANK_NUMBER)
			number = (struct span){ start, rest.at };
		else if (rank == RANK_WORD)
			word = (struct span){ start, rest.at };
	}
	if (!length_of(number))
		g_string_append_c(text, '1');
	for (const char *c = segment.at; c < segment.end;) {
		if (c == number.at && length_of(number)) {
			g_string_append_printf(text, "%" G_GUINT64_FORMAT,
					       g_ascii_strtoull(c, NULL, 10) + 1);
			c = number.end;
		} else {
			g_string_append_c(text, c == word.at ? 'a' : *c);
			c = c == word.at ? word.end : c + 1;
		}
	}
	if (!word.at)
		g_string_append(text, ".0a0");
}

char *version_lower_bound(const char *version, unsigned segments)
{
	g_autofree char *cut = version_truncate(version, segments);

	return version_compare(cut, version) <= 0 ? g_steal_pointer(&cut) : g_strdup(version);
}

/* `version` up to its segment `last`, which is bumped. */
static char *bumped_at(const char *version, struct span last)
{
	GString *bumped = g_string_new_len(version, last.at - version);

	append_bumped(bumped, last);
	return g_string_free(bumped, false);
}

char *version_upper_bound(const char *version, unsigned segments)
{
	struct span last = skip_segments(split(version).main, &segments);

	if (segments) {
		/* A final underscore, as in 1.0.1_, cannot stay before a dot. */
		bool has_mark = length_of(last) && is_separator(last.end[-1]);
		GString *padded = g_string_new_len(version, last.end - has_mark - version);

		while (--segments)
			g_string_append(padded, ".0");
		return g_string_free(g_string_append(padded, ".1.0a0"), false);
	}
	g_autofree char *usual = bumped_at(version, last);

	if (version_compare(usual, version) > 0)
		return g_steal_pointer(&usual);
	/* 1a2 lies below 1rc1, so such a version gets the bound of its final release. */
	return bumped_at(version, (struct span){ last.at, last.at + strspn(last.at, DIGITS) });
}

static void append_part(GString *text, struct component part, bool bumped)
{
	g_autofree char *own = g_ascii_strdown(part.text.at, (gssize)length_of(part.text));

	if (part.rank == RANK_NUMBER && bumped)
		g_string_append_printf(text, "%" G_GUINT64_FORMAT,
				       g_ascii_strtoull(own, NULL, 10) + 1);
	else if (part.rank == RANK_NUMBER || part.rank == RANK_WORD)
		g_string_append(text, *own ? own : "0");
	else /* These are conda's inner spellings, which its published bounds have. */
		g_string_append(text, part.rank == RANK_DEV ? "DEV" : "inf");
	if (part.rank == RANK_WORD && bumped)
		text->str[text->len - 1]++;
}

/* The first `count` parts. If `bumped`, the last of them goes up. */
static char *first_parts(const char *version, unsigned count, bool bumped)
{
	struct parts parts = split(version);
	GString *text = g_string_new_len(version, parts.main.at - version);
	struct span segment = { 0 };
	bool more = count > 0;

	for (unsigned place = 0; more; place++) {
		if (!length_of(segment)) {
			segment = next_segment(&parts.main);
			place = 0;
		}
		struct component part = next_component(&segment, place == 0);

		more = --count && (length_of(segment) || length_of(parts.main));
		append_part(text, part, bumped && !more);
		if (more && (place > 0 || !length_of(segment)))
			g_string_append_c(text, '.');
		if (bumped && !more && part.rank == RANK_NUMBER)
			g_string_append(text, !place && length_of(segment) ? "a" : ".0a0");
	}
	if (!bumped && !length_of(segment) && !length_of(parts.main))
		g_string_append(text, parts.main.end);
	return g_string_free(text, false);
}

char *version_lower_bound_by_parts(const char *version, unsigned parts)
{
	g_autofree char *cut = first_parts(version, parts, false);

	return version_compare(cut, version) <= 0 ? g_steal_pointer(&cut) : g_strdup(version);
}

char *version_upper_bound_by_parts(const char *version, unsigned parts)
{
	g_autofree char *bound = first_parts(version, parts, true);

	/* Some words have no successor: z, and post. */
	if (version_is_valid(bound) && version_compare(bound, version) > 0)
		return g_steal_pointer(&bound);
	return version_upper_bound(version, parts);
}

static int compare_listed(gconstpointer a, gconstpointer b)
{
	return version_compare(*(char *const *)a, *(char *const *)b);
}

void versions_sort(GPtrArray *versions)
{
	g_ptr_array_sort(versions, compare_listed);
}
