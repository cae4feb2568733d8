/* The stages of payload_collect. Until the last, a member's path is its place in the prefix. */
#pragma once

#include "pack/payload.h"

/* Fills the payload's members and left_out from the prefix. */
bool select_members(struct payload *payload, const struct payload_request *request, GError **error);

/* Makes links into the prefix relative, reads ELF files and makes their RPATHs relative. */
bool relocate_members(struct payload *payload, const struct payload_request *request,
		      GError **error);

/* Applies build.post_process. */
bool post_process_members(struct payload *payload, const json_t *rules, GError **error);

/* Adds entry points and bytecode, or moves files to where a noarch Python package has them. */
bool adapt_to_python(struct payload *payload, const struct payload_request *request,
		     GError **error);

/* A path, in an existing folder, for a changed or new copy of the file at `relative`. */
char *payload_scratch_path(const struct payload *payload, const char *relative, GError **error);

/* Gives a file other content, leaving the one in the prefix alone. */
bool payload_replace_content(const struct payload *payload, struct member *member,
			     const char *content, size_t size, GError **error);
