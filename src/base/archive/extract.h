/*
 * Unpacks untrusted archives. Nothing is written outside the folder, which is created if need be:
 * a member that tries is ERR_INVALID, as is a damaged archive. A failure leaves some files behind.
 */
#pragma once

#include "base/fs.h"

/* True for the name of a tar (plain, gz, bz2, xz, lzma, lz, Z or zst), zip or 7z file. */
bool extract_knows_name(const char *name);

/* The format is told by content. Files keep their modification time and permissions. */
bool extract_archive(const char *path, const char *folder, GError **error);

/* A .conda or .tar.bz2 package: its payload and info/. */
bool extract_package(const char *path, const char *folder, GError **error);

/* Its info/. A .tar.bz2 has one part, so its payload comes too. */
bool extract_package_info(const char *path, const char *folder, GError **error);
