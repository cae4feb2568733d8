#include "upstream/pins/followed_builds.h"

#include "base/str.h"

#define NO_HASH "-"
#define SECTION_PATTERN "^\\h*\\[\\h*followed\\h*\\].*?(?=^\\h*\\[|\\z)"

/* The words of a line. The variant takes all that are left. */
enum word {
	OUTPUT,
	SUBDIR,
	ENVIRONMENT,
	NAME,
	VERSION,
	BUILD,
	SHA256,
	VARIANT
};

static void followed_build_free(void *data)
{
	struct followed_build *build = data;

	g_free(build->output);
	g_free(build->subdir);
	g_ptr_array_unref(build->variant);
	g_free(build->environment);
	package_record_unref(build->package);
	g_free(build);
}

GPtrArray *followed_builds_new(void)
{
	return g_ptr_array_new_with_free_func(followed_build_free);
}

void followed_builds_add(GPtrArray *builds, const struct followed_build *build)
{
	struct followed_build copy = { g_strdup(build->output), g_strdup(build->subdir),
				       strings_copy(build->variant), g_strdup(build->environment),
				       package_record_ref(build->package) };

	g_ptr_array_add(builds, g_memdup2(&copy, sizeof(copy)));
}

/* A variant's value may hold anything, so words are escaped as in a URL. */
static char *line_of(const struct followed_build *build)
{
	const struct package_record *package = build->package;
	g_autoptr(GPtrArray) words = strings_new();

	strings_add_all(words, STRV(build->output, build->subdir, build->environment, package->name,
				    package->version, package->build,
				    str_empty(package->sha256) ? NO_HASH : package->sha256));
	strings_add_all(words, strings_vector(build->variant));
	for (char **word = (char **)words->pdata; *word; word++)
		str_replace(word, g_uri_escape_string(*word, "=/*+!", false));
	return strings_join(words, " ");
}

GPtrArray *followed_builds_lines(const GPtrArray *builds)
{
	GPtrArray *lines = strings_new();

	for (guint i = 0; i < builds->len; i++)
		g_ptr_array_add(lines, line_of(builds->pdata[i]));
	strings_sort_unique(lines);
	return lines;
}

static bool read_line(GPtrArray *builds, const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	g_autoptr(GPtrArray) variant = strings_new();

	for (char **word = words; *word; word++) {
		char *plain = **word ? g_uri_unescape_string(*word, NULL) : NULL;

		if (!plain)
			return false;
		str_replace(word, plain);
		if (!g_utf8_validate(plain, -1, NULL))
			return false;
	}
	if (g_strv_length(words) < VARIANT)
		return false;
	g_autoptr(PackageRecord) package =
		package_record_new(words[NAME], words[VERSION], words[BUILD], 0,
				   str_equal(words[SHA256], NO_HASH) ? "" : words[SHA256], 0);

	strings_add_all(variant, (const char *const *)words + VARIANT);
	followed_builds_add(builds, &(struct followed_build){ words[OUTPUT], words[SUBDIR], variant,
							      words[ENVIRONMENT], package });
	return true;
}

bool followed_builds_read(GPtrArray *builds, const struct ini_section *section, GError **error)
{
	for (guint i = 0; i < section->entries->len; i++) {
		const struct ini_entry *entry = section->entries->pdata[i];

		if (read_line(builds, entry->value))
			continue;
		fail_at(error, entry->value_at, "this is not a build as `pkgtool plan` writes it");
		return fail_hint(error, "to follow a dependency, write `follow = NAME` under "
					"[nightly], and leave [followed] to pkgtool");
	}
	return true;
}

char *followed_builds_write(const GPtrArray *builds, const char *text)
{
	g_autoptr(GRegex) section = g_regex_new(
		SECTION_PATTERN,
		G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
	g_autofree char *rest = g_regex_replace_literal(section, text, -1, 0, "", 0, NULL);
	g_autoptr(GPtrArray) lines = followed_builds_lines(builds);
	GString *all = g_string_new(rest);

	if (lines->len)
		g_string_append(all, "\n[followed]\n# Written by pkgtool: the builds that this "
				     "night takes of what it follows.\n");
	for (guint i = 0; i < lines->len; i++)
		g_string_append_printf(all, "%u = %s\n", i + 1, (const char *)lines->pdata[i]);
	return g_string_free(all, false);
}
