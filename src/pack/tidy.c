/* Small changes that a recipe may expect of every file: to modes, `#!` lines and links. */
#include "base/byte_source.h"
#include "base/hash.h"
#include "base/str.h"
#include "pack/process.h"

#define MAX_SCRIPT_BYTES (128 << 20)
#define PYTHON_SHEBANG "\\A#![^\\n]*/pythonw?(\\s|\\z)"

static bool starts_as_script(const struct member *member)
{
	g_autoptr(ByteSource) source = byte_source_from_file(member->source, NULL);
	char start[2];

	return source && member->size > sizeof(start) && member->size <= MAX_SCRIPT_BYTES &&
	       byte_source_read(source, 0, start, sizeof(start), NULL) &&
	       memcmp(start, "#!", 2) == 0;
}

/* The whole line is replaced, with its arguments. */
static bool use_prefix_python(const struct payload *payload, struct member *member, GError **error)
{
	if (!starts_as_script(member))
		return true;
	size_t size;
	g_autofree char *text = fs_read(member->source, MAX_SCRIPT_BYTES, &size, error);

	if (!text || !g_utf8_validate_len(text, size, NULL) ||
	    !g_regex_match_simple(PYTHON_SHEBANG, text, 0, 0))
		return text != NULL;
	g_autofree char *changed =
		g_strconcat("#!", payload->prefix, "/bin/python", strchrnul(text, '\n'), NULL);

	return payload_replace_content(payload, member, changed, strlen(changed), error);
}

static bool make_direct(const char *prefix, struct member *link, GError **error)
{
	g_autofree char *real_prefix = path_resolve(prefix);
	g_autofree char *path = path_join(real_prefix, link->path);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *target = path_resolve(path);
	struct stat info;
	bool exists = stat(path, &info) == 0;
	bool is_file = exists && S_ISREG(info.st_mode);

	if (exists && path_within(target, real_prefix))
		str_replace(&link->link_target, path_relative_to(target, folder));
	link->sized_as_target = true;
	link->size = is_file ? info.st_size : 0;
	link->target_sha256 = is_file ? hash_file(HASH_SHA256, path, error) : NULL;
	return !is_file || link->target_sha256;
}

static bool add_scripts(struct payload *payload, const struct payload_request *request,
			GError **error)
{
	const GPtrArray *scripts = request->packing->added_scripts;

	for (guint i = 0; scripts && i < scripts->len; i++) {
		const struct added_script *script = scripts->pdata[i];
		g_autofree char *source = path_join(request->recipe_dir, script->source);
		size_t size;
		g_autofree char *text = fs_read(source, MAX_SCRIPT_BYTES, &size, error);

		if (!text)
			return false;
		struct member *member = members_add_text(payload->members, script->path, "");

		member->executable = true;
		/* Later passes may change a member's file, which must not be the recipe's. */
		if (!payload_replace_content(payload, member, text, size, error))
			return false;
		members_sort(payload->members);
	}
	return true;
}

bool tidy_members(struct payload *payload, const struct payload_request *request, GError **error)
{
	const struct tidy_packing *settings = &request->packing->tidy;

	for (guint i = 0; i < payload->members->len; i++) {
		struct member *member = payload->members->pdata[i];
		bool is_program = member->source && path_within(member->path, "bin");

		member->executable |= is_program && settings->executable_bin;
		if ((is_program && settings->prefix_shebangs &&
		     !use_prefix_python(payload, member, error)) ||
		    (member->link_target && settings->direct_links &&
		     !make_direct(payload->prefix, member, error)))
			return false;
	}
	return add_scripts(payload, request, error);
}
