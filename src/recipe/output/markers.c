#include "recipe/output/markers.h"

#include "base/fs.h"
#include "base/str.h"

#define CLOSING "_value__"
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z "_"

static const char *const programs[][2] = {
	{ "PYTHON", "python" },
	{ "PERL", "perl" },
	{ "LUA", "lua" },
	{ "R", "R" },
};

char *marker_of(const char *name)
{
	return g_strconcat(MARKER_OPENING, name, CLOSING, NULL);
}

char *marker_within(const char *path, const char *name)
{
	g_autofree char *marker = marker_of(name);
	const char *rest = path_within(path, marker);

	return rest ? g_strdup(*rest ? rest : ".") : NULL;
}

static void append_value(GString *text, const char *name, const struct text_map *variables)
{
	const char *value = text_map_get(variables, name);

	g_string_append(text, value ?: "");
	for (size_t i = 0; !value && i < G_N_ELEMENTS(programs); i++)
		if (str_equal(name, programs[i][0]))
			g_string_append_printf(text, "%s/bin/%s", text_map_get(variables, "PREFIX"),
					       programs[i][1]);
}

/* Without `variables` it leaves references. */
static char *replace_markers(const char *rest, const struct text_map *variables)
{
	GString *text = g_string_new(NULL);

	for (const char *at; (at = strstr(rest, MARKER_OPENING));) {
		const char *start = at + strlen(MARKER_OPENING);
		const char *end =
			g_strstr_len(start, (gssize)strspn(start, NAME_CHARACTERS), CLOSING);

		if (!end || end == start) {
			g_string_append_len(text, rest, at + 1 - rest);
			rest = at + 1;
			continue;
		}
		g_autofree char *name = g_strndup(start, end - start);

		g_string_append_len(text, rest, at - rest);
		rest = end + strlen(CLOSING);
		if (variables)
			append_value(text, name, variables);
		else
			g_string_append_printf(
				text, g_ascii_isalnum(*rest) || *rest == '_' ? "${%s}" : "$%s",
				name);
	}
	return g_string_free(g_string_append(text, rest), false);
}

char *markers_fill(const char *text, const struct text_map *variables)
{
	return replace_markers(text, variables);
}

char *markers_readable(const char *text)
{
	return replace_markers(text, NULL);
}
