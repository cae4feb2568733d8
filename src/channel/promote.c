#include "channel/promote.h"

#include "base/fs.h"
#include "base/parallel.h"
#include "channel/backend/store.h"
#include "channel/set_files.h"

struct fetch {
	const struct channel *channel;
	const struct ledger_entry *entry;
	const char *scratch;
};

static bool fetch_file(size_t index, void *data, GError **error)
{
	const struct fetch *fetch = data;
	struct set_package *package = fetch->entry->set->packages->pdata[index];

	package->file = channel_fetch(fetch->channel, fetch->entry->label, package->path,
				      fetch->scratch, error);
	return package->file != NULL;
}

static bool fetch_files(struct fetch *fetch, GError **error)
{
	struct set *set = fetch->entry->set;

	/* A service with labels needs only the names. */
	if (fetch->channel->backend->ops->set_label)
		return true;
	if (parallel_for(set->packages->len, STORE_PARALLEL_REQUESTS, fetch_file, fetch, error) &&
	    set_read_files(set, error))
		return true;
	fail_context(error, "set %s is not whole on %s", set->id, fetch->entry->label);
	return fail_as(error, ERR_FAILED);
}

enum publish_outcome promote_set(const struct channel *from, const struct ledger_entry *entry,
				 const struct channel *to, const struct publish_options *options,
				 GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	struct publish_options promotion = *options;

	promotion.origin = entry;
	if (!scratch || !publish_check_options(to, options, error) ||
	    !fetch_files(&(struct fetch){ from, entry, scratch }, error))
		return PUBLISH_FAILED;
	return publish_set(to, entry->set, &promotion, error);
}
