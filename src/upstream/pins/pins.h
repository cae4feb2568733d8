/* Making a VERSIONS file's pins ready for use, and moving them. All of it happens in memory. */
#pragma once

#include "base/text_map.h"
#include "upstream/pins/versions_file.h"

enum pins_purpose {
	/* Takes the file's word, so it needs no network if `pkgtool pin` wrote the lines. */
	PINS_TO_RENDER,
	/* Also checks `requires`, and that `from` pins match their parents. */
	PINS_TO_BUILD,
	/* For pins set to another build's commits: an unmet `requires` is only a warning. */
	PINS_TO_MATCH,
};

/*
 * Gives every pin a full commit, a description and a version. Moves only those that follow the
 * checkout's HEAD. A `from` pin whose repository is unreachable gets its commit alone, and a
 * warning.
 */
bool pins_complete(struct versions_file *file, enum pins_purpose purpose, GError **error);

/* After pins_complete: {"NAME_url": text, "NAME_commit": text, "NAME_version": text, ...}. */
struct text_map *pins_variant_values(const struct versions_file *file);

/* "NAME_commit" for the suffix "_commit". */
char *pin_variant_key(const struct pin *pin, const char *suffix);

/*
 * The URL for a record that must not tell where the project is checked out. A pin of a checkout has
 * that checkout's origin. NULL for any other relative path.
 */
char *pin_portable_url(const struct versions_file *file, const struct pin *pin);

struct pin_choice {
	const char *rev;
	const char *url;     /* may be NULL; absolute */
	const char *version; /* may be NULL, or replaces the one from the tags */
};

/*
 * Sets a pin to any revision, for this run only: no such move is ever saved. The pins that are
 * `from` it lose their commits, unless they were set too, and pins_complete then gives them what
 * their parents pin.
 */
bool pins_set(struct versions_file *file, struct pin *pin, const struct pin_choice *choice,
	      GError **error);

/* The same for a `from` pin, and the entry that a changed copy of its parent's tree has for it. */
void pins_take_patched(struct versions_file *file, struct pin *pin, const struct pin_entry *entry);

struct pin_move {
	const struct pin *pin; /* holds the new state */
	char *old_commit;      /* NULL if it had none */
	char *old_version;     /* NULL if unknown */
	GPtrArray *gained;     /* struct commit_info, newest first; NULL if unknown */
	int lost;              /* commits that only the old one had */
};

bool pin_has_moved(const struct pin_move *change);

/*
 * Moves the named pins (all, for an empty or NULL `names`) to what they track, or the one named
 * pin to `to`, and then the pins that are `from` them. Enforces `requires`. Without `to`, refuses
 * a force-pushed branch and a moved tag. Returns a `struct pin_move` for each pin that it looked
 * at, which is then complete. After a failure the file must not be saved.
 */
GPtrArray *pins_update(struct versions_file *file, const char *const *names, const char *to,
		       GError **error);
