#include "env/install/install.h"

#include "base/archive/extract.h"
#include "base/confined.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/package.h"
#include "env/install/link_package.h"
#include "run/supervisor/chore.h"

struct linking {
	const char *prefix;
	const struct install_item *items;
	size_t count;
	struct install_options options;
	const char *scratch; /* in the prefix, so that files can be moved out of it */
	struct extracted_package *packages;
};

static bool read_metadata(struct extracted_package *package, GError **error)
{
	g_autoptr(PackageInfo) info = package_info_read(
		package->folder, STRV("index.json", "link.json", PACKAGE_PATHS_FILES), error);

	if (!info)
		return fail_context(error, "cannot install %s", package->origin);
	str_replace(&info->origin, g_strdup(package->origin));
	return (package->index = package_info_index(info, error)) &&
	       (package->paths = package_info_paths(info, error)) &&
	       (!package_info_text(info, "link.json", NULL) ||
		(package->link = package_info_json(info, "link.json", error)));
}

static bool prepare_package(size_t index, void *data, GError **error)
{
	const struct linking *job = data;
	struct extracted_package *package = &job->packages[index];

	package->origin = job->items[index].path;
	if (fs_is_dir(package->origin)) {
		package->folder = g_strdup(package->origin);
		package->method = job->options.hard_links ? LINK_BY_HARD_LINK : LINK_BY_COPY;
		return read_metadata(package, error);
	}
	package->folder = g_strdup_printf("%s/%zu", job->scratch, index);
	package->method = LINK_BY_MOVE;
	return extract_package(package->origin, package->folder, error) &&
	       read_metadata(package, error);
}

static struct extracted_package *find_package(const struct linking *job, const char *name)
{
	for (size_t i = 0; i < job->count; i++)
		if (str_equal(json_get_text(job->packages[i].index, "name"), name))
			return &job->packages[i];
	return NULL;
}

static void order_after_dependencies(const struct linking *job, struct extracted_package *package,
				     GHashTable *seen, GPtrArray *order)
{
	if (!package || !g_hash_table_add(seen, package))
		return;
	g_autoptr(GPtrArray) depends = json_to_strings(json_object_get(package->index, "depends"));

	for (guint i = 0; i < depends->len; i++) {
		g_autofree char *name = match_spec_name(depends->pdata[i]);

		order_after_dependencies(job, find_package(job, name), seen, order);
	}
	g_ptr_array_add(order, package);
}

static GPtrArray *dependency_order(const struct linking *job)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *order = g_ptr_array_new();

	for (size_t i = 0; i < job->count; i++)
		order_after_dependencies(job, &job->packages[i], seen, order);
	return order;
}

/* Clients insist on knowing where a package came from. */
static void describe_origin(json_t *record, const struct extracted_package *package)
{
	g_autofree char *path = path_resolve(package->origin);
	g_autofree char *url = g_filename_to_uri(path, NULL, NULL);
	g_autofree char *channel = g_path_get_dirname(url);
	g_autofree char *file_name = g_path_get_basename(path);

	json_set_text(record, "url", url);
	json_set_text(record, "channel", channel);
	json_set_text(record, "fn", file_name);
	json_set_text(record,
		      package->method == LINK_BY_MOVE ? "package_tarball_full_path"
						      : "extracted_package_dir",
		      path);
}

static json_t *meta_record(const struct linking *job, const struct extracted_package *package,
			   json_t *installed)
{
	json_t *record = json_copy(package->index), *files = json_array(), *entry;
	size_t i;

	describe_origin(record, package);
	json_object_update_new(record, json_deep_copy(job->items[package - job->packages].record));
	json_array_foreach(installed, i, entry)
		json_array_append(files, json_object_get(entry, "_path"));
	json_object_set_new(record, "files", files);
	json_object_set_new(record, "paths_data",
			    json_pack("{sisO}", "paths_version", 1, "paths", installed));
	return record;
}

static bool write_meta_file(const char *prefix, const char *name, const char *text, GError **error)
{
	g_autofree char *relative = path_join("conda-meta", name);
	g_autofree char *path = path_join(prefix, relative);
	g_autoptr(Confined) confined = confined_open(prefix, true, error);
	struct place place;

	/* A package may have made conda-meta a link. */
	return confined && confined_locate(confined, relative, &place, error) &&
	       atomic_write(path, text, strlen(text), 0, error);
}

