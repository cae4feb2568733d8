/* The checksums of a source's files, which do not depend on how they were packed (CEP 19). */
#pragma once

#include "conda/source_spec.h"

/* Compares `folder` with each content checksum that the source has. A mismatch is ERR_INVALID. */
bool content_hash_verify(const struct source_spec *spec, const char *folder, GError **error);
