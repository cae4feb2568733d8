#include "pack/scan.h"

#include "base/byte_source.h"
#include "base/str.h"
#include "conda/paths.h"
#include "pack/embedded.h"
#include "pack/secrets.h"

#define BLOCK_SIZE (256 << 10)

struct scanner {
	const struct package_request *request;
	GPtrArray *warnings;
	uint64_t done_bytes;
	Hasher *hasher;

	/* A block, after as much of the one before as a match could start in. */
	char *buffer;
	size_t overlap;
};

struct scanner *scanner_new(const struct package_request *request, GPtrArray *warnings)
{
	struct scanner *scanner = g_new(struct scanner, 1);
	size_t overlap = MAX(EMBEDDED_REACH, secrets_reach(request->secrets));

	*scanner = (struct scanner){
		.request = request,
		.warnings = warnings,
		.hasher = hasher_new(HASH_SHA256),
		.buffer = g_malloc(overlap + BLOCK_SIZE),
		.overlap = overlap,
	};
	return scanner;
}

void scanner_free(struct scanner *scanner)
{
	if (!scanner)
		return;
	hasher_free(scanner->hasher);
	g_free(scanner->buffer);
	g_free(scanner);
}

static struct byte_source *open_content(const struct member *member, GError **error)
{
	if (!member->source)
		return byte_source_from_memory(
			member->path, g_bytes_get_data(member->content, NULL), member->size);
	g_autoptr(ByteSource) source = byte_source_from_file(member->source, error);

	if (source && source->size != member->size)
		return or_null(fail(error, ERR_FAILED, "%s changed while it was being packaged",
				    member->path));
	return g_steal_pointer(&source);
}

static bool stream_content(struct scanner *scanner, struct tar_writer *tar,
			   const struct member *member, struct embedded *found, GError **error)
{
	g_autoptr(ByteSource) source = open_content(member, error);
	size_t held = 0;

	for (uint64_t done = 0; source && done < member->size; done += BLOCK_SIZE) {
		size_t size = MIN(BLOCK_SIZE, member->size - done), filled = held + size;
		char *block = scanner->buffer + held;

		if (!byte_source_read(source, done, block, size, error) ||
		    !secrets_refuse(scanner->request->secrets, scanner->buffer, filled,
				    member->path, error) ||
		    !tar_writer_add(tar, block, size, error))
			return false;
		hasher_add(scanner->hasher, block, size);
		held = done + size < member->size ? MIN(filled, scanner->overlap) : 0;
		embedded_search(found, scanner->buffer, filled - held, filled);
		memmove(scanner->buffer, scanner->buffer + filled - held, held);
		task_progress(scanner->request->task, scanner->done_bytes += size);
	}
	return source != NULL;
}

static bool check_names(const struct scanner *scanner, const struct member *member, GError **error)
{
	const char *target = member->link_target ? member->link_target : "";

	if (!secrets_refuse(scanner->request->secrets, member->path, strlen(member->path),
			    "a file's name", error) ||
	    !secrets_refuse(scanner->request->secrets, target, strlen(target), member->path, error))
		return false;
	if (g_utf8_validate(member->path, -1, NULL))
		return true;
	g_autofree char *shown = str_printable(member->path);

	fail(error, ERR_FAILED, "the name %s is not UTF-8, so a package cannot list it", shown);
	return fail_hint(error, "rename the file, or exclude it in build.files");
}

static bool write_header(struct tar_writer *tar, const struct member *member,
			 const struct package_request *request, GError **error)
{
	g_autoptr(ArchiveEntry) entry = archive_entry_new();
	mode_t mode =
		(member->executable ? 0755 : 0644) | (request->style.group_writable ? S_IWGRP : 0);

	archive_entry_copy_pathname(entry, member->path);
	archive_entry_set_mtime(entry, request->timestamp, 0);
	if (member->link_target) {
		archive_entry_set_mode(entry, AE_IFLNK | 0755);
		archive_entry_copy_symlink(entry, member->link_target);
	} else {
		archive_entry_set_mode(entry, AE_IFREG | mode);
		archive_entry_set_size(entry, member->size);
	}
	return tar_writer_begin(tar, entry, error);
}

bool scanner_add(struct scanner *scanner, struct tar_writer *tar, const struct member *member,
		 GPtrArray *paths, GError **error)
{
	struct embedded found = { scanner->request->payload, member };

	if (!check_names(scanner, member, error) ||
	    !write_header(tar, member, scanner->request, error) ||
	    (!member->link_target && !stream_content(scanner, tar, member, &found, error)))
		return false;
	struct package_path *entry = package_paths_add(
		paths, member->path, member->link_target ? "softlink" : "hardlink");

	entry->size = (int64_t)member->size;
	entry->sha256 = member->link_target ? NULL : hasher_finish(scanner->hasher);
	entry->file_mode = g_strdup(embedded_file_mode(&found));
	entry->placeholder = entry->file_mode ? g_strdup(embedded_placeholder(&found)) : NULL;
	entry->no_link = member->no_link;
	embedded_warn(&found, scanner->warnings);
	return true;
}
