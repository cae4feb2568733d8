/* The members of a wheel, for the code that checks or rewrites one. */
#pragma once

#include "base/archive/zip.h"
#include "conda/wheel.h"

typedef struct wheel_archive {
	struct byte_source *source; /* borrowed */
	GPtrArray *members;         /* of struct zip_entry: sorted by name, and without folders */
	char *dist_info;            /* the folder's name */
} WheelArchive;

/* Refuses a member that would be installed elsewhere, and two of one name. */
struct wheel_archive *wheel_archive_open(struct byte_source *source, GError **error);
void wheel_archive_free(struct wheel_archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WheelArchive, wheel_archive_free)

/* The member's name within the .dist-info, or NULL if it lies elsewhere. */
const char *wheel_archive_info_name(const struct wheel_archive *archive,
				    const struct zip_entry *member);

/* A file of the .dist-info, followed by a NUL. An absent one is ERR_NOT_FOUND. */
GBytes *wheel_archive_read(const struct wheel_archive *archive, const char *name, GError **error);

/* True for RECORD and its signatures, which have no hash in RECORD. */
bool wheel_archive_is_record(const struct wheel_archive *archive, const struct zip_entry *member);
