#include "channel/set.h"

#include "base/hash.h"
#include "base/str.h"
#include "conda/platform.h"
#include "conda/provenance.h"
#include "conda/tie.h"
#include "conda/version.h"
#include "conda/wheel.h"

#define SET_ID_DIGITS 12

static void package_free(void *data)
{
	struct set_package *package = data;

	package_record_unref(package->record);
	package_record_unref(package->listed);
	package_record_unref(package->run_exports);
	g_clear_pointer(&package->sources, g_ptr_array_unref);
	g_clear_pointer(&package->indirect, g_ptr_array_unref);
	g_clear_pointer(&package->declared, g_ptr_array_unref);
	g_clear_pointer(&package->signature, g_bytes_unref);
	g_free(package->path);
	g_free(package->output);
	g_ptr_array_unref(package->made_with);
	g_free(package->file);
	g_free(package);
}

struct set *set_new(void)
{
	struct set *set = g_new0(struct set, 1);

	set->complete = true;
	set->missing = strings_new();
	set->missing_on = strings_new();
	set->failed_steps = strings_new();
	set->platforms = strings_new();
	set->awaited = strings_new();
	set->variants = strings_new();
	set->left_out = strings_new();
	set->given = strings_new();
	set->reads = text_map_new();
	set->package_inputs = text_map_new();
	set->packages = g_ptr_array_new_with_free_func(package_free);
	set->folders = strings_new();
	set->published_beside = strings_new();
	return set;
}

void set_free(struct set *set)
{
	if (!set)
		return;
	g_free(set->id);
	g_free(set->series);
	g_ptr_array_unref(set->platforms);
	g_ptr_array_unref(set->awaited);
	g_free(set->night);
	g_free(set->input_digest);
	text_map_free(set->reads);
	text_map_free(set->package_inputs);
	g_free(set->partition.plan);
	json_decref(set->repository);
	json_decref(set->ci);
	json_decref(set->steps);
	g_ptr_array_unref(set->missing);
	g_ptr_array_unref(set->missing_on);
	g_ptr_array_unref(set->failed_steps);
	g_ptr_array_unref(set->variants);
	g_ptr_array_unref(set->left_out);
	g_ptr_array_unref(set->given);
	g_ptr_array_unref(set->packages);
	g_ptr_array_unref(set->folders);
	g_ptr_array_unref(set->published_beside);
	g_free(set);
}

struct set_package *set_find(const struct set *set, const char *path)
{
	for (guint i = 0; i < set->packages->len; i++) {
		struct set_package *package = set->packages->pdata[i];

		if (str_equal(package->path, path))
			return package;
	}
	return NULL;
}

struct set_package *set_add(struct set *set, const char *path, const struct package_record *record,
			    GPtrArray *sources)
{
	struct set_package *package = set_find(set, path);

	if (package)
		return package;
	package = g_new(struct set_package, 1);
	*package = (struct set_package){
		.record = package_record_ref(record),
		.path = g_strdup(path),
		.is_tie = tie_matches(record->name, record->version, record->build),
		.is_wheel = g_str_has_prefix(path, WHEEL_SUBDIR "/"),
		.made_with = strings_new(),
		.sources = sources ? g_ptr_array_ref(sources) : NULL,
	};
	g_ptr_array_add(set->packages, package);
	return package;
}

char *set_package_subdir(const struct set_package *package)
{
	return g_path_get_dirname(package->path);
}

bool set_has_platform(const struct set *set, const char *platform)
{
	return strings_contain(set->platforms, platform);
}

bool set_has_any_platform(const struct set *set, const char *const *platforms)
{
	while (*platforms && !set_has_platform(set, *platforms))
		platforms++;
	return *platforms != NULL;
}

char *set_platforms_text(const struct set *set)
{
	return set->platforms->len ? strings_join(set->platforms, ",") : g_strdup("-");
}

void set_note_missing(struct set *set, const char *name, const char *subdir)
{
	g_autofree char *place = g_strconcat(name, "@", subdir, NULL);

	set->complete = false;
	strings_add_unique(set->missing, name);
	sorted_strings_add_unique(set->missing_on, place);
}

static bool has_missing_place(const struct set *set, const char *name, const char *subdir)
{
	g_autofree char *place = g_strconcat(name, "@", subdir, NULL);

	return sorted_strings_contain(set->missing_on, place);
}

bool set_is_missing_on(const struct set *set, const char *name, const char *platform)
{
	bool is_placed = false;

	for (guint i = 0; i < set->platforms->len; i++)
		is_placed |= has_missing_place(set, name, set->platforms->pdata[i]);
	return strings_contain(set->missing, name) &&
	       (!is_placed || has_missing_place(set, name, platform));
}

