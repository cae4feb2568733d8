/*
 * What a recipe says about one output, for one variant, whatever syntax it was written in.
 * A front end fills it; after that it is immutable, and safe to read from several threads.
 */
#pragma once

#include "recipe/output/packing.h"
#include "recipe/output/requirement.h"
#include "recipe/output/script.h"

enum test_kind {
	TEST_SCRIPT,
	TEST_IMPORTS,  /* of Python, Perl, R or Ruby */
	TEST_PROGRAMS, /* files such as run_test.py, which the package keeps in info/test */
	TEST_CONTENTS,
	TEST_DOWNSTREAM, /* the package whose tests it runs is its one run need */
};

/* The text of `file` and then `text`, which may have markers. Either may be NULL. */
struct test_program {
	const char *name, *file, *text;
	struct location file_where;
};

struct recipe_test {
	enum test_kind kind;
	struct location where;
	const json_t *stored; /* its entry in info/tests/tests.yaml, before pins are settled */

	struct script_spec script; /* for TEST_PROGRAMS it has only their variables */
	const GPtrArray *programs; /* of struct test_program */
	const GPtrArray *build_needs, *run_needs; /* of struct requirement */
	struct globs source_files, recipe_files;  /* `include` is NULL if it names none */
	struct contents_test contents;
};

/* True if selectors have left it nothing to run. */
bool recipe_test_is_empty(const struct recipe_test *test);

/* Any member may be NULL. */
struct about {
	const char *homepage, *repository, *documentation;
	const char *license, *license_family;
	const char *summary, *description;
	struct globs license_files;
	bool prefers_source_licenses; /* over those of the same name in the recipe's folder */
	const char *icon;             /* a file in the recipe's folder */
	json_t *others;               /* further members of about.json */
};

/*
 * Expands the expressions in an inline script, or in a line of it. `late` holds the variables that
 * only a build knows, such as PREFIX. Without it this is a trial, in which any name in capitals
 * counts as defined.
 */
typedef char *(*script_expander)(const struct output *output, struct written_text script,
				 const struct text_map *late, GError **error);

/* Reference-counted: the outputs that differ only in their siblings share one. */
typedef struct recipe {
	struct location where, version_where;
	const char *refusal; /* the error for a recipe that renders, but cannot be built; or NULL */
	GPtrArray *sources;  /* of struct source_spec */

	const GPtrArray *requirements[REQUIREMENT_LISTS]; /* of struct requirement; never NULL */
	const GPtrArray *ignored_exports;   /* string list of the names that exports ask for */
	const GPtrArray *ignored_exporters; /* string list of the packages that have them */
	struct requirement_rules rules;
	bool merges_environments; /* build and host are one prefix */

	struct script_spec script;
	script_expander expand;
	/* They are in PREFIX like those of a host package, and are not packaged. */
	bool leaves_staged_files;

	struct packing packing;
	json_t *packing_identity; /* an object that changes whenever `packing` does */
	const GPtrArray *flags;   /* string list (CEP 45), or NULL */
	json_t *index_members;    /* further ones for index.json, or NULL */
	bool is_not_stored;       /* packages carry no copy of it */
	bool is_template;         /* its file is no YAML, so the copy has a name that says so */
	int64_t down_prioritize;  /* how many features the package tracks */

	const GPtrArray *tests; /* of struct recipe_test */
	struct about about;
	json_t *extra;              /* free-form; may be NULL */
	struct json_places *places; /* of the values in `extra`; may be NULL */

	GArray *owned; /* see recipe_own */
} Recipe;

struct recipe *recipe_new(void);
struct recipe *recipe_ref(const struct recipe *recipe);
void recipe_unref(struct recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_unref)

/* Has `value` released with the recipe, and returns it. NULL is left alone. */
void *recipe_own(struct recipe *recipe, void *value, GDestroyNotify release);

/* An empty list that is released with the recipe, and that frees its elements with g_free. */
GPtrArray *recipe_new_list(struct recipe *recipe);
