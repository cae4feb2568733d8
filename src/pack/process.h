/* The passes of payload_collect. Until the last, a member's path is its place in the prefix. */
#pragma once

#include "pack/collect.h"
#include "pack/payload.h"

/* Adds the members: the files and links of the prefix that belong to the package. */
bool select_members(struct payload *payload, const struct payload_request *request, GError **error);

/* Applies packing->tidy, and adds packing->added_scripts. */
bool tidy_members(struct payload *payload, const struct payload_request *request, GError **error);

/* Makes links into the prefix relative, reads ELF files and makes their RPATHs relative. */
bool relocate_members(struct payload *payload, const struct payload_request *request,
		      GError **error);

/* a/b.py for a/b.pyc, and for a/__pycache__/b.cpython-312.pyc. */
char *source_of_bytecode(const char *path);

/* Adds entry points and bytecode, or moves files to where a noarch Python package has them. */
bool adapt_to_python(struct payload *payload, const struct payload_request *request,
		     GError **error);
