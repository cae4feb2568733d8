#include "conda/repodata.h"

#include "base/json_scan.h"
#include "base/str.h"

#define TAR_SECTION "packages"
#define CONDA_SECTION "packages.conda"

/* Each tree maps a key to a struct span, which points into `text` or `added`. */
struct repodata {
	GBytes *text;
	GPtrArray *added; /* string list */
	GTree *extras, *tar_records, *conda_records;
	bool changed;
};

struct parse {
	struct repodata *repodata;
	const char *name;
	GTree *section;
};

static int compare_keys(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

static GTree *members_new(void)
{
	return g_tree_new_full(compare_keys, NULL, g_free, g_free);
}

static void members_put(GTree *members, const char *key, struct span value)
{
	g_tree_insert(members, g_strdup(key), g_memdup2(&value, sizeof(value)));
}

static void members_put_json(struct repodata *repodata, GTree *members, const char *key,
			     const json_t *value)
{
	char *text = json_compact(value);

	g_ptr_array_add(repodata->added, text);
	members_put(members, key, (struct span){ text, strlen(text) });
}

static json_t *parse_span(const struct span *value)
{
	if (!value || value->size > JSON_MAX_BYTES ||
	    !json_check_size(value->start, value->size, "", NULL))
		return NULL;
	return json_loadb(value->start, value->size, JSON_DECODE_ANY, NULL);
}

static bool take_record(const char *file, struct span record, void *data, GError **error)
{
	const struct parse *parse = data;

	if (*record.start != '{')
		return fail(error, ERR_FAILED, "%s is damaged: the record of %s is not an object",
			    parse->name, file);
	members_put(parse->section, file, record);
	return true;
}

static bool take_member(const char *key, struct span value, void *data, GError **error)
{
	struct parse *parse = data;

	if (!str_equal(key, TAR_SECTION) && !str_equal(key, CONDA_SECTION)) {
		members_put(parse->repodata->extras, key, value);
		return true;
	}
	if (*value.start != '{')
		return fail(error, ERR_FAILED, "%s is damaged: \"%s\" is not an object",
			    parse->name, key);
	parse->section = str_equal(key, TAR_SECTION) ? parse->repodata->tar_records
						     : parse->repodata->conda_records;
	return json_scan_object(value, parse->name, take_record, parse, error);
}

static void start_empty(struct repodata *repodata, const char *subdir)
{
	g_autoptr(json_t) extras = json_pack("{s:{s:s}, s:[], s:i}", "info", "subdir", subdir,
					     "removed", "repodata_version", 1);
	const char *key;
	json_t *value;

	json_object_foreach(extras, key, value)
		members_put_json(repodata, repodata->extras, key, value);
}

static bool check_version(const struct repodata *repodata, const char *name, GError **error)
{
	g_autoptr(json_t) version = repodata_get_extra(repodata, "repodata_version");

	if (json_integer_value(version) <= REPODATA_NEWEST_VERSION)
		return true;
	fail(error, ERR_INVALID, "%s has repodata_version %lld, and pkgtool reads up to %d", name,
	     (long long)json_integer_value(version), REPODATA_NEWEST_VERSION);
	return fail_hint(error, "upgrade pkgtool; the index was left as it is");
}

struct repodata *repodata_parse(GBytes *text, const char *subdir, const char *name, GError **error)
{
	g_autoptr(Repodata) repodata = g_new(struct repodata, 1);
	struct parse parse = { repodata, name };
	struct span span = { 0 };

	*repodata = (struct repodata){ text ? g_bytes_ref(text) : NULL, strings_new(),
				       members_new(), members_new(), members_new() };
	if (text)
		span.start = g_bytes_get_data(text, &span.size);
	if (!span.size)
		start_empty(repodata, subdir);
	else if (!json_scan_object(span, name, take_member, &parse, error))
		return NULL;
	return check_version(repodata, name, error) ? g_steal_pointer(&repodata) : NULL;
}

void repodata_free(struct repodata *repodata)
{
	if (!repodata)
		return;
	g_bytes_unref(repodata->text);
	g_ptr_array_unref(repodata->added);
	g_tree_unref(repodata->extras);
	g_tree_unref(repodata->tar_records);
	g_tree_unref(repodata->conda_records);
	g_free(repodata);
}

static gboolean add_key(void *key, void *value G_GNUC_UNUSED, void *list)
{
	strings_add(list, key);
	return false;
}

GPtrArray *repodata_files(const struct repodata *repodata)
{
	GPtrArray *files = strings_new();

	g_tree_foreach(repodata->tar_records, add_key, files);
	g_tree_foreach(repodata->conda_records, add_key, files);
	strings_sort(files);
	return files;
}

static const struct span *find_record(const struct repodata *repodata, const char *file)
{
	return g_tree_lookup(repodata->conda_records, file)
		       ?: g_tree_lookup(repodata->tar_records, file);
}

bool repodata_has(const struct repodata *repodata, const char *file)
{
	return find_record(repodata, file) != NULL;
}

json_t *repodata_get(const struct repodata *repodata, const char *file)
{
	return parse_span(find_record(repodata, file));
}

json_t *repodata_get_extra(const struct repodata *repodata, const char *key)
{
	return parse_span(g_tree_lookup(repodata->extras, key));
}

void repodata_set(struct repodata *repodata, const char *file, const json_t *record)
{
	g_autoptr(json_t) old = repodata_get(repodata, file);

	if (record ? json_equal(old, record) : !repodata_has(repodata, file))
		return;
	g_tree_remove(repodata->tar_records, file);
	g_tree_remove(repodata->conda_records, file);
	if (record)
		members_put_json(repodata,
				 g_str_has_suffix(file, ".conda") ? repodata->conda_records
								  : repodata->tar_records,
				 file, record);
	repodata->changed = true;
}

bool repodata_changed(const struct repodata *repodata)
{
	return repodata->changed;
}

static void write_key(GString *out, const char *key)
{
	g_string_append(out, out->str[out->len - 1] == '{' ? "\n\"" : ",\n\"");
	for (; *key; key++) {
		if (*key == '"' || *key == '\\' || (unsigned char)*key < ' ')
			g_string_append_printf(out, "\\u%04x", *key);
		else
			g_string_append_c(out, *key);
	}
	g_string_append(out, "\": ");
}

static gboolean write_member(void *key, void *value, void *out)
{
	const struct span *span = value;

	write_key(out, key);
	g_string_append_len(out, span->start, (gssize)span->size);
	return false;
}

static void write_section(GString *out, const char *key, GTree *records)
{
	write_key(out, key);
	g_string_append_c(out, '{');
	g_tree_foreach(records, write_member, out);
	g_string_append(out, "\n}");
}

GBytes *repodata_to_bytes(const struct repodata *repodata)
{
	GString *out = g_string_new("{");

	g_tree_foreach(repodata->extras, write_member, out);
	write_section(out, TAR_SECTION, repodata->tar_records);
	write_section(out, CONDA_SECTION, repodata->conda_records);
	return g_string_free_to_bytes(g_string_append(out, "\n}\n"));
}
