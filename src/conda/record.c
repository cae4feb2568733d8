#include "conda/record.h"

#include "base/redact.h"
#include "base/str.h"

static unsigned count_features(const json_t *features)
{
	g_auto(GStrv) words = g_strsplit_set(json_string_value(features) ?: "", ", ", -1);

	return g_strv_length(words) + (unsigned)json_array_size(features);
}

struct package_record *package_record_from_json(const json_t *json)
{
	if (!json_is_object(json))
		return NULL;
	struct package_record *record = g_atomic_rc_box_new(struct package_record);

	*record = (struct package_record){
		.name = json_get_text(json, "name"),
		.version = json_get_text(json, "version"),
		.build = json_get_text(json, "build"),
		.build_number = json_get_int(json, "build_number"),
		.subdir = json_get_text(json, "subdir"),
		.noarch = json_get_bool(json, "noarch") ? "generic" : json_get_text(json, "noarch"),
		.depends = json_to_strings(json_object_get(json, "depends")),
		.constrains = json_to_strings(json_object_get(json, "constrains")),
		.tracked_features = count_features(json_object_get(json, "track_features")),
		.timestamp = json_get_int(json, "timestamp"),
		.license = json_get_text(json, "license"),
		.license_family = json_get_text(json, "license_family"),
		.site_packages = json_get_text(json, "python_site_packages_path"),
		.sha256 = json_get_text(json, "sha256"),
		.md5 = json_get_text(json, "md5"),
		.size = (uint64_t)json_get_int(json, "size"),
		.file_name = json_get_text(json, "fn"),
		.url = json_get_text(json, "url"),
		.channel = json_get_text(json, "channel"),
		.stored = json_incref((json_t *)json),
	};
	return record;
}

struct package_record *package_record_new(const char *name, const char *version, const char *build,
					  int64_t build_number, const char *sha256, uint64_t size)
{
	g_autoptr(json_t) json = json_pack("{sI sI}", "build_number", (json_int_t)build_number,
					   "size", (json_int_t)size);

	json_set_text(json, "name", name);
	json_set_text(json, "version", version);
	json_set_text(json, "build", build);
	json_set_text(json, "sha256", sha256);
	return package_record_from_json(json);
}

struct package_record *package_record_ref(const struct package_record *record)
{
	return record ? g_atomic_rc_box_acquire((void *)record) : NULL;
}

static void clear_record(void *data)
{
	struct package_record *record = data;

	g_ptr_array_unref(record->depends);
	g_ptr_array_unref(record->constrains);
	json_decref(record->stored);
}

void package_record_unref(struct package_record *record)
{
	if (record)
		g_atomic_rc_box_release_full(record, clear_record);
}

GPtrArray *package_records_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)package_record_unref);
}

GPtrArray *package_records_from_json(const json_t *array)
{
	GPtrArray *records = package_records_new();

	for (size_t i = 0; i < json_array_size(array); i++)
		if (json_is_object(json_array_get(array, i)))
			g_ptr_array_add(records,
					package_record_from_json(json_array_get(array, i)));
	return records;
}

json_t *package_records_to_json(const GPtrArray *records)
{
	json_t *array = json_array();

	for (guint i = 0; i < records->len; i++) {
		const struct package_record *record = records->pdata[i];

		json_array_append(array, record->stored);
	}
	return array;
}

bool package_record_is_named(const struct package_record *record)
{
	return record && record->name && record->version && record->build;
}

bool package_records_name_one_build(const struct package_record *a, const struct package_record *b)
{
	return str_equal(a->name, b->name) && str_equal(a->version, b->version) &&
	       str_equal(a->build, b->build);
}

bool package_records_equal(const struct package_record *a, const struct package_record *b)
{
	return a && b && json_equal(a->stored, b->stored);
}

bool package_records_same_bytes(const struct package_record *a, const struct package_record *b)
{
	if (a && b && a->sha256 && b->sha256)
		return g_ascii_strcasecmp(a->sha256, b->sha256) == 0;
	return a && b && a->md5 && b->md5 && g_ascii_strcasecmp(a->md5, b->md5) == 0;
}

char *package_record_stem(const struct package_record *record)
{
	return g_strjoin("-", record->name, record->version, record->build, NULL);
}

const char *package_record_checksum(const struct package_record *record)
{
	if (!str_empty(record->sha256))
		return record->sha256;
	return str_empty(record->md5) ? NULL : record->md5;
}

char *package_record_field(const struct package_record *record, const char *key, bool *is_number)
{
	const json_t *value = json_object_get(record->stored, key);

	*is_number = json_is_integer(value);
	return *is_number || json_is_string(value) ? json_as_text(value) : NULL;
}

struct package_record *package_record_with_digests(const struct package_record *record,
						   const struct file_digests *digests)
{
	g_autoptr(json_t) json = json_copy(record->stored);

	json_set_text(json, "md5", digests->md5);
	json_set_text(json, "sha256", digests->sha256);
	json_object_set_new(json, "size", json_integer((json_int_t)digests->size));
	return package_record_from_json(json);
}

struct package_record *package_record_with_size(const struct package_record *record, uint64_t size)
{
	g_autoptr(json_t) json = json_copy(record->stored);

	json_object_set_new(json, "size", json_integer((json_int_t)size));
	return package_record_from_json(json);
}

struct package_record *package_record_with_depends(const struct package_record *record,
						   const GPtrArray *depends)
{
	g_autoptr(json_t) json = json_copy(record->stored);

	json_object_set_new(json, "depends", json_from_strings(depends));
	return package_record_from_json(json);
}

struct package_record *package_record_with_place(const struct package_record *record,
						 const char *url, const char *file_name)
{
	g_autoptr(json_t) json = json_copy(record->stored);

	json_object_del(json, "url");
	json_object_del(json, "fn");
	json_set_text(json, "url", url);
	json_set_text(json, "fn", file_name);
	return package_record_from_json(json);
}

struct package_record *package_record_with_rest_of(const struct package_record *record,
						   const struct package_record *other)
{
	g_autoptr(json_t) json = json_copy(record->stored);

	json_object_update_missing(json, other->stored);
	return package_record_from_json(json);
}

int64_t package_record_seconds(const struct package_record *record)
{
	const int64_t year_9999 = 253402300799;

	return record->timestamp > year_9999 ? record->timestamp / 1000 : record->timestamp;
}

static void set_public_place(json_t *json, const char *url)
{
	g_autofree char *public_url = redact_channel(url);
	g_autofree char *subdir_url = g_path_get_dirname(public_url);
	g_autofree char *channel = g_path_get_dirname(subdir_url);

	json_set_text(json, "url", public_url);
	json_object_set_new(json, "channel", json_sprintf("%s/", channel));
}

struct package_record *package_record_public(const struct package_record *record, const char *url)
{
	const char *const *keys =
		STRV("name", "version", "build", "build_number", "depends", "constrains", "fn",
		     "subdir", "sha256", "md5", "size", "license");
	g_autoptr(json_t) json = json_object();

	for (; *keys; keys++) {
		json_t *value = json_object_get(record->stored, *keys);

		if (value && !json_is_null(value) &&
		    (!json_is_array(value) || json_array_size(value)))
			json_object_set(json, *keys, value);
	}
	if (url)
		set_public_place(json, url);
	return package_record_from_json(json);
}
