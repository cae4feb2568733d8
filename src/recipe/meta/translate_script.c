#include "base/fs.h"
#include "recipe/meta/reading.h"
#include "recipe/meta/sections.h"

bool meta_has_script(const char *recipe_dir, const json_t *top)
{
	g_autofree char *file = path_join(recipe_dir, "build.sh");

	return meta_is_set(meta_get(top, "build/script")) || fs_is_file(file);
}

bool translate_script(const struct meta_output *output, json_t *rendered,
		      GError **error G_GNUC_UNUSED)
{
	json_t *script = meta_get(output->merged, "build/script");

	if (script)
		json_object_set(json_object_get(rendered, "build"), "script", script);
	return true;
}
