/* build.post_process: regular-expression edits of the payload's files. */
#include "base/glob.h"
#include "pack/process.h"

#define MAX_EDITED_BYTES (128 << 20)
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static void append_group(GString *out, const GMatchInfo *match, const char *name, size_t length)
{
	g_autofree char *key = g_strndup(name, length);
	guint64 number;
	int start = -1, end = -1;

	if (g_ascii_string_to_unsigned(key, 10, 0, G_MAXINT, &number, NULL))
		g_match_info_fetch_pos(match, number, &start, &end);
	else
		g_match_info_fetch_named_pos(match, key, &start, &end);
	if (start >= 0 && end > start)
		g_string_append_len(out, g_match_info_get_string(match) + start, end - start);
}

/* The replacement refers to groups as $1, $name or ${name}, and writes a dollar as $$. */
static void append_replacement(GString *out, const GMatchInfo *match, const char *replacement)
{
	for (const char *at = replacement; *at; at++) {
		size_t bare = *at == '$' ? strspn(at + 1, NAME_CHARACTERS) : 0;
		const char *brace = g_str_has_prefix(at, "${") ? strchr(at, '}') : NULL;

		if (brace) {
			append_group(out, match, at + 2, brace - at - 2);
			at = brace;
		} else if (bare) {
			append_group(out, match, at + 1, bare);
			at += bare;
		} else {
			g_string_append_c(out, *at);
			at += g_str_has_prefix(at, "$$");
		}
	}
}

static GString *replace_all(const struct file_edit *edit, const char *text, size_t size,
			    GError **error)
{
	GRegexCompileFlags flags = G_REGEX_DOLLAR_ENDONLY | G_REGEX_NEWLINE_LF |
				   (g_utf8_validate_len(text, size, NULL) ? 0 : G_REGEX_RAW);
	g_autoptr(GRegex) regex = g_regex_new(edit->regex, flags, 0, error);
	g_autoptr(GString) out = g_string_sized_new(size);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GError) failure = NULL;
	int done = 0, start, end;

	if (!regex)
		return NULL;
	g_regex_match_full(regex, text, size, 0, 0, &match, &failure);
	for (; !failure && g_match_info_matches(match); g_match_info_next(match, &failure)) {
		g_match_info_fetch_pos(match, 0, &start, &end);
		/* An empty match straight after another is none: `.*` replaces a line once. */
		if (start < done || (start == end && start == done && done > 0))
			continue;
		g_string_append_len(out, text + done, start - done);
		append_replacement(out, match, edit->replacement);
		done = end;
	}
	g_string_append_len(out, text + done, size - done);
	return failure ? or_null(fail_with(error, &failure)) : g_steal_pointer(&out);
}

static bool edit_member(const struct payload *payload, struct member *member,
			const struct file_edit *edit, GError **error)
{
	size_t size;
	g_autofree char *text = fs_read(member->source, MAX_EDITED_BYTES, &size, error);
	g_autoptr(GString) edited = text ? replace_all(edit, text, size, error) : NULL;

	if (!edited)
		return fail_context(error, "cannot apply post_process to %s", member->path);
	return payload_replace_content(payload, member, edited->str, edited->len, error);
}

bool post_process_members(struct payload *payload, const GPtrArray *edits, GError **error)
{
	for (guint i = 0; edits && i < edits->len; i++) {
		const struct file_edit *edit = edits->pdata[i];

		for (guint j = 0; j < payload->members->len; j++) {
			struct member *member = payload->members->pdata[j];

			if (member->source && globs_match(edit->files, member->path) &&
			    !edit_member(payload, member, edit, error))
				return false;
		}
	}
	return true;
}
