/* A set: the packages of one build, which are published, promoted and pruned together. */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "conda/record.h"

#define SET_FORMAT 2        /* the newest; see set_format */
#define SET_FILE "set.json" /* in the output directory */

/* The "reason" of a step that was skipped on purpose. */
#define SET_LEFT_OUT_REASON "it was left out by --only or --without"

enum test_outcome {
	TESTS_UNKNOWN, /* nothing was recorded, as for another builder's package */
	TESTS_NONE,    /* it has no tests */
	TESTS_NOT_RUN,
	TESTS_PASSED,
	TESTS_FLAKY, /* passed, but only when tried again */
	TESTS_FAILED,
};

/* A set owns its packages, and both own every member. */
struct set_package {
	struct package_record *record; /* at least its name, version, build, SHA-256 and size */
	char *path;                    /* "SUBDIR/FILE" */
	bool is_tie, is_wheel;         /* set_add tells both from the record and the path */
	char *output;                  /* for a wheel, the output that made it; else NULL */
	GPtrArray *made_with; /* string list: for a wheel, the paths of its steps' packages */
	bool is_optional;     /* its output may fail */
	enum test_outcome tests;
	int64_t tested_at;   /* Unix microseconds; 0 if they did not run, or a pass was cached */
	GPtrArray *sources;  /* of struct provenance_source; NULL if it has no provenance */
	GPtrArray *indirect; /* likewise, as in struct provenance; NULL if it has none */
	GPtrArray *declared; /* likewise, but from its publisher */

	/* Not stored. These are set once its file or a channel's index has been read. */
	char *file;
	struct package_record *listed;      /* its whole entry in an index */
	struct package_record *run_exports; /* its entry in run_exports.json */
	GBytes *signature; /* the one that it had where it is promoted from, if any */
	bool is_visible;   /* clients of the channel that it is going to can have it already */
	bool awaits_tests; /* its build left them to a later job, which may have died unheard */
	bool is_adopted;   /* a tie whose place the channel's own, different copy has taken */
};

/* One part of a build that was split over several machines. */
struct set_partition {
	int index, count; /* from 0; a count of 0 means that the build was not split */
	char *plan;       /* a digest that is the same in every partition of one plan */
};

/* Any pointer but the lists may be NULL. */
typedef struct set {
	char *id; /* see set_seal */
	bool complete;
	GPtrArray *missing; /* string list: the outputs that failed or were left out */
	/* String lists, sorted: each of those as NAME@SUBDIR, where that is known, and the ids of
	 * the steps that did not finish though they are not optional. */
	GPtrArray *missing_on, *failed_steps;
	char *series;
	GPtrArray *platforms; /* string list, sorted */
	GPtrArray *awaited;   /* likewise: the night's other platforms, which `publish` must join */
	char *night;          /* with those: a digest that the builds of all its platforms share */
	bool requires_tests;
	bool defers_tests;      /* they are a later job's, so its own packages must have results */
	char *input_digest;     /* of the commits, recipe files and variants */
	struct text_map *reads; /* what its scripts read of the project; never NULL */
	struct text_map *package_inputs; /* each package's share of the digest, by path; likewise */
	/* String list, sorted: each output and variant that it holds, in words that stay the same
	 * from night to night. Empty if that is not known. */
	GPtrArray *variants;
	bool is_narrowed;    /* --variant left out variants that the project has */
	GPtrArray *left_out; /* those, like `variants`; empty if they are not known */
	/* String list, sorted: each KEY=VALUE that its packages took from --variant, for keys that
	 * no variant file has. */
	GPtrArray *given;
	json_t *repository;  /* the recipes' own: {"url", "commit", "dirty"} */
	json_t *ci;          /* the CI run: {"engine", "id", "url"} */
	json_t *steps;       /* an array, as `build --json` prints it */
	GPtrArray *packages; /* of struct set_package */
	struct set_partition partition;

	/* Not stored. */
	GPtrArray *folders; /* the output directories whose logs/ and metrics/ go with the set */
	GPtrArray
		*published_beside; /* the titles of the products of the same command's other sets */
	bool is_rehearsed;         /* a dry run has given the warnings about it */
} Set;

/* An empty, complete set. */
struct set *set_new(void);
void set_free(struct set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Set, set_free)

/*
 * Adds a package from its index record with its SHA-256 and size, unless the set has that
 * path already, as happens with ties. Takes a reference to `sources`, which may be NULL.
 */
struct set_package *set_add(struct set *set, const char *path, const struct package_record *record,
			    GPtrArray *sources);

/* The same from a package of another set. Only what is stored is copied, its tests aside. */
struct set_package *set_add_copy(struct set *set, const struct set_package *package);

/* Takes a reference to `sources`, which may be NULL. */
void set_package_declare(struct set_package *package, GPtrArray *sources);

/* Takes a reference to `indirect`, which may be NULL, in place of what it had. */
void set_package_take_indirect(struct set_package *package, GPtrArray *indirect);

