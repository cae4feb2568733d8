#include "upstream/pin_formats/bazelrc.h"

#include "base/str.h"

/* Bazel may choose the configuration of the platform by itself. */
#define PLATFORMS STRV("linux", "macos", "windows", "freebsd", "openbsd")

#define SWITCHES_OFF STRV("--noenable_bzlmod", "--enable_bzlmod=false", "--enable_bzlmod=0")

struct options {
	bool disables, may_enable;
	GPtrArray *enabling; /* string list: the configurations that switch modules on */
	GHashTable *chosen;  /* those that the file itself may choose */
};

static void read_line(struct options *options, char **words)
{
	const char *command = *words, *colon = strchr(command, ':');

	/* What is imported overrides the lines above it. `try-import` is for a user's own file. */
	options->may_enable |= options->disables && str_equal(command, "import");
	for (char **word = words + 1; *word; word++) {
		if (g_str_has_prefix(*word, "--config="))
			g_hash_table_add(options->chosen, g_strdup(*word + strlen("--config=")));
		else if (str_equal(word[-1], "--config"))
			g_hash_table_add(options->chosen, g_strdup(*word));
		else if (g_strv_contains(SWITCHES_OFF, *word))
			options->disables |= g_strv_contains(STRV("common", "build"), command);
		else if (strstr(*word, "enable_bzlmod") && colon)
			strings_add(options->enabling, colon + 1);
		else if (strstr(*word, "enable_bzlmod"))
			options->may_enable = true;
	}
}

bool bazelrc_disables_modules(const char *text)
{
	g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
	g_autoptr(GPtrArray) enabling = strings_new();
	g_autoptr(GHashTable) chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct options options = { .enabling = enabling, .chosen = chosen };

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = NULL;

		if (g_shell_parse_argv(*line, NULL, &words, NULL))
			read_line(&options, words);
	}
	for (guint i = 0; i < enabling->len; i++)
		options.may_enable |= g_hash_table_contains(chosen, enabling->pdata[i]) ||
				      g_strv_contains(PLATFORMS, enabling->pdata[i]);
	return options.disables && !options.may_enable;
}
