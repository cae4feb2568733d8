/* A set as it is stored: in set.json, and in each entry of a ledger. */
#include "channel/set.h"

#include "base/fs.h"
#include "base/str.h"
#include "conda/package.h"
#include "conda/provenance.h"
#include "conda/wheel.h"

#define SET_MAX_PACKAGES 10000

static const char *const outcome_names[] = {
	[TESTS_NONE] = "none",   [TESTS_NOT_RUN] = "not run", [TESTS_PASSED] = "passed",
	[TESTS_FLAKY] = "flaky", [TESTS_FAILED] = "failed",
};

const char *test_outcome_name(enum test_outcome outcome)
{
	return outcome_names[outcome];
}

void set_package_store_tests(const struct set_package *package, json_t *json)
{
	json_set_text(json, "tests", outcome_names[package->tests]);
	json_object_del(json, "tested_at_us");
	if (package->tested_at)
		json_object_set_new(json, "tested_at_us", json_integer(package->tested_at));
}

static void read_tests(struct set_package *package, const json_t *json)
{
	for (size_t i = 0; i < G_N_ELEMENTS(outcome_names); i++)
		if (str_equal(outcome_names[i], json_get_text(json, "tests")))
			package->tests = (enum test_outcome)i;
	package->tested_at = CLAMP(json_get_int(json, "tested_at_us"), 0, G_MAXINT64 / 2);
	package->is_optional = json_get_bool(json, "optional");
}

static json_t *package_to_json(const struct set_package *package)
{
	const struct package_record *record = package->record;
	json_t *json = json_pack(
		"{s:o, s:o, s:o, s:I, s:o, s:o, s:I, s:O*, s:o*, s:o*}", "name",
		json_text(record->name), "version", json_text(record->version), "build",
		json_text(record->build), "build_number", (json_int_t)record->build_number, "path",
		json_text(package->path), "sha256", json_text(record->sha256), "size",
		(json_int_t)record->size, "tie", package->is_tie ? json_true() : NULL, "sources",
		package->sources ? provenance_sources_to_json(package->sources) : NULL, "declared",
		package->declared ? provenance_sources_to_json(package->declared) : NULL);

	if (package->indirect)
		json_object_set_new(json, "indirect",
				    provenance_sources_to_json(package->indirect));
	set_package_store_tests(package, json);
	if (package->is_optional)
		json_object_set_new(json, "optional", json_true());
	return json;
}

/* With these the ledger alone says what the simple index is to hold. */
static void add_wheel_fields(json_t *json, const struct set_package *wheel)
{
	json_set_text(json, "output", wheel->output);
	if (wheel->made_with->len)
		json_object_set_new(json, "made_with", json_from_strings(wheel->made_with));
	for (const char *const *key = STRV(WHEEL_REQUIRES_PYTHON, WHEEL_METADATA_SHA256); *key;
	     key++)
		json_set_text(json, *key, set_wheel_field(wheel, *key));
}

static void read_wheel_fields(struct set_package *wheel, const json_t *json)
{
	str_replace(&wheel->output, g_strdup(json_get_text(json, "output")));
	g_ptr_array_extend_and_steal(wheel->made_with,
				     json_to_strings(json_object_get(json, "made_with")));
	strings_sort_unique(wheel->made_with);
}

/* Wheels have a list of their own, so that a reader of "packages" finds only conda's. */
static void add_packages(json_t *json, const struct set *set)
{
	json_object_set_new(json, "packages", json_array());
	if (set_has_wheels(set))
		json_object_set_new(json, "wheels", json_array());
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		json_t *stored = package_to_json(package);

		if (package->is_wheel)
			add_wheel_fields(stored, package);
		json_array_append_new(json_object_get(json, set_package_list(package)), stored);
	}
}

const char *set_package_list(const struct set_package *package)
{
	return package->is_wheel ? "wheels" : "packages";
}

/* Format 1 takes a set for one platform's conda packages, and would prune or publish only those. */
int set_format(const struct set *set)
{
	if (set_has_wheels(set))
		return 2;
	return set->awaited->len || (set->series && set->platforms->len > 1) ? 2 : 1;
}

static void add_platforms(json_t *json, const struct set *set)
{
	json_set_text(json, "platform", *strings_vector(set->platforms));
	if (set->platforms->len > 1)
		json_object_set_new(json, "platforms", json_from_strings(set->platforms));
	if (set->awaited->len)
		json_object_set_new(json, "awaited_platforms", json_from_strings(set->awaited));
	json_set_text(json, "night", set->night);
}

