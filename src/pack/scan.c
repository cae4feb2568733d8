#include "pack/scan.h"

#include "base/byte_source.h"
#include "base/str.h"
#include "conda/paths.h"
#include "pack/write.h"

#define BLOCK_SIZE (256 << 10)

/* A NUL within this many bytes of the start makes a file binary. */
#define SNIFF_SIZE 1024

struct scanner {
	const char *prefix;
	const char *const *secrets;
	struct task *task;
	uint64_t done_bytes;
	Hasher *hasher;

	/* A block, after as much of the one before as a match could start in. */
	char *buffer;
	size_t overlap;
};

struct discoveries {
	bool binary;
	bool holds_prefix;
};

static const char *secret_value(const char *secret)
{
	const char *equals = strchr(secret, '=');

	return equals ? equals + 1 : secret;
}

struct scanner *scanner_new(const char *prefix, const char *const *secrets, struct task *task)
{
	struct scanner *scanner = g_new(struct scanner, 1);
	size_t overlap = prefix ? strlen(prefix) : 0;

	for (const char *const *secret = secrets; secret && *secret; secret++)
		overlap = MAX(overlap, strlen(*secret));
	*scanner = (struct scanner){
		.prefix = prefix,
		.secrets = secrets,
		.task = task,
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

/* `holder` says where the bytes are from. */
static bool refuse_secrets(const struct scanner *scanner, const char *bytes, size_t size,
			   const char *holder, GError **error)
{
	for (const char *const *secret = scanner->secrets; secret && *secret; secret++) {
		const char *value = secret_value(*secret);
		size_t length = strlen(value);

		if (length < PACKAGE_SECRET_MIN_LENGTH || !memmem(bytes, size, value, length))
			continue;
		fail(error, ERR_FAILED, "%s holds the value of the secret %.*s", holder,
		     (int)MAX(value - *secret - 1, 0), *secret);
		return fail_hint(error,
				 "keep it out of the package, or pass it in script.env if it "
				 "is not secret");
	}
	return true;
}

static bool looks_binary(const char *bytes, size_t size)
{
	return memchr(bytes, '\0', MIN(size, SNIFF_SIZE)) ||
	       (size >= 4 && (!memcmp(bytes, "%PDF", 4) || !memcmp(bytes, "\x89PNG", 4)));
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
			   const struct member *member, struct discoveries *found, GError **error)
{
	g_autoptr(ByteSource) source = open_content(member, error);
	const char *prefix = member->prefix_rule == PREFIX_IGNORE ? NULL : scanner->prefix;
	size_t held = 0;

	for (uint64_t done = 0; source && done < member->size; done += BLOCK_SIZE) {
		size_t size = MIN(BLOCK_SIZE, member->size - done), filled = held + size;
		char *block = scanner->buffer + held;

		if (!byte_source_read(source, done, block, size, error) ||
		    !refuse_secrets(scanner, scanner->buffer, filled, member->path, error) ||
		    !tar_writer_add(tar, block, size, error))
			return false;
		hasher_add(scanner->hasher, block, size);
		if (done == 0)
			found->binary = looks_binary(block, size);
		if (prefix && !found->holds_prefix)
			found->holds_prefix =
				memmem(scanner->buffer, filled, prefix, strlen(prefix));
		held = MIN(filled, scanner->overlap);
		memmove(scanner->buffer, scanner->buffer + filled - held, held);
		task_progress(scanner->task, scanner->done_bytes += size);
	}
	return source != NULL;
}

/* NULL if the prefix is not to be replaced. */
static const char *file_mode(enum prefix_rule rule, struct discoveries found)
{
	if (!found.holds_prefix || (rule == PREFIX_DETECT_TEXT_ONLY && found.binary))
		return NULL;
	if (rule == PREFIX_AS_TEXT)
		return "text";
	return rule == PREFIX_AS_BINARY || found.binary ? "binary" : "text";
}

static bool check_names(const struct scanner *scanner, const struct member *member, GError **error)
{
	const char *target = member->link_target ? member->link_target : "";

	if (!refuse_secrets(scanner, member->path, strlen(member->path), "a file's name", error) ||
	    !refuse_secrets(scanner, target, strlen(target), member->path, error))
		return false;
	if (g_utf8_validate(member->path, -1, NULL))
		return true;
	g_autofree char *shown = str_printable(member->path);

	fail(error, ERR_FAILED, "the name %s is not UTF-8, so a package cannot list it", shown);
	return fail_hint(error, "rename the file, or exclude it in build.files");
}

static bool write_header(struct tar_writer *tar, const struct member *member, int64_t timestamp,
			 GError **error)
{
	g_autoptr(ArchiveEntry) entry = archive_entry_new();

	archive_entry_copy_pathname(entry, member->path);
	archive_entry_set_mtime(entry, timestamp, 0);
	if (member->link_target) {
		archive_entry_set_mode(entry, AE_IFLNK | 0755);
		archive_entry_copy_symlink(entry, member->link_target);
	} else {
		archive_entry_set_mode(entry, AE_IFREG | (member->executable ? 0755 : 0644));
		archive_entry_set_size(entry, member->size);
	}
	return tar_writer_begin(tar, entry, error);
}

bool scanner_add(struct scanner *scanner, struct tar_writer *tar, const struct member *member,
		 int64_t timestamp, GPtrArray *paths, GError **error)
{
	struct discoveries found = { 0 };

	if (!check_names(scanner, member, error) || !write_header(tar, member, timestamp, error) ||
	    (!member->link_target && !stream_content(scanner, tar, member, &found, error)))
		return false;
	struct package_path *entry = package_paths_add(
		paths, member->path, member->link_target ? "softlink" : "hardlink");

	entry->size = (int64_t)member->size;
	entry->sha256 = member->link_target ? NULL : hasher_finish(scanner->hasher);
	entry->file_mode = g_strdup(file_mode(member->prefix_rule, found));
	entry->placeholder = entry->file_mode ? g_strdup(scanner->prefix) : NULL;
	entry->no_link = member->no_link;
	return true;
}
