#include "upstream/pin_formats/formats.h"

#include "base/str.h"
#include "base/text_file.h"
#include "upstream/pin_formats/paths.h"
#include "upstream/pin_formats/readers.h"

static void read_nothing_more(const struct pin_text *file G_GNUC_UNUSED)
{
}

static void read_lock(const struct pin_text *file)
{
	if (strstr(file->text, "[[package]]"))
		pin_read_toml_lock(file);
	else if (strstr(file->text, "git+"))
		pin_read_lines(file);
}

enum use {
	USE_BUILD,
	USE_TOOLING,
	USE_VARIOUS, /* the build's if the name is telling, and else tooling's */
	USE_IF_TELLING,
	USE_SPECIAL,   /* an image for one platform or purpose, maybe not the package's */
	USE_WORKSPACE, /* the build's, unless it lies in a tool's folder and so builds that */
};

/*
 * The first row that has a file's name counts. A name may have one `*`. Before a row's parser, a
 * file is tried as one word and as JSON.
 */
static const struct format {
	const char *const *names;
	void (*read)(const struct pin_text *file);
	enum use use;
} formats[] = {
	{ STRV("*.cmake", "*.cmake.in", "*CMakeLists.txt", "*CMakeLists.txt.in"), pin_read_cmake },
	{ STRV("*Cargo.lock", "Cargo*.lock"), pin_read_cargo_lock, USE_WORKSPACE },
	{ STRV("Cargo.toml"), pin_read_cargo_toml, USE_WORKSPACE },
	{ STRV("flake.lock"), read_nothing_more, USE_WORKSPACE },
	{ STRV("MODULE.bazel.lock"), read_nothing_more, USE_TOOLING },
	{ STRV("*.lock"), read_lock },
	{ STRV("*.json", "*.resolved"), read_nothing_more, USE_VARIOUS },
	{ STRV(".gitmodules"), read_nothing_more },
	{ STRV("go.mod"), pin_read_go_mod, USE_WORKSPACE },
	{ STRV("WORKSPACE", "WORKSPACE.*", "*MODULE.bazel", "*.bzl", "DEPS", "setup.py",
	       "conanfile.py"),
	  pin_read_starlark },
	{ STRV("pyproject.toml", "pixi.toml", "fpm.toml", "Pipfile"), pin_read_toml },
	{ STRV("*.toml"), pin_read_toml, USE_VARIOUS },
	{ STRV("*.yaml", "*.yml", "*.repos"), pin_read_yaml, USE_VARIOUS },
	{ STRV("Dockerfile", "Containerfile", "*.nix"), pin_read_lines, USE_TOOLING },
	{ STRV("Dockerfile*", "*.Dockerfile", "*.dockerfile", "Containerfile*"), pin_read_lines,
	  USE_SPECIAL },
	{ STRV("Makefile*", "makefile", "GNUmakefile", "Make.*", "*.mk", "*.mak", "*.make",
	       "*.version", "*.wrap", "build.zig.zon", "setup.cfg", "build.sh", "configure.ac"),
	  pin_read_lines },
	{ STRV("*.sh", "*.bash", "*.env", "*.bat", "*.ps1"), pin_read_lines, USE_VARIOUS },
	{ STRV("install*.py"), pin_read_starlark, USE_VARIOUS },
	{ STRV("*.py"), pin_read_starlark, USE_IF_TELLING },
	{ STRV("*.txt", "*.in", "*.cfg", "*.conf", "*.ini", "*.properties", "*.csv"),
	  pin_read_lines, USE_IF_TELLING },
};

static bool name_matches(const char *pattern, const char *name, size_t length)
{
	const char *star = strchr(pattern, '*');

	if (!star)
		return strcmp(pattern, name) == 0;
	size_t head = star - pattern, tail = strlen(star + 1);

	return length >= head + tail && strcmp(name + length - tail, star + 1) == 0 &&
	       strncmp(name, pattern, head) == 0;
}

