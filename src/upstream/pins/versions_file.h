/* The VERSIONS file as typed sections. Reading and writing it needs no git and no network. */
#pragma once

#include "base/text_file.h"
#include "upstream/pins/ini.h"
#include "upstream/pins/pin_entry.h"
#include "upstream/pins/release_section.h"

#define VERSIONS_FILE_NAME "VERSIONS"
#define VERSIONS_FORMAT 1
#define VERSIONS_MAX_PINS 500
#define PIN_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

/* The values of a pin that pkgtool writes. */
struct pin_lines {
	char *url, *commit, *describe;
};

/* Text that is absent is NULL. Lists are string lists, and never NULL. */
struct pin {
	char *name;
	char *url;   /* as written; use pin_location or pin_public_url */
	char *track; /* a branch or tag pattern */
	/* Lower case. It may be short, or absent, until upstream/pins/pins.h has completed it. */
	char *commit;
	char *describe;
	char *from;         /* the name of the pin whose tree pins this one */
	char *from_file;    /* "PATH[:KEY]" in that tree */
	struct pin *parent; /* the pin that `from` names */
	GPtrArray *requires;
	bool tie;
	bool is_head;         /* it is the HEAD of the checkout that holds the file */
	bool applies_patches; /* those that its parent lists */
	struct location where;
	const struct ini_section *section;

	/* Set by upstream/pins/pins.h. */
	char *version;
	struct pin_entry *entry;   /* in its parent's commit; NULL if that has not been read */
	struct pin_entry *patched; /* in a recipe's changed copy of that, if it differs */
	bool given;                /* the command line chose its commit */
	bool updated;              /* this run has brought it to what it tracks */
	bool was_out_of_reach;     /* and the user has been told */
	struct pin_lines *before;  /* if it was moved for this run only: what is saved instead */
};

/* The entry that counts in this run, or NULL. */
static inline const struct pin_entry *pin_current_entry(const struct pin *pin)
{
	return pin->patched ?: pin->entry;
}

struct history {
	char *name;
	char *url;            /* a relative path has been taken from the file */
	GPtrArray *packages;  /* `name` is always among them */
	GPtrArray *upstreams; /* from `upstream`; may be empty */
	GPtrArray *also;      /* further ones to show if they are pinned; may be empty */
	char *pin;            /* "PATH[:KEY]" */
	struct location where;
};

/* Relative paths have been taken from the file. */
struct nightly_settings {
	char *channel, *label, *series, *ledger;
	int keep;            /* 0 if not set */
	GPtrArray *optional; /* string list of globs; may be NULL */
	struct location optional_at;
	GPtrArray *platforms, *follow; /* string lists; may be NULL */
	struct location platforms_at, follow_at;
	GPtrArray *runners, *test_runners; /* string lists of [PLATFORM=]LABEL; may be NULL */
	struct location runners_at, test_runners_at;
	bool require_tests;
};

typedef struct versions_file {
	struct text_file *text; /* text->path names it in messages */
	char *folder;           /* absolute */
	GPtrArray *pins;        /* struct pin, in the file's order, like the next two */
	GPtrArray *releases;    /* struct release */
	GPtrArray *histories;   /* struct history */
	struct nightly_settings nightly;
	const struct ini_section *env; /* NULL if there is none; see upstream/pins/env_section.h */
	GPtrArray *followed;           /* see upstream/pins/followed_builds.h */
	GPtrArray *recipes;            /* string list: the absolute paths that [project] gives */
	GPtrArray *sections;           /* struct ini_section, for rewriting lines */
} VersionsFile;

/*
 * The path of the file to use: `given` (--versions; may be NULL), else $PKGTOOL_VERSIONS, else the
 * nearest one upward from the folder `start` (NULL for the working directory). NULL if none.
 */
char *versions_file_find(const char *given, const char *start);

/* A file with no sections yet. */
struct versions_file *versions_file_new(const struct text_file *text);

/* Every fault is ERR_INVALID with its place in the file. */
struct versions_file *versions_file_load(const char *path, GError **error);
struct versions_file *versions_file_parse(const struct text_file *text, GError **error);

/* The VERSIONS that was built into the program. */
struct versions_file *versions_file_shipped(GError **error);
void versions_file_free(struct versions_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VersionsFile, versions_file_free)

/* NULL if there is none, or if `file` is NULL. Letter case, and `-` against `_`, do not count. */
struct pin *versions_file_pin(const struct versions_file *file, const char *name);
GPtrArray *versions_file_pin_names(const struct versions_file *file);

/* The pin's address for git: a relative path is made absolute. It may hold a password. */
char *pin_location(const struct versions_file *file, const struct pin *pin);

/* The same without credentials: what recipes, packages and messages get. */
char *pin_public_url(const struct versions_file *file, const struct pin *pin);

/* Where one of the pin's keys has its value, or else where its section begins. */
struct location pin_place(const struct pin *pin, const char *key);

/* The borrowed pins that are `from` this one, directly or not, in the file's order. */
GPtrArray *pin_followers(const struct versions_file *file, const struct pin *pin);

/*
 * The file's bytes with the pins as they are in memory, but for moves that hold for this run only.
 * Only lines that `pin` owns differ.
 */
char *versions_file_render(const struct versions_file *file);

/* Saves that, if it differs. ERR_CONFLICT if someone changed the file since it was loaded. */
bool versions_file_save(const struct versions_file *file, GError **error);

/* Writes it elsewhere, with relative paths that still work from there, with the followed builds,
 * and without passwords. */
bool versions_file_save_copy(const struct versions_file *file, const char *path, GError **error);

/* The pin at `commit`, by preference one with this URL; or NULL. */
const struct pin *pin_at_commit(const struct versions_file *versions, const char *commit,
				const char *url);
