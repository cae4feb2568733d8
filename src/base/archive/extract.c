#include "base/archive/extract.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/archive/archive_reader.h"
#include "base/confined.h"
#include "base/fs.h"
#include "base/str.h"

struct extraction {
	const char *origin;
	const char *folder;
	struct confined *confined;
	struct archive_reader *reader;
};

bool extract_knows_name(const char *name)
{
	static const char *const endings[] = {
		".tar",    ".tar.gz", ".tgz",      ".taz",   ".tar.bz2", ".tbz",
		".tbz2",   ".tz2",    ".tar.xz",   ".txz",   ".tar.zst", ".tzst",
		".tar.lz", ".tlz",    ".tar.lzma", ".tar.z", ".zip",     ".7z",
	};
	g_autofree char *lower = g_ascii_strdown(name, -1);

	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
		if (g_str_has_suffix(lower, endings[i]))
			return true;
	return false;
}

static bool copy_content(const struct extraction *job, int fd, const char *path, int64_t size,
			 GError **error)
{
	struct archive_block block;
	int64_t written = 0;

	while (archive_reader_block(job->reader, &block, error)) {
		if (!block.data)
			return written >= size || ftruncate(fd, size) == 0 ||
			       fail_errno(error, "cannot write %s", path);
		if (block.offset != written && lseek(fd, block.offset, SEEK_SET) < 0)
			return fail_errno(error, "cannot write %s", path);
		if (!fs_write_fd(fd, block.data, block.size, path, error))
			return false;
		written = block.offset + block.size;
	}
	return false;
}

/* Says which archive a refused path is from. Errors of the reader name it already. */
static bool fail_in_archive(const struct extraction *job, GError **error)
{
	return fail_context(error, "cannot extract %s", job->origin);
}

static bool extract_file(const struct extraction *job, struct archive_entry *entry, GError **error)
{
	const char *relative = archive_entry_pathname(entry);
	g_autofree char *path = path_join(job->folder, relative);
	AUTO_CLOSE int fd =
		confined_create(job->confined, relative, archive_entry_perm(entry) | 0400, error);
	const struct timespec time = { archive_entry_mtime(entry),
				       archive_entry_mtime_nsec(entry) };

	if (fd < 0)
		return fail_in_archive(job, error);
	if (!copy_content(job, fd, path, archive_entry_size(entry), error))
		return false;
	if (archive_entry_mtime_is_set(entry))
		futimens(fd, (struct timespec[]){ time, time });
	return true;
}

static bool extract_hard_link(const struct extraction *job, const char *relative,
			      const char *target, GError **error)
{
	struct place from, to;

	if (str_equal(relative, target))
		return true;
	if (!confined_locate(job->confined, target, &from, error))
		return false;
	AUTO_CLOSE int from_folder = fcntl(from.folder, F_DUPFD_CLOEXEC, 0);

	if (!confined_locate(job->confined, relative, &to, error))
		return false;
	unlinkat(to.folder, to.name, 0);
	return linkat(from_folder, from.name, to.folder, to.name, 0) == 0 ||
	       fail_errno(error, "cannot link %s/%s to %s", job->folder, relative, target);
}

static bool extract_entry(const struct extraction *job, struct archive_entry *entry, GError **error)
{
	const char *relative = archive_entry_pathname(entry);
	const char *hard_link = archive_entry_hardlink(entry);
	const char *link = archive_entry_symlink(entry);
	mode_t type = archive_entry_filetype(entry);
	bool done = true; /* devices and FIFOs are left out */

	if (hard_link)
		done = extract_hard_link(job, relative, hard_link, error);
	else if (type == AE_IFREG)
		return extract_file(job, entry, error);
	else if (type == AE_IFDIR)
		done = str_empty(relative) || confined_make_folder(job->confined, relative, error);
	else if (type == AE_IFLNK)
		done = confined_symlink(job->confined, relative, link ? link : "", error);
	return done || fail_in_archive(job, error);
}

/* `part` names a tar within a .conda, or is NULL for a plain archive. */
static bool extract_part(struct byte_source *source, const char *part, const char *folder,
			 GError **error)
{
	g_autoptr(ArchiveReader) reader = part ? archive_reader_open_part(source, part, error)
					       : archive_reader_open(source, error);
	g_autoptr(Confined) confined = reader ? confined_open(folder, true, error) : NULL;
	const struct extraction job = { source->name, folder, confined, reader };
	struct archive_entry *entry;

	while (confined && archive_reader_next(reader, &entry, error)) {
		if (!entry)
			return true;
		if (!extract_entry(&job, entry, error))
			return false;
	}
	return false;
}

bool extract_archive(const char *path, const char *folder, GError **error)
{
	g_autoptr(ByteSource) source = byte_source_from_file(path, error);

	return source && extract_part(source, NULL, folder, error);
}

bool extract_package(const char *path, const char *folder, GError **error)
{
	g_autoptr(ByteSource) source = byte_source_from_file(path, error);

	if (!source)
		return false;
	if (archive_is_tar_package(source))
		return extract_part(source, NULL, folder, error);
	/* info/ comes last, so that no payload file stands in for the metadata. */
	return extract_part(source, "pkg-", folder, error) &&
	       extract_part(source, "info-", folder, error);
}

bool extract_package_info(const char *path, const char *folder, GError **error)
{
	g_autoptr(ByteSource) source = byte_source_from_file(path, error);

	return source &&
	       extract_part(source, archive_is_tar_package(source) ? NULL : "info-", folder, error);
}
