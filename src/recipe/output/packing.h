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

/* A file of the recipe's folder that is packaged as a program, such as a link script. */
struct added_script {
	const char *path, *source;
};

/* Which files of the prefix are the package's, beyond what its patterns say. */
struct choice_packing {
	bool takes_host_files; /* if `files` matches them */
	struct globs dropped;  /* if there are any, they replace the usual by-products */
};

/* What is done to the files that are chosen. */
struct tidy_packing {
	bool executable_bin;  /* every file below bin/ is made executable */
	bool prefix_shebangs; /* there, a `#!` line that names a `python` gets the prefix's */
	bool direct_links; /* a link leads straight to its last target, and has that one's size */
};

/* How the package's file is written. */
struct archive_packing {
	bool group_writable;   /* modes are 664 and 775 */
	bool sorts_as_text;    /* in paths.json, a-b comes before a/b */
	bool describes_noarch; /* a noarch package that is not Python's has a link.json too */
};

struct python_packing {
	const GPtrArray *entry_points; /* string list: "command = module:function" */
	struct globs uncompiled;       /* modules that get no bytecode */
	const char *installer;         /* the text of each dist-info's INSTALLER, or NULL */
	bool plain_launchers;          /* see entry_point_script */
	bool drops_all_bytecode;       /* from a noarch package, even where there is no source */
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
	bool relocates_noarch;
	bool rpaths_last;   /* they follow a file's own entries, of which all with $ORIGIN stay */
	char rpath_padding; /* fills the room that a shorter RPATH leaves */
	struct globs unchecked;      /* files whose libraries are not looked for */
	struct globs relocated;      /* with no patterns, every binary */
	struct globs may_be_missing; /* libraries */
	struct globs kept_rpaths;    /* entries outside the prefix */
	enum link_policy overlinking, overdepending;
};

/* In which files the prefix is replaced on installation, and how. */
struct prefix_packing {
	bool ignores_all, ignores_binaries, ignores_texts;
	bool finds_classic_placeholder; /* a text file may have it in place of the prefix */
	struct globs ignored, as_text, as_binary;
};

struct packing {
	enum noarch_kind noarch;
	struct globs files; /* with no patterns, all that are new */
	struct globs always_included, always_copied;
	const GPtrArray *edits;         /* of struct file_edit */
	const GPtrArray *added_scripts; /* of struct added_script */
	struct choice_packing choice;
	struct tidy_packing tidy;
	struct archive_packing archive;
	struct python_packing python;
	struct link_packing linking;
	struct prefix_packing prefix;
	bool has_flat_keys; /* the recipe has these settings straight below `build` */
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