static const struct format *format_of(const char *path)
{
	const char *name = pin_file_name(path);
	size_t length = strlen(name);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		for (const char *const *pattern = formats[i].names; *pattern; pattern++)
			if (name_matches(*pattern, name, length))
				return &formats[i];
	return NULL;
}

/* A name without an extension, or with one that says what the file holds. */
static bool may_be_one_word(const char *name)
{
	const char *dot = *name ? strrchr(name + 1, '.') : NULL;
	g_autofree char *extension = dot ? pin_specific_name(dot) : NULL;

	return !dot || !*extension || str_equal(extension, "last");
}

/* CI's workflows and a linter's hooks pin their own tools. */
static bool is_hidden_yaml(const struct format *format, const char *path)
{
	return format->read == pin_read_yaml && (*path == '.' || strstr(path, "/.")) &&
	       !pin_path_is_telling(path);
}

enum pin_prospect pin_format_prospect(const char *path)
{
	const struct format *format = format_of(path);
	const char *name = pin_file_name(path);

	if (!format && *name && !strchr(name + 1, '.') && pin_path_is_telling(name))
		return PIN_PROSPECT_MANIFEST;
	if (!format || (format->use == USE_IF_TELLING && !pin_path_is_telling(path)))
		return may_be_one_word(name) ? PIN_PROSPECT_SMALL : PIN_PROSPECT_NONE;
	if (is_hidden_yaml(format, path) ||
	    (g_str_has_suffix(name, ".json") && pin_has_word(name, STRV("tokenizer", "vocab"))))
		return PIN_PROSPECT_NONE;
	return format->use == USE_VARIOUS && format->read != pin_read_lines &&
			       !pin_path_is_telling(path)
		       ? PIN_PROSPECT_DATA
		       : PIN_PROSPECT_MANIFEST;
}

static bool is_workspace_of_tool(const char *path)
{
	const struct format *format = format_of(path);

	return format && format->use == USE_WORKSPACE && pin_path_is_among_tools(path);
}

enum pin_standing pin_format_standing(const char *path)
{
	const struct format *format = format_of(path);
	enum use use = format ? format->use : USE_BUILD;
	/* get_licenses.cmake and crash_report.bzl fetch a tool or a library of that name. */
	bool is_program = format && use == USE_BUILD &&
			  (format->read == pin_read_cmake || format->read == pin_read_starlark);

	if (use == USE_SPECIAL || pin_path_is_of_sanitizer(path))
		return PIN_OF_INVENTORY;
	if (pin_path_is_among_inventories(path))
		return is_program ? PIN_SECONDARY : PIN_OF_INVENTORY;
	if (!is_program && pin_path_names_inventory(path))
		return PIN_OF_INVENTORY;
	return use == USE_TOOLING || (use == USE_VARIOUS && !pin_path_is_telling(path)) ||
			       pin_path_is_tooling(path) || is_workspace_of_tool(path)
		       ? PIN_SECONDARY
		       : PIN_OF_BUILD;
}

/* A file that is one pin is there to be read, wherever it lies. */
static void set_standings(const struct pin_text *file, bool is_one_word)
{
	enum pin_standing standing = pin_format_standing(file->path);
	bool holds_for_all = standing == PIN_OF_INVENTORY || is_workspace_of_tool(file->path);

	for (guint i = 0; i < file->pins->len; i++) {
		struct tree_pin *pin = file->pins->pdata[i];

		if (holds_for_all || (!pin->classic && !is_one_word))
			tree_pin_demote(pin, standing);
	}
}

void pin_format_parse(const struct pin_text *file)
{
	const struct format *format = format_of(file->path);
	const struct pin_text plain = { file->path, text_start(file->text), file->pins };
	bool is_one_word = pin_read_one_word(&plain);

	if (!is_one_word && !pin_read_json(&plain))
		(format ? format->read : pin_read_lines)(&plain);
	for (guint i = file->pins->len; i-- > 0;)
		if (!*((struct tree_pin *)file->pins->pdata[i])->name)
			g_ptr_array_remove_index(file->pins, i);
	if (file->pins->len)
		set_standings(file, is_one_word);
}
