/* Text helpers. A `char *` result is the caller's to free. */
#pragma once

#include <glib.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Formats the calling function's own variadic arguments. */
#define STR_FORMAT_ARGS(format)                                                                    \
	({                                                                                         \
		va_list arguments_;                                                                \
		va_start(arguments_, format);                                                      \
		char *text_ = g_strdup_vprintf(format, arguments_);                                \
		va_end(arguments_);                                                                \
		text_;                                                                             \
	})

/* Either may be NULL. */
static inline bool str_equal(const char *a, const char *b)
{
	return g_strcmp0(a, b) == 0;
}

static inline bool str_empty(const char *text)
{
	return !text || !*text;
}

/* Frees *slot and stores `owned` there. */
void str_replace(char **slot, char *owned);

/* True for exactly `digits` hexadecimal digits. */
bool str_is_hex(const char *text, size_t digits);

/* Valid UTF-8 in which control characters are written as \xNN. Newlines and tabs are too. */
char *str_printable(const char *text);

/* Like str_printable, but keeps newlines and tabs. */
char *str_printable_lines(const char *text);

/* Valid UTF-8 with at most so many of the text's characters, and "…" if it had more. */
char *str_shorten(const char *text, long characters);

/* True for a name that a shell accepts for a variable. */
bool str_is_shell_name(const char *name);

/* A word that a POSIX shell reads back as `text`; quoted only if it needs to be. */
char *str_shell_word(const char *text);
char *str_shell_command(const char *const *argv);

/* "36.1 MiB", "2m 05s" */
char *str_size(uint64_t bytes);
char *str_duration(double seconds);

/* "512M", "2GiB", "1.5g": every unit is a power of 1024. */
bool str_parse_size(const char *text, uint64_t *bytes);

/* "90", "1.5s", "10m", "2h", "30d", "2w" */
bool str_parse_duration(const char *text, double *seconds);

/* "2024-06-01T12:00:00Z" */
char *str_utc_time(int64_t unix_seconds);

/* "2024-06-01 12:00 UTC" */
char *str_utc_minute(int64_t unix_seconds);

/* The seconds that have passed since then. */
double unix_age_s(int64_t unix_seconds);

/* The candidate that `word` is most likely a misspelling of, or NULL. */
const char *str_nearest(const char *word, const char *const *candidates);

/* A string list is a GPtrArray that owns its strings and whose pdata ends with NULL. */
GPtrArray *strings_new(void);
void strings_add(GPtrArray *list, const char *text);
void strings_addf(GPtrArray *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
void strings_add_all(GPtrArray *list, const char *const *texts);
void strings_add_unique(GPtrArray *list, const char *text);
bool strings_contain(const GPtrArray *list, const char *text);
void strings_sort(GPtrArray *list);
void strings_sort_unique(GPtrArray *list);

/* For a list that is sorted. The place is that of the first string that is not before `text`. */
guint sorted_strings_place(const GPtrArray *list, const char *text);
bool sorted_strings_contain(const GPtrArray *list, const char *text);
void sorted_strings_add_unique(GPtrArray *list, const char *text);
void sorted_strings_add_all(GPtrArray *list, const GPtrArray *more);

/* Drops all but the first `most` strings, and returns how many it dropped. */
guint strings_keep_first(GPtrArray *list, guint most);
char *strings_join(const GPtrArray *list, const char *separator);

/* Joins the first `most` strings. A last one, "and N more", stands for the others. */
char *strings_join_first(const GPtrArray *list, guint most, const char *separator);

/* The list as a NULL-terminated vector, which the list still owns. NULL gives an empty one. */
const char *const *strings_vector(const GPtrArray *list);

/* A NULL-terminated vector literal: STRV("git", "fetch"). */
#define STRV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A new string list with the same strings. NULL gives an empty one. */
GPtrArray *strings_copy(const GPtrArray *list);

/*
 * NULL unless `text`, which must outlive the result, is ASCII and matches. The pattern is compiled
 * once, into the caller's static `*compiled`.
 */
GMatchInfo *str_match_ascii(GRegex **compiled, const char *pattern, const char *text);

/* The first group of such a match, or NULL. `text` may be NULL. */
char *str_capture_ascii(GRegex **compiled, const char *pattern, const char *text);

bool str_contains_any(const char *text, const char *const *parts);
