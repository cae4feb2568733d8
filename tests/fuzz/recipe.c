/* Any text renders or is refused as invalid, as a recipe of either syntax. What follows a form feed
 * is its variant file. */
#include "base/fs.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "conda/platform.h"
#include "recipe/output/buildable.h"
#include "recipe/render.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_part(const char *folder, const char *name, const char *text)
{
	g_autofree char *path = path_join(folder, name);

	if (!fs_write_scratch(path, text, strlen(text), 0644, NULL))
		abort();
}

static void render_as(const char *folder, const char *name, const char *text)
{
	g_autofree char *path = path_join(folder, name);
	g_autoptr(GError) error = NULL;

	write_part(folder, name, text);
	g_autoptr(GPtrArray) outputs = recipe_render(
		&(struct render_options){ STRV(path), .machine = "linux-64" }, &error);

	if (outputs ? error != NULL : !error_is(error, ERR_INVALID))
		abort();
	for (guint i = 0; outputs && i < outputs->len; i++) {
		g_autoptr(json_t) rendered = output_to_json(outputs->pdata[i]);

		g_free(yaml_emit(rendered));
		output_check_buildable(outputs->pdata[i], platform_native(), NULL);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);
	char *variants = strchrnul(text, '\f');

	write_part(folder, "conda_build_config.yaml", *variants ? variants + 1 : "");
	*variants = '\0';
	render_as(folder, RECIPE_FILE_NAME, text);
	render_as(folder, META_FILE_NAME, text);
	return 0;
}
