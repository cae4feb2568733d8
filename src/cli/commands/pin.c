#include <stdio.h>

#include "base/report.h"
#include "base/str.h"
#include "base/yaml/yaml.h"
#include "cli/commands/all.h"
#include "cli/frame/print.h"
#include "conda/tag_version.h"
#include "upstream/git/history.h"
#include "upstream/pins/env_section.h"
#include "upstream/pins/pins.h"

#define SHOWN_COMMITS 50

static struct versions_file *open_versions(const struct args *args, GError **error)
{
	g_autofree char *path = versions_file_find(args_text(args, "versions"), NULL);

	if (!path) {
		fail(error, ERR_INVALID, "there is no VERSIONS file here or in a folder above");
		return or_null(
			fail_hint(error, "`pkgtool init URL` writes one; --versions names one"));
	}
	g_autoptr(VersionsFile) file = versions_file_load(path, error);

	if (file && !file->pins->len)
		report_warning("%s has no [pin NAME] section", path);
	return g_steal_pointer(&file);
}

/* conda-build gives a recipe its variant keys as variables too. */
static struct text_map *values_to_export(const struct versions_file *file, GError **error)
{
	g_autoptr(TextMap) keys = pins_variant_values(file);

	env_section_add_keys(file, keys);
	g_autoptr(TextMap) variables = env_section_values(file, keys, error);
	struct text_map *values = variables ? pins_variant_values(file) : NULL;

	if (values)
		text_map_update(values, variables);
	return values;
}

static bool export_variants(const struct args *args, struct versions_file *file, GError **error)
{
	g_autoptr(TextMap) values =
		pins_complete(file, PINS_TO_RENDER, error) ? values_to_export(file, error) : NULL;

	if (!values)
		return false;
	g_autoptr(json_t) lists = json_object();

	for (guint i = 0; i < values->pairs->len; i++) {
		const struct text_pair *pair = values->pairs->pdata[i];

		json_object_set_new(lists, pair->key, json_pack("[o]", json_text(pair->value)));
	}
	g_autofree char *yaml = yaml_emit(lists);

	if (args_has(args, "json"))
		print_json(lists);
	else
		fputs(yaml, stdout);
	return true;
}

static void print_moves_json(const struct versions_file *file, const GPtrArray *moves)
{
	g_autoptr(json_t) list = json_array();

	for (unsigned i = 0; i < moves->len; i++) {
		const struct pin_move *change = moves->pdata[i];
		const struct pin *pin = change->pin;
		g_autofree char *url = pin_public_url(file, pin);
		g_autoptr(GPtrArray) patches = pin_entry_patch_names(pin->entry);

		json_array_append_new(
			list,
			json_pack("{ss so ss so ss? ss? ss? sb so si}", "name", pin->name, "url",
				  json_text(url), "commit", pin->commit, "describe",
				  json_text(pin->describe), "version", pin->version, "old_commit",
				  change->old_commit, "old_version", change->old_version, "moved",
				  pin_has_moved(change), "gained",
				  change->gained ? repo_log_json(change->gained) : json_null(),
				  "lost", change->lost));
		if (patches->len)
			json_object_set_new(json_array_get(list, i), "patches",
					    json_from_strings(patches));
	}
	print_json(list);
}

static void print_commits(const struct pin_move *change)
{
	const GPtrArray *gained = change->gained;

	if (!gained || !pin_has_moved(change))
		return;
	g_autofree char *lost =
		change->lost ? g_strdup_printf(", %d lost", change->lost) : g_strdup("");

	print_line("  %u commit%s gained%s", gained->len, gained->len == 1 ? "" : "s", lost);
	for (unsigned i = 0; i < MIN(gained->len, SHOWN_COMMITS); i++) {
		const struct commit_info *info = gained->pdata[i];

		print_line("    " SHORT_COMMIT " %s", info->commit, info->subject);
	}
	if (gained->len > SHOWN_COMMITS)
		print_line("    and %u more, which --json lists", gained->len - SHOWN_COMMITS);
}

