/* The check of pack/checks.h for a cross build whose script used this machine's compiler. */
#include "pack/checks.h"

#include "base/glob.h"
#include "pack/elf/platform.h"

void check_processor(const struct payload *payload, const char *platform, struct globs allowed,
		     GPtrArray *findings)
{
	for (guint i = 0; i < payload->members->len; i++) {
		const struct member *member = payload->members->pdata[i];
		const char *found = member->source ? elf_file_platform(member->source) : NULL;

		if (found && !elf_platforms_agree(found, platform) &&
		    !globs_match(allowed, member->path))
			findings_add(
				findings, member->path, true,
				"%s is for %s, but the package is for %s; compile it with the $CC "
				"of compiler('c'), or list it in extra.pkgtool.foreign_files",
				member->path, found, platform);
	}
}
