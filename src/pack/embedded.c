#include "pack/embedded.h"

#include "base/glob.h"
#include "base/str.h"
#include "conda/paths.h"

/* The run-time libraries of C++, Fortran and Rust, whose strings may carry their length. */
#define COUNTING_RUNTIMES "{libstdc++,libc++,libgfortran,libgcc_s}.so*"

struct span {
	const char *start, *end;
};

static bool starts_with(struct span span, const char *text)
{
	return text && (size_t)(span.end - span.start) >= strlen(text) &&
	       memcmp(span.start, text, strlen(text)) == 0;
}

static void note_format(struct embedded *found, struct span head)
{
	found->started = true;
	found->is_script = starts_with(head, "#!");
	found->is_elf = starts_with(head, "\177ELF");
	found->is_object_code = found->is_elf || starts_with(head, "!<arch>\n");
	found->is_document = starts_with(head, "%PDF") || starts_with(head, "\x89PNG");
}

/* Debugging data and failed assertions name headers, which nothing opens when the code runs. */
static bool names_source(struct span rest)
{
	g_autofree char *path = g_strndup(rest.start, rest.end - rest.start);

	path[strcspn(path, " :\n")] = '\0';
	return strstr(path, "/include/") || g_str_has_suffix(path, "include") ||
	       g_str_has_suffix(path, "/include-fixed") || strstr(path, "/rustlib/");
}

/* Installers move the rest of a string up to a shorter prefix, so that must be plain text. */
static bool continues_c_string(struct span rest)
{
	if (rest.start < rest.end && (g_ascii_isalnum(*rest.start) || *rest.start & 0x80))
		return false;
	for (const char *at = rest.start; at < rest.end; at++)
		if (!*at || (g_ascii_iscntrl(*at) && !strchr("\t\n\r\033", *at)))
			return !*at;
	return false;
}

static bool is_search_path(const struct elf_info *elf, struct span text)
{
	g_autofree char *string = g_strndup(text.start, text.end - text.start);

	return elf && (g_str_has_suffix(elf->rpath.text ?: "", string) ||
		       g_str_has_suffix(elf->runpath.text ?: "", string));
}

static void note_path(struct embedded *found, struct span text, bool after_nul)
{
	const struct payload *payload = found->payload;

	if (starts_with(text, payload->prefix)) {
		const struct span rest = { text.start + strlen(payload->prefix), text.end };

		*(after_nul ? &found->prefix_after_nul : &found->prefix_before_nul) = true;
		if (!found->is_object_code)
			return;
		found->prefix_outside_c_string |= !continues_c_string(rest);
		found->prefix_in_use |=
			!names_source(rest) && !is_search_path(found->member->elf, text);
	} else if (starts_with(text, payload->build_prefix)) {
		found->build_prefix = true;
		found->build_prefix_in_use |= !names_source(
			(struct span){ text.start + strlen(payload->build_prefix), text.end });
	} else if (starts_with(text, payload->work)) {
		found->work = true;
	}
}

/* The folders lie side by side, so one search for what they start with finds them all. */
static size_t common_length(const struct payload *payload)
{
	size_t length = strlen(payload->prefix);
	const char *others[] = { payload->build_prefix, payload->work };

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		while (others[i] && strncmp(others[i], payload->prefix, length) != 0)
			length--;
	return length;
}

/* Slashes are rare, which makes this many times faster than memmem. */
static const char *find_path(struct span text, const char *path, size_t length)
{
	const char *at = text.start;

	for (; (at = memchr(at, '/', text.end - at)) && (size_t)(text.end - at) >= length; at++)
		if (at[length - 1] == path[length - 1] && memcmp(at, path, length) == 0)
			return at;
	return NULL;
}

void embedded_search(struct embedded *found, const char *bytes, size_t size, size_t available)
{
	const struct member *member = found->member;
	const struct payload *payload = found->payload;

	if (!payload || (member->prefix_rule == PREFIX_IGNORE && !member->checks_paths))
		return;
	const char *nul = found->has_nul ? bytes : memchr(bytes, '\0', size);
	const char *end = bytes + available;

	if (!found->started)
		note_format(found, (struct span){ bytes, end });
	found->has_nul = nul != NULL;
	if (payload->finds_classic_placeholder && !nul &&
	    find_path((struct span){ bytes, end }, CLASSIC_PLACEHOLDER,
		      strlen(CLASSIC_PLACEHOLDER)))
		found->classic_placeholder = true;
	if (!payload->prefix)
		return;
	size_t length = common_length(payload);

	for (const char *at = bytes;
	     (at = find_path((struct span){ at, end }, payload->prefix, length)) &&
	     at < bytes + size;
	     at++)
		note_path(found, (struct span){ at, at + MIN(end - at, EMBEDDED_REACH) },
			  nul && at >= nul);
}

