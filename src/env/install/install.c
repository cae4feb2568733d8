#include "env/install/install.h"

#include "base/archive/extract.h"
#include "base/confined.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/package.h"
#include "conda/paths.h"
#include "env/install/link_package.h"
#include "run/supervisor/quiet_run.h"

struct install_job {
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
	       (package->entry_points = package_info_entry_points(info, error));
}

static bool prepare_package(size_t index, void *data, GError **error)
{
	const struct install_job *job = data;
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

static struct extracted_package *find_package(const struct install_job *job, const char *name)
{
	for (size_t i = 0; i < job->count; i++)
		if (str_equal(job->packages[i].index->name, name))
			return &job->packages[i];
	return NULL;
}

static void order_after_dependencies(const struct install_job *job,
				     struct extracted_package *package, GHashTable *seen,
				     GPtrArray *order)
{
	if (!package || !g_hash_table_add(seen, package))
		return;
	const GPtrArray *depends = package->index->depends;

	for (guint i = 0; i < depends->len; i++) {
		g_autofree char *name = match_spec_name(depends->pdata[i]);

		order_after_dependencies(job, find_package(job, name), seen, order);
	}
	g_ptr_array_add(order, package);
}

static GPtrArray *dependency_order(const struct install_job *job)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *order = g_ptr_array_new();

	for (size_t i = 0; i < job->count; i++)
		order_after_dependencies(job, &job->packages[i], seen, order);
	return order;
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

static bool install_one(const struct install_job *job, const struct extracted_package *package,
			const struct prefix_python *python, GError **error)
{
	const struct install_item *item = &job->items[package - job->packages];
	g_autoptr(GPtrArray) installed = link_package(package, job->prefix, python, error);

	if (!installed)
		return false;
	g_autofree char *text =
		installed_record_text(package->index, item->record, item->path, installed);
	g_autofree char *stem = package_record_stem(package->index);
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

static bool run_link_script(const struct install_job *job, const struct extracted_package *package,
			    const char *root, const char *action, GError **error)
{
	const char *name = package->index->name;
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
	strings_addf(env, "PKG_VERSION=%s", package->index->version);
	strings_addf(env, "PKG_BUILDNUM=%" G_GINT64_FORMAT, package->index->build_number);
	g_autoptr(View) view = view_new(prefix);

	view_add(view, root, VIEW_READABLE);
	return run_quietly(&(struct quiet_run){ subject, STRV("bash", script), strings_vector(env),
						prefix, job->scratch, job->options.run, view },
			   error);
}

static bool install_prepared(const struct install_job *job, GError **error)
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
	package_record_unref(package->index);
	g_clear_pointer(&package->paths, g_ptr_array_unref);
	g_clear_pointer(&package->entry_points, g_ptr_array_unref);
}

bool install_packages(const char *prefix, const struct install_item *items, size_t count,
		      const struct install_options *options, GError **error)
{
	g_autoptr(TempDir) scratch =
		fs_make_dirs(prefix, error) ? temp_dir_new(prefix, error) : NULL;
	g_autoptr(GArray) packages = g_array_new(false, true, sizeof(struct extracted_package));

	g_array_set_clear_func(packages, clear_package);
	g_array_set_size(packages, count);
	struct install_job job = { prefix,  items,
				   count,   options ? *options : (struct install_options){ 0 },
				   scratch, (void *)packages->data };

	return scratch && parallel_for(count, 0, prepare_package, &job, error) &&
	       install_prepared(&job, error);
}
