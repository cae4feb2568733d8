/* What a package holds. */
#pragma once

#include "conda/provenance.h"

typedef struct package_summary {
	struct package_info *info;
	struct package_record *index;
	GPtrArray *paths; /* of struct package_path */
	uint64_t installed_size;
	int64_t size;                  /* -1 for an extracted folder */
	char *sha256;                  /* NULL unless it is a file on this machine */
	struct provenance *provenance; /* NULL if it has none of ours */
	json_t *files; /* "about", "run_exports", "link" and "provenance": those of them that it has
			*/
} PackageSummary;

/*
 * `location` is a package file, the folder that one was extracted to, a wheel, an installed
 * .dist-info, or an http(s) URL.
 */
struct package_summary *package_summary_read(const char *location, GError **error);
void package_summary_free(struct package_summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackageSummary, package_summary_free)

/* A list with one for each installed wheel that has provenance. None is ERR_NO_ANSWER. */
GPtrArray *package_summaries_of_environment(const char *prefix, GError **error);

/* As `inspect --json` prints it. */
json_t *package_summary_json(const struct package_summary *summary);
