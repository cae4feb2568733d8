#include "env/install/install.h"

#include "base/archive/extract.h"
#include "base/cancel.h"
#include "base/confined.h"
#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "conda/entry_point.h"
#include "conda/match_spec.h"
#include "conda/package.h"
#include "conda/paths.h"
#include "env/install/bytecode.h"
#include "env/install/link_package.h"
#include "env/install/link_script.h"

typedef struct install_job {
	const char *prefix;
	struct install_options options;
	size_t count;
	struct extracted_package *packages;
	GPtrArray *order; /* of those, dependencies first */
	struct prefix_python *python;
	struct inventory *earlier; /* of the spare that the prefix starts from, or NULL */
	GHashTable *owners;        /* see link_package */
	const char *scratch;       /* in the prefix, so that files can be moved out of it */
} InstallJob;

static void forget_files(struct install_job *job)
{
	for (size_t i = 0; i < job->count; i++) {
		struct extracted_package *package = &job->packages[i];

		g_clear_pointer(&package->files, inventory_package_free);
		g_clear_pointer(&package->folder, g_free);
		g_clear_pointer(&package->paths, g_ptr_array_unref);
		g_clear_pointer(&package->entry_points, g_ptr_array_unref);
	}
	g_clear_pointer(&job->earlier, inventory_free);
	g_clear_pointer(&job->owners, g_hash_table_unref);
}

static void install_job_clear(struct install_job *job)
{
	forget_files(job);
	for (size_t i = 0; i < job->count; i++) {
		package_record_unref(job->packages[i].index);
		g_free(job->packages[i].key);
	}
	g_free(job->packages);
	g_clear_pointer(&job->order, g_ptr_array_unref);
	prefix_python_free(job->python);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InstallJob, install_job_clear)

static bool read_index(size_t index, void *data, GError **error)
{
	struct extracted_package *package = &((struct install_job *)data)->packages[index];
	g_autoptr(PackageInfo) info =
		package_info_read(package->item->path, STRV("index.json"), error);

	if (!info)
		return fail_context(error, "cannot install %s", package->item->path);
	package->index = package_info_index(info, error);
	return package->index != NULL;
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

static bool find_python(struct install_job *job, GError **error)
{
	const struct extracted_package *interpreter = find_package(job, "python");

	if (interpreter)
		job->python = prefix_python_from_record(job->prefix, interpreter->index);
	for (size_t i = 0; i < job->count; i++) {
		struct extracted_package *package = &job->packages[i];

		if (!str_equal(package->index->noarch, "python"))
			continue;
		package->python = job->python;
		if (job->python)
			continue;
		fail(error, ERR_FAILED, "cannot install %s: the environment has no Python",
		     package->item->path);
		return fail_hint(error, "add python to the package's run requirements");
	}
	return true;
}

/* It also changes when the folder is extracted anew, as after damage. NULL for a package file. */
static char *key_of(const struct extracted_package *package)
{
	const struct install_item *item = package->item;
	g_autofree char *index = path_join(item->path, "info", "index.json");
	g_autofree char *record = item->record ? json_compact(item->record->stored) : NULL;
	g_autoptr(Hasher) hasher = hasher_new(HASH_SHA256);
	struct stat info = { 0 };

	if (!fs_is_dir(item->path))
		return NULL;
	stat(index, &info);
	struct stamp stamp = stamp_of_file(&info);

	hasher_add(hasher, &stamp, sizeof(stamp));
	hasher_add_field(hasher, item->path);
	hasher_add_field(hasher, record ?: "");
	hasher_add_field(hasher, package->python ? package->python->site_packages : "");
	return hasher_finish(hasher);
}

/* The key of pip's bytecode, or NULL if none is wanted. */
static char *bytecode_key(const struct install_job *job)
{
	const struct extracted_package *pip =
		job->options.runs_pip && !job->options.foreign_platform ? find_package(job, "pip")
									: NULL;

	return pip && pip->key && pip->python ? g_strconcat(pip->key, "-bytecode", NULL) : NULL;
}

static void start_from_spare(struct install_job *job)
{
	g_autoptr(GPtrArray) keys = strings_new();

	for (size_t i = 0; i < job->count; i++) {
		job->packages[i].key = key_of(&job->packages[i]);
		if (job->packages[i].key)
			strings_add(keys, job->packages[i].key);
	}
	char *bytecode = bytecode_key(job);

	if (bytecode)
		g_ptr_array_add(keys, bytecode);
	job->earlier = spares_take(job->options.spares, job->options.role, keys, job->prefix);
}

static bool read_entry_points(struct extracted_package *package, const struct package_info *info,
			      GError **error)
{
	g_autoptr(GPtrArray) texts = package_info_entry_points(info, error);

	package->entry_points = g_ptr_array_new_with_free_func((GDestroyNotify)entry_point_free);
	for (guint i = 0; texts && package->python && i < texts->len; i++) {
		struct entry_point *entry = entry_point_parse(texts->pdata[i], error);

		if (!entry)
			return fail_context(error, "cannot install %s", package->item->path);
		g_ptr_array_add(package->entry_points, entry);
	}
	return texts != NULL;
}

static bool read_paths(struct extracted_package *package, GError **error)
{
	g_autoptr(PackageInfo) info =
		package_info_read(package->folder, STRV("link.json", PACKAGE_PATHS_FILES), error);

	if (!info)
		return fail_context(error, "cannot install %s", package->item->path);
	str_replace(&info->origin, g_strdup(package->item->path));
	package->paths = package_info_paths(info, error);
	return package->paths && read_entry_points(package, info, error);
}

static bool plan_package(size_t index, void *data, GError **error)
{
	const struct install_job *job = data;
	struct extracted_package *package = &job->packages[index];
	struct inventory_package *earlier = inventory_find(job->earlier, package->key);

	package->folder = package->key ? g_strdup(package->item->path)
				       : g_strdup_printf("%s/%zu", job->scratch, index);
	if (earlier && inventory_package_is_complete(earlier)) {
		package->files = inventory_package_share(earlier);
		return true;
	}
	if ((!package->key && !extract_package(package->item->path, package->folder, error)) ||
	    !read_paths(package, error))
		return false;
	link_package_plan(package, earlier);
	return true;
}

/* Of two packages with one path, the later has it, in whatever order the threads come to them. */
static void assign_paths(struct install_job *job)
{
	job->owners = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < job->order->len; i++) {
		const struct extracted_package *package = job->order->pdata[i];

		for (guint j = 0; j < package->files->files->len; j++) {
			struct inventory_file *file = inventory_file_at(package->files, j);
			struct inventory_file *other = g_hash_table_lookup(job->owners, file->path);

			if (other && !(other->is_folder && file->is_folder))
				*other = (struct inventory_file){ other->path, .lost = true };
			g_hash_table_insert(job->owners, file->path, file);
		}
	}
}

