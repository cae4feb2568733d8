#include "pack/collect.h"
#include "base/glob.h"
#include "base/str.h"
#include "pack/process.h"

/* build.post_process: regular-expression edits of the payload's files. */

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

/* `edits` is a list of struct file_edit, or NULL. */
static bool post_process_members(struct payload *payload, const GPtrArray *edits, GError **error)
{
	for (guint i = 0; edits && i < edits->len; i++) {
		const struct file_edit *edit = edits->pdata[i];

		payload_check_patterns(payload, edit->files, "post_process");
		for (guint j = 0; j < payload->members->len; j++) {
			struct member *member = payload->members->pdata[j];

			if (member->source && globs_match(edit->files, member->path) &&
			    !edit_member(payload, member, edit, error))
				return false;
		}
	}
	return true;
}

static enum prefix_rule prefix_rule(const struct prefix_packing *settings, const char *path)
{
	/* Bytecode stores the length of each string, so none of them may change. */
	if (g_str_has_suffix(path, ".pyc") || settings->ignores_all ||
	    globs_match(settings->ignored, path))
		return PREFIX_IGNORE;
	if (globs_match(settings->as_text, path))
		return PREFIX_AS_TEXT;
	if (globs_match(settings->as_binary, path))
		return PREFIX_AS_BINARY;
	if (settings->ignores_texts)
		return settings->ignores_binaries ? PREFIX_IGNORE : PREFIX_DETECT_BINARY_ONLY;
	return settings->ignores_binaries ? PREFIX_DETECT_TEXT_ONLY : PREFIX_DETECT;
}

/* Bytecode and pip's records say where they were made, which does no harm. */
static bool may_name_build_folders(const struct prefix_packing *settings, const char *path)
{
	return g_str_has_suffix(path, ".pyc") ||
	       g_str_has_suffix(path, ".dist-info/direct_url.json") ||
	       globs_match(settings->ignored, path);
}

static void set_install_rules(struct payload *payload, const struct packing *packing)
{
	for (guint i = 0; i < payload->members->len; i++) {
		struct member *member = payload->members->pdata[i];

		member->prefix_rule = prefix_rule(&packing->prefix, member->path);
		member->no_link =
			!member->link_target && globs_match(packing->always_copied, member->path);
		member->checks_paths = !may_name_build_folders(&packing->prefix, member->path);
	}
	payload_check_patterns(payload, packing->always_copied, "always_copy_files");
	payload_check_patterns(payload, packing->prefix.ignored, "prefix_detection.ignore");
	payload_check_patterns(payload, packing->prefix.as_text,
			       "prefix_detection.force_file_type");
	payload_check_patterns(payload, packing->prefix.as_binary,
			       "prefix_detection.force_file_type");
}

struct payload *payload_collect(const struct payload_request *request, GError **error)
{
	g_autoptr(Payload) payload = payload_new(request->scratch_parent, error);

	if (!payload)
		return NULL;
	payload->prefix = g_strdup(request->prefix);
	payload->build_prefix = g_strdup(request->script.build_prefix);
	payload->work = g_strdup(request->script.work);
	payload->finds_classic_placeholder = request->packing->prefix.finds_classic_placeholder;
	if (!select_members(payload, request, error) || !tidy_members(payload, request, error) ||
	    !relocate_members(payload, request, error) ||
	    !post_process_members(payload, request->packing->edits, error) ||
	    !adapt_to_python(payload, request, error))
		return NULL;
	members_sort(payload->members);
	set_install_rules(payload, request->packing);
	return g_steal_pointer(&payload);
}
