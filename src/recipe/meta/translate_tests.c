#include "recipe/meta/sections.h"

bool translate_tests(const struct meta_output *output G_GNUC_UNUSED, json_t *rendered G_GNUC_UNUSED,
		     GError **error G_GNUC_UNUSED)
{
	return true;
}
