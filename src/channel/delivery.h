/* Moving a set's files onto a label and off it again, in the way that the back end allows. */
#pragma once

#include "channel/channel.h"
#include "channel/set.h"

struct delivery {
	const struct channel *channel;
	const char *label;
	struct set *set;
};

/* Each of these may be repeated, and does what is left to do. */
struct delivery_method {
	/*
	 * Changes nothing in the channel. Other bytes under one of the names are ERR_CONFLICT, but
	 * the set adopts the channel's copy of a tie. *done is true if nothing is left to do.
	 */
	bool (*survey)(const struct delivery *delivery, bool *done, GError **error);
	/* Uploads the files unseen. NULL where a service shows each file at once. */
	bool (*stage)(const struct delivery *delivery, GError **error);
	/* Makes them visible. */
	bool (*list)(const struct delivery *delivery, GError **error);
	/* Clears away what staging left, once the files have been seen. May be NULL. */
	bool (*tidy)(const struct delivery *delivery, GError **error);
	/* Hides the files and keeps them. NULL where a service can only delete. */
	bool (*unlist)(const struct delivery *delivery, GError **error);
	bool (*erase)(const struct delivery *delivery, GError **error);
};

extern const struct delivery_method delivery_to_store, delivery_by_label, delivery_in_order;

const struct delivery_method *delivery_method_of(const struct channel *channel);

typedef bool (*package_work)(const struct delivery *delivery, struct set_package *package,
			     GError **error);

/* Works on several of the packages at once. */
bool delivery_each(const struct delivery *delivery, const GPtrArray *packages, package_work work,
		   GError **error);

/* The SHA-256 of what `label` holds under the package's name, for which the file is read. */
char *delivery_hash_stored(const struct delivery *delivery, const char *label,
			   const struct set_package *package, GError **error);

/* Gives each package the record that the label lists for it, if any. */
bool delivery_load_records(const struct delivery *delivery, GError **error);

/* ERR_CONFLICT if the label's index has other bytes under one of the set's names. */
bool delivery_check_listed(const struct delivery *delivery, GError **error);

/* Reads the index as a client would until it lists every package, for up to `timeout_s`. */
bool delivery_read_back(const struct delivery *delivery, double timeout_s, GError **error);
