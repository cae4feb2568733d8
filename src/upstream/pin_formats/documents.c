/* Parses JSON, TOML and YAML files for the search in values.c. */
#include "base/str.h"
#include "base/toml.h"
#include "base/yaml/yaml.h"
#include "conda/tag_version.h"
#include "upstream/pin_formats/readers.h"

/* A larger text is looked over first, since parsing takes a hundred times as long. */
#define ALWAYS_PARSED_BYTES (16 << 10)

static bool has_hash(const char *text)
{
	const char *const digits = "0123456789abcdefABCDEF";

	for (const char *at = text; *(at += strcspn(at, digits));) {
		size_t length = strspn(at, digits);

		if (length == COMMIT_DIGITS)
			return true;
		at += length;
	}
	return false;
}

static bool is_worth_parsing(const char *text)
{
	return strlen(text) <= ALWAYS_PARSED_BYTES ||
	       str_contains_any(text, STRV("/archive/", "/releases/download/", "git+", "git_tag",
					   "git =", ".git\"")) ||
	       has_hash(text);
}

bool pin_read_json(const struct pin_text *file)
{
	const char *start = file->text + strspn(file->text, " \t\r\n");

	if ((*start != '{' && *start != '[') || !is_worth_parsing(start) ||
	    !json_check_size(start, strlen(start), file->path, NULL))
		return false;
	g_autoptr(json_t) root = json_loads(start, 0, NULL);

	if (root && !pin_add_flake_inputs(file, root))
		pin_add_values(file, root, true);
	return root != NULL;
}

json_t *pin_parse_toml(const char *path, const char *text)
{
	g_autoptr(TextFile) source = is_worth_parsing(text)
					     ? text_file_from_bytes(path, text, strlen(text), NULL)
					     : NULL;

	return source ? toml_parse(source, NULL) : NULL;
}

static void read_toml_text(const struct pin_text *file, const char *text)
{
	g_autoptr(json_t) root = pin_parse_toml(file->path, text);

	pin_add_values(file, root, false);
}

void pin_read_toml(const struct pin_text *file)
{
	read_toml_text(file, file->text);
}

/* Of thousands of packages a few come from git, so only their tables are parsed. */
void pin_read_toml_lock(const struct pin_text *file)
{
	g_auto(GStrv) tables = g_strsplit(file->text, "[[package]]", -1);

	for (char **table = tables; *table && !pin_text_is_full(file); table++) {
		g_autofree char *text = g_strconcat("[[package]]", *table, NULL);

		if (str_contains_any(text, STRV("git+", "git =", "\"git\"", "/archive/")))
			read_toml_text(file, text);
	}
}

/* A template or a file of several documents does not parse, but its URLs can still be read. */
void pin_read_yaml(const struct pin_text *file)
{
	if (!str_contains_any(file->text, STRV("://", "git@")) || !is_worth_parsing(file->text))
		return;
	g_autoptr(json_t) root = yaml_parse_json(file->text, strlen(file->text), file->path, NULL);

	if (root)
		pin_add_values(file, root, false);
	else
		pin_read_lines(file);
}
