/* What the examinations of conda packages and of wheels share. */
#pragma once

#include "channel/inventory.h"
#include "channel/sign/key.h"
#include "channel/verify.h"

/* The examination of one subdir. */
struct audit {
	const struct ledger *ledger;
	const struct sign_key *key;
	const char *scratch;
	struct verdict *verdict;
	GMutex mutex; /* guards the verdict */
	const struct holdings *everywhere;
	GHashTable *halves; /* from an unsettled entry to its enum half */

	const struct listing *listing;
	const struct holdings *holdings; /* of the sets that share its index */
	const char *folder;
	const struct repodata *repodata; /* for a subdir of conda packages */
	GPtrArray *pages;                /* for the folder of wheels: of struct simple_page */
	const GPtrArray *listed;
};

/* Adds a line about a file of the subdir to the verdict's problems or notes. */
void audit_remark(struct audit *audit, GPtrArray *list, const char *file, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

#define audit_problem(audit, ...) audit_remark(audit, (audit)->verdict->problems, __VA_ARGS__)

/* What the channel holds is a finding; that we cannot reach it, or must stop, is an error. */
bool audit_take_as_problem(struct audit *audit, const char *file, GError **cause, GError **error);

/* Remarks on a file that lies in the subdir and is not listed, unless that is as it should be. */
void audit_unlisted(struct audit *audit, const char *file);

/* `local` is a copy of the listed `file`. */
typedef bool (*content_check)(struct audit *audit, const char *file, const char *local,
			      const struct file_digests *digests, GError **error);

/* Fetches a listed file, and checks its content and, with a key, its signature. */
bool audit_file(struct audit *audit, const char *file, content_check check, GError **error);
