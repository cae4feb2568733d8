#include "upstream/source/own_checkout.h"

#include "base/repo_url.h"
#include "base/str.h"

struct work_tree *own_checkout_find(const struct source_spec *spec, const char *recipe_dir)
{
	g_autofree char *location =
		spec->is_checkout ? repo_url_locate(spec->address, recipe_dir) : NULL;
	g_autoptr(WorkTree) tree = location ? work_tree_find(location, NULL) : NULL;

	return tree && str_equal(tree->root, location) ? g_steal_pointer(&tree) : NULL;
}

static bool is_chosen_for(const struct versions_file *versions, const struct pin *pin,
			  const struct work_tree *tree)
{
	g_autofree char *location = pin_location(versions, pin);
	g_autofree char *origin = tree->remote ? repo_url_locate(tree->remote, tree->root) : NULL;

	return location && (pin->is_head || pin->given || pin->updated || pin->before) &&
	       (repo_url_same(location, tree->root) ||
		(origin && repo_url_alike(location, origin)));
}

const struct pin *own_checkout_pin(const struct versions_file *versions,
				   const struct source_spec *spec, const char *recipe_dir)
{
	g_autoptr(WorkTree) tree =
		versions && !spec->rev ? own_checkout_find(spec, recipe_dir) : NULL;
	const struct pin *found = NULL;
	unsigned count = 0;

	for (guint i = 0; tree && i < versions->pins->len; i++) {
		const struct pin *pin = versions->pins->pdata[i];

		if (!is_chosen_for(versions, pin, tree))
			continue;
		if (str_equal(pin->commit, tree->commit))
			return pin;
		found = pin;
		count++;
	}
	return count == 1 ? found : NULL;
}