static bool link_one(size_t index, void *data, GError **error)
{
	const struct install_job *job = data;

	return link_package(&job->packages[index], job->prefix, job->owners, error);
}

static bool place_files(struct install_job *job, GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(job->prefix, error);

	job->scratch = scratch;
	if (!scratch || !parallel_for(job->count, 0, plan_package, job, error))
		return false;
	assign_paths(job);
	for (guint i = 0; i < job->order->len; i++)
		if (!link_script_before(job->order->pdata[i], job->prefix, &job->options, error))
			return false;
	if (!parallel_for(job->count, 0, link_one, job, error))
		return false;
	/* What is left lies behind a link that another package makes. */
	for (guint i = 0; i < job->order->len; i++)
		if (!link_package(job->order->pdata[i], job->prefix, NULL, error))
			return false;
	return true;
}

/* A spare may have a folder where a new package has a link, so its failure decides nothing. */
static bool fill_prefix(struct install_job *job, GError **error)
{
	start_from_spare(job);
	if (!job->earlier)
		return place_files(job, error);
	if (place_files(job, NULL))
		return true;
	forget_files(job);
	return cancel_check(error) && fs_remove_large(job->prefix, error) &&
	       place_files(job, error);
}

/* Compiling all of pip takes longer than one run of it, so it waits for a spare's second use. */
static struct inventory_package *provide_bytecode(const struct install_job *job)
{
	g_autofree char *key = job->earlier ? bytecode_key(job) : NULL;
	const struct inventory_package *earlier = inventory_find(job->earlier, key);

	if (earlier && inventory_package_is_complete(earlier))
		return inventory_package_share(earlier);
	return key ? bytecode_write(job->prefix, job->python, find_package(job, "pip")->files, key,
				    &job->options.run)
		   : NULL;
}

/* Packages on this machine are left out: they change from build to build. */
static void offer_as_spare(struct install_job *job)
{
	struct inventory *inventory = inventory_new(job->prefix);
	struct inventory_package *bytecode = provide_bytecode(job);

	inventory->folders = stamp_at(job->prefix);
	if (bytecode)
		g_ptr_array_add(inventory->packages, bytecode);
	for (size_t i = 0; i < job->count; i++)
		if (job->packages[i].key)
			g_ptr_array_add(inventory->packages,
					g_steal_pointer(&job->packages[i].files));
	spares_lend(job->options.spares, job->options.role, inventory);
}

/* This file is what marks a folder as an environment. */
static bool write_history(const char *prefix, GError **error)
{
	g_autoptr(Confined) confined = confined_open(prefix, true, error);

	AUTO_CLOSE int fd =
		confined ? confined_create(confined, "conda-meta/history", 0644, error) : -1;

	return fd >= 0;
}

bool install_packages(const char *prefix, const struct install_item *items, size_t count,
		      const struct install_options *options, GError **error)
{
	static const struct install_options defaults;
	g_auto(InstallJob) job = { .prefix = prefix,
				   .options = options ? *options : defaults,
				   .count = count,
				   .packages = g_new0(struct extracted_package, count) };
	g_autofree char *messages = path_join(prefix, ".messages.txt");

	for (size_t i = 0; i < count; i++)
		job.packages[i].item = &items[i];
	if (!parallel_for(count, 0, read_index, &job, error) || !find_python(&job, error))
		return false;
	job.order = dependency_order(&job);
	if (!fill_prefix(&job, error) || !write_history(prefix, error))
		return false;
	/* What a link script changes is undone like any script's work, so it runs every time. */
	offer_as_spare(&job);
	const struct foreign_programs *foreign = job.options.foreign;

	if (foreign && foreign->prepare && !foreign->prepare(prefix, foreign->data, error))
		return false;
	for (guint i = 0; i < job.order->len; i++)
		if (!link_script_after(job.order->pdata[i], prefix, &job.options, error))
			return false;
	return fs_remove(messages, error);
}
