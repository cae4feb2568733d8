#include "channel/hosted/anaconda_config.h"

#include "base/fs.h"
#include "base/json.h"
#include "base/str.h"
#include "base/text_file.h"
#include "base/yaml/yaml.h"

#define IN_PREFIX "etc/anaconda-client"

/* The conda installation that `program` belongs to: ROOT/bin/NAME, or the same in ROOT/envs/ENV. */
static char *root_of(const char *program)
{
	g_autofree char *found = str_empty(program) ? NULL : g_find_program_in_path(program);
	g_autofree char *real = found ? path_resolve(found) : NULL;

	for (const char *const *up = STRV("../../../..", "../.."); real && *up; up++) {
		g_autofree char *root = g_canonicalize_filename(*up, real);
		g_autofree char *conda = path_join(root, "bin/conda");
		g_autofree char *records = path_join(root, "conda-meta");

		if (fs_is_file(conda) && fs_is_dir(records))
			return g_steal_pointer(&root);
	}
	return NULL;
}

/* Where the variable is not set, the client asks the first conda that it finds. */
static char *conda_root(void)
{
	if (!str_empty(g_getenv("CONDA_ROOT")))
		return g_strdup(g_getenv("CONDA_ROOT"));
	return root_of(g_getenv("CONDA_EXE")) ?: root_of("anaconda") ?: root_of("conda");
}

/* As in the client, a folder that is named twice keeps its first place. */
static void add_folder(GPtrArray *folders, const char *base, const char *below)
{
	if (str_empty(base))
		return;
	g_autofree char *expanded = path_expand_home(base);
	g_autofree char *joined = path_join(expanded, below);
	g_autofree char *folder = g_canonicalize_filename(joined, NULL);

	strings_add_unique(folders, folder);
}

/* Later folders win. */
static GPtrArray *config_folders(void)
{
	const char *chosen = g_getenv("BINSTAR_CONFIG_DIR");
	bool is_moved = !str_empty(chosen);
	const char *own = is_moved ? "data" : "binstar";
	g_autofree char *root = conda_root();
	GPtrArray *folders = strings_new();

	add_folder(folders, is_moved ? chosen : g_get_system_data_dirs()[0], own);
	add_folder(folders, "/", IN_PREFIX);
	add_folder(folders, root, IN_PREFIX);
	add_folder(folders, is_moved ? chosen : g_get_user_config_dir(), own);
	add_folder(folders, g_get_home_dir(), ".continuum/anaconda-client");
	add_folder(folders, g_getenv("CONDA_PREFIX"), IN_PREFIX);
	return folders;
}

static bool merge_file(json_t *config, const char *path, GError **error)
{
	g_autoptr(json_t) more = yaml_read_settings(path, error);

	return more && (json_is_null(more) || json_object_update_recursive(config, more) == 0 ||
			fail(error, ERR_INVALID, "%s does not hold keys with values", path));
}

static bool merge_folder(json_t *config, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) names = fs_is_dir(folder) ? fs_list(folder, error) : strings_new();

	for (const char *const *name = strings_vector(names); *name; name++) {
		g_autofree char *path = path_join(folder, *name);

		if ((g_str_has_suffix(*name, ".yaml") || g_str_has_suffix(*name, ".yml")) &&
		    !merge_file(config, path, error))
			return false;
	}
	return names != NULL;
}

static char *chosen_url(const json_t *config, GError **error)
{
	const json_t *choice = json_object_get(config, "default_site");
	g_autofree char *name = json_is_integer(choice)
					? g_strdup_printf("%lld", json_integer_value(choice))
					: g_strdup(json_string_value(choice) ?: "");
	const json_t *site = json_object_get(json_object_get(config, "sites"), name);
	const char *url =
		json_string_value(json_object_get(site, "url") ?: json_object_get(config, "url"));

	if (json_is_true(choice) || json_is_array(choice) || json_is_object(choice))
		fail(error, ERR_INVALID, "its default_site is not a name");
	else if (*name && !site)
		fail(error, ERR_INVALID, "its default_site '%s' is not among its sites", name);
	else if (str_empty(url))
		fail(error, ERR_INVALID, "its url is empty, or is no text");
	else
		return g_strdup(url);
	return or_null(fail_hint(error, "`anaconda config --show-sources` lists the files; "
					"$ANACONDA_SERVER_URL overrides them"));
}

char *anaconda_configured_api(GError **error)
{
	g_autoptr(GPtrArray) folders = config_folders();
	g_autoptr(json_t) config =
		json_pack("{ss s{s{ss} s{ss}}}", "url", ANACONDA_PUBLIC_API, "sites", "anaconda",
			  "url", ANACONDA_PUBLIC_API, "binstar", "url", ANACONDA_PUBLIC_API);
	bool merged = true;

	for (guint i = 0; merged && i < folders->len; i++)
		merged = merge_folder(config, folders->pdata[i], error);
	char *url = merged ? chosen_url(config, error) : NULL;

	return url ? url : or_null(fail_context(error, "anaconda-client's configuration"));
}