struct set_package *set_find(const struct set *set, const char *path);

/* True if it has a conda package of this name. */
bool set_has_name(const struct set *set, const char *name);

/* The first output directory of a set that has one. */
static inline const char *set_folder(const struct set *set)
{
	return set->folders->pdata[0];
}

bool set_has_platform(const struct set *set, const char *platform);
bool set_has_any_platform(const struct set *set, const char *const *platforms);

/* "linux-64,linux-aarch64", or "-". */
char *set_platforms_text(const struct set *set);

/* Makes the set incomplete, for want of a package of this output and subdir. */
void set_note_missing(struct set *set, const char *name, const char *subdir);

/* True if the output failed or was left out for this platform, and not only for others. */
bool set_is_missing_on(const struct set *set, const char *name, const char *platform);

/* "profiler on linux-aarch64, docs", or "an output" if it names none. */
char *set_missing_text(const struct set *set);

/* True for a package of this platform, and for one that is for no particular platform. */
bool set_package_is_for(const struct set_package *package, const char *platform);

/* "passed", "not run", ...; NULL for TESTS_UNKNOWN. */
const char *test_outcome_name(enum test_outcome outcome);

/* Writes the result of a package's tests into the object that stores the package. */
void set_package_store_tests(const struct set_package *package, json_t *json);

/* Adds those subdirs of the set's conda packages that a string list lacks. */
void set_add_subdirs(const struct set *set, GPtrArray *subdirs);

/* The two parts of a package's path. */
char *set_package_subdir(const struct set_package *package);
const char *set_package_file_name(const struct set_package *package);

/* True if an index record speaks of the package's bytes. Any copy of a tie is as good as ours. */
bool set_package_matches(const struct set_package *package, const struct package_record *record);

/* Works out the id, which follows from the packages' hashes alone. */
void set_seal(struct set *set);

/* The version of the first conda package that is not a tie, else of the first wheel, or "". */
const char *set_version(const struct set *set);

bool set_has_wheels(const struct set *set);

/* Leaves the conda packages, and gives the set the id that goes with those. */
void set_drop_wheels(struct set *set);

/* Borrowed: one of the keys that only a wheel's record has (conda/wheel.h), or NULL. */
const char *set_wheel_field(const struct set_package *wheel, const char *key);

/* "NAME", or "the wheel NAME": a wheel and a conda package of one name are two products. */
char *set_package_title(const struct set_package *package);
bool set_packages_are_one_product(const struct set_package *a, const struct set_package *b);

/* As version_compare, in the order that holds for this kind of package. */
int set_package_compare_versions(const struct set_package *package, const char *a, const char *b);

/* The first package of each product, ties aside, borrowed. */
GPtrArray *set_products(const struct set *set);

/* The names of its conda packages other than ties, once each, as a string list. */
GPtrArray *set_names(const struct set *set);

/* For a set's `variants` and `left_out`. */
bool variants_have_output(const GPtrArray *variants, const char *name);

/* How many values a set's `given` has for the key of `assignment`, KEY=VALUE. */
guint given_count_like(const GPtrArray *given, const char *assignment);

/* The sources of all packages, one for each name and commit, and then the declared ones. */
GPtrArray *set_sources(const struct set *set);

/* Those as "legate@426b1b048012 legion@...", or "". */
char *set_commits_text(const struct set *set);

/*
 * The highest number in its wheels' build tags, or -1 if it has no wheels. A tag that is too large
 * to count on from, such as a time, is passed over.
 */
int64_t set_wheel_number(const struct set *set);

uint64_t set_size(const struct set *set);

/* The oldest format whose readers would not misread the set. */
int set_format(const struct set *set);
json_t *set_to_json(const struct set *set);

/* The keys under which a stored set lists its packages, and the one that has this package. */
#define SET_PACKAGE_LISTS STRV("packages", "wheels")
const char *set_package_list(const struct set_package *package);

/* The JSON is untrusted. `name` is for errors. */
struct set *set_from_json(const json_t *json, const char *name, GError **error);

/* FOLDER/set.json. The set must be sealed. */
bool set_write(const struct set *set, const char *folder, GError **error);
struct set *set_read(const char *folder, GError **error);

/* Makes the set speak of these bytes, as it must for another copy of a tie. */
void set_package_take_bytes(struct set_package *package, const char *sha256, uint64_t size);

/* The page of the CI run that built the set, or NULL. */
const char *set_ci_url(const struct set *set);

/* Appends the steps of a partition. The first one also gives the repository and the CI run. */
void set_join_steps(struct set *set, const struct set *part);

/* False if one of these reads has another value in the set. */
bool set_agrees_with_reads(const struct set *set, const struct text_map *reads);

/* Adds these reads. False if it did not agree with them, as the set then has no single input. */
bool set_join_reads(struct set *set, const struct text_map *reads);
