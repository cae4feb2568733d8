/* Also the functions that need every member, of conda/wheel.h. */
#include "conda/wheel_archive.h"

#include "base/str.h"
#include "conda/wheel_record.h"

static int compare_members(const void *a, const void *b)
{
	return strcmp((*(struct zip_entry *const *)a)->name, (*(struct zip_entry *const *)b)->name);
}

static bool fail_member(const struct wheel_archive *archive, const char *name, const char *why,
			GError **error)
{
	g_autofree char *shown = str_printable(name);

	return fail(error, ERR_INVALID, "%s: its member %s %s", archive->source->name, shown, why);
}

static bool is_plain_path(const char *name)
{
	for (const char *at = name; *at; at++)
		if (g_ascii_iscntrl(*at) || *at == '\\')
			return false;
	return g_utf8_validate(name, -1, NULL) && path_is_contained(name);
}

static bool check_member(struct wheel_archive *archive, guint index, GError **error)
{
	const struct zip_entry *const *members = (const void *)archive->members->pdata;
	const char *name = members[index]->name;
	g_autofree char *top = g_strndup(name, strcspn(name, "/"));

	if (!is_plain_path(name))
		return fail_member(archive, name, "has no name that can be installed", error);
	if (index && str_equal(name, members[index - 1]->name))
		return fail_member(archive, name, "is there twice", error);
	if (!g_str_has_suffix(top, WHEEL_INFO_SUFFIX) || str_equal(top, archive->dist_info))
		return true;
	if (archive->dist_info)
		return fail_member(archive, name, "is in a second " WHEEL_INFO_SUFFIX, error);
	archive->dist_info = g_steal_pointer(&top);
	return true;
}

struct wheel_archive *wheel_archive_open(struct byte_source *source, GError **error)
{
	g_autoptr(WheelArchive) archive = g_new0(struct wheel_archive, 1);
	GPtrArray *members = archive->members = zip_list(source, "wheel", error);

	archive->source = source;
	if (!members)
		return NULL;
	for (guint i = members->len; i-- > 0;)
		if (g_str_has_suffix(((struct zip_entry *)members->pdata[i])->name, "/"))
			g_ptr_array_remove_index_fast(members, i);
	g_ptr_array_sort(members, compare_members);
	for (guint i = 0; i < members->len; i++)
		if (!check_member(archive, i, error))
			return NULL;
	if (!archive->dist_info)
		return or_null(fail(error, ERR_INVALID,
				    "%s is not a wheel: it has no " WHEEL_INFO_SUFFIX " folder",
				    source->name));
	return g_steal_pointer(&archive);
}

void wheel_archive_free(struct wheel_archive *archive)
{
	if (!archive)
		return;
	g_clear_pointer(&archive->members, g_ptr_array_unref);
	g_free(archive->dist_info);
	g_free(archive);
}

const char *wheel_archive_info_name(const struct wheel_archive *archive,
				    const struct zip_entry *member)
{
	return path_within(member->name, archive->dist_info);
}

static bool append_text(void *text, const void *bytes, size_t size, GError **error G_GNUC_UNUSED)
{
	g_string_append_len(text, bytes, (gssize)size);
	return true;
}

GBytes *wheel_archive_read(const struct wheel_archive *archive, const char *name, GError **error)
{
	for (guint i = 0; i < archive->members->len; i++) {
		const struct zip_entry *member = archive->members->pdata[i];

		if (!str_equal(wheel_archive_info_name(archive, member), name))
			continue;
		if (member->size > PACKAGE_INFO_FILE_MAX_BYTES)
			return or_null(fail_member(archive, member->name, "is too large", error));
		g_autoptr(GString) text = g_string_new(NULL);

		return zip_unpack(archive->source, member, append_text, text, error)
			       ? g_string_free_to_bytes(g_steal_pointer(&text))
			       : NULL;
	}
	return or_null(fail(error, ERR_NOT_FOUND, "%s has no %s in its " WHEEL_INFO_SUFFIX,
			    archive->source->name, name));
}

bool wheel_archive_is_record(const struct wheel_archive *archive, const struct zip_entry *member)
{
	const char *name = wheel_archive_info_name(archive, member);

	return name && g_strv_contains(STRV("RECORD", "RECORD.jws", "RECORD.p7s"), name);
}

