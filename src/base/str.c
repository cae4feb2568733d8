#include "base/str.h"

#include <math.h>
#include <time.h>

void str_replace(char **slot, char *owned)
{
	g_free(*slot);
	*slot = owned;
}

bool str_is_hex(const char *text, size_t digits)
{
	return text && strlen(text) == digits && strspn(text, "0123456789abcdefABCDEF") == digits;
}

static bool is_bidi_control(gunichar c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static char *escape_controls(const char *text, const char *kept)
{
	GString *out = g_string_new(NULL);

	for (const char *at = text ? text : ""; *at;) {
		gunichar c = g_utf8_get_char_validated(at, -1);
		bool plain = c <= 0x10ffff && !g_unichar_iscntrl(c) && !is_bidi_control(c);

		if (plain || strchr(kept, *at)) {
			g_string_append_unichar(out, c);
			at = g_utf8_next_char(at);
		} else {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*at++);
		}
	}
	return g_string_free(out, false);
}

char *str_printable(const char *text)
{
	return escape_controls(text, "");
}

char *str_printable_lines(const char *text)
{
	return escape_controls(text, "\n\t");
}

char *str_shorten(const char *text, long characters)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	if (g_utf8_strlen(valid, -1) <= characters)
		return g_steal_pointer(&valid);
	*g_utf8_offset_to_pointer(valid, characters) = '\0';
	return g_strconcat(valid, "…", NULL);
}

bool str_is_shell_name(const char *name)
{
	return *name && !g_ascii_isdigit(*name) &&
	       !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

char *str_shell_word(const char *text)
{
	const char *safe = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%";

	return *text && !text[strspn(text, safe)] ? g_strdup(text) : g_shell_quote(text);
}

char *str_shell_command(const char *const *argv)
{
	g_autoptr(GPtrArray) words = strings_new();

	for (; *argv; argv++)
		g_ptr_array_add(words, str_shell_word(*argv));
	return strings_join(words, " ");
}

char *str_size(uint64_t bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double amount = (double)bytes / 1024;
	size_t unit = 0;

	if (bytes < 1024)
		return g_strdup_printf("%u B", (unsigned)bytes);
	for (; amount >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
		amount /= 1024;
	return g_strdup_printf("%.1f %s", amount, units[unit]);
}

char *str_duration(double seconds)
{
	long whole = lround(seconds);

	if (seconds < 60)
		return g_strdup_printf("%.1fs", seconds);
	if (whole < 3600)
		return g_strdup_printf("%ldm %02lds", whole / 60, whole % 60);
	return g_strdup_printf("%ldh %02ldm", whole / 3600, whole / 60 % 60);
}

/* Reads a plain decimal number and returns the unit after it, or NULL. */
static const char *parse_amount(const char *text, double *amount)
{
	g_autofree char *digits = g_strndup(text, strspn(text, "0123456789."));
	char *end;

	*amount = g_ascii_strtod(digits, &end);
	if (!*digits || *end)
		return NULL;
	text += strlen(digits);
	return text + strspn(text, " ");
}

bool str_parse_size(const char *text, uint64_t *bytes)
{
	static const char letters[] = "kmgt";
	double amount;
	const char *unit = parse_amount(text, &amount);

	if (!unit)
		return false;
	const char *letter = *unit ? strchr(letters, g_ascii_tolower(*unit)) : NULL;

	if (letter) {
		amount = ldexp(amount, 10 * (int)(letter - letters + 1));
		unit += g_ascii_tolower(unit[1]) == 'i' ? 2 : 1;
	}
	if ((*unit && g_ascii_strcasecmp(unit, "b") != 0) || amount >= 0x1p63)
		return false;
	*bytes = (uint64_t)amount;
	return true;
}

bool str_parse_duration(const char *text, double *seconds)
{
	static const char letters[] = "smhdw";
	static const double scale[] = { 1, 60, 3600, 86400, 604800 };
	const char *unit = parse_amount(text, seconds);

	if (!unit)
		return false;
	if (*unit) {
		const char *letter = strchr(letters, *unit);

		if (!letter || unit[1])
			return false;
		*seconds *= scale[letter - letters];
	}
	return *seconds < 1e11;
}

char *str_utc_minute(int64_t unix_seconds)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_seconds);

	return time ? g_date_time_format(time, "%Y-%m-%d %H:%M UTC") : g_strdup("");
}

double unix_age_s(int64_t unix_seconds)
{
	return (double)g_get_real_time() / G_USEC_PER_SEC - (double)unix_seconds;
}

char *str_utc_time(int64_t unix_seconds)
{
	time_t when = unix_seconds;
	struct tm parts = { 0 };
	char text[64];

	gmtime_r(&when, &parts);
	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &parts);
	return g_strdup(text);
}

