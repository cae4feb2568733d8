/* sccache or ccache for one step. A server, if any, starts and ends inside that step. */
#pragma once

#include <stdint.h>

#include "base/json.h"

/* The area of the cache that is used unless $SCCACHE_DIR or $CCACHE_DIR names another folder. */
#define COMPILER_CACHE_AREA "compilers"

typedef struct compiler_cache CompilerCache;

/* ERR_INVALID, saying how to get it, unless `program` ("sccache" or "ccache") is on PATH. */
bool compiler_cache_check(const char *program, GError **error);

/*
 * Its working files go into the step's `build_dir`. Compilations hit only if that path is the same
 * as last time, so it must not depend on a commit, version or build number.
 */
struct compiler_cache *compiler_cache_new(const char *program, const char *build_dir,
					  GError **error);
void compiler_cache_free(struct compiler_cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompilerCache, compiler_cache_free)

/*
 * After the step: {"program", "hits", "misses", "languages": {NAME: {"hits", "misses"}}}, or NULL
 * if the step ended before it could count. Only sccache tells languages apart.
 */
json_t *compiler_cache_stats(const struct compiler_cache *cache);

/* "sccache: 3 hits, 1 miss (C/C++: 2 hits, 0 misses; Rust: 1 hit, 1 miss)" */
char *compiler_cache_describe(const json_t *stats);

/* For env/launch.c: shell text that runs `command` with the cache wired up. */
char *compiler_cache_wrap(const struct compiler_cache *cache, const char *activation,
			  const char *command);

/* Where its files are. The strings are borrowed. */
struct compiler_cache_places {
	const char *program, *config_variable, *folder_variable;
};

struct compiler_cache_places compiler_cache_places(const struct compiler_cache *cache);

/*
 * For env/launch.c: adds the caller's settings for the cache to `env`, and its keys to `secrets`.
 * `offline` leaves out those of a cache on a server, so that the local folder serves.
 */
void compiler_cache_pass_settings(const struct compiler_cache *cache, bool offline,
				  struct text_map *env, GPtrArray *secrets);

/* The same for what only sccache's server may see. compiler_cache_wrap's text must then run. */
void compiler_cache_pass_to_server(const struct compiler_cache *cache, struct text_map *env,
				   GPtrArray *secrets);