char *set_missing_text(const struct set *set)
{
	g_autoptr(GPtrArray) parts = strings_new();

	for (const char *const *name = strings_vector(set->missing); *name; name++) {
		g_autoptr(GPtrArray) places = strings_new();

		for (guint i = 0; i < set->platforms->len; i++)
			if (set_is_missing_on(set, *name, set->platforms->pdata[i]))
				strings_add(places, set->platforms->pdata[i]);
		g_autofree char *where = strings_join(places, " and ");

		strings_addf(parts, places->len < set->platforms->len ? "%s on %s" : "%s", *name,
			     where);
	}
	return parts->len ? strings_join(parts, ", ") : g_strdup("an output");
}

bool set_package_is_for(const struct set_package *package, const char *platform)
{
	g_autofree char *subdir = set_package_subdir(package);
	g_autoptr(WheelId) id =
		package->is_wheel ? wheel_id_from_file_name(package->path, NULL) : NULL;

	if (id)
		return wheel_fits_platform(id, platform);
	return g_strv_contains(STRV(platform, "noarch"), subdir) || !platform_is_known(subdir);
}

void set_add_subdirs(const struct set *set, GPtrArray *subdirs)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		g_autofree char *subdir = set_package_subdir(package);

		if (!package->is_wheel)
			strings_add_unique(subdirs, subdir);
	}
}

const char *set_package_file_name(const struct set_package *package)
{
	return strchr(package->path, '/') + 1;
}

bool set_package_matches(const struct set_package *package, const struct package_record *record)
{
	if (!record || package->is_tie)
		return record != NULL;
	if (record->sha256 && str_is_hex(record->sha256, 64))
		return g_ascii_strcasecmp(record->sha256, package->record->sha256) == 0;
	/* Old indexers write no SHA-256. */
	if (record->md5 && package->listed)
		return str_equal(record->md5, package->listed->md5);
	return record->size == package->record->size;
}

void set_seal(struct set *set)
{
	g_autoptr(GPtrArray) lines = strings_new();

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		strings_addf(lines, "%s %s", package->path,
			     package->is_tie ? "" : package->record->sha256);
	}
	strings_sort(lines);
	g_autofree char *text = strings_join(lines, "\n");

	str_replace(&set->id, hash_text(HASH_SHA256, text));
	set->id[SET_ID_DIGITS] = '\0';
}

const char *set_version(const struct set *set)
{
	const char *of_wheel = NULL;

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (package->is_wheel)
			of_wheel = of_wheel ?: package->record->version;
		else if (!package->is_tie)
			return package->record->version;
	}
	return of_wheel ?: "";
}

bool set_has_wheels(const struct set *set)
{
	for (guint i = 0; i < set->packages->len; i++)
		if (((const struct set_package *)set->packages->pdata[i])->is_wheel)
			return true;
	return false;
}

void set_drop_wheels(struct set *set)
{
	for (guint i = set->packages->len; i-- > 0;)
		if (((const struct set_package *)set->packages->pdata[i])->is_wheel)
			g_ptr_array_remove_index(set->packages, i);
	set_seal(set);
}

const char *set_wheel_field(const struct set_package *wheel, const char *key)
{
	return json_get_text((wheel->listed ?: wheel->record)->stored, key);
}

char *set_package_title(const struct set_package *package)
{
	return g_strconcat(package->is_wheel ? "the wheel " : "", package->record->name, NULL);
}

bool set_packages_are_one_product(const struct set_package *a, const struct set_package *b)
{
	return a->is_wheel == b->is_wheel && str_equal(a->record->name, b->record->name);
}

int set_package_compare_versions(const struct set_package *package, const char *a, const char *b)
{
	return (package->is_wheel ? wheel_version_compare : version_compare)(a, b);
}

GPtrArray *set_products(const struct set *set)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GPtrArray *products = g_ptr_array_new();

	for (guint i = 0; i < set->packages->len; i++) {
		struct set_package *package = set->packages->pdata[i];

		if (!package->is_tie && g_hash_table_add(seen, set_package_title(package)))
			g_ptr_array_add(products, package);
	}
	return products;
}

GPtrArray *set_names(const struct set *set)
{
	g_autoptr(GPtrArray) products = set_products(set);
	GPtrArray *names = strings_new();

	for (guint i = 0; i < products->len; i++) {
		const struct set_package *package = products->pdata[i];

		if (!package->is_wheel)
			strings_add(names, package->record->name);
	}
	return names;
}

/* A space sorts before any character of a name. */
bool variants_have_output(const GPtrArray *variants, const char *name)
{
	guint place = sorted_strings_place(variants, name);
	const char *first = place < variants->len ? variants->pdata[place] : "";

	return strcspn(first, " ") == strlen(name) && g_str_has_prefix(first, name);
}

