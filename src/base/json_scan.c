#include "base/json_scan.h"

#include "base/json.h"

#define MAX_KEY_BYTES (4 << 20)

/* The skip_ functions leave `at` after what they accept, or on the fault. */
struct json_scanner {
	json_block_reader read;
	void *data;
	const char *name;
	const char *at, *end; /* what is left of the current block */
	uint64_t size_read;
	bool ended;
	const char *keep_from; /* in the current block; NULL unless a value is being kept */
	size_t keep_limit;
	GString *kept;
	GError *failure;
};

struct json_scanner *json_scanner_new(json_block_reader read, void *data, const char *name)
{
	struct json_scanner *scanner = g_new(struct json_scanner, 1);

	*scanner = (struct json_scanner){ read, data, name, .kept = g_string_new(NULL) };
	return scanner;
}

void json_scanner_free(struct json_scanner *scanner)
{
	g_string_free(scanner->kept, true);
	g_clear_error(&scanner->failure);
	g_free(scanner);
}

static bool keep_passed(struct json_scanner *scanner)
{
	size_t size = scanner->keep_from ? (size_t)(scanner->at - scanner->keep_from) : 0;

	if (!size)
		return true;
	if (size > scanner->keep_limit - scanner->kept->len)
		return fail(&scanner->failure, ERR_FAILED, "%s is damaged: a value is over %zu MiB",
			    scanner->name, scanner->keep_limit >> 20);
	g_string_append_len(scanner->kept, scanner->keep_from, (gssize)size);
	scanner->keep_from = scanner->at;
	return true;
}

static bool refill(struct json_scanner *scanner)
{
	const void *block;
	size_t size = 0;

	scanner->ended = scanner->ended || !keep_passed(scanner) ||
			 !scanner->read(scanner->data, &block, &size, &scanner->failure) || !size;
	if (scanner->ended)
		return false;
	scanner->at = block;
	scanner->end = scanner->at + size;
	scanner->size_read += size;
	if (scanner->keep_from)
		scanner->keep_from = scanner->at;
	return true;
}

static inline char peek(struct json_scanner *scanner)
{
	return scanner->at < scanner->end || refill(scanner) ? *scanner->at : '\0';
}

static bool skip_one_of(struct json_scanner *scanner, const char *choices)
{
	if (!peek(scanner) || !strchr(choices, peek(scanner)))
		return false;
	scanner->at++;
	return true;
}

static void skip_space(struct json_scanner *scanner)
{
	for (char c; (c = peek(scanner)) == ' ' || c == '\n' || c == '\r' || c == '\t';)
		scanner->at++;
}

static bool skip_mark(struct json_scanner *scanner, char mark)
{
	skip_space(scanner);
	if (peek(scanner) != mark)
		return false;
	scanner->at++;
	return true;
}

static bool skip_escape(struct json_scanner *scanner)
{
	if (!skip_one_of(scanner, "u"))
		return skip_one_of(scanner, "\"\\/bfnrt");
	for (int i = 0; i < 4; i++)
		if (!skip_one_of(scanner, G_CSET_DIGITS "abcdefABCDEF"))
			return false;
	return true;
}

/* Most of an index is inside strings. */
static void skip_plain_text(struct json_scanner *scanner)
{
	const char *at = scanner->at;

	while (at < scanner->end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
		at++;
	scanner->at = at;
}

static bool skip_string(struct json_scanner *scanner)
{
	if (!skip_mark(scanner, '"'))
		return false;
	for (;;) {
		skip_plain_text(scanner);
		unsigned char c = (unsigned char)peek(scanner);

		if (c < ' ')
			return false;
		scanner->at++;
		if (c == '"')
			return true;
		if (c == '\\' && !skip_escape(scanner))
			return false;
	}
}

static bool skip_digits(struct json_scanner *scanner)
{
	bool any = g_ascii_isdigit(peek(scanner));

	while (g_ascii_isdigit(peek(scanner)))
		scanner->at++;
	return any;
}

static bool skip_number(struct json_scanner *scanner)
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

static bool skip_word(struct json_scanner *scanner, const char *word)
{
	while (*word && peek(scanner) == *word) {
		scanner->at++;
		word++;
	}
	return !*word;
}

static bool skip_value(struct json_scanner *scanner, int depth);

static bool skip_container(struct json_scanner *scanner, char closer, int depth)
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

static bool skip_value(struct json_scanner *scanner, int depth)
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

static bool fail_scan(struct json_scanner *scanner, GError **error)
{
	if (scanner->failure)
		return fail_with(error, &scanner->failure);
	if (scanner->ended)
		return fail(error, ERR_FAILED, "%s is damaged: its JSON is cut short",
			    scanner->name);
	return fail(error, ERR_FAILED,
		    "%s is damaged: at byte %" G_GUINT64_FORMAT
		    " it is not a JSON object of at most %d levels",
		    scanner->name, scanner->size_read - (uint64_t)(scanner->end - scanner->at),
		    JSON_SCAN_MAX_DEPTH);
}

char json_scan_peek(struct json_scanner *scanner)
{
	skip_space(scanner);
	return peek(scanner);
}

bool json_scan_skip(struct json_scanner *scanner, GError **error)
{
	return (skip_value(scanner, 1) && !scanner->failure) || fail_scan(scanner, error);
}

const GString *json_scan_text(struct json_scanner *scanner, size_t limit, GError **error)
{
	skip_space(scanner);
	g_string_truncate(scanner->kept, 0);
	scanner->keep_from = scanner->at;
	scanner->keep_limit = limit;
	bool kept = skip_value(scanner, 1) && !scanner->failure && keep_passed(scanner);

	scanner->keep_from = NULL;
	return kept ? scanner->kept : or_null(fail_scan(scanner, error));
}

/* NULL for a key that is not text: invalid UTF-8, a lone surrogate or a NUL. */
static char *decode_key(const GString *text)
{
	if (!memchr(text->str, '\\', text->len))
		return g_utf8_validate_len(text->str, text->len, NULL)
			       ? g_strndup(text->str + 1, text->len - 2)
			       : NULL;
	g_autoptr(json_t) key = json_loadb(text->str, text->len, JSON_DECODE_ANY, NULL);

	return g_strdup(json_string_value(key));
}

static char *scan_key(struct json_scanner *scanner, GError **error)
{
	if (json_scan_peek(scanner) != '"')
		return or_null(fail_scan(scanner, error));
	const GString *text = json_scan_text(scanner, MAX_KEY_BYTES, error);
	g_autofree char *key = text ? decode_key(text) : NULL;

	if (text && (!key || !skip_mark(scanner, ':')))
		return or_null(fail_scan(scanner, error));
	return g_steal_pointer(&key);
}

bool json_scan_members(struct json_scanner *scanner, json_member_visitor visit, void *data,
		       GError **error)
{
	if (!skip_mark(scanner, '{'))
		return fail_scan(scanner, error);
	if (skip_mark(scanner, '}'))
		return true;
	do {
		g_autofree char *key = scan_key(scanner, error);

		if (!key || !visit(scanner, key, data, error))
			return false;
	} while (skip_mark(scanner, ','));
	return skip_mark(scanner, '}') || fail_scan(scanner, error);
}

bool json_scan_end(struct json_scanner *scanner, GError **error)
{
	skip_space(scanner);
	return (scanner->ended && !scanner->failure) || fail_scan(scanner, error);
}
