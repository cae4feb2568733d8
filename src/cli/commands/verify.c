#include "channel/verify.h"
#include "cli/commands/all.h"
#include "cli/commands/channel_options.h"
#include "cli/frame/print.h"
#include "conda/platform.h"

static const struct option_spec options[] = {
	{ "label", 0, OPTION_TEXT, "LABEL", "Verify this label only" },
	{ "key", 0, OPTION_TEXT, "FILE", "Check signatures with this Ed25519 PEM key" },
	{ "strict", 0, OPTION_FLAG, NULL,
	  "Also fail on notes: an unfinished set, or an unsigned package from elsewhere" },
	OPTION_JSON,
	{ 0 },
};

static json_t *verdict_json(const struct verdict *verdict, bool ok)
{
	return json_pack("{s:b, s:i, s:i, s:i, s:o, s:o}", "ok", ok, "packages", verdict->packages,
			 "sets", verdict->sets, "signatures", verdict->signatures, "problems",
			 json_from_strings(verdict->problems), "notes",
			 json_from_strings(verdict->notes));
}

static void print_verdict(const struct verdict *verdict, bool ok, bool as_json)
{
	if (as_json) {
		print_json_new(verdict_json(verdict, ok));
		return;
	}
	for (guint i = 0; i < verdict->notes->len; i++)
		print_line("note: %s", (const char *)verdict->notes->pdata[i]);
	for (guint i = 0; i < verdict->problems->len; i++)
		print_line("problem: %s", (const char *)verdict->problems->pdata[i]);
	print_line("%s (packages: %d, sets: %d, signatures: %d)", ok ? "ok" : "not ok",
		   verdict->packages, verdict->sets, verdict->signatures);
}

static int run(const struct args *args, GError **error)
{
	struct verify_options settings = { .key = args_text(args, "key"),
					   .platform = platform_native() };
	g_autoptr(Channel) channel = channel_from_args_to_read(args, args_operand(args, 0), error);

	if (!channel || !channel_need_existing(channel, platform_native(), error) ||
	    !label_from_args(args, "label", channel, NULL, &settings.label, error))
		return COMMAND_ERROR;
	g_autoptr(Verdict) verdict = verify_channel(channel, &settings, error);

	if (!verdict)
		return COMMAND_ERROR;
	bool ok = !verdict->problems->len && !(args_has(args, "strict") && verdict->notes->len);

	print_verdict(verdict, ok, args_has(args, "json"));
	return ok ? EXIT_DONE : EXIT_FAILED;
}

const struct command cmd_verify = {
	.name = "verify",
	.operands = "[CHANNEL]",
	.summary = "Check a channel's index, files, sets and signatures",
	.description =
		"Reads every listed file, and checks the indexes, the files' hashes and the "
		"ledger's "
		"sets against each other. With --key, each package that pkgtool published must "
		"also "
		"have a valid signature. It changes nothing, and exits 1 if there is a problem. "
		"The default CHANNEL is the [nightly] one of VERSIONS.",
	.examples = "pkgtool verify ./channel\n"
		    "pkgtool verify s3://releases/conda --label main --key public.pem",
	.options = { options, ledger_options },
	.max_operands = 1,
	.run = run,
};
