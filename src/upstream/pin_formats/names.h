/* The names that files give their dependencies, and when two of them mean the same. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Compares the names of dependencies, without regard to case, `-`, `_` or `.`. */
bool pin_names_equal(const char *a, const char *b);

/* The same for a string list. `name` may be NULL. */
bool pin_names_contain(const GPtrArray *names, const char *name);

/* The words of a label or path in lower case, as a string list. */
GPtrArray *pin_words(const char *text);

/* `words` are in lower case. */
bool pin_has_word(const char *text, const char *const *words);

/* The other words of `text`, joined by `-`. */
char *pin_without_words(const char *text, const char *const *words);

/* What a label is about: "legion" for LEGION_GIT_TAG. Empty if it is only such filler. */
char *pin_label_subject(const char *label);

/* The same for a file: "legion" for ci/legion-commit.txt and for deps/legion/VERSION. */
char *pin_path_subject(const char *path);

/* What a subject says beyond its role: "engine" for engine-upstream, and "" for third-party. */
char *pin_specific_name(const char *subject);

/*
 * True if `name`, of a pin with this `url`, means `asked` once the words are left out that tell no
 * dependency from another. One of them is the name of the `project` that has the pin. `url` and
 * `project` may be NULL.
 */
bool pin_name_fits_by_words(const char *name, const char *url, const char *project,
			    const char *asked);
