#include "recipe/output/buildable.h"
#include "base/str.h"
#include "conda/match_spec.h"
#include "conda/platform.h"
#include "conda/source_spec.h"
#include "recipe/output/requirement.h"

#define ELSEWHERE "or build this recipe with rattler-build"

static bool check_platform(const struct output *output, const char *native, GError **error)
{
	const char *target = output->host_platform;

	if (!platform_can_build(native, target)) {
		fail(error, ERR_INVALID, "%s: %s for %s is not supported on %s", output->name,
		     platform_is(target, "win")   ? "a Windows build"
		     : platform_is(target, "osx") ? "a macOS build"
						  : "cross-compiling",
		     target, native);
		return fail_hint(error, "use --render-only, " ELSEWHERE);
	}
	if (str_equal(output->build_platform, native))
		return true;
	fail(error, ERR_INVALID, "%s: its build tools are for %s, and this machine is %s",
	     output->name, output->build_platform, native);
	return fail_hint(error, "run this on a %s machine", output->build_platform);
}

/* A file name's parts are separated by '-'. */
static bool check_file_name(const struct output *output, GError **error)
{
	bool in_version = strchr(output->version, '-') != NULL;

	if (!in_version && !strchr(output->build_string, '-'))
		return true;
	fail_at(error, output->recipe->version_where,
		"the %s '%s' holds a '-', which conda forbids",
		in_version ? "version" : "build string",
		in_version ? output->version : output->build_string);
	return fail_hint(error, "write '_' or '.' instead, as with `| replace(\"-\", \"_\")`");
}

static bool check_source(const struct source_spec *source, GError **error)
{
	if (!source->has_attestation)
		return true;
	fail_at(error, source->where.attestation, "a source's attestation is not supported");
	return fail_hint(error, "rely on its sha256, " ELSEWHERE);
}

static bool check_pins(const struct output *output, const GPtrArray *list, GError **error)
{
	for (guint i = 0; i < list->len; i++) {
		const struct requirement *item = list->pdata[i];

		if (item->kind != REQUIREMENT_PIN_SUBPACKAGE ||
		    output_subpackage(output, item->name))
			continue;
		fail_at(error, item->where, "the recipe has no package output '%s'", item->name);
		return fail_hint(error, "check its name, and whether it is skipped");
	}
	return true;
}

static bool check_interpreter(const struct script_spec *spec, GError **error)
{
	const char *interpreter =
		spec->written->interpreter
			?: interpreter_of_file(spec->may_name_file ? spec->written->text : NULL);

	return !interpreter || interpreter_find(interpreter, error) ||
	       fail_locate(error, spec->interpreter_where);
}

/* Finds a mistyped variable now, and not once the environments are installed. */
static bool check_script(const struct output *output, const struct script_spec *spec,
			 GError **error)
{
	if (!check_interpreter(spec, error))
		return false;
	for (guint i = 0; !spec->written->is_literal && i < spec->lines->len; i++) {
		const struct written_text *line = spec->lines->pdata[i];
		g_autofree char *expanded = output->recipe->expand(output, *line, NULL, error);

		if (!expanded)
			return false;
	}
	return true;
}

static bool check_downstream(const struct recipe_test *test, GError **error)
{
	if (test->kind != TEST_DOWNSTREAM || recipe_test_is_empty(test))
		return true;
	const struct requirement *item = test->run_needs->pdata[0];
	g_autoptr(MatchSpec) spec = match_spec_parse(item->text, error);

	return spec || fail_locate(error, item->where);
}

static bool check_test(const struct output *output, const struct recipe_test *test, GError **error)
{
	return check_downstream(test, error) && check_script(output, &test->script, error) &&
	       check_pins(output, test->build_needs, error) &&
	       check_pins(output, test->run_needs, error);
}

bool output_check_buildable(const struct output *output, const char *platform, GError **error)
{
	const struct recipe *recipe = output->recipe;

	if (recipe->refusal)
		return fail(error, ERR_INVALID, "%s", recipe->refusal);
	if (!check_platform(output, platform, error) || !check_file_name(output, error) ||
	    !check_script(output, &recipe->script, error))
		return false;
	for (size_t list = 0; list < REQUIREMENT_LISTS; list++)
		if (!check_pins(output, recipe->requirements[list], error))
			return false;
	for (guint i = 0; i < recipe->sources->len; i++)
		if (!check_source(recipe->sources->pdata[i], error))
			return false;
	for (guint i = 0; i < recipe->tests->len; i++)
		if (!check_test(output, recipe->tests->pdata[i], error))
			return false;
	return true;
}
