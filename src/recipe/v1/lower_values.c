#include "recipe/v1/lower_values.h"

#include "base/str.h"

json_t *rendered_get(const json_t *rendered, const char *path)
{
	size_t length = strcspn(path, ".");
	json_t *member = json_object_getn(rendered, path, length);

	return path[length] ? rendered_get(member, path + length + 1) : member;
}

const GPtrArray *lower_owned(struct recipe *recipe, const GPtrArray *list)
{
	return recipe_own(recipe, (GPtrArray *)list, (GDestroyNotify)g_ptr_array_unref);
}

const GPtrArray *lower_strings(struct recipe *recipe, const json_t *value)
{
	return json_is_array(value) ? lower_owned(recipe, json_to_strings(value)) : NULL;
}

struct globs lower_globs(struct recipe *recipe, const json_t *map, const char *path)
{
	struct globs globs = json_to_globs(rendered_get(map, path));

	return (struct globs){ lower_owned(recipe, globs.include),
			       lower_owned(recipe, globs.exclude), globs.style };
}
