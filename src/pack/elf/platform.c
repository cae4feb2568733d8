#include "pack/elf/platform.h"

#include <ar.h>
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/byte_source.h"
#include "base/spawn.h"
#include "base/str.h"

/* Older C libraries do not name it. */
#define MACHINE_LOONGARCH 258
/* An archive's symbol and name tables come before its first object. */
#define MAX_ARCHIVE_MEMBERS 4

struct processor {
	const char *platform;
	uint16_t machine;
	bool is_64_bit, is_big_endian;
	const char *loader;
};

static const struct processor processors[] = {
	{ "linux-32", EM_386, false, false, "/lib/ld-linux.so.2" },
	{ "linux-64", EM_X86_64, true, false, "/lib64/ld-linux-x86-64.so.2" },
	{ "linux-aarch64", EM_AARCH64, true, false, "/lib/ld-linux-aarch64.so.1" },
	{ "linux-armv7l", EM_ARM, false, false, "/lib/ld-linux-armhf.so.3" },
	{ "linux-armv6l", EM_ARM, false, false, "/lib/ld-linux-armhf.so.3" },
	{ "linux-loongarch64", MACHINE_LOONGARCH, true, false,
	  "/lib64/ld-linux-loongarch-lp64d.so.1" },
	{ "linux-ppc", EM_PPC, false, true, "/lib/ld.so.1" },
	{ "linux-ppc64", EM_PPC64, true, true, "/lib64/ld64.so.1" },
	{ "linux-ppc64le", EM_PPC64, true, false, "/lib64/ld64.so.2" },
	{ "linux-riscv32", EM_RISCV, false, false, "/lib/ld-linux-riscv32-ilp32d.so.1" },
	{ "linux-riscv64", EM_RISCV, true, false, "/lib/ld-linux-riscv64-lp64d.so.1" },
	{ "linux-s390x", EM_S390, true, true, "/lib/ld64.so.1" },
};

static const struct processor *processor_of(const char *platform)
{
	for (size_t i = 0; i < G_N_ELEMENTS(processors); i++)
		if (str_equal(processors[i].platform, platform))
			return &processors[i];
	return NULL;
}

static const struct processor *find_processor(uint16_t machine, bool is_64_bit, bool is_big_endian)
{
	for (size_t i = 0; i < G_N_ELEMENTS(processors); i++)
		if (processors[i].machine == machine && processors[i].is_64_bit == is_64_bit &&
		    processors[i].is_big_endian == is_big_endian)
			return &processors[i];
	return NULL;
}

static const struct processor *read_processor(struct byte_source *source, uint64_t offset)
{
	Elf32_Ehdr header; /* both classes begin alike */

	if (!byte_source_read(source, offset, &header, sizeof(header), NULL) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	bool is_big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;

	return find_processor(is_big_endian ? GUINT16_FROM_BE(header.e_machine)
					    : GUINT16_FROM_LE(header.e_machine),
			      header.e_ident[EI_CLASS] == ELFCLASS64, is_big_endian);
}

static const struct processor *read_archive(struct byte_source *source)
{
	const struct processor *found = NULL;
	uint64_t offset = SARMAG;
	char magic[SARMAG];
	struct ar_hdr member;

	if (!byte_source_read(source, 0, magic, SARMAG, NULL) || memcmp(magic, ARMAG, SARMAG) != 0)
		return NULL;
	for (int i = 0; !found && i < MAX_ARCHIVE_MEMBERS &&
			byte_source_read(source, offset, &member, sizeof(member), NULL);
	     i++) {
		g_autofree char *digits = g_strndup(member.ar_size, sizeof(member.ar_size));
		uint64_t size = g_ascii_strtoull(digits, NULL, 10);

		found = read_processor(source, offset + sizeof(member));
		offset += sizeof(member) + size + size % 2;
	}
	return found;
}

const char *elf_source_platform(struct byte_source *source)
{
	const struct processor *found = read_processor(source, 0) ?: read_archive(source);

	return found ? found->platform : NULL;
}

const char *elf_file_platform(const char *path)
{
	g_autoptr(ByteSource) source = byte_source_from_file(path, NULL);

	return source ? elf_source_platform(source) : NULL;
}

bool elf_platforms_agree(const char *a, const char *b)
{
	const struct processor *left = processor_of(a), *right = processor_of(b);

	return left && right && left->machine == right->machine &&
	       left->is_64_bit == right->is_64_bit && left->is_big_endian == right->is_big_endian;
}

const char *elf_loader_of(const char *platform)
{
	const struct processor *processor = processor_of(platform);

	return processor ? processor->loader : NULL;
}

static void put_number(const struct processor *processor, uint8_t *bytes, size_t width,
		       uint64_t value)
{
	for (size_t i = 0; i < width; i++)
		bytes[processor->is_big_endian ? width - 1 - i : i] = value >> (8 * i);
}

#define PUT_AS(bytes, type, field, value)                                                          \
	put_number(processor, (bytes) + offsetof(type, field), sizeof(((type *)0)->field), value)
#define PUT(bytes, kind, field, value)                                                             \
	(processor->is_64_bit ? PUT_AS(bytes, Elf64_##kind, field, value)                          \
			      : PUT_AS(bytes, Elf32_##kind, field, value))

/* A program with no code, whose loader does not exist. */
struct hollow_program {
	uint8_t header[sizeof(Elf64_Ehdr)], segment[sizeof(Elf64_Phdr)];
	char loader[sizeof("/proc/none")];
};

static struct hollow_program hollow_program(const struct processor *processor)
{
	struct hollow_program file = { .header = ELFMAG, .loader = "/proc/none" };

	file.header[EI_CLASS] = processor->is_64_bit ? ELFCLASS64 : ELFCLASS32;
	file.header[EI_DATA] = processor->is_big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	file.header[EI_VERSION] = EV_CURRENT;
	PUT(file.header, Ehdr, e_type, ET_EXEC);
	PUT(file.header, Ehdr, e_machine, processor->machine);
	PUT(file.header, Ehdr, e_version, EV_CURRENT);
	PUT(file.header, Ehdr, e_phoff, offsetof(struct hollow_program, segment));
	PUT(file.header, Ehdr, e_phnum, 1);
	PUT(file.header, Ehdr, e_phentsize,
	    processor->is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
	PUT(file.segment, Phdr, p_type, PT_INTERP);
	PUT(file.segment, Phdr, p_offset, offsetof(struct hollow_program, loader));
	PUT(file.segment, Phdr, p_filesz, sizeof(file.loader));
	return file;
}

bool elf_kernel_starts(const char *platform)
{
	const struct processor *processor = processor_of(platform);

	if (!processor)
		return false;
	const struct hollow_program file = hollow_program(processor);
	AUTO_CLOSE int fd = memfd_create("probe", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	if (fd < 0 || !fs_write_fd(fd, &file, sizeof(file), path, NULL) || !fs_exists(path))
		return false;
	pid_t child = spawn_program(
		path, &(struct spawn_request){ .argv = STRV(path), .stdio = { -1, -1, -1 } });

	/* Only a kernel that knows the format gets as far as missing the loader. */
	if (child < 0)
		return child == -ENOENT;
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return true;
}
