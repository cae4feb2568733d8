/* What `nightly` and `plan` both do first: move the pins, and ask the ledger what is new. */
#pragma once

#include "channel/channel.h"
#include "channel/ledger.h"
#include "channel/ledger_query.h"
#include "release/ending.h"
#include "steps/input_digest.h"

/* Each may be NULL, and then comes from [nightly] in VERSIONS. */
struct night_target {
	const char *channel, *label, *ledger;
	const char *summary; /* a file that is no input, wherever it lies; NULL for none */
};

typedef struct night {
	struct project *project; /* borrowed; rendered, with tonight's build number */
	struct channel *channel; /* NULL if none was named */
	const char *label;
	struct ledger *ledger; /* likewise */
	struct input_digests digests;
	bool starts_afresh;      /* an interrupted set keeps its names, and tonight's gets others */
	struct precedent before; /* with --rebuild, only `interrupted` */
} Night;

/* Opens the channel, if there is one, and reads its ledger. */
struct night *night_open(struct project *project, const struct night_target *target,
			 GError **error);
void night_free(struct night *night);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Night, night_free)

/*
 * Moves the pins in memory, renders, and picks build numbers. With `rebuild`, all is new. With
 * `record_pins`, it calls project_record_pins.
 */
bool night_resolve(struct night *night, bool rebuild, bool record_pins, GError **error);

/*
 * If the ledger has taken a name that the set needs, renders again with a number that is free.
 * Wheels get a free number of their own.
 */
bool night_take_free_names(struct night *night, GError **error);

/* ERR_INVALID if one of the platforms needs another builder, which only a plan can wait for. */
bool night_check_buildable(const struct night *night, GError **error);

/* For a night that is resolved: fails before any build if the channel would refuse its wheels. */
bool night_check_wheels(const struct night *night, GError **error);

struct series night_series(const struct night *night);

/* How it ended if it built nothing: with `error`, or for NULL with nothing new. It borrows both. */
struct ending night_ending(const struct night *night, const GError *error);

/*
 * Add words of a command to a string list: "CHANNEL --label LABEL" with any --ledger, and
 * `pkgtool publish` of these output directories to that place. `ledger` may be NULL.
 */
void night_spell_place(const struct night *night, const char *ledger, GPtrArray *words);
void night_spell_publish(const struct night *night, const char *const *folders, const char *ledger,
			 GPtrArray *words);
