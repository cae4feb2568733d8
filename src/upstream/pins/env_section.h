/* The [env] section of VERSIONS: variables whose values may hold a pin's variant keys. */
#pragma once

#include "base/text_map.h"
#include "upstream/pins/versions_file.h"

/* Checks the names and the ${KEY}s, once all pins are read. */
bool env_section_check(const struct versions_file *file, GError **error);

/*
 * Adds to the variant keys of complete pins those that only [env] has: NAME_describe_tag, _number
 * and _hash. `file` may be NULL.
 */
void env_section_add_keys(const struct versions_file *file, struct text_map *keys);

/*
 * The variables, with each ${KEY} taken from `keys`, and without the credentials of URLs. `file`
 * may be NULL.
 */
struct text_map *env_section_values(const struct versions_file *file, const struct text_map *keys,
				    GError **error);

/* True if the variable's value has a ${KEY}, and so changes when a pin moves. */
bool env_section_follows_pin(const struct versions_file *file, const char *name);

/* The variables that hold the pin's version, or the tag that it is made of, as a string list. */
GPtrArray *env_section_version_names(const struct versions_file *file, const struct pin *pin);

/* Tells of each credential that the values lose. */
void env_section_warn(const struct versions_file *file);
