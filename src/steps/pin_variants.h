/* `--variant` with one of a pin's keys. */
#pragma once

#include "steps/options.h"
#include "upstream/pins/pins.h"

/*
 * Sets each pin that `--variant NAME_commit=REV` names, so that its version, tie and followers go
 * with it. `versions` is complete, or NULL. A relative NAME_url starts at `folder`. Returns the
 * other overrides, for rendering, as a string list.
 */
GPtrArray *pin_variants_apply(struct versions_file *versions, const struct build_options *options,
			      enum pins_purpose purpose, const char *folder, GError **error);

/*
 * After that: all the overrides as a string list, with each REV as the hash that it stood for, so
 * that another command gets the same commit. A tag that gives the pin its version stays.
 */
GPtrArray *pin_variants_resolved(const struct versions_file *versions,
				 const struct build_options *options);
