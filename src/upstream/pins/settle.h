/* The steps that completing and moving a pin share. Errors point at the pin's lines. */
#pragma once

#include "conda/tag_version.h"
#include "upstream/git/repo.h"
#include "upstream/pins/versions_file.h"

struct pin_work {
	struct versions_file *file;
	RepoPool *repos;
};

/* The borrowed pins, each after the one that it is `from`. */
GPtrArray *pins_parents_first(const struct versions_file *file);

/* Gives an error that is already set the pin's name and the place of `key`. Returns false. */
bool fail_pin(GError **error, const struct pin *pin, const char *key);

/* Says that the pin has no commit, and how to give it one. Returns false. */
bool fail_unpinned(GError **error, const struct pin *pin);

/* The pin's mirror, borrowed. */
struct repo *pin_repo(struct pin_work *work, const struct pin *pin, GError **error);

/* The same, once it has the pin's commit, which is then full. */
struct repo *pin_fetch_commit(struct pin_work *work, struct pin *pin, GError **error);

bool pin_is_in_reach(const struct pin *pin, bool avoid_network);

/* Takes `commit`. What was known of another commit is forgotten. */
void pin_set_commit(struct pin *pin, char *commit);

/* Its `describe`, or NULL if that is missing or names another commit. */
struct description *pin_description(const struct pin *pin);

/* Works out `describe` from upstream's tags of today. `asked_for` (may be NULL) is the revision
 * that led to the commit: if it is a tag, it wins over the commit's others. */
bool pin_describe(struct pin_work *work, struct pin *pin, const char *asked_for, GError **error);

/* Gives a pin with a commit its full hash, description and version, asking git only if need be. */
bool pin_fill_in(struct pin_work *work, struct pin *pin, bool avoid_network, GError **error);

bool pin_check_requires(struct pin_work *work, struct pin *pin, GError **error);
