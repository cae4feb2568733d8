/* Checking a channel's indexes, files, hashes, sets and signatures against each other. */
#pragma once

#include "channel/channel.h"

struct verify_options {
	const char *label;    /* NULL for every label */
	const char *key;      /* a PEM file to check signatures with, or NULL */
	const char *platform; /* to examine if neither keys nor a ledger tell the subdirs */
};

typedef struct verdict {
	GPtrArray *problems;            /* string list: each names a file or set */
	GPtrArray *notes;               /* string list: worth knowing, but no client is harmed */
	int packages, sets, signatures; /* how many were checked */
} Verdict;

/* NULL only if the channel could not be examined. Every listed file is read. */
struct verdict *verify_channel(const struct channel *channel, const struct verify_options *options,
			       GError **error);
void verdict_free(struct verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)
