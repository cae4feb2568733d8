/* Match specs (CEP 29): `zlib >=1.2`, `python=3.12`, `conda-forge::numpy[build=py*]`. */
#pragma once

#include "conda/record.h"

#define MATCH_SPEC_MAX_BYTES 4096
#define MATCH_SPEC_EXTRA_PATTERN "^[a-z0-9_.+-]{1,64}$"

/* Every member but `name` and `fields` may be NULL. */
typedef struct match_spec {
	char *name;            /* lower case; may hold `*` */
	char *version;         /* a normalised specifier: see conda/version_spec.h */
	char *written_version; /* the same as it was written, but for spaces */
	char *build;
	char *channel;
	char *subdir;
	struct text_map *fields; /* the other keys in brackets, such as sha256 */
	bool bare_version;       /* written as `name 1.2`, which people often mean as `1.2.*` */

	char *when;                /* the condition under which it is needed at all (CEP 43) */
	GPtrArray *extras, *flags; /* string lists (CEP 44 and 45) */
} MatchSpec;

/* Fails with ERR_INVALID. A condition is not read: see conda/condition.h. */
struct match_spec *match_spec_parse(const char *text, GError **error);
void match_spec_free(struct match_spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MatchSpec, match_spec_free)

/* True with `when`, `extras` or `flags`, which only a client that reads repodata v3 understands. */
bool match_spec_needs_v3(const struct match_spec *spec);

/* The same of a text, and of any in a string list. An invalid spec does not. */
bool match_spec_text_needs_v3(const char *text);
bool match_specs_need_v3(const GPtrArray *specs);

/* A new string list for any other client: without conditional specs, extras and flags. */
GPtrArray *match_specs_without_v3(const GPtrArray *specs);

/* Only the package name of a spec, or NULL if the spec is invalid. */
char *match_spec_name(const char *text);

/* `channel::name version build[key="value"]`, as rattler-build writes it. */
char *match_spec_format(const struct match_spec *spec);

/* The same without `when`, `extras` and `flags`. */
char *match_spec_format_plain(const struct match_spec *spec);

/* `name` or `name[key="value"]` (CEP 48). NULL if it has a field that repodata v3 forbids. */
char *match_spec_format_v3(const struct match_spec *spec);

/* Checks these three only. A NULL `version` or `build` matches anything. */
bool match_spec_matches(const struct match_spec *spec, const char *name, const char *version,
			const char *build);

/* True if the record has each flag that the spec asks for. */
bool match_spec_matches_flags(const struct match_spec *spec, const struct package_record *record);

/* Checks every field but `when` and `extras`, which select no package. A record without "channel"
 * is in no named channel. */
bool match_spec_matches_record(const struct match_spec *spec, const struct package_record *record);
