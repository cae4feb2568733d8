#include "steps/project_platforms.h"

#include "base/str.h"
#include "conda/platform.h"

static bool add_checked(GPtrArray *platforms, const char *const *names, GError **error)
{
	for (; names && *names; names++) {
		if (!platform_check(*names, error))
			return false;
		sorted_strings_add_unique(platforms, *names);
	}
	return true;
}

bool project_platforms_check_only(const char *only, const GPtrArray *targets, GError **error)
{
	g_autofree char *all = strings_join(targets, ", ");

	if (!only || strings_contain(targets, only))
		return true;
	fail(error, ERR_INVALID, "--only-platform %s: pkgtool builds this set only for %s", only,
	     all);
	return fail_hint(error,
			 "a set's platforms come from --target-platform, or from `platforms` "
			 "under [nightly], and pkgtool builds those of Linux");
}

bool project_platforms_choose(const struct build_options *options,
			      const struct versions_file *versions, GPtrArray *platforms,
			      GPtrArray *targets, GError **error)
{
	if (!add_checked(platforms, options->render.target_platforms, error))
		return fail_context(error, "--target-platform");
	/* A package that is built to match another is for the machine that needs it. */
	if (!platforms->len && versions && !options->match &&
	    !add_checked(platforms, strings_vector(versions->nightly.platforms), error))
		return fail_locate(error, versions->nightly.platforms_at);
	for (const char *const *platform = strings_vector(platforms); *platform; platform++)
		if (options->render.only_shown || platform_can_build(options->machine, *platform))
			strings_add(targets, *platform);
	/* Their steps will say why they cannot be built. */
	if (!targets->len)
		strings_add_all(targets, strings_vector(platforms));
	return true;
}
