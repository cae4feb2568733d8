/* The list of a package's files: info/paths.json, and its copy in conda-meta. */
#pragma once

#include "conda/package.h"

/* The files that package_info_paths needs, to be listed among the wanted ones. */
#define PACKAGE_PATHS_FILES "paths.json", "files", "has_prefix", "no_link"

struct package_path {
	char *path;        /* relative to the prefix */
	char *type;        /* "hardlink", "softlink" or "directory" */
	char *sha256;      /* may be NULL, like the next two */
	char *placeholder; /* the prefix that the file holds */
	char *file_mode;   /* how it holds it: "text" or "binary" */
	int64_t size;      /* -1 if it is not known */
	bool no_link;      /* installers must copy it */
	json_t *stored;    /* as read, with the keys that pkgtool does not know; or NULL */
};

/* A list that owns its struct package_path elements. */
GPtrArray *package_paths_new(void);
struct package_path *package_paths_add(GPtrArray *paths, const char *path, const char *type);

/* Adds an entry like `original`, for a file that is installed at another path. */
void package_paths_add_moved(GPtrArray *paths, const struct package_path *original,
			     const char *path);

GPtrArray *package_paths_from_json(const json_t *array);
json_t *package_paths_to_json(const GPtrArray *paths);

/* The text of paths.json. */
char *package_paths_text(const GPtrArray *paths);

/* The same as package_info_paths, from a package's file or folder. */
GPtrArray *package_paths_read(const char *package, GError **error);

/* From paths.json, or from the lists of a package that predates that file. Each path stays inside
 * a prefix. */
GPtrArray *package_info_paths(const struct package_info *info, GError **error);

/* What an entry of has_prefix stands for when it is only a path. Scripts may write it too. */
#define CLASSIC_PLACEHOLDER                                                                        \
	"/opt/anaconda1anaconda2"                                                                  \
	"anaconda3"
