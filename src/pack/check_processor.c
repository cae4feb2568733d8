/* The checks of pack/checks.h for a cross build whose script used this machine's compiler. */
#include "pack/checks.h"

#include "base/glob.h"
#include "conda/wheel_archive.h"
#include "pack/elf/platform.h"

/* `found` is the platform of the file at `path`, or NULL. `holder` is "package" or "wheel". */
static void check_file(const char *path, const char *found, const char *holder,
		       const char *platform, struct globs allowed, GPtrArray *findings)
{
	if (found && !elf_platforms_agree(found, platform) && !globs_match(allowed, path))
		findings_add(findings, path, true,
			     "%s is for %s, but the %s is for %s; compile it with the $CC "
			     "of compiler('c'), or list it in extra.pkgtool.foreign_files",
			     path, found, holder, platform);
}

void check_processor(const struct payload *payload, const char *platform, struct globs allowed,
		     GPtrArray *findings)
{
	for (guint i = 0; i < payload->members->len; i++) {
		const struct member *member = payload->members->pdata[i];

		check_file(member->path, member->platform, "package", platform, allowed, findings);
	}
}

/* The first piece tells, so this ends the unpacking. */
static bool note_platform(void *found, const void *bytes, size_t size, GError **error G_GNUC_UNUSED)
{
	g_autoptr(ByteSource) start = byte_source_from_memory("a member", bytes, size);

	*(const char **)found = elf_source_platform(start);
	return false;
}

bool check_wheel_processor(const char *wheel, const char *platform, struct globs allowed,
			   GPtrArray *findings, GError **error)
{
	g_autoptr(ByteSource) source = byte_source_from_file(wheel, error);
	g_autoptr(WheelArchive) archive = source ? wheel_archive_open(source, error) : NULL;

	for (guint i = 0; archive && i < archive->members->len; i++) {
		const struct zip_entry *member = archive->members->pdata[i];
		const char *found = NULL;

		zip_unpack(source, member, note_platform, &found, NULL);
		check_file(member->name, found, "wheel", platform, allowed, findings);
	}
	return archive != NULL;
}
