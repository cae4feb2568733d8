#include "recipe/meta/requirements.h"

#include "recipe/meta/reading.h"

json_t *translate_specs(const struct meta_output *output, const json_t *value, GError **error)
{
	return meta_texts(output->places, value, error);
}
