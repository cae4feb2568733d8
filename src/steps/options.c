#include "steps/options.h"

#include "base/str.h"

static void spell_flag(GPtrArray *words, const char *option, bool given)
{
	if (given)
		strings_add(words, option);
}

static void spell_text(GPtrArray *words, const char *option, const char *value)
{
	if (!value)
		return;
	strings_add(words, option);
	g_ptr_array_add(words, str_redact(value));
}

static void spell_list(GPtrArray *words, const char *option, const char *const *values)
{
	for (; values && *values; values++)
		spell_text(words, option, *values);
}

static void spell_number(GPtrArray *words, const char *option, double value, bool given)
{
	if (!given)
		return;
	strings_add(words, option);
	strings_addf(words, "%.15g", value);
}

void build_options_spell(const struct build_options *options, GPtrArray *words)
{
	const struct render_options *render = &options->render;
	const struct run_settings *run = &options->run;

	spell_list(words, "-r", render->recipes);
	spell_list(words, "--recipe-dir", options->recipe_dirs);
	spell_text(words, "--versions", options->versions);
	spell_text(words, "--match", options->match);
	spell_text(words, "--prefix", options->match_prefix);
	spell_text(words, "--history", options->match_history);
	spell_list(words, "-m", render->variant_files);
	spell_list(words, "--variant", render->variant_overrides);
	spell_flag(words, "--ignore-recipe-variants", render->ignore_recipe_variants);
	spell_text(words, "--target-platform", render->target_platform);
	spell_number(words, "--build-num", (double)render->build_number,
		     render->override_build_number);
	spell_list(words, "-c", options->channels);
	spell_text(words, "--build-root", options->build_root);
	spell_text(words, "--compiler-cache", options->compiler_cache);
	spell_text(words, "--launcher", run->launcher);
	spell_number(words, "--memory-limit", (double)run->memory_limit, run->memory_limit);
	spell_number(words, "--timeout", run->timeout_s, run->timeout_s > 0);
}

void build_options_spell_env(const struct build_options *options, const char *option,
			     GPtrArray *words)
{
	spell_list(words, option, options->env);
}

void build_options_spell_checks(const struct build_options *options, GPtrArray *words)
{
	const struct size_budget *budget = &options->budget;

	spell_number(words, "--max-file-size", (double)budget->file, budget->file);
	spell_number(words, "--max-package-size", (double)budget->package, budget->package);
	spell_flag(words, "--stages", options->run.stages);
	spell_flag(words, "--strict", options->strict);
}

void build_options_spell_run(const struct build_options *options, GPtrArray *words)
{
	g_autofree char *format = g_strdup_printf("conda:%d", options->level);

	build_options_spell_env(options, "--env", words);
	build_options_spell_checks(options, words);
	spell_list(words, "--only", options->only);
	spell_list(words, "--without", options->without);
	spell_list(words, "--extra-meta", options->extra_meta);
	spell_text(words, "--package-format", options->level ? format : NULL);
	spell_text(words, "--remote-cache", options->remote_cache);
	spell_text(words, "--test", options->skip_tests ? "skip" : NULL);
	spell_number(words, "-j", options->jobs, options->jobs > 1);
	spell_flag(words, "--guard-tests", options->guard_tests);
	spell_flag(words, "--no-cache", options->no_cache);
	spell_flag(words, "--explain", options->explain);
	spell_flag(words, "--fail-empty", options->empty_is_error);
}
