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

/* True if each platform has every product, so that one command serves them all. */
bool offer_is_uniform(const struct set *set);

/*
 * The words of the command that installs the first OFFER_MOST_NAMED conda packages, or wheels, from
 * the label at `label_url`. NULL if there are none.
 */
#define OFFER_MOST_NAMED 200
GPtrArray *offer_conda_command(const struct set *set, const char *platform, const char *label_url);
GPtrArray *offer_pip_command(const struct set *set, const char *platform, const char *label_url);