json_t *set_to_json(const struct set *set)
{
	json_t *json =
		json_pack("{s:i, s:b, s:o, s:O*, s:O*, s:O*}", "format", set_format(set),
			  "complete", set->complete, "missing", json_from_strings(set->missing),
			  "repository", set->repository, "ci", set->ci, "steps", set->steps);

	add_packages(json, set);
	json_set_text(json, "id", set->id);
	json_set_text(json, "version", set_version(set));
	json_set_text(json, "series", set->series);
	add_platforms(json, set);
	json_set_text(json, "input_digest", set->input_digest);
	if (set->reads->pairs->len)
		json_object_set_new(json, "reads", json_from_text_map(set->reads));
	if (set->package_inputs->pairs->len)
		json_object_set_new(json, "package_inputs",
				    json_from_text_map(set->package_inputs));
	if (set->variants->len)
		json_object_set_new(json, "variants", json_from_strings(set->variants));
	if (set->missing_on->len && set->platforms->len + set->awaited->len > 1)
		json_object_set_new(json, "missing_on", json_from_strings(set->missing_on));
	if (set->failed_steps->len)
		json_object_set_new(json, "failed_steps", json_from_strings(set->failed_steps));
	if (set->defers_tests)
		json_object_set_new(json, "defers_tests", json_true());
	if (set->requires_tests)
		json_object_set_new(json, "requires_tests", json_true());
	if (set->is_narrowed)
		json_object_set_new(json, "narrowed", json_true());
	if (set->left_out->len)
		json_object_set_new(json, "variants_left_out", json_from_strings(set->left_out));
	if (set->given->len)
		json_object_set_new(json, "variants_given", json_from_strings(set->given));
	if (set->partition.count)
		json_object_set_new(json, "share",
				    json_pack("{s:i, s:i, s:s*}", "index", set->partition.index,
					      "count", set->partition.count, "plan",
					      set->partition.plan));
	return json;
}

static bool is_package_path(const char *path)
{
	const char *slash = path ? strchr(path, '/') : NULL;

	return slash && !strchr(slash + 1, '/') && *path != '.' && path_is_contained(path) &&
	       (path_within(path, WHEEL_SUBDIR) ? wheel_has_extension(path)
						: package_has_extension(path));
}

/* The name becomes part of a page's key. */
static bool is_named_like_wheel(const json_t *json, const char *path)
{
	g_autoptr(WheelId) id = wheel_id_from_file_name(path, NULL);

	return id && str_equal(id->name, json_get_text(json, "name"));
}

/* A ledger stores each source once per set, in `pool`, and its packages give positions there. */
static GPtrArray *sources_from_json(const json_t *package, const char *key, const json_t *pool)
{
	const json_t *listed = json_object_get(package, key);
	GPtrArray *sources = json_array_size(listed) ? provenance_sources_new() : NULL;

	for (size_t i = 0; i < json_array_size(listed); i++) {
		const json_t *source = json_array_get(listed, i);

		if (json_is_integer(source))
			source = json_array_get(pool, (size_t)json_integer_value(source));
		if (str_equal(key, "indirect"))
			provenance_indirect_add_json(sources, source);
		else
			provenance_sources_add_json(sources, source);
	}
	return sources;
}

static bool add_package(struct set *set, const json_t *json, const json_t *pool, const char *name,
			GError **error)
{
	const char *path = json_get_text(json, "path");

	if (!is_package_path(path))
		return fail(error, ERR_INVALID,
			    "%s is damaged: '%s' is not a package's path, SUBDIR/FILE", name,
			    path ?: "");
	for (const char *const *key = STRV("name", "version", "build", "sha256"); *key; key++)
		if (str_empty(json_get_text(json, *key)))
			return fail(error, ERR_INVALID, "%s is damaged: %s has no %s", name, path,
				    *key);
	if (wheel_has_extension(path) && !is_named_like_wheel(json, path))
		return fail(error, ERR_INVALID, "%s is damaged: %s is not a wheel of %s", name,
			    path, json_get_text(json, "name"));
	g_autoptr(GPtrArray) sources = sources_from_json(json, "sources", pool);
	g_autoptr(GPtrArray) indirect = sources_from_json(json, "indirect", pool);
	g_autoptr(GPtrArray) declared = sources_from_json(json, "declared", pool);
	g_autoptr(PackageRecord) record = package_record_from_json(json);
	struct set_package *package = set_add(set, path, record, sources);

	set_package_take_indirect(package, indirect);
	set_package_declare(package, declared);
	if (package->is_wheel)
		read_wheel_fields(package, json);
	read_tests(package, json);
	return true;
}

