/* What is installed in a conda prefix. */
#pragma once

#include "base/json.h"

/* An array of the records in conda-meta, each with its "files". Empty if there are none. */
json_t *prefix_records(const char *prefix, GError **error);

typedef struct prefix_python {
	char *version;       /* "3.12" */
	char *program;       /* the absolute path of bin/python */
	char *site_packages; /* relative to the prefix */
} PrefixPython;

/* NULL if no package named python is installed. */
struct prefix_python *prefix_python_find(const char *prefix);

/* The same, from the index.json or record of a python package. */
struct prefix_python *prefix_python_from_record(const char *prefix, const json_t *record);
void prefix_python_free(struct prefix_python *python);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrefixPython, prefix_python_free)
