#include "recipe/output/markers.h"

#include "base/str.h"

#define OPENING "__late_"
#define CLOSING "_value__"

static const char *const programs[][2] = {
	{ "PYTHON", "python" },
	{ "PERL", "perl" },
	{ "LUA", "lua" },
	{ "R", "R" },
};

char *marker_of(const char *name)
{
	return g_strconcat(OPENING, name, CLOSING, NULL);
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

	for (const char *at; (at = strstr(rest, OPENING));) {
		const char *start = at + strlen(OPENING);
		size_t length = strspn(start, G_CSET_A_2_Z "_");

		if (length < 2 || !g_str_has_prefix(start + length - 1, CLOSING)) {
			g_string_append_len(text, rest, at + 1 - rest);
			rest = at + 1;
			continue;
		}
		g_autofree char *name = g_strndup(start, length - 1);

		g_string_append_len(text, rest, at - rest);
		rest = start + strlen(name) + strlen(CLOSING);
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
