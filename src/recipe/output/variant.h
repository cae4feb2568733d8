/* The variant of an output: its values, and how people read and type them. */
#pragma once

#include "recipe/output/output.h"

/* "device=gpu python=3.12": what sets an output apart from those of its name in `outputs`, or "".
 */
char *variant_describe(const GPtrArray *outputs, const struct output *output);

/* The same as a sorted string list of KEY=VALUE, and all the values that such a list may hold. */
GPtrArray *variant_differences(const GPtrArray *outputs, const struct output *output);
GPtrArray *variant_assignments(const struct output *output);

/* Warns of each --variant KEY=VALUE whose key no output reads, but is close to one that is read. */
void variant_warn_mistyped(const GPtrArray *outputs, const char *const *overrides);

/* Each --variant KEY=VALUE[,VALUE...] as a list in a new object, by its normalised key. */
json_t *variant_overrides_read(const char *const *overrides, GError **error);

/* `-` and `.` become `_`. */
char *variant_key_normalise(const char *name);

/* The text of a key of its variant, however the key is spelled; or NULL. */
char *variant_value(const struct output *output, const char *key);

/* The channels that its variant names, with commas between them; or NULL. */
const char *variant_channel_sources(const struct output *output);

/* Whether two outputs have the same value for each key that both use. */
bool variants_agree(const struct output *a, const struct output *b);

/* The values that it reads, without its exact pins and virtual packages: those change with a build
 * number or a run requirement, which no script sees. */
json_t *variant_of_script(const struct output *output);

/* The same without the values that `pinned`, which may be NULL, gave. */
json_t *variant_without_pins(const struct output *output, const struct text_map *pinned);

/* "NAME-1a2b3c4": a name for an output's folder that stays the same when `pinned` moves. An output
 * has that of its staging output, and one for each variant of a sibling that it pins exactly. */
char *variant_folder_name(const struct output *output, const struct text_map *pinned);