/* Edits, with a swap of neighbours counting as one. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strlen(a) + 1, columns = strlen(b) + 1;
	g_autofree size_t *cost = g_new(size_t, rows * columns);

	for (size_t i = 0; i < rows; i++) {
		for (size_t j = 0; j < columns; j++) {
			size_t *here = &cost[i * columns + j];

			if (!i || !j) {
				*here = i + j;
				continue;
			}
			bool differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);

			*here = MIN(MIN(here[-1], *(here - columns)) + 1,
				    *(here - columns - 1) + differs);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				*here = MIN(*here, *(here - 2 * columns - 2) + 1);
		}
	}
	return cost[rows * columns - 1];
}

const char *str_nearest(const char *word, const char *const *candidates)
{
	size_t length = strlen(word);
	size_t best_distance = MAX(length / 3, 1) + 1;
	const char *best = NULL;

	for (; length < 200 && *candidates; candidates++) {
		if (strlen(*candidates) > 2 * length + 20)
			continue;
		size_t distance = edit_distance(word, *candidates);

		if (length >= 3 && g_str_has_prefix(*candidates, word))
			distance = MIN(distance, 1);
		if (distance < best_distance) {
			best_distance = distance;
			best = *candidates;
		}
	}
	return best;
}

GPtrArray *strings_new(void)
{
	return g_ptr_array_new_null_terminated(4, g_free, true);
}

void strings_add(GPtrArray *list, const char *text)
{
	g_ptr_array_add(list, g_strdup(text));
}

void strings_addf(GPtrArray *list, const char *format, ...)
{
	g_ptr_array_add(list, STR_FORMAT_ARGS(format));
}

void strings_add_all(GPtrArray *list, const char *const *texts)
{
	for (; *texts; texts++)
		strings_add(list, *texts);
}

void strings_add_unique(GPtrArray *list, const char *text)
{
	if (!strings_contain(list, text))
		strings_add(list, text);
}

bool strings_contain(const GPtrArray *list, const char *text)
{
	for (guint i = 0; list && i < list->len; i++)
		if (str_equal(list->pdata[i], text))
			return true;
	return false;
}

static int compare_strings(gconstpointer a, gconstpointer b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(GPtrArray *list)
{
	g_ptr_array_sort(list, compare_strings);
}

guint sorted_strings_place(const GPtrArray *list, const char *text)
{
	guint low = 0, high = list->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (strcmp(list->pdata[middle], text) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool sorted_strings_contain(const GPtrArray *list, const char *text)
{
	guint place = sorted_strings_place(list, text);

	return place < list->len && str_equal(list->pdata[place], text);
}

void sorted_strings_add_unique(GPtrArray *list, const char *text)
{
	if (!sorted_strings_contain(list, text))
		g_ptr_array_insert(list, (int)sorted_strings_place(list, text), g_strdup(text));
}

void strings_sort_unique(GPtrArray *list)
{
	guint kept = 0;

	strings_sort(list);
	for (guint i = 0; i < list->len; i++) {
		char *text = g_steal_pointer(&list->pdata[i]);

		if (kept && str_equal(list->pdata[kept - 1], text))
			g_free(text);
		else
			list->pdata[kept++] = text;
	}
	strings_keep_first(list, kept);
}

void sorted_strings_add_all(GPtrArray *list, const GPtrArray *more)
{
	for (guint i = 0; i < more->len; i++)
		sorted_strings_add_unique(list, more->pdata[i]);
}

guint strings_keep_first(GPtrArray *list, guint most)
{
	guint dropped = list->len > most ? list->len - most : 0;

	if (dropped)
		g_ptr_array_remove_range(list, most, dropped);
	return dropped;
}

char *strings_join(const GPtrArray *list, const char *separator)
{
	return g_strjoinv(separator, (char **)strings_vector(list));
}

char *strings_join_first(const GPtrArray *list, guint most, const char *separator)
{
	g_autoptr(GPtrArray) shown = strings_new();

	for (guint i = 0; i < MIN(list->len, most); i++)
		strings_add(shown, list->pdata[i]);
	if (list->len > most)
		strings_addf(shown, "and %u more", list->len - most);
	return strings_join(shown, separator);
}

const char *const *strings_vector(const GPtrArray *list)
{
	static const char *const none[] = { NULL };

	return list && list->len ? (const char *const *)list->pdata : none;
}

GPtrArray *strings_copy(const GPtrArray *list)
{
	GPtrArray *copy = strings_new();

	strings_add_all(copy, strings_vector(list));
	return copy;
}

GMatchInfo *str_match_ascii(GRegex **compiled, const char *pattern, const char *text)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (g_once_init_enter(compiled))
		g_once_init_leave(compiled, g_regex_new(pattern, G_REGEX_DOLLAR_ENDONLY, 0, NULL));
	return g_str_is_ascii(text) && g_regex_match(*compiled, text, 0, &match)
		       ? g_steal_pointer(&match)
		       : NULL;
}

char *str_capture_ascii(GRegex **compiled, const char *pattern, const char *text)
{
	g_autoptr(GMatchInfo) match = text ? str_match_ascii(compiled, pattern, text) : NULL;

	return match ? g_match_info_fetch(match, 1) : NULL;
}

bool str_contains_any(const char *text, const char *const *parts)
{
	for (; *parts; parts++)
		if (strstr(text, *parts))
			return true;
	return false;
}
