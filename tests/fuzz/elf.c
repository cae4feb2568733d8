/* The ELF reader survives anything, and only offers room for an RPATH that lies in the file. */
#include "pack/elf/elf.h"
#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_search_path(const struct elf_search_path *path, const uint8_t *data, size_t size)
{
	if (path->text && (path->entry_offset >= size || path->text_offset + path->room > size ||
			   !str_equal(path->text, (const char *)data + path->text_offset)))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(ByteSource) source = byte_source_from_memory("input", data, size);
	g_autoptr(ElfInfo) elf = elf_info_read(source);

	if (elf) {
		check_search_path(&elf->rpath, data, size);
		check_search_path(&elf->runpath, data, size);
	}
	return 0;
}