/* A release that is tagged later gives the same commit a new version. */
static bool is_news(const struct pin_move *change)
{
	return pin_has_moved(change) ||
	       (change->old_version && !str_equal(change->old_version, change->pin->version));
}

static void print_state(const char *subject, const char *verb, const char *commit,
			const char *version)
{
	print_line("%s %s %s (%s)", subject, verb, commit, version ? version : "version unknown");
}

static void print_patches(const struct pin *pin)
{
	g_autoptr(GPtrArray) patches = pin_entry_patch_names(pin->entry);

	for (guint i = 0; i < patches->len; i++)
		print_line("  %s lists the patch %s%s", pin->from, (const char *)patches->pdata[i],
			   pin->applies_patches ? "" : ", which `patches = true` would apply");
}

static void print_move(const struct pin_move *change, const char *verb)
{
	const struct pin *pin = change->pin;
	const char *staying =
		pin->track || pin->parent || pin->is_head ? "is up to date at" : "is frozen at";

	print_state(pin->name, is_news(change) ? verb : staying, pin->commit, pin->version);
	if (is_news(change) && change->old_commit) {
		print_state(" ", "from", change->old_commit, change->old_version);
		print_commits(change);
	}
	print_patches(pin);
}

static int move_pins(const struct args *args, struct versions_file *file, GError **error)
{
	bool check = args_has(args, "check"), dry_run = args_has(args, "dry-run");
	const char *verb = check ? "is behind" : dry_run ? "would move to" : "moved to";
	g_autoptr(GPtrArray) moves =
		pins_update(file, strings_vector(args->operands), args_text(args, "to"), error);
	bool behind = false;

	if (!moves || (!check && !dry_run && !versions_file_save(file, error)))
		return COMMAND_ERROR;
	for (unsigned i = 0; i < moves->len; i++) {
		behind |= is_news(moves->pdata[i]);
		if (!args_has(args, "json"))
			print_move(moves->pdata[i], verb);
	}
	if (args_has(args, "json"))
		print_moves_json(file, moves);
	return check && behind ? EXIT_FAILED : EXIT_DONE;
}

static int run(const struct args *args, GError **error)
{
	if (args_has(args, "to") + args_has(args, "check") + args_has(args, "export") > 1)
		return usage_error(args, error, "give only one of --to, --check and --export");
	if (args_has(args, "export") && args->operands->len)
		return usage_error(args, error, "--export prints all pins, and takes no name");
	g_autoptr(VersionsFile) file = open_versions(args, error);

	if (!file)
		return COMMAND_ERROR;
	if (args_has(args, "export"))
		return export_variants(args, file, error) ? EXIT_DONE : COMMAND_ERROR;
	return move_pins(args, file, error);
}

static const struct option_spec options[] = {
	{ "to", 0, OPTION_TEXT, "REV", "Move one pin to this branch, tag, commit or commit URL" },
	{ "check", 0, OPTION_FLAG, NULL, "Exit 1 if a pin is behind, and change nothing" },
	{ "export", 0, OPTION_FLAG, NULL,
	  "Print the pins and [env] as a variant file for other builders" },
	{ "versions", 0, OPTION_TEXT, "FILE", "Use this VERSIONS file" },
	OPTION_DRY_RUN,
	OPTION_JSON,
	{ 0 },
};

const struct command cmd_pin = {
	.name = "pin",
	.operands = "[NAME...]",
	.summary = "Move pins to what they track, and show the commits gained",
	.description =
		"Moves each pin of VERSIONS, or the named ones, to the tip of its branch or to the "
		"highest final release that matches its tag pattern. Pins that are `from` a moved "
		"pin "
		"follow it. Only the commit and describe lines, and a `from` pin's url, are "
		"rewritten.\n\n"
		"A force-pushed branch or a moved tag is refused until --to asks for it. If a "
		"commit "
		"lacks one of its pin's `requires`, no pin moves.",
	.examples = "pkgtool pin\n"
		    "pkgtool pin runtime --to v24.06.01\n"
		    "pkgtool pin --check\n"
		    "pkgtool pin --export > pins.yaml",
	.options = { options },
	.max_operands = ANY_NUMBER,
	.run = run,
};
