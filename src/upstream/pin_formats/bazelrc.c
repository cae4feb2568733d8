#include "upstream/pin_formats/bazelrc.h"

#include "base/str.h"

bool bazelrc_disables_modules(const char *text)
{
	g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
	bool disables = false;

	for (char **line = lines; *line; line++) {
		*strchrnul(*line, '#') = '\0';
		if ((g_str_has_prefix(*line, "common ") || g_str_has_prefix(*line, "build ")) &&
		    strstr(*line, "enable_bzlmod"))
			disables = strstr(*line, "--noenable_bzlmod") ||
				   strstr(*line, "--enable_bzlmod=false") ||
				   strstr(*line, "--enable_bzlmod=0");
	}
	return disables;
}
