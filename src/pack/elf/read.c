/* Reads the dynamic section through the program headers, as the loader does. */
#include "pack/elf/elf.h"

#include <elf.h>
#include <stddef.h>

#include "base/glob.h"
#include "base/str.h"
#include "conda/version.h"

/* Far above what any linker writes. They bound the work that a malformed file can cause. */
#define MAX_DYNAMIC_ENTRIES 4096
#define MAX_VERSION_ENTRIES 4096
#define MAX_STRING_LENGTH (64 << 10)

#define SYMBOLS_PER_READ 1024
#define MAX_PADDING 4096

#define SYSTEM_LIBRARIES                                                                           \
	"{ld-linux*,ld64,libc,libm,libmvec,libdl,librt,libpthread,libutil,libresolv,libanl,"       \
	"libthread_db,libBrokenLocale,libnss_{files,dns,compat},linux-vdso}.so*"

struct segment {
	uint64_t offset, address, size;
};

struct parser {
	struct byte_source *source;
	struct elf_info *elf;
	uint8_t header[sizeof(Elf64_Ehdr)];
	GArray *loads; /* of struct segment */
	struct segment dynamic;
	bool has_interpreter;

	/* From the dynamic section. */
	GArray *needed; /* of string indexes */
	uint64_t strings_address, strings_size, versions_address, flags;
	uint64_t strings_offset;
};

static uint64_t number(const struct parser *parser, const uint8_t *bytes, size_t width)
{
	uint64_t value = 0;

	for (size_t i = 0; i < width; i++)
		value = value << 8 | bytes[parser->elf->is_big_endian ? i : width - 1 - i];
	return value;
}

#define FIELD_OF(parser, bytes, type, field)                                                       \
	number(parser, (bytes) + offsetof(type, field), sizeof(((type *)0)->field))

