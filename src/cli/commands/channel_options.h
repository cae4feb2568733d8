/* The options and output that the commands which work on a channel share. */
#pragma once

#include "channel/publish.h"
#include "cli/frame/command.h"

/* --ledger */
extern const struct option_spec ledger_options[];

#define OPTION_PRIVATE                                                                             \
	{                                                                                          \
		"private", 0, OPTION_FLAG, NULL, "On anaconda.org, create new packages as private" \
	}

/* --series, --sign-key, --private, --skip-wheels, --index-timeout and the gates' overrides */
extern const struct option_spec publish_option_specs[];

/*
 * Reads publish_option_specs and --dry-run, which the command declares itself. The strings belong
 * to `args`. The label is left for the caller.
 */
struct publish_options publish_options_from_args(const struct args *args);

/* Applies --private to `channel`, which may be NULL. channel_from_args does so itself. */
bool privacy_from_args(const struct args *args, struct channel *channel, GError **error);

/* For a service, the ledger is --ledger, else that of a [nightly] section with this channel. */
struct channel *channel_from_args(const struct args *args, const char *location, GError **error);

/*
 * The same for a channel that is only read, which may also be a bare conda name. A NULL `location`
 * is the project's own.
 */
struct channel *channel_from_args_to_read(const struct args *args, const char *location,
					  GError **error);

/* *label is the option's value, else the label in the channel's location, else `otherwise`. */
bool label_from_args(const struct args *args, const char *option, const struct channel *channel,
		     const char *otherwise, const char **label, GError **error);

/* What a command did with a set. */
struct set_action {
	const char *done; /* "published to" */
	const struct channel *channel;
	const char *label;
	const struct set *set;
	bool changed;
};

json_t *set_action_to_json(const struct args *args, const struct set_action *action);
void print_set_action(const struct args *args, const struct set_action *action);

/* Whether the nearest VERSIONS has require_tests, for a set that does not say so itself. */
bool checkout_requires_tests(void);

/* The words that give another command those of publish_option_specs that were given, but --series.
 */
GPtrArray *publish_options_spell(const struct args *args);
