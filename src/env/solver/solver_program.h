/* micromamba, mamba or conda as a program: finding it, and asking it to solve, fetch and link. */
#pragma once

#include "env/solver/environment.h"

typedef struct solver_program {
	char *path;
	bool is_conda;           /* it takes conda's options, not those of mamba 2 */
	char *channel_alias;     /* NULL if it does not say */
	GPtrArray *package_dirs; /* string list: its package caches */
} SolverProgram;

/* $PKGTOOL_SOLVER, else the first of micromamba, mamba and conda. The error says how to get one. */
char *solver_program_path(GError **error);

/* The same, once it has told us its settings. */
struct solver_program *solver_program_find(GError **error);
void solver_program_free(struct solver_program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SolverProgram, solver_program_free)

/*
 * The records that satisfy `specs` from `channels`, both string lists. With `revalidate`, it may
 * not trust its copies of their indexes. conda gives only name, version and build for a package
 * of a folder that it has met before.
 */
json_t *solver_program_solve(const struct solver_program *program, const GPtrArray *specs,
			     const GPtrArray *channels, bool revalidate, GError **error);

/* Where it has extracted that very package, checksum and all, or NULL. */
char *solver_program_extracted(const struct solver_program *program,
			       const struct env_package *package);

/* Links `urls`, a string list of URL#CHECKSUM, into `prefix`. With NULL it only fetches them. */
bool solver_program_link(const struct solver_program *program, const GPtrArray *urls,
			 const char *prefix, bool copy, GError **error);
