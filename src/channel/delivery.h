/* Moving a set's files onto a label and off it again, in the way that the back end allows. */
#pragma once

#include "channel/channel.h"
#include "channel/set.h"

/* The order in which a set goes up: dependencies first. It comes down in the reverse. */

/* The set's subdirs, as a string list. If two need each other, noarch, with the ties, leads. */
GPtrArray *order_subdirs(const struct set *set);

/* Arrays of borrowed packages. Those in one wave need only packages of earlier waves. */
GPtrArray *order_waves(const struct set *set);

struct delivery {
	const struct channel *channel;
	const char *label;
	struct set *set;
};

/* Each of these may be repeated, and does what is left to do. */
struct delivery_method {
	/* Changes nothing in the channel. Other bytes under one of the names are ERR_CONFLICT, but
	 * the set adopts the channel's copy of a tie. *done is true if nothing is left to do. */
	bool (*survey)(const struct delivery *delivery, bool *done, GError **error);
	/* Uploads the files unseen. NULL where a service shows each file at once. */
	bool (*upload)(const struct delivery *delivery, GError **error);
	/* Makes them visible. */
	bool (*list)(const struct delivery *delivery, GError **error);
	/* Reads the index as a client would. A service gets up to `timeout_s` to list every
	 * package. */
	bool (*read_back)(const struct delivery *delivery, double timeout_s, GError **error);
	/* Clears away what uploading left, once the files have been seen. May be NULL. */
	bool (*tidy)(const struct delivery *delivery, GError **error);

	/* Fails, changing nothing, if the files could not be unlisted. May be NULL. */
	bool (*check_unlist)(const struct delivery *delivery, GError **error);
	/* Hides the files and keeps them. NULL where a service can only delete. */
	bool (*unlist)(const struct delivery *delivery, GError **error);
	bool (*erase)(const struct delivery *delivery, GError **error);

	bool relabels; /* a file gets to another label by its name, without its bytes */
};

extern const struct delivery_method delivery_to_store, delivery_by_label, delivery_in_order;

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

/* The paths that the label's index does not list, as a string list. ERR_CONFLICT, which names
 * `place`, if it has other bytes under one of the set's names. */
GPtrArray *delivery_find_unlisted(const struct delivery *delivery, const char *place,
				  GError **error);

bool fail_unlisted(const char *place, const GPtrArray *paths, GError **error);
