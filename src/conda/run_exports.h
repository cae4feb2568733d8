/* What a package asks of those that are built with it: info/run_exports.json. */
enum export_kind {
	EXPORT_WEAK,
	EXPORT_STRONG,
	EXPORT_NOARCH,
	EXPORT_WEAK_CONSTRAINS,
	EXPORT_STRONG_CONSTRAINS,
	EXPORT_KINDS,
};
#pragma once

#include "base/fs.h"
#include "base/json.h"

typedef struct run_exports {
	GPtrArray *specs[EXPORT_KINDS]; /* string lists */
} RunExports;

struct run_exports *run_exports_new(void);
void run_exports_free(struct run_exports *exports);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunExports, run_exports_free)

/* A bare list, as old packages have it, holds weak exports. */
struct run_exports *run_exports_from_json(const json_t *json);

/* Only the kinds that have specs. */
json_t *run_exports_to_json(const struct run_exports *exports);

/* `path` is a package file, or the folder that one was extracted to. */
struct run_exports *run_exports_read(const char *path, GError **error);

/* One export, as a package that is being built gets it from its build or host environment. */
struct received_export {
	enum export_kind kind;
	bool from_host;
	char *spec;
	char *exporter;
};
