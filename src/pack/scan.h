/* Streams one member into a tar, learning on the way what paths.json says of it. */
#pragma once

#include "base/archive/tar_writer.h"
#include "base/report.h"
#include "pack/member.h"

typedef struct scanner Scanner;

/* `prefix`, `secrets` and `task` are as in pack/write.h, and must outlive the scanner. */
struct scanner *scanner_new(const char *prefix, const char *const *secrets, struct task *task);
void scanner_free(struct scanner *scanner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scanner, scanner_free)

/* Appends the member's entry to `paths`; a link's lacks its digest. A secret is an error. */
bool scanner_add(struct scanner *scanner, struct tar_writer *tar, const struct member *member,
		 int64_t timestamp, GPtrArray *paths, GError **error);
