/* What a set offers to those who install from it, platform by platform. */
#pragma once

#include "channel/set.h"

/*
 * The borrowed packages that are of one product with `like`: one for each variant. Here and below,
 * a NULL `platform` stands for all.
 */
GPtrArray *offer_builds(const struct set *set, const struct set_package *like,
			const char *platform);

/* The set's platforms that have no conda package of this name, as a string list. */
GPtrArray *offer_platforms_without(const struct set *set, const char *name);

enum installer {
	INSTALLER_CONDA,
	INSTALLER_PIP,
};

#define OFFER_MOST_NAMED 200

/* The words of the command that installs its products from the label at `label_url`, or NULL. */
GPtrArray *offer_command(const struct set *set, enum installer installer, const char *platform,
			 const char *label_url);

/* True if each platform has all that the command for all of them names. */
bool offer_is_uniform(const struct set *set, enum installer installer);
