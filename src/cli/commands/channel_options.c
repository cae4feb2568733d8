#include "cli/commands/channel_options.h"

#include "base/fs.h"
#include "base/report.h"
#include "base/str.h"
#include "channel/gates.h"
#include "channel/open.h"
#include "cli/frame/print.h"
#include "conda/channel_location.h"
#include "upstream/pins/versions_file.h"

const struct option_spec ledger_options[] = {
	{ "ledger", 0, OPTION_TEXT, "LOCATION",
	  "The directory or bucket that holds a hosted service's ledger" },
	{ 0 },
};

const struct option_spec publish_option_specs[] = {
	{ "series", 0, OPTION_TEXT, "NAME", "The series that the set belongs to" },
	{ "sign-key", 0, OPTION_TEXT, "FILE", "Sign each package with this Ed25519 PEM key" },
	OPTION_PRIVATE,
	{ SKIP_WHEELS_OPTION, 0, OPTION_FLAG, NULL, "Publish only the conda packages" },
	{ "index-timeout", 0, OPTION_DURATION, "TIME",
	  "How long a hosted service may take to list the set (default: 20m)" },
	{ GATE_INCOMPLETE_OPTION, 0, OPTION_FLAG, NULL, "Accept a set that lacks an output" },
	{ GATE_MIXED_COMMITS_OPTION, 0, OPTION_FLAG, NULL, "Accept one upstream at two commits" },
	{ GATE_DIRTY_OPTION, 0, OPTION_FLAG, NULL, "Accept a source with uncommitted changes" },
	{ GATE_OLDER_OPTION, 0, OPTION_FLAG, NULL,
	  "Accept a nightly that sorts below the newest of its series" },
	{ GATE_DROPPED_OPTION, 0, OPTION_FLAG, NULL,
	  "Accept a set that lacks a package which its series had" },
	{ GATE_FAILED_TESTS_OPTION, 0, OPTION_FLAG, NULL,
	  "Accept packages that failed their tests" },
	{ GATE_UNTESTED_OPTION, 0, OPTION_FLAG, NULL,
	  "Accept untested packages despite require_tests" },
	{ 0 },
};

static unsigned gates_opened_by(const struct args *args)
{
	return (args_has(args, GATE_INCOMPLETE_OPTION) ? GATE_INCOMPLETE : 0) |
	       (args_has(args, GATE_MIXED_COMMITS_OPTION) ? GATE_MIXED_COMMITS : 0) |
	       (args_has(args, GATE_DIRTY_OPTION) ? GATE_DIRTY : 0) |
	       (args_has(args, GATE_OLDER_OPTION) ? GATE_OLDER : 0) |
	       (args_has(args, GATE_DROPPED_OPTION) ? GATE_DROPPED : 0) |
	       (args_has(args, GATE_FAILED_TESTS_OPTION) ? GATE_FAILED_TESTS : 0) |
	       (args_has(args, GATE_UNTESTED_OPTION) ? GATE_UNTESTED : 0);
}

struct publish_options publish_options_from_args(const struct args *args)
{
	return (struct publish_options){
		.series = args_text(args, "series"),
		.open_gates = gates_opened_by(args),
		.sign_key = args_text(args, "sign-key"),
		.index_timeout_s = args_seconds(args, "index-timeout", PUBLISH_INDEX_TIMEOUT_S),
		.skips_wheels = args_has(args, SKIP_WHEELS_OPTION),
		.dry_run = args_has(args, "dry-run"),
	};
}

bool checkout_requires_tests(void)
{
	g_autofree char *path = versions_file_find(NULL, NULL);
	g_autoptr(VersionsFile) file = path ? versions_file_load(path, NULL) : NULL;

	return file && file->nightly.require_tests;
}

GPtrArray *publish_options_spell(const struct args *args)
{
	GPtrArray *words = strings_new();

	for (const struct option_spec *option = publish_option_specs; option->name; option++) {
		if (!args_has(args, option->name) || str_equal(option->name, "series"))
			continue;
		strings_addf(words, "--%s", option->name);
		if (option->kind != OPTION_FLAG)
			strings_add(words, args_text(args, option->name));
	}
	return words;
}

bool privacy_from_args(const struct args *args, struct channel *channel, GError **error)
{
	return !channel || !args_has(args, "private") || channel_keep_private(channel, error);
}

struct channel *channel_from_args(const struct args *args, const char *location, GError **error)
{
	g_autoptr(Channel) channel =
		channel_open_in_project(location, args_text(args, "ledger"), NULL, error);

	return privacy_from_args(args, channel, error) ? g_steal_pointer(&channel) : NULL;
}

static char *project_channel(const struct args *args, GError **error)
{
	g_autofree char *path = versions_file_find(NULL, NULL);
	g_autoptr(VersionsFile) file = path ? versions_file_load(path, error) : NULL;

	if (file && file->nightly.channel)
		return g_strdup(file->nightly.channel);
	if (file || !path)
		usage_error(args, error,
			    "name a channel, as no VERSIONS here has one under [nightly]");
	return NULL;
}

struct channel *channel_from_args_to_read(const struct args *args, const char *location,
					  GError **error)
{
	if (!location) {
		g_autofree char *own = project_channel(args, error);

		return own ? channel_from_args(args, own, error) : NULL;
	}
	g_autoptr(ChannelLocation) found = channel_locate(location, CHANNEL_TO_INSPECT, error);

	if (!found)
		return NULL;
	if (found->is_name)
		report_info("there is no folder %s, so reading the conda channel %s", location,
			    found->url);
	return channel_from_args(args, found->is_name ? found->url : location, error);
}

bool label_from_args(const struct args *args, const char *option, const struct channel *channel,
		     const char *otherwise, const char **label, GError **error)
{
	*label = args_text(args, option) ?: channel->label ?: otherwise;
	return !*label || label_check(*label, error);
}

static void print_packages(const struct set *set)
{
	g_autoptr(Table) table = table_new();

	for (guint i = 0; i < set->packages->len; i++) {
		const struct set_package *package = set->packages->pdata[i];
		g_autofree char *size = str_size(package->record->size);

		table_add(table, STRV("", package->path, size));
	}
	table_print(table);
}

json_t *set_action_to_json(const struct args *args, const struct set_action *action)
{
	json_t *json = set_to_json(action->set);

	json_object_del(json, "steps");
	json_set_text(json, "channel", action->channel->backend->location);
	json_set_text(json, "label", action->label);
	json_object_set_new(json, "changed", json_boolean(action->changed));
	json_object_set_new(json, "dry_run", json_boolean(args_has(args, "dry-run")));
	return json;
}

void print_set_action(const struct args *args, const struct set_action *action)
{
	bool dry_run = args_has(args, "dry-run");
	g_autofree char *place = channel_describe(action->channel, action->label);

	if (args_has(args, "json")) {
		print_json_new(set_action_to_json(args, action));
	} else if (!action->changed) {
		print_line("nothing to do: set %s (%s) is already %s %s", action->set->id,
			   set_version(action->set), action->done, place);
	} else {
		print_line("set %s (%s) %s %s %s", action->set->id, set_version(action->set),
			   dry_run ? "would be" : "is", action->done, place);
		print_packages(action->set);
	}
}
