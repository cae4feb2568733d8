/* Changes an ELF file's search path. */
#include "pack/elf/elf.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/tool.h"

static bool write_at(int fd, uint64_t offset, const void *data, size_t size)
{
	return pwrite(fd, data, size, offset) == (ssize_t)size;
}

/* Fills the old text's room with `text` and padding, so that nothing of the old path is left. */
static bool write_text(int fd, const struct elf_search_path *path, const char *text, char padding)
{
	g_autofree char *padded = g_malloc0(path->room + 1);

	memset(padded, padding, MAX(path->room, 1) - 1);
	g_strlcpy(padded, text, path->room);
	return write_at(fd, path->text_offset, padded, path->room);
}

/* Turns the entry into a DT_RPATH with the text at `text_index`. */
static bool write_entry(int fd, const struct elf_info *elf, const struct elf_search_path *path,
			uint64_t text_index)
{
	const uint64_t fields[] = { DT_RPATH, text_index };
	size_t width = elf->is_64_bit ? 8 : 4;
	uint8_t bytes[sizeof(Elf64_Dyn)];

	for (size_t i = 0; i < 2 * width; i++) {
		size_t place = elf->is_big_endian ? width - 1 - i % width : i % width;

		bytes[i] = fields[i / width] >> (8 * place);
	}
	return write_at(fd, path->entry_offset, bytes, 2 * width);
}

/* `kept` gets the new text. If the file has the `other` kind too, that becomes a copy of it. */
static bool overwrite(const char *path, const struct elf_info *elf,
		      const struct elf_search_path *kept, const struct elf_search_path *other,
		      const char *rpath, char padding, GError **error)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd >= 0 &&
	    (!other->text || (write_text(fd, other, "", padding) &&
			      write_entry(fd, elf, other, kept->text_index))) &&
	    write_text(fd, kept, rpath, padding) && write_entry(fd, elf, kept, kept->text_index))
		return true;
	return fail_errno(error, "cannot write %s", path);
}

bool elf_has_room(const struct elf_info *elf, const char *rpath)
{
	return MAX(elf->rpath.room, elf->runpath.room) > strlen(rpath);
}

bool elf_overwrite_rpath(const char *path, const struct elf_info *elf, const char *rpath,
			 char padding, GError **error)
{
	if (elf->rpath.room > strlen(rpath))
		return overwrite(path, elf, &elf->rpath, &elf->runpath, rpath, padding, error);
	return overwrite(path, elf, &elf->runpath, &elf->rpath, rpath, padding, error);
}

static bool run_patchelf(const char *const *argv, GError **error)
{
	g_autofree char *output = tool_output(&(struct tool_call){ .argv = argv }, error);

	if (!output && error && error_is(*error, ERR_LAUNCH))
		fail_hint(error, "install patchelf: it is needed where a new RPATH is longer than "
				 "the old one");
	return output != NULL;
}

/* The two paths may be the same. */
static bool rewrite(const char *from, const char *to, const struct elf_info *elf, const char *rpath,
		    GError **error)
{
	g_autofree char *input = g_canonicalize_filename(from, NULL);
	/* Given both kinds, patchelf would keep the RUNPATH. */
	bool has_both = elf->rpath.text && elf->runpath.text;

	if (has_both &&
	    !run_patchelf(STRV("patchelf", "--remove-rpath", "--output", to, input), error))
		return false;
	return run_patchelf(STRV("patchelf", "--force-rpath", "--set-rpath", rpath, "--output", to,
				 has_both ? to : input),
			    error);
}

static bool append_rest(const char *from, uint64_t offset, const char *to, GError **error)
{
	AUTO_CLOSE int input = open(from, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int output = open(to, O_WRONLY | O_CLOEXEC);

	if (input < 0 || output < 0 || lseek(input, (off_t)offset, SEEK_SET) < 0 ||
	    lseek(output, 0, SEEK_END) < 0)
		return fail_errno(error, "cannot append the end of %s to %s", from, to);
	return fs_copy_fd(input, output, to, error);
}

bool elf_copy_with_rpath(const char *from, const char *to, const struct elf_info *elf,
			 const char *rpath, GError **error)
{
	if (!elf->has_appended_data)
		return rewrite(from, to, elf, rpath, error);
	/* patchelf would bury the data, so it is given a copy that has none. */
	if (!fs_copy_file(from, to, error))
		return false;
	if (truncate(to, (off_t)elf->end) < 0)
		return fail_errno(error, "cannot write %s", to);
	return rewrite(to, to, elf, rpath, error) && append_rest(from, elf->end, to, error);
}