static bool is_binary(const struct embedded *found)
{
	return found->has_nul || found->is_document;
}

/* Padding in such a script's text would land in the archive that follows it. */
static bool is_script_before_data(const struct embedded *found)
{
	return found->is_script && found->has_nul && !found->prefix_after_nul;
}

const char *embedded_placeholder(const struct embedded *found)
{
	if (found->prefix_before_nul || found->prefix_after_nul)
		return found->payload->prefix;
	return found->classic_placeholder && !is_binary(found) ? CLASSIC_PLACEHOLDER : NULL;
}

const char *embedded_file_mode(const struct embedded *found)
{
	enum prefix_rule rule = found->member->prefix_rule;

	if (rule == PREFIX_IGNORE || !embedded_placeholder(found))
		return NULL;
	if (rule == PREFIX_AS_TEXT || rule == PREFIX_AS_BINARY)
		return rule == PREFIX_AS_TEXT ? "text" : "binary";
	if (!is_binary(found) || is_script_before_data(found))
		return rule == PREFIX_DETECT_BINARY_ONLY ? NULL : "text";
	return rule == PREFIX_DETECT_TEXT_ONLY ? NULL : "binary";
}

static bool counts_its_strings(const struct elf_info *elf)
{
	for (guint i = 0; elf && i < elf->needed->len; i++)
		if (glob_matches(COUNTING_RUNTIMES, elf->needed->pdata[i]))
			return true;
	return false;
}

/* Why replacing the prefix may break a binary file, or NULL. */
static const char *replacement_risk(const struct embedded *found)
{
	if (is_script_before_data(found))
		return "the data behind its text moves";
	if (!found->is_object_code)
		return "its format may not allow for the padding";
	if (found->prefix_outside_c_string)
		return "it is not in a C string, and the bytes after it move";
	if (!found->prefix_in_use)
		return NULL;
	if (found->is_elf && !found->member->elf)
		return "it is not linked dynamically, so nothing shows that its strings are those "
		       "of C";
	if (counts_its_strings(found->member->elf))
		return "a string of C++, Fortran or Rust may keep its old length";
	if (found->member->source &&
	    elf_relies_on_length(found->member->source, found->payload->prefix))
		return "the compiler has built the string's length into the code";
	return NULL;
}

static void warn_of_prefix(const struct embedded *found, GPtrArray *warnings)
{
	const struct member *member = found->member;
	const char *mode = embedded_file_mode(found);
	bool is_decided =
		member->prefix_rule == PREFIX_AS_TEXT || member->prefix_rule == PREFIX_AS_BINARY;
	const char *risk = mode && !is_decided && is_binary(found) ? replacement_risk(found) : NULL;

	if (risk)
		strings_addf(
			warnings,
			"%s embeds $PREFIX, and installing may break it: %s; find the prefix at "
			"run time, or if the file works, list it in "
			"build.prefix_detection.force_file_type.%s",
			member->path, risk, mode);
}

static void warn_of_folder(const struct embedded *found, const char *variable, GPtrArray *warnings)
{
	strings_addf(warnings,
		     "%s holds the path of $%s, which is gone after the build; edit it out, as "
		     "build.post_process can, or list the file in build.prefix_detection.ignore",
		     found->member->path, variable);
}

void embedded_warn(const struct embedded *found, GPtrArray *warnings)
{
	bool is_text = !is_binary(found) || found->is_script;

	warn_of_prefix(found, warnings);
	if (!found->member->checks_paths)
		return;
	if (is_text ? found->build_prefix : found->build_prefix_in_use)
		warn_of_folder(found, "BUILD_PREFIX", warnings);
	/* Nearly every binary names the folder that it was compiled in. */
	if (is_text && found->work)
		warn_of_folder(found, "SRC_DIR", warnings);
}
