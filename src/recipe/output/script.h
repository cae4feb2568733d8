/* A build or test script: its text and settings, whichever way the recipe spells them. */
#pragma once

#include "base/json.h"
#include "base/text_file.h"
#include "base/text_map.h"
#include "recipe/output/interpreter.h"

typedef struct script {
	char *text;        /* without carriage returns; NULL if there is no script */
	char *file;        /* the absolute path that it was read from, or NULL if it is inline */
	char *interpreter; /* a name that interpreter_find knows */
	struct text_map *env;
	GPtrArray *secrets; /* string list: names of variables to pass on from our environment */
	char *cwd;          /* may be NULL */

	GPtrArray *passed; /* string list: like `secrets`, but optional and in the key */
	/* For variables that a run does not set. The values may have markers. */
	struct text_map *defaults;
	char *command;       /* the words that run it, in the interpreter's place; or NULL */
	char *runs_as;       /* the name in the work directory that is its $0, or NULL */
	bool is_literal;     /* its text has no expressions, but may have markers */
	bool env_is_literal; /* the values of `env` have no $NAME, but may have markers */
	bool secrets_are_optional;
	bool skips_activation;  /* the environments are only put on PATH */
	bool python_must_exist; /* $PYTHON is set only if host has one */
} Script;

const struct interpreter *script_interpreter(const struct script *script);

struct output;

struct written_text {
	const char *text;
	struct location where;
};

/* What a recipe says of a script, before any file is looked for. */
struct script_spec {
	const struct script *written; /* its interpreter may be NULL, and its file is */
	const char *file;             /* the one that it names, or NULL */
	bool may_name_file;           /* it is a single line, which may be a file's name */
	bool is_absent;               /* it gives neither text nor a file */
	const GPtrArray *lines;       /* of struct written_text: the parts of its text */
	struct location where, file_where, interpreter_where;
};

/* The interpreter that a script's file name implies. NULL for other names, commands and NULL. */
const char *interpreter_of_file(const char *file);

/* The output's build script. An inline one is not yet expanded, so its text names no local path.
 * A missing file is ERR_INVALID.
 */
struct script *script_of_output(const struct output *output, GError **error);

/* The script of a test, expanded with $PREFIX and the like for paths. */
struct script *script_of_test(const struct output *output, const struct script_spec *spec,
			      GError **error);

/* A test's text, with values where its interpreter could not expand $PREFIX. May be NULL. */
char *script_filled_in(const struct script *script, const struct text_map *variables);

/* The text of the build script or of a test's, expanded likewise. NULL if it has a fault. */
char *script_expanded_text(const struct output *output, const struct script_spec *spec);

/* All that a `script` member says, unchecked: the `written` of a struct script_spec. */
struct script *script_parse(const json_t *value);

/* To and from the `script` member of a test in info/tests/tests.yaml. */
json_t *script_to_json(const struct script *script);
struct script *script_from_json(const json_t *value, GError **error);

void script_free(struct script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

/*
 * What a step's cache key needs of its build script: text (expanded, with fixed words for paths),
 * interpreter, env, cwd and the names of secrets.
 */
json_t *script_identity(const struct script *script, const struct output *output, GError **error);

/* Those of its passed variables that are set in our environment. Only digests may be stored. */
struct text_map *script_passed_values(const struct script *script);

/* Its optional secrets that are set. A value is masked unless it is too short for a credential. */
struct text_map *script_secret_outlines(const struct script *script);

/* ERR_INVALID unless each secret that it cannot do without is set in our environment. */
bool script_check_secrets(const struct script *script, GError **error);
