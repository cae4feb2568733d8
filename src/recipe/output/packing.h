/* What a recipe says about making files into a package. All zero is the default, and any list may
 * be NULL. Patterns are those of base/glob.h. */
enum noarch_kind {
	NOARCH_NONE,
	NOARCH_GENERIC,
	NOARCH_PYTHON,
};
#pragma once

#include "base/glob.h"

/* A regular-expression edit of the files that match. */
struct file_edit {
	struct globs files;
	const char *regex, *replacement;
};

struct python_packing {
	const GPtrArray *entry_points; /* string list: "command = module:function" */
	struct globs uncompiled;       /* modules that get no bytecode */
	bool version_independent;      /* compiled, but for every Python version */
	const char *site_packages; /* where a Python interpreter's package keeps them, or NULL */
};

enum link_policy {
	LINK_POLICY_DEFAULT,
	LINK_POLICY_IGNORE,
	LINK_POLICY_ERROR,
};

struct link_packing {
	const GPtrArray *rpaths; /* string list */
	bool relocates_nothing;
	struct globs relocated;      /* with no patterns, every binary */
	struct globs may_be_missing; /* libraries */
	struct globs kept_rpaths;    /* entries outside the prefix */
	enum link_policy overlinking, overdepending;
};

/* In which files the prefix is replaced on installation, and how. */
struct prefix_packing {
	bool ignores_all, ignores_binaries;
	struct globs ignored, as_text, as_binary;
};

struct packing {
	enum noarch_kind noarch;
	struct globs files; /* with no patterns, all that are new */
	struct globs always_included, always_copied;
	const GPtrArray *edits; /* of struct file_edit */
	struct python_packing python;
	struct link_packing linking;
	struct prefix_packing prefix;
};

enum contents_section {
	CONTENTS_FILES,
	CONTENTS_BIN,
	CONTENTS_INCLUDE,
	CONTENTS_LIB,
	CONTENTS_SITE_PACKAGES,
	CONTENTS_SECTIONS,
};

/* What a package must and must not hold. */
struct contents_test {
	const GPtrArray *present[CONTENTS_SECTIONS], *absent[CONTENTS_SECTIONS]; /* string lists */
	bool strict; /* it may hold nothing else */
};