static bool check_outline(const json_t *json, const char *name, GError **error)
{
	const char *id = json_get_text(json, "id");
	const json_t *packages = json_object_get(json, "packages");

	if (!json_check_format(json, SET_FORMAT, name, error))
		return false;
	if (str_empty(id) || !str_is_hex(id, strlen(id)))
		return fail(error, ERR_INVALID, "%s is damaged: a set has no valid id", name);
	if (!json_is_array(packages))
		return fail(error, ERR_INVALID, "%s is damaged: set %s lists no packages", name,
			    id);
	if (json_array_size(packages) + json_array_size(json_object_get(json, "wheels")) >
	    SET_MAX_PACKAGES)
		return fail(error, ERR_INVALID, "%s: set %s is past the limit of %d packages", name,
			    id, SET_MAX_PACKAGES);
	return true;
}

static void read_sorted(GPtrArray *strings, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_is_string(json_array_get(list, i)))
			sorted_strings_add_unique(strings,
						  json_string_value(json_array_get(list, i)));
}

struct set *set_from_json(const json_t *json, const char *name, GError **error)
{
	const json_t *partition = json_object_get(json, "share");
	g_autoptr(Set) set = set_new();

	if (!check_outline(json, name, error))
		return NULL;
	for (const char *const *key = SET_PACKAGE_LISTS; *key; key++) {
		const json_t *packages = json_object_get(json, *key);

		for (size_t i = 0; i < json_array_size(packages); i++)
			if (!add_package(set, json_array_get(packages, i),
					 json_object_get(json, "sources"), name, error))
				return NULL;
	}
	g_ptr_array_unref(set->missing);
	set->missing = json_to_strings(json_object_get(json, "missing"));
	set->id = g_strdup(json_get_text(json, "id"));
	set->complete = json_get_bool(json, "complete");
	set->series = g_strdup(json_get_text(json, "series"));
	read_sorted(set->platforms, json_object_get(json, "platforms"));
	if (json_get_text(json, "platform"))
		sorted_strings_add_unique(set->platforms, json_get_text(json, "platform"));
	read_sorted(set->awaited, json_object_get(json, "awaited_platforms"));
	set->night = g_strdup(json_get_text(json, "night"));
	set->input_digest = g_strdup(json_get_text(json, "input_digest"));
	text_map_free(set->reads);
	set->reads = json_to_text_map(json_object_get(json, "reads"));
	text_map_free(set->package_inputs);
	set->package_inputs = json_to_text_map(json_object_get(json, "package_inputs"));
	read_sorted(set->variants, json_object_get(json, "variants"));
	read_sorted(set->missing_on, json_object_get(json, "missing_on"));
	read_sorted(set->failed_steps, json_object_get(json, "failed_steps"));
	set->defers_tests = json_get_bool(json, "defers_tests");
	set->requires_tests = json_get_bool(json, "requires_tests");
	set->is_narrowed = json_get_bool(json, "narrowed");
	read_sorted(set->left_out, json_object_get(json, "variants_left_out"));
	read_sorted(set->given, json_object_get(json, "variants_given"));
	set->repository = json_incref(json_object_get(json, "repository"));
	set->ci = json_incref(json_object_get(json, "ci"));
	set->steps = json_incref(json_object_get(json, "steps"));
	set->partition = (struct set_partition){ (int)json_get_int(partition, "index"),
						 (int)json_get_int(partition, "count"),
						 g_strdup(json_get_text(partition, "plan")) };
	return g_steal_pointer(&set);
}

bool set_write(const struct set *set, const char *folder, GError **error)
{
	g_autofree char *path = path_join(folder, SET_FILE);
	g_autoptr(json_t) json = set_to_json(set);

	return json_write(path, json, 0, error);
}

struct set *set_read(const char *folder, GError **error)
{
	g_autofree char *path = path_join(folder, SET_FILE);
	g_autoptr(json_t) json = json_read(path, error);

	return json ? set_from_json(json, path, error) : NULL;
}
