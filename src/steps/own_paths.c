#include "steps/own_paths.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/glob.h"
#include "base/settings.h"
#include "base/str.h"
#include "steps/workspace.h"

#define OWN_MARKS OUTPUT_DIR_LOCK, "pkgtool/ledger.json", "in-use.lock"

static bool has_any(const char *folder, const char *const *marks)
{
	for (; *marks; marks++) {
		g_autofree char *mark = path_join(folder, *marks);

		if (fs_exists(mark))
			return true;
	}
	return false;
}

bool folder_is_generated(const char *path)
{
	return has_any(path, STRV(OWN_MARKS, "noarch/repodata.json", "conda-meta", "CACHEDIR.TAG",
				  "objects/pack"));
}

/* How each format of `pkgtool plan` begins. */
static bool is_saved_plan(const char *path)
{
	const char *const *openings =
		STRV("{\n  \"build_number\": *,\n  \"format\": *,\n  \"input_digest\": *",
		     "{\"include\":[]}\n", "{\"include\":[{\"command\":\"pkgtool build *",
		     ".pkgtool:\n  variables: {}\nbuild-0:\n*",
		     ".pkgtool:\n  variables: {}\nnothing-new:\n*");
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[96] = "";
	ssize_t size = read(fd, start, sizeof(start) - 1);

	/* With `pkgtool plan | tee plan.json`, it is there before we have written to it. */
	if (size == 0)
		return glob_matches("*/plan.{json,yml,yaml}", path);
	if (size < 0 || !g_utf8_validate(start, -1, NULL))
		return false;
	for (; *openings; openings++)
		if (g_pattern_match_simple(*openings, start))
			return true;
	return false;
}

static void add_path(GPtrArray *paths, const char *path)
{
	if (path)
		g_ptr_array_add(paths, path_resolve(path));
}

/* What other runs have left, so that a package does not depend on what was built before. */
static void add_leftovers_in(GPtrArray *paths, const char *parent, bool with_plans)
{
	g_autoptr(GPtrArray) names = fs_list(parent, NULL);

	for (guint i = 0; names && i < names->len; i++) {
		g_autofree char *path = path_join(parent, names->pdata[i]);

		if (fs_is_file(path) ? with_plans && glob_matches("*.{json,yml,yaml}", path) &&
					       is_saved_plan(path)
				     : has_any(path, STRV(OWN_MARKS)))
			add_path(paths, path);
	}
}

GPtrArray *own_paths_find(const struct build_options *options, const char *destination,
			  const char *summary, const struct versions_file *versions)
{
	GPtrArray *paths = strings_new();
	g_autofree char *cache = settings_cache_dir(NULL);
	g_autofree char *root = workspace_root(options->build_root);
	g_autofree char *output = path_resolve(options->output_dir);
	g_autofree char *parent = g_path_get_dirname(output);
	bool is_job = options->partition_count && versions && str_equal(versions->folder, parent) &&
		      g_str_has_prefix(strrchr(output, '/') + 1, PARTITION_FOLDER_PREFIX) &&
		      options->versions;
	const char *folders[] = { output,      is_job ? parent : NULL,
				  cache,       options->remote_cache,
				  root,        versions ? versions->nightly.channel : NULL,
				  destination, versions ? versions->nightly.ledger : NULL };

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
		add_path(paths, folders[i]);
	add_path(paths, summary);
	for (const char *const *stream = STRV("/dev/stdout", "/dev/stderr"); *stream; stream++)
		add_path(paths, fs_is_file(*stream) ? *stream : NULL);
	add_leftovers_in(paths, ".", true);
	add_leftovers_in(paths, parent, false);
	return paths;
}
