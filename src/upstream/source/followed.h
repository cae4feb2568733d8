/* The `from` pins that a step's sources name, read from the sources as the script gets them. */
#pragma once

#include "upstream/source/source.h"

struct followed {
	const struct pin *pin;
	const struct source *source; /* its parent's, or NULL if that is only followed too */
	const struct pin_entry
		*entry; /* NULL if the parent could not be read: the pin's word goes */
};

static inline const char *followed_commit(const struct followed *followed)
{
	return followed->entry ? followed->entry->commit : followed->pin->commit;
}

/*
 * The `struct followed`s of `sources`, which are those of one work directory in their order, with
 * parents first. Where patches, edits or later sources may have changed a pin file, the sources are
 * put in a scratch folder below `scratch_parent` to read it, once for each list.
 */
GPtrArray *sources_followed(struct source_resolver *resolver, const GPtrArray *sources,
			    const char *scratch_parent, GError **error);

/* The entry as it is in `work_dir` now. `followed` has a source. */
struct pin_entry *followed_read(const struct versions_file *versions,
				const struct followed *followed, const char *work_dir,
				GError **error);

/* The list of struct provenance_source for a package: the sources that have a commit, then the
 * followed pins that are not among them. */
GPtrArray *sources_provenance(const struct versions_file *versions, const GPtrArray *sources,
			      const GPtrArray *followed);
