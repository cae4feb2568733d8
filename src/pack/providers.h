/* Which package puts what into a prefix, for the link checks. */
#pragma once

#include "pack/checks.h"

struct provider {
	char *name;
	bool is_dependency; /* directly or not, or it is the package that is checked */
	bool has_libraries; /* shared ones, in lib/ */
};

typedef struct providers Providers;

/* Knows the payload, and the packages that it depends on that are in the host or `others`. */
struct providers *providers_new(const struct link_check *check, GError **error);

/* Adds the packages that it does not depend on, to tell who has what no dependency has. */
bool providers_add_strangers(struct providers *providers, GError **error);
void providers_free(struct providers *providers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Providers, providers_free)

/* Where one of the payload's members is installed, in the form that providers_find takes. */
char *providers_member_path(const struct providers *providers, const struct member *member);

/* Follows the payload's links, with the results of link_path_resolve. */
char *providers_resolve(const struct providers *providers, const char *path);

/* The package that has a file, link or folder there, a dependency if any has. May be NULL. */
const struct provider *providers_find(const struct providers *providers, const char *path);

/* NULL if the package is not known. */
const struct provider *providers_get(const struct providers *providers, const char *name);

/* The path of some file of that name that the package or a dependency has, or NULL. */
const char *providers_find_name(const struct providers *providers, const char *name);

/* The dependencies whose files are not known, as a string list. */
const GPtrArray *providers_unknown(const struct providers *providers);