/* From each path to its "KIND=DIGEST". */
static GHashTable *read_record(const struct wheel_archive *archive, GError **error)
{
	g_autoptr(GBytes) record = wheel_archive_read(archive, "RECORD", error);

	if (!record)
		return or_null(fail_as(error, ERR_INVALID));
	g_autoptr(GPtrArray) files = wheel_record_parse(g_bytes_get_data(record, NULL) ?: "");
	GHashTable *digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for (guint i = 0; i < files->len; i++) {
		const struct wheel_file *file = files->pdata[i];

		g_hash_table_insert(digests, g_strdup(file->path), g_strdup(file->digest));
	}
	return digests;
}

static bool add_to_hash(void *hasher, const void *bytes, size_t size, GError **error G_GNUC_UNUSED)
{
	hasher_add(hasher, bytes, size);
	return true;
}

static bool check_digest(const struct wheel_archive *archive, const struct zip_entry *member,
			 const char *listed, GError **error)
{
	enum hash_kind kind = HASH_SHA512;

	if (str_empty(listed))
		return fail_member(archive, member->name, "has no hash in RECORD", error);
	while (kind < HASH_SHA256 && !g_str_has_prefix(listed, hash_name(kind)))
		kind++;
	if (!g_str_has_prefix(listed, hash_name(kind)))
		return fail_member(archive, member->name,
				   "has a hash in RECORD that is not SHA-256, SHA-384 or SHA-512",
				   error);
	g_autoptr(Hasher) hasher = hasher_new(kind);

	if (!zip_unpack(archive->source, member, add_to_hash, hasher, error))
		return false;
	g_autofree char *actual = wheel_record_digest(hasher, kind);

	return str_equal(actual, listed) ||
	       fail_member(archive, member->name, "does not have the hash that RECORD says", error);
}

static bool check_record(const struct wheel_archive *archive, GError **error)
{
	g_autoptr(GHashTable) digests = read_record(archive, error);
	GHashTableIter rest;
	gpointer path;

	if (!digests)
		return false;
	for (guint i = 0; i < archive->members->len; i++) {
		const struct zip_entry *member = archive->members->pdata[i];

		if (!wheel_archive_is_record(archive, member) &&
		    !check_digest(archive, member, g_hash_table_lookup(digests, member->name),
				  error))
			return false;
		g_hash_table_remove(digests, member->name);
	}
	g_hash_table_iter_init(&rest, digests);
	return !g_hash_table_iter_next(&rest, &path, NULL) ||
	       fail_member(archive, path, "is in RECORD, but is missing", error);
}

bool wheel_check_whole(const char *path, GError **error)
{
	g_autoptr(ByteSource) source = byte_source_from_file(path, error);
	g_autoptr(WheelArchive) archive = source ? wheel_archive_open(source, error) : NULL;

	return archive && check_record(archive, error);
}

static const char *member_name(const struct wheel_archive *archive, guint index)
{
	return index < archive->members->len
		       ? ((struct zip_entry *)archive->members->pdata[index])->name
		       : NULL;
}

/* The first member that is not the same in both, or NULL. RECORD differs with any other. */
static const char *first_difference(const struct wheel_archive *a, const struct wheel_archive *b)
{
	for (guint i = 0; i < MAX(a->members->len, b->members->len); i++) {
		const char *our_name = member_name(a, i), *their_name = member_name(b, i);

		if (!our_name || !their_name)
			return our_name ?: their_name;
		if (!str_equal(our_name, their_name))
			return strcmp(our_name, their_name) < 0 ? our_name : their_name;
		const struct zip_entry *ours = a->members->pdata[i], *theirs = b->members->pdata[i];

		if (!wheel_archive_is_record(a, ours) &&
		    (ours->crc != theirs->crc || ours->mode != theirs->mode))
			return our_name;
	}
	return NULL;
}

bool wheel_explain_clash(const char *path, const char *other_path, GError **error)
{
	g_autoptr(ByteSource) source = byte_source_from_file(path, NULL);
	g_autoptr(ByteSource) other_source = byte_source_from_file(other_path, NULL);
	g_autoptr(WheelArchive) ours = source ? wheel_archive_open(source, NULL) : NULL;
	g_autoptr(WheelArchive) theirs =
		other_source ? wheel_archive_open(other_source, NULL) : NULL;
	const char *member = ours && theirs ? first_difference(ours, theirs) : NULL;

	if (member)
		fail_hint(error, "the first file that differs is %s", member);
	return fail_hint(error, "give each variant's wheel its own name, tag or local version "
				"(1.0+cuda12), or set extra.pkgtool.wheels for only one of them");
}
