#include "recipe/output/setting_names.h"

#include "base/str.h"

static const struct {
	const char *nested, *flat;
} names[] = {
	{ "build.dynamic_linking.missing_dso_allowlist", "build.missing_dso_whitelist" },
	{ "build.dynamic_linking.", "build." },
	{ "build.prefix_detection.force_file_type.binary", "build.binary_has_prefix_files" },
	{ "build.prefix_detection.force_file_type.text", "build.has_prefix_files" },
	{ "build.prefix_detection.force_file_type",
	  "build.has_prefix_files or binary_has_prefix_files" },
	{ "build.prefix_detection.ignore", "build.ignore_prefix_files" },
	{ "build.python.skip_pyc_compilation", "build.skip_compile_pyc" },
	{ "build.always_copy_files", "build.no_link" },
	{ "build.files.exclude", "an output's files.exclude" },
	{ "build.files", "`files`" },
	{ ", as build.post_process can", " in the script" },
	{ "requirements.ignore_run_exports", "build.ignore_run_exports" },
	{ "a script's `secrets`", "build.script_env" },
	{ "run_constraints", "run_constrained" },
};

char *setting_names_respell(const struct packing *packing, const char *message)
{
	GString *text = g_string_new(message);

	for (size_t i = 0; packing->has_flat_keys && i < G_N_ELEMENTS(names); i++)
		g_string_replace(text, names[i].nested, names[i].flat, 0);
	return g_string_free(text, false);
}

bool setting_names_respell_error(const struct packing *packing, GError **error)
{
	if (error && *error)
		str_replace(&(*error)->message, setting_names_respell(packing, (*error)->message));
	return false;
}
