#include "conda/repodata.h"

#include <archive.h>
#include <fcntl.h>

#include "base/archive/tar_writer.h"
#include "base/cancel.h"
#include "base/json_scan.h"
#include "base/str.h"

#define TAR_SECTION "packages"
#define CONDA_SECTION "packages.conda"

#define BLOCK_BYTES (256 << 10)
#define MAX_SEARCHED_BYTES (4 << 20) /* of one value that a search keeps */

/* Each tree maps a key to its value's JSON text, which is parsed only when it is asked for. */
struct repodata {
	GStringChunk *texts;
	GTree *extras, *tar_records, *conda_records;
	bool changed;
};

static int compare_keys(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

struct index_reader {
	struct repodata *repodata;
	const char *name;
	repodata_filter wanted; /* NULL keeps all of the index */
	const void *wanted_data;
	GTree *section;
};

static GTree *members_new(void)
{
	return g_tree_new_full(compare_keys, NULL, NULL, NULL);
}

static struct repodata *repodata_new(void)
{
	struct repodata *repodata = g_new(struct repodata, 1);

	*repodata = (struct repodata){ g_string_chunk_new(BLOCK_BYTES), members_new(),
				       members_new(), members_new() };
	return repodata;
}

void repodata_free(struct repodata *repodata)
{
	if (!repodata)
		return;
	g_tree_unref(repodata->extras);
	g_tree_unref(repodata->tar_records);
	g_tree_unref(repodata->conda_records);
	g_string_chunk_free(repodata->texts);
	g_free(repodata);
}

static void put(struct repodata *repodata, GTree *members, const char *key, const char *text)
{
	g_tree_insert(members, g_string_chunk_insert(repodata->texts, key),
		      g_string_chunk_insert(repodata->texts, text));
}

static void put_json(struct repodata *repodata, GTree *members, const char *key,
		     const json_t *value)
{
	g_autofree char *text = json_compact(value);

	put(repodata, members, key, text);
}

static json_t *parse_value(const char *text)
{
	size_t size = text ? strlen(text) : 0;

	if (!text || size > JSON_MAX_BYTES || !json_check_size(text, size, "", NULL))
		return NULL;
	return json_loadb(text, size, JSON_DECODE_ANY, NULL);
}

static json_t *get_extra(const struct repodata *repodata, const char *key)
{
	return parse_value(g_tree_lookup(repodata->extras, key));
}

static bool keep_value(struct json_scanner *scanner, const struct index_reader *reader,
		       GTree *members, const char *key, GError **error)
{
	const GString *text = json_scan_text(
		scanner, reader->wanted ? MAX_SEARCHED_BYTES : REPODATA_MAX_BYTES, error);

	if (text)
		put(reader->repodata, members, key, text->str);
	return text != NULL;
}

static bool take_record(struct json_scanner *scanner, const char *file, void *data, GError **error)
{
	const struct index_reader *reader = data;

	if (reader->wanted && !reader->wanted(file, reader->wanted_data))
		return json_scan_skip(scanner, error);
	if (json_scan_peek(scanner) != '{')
		return json_scan_skip(scanner, error) &&
		       fail(error, ERR_FAILED, "%s is damaged: the record of %s is not an object",
			    reader->name, file);
	return keep_value(scanner, reader, reader->section, file, error);
}

static bool take_member(struct json_scanner *scanner, const char *key, void *data, GError **error)
{
	struct index_reader *reader = data;
	struct repodata *repodata = reader->repodata;
	bool is_section = str_equal(key, TAR_SECTION) || str_equal(key, CONDA_SECTION);

	if (is_section && json_scan_peek(scanner) == '{') {
		reader->section = str_equal(key, TAR_SECTION) ? repodata->tar_records
							      : repodata->conda_records;
		return json_scan_members(scanner, take_record, reader, error);
	}
	if (reader->wanted && !str_equal(key, "info"))
		return json_scan_skip(scanner, error);
	if (is_section)
		return json_scan_skip(scanner, error) &&
		       fail(error, ERR_FAILED, "%s is damaged: \"%s\" is not an object",
			    reader->name, key);
	return keep_value(scanner, reader, repodata->extras, key, error);
}

static bool read_index(struct index_reader reader, json_block_reader read, void *data,
		       GError **error)
{
	g_autoptr(JsonScanner) scanner = json_scanner_new(read, data, reader.name);

	if (json_scan_peek(scanner) == '<')
		return fail(error, ERR_FAILED, "%s is damaged: it is a web page", reader.name);
	return json_scan_members(scanner, take_member, &reader, error) &&
	       json_scan_end(scanner, error);
}

static void start_empty(struct repodata *repodata, const char *subdir)
{
	g_autoptr(json_t) info = json_pack("{s:s}", "subdir", subdir);

	put_json(repodata, repodata->extras, "info", info);
	put(repodata, repodata->extras, "removed", "[]");
	put(repodata, repodata->extras, "repodata_version", "1");
}

static bool check_version(const struct repodata *repodata, const char *name, GError **error)
{
	g_autoptr(json_t) version = get_extra(repodata, "repodata_version");

	if (json_integer_value(version) <= REPODATA_NEWEST_VERSION)
		return true;
	fail(error, ERR_INVALID, "%s has repodata_version %lld, and pkgtool reads up to %d", name,
	     (long long)json_integer_value(version), REPODATA_NEWEST_VERSION);
	return fail_hint(error, "upgrade pkgtool; the index was left as it is");
}

static bool read_bytes_once(void *data, const void **block, size_t *size,
			    GError **error G_GNUC_UNUSED)
{
	GBytes *text = g_steal_pointer((GBytes **)data);

	*size = 0;
	if (text)
		*block = g_bytes_get_data(text, size);
	return true;
}

struct repodata *repodata_parse(GBytes *text, const char *subdir, const char *name, GError **error)
{
	g_autoptr(Repodata) repodata = repodata_new();

	if (!text || !g_bytes_get_size(text))
		start_empty(repodata, subdir);
	else if (!read_index((struct index_reader){ repodata, name }, read_bytes_once, &text,
			     error))
		return NULL;
	return check_version(repodata, name, error) ? g_steal_pointer(&repodata) : NULL;
}

struct packed_index {
	struct archive *archive;
	const char *name;
};

static bool fail_packed(const struct packed_index *packed, GError **error)
{
	return fail(error, ERR_FAILED, "%s is damaged: it cannot be decompressed", packed->name);
}

static bool read_packed_block(void *data, const void **block, size_t *size, GError **error)
{
	const struct packed_index *packed = data;
	la_int64_t offset;
	int status;

	do
		status = archive_read_data_block(packed->archive, block, size, &offset);
	while (status == ARCHIVE_OK && !*size);
	if (status == ARCHIVE_EOF)
		*size = 0;

	return cancel_check(error) &&
	       (status == ARCHIVE_OK || status == ARCHIVE_EOF || fail_packed(packed, error));
}

static bool read_packed(struct index_reader reader, struct archive *archive, int fd, GError **error)
{
	struct packed_index packed = { archive, reader.name };
	struct archive_entry *entry;

	archive_read_support_filter_zstd(archive);
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	if (archive_read_open_fd(archive, fd, BLOCK_BYTES) != ARCHIVE_OK)
		return fail_packed(&packed, error);
	int status = archive_read_next_header(archive, &entry);

	/* To conda, an empty file is an empty index. */
	if (status != ARCHIVE_OK)
		return status == ARCHIVE_EOF || fail_packed(&packed, error);
	return read_index(reader, read_packed_block, &packed, error);
}

struct repodata *repodata_search(const char *path, const char *name, repodata_filter wanted,
				 const void *data, GError **error)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return or_null(fail_errno(error, "cannot read %s", path));
	g_autoptr(Repodata) repodata = repodata_new();
	struct archive *archive = archive_read_new();
	bool was_read = read_packed((struct index_reader){ repodata, name, wanted, data }, archive,
				    fd, error);

	archive_read_free(archive);
	return was_read ? g_steal_pointer(&repodata) : NULL;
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

static const char *find_record(const struct repodata *repodata, const char *file)
{
	return g_tree_lookup(repodata->conda_records, file)
		       ?: g_tree_lookup(repodata->tar_records, file);
}

bool repodata_has(const struct repodata *repodata, const char *file)
{
	return find_record(repodata, file) != NULL;
}

struct package_record *repodata_get(const struct repodata *repodata, const char *file)
{
	g_autoptr(json_t) json = parse_value(find_record(repodata, file));

	return package_record_from_json(json);
}

GPtrArray *repodata_removed(const struct repodata *repodata)
{
	g_autoptr(json_t) removed = get_extra(repodata, "removed");

	return json_to_strings(removed);
}

char *repodata_base_url(const struct repodata *repodata)
{
	g_autoptr(json_t) info = get_extra(repodata, "info");

	return g_strdup(json_get_text(info, "base_url"));
}

int64_t repodata_revision(const struct repodata *repodata)
{
	g_autoptr(json_t) info = get_extra(repodata, "info");

	return json_get_int(info, REPODATA_REVISION_KEY);
}

void repodata_set_revision(struct repodata *repodata, int64_t revision)
{
	g_autoptr(json_t) old = get_extra(repodata, "info");
	g_autoptr(json_t) info = json_is_object(old) ? json_incref(old) : json_object();

	json_object_set_new(info, REPODATA_REVISION_KEY, json_integer(revision));
	put_json(repodata, repodata->extras, "info", info);
	repodata->changed = true;
}

void repodata_set(struct repodata *repodata, const char *file, const struct package_record *record)
{
	g_autoptr(PackageRecord) old = repodata_get(repodata, file);

	if (record ? package_records_equal(old, record) : !repodata_has(repodata, file))
		return;
	g_tree_remove(repodata->tar_records, file);
	g_tree_remove(repodata->conda_records, file);
	if (record)
		put_json(repodata,
			 g_str_has_suffix(file, ".conda") ? repodata->conda_records
							  : repodata->tar_records,
			 file, record->stored);
	repodata->changed = true;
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

static gboolean write_member(void *key, void *text, void *out)
{
	write_key(out, key);
	g_string_append(out, text);
	return false;
}

bool repodata_changed(const struct repodata *repodata)
{
	return repodata->changed;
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