guint given_count_like(const GPtrArray *given, const char *assignment)
{
	size_t length = strcspn(assignment, "=") + 1;
	guint count = 0;

	for (guint i = 0; i < given->len; i++)
		count += strncmp(given->pdata[i], assignment, length) == 0;
	return count;
}

static bool has_source(const GPtrArray *sources, const struct provenance_source *source)
{
	for (guint i = 0; i < sources->len; i++) {
		const struct provenance_source *other = sources->pdata[i];

		if (str_equal(other->name, source->name) &&
		    str_equal(other->commit, source->commit))
			return true;
	}
	return false;
}

static void add_new_sources(GPtrArray *sources, const GPtrArray *more)
{
	for (guint i = 0; more && i < more->len; i++)
		if (!has_source(sources, more->pdata[i]))
			provenance_sources_share(sources, more->pdata[i]);
}

GPtrArray *set_sources(const struct set *set)
{
	GPtrArray *sources = provenance_sources_new();

	for (guint i = 0; i < set->packages->len; i++)
		add_new_sources(sources, ((struct set_package *)set->packages->pdata[i])->sources);
	for (guint i = 0; i < set->packages->len; i++)
		add_new_sources(sources, ((struct set_package *)set->packages->pdata[i])->declared);
	return sources;
}

char *set_commits_text(const struct set *set)
{
	g_autoptr(GPtrArray) sources = set_sources(set);
	g_autoptr(GPtrArray) commits = strings_new();

	for (guint i = 0; i < sources->len; i++) {
		const struct provenance_source *source = sources->pdata[i];

		strings_addf(commits, "%s@%.12s%s", source->name, source->commit,
			     source->is_declared ? "(declared)" : "");
	}
	return strings_join(commits, " ");
}

void set_package_take_indirect(struct set_package *package, GPtrArray *indirect)
{
	g_clear_pointer(&package->indirect, g_ptr_array_unref);
	package->indirect = indirect && indirect->len ? g_ptr_array_ref(indirect) : NULL;
}

void set_package_declare(struct set_package *package, GPtrArray *sources)
{
	if (sources && !package->declared)
		package->declared = g_ptr_array_ref(sources);
}

int64_t set_wheel_number(const struct set *set)
{
	int64_t highest = -1;

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (package->is_wheel && package->record->build_number < G_MAXINT / 2)
			highest = MAX(highest, package->record->build_number);
	}
	return highest;
}

uint64_t set_size(const struct set *set)
{
	uint64_t size = 0;

	for (guint i = 0; i < set->packages->len; i++)
		size += ((const struct set_package *)set->packages->pdata[i])->record->size;
	return size;
}

bool set_has_name(const struct set *set, const char *name)
{
	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];

		if (!package->is_wheel && str_equal(package->record->name, name))
			return true;
	}
	return false;
}

struct set_package *set_add_copy(struct set *set, const struct set_package *package)
{
	struct set_package *copy = set_add(set, package->path, package->record, package->sources);

	set_package_take_indirect(copy, package->indirect);
	set_package_declare(copy, package->declared);
	copy->output = copy->output ?: g_strdup(package->output);
	for (guint i = 0; i < package->made_with->len; i++)
		sorted_strings_add_unique(copy->made_with, package->made_with->pdata[i]);
	copy->is_optional |= package->is_optional;
	return copy;
}

void set_package_take_bytes(struct set_package *package, const char *sha256, uint64_t size)
{
	struct package_record *old = package->record;

	if (str_equal(old->sha256, sha256) && old->size == size)
		return;
	package->record = package_record_new(old->name, old->version, old->build, old->build_number,
					     sha256, size);
	package_record_unref(old);
}

const char *set_ci_url(const struct set *set)
{
	return json_get_text(set->ci, "url");
}

void set_join_steps(struct set *set, const struct set *part)
{
	if (!set->steps) {
		set->repository = json_incref(part->repository);
		set->ci = json_incref(part->ci);
		set->steps = json_array();
	}
	json_array_extend(set->steps, part->steps);
}

bool set_agrees_with_reads(const struct set *set, const struct text_map *reads)
{
	for (guint i = 0; i < reads->pairs->len; i++) {
		const struct text_pair *read = reads->pairs->pdata[i];

		if (!str_equal(text_map_get(set->reads, read->key) ?: read->value, read->value))
			return false;
	}
	return true;
}

bool set_join_reads(struct set *set, const struct text_map *reads)
{
	bool agree = set_agrees_with_reads(set, reads);

	text_map_update(set->reads, reads);
	return agree;
}
