#include "channel/promote.h"

#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "channel/attachments.h"
#include "channel/set_files.h"
#include "channel/signatures.h"

struct source {
	const struct channel *channel;
	const struct ledger_entry *entry;
	const char *scratch;
	bool is_apart; /* it has another ledger, which does not keep the set for us */
};

static bool fetch_file(size_t index, void *data, GError **error)
{
	const struct source *source = data;
	struct set_package *package = source->entry->set->packages->pdata[index];
	g_autofree char *file = channel_fetch(source->channel, source->entry->label, package->path,
					      source->scratch, error);

	if (!file || !source->is_apart || path_within(file, source->scratch)) {
		package->file = g_steal_pointer(&file);
		return package->file != NULL;
	}
	package->file = path_join(source->scratch, package->path);
	return atomic_copy(file, package->file, 0, error);
}

static bool fetch_files(struct source *source, GError **error)
{
	const struct ledger_entry *entry = source->entry;
	struct set *set = entry->set;

	if (!source->is_apart && source->channel->method->relabels)
		return true;
	if (parallel_for(set->packages->len, STORE_PARALLEL_REQUESTS, fetch_file, source, error) &&
	    set_read_files(set, error))
		return true;
	fail_context(error, "set %s is not whole on %s", set->id, entry->label);
	if (entry->is_uploading)
		fail_hint(error, "its upload did not finish: publish it again first");
	return fail_as(error, ERR_FAILED);
}

static bool fetch_set(struct source *source, GError **error)
{
	const struct ledger_entry *entry = source->entry;

	if (!fetch_files(source, error) ||
	    !signatures_read(&(struct delivery){ source->channel, entry->label, entry->set },
			     error))
		return false;
	if (!source->is_apart)
		return true;
	strings_add(entry->set->folders, source->scratch);
	return attachments_download(source->channel, entry, source->scratch, error);
}

enum publish_outcome promote_set(const struct channel *from, const struct ledger_entry *entry,
				 const struct channel *to, const struct publish_options *options,
				 GError **error)
{
	g_autoptr(TempDir) scratch = temp_dir_new(NULL, error);
	struct source source = { from, entry, scratch, from->records != to->records };
	struct publish_options promotion = *options;

	promotion.is_promotion = true;
	promotion.origin = source.is_apart ? NULL : entry;
	if (!scratch || !publish_check_options(to, options, error) || !fetch_set(&source, error))
		return PUBLISH_FAILED;
	return publish_set(to, entry->set, &promotion, error);
}