/* A field of Elf32_KIND or Elf64_KIND, whichever the file uses. */
#define FIELD(parser, bytes, kind, field)                                                          \
	((parser)->elf->is_64_bit ? FIELD_OF(parser, bytes, Elf64_##kind, field)                   \
				  : FIELD_OF(parser, bytes, Elf32_##kind, field))
#define SIZE(parser, kind) ((parser)->elf->is_64_bit ? sizeof(Elf64_##kind) : sizeof(Elf32_##kind))

/* The version records are alike in both classes. */
#define VERSION_FIELD(parser, bytes, kind, field) FIELD_OF(parser, bytes, Elf64_##kind, field)

static bool read_at(const struct parser *parser, uint64_t offset, void *buffer, size_t size)
{
	return byte_source_read(parser->source, offset, buffer, size, NULL);
}

static bool read_header(struct parser *parser)
{
	const uint8_t *header = parser->header;

	if (!read_at(parser, 0, parser->header, sizeof(parser->header)) ||
	    memcmp(header, ELFMAG, SELFMAG) != 0)
		return false;
	parser->elf->is_64_bit = header[EI_CLASS] == ELFCLASS64;
	parser->elf->is_big_endian = header[EI_DATA] == ELFDATA2MSB;
	uint64_t type = FIELD_OF(parser, header, Elf64_Ehdr, e_type);
	uint64_t machine = FIELD_OF(parser, header, Elf64_Ehdr, e_machine);

	/* GPU code looks like a shared library, but is loaded by a driver. */
	return (type == ET_EXEC || type == ET_DYN) && machine != EM_CUDA && machine != EM_AMDGPU &&
	       FIELD(parser, header, Ehdr, e_phentsize) == SIZE(parser, Phdr);
}

static void note_extent(const struct parser *parser, uint64_t offset, uint64_t size)
{
	uint64_t limit = parser->source->size;

	if (offset <= limit && size <= limit - offset)
		parser->elf->end = MAX(parser->elf->end, offset + size);
}

static bool read_segments(struct parser *parser)
{
	uint64_t table = FIELD(parser, parser->header, Ehdr, e_phoff);
	uint64_t count = FIELD(parser, parser->header, Ehdr, e_phnum);
	size_t size = SIZE(parser, Phdr);
	uint8_t bytes[sizeof(Elf64_Phdr)];

	note_extent(parser, table, count * size);
	for (uint64_t i = 0; i < count; i++) {
		if (!read_at(parser, table + i * size, bytes, size))
			return false;
		uint64_t type = FIELD(parser, bytes, Phdr, p_type);
		const struct segment segment = { FIELD(parser, bytes, Phdr, p_offset),
						 FIELD(parser, bytes, Phdr, p_vaddr),
						 FIELD(parser, bytes, Phdr, p_filesz) };

		note_extent(parser, segment.offset, segment.size);
		if (type == PT_LOAD)
			g_array_append_val(parser->loads, segment);
		else if (type == PT_DYNAMIC)
			parser->dynamic = segment;
		else if (type == PT_INTERP)
			parser->has_interpreter = true;
	}
	return parser->dynamic.size > 0;
}

static void read_section_extents(const struct parser *parser)
{
	uint64_t table = FIELD(parser, parser->header, Ehdr, e_shoff);
	uint64_t count = FIELD(parser, parser->header, Ehdr, e_shnum);
	size_t size = SIZE(parser, Shdr);
	g_autofree uint8_t *headers = g_malloc(count * size);

	if (!read_at(parser, table, headers, count * size))
		return;
	note_extent(parser, table, count * size);
	for (size_t at = 0; at < count * size; at += size)
		if (FIELD_OF(parser, headers + at, Elf64_Shdr, sh_type) != SHT_NOBITS)
			note_extent(parser, FIELD(parser, headers + at, Shdr, sh_offset),
				    FIELD(parser, headers + at, Shdr, sh_size));
}

/* A tool may pad a file to a whole page. */
static bool has_appended_data(const struct parser *parser)
{
	static const uint8_t zeros[MAX_PADDING];
	uint64_t size = parser->source->size - parser->elf->end;
	uint8_t rest[MAX_PADDING];

	return size > MAX_PADDING ||
	       (read_at(parser, parser->elf->end, rest, size) && memcmp(rest, zeros, size) != 0);
}

static bool file_offset(const struct parser *parser, uint64_t address, uint64_t *offset)
{
	for (guint i = 0; i < parser->loads->len; i++) {
		const struct segment *load = &g_array_index(parser->loads, struct segment, i);

		if (address >= load->address && address - load->address < load->size) {
			*offset = load->offset + (address - load->address);
			return true;
		}
	}
	return false;
}

static void note_entry(struct parser *parser, uint64_t tag, uint64_t value, uint64_t offset)
{
	const struct elf_search_path path = { .entry_offset = offset, .text_index = value };

	if (tag == DT_NEEDED)
		g_array_append_val(parser->needed, value);
	else if (tag == DT_RPATH)
		parser->elf->rpath = path;
	else if (tag == DT_RUNPATH)
		parser->elf->runpath = path;
	else if (tag == DT_STRTAB)
		parser->strings_address = value;
	else if (tag == DT_STRSZ)
		parser->strings_size = value;
	else if (tag == DT_VERNEED)
		parser->versions_address = value;
	else if (tag == DT_FLAGS_1)
		parser->flags = value;
}

static bool read_dynamic_section(struct parser *parser)
{
	size_t size = SIZE(parser, Dyn);
	size_t count = MIN(parser->dynamic.size / size, MAX_DYNAMIC_ENTRIES);
	g_autofree uint8_t *entries = g_malloc(count * size);

	if (!read_at(parser, parser->dynamic.offset, entries, count * size))
		return false;
	for (size_t at = 0; at < count * size; at += size) {
		uint64_t tag = FIELD(parser, entries + at, Dyn, d_tag);

		if (tag == DT_NULL)
			break;
		note_entry(parser, tag, FIELD(parser, entries + at, Dyn, d_un.d_val),
			   parser->dynamic.offset + at);
	}
	/* A static PIE has a dynamic section only to relocate itself, and aborts on an RPATH. */
	if ((parser->flags & DF_1_PIE) && !parser->has_interpreter)
		return false;
	return parser->strings_size > 0 &&
	       file_offset(parser, parser->strings_address, &parser->strings_offset);
}

static char *read_string(const struct parser *parser, uint64_t index)
{
	if (index >= parser->strings_size)
		return NULL;
	uint64_t available = parser->strings_size - index;

	for (size_t size = 256; size <= MAX_STRING_LENGTH; size *= 16) {
		size_t wanted = MIN(size, available);
		g_autofree char *text = g_malloc(wanted);

		if (!read_at(parser, parser->strings_offset + index, text, wanted))
			return NULL;
		if (memchr(text, '\0', wanted))
			return g_strdup(text);
	}
	return NULL;
}

/* Linkers store a name that is the tail of another string only once. That tail must stay. */
static void spare_string(struct elf_search_path *path, uint64_t index)
{
	if (index >= path->text_index && index - path->text_index < strlen(path->text))
		path->room = MIN(path->room, index - path->text_index);
}

static void spare_symbols(const struct parser *parser, struct elf_search_path *path,
			  struct segment table)
{
	size_t size = SIZE(parser, Sym);
	uint8_t symbols[SYMBOLS_PER_READ * sizeof(Elf64_Sym)];

	for (uint64_t done = 0; done < table.size; done += SYMBOLS_PER_READ * size) {
		size_t length = MIN(table.size - done, SYMBOLS_PER_READ * size);

		if (!read_at(parser, table.offset + done, symbols, length))
			return;
		for (size_t at = 0; at + size <= length; at += size)
			spare_string(path, FIELD_OF(parser, symbols + at, Elf64_Sym, st_name));
	}
}

static void spare_shared_names(const struct parser *parser, struct elf_search_path *path)
{
	uint64_t table = FIELD(parser, parser->header, Ehdr, e_shoff);
	uint64_t count = FIELD(parser, parser->header, Ehdr, e_shnum);
	size_t size = SIZE(parser, Shdr);
	uint8_t bytes[sizeof(Elf64_Shdr)];

	for (guint i = 0; i < parser->needed->len; i++)
		spare_string(path, g_array_index(parser->needed, uint64_t, i));
	for (uint64_t i = 0; i < count && read_at(parser, table + i * size, bytes, size); i++)
		if (FIELD_OF(parser, bytes, Elf64_Shdr, sh_type) == SHT_DYNSYM) {
			spare_symbols(parser, path,
				      (struct segment){ FIELD(parser, bytes, Shdr, sh_offset), 0,
							FIELD(parser, bytes, Shdr, sh_size) });
			return;
		}
}

static bool read_search_path(const struct parser *parser, struct elf_search_path *path)
{
	if (!path->entry_offset)
		return true;
	path->text = read_string(parser, path->text_index);
	if (!path->text)
		return false;
	path->text_offset = parser->strings_offset + path->text_index;
	path->room = strlen(path->text) + 1;
	spare_shared_names(parser, path);
	return true;
}

static bool read_needed(const struct parser *parser)
{
	for (guint i = 0; i < parser->needed->len; i++) {
		char *name = read_string(parser, g_array_index(parser->needed, uint64_t, i));

		if (!name)
			return false;
		g_ptr_array_add(parser->elf->needed, name);
	}
	return true;
}

static void note_version(struct elf_info *elf, const char *name)
{
	if (!name || !g_str_has_prefix(name, "GLIBC_"))
		return;
	const char *version = str_equal(name, "GLIBC_ABI_DT_RELR") ? "2.36" : strchr(name, '_') + 1;

	if (g_ascii_isdigit(*version) && (!elf->glibc || version_compare(version, elf->glibc) > 0))
		str_replace(&elf->glibc, g_strdup(version));
}

static void read_versions_of_library(const struct parser *parser, uint64_t offset, int *budget)
{
	uint8_t bytes[sizeof(Elf64_Vernaux)];

	for (uint64_t next = 1; next && --*budget > 0; offset += next) {
		if (!read_at(parser, offset, bytes, sizeof(bytes)))
			return;
		g_autofree char *name =
			read_string(parser, VERSION_FIELD(parser, bytes, Vernaux, vna_name));

		if (!(VERSION_FIELD(parser, bytes, Vernaux, vna_flags) & VER_FLG_WEAK))
			note_version(parser->elf, name);
		next = VERSION_FIELD(parser, bytes, Vernaux, vna_next);
	}
}

static void read_versions(const struct parser *parser)
{
	uint8_t bytes[sizeof(Elf64_Verneed)];
	int budget = MAX_VERSION_ENTRIES;
	uint64_t offset;

	if (!parser->versions_address || !file_offset(parser, parser->versions_address, &offset))
		return;
	for (uint64_t next = 1; next && --budget > 0; offset += next) {
		if (!read_at(parser, offset, bytes, sizeof(bytes)))
			return;
		read_versions_of_library(
			parser, offset + VERSION_FIELD(parser, bytes, Verneed, vn_aux), &budget);
		next = VERSION_FIELD(parser, bytes, Verneed, vn_next);
	}
}

struct elf_info *elf_info_read(struct byte_source *source)
{
	g_autoptr(ElfInfo) elf = g_new0(struct elf_info, 1);
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct segment));
	g_autoptr(GArray) needed = g_array_new(false, false, sizeof(uint64_t));
	struct parser parser = { .source = source, .elf = elf, .loads = loads, .needed = needed };

	elf->needed = strings_new();
	if (!read_header(&parser) || !read_segments(&parser) || !read_dynamic_section(&parser) ||
	    !read_needed(&parser) || !read_search_path(&parser, &elf->rpath) ||
	    !read_search_path(&parser, &elf->runpath))
		return NULL;
	read_versions(&parser);
	read_section_extents(&parser);
	elf->has_appended_data = has_appended_data(&parser);
	return g_steal_pointer(&elf);
}

struct elf_info *elf_info_read_file(const char *path)
{
	g_autoptr(ByteSource) source = byte_source_from_file(path, NULL);

	return source ? elf_info_read(source) : NULL;
}

bool elf_file_is_program(const char *path)
{
	g_autoptr(ByteSource) source = byte_source_from_file(path, NULL);
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct segment));
	g_autoptr(GArray) needed = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(ElfInfo) elf = g_new0(struct elf_info, 1);
	struct parser parser = { .source = source, .elf = elf, .loads = loads, .needed = needed };

	elf->needed = strings_new();
	if (!source || !read_header(&parser))
		return false;
	if (FIELD_OF(&parser, parser.header, Elf64_Ehdr, e_type) == ET_EXEC)
		return true;
	if (read_segments(&parser))
		read_dynamic_section(&parser);
	return parser.has_interpreter || (parser.flags & DF_1_PIE);
}

bool elf_is_system_library(const char *name)
{
	return glob_matches(SYSTEM_LIBRARIES, name);
}

void elf_info_free(struct elf_info *elf)
{
	if (!elf)
		return;
	g_ptr_array_unref(elf->needed);
	g_free(elf->rpath.text);
	g_free(elf->runpath.text);
	g_free(elf->glibc);
	g_free(elf);
}