static bool install_one(const struct linking *job, const struct extracted_package *package,
			const struct prefix_python *python, GError **error)
{
	g_autoptr(json_t) installed = link_package(package, job->prefix, python, error);

	if (!installed)
		return false;
	g_autoptr(json_t) record = meta_record(job, package, installed);
	g_autofree char *text = json_compact(record);
	g_autofree char *stem = package_stem(package->index);
	g_autofree char *name = g_strconcat(stem, ".json", NULL);

	return write_meta_file(job->prefix, name, text, error);
}

static char *link_script_path(const char *root, const char *name, const char *action)
{
	return g_strdup_printf("%s/bin/.%s-%s.sh", root, name, action);
}

bool install_runs_script(const char *folder, const char *name)
{
	g_autofree char *before = link_script_path(folder, name, "pre-link");
	g_autofree char *after = link_script_path(folder, name, "post-link");

	return fs_is_file(before) || fs_is_file(after);
}

static bool run_link_script(const struct linking *job, const struct extracted_package *package,
			    const char *root, const char *action, GError **error)
{
	const char *name = json_get_text(package->index, "name");
	const char *prefix = job->prefix;
	g_autofree char *script = link_script_path(root, name, action);
	g_autofree char *subject = g_strdup_printf("the %s script of %s", action, name);
	g_autoptr(GPtrArray) env = strings_new();

	if (!fs_is_file(script))
		return true;
	strings_addf(env, "PREFIX=%s", prefix);
	strings_addf(env, "CONDA_PREFIX=%s", prefix);
	strings_addf(env, "PATH=%s/bin:%s", prefix, g_getenv("PATH") ?: "/usr/bin:/bin");
	strings_addf(env, "PKG_NAME=%s", name);
	strings_addf(env, "PKG_VERSION=%s", json_get_text(package->index, "version"));
	strings_addf(env, "PKG_BUILDNUM=%lld", json_get_int(package->index, "build_number"));
	return chore_run(&(struct chore){ subject, STRV("bash", script), strings_vector(env),
					  prefix, job->scratch, job->options.run },
			 error);
}

static bool install_prepared(const struct linking *job, GError **error)
{
	const struct extracted_package *interpreter = find_package(job, "python");
	g_autoptr(PrefixPython) python =
		interpreter ? prefix_python_from_record(job->prefix, interpreter->index)
			    : prefix_python_find(job->prefix);
	g_autoptr(GPtrArray) order = dependency_order(job);
	g_autofree char *history = path_join(job->prefix, "conda-meta", "history");
	g_autofree char *messages = path_join(job->prefix, ".messages.txt");

	for (guint i = 0; i < order->len; i++) {
		const struct extracted_package *package = order->pdata[i];

		if (!run_link_script(job, package, package->folder, "pre-link", error) ||
		    !install_one(job, package, python, error))
			return false;
	}
	for (guint i = 0; i < order->len; i++)
		if (!run_link_script(job, order->pdata[i], job->prefix, "post-link", error))
			return false;
	/* This file is what marks a folder as an environment. */
	return (fs_exists(history) || write_meta_file(job->prefix, "history", "", error)) &&
	       fs_remove(messages, error);
}

static void clear_package(void *data)
{
	struct extracted_package *package = data;

	g_free(package->folder);
	json_decref(package->index);
	json_decref(package->paths);
	json_decref(package->link);
}

bool install_packages(const char *prefix, const struct install_item *items, size_t count,
		      const struct install_options *options, GError **error)
{
	g_autoptr(TempDir) scratch =
		fs_make_dirs(prefix, error) ? temp_dir_new(prefix, error) : NULL;
	g_autoptr(GArray) packages = g_array_new(false, true, sizeof(struct extracted_package));

	g_array_set_clear_func(packages, clear_package);
	g_array_set_size(packages, count);
	struct linking job = { prefix,  items,
			       count,   options ? *options : (struct install_options){ 0 },
			       scratch, (void *)packages->data };

	return scratch && parallel_for(count, 0, prepare_package, &job, error) &&
	       install_prepared(&job, error);
}
