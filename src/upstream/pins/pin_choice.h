/* Which of the mentions of a dependency is its pin. The arrays here only borrow their pins. */
#pragma once

#include "upstream/pins/pin_scan.h"

struct pin_question {
	struct pin_reader *reader;
	const struct pin_tree *tree;
	const char *name;
	/* A `from` pin must go on meaning what it did when fewer formats were read. */
	bool prefers_classic;
};

typedef bool (*pin_test)(const struct tree_pin *pin, const char *text);

bool pin_is_any(const struct tree_pin *pin, const char *unused);

/* Not an inventory's. */
bool pin_is_classic(const struct tree_pin *pin, const char *unused);

/* Those that pass the test and have a revision. */
GPtrArray *pins_passing(const GPtrArray *pins, pin_test test, const char *text);

/* Those of the best standing. */
GPtrArray *pins_of_best_standing(const GPtrArray *pins);

/*
 * Those that decide about `name` in a tree of `repo`, which may be none. An inventory's never do,
 * nor those that a project has of itself.
 */
GPtrArray *pins_deciding(const GPtrArray *pins, struct repo *repo, const char *name);

/* A copy of the most telling one. ERR_NO_ANSWER unless all agree. There must be some. */
struct tree_pin *pins_take_agreed(const struct pin_question *question, const GPtrArray *pins,
				  GError **error);

/* The one repository that other mentions give for the dependency of `pin`, or NULL. */
const char *pins_url_for(const GPtrArray *pins, const struct tree_pin *pin);

/* True if it names the project itself at a revision of its own, as an image's recipe may. */
bool pin_is_of_project(const struct tree_pin *pin, struct repo *repo);

/* ERR_NOT_FOUND, with the `others` that were found at `place`. Returns false. */
bool pin_fail_unpinned(const struct pin_question *question, const GPtrArray *others,
		       const char *place, GError **error);
