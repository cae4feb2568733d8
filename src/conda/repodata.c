#include "conda/repodata.h"

#include <archive.h>
#include <fcntl.h>

#include "base/archive/tar_writer.h"
#include "base/cancel.h"
#include "base/json_scan.h"
#include "base/str.h"
#include "conda/package.h"
#include "conda/record_v3.h"

#define INDEXED_KEY "indexed_timestamp"

#define BLOCK_BYTES (256 << 10)
#define MAX_SECTIONS 64
#define MAX_SEARCHED_BYTES (4 << 20) /* of one value that a search keeps */

/* Each tree maps a key to its value's JSON text, which is parsed only when it is asked for. */
struct section {
	const char *name;
	bool is_v3; /* then the name is an extension, which the keys leave out */
	GTree *records;
};

struct repodata {
	GStringChunk *texts;
	GTree *extras;
	GPtrArray *sections; /* those under "v3" come last */
	bool had_section, changed, v3_changed;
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
	struct section *section;
};

static GTree *members_new(void)
{
	return g_tree_new_full(compare_keys, NULL, NULL, NULL);
}

static void section_free(void *data)
{
	struct section *section = data;

	g_tree_unref(section->records);
	g_free(section);
}

/* Adds the section if it is new. */
static struct section *get_section(struct repodata *repodata, const char *name, bool is_v3)
{
	for (guint i = 0; i < repodata->sections->len; i++) {
		struct section *section = repodata->sections->pdata[i];

		if (section->is_v3 == is_v3 && str_equal(section->name, name))
			return section;
	}
	struct section *section = g_new(struct section, 1);

	*section = (struct section){ g_string_chunk_insert(repodata->texts, name), is_v3,
				     members_new() };
	g_ptr_array_add(repodata->sections, section);
	return section;
}

/* Wheels, for one, are not under their file names, and are none of our business. */
static bool lists_packages(const struct section *section)
{
	return !section->is_v3 || str_equal(section->name, "conda") ||
	       str_equal(section->name, "tar.bz2");
}

static char *file_of_key(const struct section *section, const char *key)
{
	return section->is_v3 ? g_strconcat(key, ".", section->name, NULL) : g_strdup(key);
}

/* NULL if the section cannot hold that file. */
static char *key_of_file(const struct section *section, const char *file)
{
	if (!section->is_v3)
		return g_strdup(file);
	g_autofree char *suffix = file_of_key(section, "");

	return lists_packages(section) && g_str_has_suffix(file, suffix)
		       ? g_strndup(file, strlen(file) - strlen(suffix))
		       : NULL;
}

static struct repodata *repodata_new(void)
{
	struct repodata *repodata = g_new(struct repodata, 1);

	*repodata = (struct repodata){ g_string_chunk_new(BLOCK_BYTES), members_new(),
				       g_ptr_array_new_with_free_func(section_free) };
	get_section(repodata, REPODATA_TAR_SECTION, false);
	get_section(repodata, REPODATA_CONDA_SECTION, false);
	return repodata;
}

