/* A build or test script: its text and settings, whichever way the recipe spells them. */
#pragma once

#include "recipe/output/output.h"

typedef struct script {
	char *text;         /* without carriage returns; NULL if there is no script */
	char *file;         /* the absolute path that it was read from, or NULL if it is inline */
	char *interpreter;  /* "bash" or "python" */
	json_t *env;        /* {NAME: value} */
	GPtrArray *secrets; /* string list: names of variables to pass on from our environment */
	char *cwd;          /* may be NULL */
} Script;

/*
 * The output's build script. An inline one is not yet expanded, so its text names no local path.
 * A missing file is ERR_INVALID.
 */
struct script *script_of_output(const struct output *output, GError **error);

/* The script of a test, from its `script` member, expanded with $PREFIX and the like for paths. */
struct script *script_of_test(const struct output *output, const json_t *value, GError **error);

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

/* ERR_INVALID unless each of its secrets is set in our environment. */
bool script_check_secrets(const struct script *script, GError **error);

/* The values of its secrets, as a string list: to mask in logs and to refuse in packages. */
GPtrArray *script_secret_values(const struct script *script);
