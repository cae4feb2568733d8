/* What we ask of micromamba, mamba or conda: to solve, and to fetch what we cannot. */
#pragma once

#include "conda/client.h"
#include "env/solver/environment.h"

struct solve_request {
	const GPtrArray *specs, *channels; /* string lists */
	const char *const *overrides;      /* see struct package_sources */
	bool any_channel;                  /* see struct solver_options */
	bool revalidate;                   /* trust no cached index */
	const char *platform;
	bool is_foreign; /* that is not this machine's */
};

/*
 * The records that satisfy the request. conda gives only name, version and build for a package of a
 * folder that it has met before.
 */
GPtrArray *solver_program_solve(const struct solver_program *program,
				const struct solve_request *request, GError **error);

/* Has it bring the package at `url`, which may hold credentials, into its cache. */
bool solver_program_download(const struct solver_program *program,
			     const struct package_record *record, const char *url, GError **error);
