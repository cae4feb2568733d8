#include "cli/commands/query_options.h"

#include "conda/platform.h"

const struct option_spec query_option_specs[] = {
	{ "channel", 'c', OPTION_LIST, "CHANNEL", "Look in this channel" },
	{ "label", 0, OPTION_TEXT, "LABEL", "Look only at this label of the channels" },
	{ "versions", 0, OPTION_TEXT, "FILE", "Use this VERSIONS file" },
	{ "history", 0, OPTION_TEXT, "REPOSITORY",
	  "Infer from the project's own git history at this URL or path" },
	{ "upstream", 0, OPTION_TEXT, "NAME", "Consider only this source or dependency" },
	{ "pin", 0, OPTION_TEXT, "PATH[:KEY]",
	  "Read the pin from this file of the project's tree" },
	{ "repo", 0, OPTION_TEXT, "REPOSITORY",
	  "Read the upstream's commits at this URL or path, not where the package says" },
	{ 0 },
};

const struct option_spec evidence_options[] = {
	{ "prefix", 'p', OPTION_TEXT, "PREFIX", "Look at what is installed in this environment" },
	{ "evidence", 0, OPTION_TEXT, "recorded|declared|inferred",
	  "Accept only this kind of evidence" },
	{ 0 },
};

struct query_options query_options_from_args(const struct args *args)
{
	return (struct query_options){
		.platform = platform_native(),
		.channels = args_list(args, "channel"),
		.label = args_text(args, "label"),
		.ledger = args_text(args, "ledger"),
		.prefix = args_text(args, "prefix"),
		.versions = args_text(args, "versions"),
		.history = args_text(args, "history"),
		.upstream = args_text(args, "upstream"),
		.pin = args_text(args, "pin"),
		.evidence = args_text(args, "evidence"),
		.repository = args_text(args, "repo"),
	};
}

char *what_from_operands(const struct args *args, unsigned first)
{
	return first < args->operands->len ? g_strjoinv(" ", (char **)args->operands->pdata + first)
					   : NULL;
}
