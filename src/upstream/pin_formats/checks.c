#include "upstream/pin_formats/checks.h"

#include "base/str.h"
#include "upstream/pin_formats/paths.h"
#include "upstream/pin_formats/urls.h"

#define MAX_URLS 1024
#define MAX_CHECK_BYTES 1024
#define MAX_CHECK_WORDS 100000

/* Signs of a line that verifies a download's SHA-1. */
#define SHA1_CHECKS "sha1sum", "SHA1=$", "sha1 = "

struct pin_checks {
	GPtrArray *verified;   /* sorted: the words on lines that verify a download */
	GPtrArray *downloaded; /* sorted: the first words of the downloads' file names */
};

static void add_words_of_lines(GPtrArray *words, const char *text, const char *sign)
{
	for (const char *at = text; (at = strcasestr(at, sign));) {
		const char *start = at;

		while (start > text && start[-1] != '\n')
			start--;
		at += strcspn(at, "\n");
		g_autofree char *line = g_strndup(start, MIN(at - start, MAX_CHECK_BYTES));
		g_auto(GStrv) parts = g_strsplit_set(line, " \t\r\"'${}()=,;|", -1);

		for (char **part = parts; *part && words->len < MAX_CHECK_WORDS; part++)
			if (**part)
				strings_add(words, *part);
	}
}

static GPtrArray *words_of_lines_with(const char *text, const char *const *signs)
{
	GPtrArray *words = strings_new();

	for (; *signs; signs++)
		add_words_of_lines(words, text, *signs);
	strings_sort_unique(words);
	return words;
}

/* "engine" for https://host/engine-1.0.zip. A URL with a variable may be filled with a commit. */
static GPtrArray *downloaded_names(const char *text)
{
	GPtrArray *names = strings_new();

	for (int seen = 0; seen < MAX_URLS; seen++) {
		g_autofree char *url = pin_url_next(&text);
		const char *name = url ? pin_file_name(url) : NULL;

		if (!url)
			break;
		if (!strpbrk(url, "${%") && pin_url_is_download(url))
			g_ptr_array_add(names, g_ascii_strdown(name, strcspn(name, "-_.")));
	}
	strings_sort_unique(names);
	return names;
}

struct pin_checks *pin_checks_new(const char *text)
{
	struct pin_checks *checks = g_new(struct pin_checks, 1);

	checks->verified =
		words_of_lines_with(text, STRV(SHA1_CHECKS, "shasum", "URL_HASH", "EXPECTED_HASH",
					       "checksum", "openssl sha1", "openssl dgst"));
	checks->downloaded = downloaded_names(text);
	return checks;
}

void pin_checks_free(struct pin_checks *checks)
{
	g_ptr_array_unref(checks->verified);
	g_ptr_array_unref(checks->downloaded);
	g_free(checks);
}

bool pin_checks_cover(const struct pin_checks *checks, const char *label, const char *dependency)
{
	return sorted_strings_contain(checks->verified, label) ||
	       (dependency && sorted_strings_contain(checks->downloaded, dependency));
}

GPtrArray *pin_words_of_sha1_checks(const char *text)
{
	return words_of_lines_with(text, STRV(SHA1_CHECKS));
}
