/*
 * A wheel in the shape of a package's info/, so that one reader serves both: index.json,
 * about.json, paths.json and PROVENANCE_FILE. `depends` has the requirements without a marker, as
 * match specs.
 */
#pragma once

#include "conda/wheel.h"

/* In index.json: every requirement, as the wheel spells it. */
#define WHEEL_REQUIRES_DIST "requires_dist"

/* "Demo_Tool[gpu] (>=1, <2) ; MARKER" is "demo-tool >=1,<2". One with a URL keeps only its name. */
char *wheel_requirement_spec(const char *requirement);

/* True for the path or URL of a wheel, and for an installed .dist-info folder. */
bool location_is_wheel(const char *location);

/* `wanted` is as for package_info_read, and only decides whether RECORD is read for paths.json. */
struct package_info *wheel_as_package(struct byte_source *source, const char *const *wanted,
				      GError **error);
struct package_info *installed_wheel_as_package(const char *dist_info, const char *const *wanted,
						GError **error);

/*
 * Either kind, at a path or an http(s) URL, as a file or a folder. `size`, which may be NULL, gets
 * a file's size. A NULL `source` gives NULL.
 */
struct package_info *package_or_wheel_read(const char *location, const char *const *wanted,
					   uint64_t *size, GError **error);
struct package_info *package_or_wheel_read_source(struct byte_source *source,
						  const char *const *wanted, uint64_t *size,
						  GError **error);
