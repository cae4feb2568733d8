#include "run/metrics/stage_fifo.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "base/fs.h"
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

/* The most that Linux grants an ordinary user. */
#define FIFO_BYTES (1 << 20)

struct stage_fifo *stage_fifo_new(const char *folder, GError **error)
{
	g_autoptr(StageFifo) fifo = g_new(struct stage_fifo, 1);

	*fifo = (struct stage_fifo){ path_join(folder, "stages"), -1, g_string_new(NULL) };
	if (mkfifo(fifo->path, 0600) == 0)
		fifo->fd = open(fifo->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fifo->fd < 0)
		return or_null(fail_errno(error, "cannot create the FIFO %s", fifo->path));
	fcntl(fifo->fd, F_SETPIPE_SZ, FIFO_BYTES);
	return g_steal_pointer(&fifo);
}

static void take_byte(struct stage_fifo *fifo, char byte, GPtrArray *lines)
{
	if (byte == '\n') {
		if (fifo->partial->len)
			strings_add(lines, fifo->partial->str);
		g_string_truncate(fifo->partial, 0);
	} else if (byte && fifo->partial->len < STAGE_LINE_MAX_BYTES) {
		g_string_append_c(fifo->partial, byte);
	}
}

GPtrArray *stage_fifo_take(struct stage_fifo *fifo, bool last)
{
	GPtrArray *lines = strings_new();
	char block[65536];
	ssize_t got;

	for (ssize_t total = 0;
	     total < FIFO_BYTES && (got = read(fifo->fd, block, sizeof(block))) > 0; total += got)
		for (ssize_t i = 0; i < got; i++)
			take_byte(fifo, block[i], lines);
	if (last)
		take_byte(fifo, '\n', lines);
	return lines;
}

void stage_fifo_free(struct stage_fifo *fifo)
{
	if (!fifo)
		return;
	fs_close(&fifo->fd);
	g_string_free(fifo->partial, true);
	g_free(fifo->path);
	g_free(fifo);
}
