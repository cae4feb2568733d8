/* The part of conda/package.h that gets info/ out of a package file or an extracted folder. */
#include "conda/package.h"

#include "base/archive/archive_reader.h"
#include "base/fs.h"
#include "base/str.h"

/* What keeping a file costs beyond its content, so that many empty ones also meet the limit. */
#define FILE_OVERHEAD 256

struct info_reading {
	struct package_info *info;
	const char *const *wanted;
	uint64_t total;
};

struct package_info *package_info_new(const char *origin)
{
	struct package_info *info = g_new(struct package_info, 1);

	info->origin = g_strdup(origin);
	info->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					    (GDestroyNotify)g_bytes_unref);
	return info;
}

void package_info_free(struct package_info *info)
{
	if (!info)
		return;
	g_hash_table_unref(info->files);
	g_free(info->origin);
	g_free(info);
}

static bool is_wanted(const struct info_reading *reading, const char *name)
{
	for (const char *const *want = reading->wanted; want && *want; want++)
		if (g_str_has_suffix(*want, "/") ? g_str_has_prefix(name, *want)
						 : str_equal(name, *want))
			return true;
	return !reading->wanted;
}

static bool has_all(const struct info_reading *reading)
{
	for (const char *const *want = reading->wanted; want && *want; want++)
		if (!g_hash_table_contains(reading->info->files, *want))
			return false;
	return reading->wanted != NULL;
}

static bool reserve(struct info_reading *reading, const char *name, uint64_t size, GError **error)
{
	if (size > PACKAGE_INFO_FILE_MAX_BYTES)
		return fail(error, ERR_INVALID, "%s: info/%s is over the limit of %d MiB",
			    reading->info->origin, name, PACKAGE_INFO_FILE_MAX_BYTES >> 20);
	reading->total += size + strlen(name) + FILE_OVERHEAD;
	if (reading->total > PACKAGE_INFO_MAX_BYTES)
		return fail(error, ERR_INVALID, "%s: its metadata is over the limit of %d MiB",
			    reading->info->origin, PACKAGE_INFO_MAX_BYTES >> 20);
	return true;
}

static void keep(struct info_reading *reading, const char *name, char *content, size_t size)
{
	g_hash_table_insert(reading->info->files, g_strdup(name), g_bytes_new_take(content, size));
}

static bool keep_entry(struct info_reading *reading, struct archive_reader *reader,
		       const char *name, uint64_t size, GError **error)
{
	struct archive_block block;

	if (!reserve(reading, name, size, error))
		return false;
	g_autofree char *content = g_malloc0(size + 1);

	while (archive_reader_block(reader, &block, error)) {
		if (!block.data) {
			keep(reading, name, g_steal_pointer(&content), size);
			return true;
		}
		if ((uint64_t)block.offset > size || block.size > size - block.offset)
			return fail(error, ERR_INVALID, "%s is corrupt: info/%s has the wrong size",
				    reading->info->origin, name);
		memcpy(content + block.offset, block.data, block.size);
	}
	return false;
}

/* The entry's name within info/, or NULL for anything but a file there. */
static const char *info_name(struct archive_entry *entry)
{
	const char *path = archive_entry_pathname(entry);

	if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
		return NULL;
	const char *name = path_within(g_str_has_prefix(path, "./") ? path + 2 : path, "info");

	return name && path_is_contained(name) ? name : NULL;
}

static bool read_archive(struct info_reading *reading, struct archive_reader *reader,
			 GError **error)
{
	struct archive_entry *entry;

	while (!has_all(reading)) {
		if (!archive_reader_next(reader, &entry, error))
			return false;
		if (!entry)
			break;
		const char *name = info_name(entry);

		if (name && is_wanted(reading, name) &&
		    !keep_entry(reading, reader, name, archive_entry_size(entry), error))
			return false;
	}
	return true;
}

struct package_info *package_info_read_source(struct byte_source *source, const char *const *wanted,
					      GError **error)
{
	g_autoptr(ArchiveReader) reader =
		archive_is_tar_package(source) ? archive_reader_open(source, error)
					       : archive_reader_open_part(source, "info-", error);
	g_autoptr(PackageInfo) info = package_info_new(source->name);
	struct info_reading reading = { info, wanted };

	return reader && read_archive(&reading, reader, error) ? g_steal_pointer(&info) : NULL;
}

static bool holds_wanted(const struct info_reading *reading, const char *folder)
{
	g_autofree char *inside = g_strconcat(folder, "/", NULL);

	for (const char *const *want = reading->wanted; want && *want; want++)
		if (g_str_has_prefix(*want, inside))
			return true;
	return is_wanted(reading, inside);
}

static enum walk_action keep_visited(const struct walk_entry *entry, void *data, GError **error)
{
	struct info_reading *reading = data;
	size_t size;

	if (S_ISDIR(entry->info.st_mode))
		return holds_wanted(reading, entry->relative) ? WALK_CONTINUE : WALK_SKIP;
	if (!S_ISREG(entry->info.st_mode) || !is_wanted(reading, entry->relative))
		return WALK_CONTINUE;
	if (!reserve(reading, entry->relative, entry->info.st_size, error))
		return WALK_FAIL;
	char *content = fs_read(entry->path, PACKAGE_INFO_FILE_MAX_BYTES, &size, error);

	if (!content)
		return WALK_FAIL;
	keep(reading, entry->relative, content, size);
	return WALK_CONTINUE;
}

static struct package_info *read_folder(const char *path, const char *const *wanted, GError **error)
{
	g_autofree char *folder = path_join(path, "info");
	g_autoptr(PackageInfo) info = package_info_new(path);
	struct info_reading reading = { info, wanted };
	struct stat status;

	if (lstat(folder, &status) < 0 || !S_ISDIR(status.st_mode))
		return or_null(fail(error, ERR_INVALID,
				    "%s is not a conda package: it has no info folder", path));
	return fs_walk(folder, keep_visited, &reading, error) ? g_steal_pointer(&info) : NULL;
}

struct package_info *package_info_read(const char *path, const char *const *wanted, GError **error)
{
	if (fs_is_dir(path))
		return read_folder(path, wanted, error);
	g_autoptr(ByteSource) source = byte_source_from_file(path, error);

	return source ? package_info_read_source(source, wanted, error) : NULL;
}
