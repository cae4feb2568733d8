#include "release/nightly.h"
#include "base/report.h"
#include "base/str.h"
#include "cli/commands/all.h"
#include "cli/commands/build_options.h"
#include "cli/commands/channel_options.h"
#include "cli/commands/ending_options.h"
#include "cli/commands/peer_options.h"
#include "cli/frame/print.h"
#include "steps/plan.h"

static const struct option_spec own_options[] = {
	{ "to", 0, OPTION_TEXT, "CHANNEL", "Where to publish (default: [nightly] channel)" },
	{ "label", 0, OPTION_TEXT, "LABEL", "Its label (default: [nightly] label, else nightly)" },
	{ "keep", 0, OPTION_INT, "N",
	  "Prune the series to N sets (default: [nightly] keep; 0 keeps all)" },
	{ "rebuild", 0, OPTION_FLAG, NULL,
	  "Go on even if nothing is new, to pick up dependencies that are not followed" },
	OPTION_SUMMARY,
	OPTION_NO_TRACE,
	OPTION_DRY_RUN,
	OPTION_JSON,
	{ 0 },
};

/* The set's own JSON, with what became of it. */
static void print_outcome(const struct night *night, const struct set *set,
			  const struct nightly_result *result)
{
	g_autoptr(json_t) json = set ? set_to_json(set) : json_object();

	json_object_update_new(
		json,
		json_pack("{sb sb ss ss so}", "new", !night->before.built, "published",
			  result->published, "channel", night->channel->backend->location, "label",
			  night->label, "pruned",
			  result->pruned ? ledger_entries_to_json(result->pruned) : json_array()));
	print_json(json);
}

static void print_summary(const struct night *night, const struct nightly_result *result)
{
	const char *channel = night->channel->backend->location;
	size_t pruned = result->pruned ? result->pruned->len : 0;

	if (night->before.built)
		print_line("nothing new: set %s (%s, %s) was built from these commits, recipes and "
			   "variants",
			   night->before.built->set->id, set_version(night->before.built->set),
			   entry_state_name(night->before.built->state));
	if (result->set)
		print_set(result->set, night->project);
	if (result->published)
		print_line("published to %s, label %s", channel, night->label);
	if (pruned)
		print_line("pruned %zu older set%s", pruned, pruned == 1 ? "" : "s");
}

static int dry_run(const struct args *args, const struct night *night, GError **error)
{
	g_autoptr(Plan) plan = plan_new(night->project->outputs, night->project->options, error);
	g_autoptr(GPtrArray) paths = strings_new();

	if (!plan)
		return COMMAND_ERROR;
	for (guint i = 0; !night->before.built && i < plan->steps->len; i++)
		if (step_is_run(plan_step(plan, i)) && !plan_step(plan, i)->output->is_staging)
			g_ptr_array_add(paths, output_package_path(plan_step(plan, i)->output));
	if (args_has(args, "json")) {
		g_autoptr(json_t) json =
			json_pack("{sb sb so}", "new", !night->before.built, "published", false,
				  "would_build", json_from_strings(paths));

		print_json(json);
		return EXIT_DONE;
	}
	print_summary(night, &(struct nightly_result){ 0 });
	for (guint i = 0; i < paths->len; i++)
		print_line("would build %s and publish it to %s, label %s",
			   (const char *)paths->pdata[i], night->channel->backend->location,
			   night->label);
	return EXIT_DONE;
}

static void report_unpublished(const struct night *night, const struct nightly_result *result,
			       const char *command, GError **error)
{
	static const char offer[] = "to publish tonight's build as it is: ";

	if (*error && command)
		fail_hint(error, "%s%s", offer, command);
	if (*error || !result->set || result->published)
		return;
	if (result->gained_nothing)
		report_warning("nothing was published: set %s has all that tonight could build",
			       night->before.incomplete->set->id);
	else
		report_error("nothing was published, and VERSIONS is as it was%s%s%s",
			     command ? "\nhint: " : "", command ? offer : "", command ?: "");
}

static int run_night(const struct args *args, struct night *night,
		     const struct publish_options *publishing, GError **error)
{
	const struct versions_file *versions = night->project->versions;
	int keep = args_int(args, "keep", versions ? versions->nightly.keep : 0);
	g_auto(NightlyResult) result = { 0 };

	bool ok = nightly_run(night, publishing, keep, &result, error);

	if (!args_has(args, "json"))
		print_summary(night, &result);
	else if (ok || result.set)
		print_outcome(night, night->before.built ? night->before.built->set : result.set,
			      &result);
	g_auto(Ending) ending =
		nightly_ending(night, publishing, args_text(args, "ledger"), &result, *error);

	ending_tell(args, &ending, !args_has(args, "no-trace"));
	report_unpublished(night, &result, ending.publish_command, error);
	return ok ? result.build_code : COMMAND_ERROR;
}

static int run(const struct args *args, GError **error)
{
	struct night_target target = { args_text(args, "to"), args_text(args, "label"),
				       args_text(args, "ledger"), summary_path_from_args(args) };
	struct publish_options publishing = publish_options_from_args(args);
	struct build_options options;

	if (!build_options_read(args, &options, error))
		return COMMAND_ERROR;
	build_options_for_night(args, &options);
	g_autoptr(Project) project = project_open(&options, error);
	g_autoptr(Night) night = project ? night_open(project, &target, error) : NULL;

	if (!night)
		return ending_tell_failure(args, NULL, *error);
	if (!privacy_from_args(args, night->channel, error))
		return COMMAND_ERROR;
	if (!night->channel)
		return usage_error(
			args, error,
			"name a channel with --to, or as `channel` under [nightly] in VERSIONS");
	publishing.label = night->label;
	if (!publish_check_options(night->channel, &publishing, error) ||
	    !night_check_buildable(night, error))
		return COMMAND_ERROR;
	if (!night_resolve(night, args_has(args, "rebuild"), !args_has(args, "dry-run"), error))
		return ending_tell_failure(args, night, *error);
	if (!publishing.skips_wheels && !night_check_wheels(night, error))
		return COMMAND_ERROR;
	return args_has(args, "dry-run") ? dry_run(args, night, error)
					 : run_night(args, night, &publishing, error);
}

const struct command cmd_nightly = {
	.name = "nightly",
	.operands = "",
	.summary = "Pin, build, test, publish and prune",
	.description = "Moves every pin to what it tracks and asks the channel's ledger whether "
		       "that is new. If so, "
		       "it builds the set under names that were never used, publishes it whole, "
		       "reads it back and "
		       "prunes the series. VERSIONS moves only then; tonight's pins are always in "
		       "the output directory.",
	.examples = "pkgtool nightly\n"
		    "pkgtool nightly --to s3://releases/conda --keep 30 --compiler-cache sccache",
	.options = { own_options, ledger_options, publish_option_specs, recipe_options,
		     step_options, whole_build_options, run_options, stage_options,
		     implied_options },
	.lacks = peer_options,
	.run = run,
};
