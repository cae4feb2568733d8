#include "run/metrics/stage_line.h"

#include <math.h>

#include "base/str.h"

#define LONGEST_FOLDER_BYTES 100

/* What follows `verb` as a word of its own, or NULL. */
static const char *after_verb(const char *line, const char *verb)
{
	if (!g_str_has_prefix(line, verb))
		return NULL;
	const char *rest = line + strlen(verb);

	return !*rest || strchr(" \t", *rest) ? rest + strspn(rest, " \t") : NULL;
}

struct stage_line stage_line_parse(const char *line)
{
	g_autofree char *bare = g_strstrip(g_strdup(line));
	const char *name = after_verb(bare, "START");
	const char *number = after_verb(bare, "SCORE");
	struct stage_line parsed = { *bare ? STAGE_JUNK : STAGE_BLANK };

	if (name) {
		parsed.verb = STAGE_START;
	} else if (after_verb(bare, "STOP")) {
		parsed.verb = STAGE_STOP;
	} else if (!str_empty(number)) {
		char *end;

		parsed.score = g_ascii_strtod(number, &end);
		parsed.verb = !*end && isfinite(parsed.score) ? STAGE_SCORE : STAGE_JUNK;
	}
	parsed.text = str_printable(name ? (*name ? name : "unnamed") : bare);
	return parsed;
}

static bool has_reserved_suffix(const char *name)
{
	return g_str_has_suffix(name, ".csv") || g_str_has_suffix(name, ".json") ||
	       g_str_has_suffix(name, ".html");
}

bool stage_folder_is_safe(const char *folder)
{
	return !str_empty(folder) && *folder != '.' && !strchr(folder, '/') &&
	       !has_reserved_suffix(folder);
}

static char *tamed(const char *name)
{
	g_autofree char *valid = g_utf8_make_valid(name, -1);
	GString *folder = g_string_new(NULL);

	for (const char *at = valid; *at && folder->len < LONGEST_FOLDER_BYTES;
	     at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		bool kept = g_unichar_isalnum(c) || (folder->len && strchr(" -+.", *at));

		g_string_append_unichar(folder, kept ? c : '_');
	}
	if (!stage_folder_is_safe(folder->str))
		g_string_append_c(folder, '_');
	return g_string_free(folder, false);
}

const char *stage_folder_claim(GHashTable *taken, const char *name)
{
	g_autofree char *base = tamed(name);
	char *folder = g_strdup(base);
	/* The value of a base name is the last number that was tried for it. */
	int number = MAX(GPOINTER_TO_INT(g_hash_table_lookup(taken, base)), 1);

	while (g_hash_table_contains(taken, folder))
		str_replace(&folder, g_strdup_printf("%s-%d", base, ++number));
	g_hash_table_insert(taken, folder, NULL);
	g_hash_table_insert(taken, g_steal_pointer(&base), GINT_TO_POINTER(number));
	return folder;
}
