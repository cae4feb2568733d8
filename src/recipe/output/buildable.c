#include "base/str.h"
#include "conda/platform.h"
#include "recipe/output/dependency.h"
#include "recipe/v1/values.h"

#define ELSEWHERE "or build this recipe with rattler-build"

static bool check_platform(const struct output *output, GError **error)
{
	const char *native = platform_native();
	const char *other = str_equal(output->host_platform, native) ? output->build_platform
								     : output->host_platform;

	if (str_equal(other, native))
		return true;
	fail(error, ERR_INVALID, "%s: %s for %s is not supported on %s", output->name,
	     platform_is(other, "win")   ? "a Windows build"
	     : platform_is(other, "osx") ? "a macOS build"
					 : "cross-compiling",
	     other, native);
	return fail_hint(error,
			 "use --render-only, build on a Linux machine of that kind, " ELSEWHERE);
}

/* A file name's parts are separated by '-'. */
static bool check_file_name(const struct output *output, GError **error)
{
	bool in_version = strchr(output->version, '-') != NULL;

	if (!in_version && !strchr(output->build_string, '-'))
		return true;
	fail_at(error, output_locate(output, output_get(output, "package.version")),
		"the %s '%s' holds a '-', which conda forbids",
		in_version ? "version" : "build string",
		in_version ? output->version : output->build_string);
	return fail_hint(error, "write '_' or '.' instead, as with `| replace(\"-\", \"_\")`");
}

static bool check_interpreter(const struct output *output, const json_t *script, GError **error)
{
	const json_t *named = json_object_get(script, "interpreter");

	const char *interpreter =
		named ? json_string_value(named) : interpreter_of_file(json_string_value(script));

	if (!interpreter || g_strv_contains(STRV("bash", "python"), interpreter))
		return true;
	fail_at(error, output_locate(output, named ? named : script),
		"the interpreter '%s' is not supported, only bash and python", interpreter);
	return fail_hint(error, "call it from a bash script, " ELSEWHERE);
}

/* Finds a mistyped variable now, and not once the environments are installed. */
static bool check_lines(const struct output *output, const json_t *lines, GError **error)
{
	if (json_is_string(lines)) {
		g_autofree char *expanded = output_expand_value(output, lines, NULL, error);

		return expanded != NULL;
	}
	for (size_t i = 0; i < json_array_size(lines); i++)
		if (!check_lines(output, json_array_get(lines, i), error))
			return false;
	return true;
}

static bool check_script(const struct output *output, const json_t *script, GError **error)
{
	return check_interpreter(output, script, error) &&
	       check_lines(output,
			   json_is_object(script) ? json_object_get(script, "content") : script,
			   error);
}

static bool check_pins(const struct output *output, const json_t *list, GError **error)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *item = json_array_get(list, i);
		g_autofree char *name = dependency_name(item);

		if (dependency_kind(item) != DEPENDENCY_PIN_SUBPACKAGE ||
		    json_object_get(output->subpackages, name))
			continue;
		fail_at(error, output_locate(output, item), "the recipe has no package output '%s'",
			name);
		return fail_hint(error, "check its name, and whether it is skipped");
	}
	return true;
}

static bool check_test(const struct output *output, const json_t *test, GError **error)
{
	for (const char *const *kind = STRV("downstream", "perl", "r", "ruby"); *kind; kind++) {
		if (!json_object_get(test, *kind))
			continue;
		fail_at(error, output_locate(output, test), "'%s' tests are not supported", *kind);
		return fail_hint(error,
				 "write it as a script test with its requirements, " ELSEWHERE);
	}
	return check_script(output, json_object_get(test, "script"), error) &&
	       check_pins(output, recipe_get(test, "requirements.build"), error) &&
	       check_pins(output, recipe_get(test, "requirements.run"), error);
}

static bool check_source(const struct output *output, const json_t *source, GError **error)
{
	const json_t *attestation = json_object_get(source, "attestation");

	if (!attestation)
		return true;
	fail_at(error, output_locate(output, attestation),
		"a source's attestation is not supported");
	return fail_hint(error, "rely on its sha256, " ELSEWHERE);
}

bool recipe_check_buildable(const struct output *output, GError **error)
{
	json_t *item;
	size_t i;

	if (!check_platform(output, error) || !check_file_name(output, error) ||
	    !check_script(output, output_get(output, "build.script"), error))
		return false;
	for (const struct dependency_list *list = dependency_lists; list->path; list++)
		if (!check_pins(output, output_get(output, list->path), error))
			return false;
	json_array_foreach(output_get(output, "source"), i, item) {
		if (!check_source(output, item, error))
			return false;
	}
	json_array_foreach(output_get(output, "tests"), i, item) {
		if (!check_test(output, item, error))
			return false;
	}
	return true;
}
