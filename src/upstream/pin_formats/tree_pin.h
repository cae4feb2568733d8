/* A dependency as one file of a project's tree pins it. */
#pragma once

#include "base/error.h"
#include "base/text_map.h"
#include "upstream/pin_formats/names.h"

/* Parsers stop once there are more pins than this, which makes the search fail. */
#define MAX_TREE_PINS 10000

/* Stands, within a text, for what the file does not say. It is valid in a URL and in a ref. */
#define PIN_UNKNOWN "__unknown__"

/* How much a mention counts. Only those of the best standing must agree. */
enum pin_standing {
	PIN_OF_BUILD,     /* the project's build reads it */
	PIN_SECONDARY,    /* of a script, an image, a vendored tree or a dependency's dependency */
	PIN_OF_INVENTORY, /* a report, or other file that nothing keeps true to the build */
};

typedef struct tree_pin {
	char *name;         /* as the file calls it */
	char *url;          /* as written, so a submodule's may be relative; NULL if not given */
	char *ref;          /* as written: a hash, a tag or a branch */
	char *commit;       /* `ref` in lower case if it is a full hash, else NULL */
	char *path;         /* of the file or submodule */
	char *key;          /* where in the file, as KEY spells it; NULL if the file is the pin */
	GPtrArray *patches; /* string list: the patches that the file lists */
	struct text_map *patch_texts; /* of those that are written out in it */

	/* For choosing among pins. Here `ref` is NULL if the file fetches it at an unknown one. */
	char *alias;    /* the repository's base name, or the file's name without its role */
	char *resolves; /* the tag or branch that a lock file took the commit from, or NULL */
	enum pin_standing standing;
	bool classic;             /* in a form that a `from` pin has always read, and so prefers */
	bool unlisted;            /* it answers only when it is asked for by name */
	size_t subproject_length; /* of the folder in `path` that has a licence of its own, or 0 */
	bool is_submodule;
	bool of_vendored_copy; /* it is some other project's, which the tree has a copy of */
	bool checks_download;  /* no pin: the variable `key`, wherever it is set, is a checksum */

	/* How the search came by it. */
	bool by_words;     /* the name that was asked for fits only by its words */
	bool nameless;     /* it names no dependency, but is the tree's only pin */
	GPtrArray *unread; /* string list: files that a partial clone lacks, and that may pin it */
} TreePin;

/* A file of a tree, and the `struct tree_pin` array that its pins are added to. */
struct pin_text {
	const char *path;
	const char *text;
	GPtrArray *pins;
};

struct tree_pin *tree_pin_copy(const struct tree_pin *pin);
void tree_pin_free(struct tree_pin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreePin, tree_pin_free)

GPtrArray *tree_pins_new(void);

/* True if `name` is the pin's name or alias, or the whole path of its Go module. */
bool tree_pin_is_named(const struct tree_pin *pin, const char *name);

/* True for a file that holds nothing but the revision. */
bool tree_pin_is_whole_file(const struct tree_pin *pin);

/* True for such a file of the project's own, which can have no other purpose. */
bool tree_pin_is_meant_as_pin(const struct tree_pin *pin);

/* Lowers its standing to this one, unless it is lower already. */
void tree_pin_demote(struct tree_pin *pin, enum pin_standing standing);

/*
 * Returns the new pin, which the array owns. A text that holds PIN_UNKNOWN counts as NULL. One of
 * `name` and `url` should be known.
 */
struct tree_pin *pin_text_add(const struct pin_text *file, const char *name, const char *url,
			      const char *ref, const char *key);

bool pin_text_is_full(const struct pin_text *file);

/* `text`, or NULL if it holds PIN_UNKNOWN. */
const char *pin_known(const char *text);
