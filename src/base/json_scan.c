#include "base/json_scan.h"

#include "base/json.h"
#include "base/str.h"

/* The skip_ functions leave `at` after what they accept, or on the fault. */
struct scanner {
	const char *at, *end;
};

static char peek(const struct scanner *scanner)
{
	return scanner->at < scanner->end ? *scanner->at : '\0';
}

static bool skip_one_of(struct scanner *scanner, const char *choices)
{
	if (!peek(scanner) || !strchr(choices, peek(scanner)))
		return false;
	scanner->at++;
	return true;
}

static void skip_space(struct scanner *scanner)
{
	for (char c; (c = peek(scanner)) == ' ' || c == '\n' || c == '\r' || c == '\t';)
		scanner->at++;
}

static bool skip_mark(struct scanner *scanner, char mark)
{
	skip_space(scanner);
	if (peek(scanner) != mark)
		return false;
	scanner->at++;
	return true;
}

static bool skip_escape(struct scanner *scanner)
{
	if (!skip_one_of(scanner, "u"))
		return skip_one_of(scanner, "\"\\/bfnrt");
	for (int i = 0; i < 4; i++)
		if (!skip_one_of(scanner, G_CSET_DIGITS "abcdefABCDEF"))
			return false;
	return true;
}

static bool skip_string(struct scanner *scanner)
{
	if (!skip_mark(scanner, '"'))
		return false;
	for (unsigned char c; (c = (unsigned char)peek(scanner)) >= ' ';) {
		scanner->at++;
		if (c == '"')
			return true;
		if (c == '\\' && !skip_escape(scanner))
			return false;
	}
	return false;
}

static bool skip_digits(struct scanner *scanner)
{
	const char *start = scanner->at;

	while (g_ascii_isdigit(peek(scanner)))
		scanner->at++;
	return scanner->at > start;
}

static bool skip_number(struct scanner *scanner)
{
	skip_one_of(scanner, "-");
	if (!skip_one_of(scanner, "0") && !skip_digits(scanner))
		return false;
	if (skip_one_of(scanner, ".") && !skip_digits(scanner))
		return false;
	if (!skip_one_of(scanner, "eE"))
		return true;
	skip_one_of(scanner, "+-");
	return skip_digits(scanner);
}

static bool skip_word(struct scanner *scanner, const char *word)
{
	while (*word && peek(scanner) == *word) {
		scanner->at++;
		word++;
	}
	return !*word;
}

static bool skip_value(struct scanner *scanner, int depth);

static bool skip_container(struct scanner *scanner, char closer, int depth)
{
	if (depth >= JSON_SCAN_MAX_DEPTH)
		return false;
	scanner->at++;
	if (skip_mark(scanner, closer))
		return true;
	do {
		if (closer == '}' && !(skip_string(scanner) && skip_mark(scanner, ':')))
			return false;
		if (!skip_value(scanner, depth + 1))
			return false;
	} while (skip_mark(scanner, ','));
	return skip_mark(scanner, closer);
}

static bool skip_value(struct scanner *scanner, int depth)
{
	skip_space(scanner);
	switch (peek(scanner)) {
	case '{':
		return skip_container(scanner, '}', depth);
	case '[':
		return skip_container(scanner, ']', depth);
	case '"':
		return skip_string(scanner);
	case 't':
		return skip_word(scanner, "true");
	case 'f':
		return skip_word(scanner, "false");
	case 'n':
		return skip_word(scanner, "null");
	default:
		return skip_number(scanner);
	}
}

/* NULL for a key that is not text: invalid UTF-8, a lone surrogate or a NUL. */
static char *decode_key(const char *start, const char *end)
{
	size_t size = (size_t)(end - start);

	if (!memchr(start, '\\', size))
		return g_utf8_validate_len(start, size, NULL) ? g_strndup(start + 1, size - 2)
							      : NULL;
	g_autoptr(json_t) key = json_loadb(start, size, JSON_DECODE_ANY, NULL);

	return g_strdup(json_string_value(key));
}

static char *scan_member(struct scanner *scanner, struct span *value)
{
	skip_space(scanner);
	const char *key_start = scanner->at;

	if (!skip_string(scanner))
		return NULL;
	const char *key_end = scanner->at;

	if (!skip_mark(scanner, ':'))
		return NULL;
	skip_space(scanner);
	value->start = scanner->at;
	if (!skip_value(scanner, 1))
		return NULL;
	value->size = (size_t)(scanner->at - value->start);
	return decode_key(key_start, key_end);
}

static bool fail_scan(const struct scanner *scanner, struct span text, const char *name,
		      GError **error)
{
	if (scanner->at == scanner->end)
		return fail(error, ERR_FAILED, "%s is damaged: its JSON is cut short", name);
	return fail(error, ERR_FAILED,
		    "%s is damaged: at byte %zu it is not a JSON object of at most %d levels", name,
		    (size_t)(scanner->at - text.start), JSON_SCAN_MAX_DEPTH);
}

bool json_scan_object(struct span text, const char *name, json_member_visitor visit, void *data,
		      GError **error)
{
	struct scanner scanner = { text.start, text.start + text.size };

	if (!skip_mark(&scanner, '{'))
		return fail_scan(&scanner, text, name, error);
	for (bool first = true; !skip_mark(&scanner, '}'); first = false) {
		struct span value;
		g_autofree char *key =
			first || skip_mark(&scanner, ',') ? scan_member(&scanner, &value) : NULL;

		if (!key)
			return fail_scan(&scanner, text, name, error);
		if (!visit(key, value, data, error))
			return false;
	}
	skip_space(&scanner);
	return scanner.at == scanner.end || fail_scan(&scanner, text, name, error);
}