void repodata_free(struct repodata *repodata)
{
	if (!repodata)
		return;
	g_tree_unref(repodata->extras);
	g_ptr_array_unref(repodata->sections);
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

static bool need_object(struct json_scanner *scanner, const struct index_reader *reader,
			const char *key, GError **error)
{
	return json_scan_peek(scanner) == '{' ||
	       (json_scan_skip(scanner, error) &&
		fail(error, ERR_FAILED, "%s is damaged: \"%s\" is not an object", reader->name,
		     key));
}

static bool is_wanted(const struct index_reader *reader, const char *key)
{
	g_autofree char *file = reader->section->is_v3 ? file_of_key(reader->section, key) : NULL;

	return reader->wanted(file ?: key, reader->wanted_data);
}

static bool take_record(struct json_scanner *scanner, const char *key, void *data, GError **error)
{
	const struct index_reader *reader = data;

	if (reader->wanted && !is_wanted(reader, key))
		return json_scan_skip(scanner, error);
	if (json_scan_peek(scanner) != '{')
		return json_scan_skip(scanner, error) &&
		       fail(error, ERR_FAILED, "%s is damaged: the record of %s is not an object",
			    reader->name, key);
	return keep_value(scanner, reader, reader->section->records, key, error);
}

static bool take_section(struct json_scanner *scanner, struct index_reader *reader,
			 const char *name, bool is_v3, GError **error)
{
	if (reader->wanted && json_scan_peek(scanner) != '{')
		return json_scan_skip(scanner, error);
	reader->section = get_section(reader->repodata, name, is_v3);
	reader->repodata->had_section = true;
	if (reader->repodata->sections->len > MAX_SECTIONS)
		return fail(error, ERR_FAILED, "%s is damaged: it has more than %d sections",
			    reader->name, MAX_SECTIONS);
	return need_object(scanner, reader, name, error) &&
	       json_scan_members(scanner, take_record, reader, error);
}

static bool take_v3_section(struct json_scanner *scanner, const char *key, void *reader,
			    GError **error)
{
	return take_section(scanner, reader, key, true, error);
}

static bool take_member(struct json_scanner *scanner, const char *key, void *data, GError **error)
{
	struct index_reader *reader = data;
	bool is_v3 = str_equal(key, REPODATA_V3);

	if (str_equal(key, REPODATA_TAR_SECTION) || str_equal(key, REPODATA_CONDA_SECTION))
		return take_section(scanner, reader, key, false, error);
	if (is_v3 && json_scan_peek(scanner) == '{')
		return json_scan_members(scanner, take_v3_section, reader, error);
	if (reader->wanted && !str_equal(key, "info"))
		return json_scan_skip(scanner, error);
	if (is_v3)
		return need_object(scanner, reader, key, error);
	return keep_value(scanner, reader, reader->repodata->extras, key, error);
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

	if (text && g_bytes_get_size(text) &&
	    !read_index((struct index_reader){ repodata, name }, read_bytes_once, &text, error))
		return NULL;
	if (!repodata->had_section && !g_tree_nnodes(repodata->extras))
		start_empty(repodata, subdir);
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

static void add_entries(GArray *entries, const struct section *section)
{
	for (GTreeNode *node = g_tree_node_first(section->records); node;
	     node = g_tree_node_next(node)) {
		struct repodata_entry entry = { section->name, section->is_v3,
						g_tree_node_key(node), g_tree_node_value(node) };

		g_array_append_val(entries, entry);
	}
}

GArray *repodata_entries(const struct repodata *repodata)
{
	GArray *entries = g_array_new(false, false, sizeof(struct repodata_entry));

	for (guint i = 0; i < repodata->sections->len; i++)
		add_entries(entries, repodata->sections->pdata[i]);
	return entries;
}

json_t *repodata_entry_json(const struct repodata_entry *entry)
{
	return parse_value(entry->text);
}

struct member_search {
	const char *key;
	json_t *value;
};

/* Ends the scan, without an error, once it has the member. */
static bool take_if_sought(struct json_scanner *scanner, const char *key, void *data,
			   GError **error)
{
	struct member_search *search = data;

	if (!str_equal(key, search->key))
		return json_scan_skip(scanner, error);
	const GString *text = json_scan_text(scanner, MAX_SEARCHED_BYTES, error);

	search->value = text ? parse_value(text->str) : NULL;
	return false;
}

json_t *repodata_entry_member(const struct repodata_entry *entry, const char *key)
{
	g_autoptr(GBytes) text = g_bytes_new_static(entry->text, strlen(entry->text));
	GBytes *unread = text;
	g_autoptr(JsonScanner) scanner = json_scanner_new(read_bytes_once, &unread, entry->key);
	struct member_search search = { key };

	json_scan_members(scanner, take_if_sought, &search, NULL);
	return search.value;
}

GPtrArray *repodata_files(const struct repodata *repodata)
{
	g_autoptr(GPtrArray) all = strings_new();
	GPtrArray *files = strings_new();

	for (guint i = 0; i < repodata->sections->len; i++) {
		const struct section *section = repodata->sections->pdata[i];
		GTreeNode *node =
			lists_packages(section) ? g_tree_node_first(section->records) : NULL;

		for (; node; node = g_tree_node_next(node))
			g_ptr_array_add(all, file_of_key(section, g_tree_node_key(node)));
	}
	strings_sort(all);
	for (guint i = 0; i < all->len; i++)
		if (!i || !str_equal(all->pdata[i], all->pdata[i - 1]))
			strings_add(files, all->pdata[i]);
	return files;
}

/* Where a file is listed. Of several records, one under "v3" counts. */
struct place {
	const char *text;
	bool is_v3;
	unsigned times;
};

static struct place find_place(const struct repodata *repodata, const char *file)
{
	struct place place = { 0 };

	for (guint i = 0; i < repodata->sections->len; i++) {
		const struct section *section = repodata->sections->pdata[i];
		g_autofree char *key = key_of_file(section, file);
		const char *text = key ? g_tree_lookup(section->records, key) : NULL;

		if (text)
			place = (struct place){ text, section->is_v3, place.times + 1 };
	}
	return place;
}

bool repodata_has(const struct repodata *repodata, const char *file)
{
	return find_place(repodata, file).times > 0;
}

struct package_record *repodata_get(const struct repodata *repodata, const char *file)
{
	g_autoptr(json_t) json = parse_value(find_place(repodata, file).text);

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
	g_autoptr(json_t) info = repodata_info(repodata);

	json_object_set_new(info, REPODATA_REVISION_KEY, json_integer(revision));
	put_json(repodata, repodata->extras, "info", info);
	repodata->changed = true;
}

static void unlist(struct repodata *repodata, const char *file)
{
	for (guint i = 0; i < repodata->sections->len; i++) {
		const struct section *section = repodata->sections->pdata[i];
		g_autofree char *key = key_of_file(section, file);

		if (key && g_tree_remove(section->records, key))
			repodata->v3_changed |= section->is_v3;
	}
}

static void put_record(struct repodata *repodata, const char *file,
		       const struct package_record *record, bool is_v3)
{
	bool is_conda = g_str_has_suffix(file, ".conda");
	const char *classic = is_conda ? REPODATA_CONDA_SECTION : REPODATA_TAR_SECTION;
	const char *extension = is_conda ? "conda" : "tar.bz2";
	const struct section *section = get_section(repodata, is_v3 ? extension : classic, is_v3);
	g_autofree char *key = key_of_file(section, file);

	put_json(repodata, section->records, key, record->stored);
	repodata->v3_changed |= is_v3;
}

static bool belongs_in_v3(const char *file, const struct package_record *record)
{
	return record && package_has_extension(file) && package_record_needs_v3(record);
}

bool repodata_is_misplaced(const struct repodata *repodata, const char *file)
{
	struct place place = find_place(repodata, file);

	if (place.times != 1 || place.is_v3 || !record_text_may_need_v3(place.text))
		return place.times > 1;
	g_autoptr(PackageRecord) record = repodata_get(repodata, file);

	return belongs_in_v3(file, record);
}

bool repodata_set(struct repodata *repodata, const char *file, const struct package_record *record)
{
	struct place place = find_place(repodata, file);
	g_autoptr(PackageRecord) old = repodata_get(repodata, file);
	/* Any record may be under "v3", so one that another indexer put there stays. */
	bool is_v3 = record && (place.is_v3 || belongs_in_v3(file, record));
	g_autoptr(PackageRecord) listed =
		is_v3 ? package_record_for_v3(record) : package_record_ref(record);

	if (listed ? place.times == 1 && place.is_v3 == is_v3 && package_records_equal(old, listed)
		   : !place.times)
		return false;
	unlist(repodata, file);
	if (listed)
		put_record(repodata, file, listed, is_v3);
	repodata->changed = true;
	return true;
}

bool repodata_list(struct repodata *repodata, const char *file, const struct package_record *record)
{
	if (!record)
		return repodata_set(repodata, file, NULL);
	g_autoptr(PackageRecord) old = repodata_get(repodata, file);
	g_autoptr(json_t) json = json_copy(record->stored);
	g_autoptr(json_t) time = package_records_same_bytes(old, record)
					 ? json_incref(json_object_get(old->stored, INDEXED_KEY))
					 : json_integer(g_get_real_time() / 1000);

	/* A package has no say in this. */
	json_object_del(json, INDEXED_KEY);
	if (time)
		json_object_set(json, INDEXED_KEY, time);
	g_autoptr(PackageRecord) stamped = package_record_from_json(json);

	return repodata_set(repodata, file, stamped);
}

static void summarise_v3(const struct repodata *repodata, json_t *summary)
{
	g_autoptr(GArray) entries = repodata_entries(repodata);
	json_int_t count = 0, oldest = INT64_MAX, newest = INT64_MIN;

	for (guint i = 0; i < entries->len; i++) {
		const struct repodata_entry *entry =
			&g_array_index(entries, struct repodata_entry, i);
		g_autoptr(json_t) time =
			entry->is_v3 ? repodata_entry_member(entry, INDEXED_KEY) : NULL;

		count += entry->is_v3;
		if (json_is_integer(time)) {
			oldest = MIN(oldest, json_integer_value(time));
			newest = MAX(newest, json_integer_value(time));
		}
	}
	json_object_set_new(summary, "n_packages", json_integer(count));
	json_object_del(summary, "oldest");
	json_object_del(summary, "newest");
	if (oldest <= newest)
		json_object_update_new(summary,
				       json_pack("{sI sI}", "oldest", oldest, "newest", newest));
}

/*
 * The summary of "v3" in `info`, or NULL. Drafts of CEP 48 had a list of summaries, and clients of
 * that time (pixi 0.69) reject a subdir with the final form. So an index gets none from us.
 */
static json_t *find_v3_summary(const json_t *info)
{
	json_t *summaries = json_object_get(info, REPODATA_V3_SUMMARY_KEY);

	if (json_is_object(summaries))
		return json_object_member(summaries, REPODATA_V3);
	for (size_t i = 0; i < json_array_size(summaries); i++)
		if (json_get_int(json_array_get(summaries, i), "revision") == 3)
			return json_array_get(summaries, i);
	return NULL;
}

json_t *repodata_info(const struct repodata *repodata)
{
	g_autoptr(json_t) stored = get_extra(repodata, "info");
	json_t *info = json_is_object(stored) ? json_incref(stored) : json_object();
	json_t *summary = repodata->v3_changed ? find_v3_summary(info) : NULL;

	if (summary)
		summarise_v3(repodata, summary);
	return info;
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

bool repodata_is_blank(const struct repodata *repodata)
{
	return !repodata->had_section;
}

bool repodata_changed(const struct repodata *repodata)
{
	return repodata->changed;
}

static void write_extras(GString *out, const struct repodata *repodata)
{
	g_autoptr(json_t) info = repodata->v3_changed ? repodata_info(repodata) : NULL;
	g_autofree char *new_info = info ? json_compact(info) : NULL;

	if (new_info)
		write_member("info", new_info, out);
	for (GTreeNode *node = g_tree_node_first(repodata->extras); node;
	     node = g_tree_node_next(node))
		if (!new_info || !str_equal(g_tree_node_key(node), "info"))
			write_member(g_tree_node_key(node), g_tree_node_value(node), out);
}

GBytes *repodata_to_bytes(const struct repodata *repodata)
{
	GString *out = g_string_new("{");
	bool in_v3 = false;

	write_extras(out, repodata);
	for (guint i = 0; i < repodata->sections->len; i++) {
		const struct section *section = repodata->sections->pdata[i];

		if (section->is_v3 && !in_v3)
			write_member(REPODATA_V3, "{", out);
		in_v3 = section->is_v3;
		write_member((char *)section->name, "{", out);
		g_tree_foreach(section->records, write_member, out);
		g_string_append(out, "\n}");
	}
	return g_string_free_to_bytes(g_string_append(out, in_v3 ? "}\n}\n" : "\n}\n"));
}
