#include "conda/tie.h"

#include "base/str.h"

#define NAME_MAX_LENGTH 64

char *tie_name(const char *pin)
{
	g_autofree char *lower = g_ascii_strdown(pin, -1);

	return g_strconcat("_", lower, "_commit", NULL);
}

/* The other rules hold for every pin's name, which is a letter and then [A-Za-z0-9_-]. */
static const char *broken_rule(const char *name)
{
	if (strlen(name) > NAME_MAX_LENGTH)
		return "has at most " G_STRINGIFY(NAME_MAX_LENGTH) " characters";
	return g_regex_match_simple("[-_]{2}", name, G_REGEX_RAW, 0)
		       ? "never has two of `-` and `_` in a row"
		       : NULL;
}

bool tie_check_name(const char *pin, GError **error)
{
	g_autofree char *name = tie_name(pin);
	const char *rule = broken_rule(name);

	if (!rule)
		return true;
	fail(error, ERR_INVALID, "the tie of pin %s would be named %s, but a package's name %s",
	     pin, name, rule);
	return fail_hint(error, "rename the pin in VERSIONS and its keys in the recipes, or remove "
				"its `tie` line");
}

char *tie_pin(const char *name)
{
	return g_strndup(name + 1, strlen(name + 1) - strlen("_commit"));
}

bool tie_matches(const char *name, const char *version, const char *build)
{
	return name && build && name[0] == '_' && g_str_has_suffix(name + 1, "_commit") &&
	       str_equal(version, "0") && build[0] == 'g' &&
	       (str_is_hex(build + 1, 40) || str_is_hex(build + 1, 64));
}
