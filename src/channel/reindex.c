#include "channel/reindex.h"

#include "base/fs.h"
#include "base/str.h"
#include "channel/inventory.h"
#include "channel/reconcile.h"
#include "channel/shards.h"
#include "conda/package.h"
#include "conda/platform.h"

static void report_free(void *data)
{
	struct index_report *report = data;

	g_free(report->label);
	g_free(report->subdir);
	g_ptr_array_unref(report->added);
	g_ptr_array_unref(report->updated);
	g_ptr_array_unref(report->removed);
	g_free(report);
}

static GPtrArray *reports_new(const GPtrArray *subdirs)
{
	GPtrArray *reports = g_ptr_array_new_with_free_func(report_free);

	for (guint i = 0; i < subdirs->len; i++) {
		const struct listing *listing =
			&((struct subdir_files *)subdirs->pdata[i])->listing;
		struct index_report report = { g_strdup(listing->label), g_strdup(listing->subdir),
					       .added = strings_new(), strings_new(),
					       strings_new() };

		g_ptr_array_add(reports, g_memdup2(&report, sizeof report));
	}
	return reports;
}

/* A damaged package must stop the command before any index is written. */
static bool read_packages(struct shelf *shelf, const struct ledger *ledger,
			  const struct subdir_files *stored, GError **error)
{
	const struct listing *listing = &stored->listing;
	g_autoptr(Holdings) holdings = holdings_new(ledger, listing->label);
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	for (const char *const *file = strings_vector(stored->files); *file; file++)
		/* The ledger has all that the index says of its own wheels. */
		if (subdir_is_of_wheels(stored)
			    ? !holdings_find(holdings, listing->subdir, *file)
			    : !inventory_is_held_back(holdings, listing->subdir, *file))
			g_ptr_array_add(files, (void *)*file);
	shelf_set_files(shelf, listing, stored->files);
	return shelf_read(shelf, listing, files, true, error);
}

typedef bool (*shards_work)(struct store *store, const char *folder, GError **error);

static bool work_on_shards(const GPtrArray *subdirs, shards_work work, GError **error)
{
	for (guint i = 0; i < subdirs->len; i++) {
		const struct listing *listing =
			&((struct subdir_files *)subdirs->pdata[i])->listing;
		g_autofree char *folder = listing_folder(listing);

		if (!subdir_is_of_wheels(subdirs->pdata[i]) &&
		    !work(listing->channel->store, folder, error))
			return false;
	}
	return true;
}

/* `index` decides nothing. It only has the reconciler look at every file. */
static GPtrArray *rebuild(const struct channel *channel, struct ledger **ledger,
			  const GPtrArray *subdirs, const struct reindex_options *options,
			  GError **error)
{
	g_autoptr(Shelf) shelf = shelf_new();
	g_autoptr(GPtrArray) reports = reports_new(subdirs);
	struct errand errand = { options->label, .dry_run = options->dry_run, reports, shelf };
	bool writes = !options->dry_run;

	if (!options->drop_shards && !work_on_shards(subdirs, shards_check, error))
		return NULL;
	for (guint i = 0; i < subdirs->len; i++)
		if (!read_packages(shelf, *ledger, subdirs->pdata[i], error))
			return NULL;
	if ((writes && options->drop_shards && !work_on_shards(subdirs, shards_drop, error)) ||
	    !reconcile(channel, ledger, errand, error) ||
	    (writes &&
	     !work_on_shards(subdirs, options->start_shards ? shards_start : shards_repair, error)))
		return NULL;
	return g_steal_pointer(&reports);
}

/* Naming a subdir, or a folder of downloads, would otherwise index nothing and succeed. */
static bool check_layout(const char *folder, const char *location, GError **error)
{
	g_autoptr(GPtrArray) names = fs_list(folder, error);
	const char *stray = NULL;
	bool has_subdir = false;

	for (guint i = 0; names && i < names->len; i++) {
		has_subdir |= platform_is_known(names->pdata[i]);
		if (package_has_extension(names->pdata[i]))
			stray = names->pdata[i];
	}
	if (stray && has_subdir)
		report_warning("%s/%s is in no subdir, and is not indexed", location, stray);
	if (!stray || has_subdir)
		return names != NULL;
	fail(error, ERR_INVALID, "%s holds packages, but no subdir such as noarch/", location);
	return fail_hint(error, "name the channel's root, or sort loose packages into a channel "
				"with `pkgtool publish`");
}

static bool check_store(const struct channel *channel, GError **error)
{
	struct backend *backend = channel->backend;
	const char *folder = backend->folder;

	if (channel->service)
		return fail(error, ERR_INVALID, "%s writes its own index", backend->location);
	if (folder && !fs_is_dir(folder))
		return fail(error, ERR_INVALID, "%s does not exist", backend->location);
	return (!folder || check_layout(folder, backend->location, error)) &&
	       channel_need_writable(channel, error);
}

GPtrArray *reindex_channel(const struct channel *channel, const struct reindex_options *options,
			   GError **error)
{
	g_autoptr(Lock) lock = NULL;

	if (!check_store(channel, error) ||
	    (!options->dry_run && !store_lock(channel->store, &lock, error)))
		return NULL;
	g_autoptr(Ledger) ledger = NULL;
	g_autoptr(GPtrArray) subdirs =
		inventory_take(channel, options->label, "noarch", &ledger, error);

	return subdirs ? rebuild(channel, &ledger, subdirs, options, error) : NULL;
}
