#include "cli/commands/publish_sets.h"

#include "base/str.h"
#include "cli/frame/print.h"

static bool fail_in(const struct set *set, GError **error)
{
	return set->series ? fail_context(error, "series %s", set->series)
			   : fail_context(error, "the loose packages");
}

static bool rehearse(const struct channel *channel, const GPtrArray *sets,
		     struct publish_options options, GError **error)
{
	options.dry_run = true;
	for (guint i = 0; i < sets->len; i++) {
		struct set *set = sets->pdata[i];

		if (publish_set(channel, set, &options, error) == PUBLISH_FAILED)
			return fail_in(set, error);
		set->is_rehearsed = true;
	}
	return true;
}

/* Two projects that pin one commit both have its tie. */
static void add_new_items(json_t *list, const json_t *more)
{
	size_t before = json_array_size(list);

	for (size_t i = 0; i < json_array_size(more); i++) {
		json_t *item = json_array_get(more, i);
		size_t place = 0;

		while (place < before && !json_equal(json_array_get(list, place), item))
			place++;
		if (place == before)
			json_array_append(list, item);
	}
}

/* The first set's fields, with the packages of all, so that what reads one set's still works. */
static void print_together(json_t *actions)
{
	json_t *all = json_deep_copy(json_array_get(actions, 0));

	for (size_t i = 1; i < json_array_size(actions); i++) {
		const json_t *action = json_array_get(actions, i);

		if (json_object_get(action, "wheels") && !json_object_get(all, "wheels"))
			json_object_set_new(all, "wheels", json_array());
		for (const char *const *list = STRV("packages", "wheels", "missing"); *list; list++)
			add_new_items(json_object_get(all, *list), json_object_get(action, *list));
		if (json_get_bool(action, "changed"))
			json_object_set_new(all, "changed", json_true());
		if (!json_get_bool(action, "complete"))
			json_object_set_new(all, "complete", json_false());
	}
	json_object_set(all, "sets", actions);
	print_json_new(all);
}

guint publish_and_print(const struct args *args, const struct channel *channel,
			const GPtrArray *sets, const struct publish_options *options,
			GError **error)
{
	g_autoptr(json_t) actions = json_array();
	bool several = sets->len > 1;

	if (several && !rehearse(channel, sets, *options, error))
		return 0;
	for (guint i = 0; i < sets->len; i++) {
		enum publish_outcome outcome = publish_set(channel, sets->pdata[i], options, error);
		struct set_action action = { "published to", channel, options->label,
					     sets->pdata[i], outcome == PUBLISH_DONE };

		if (outcome == PUBLISH_FAILED && i)
			fail_context(error, "after publishing %u of %u sets", i, sets->len);
		if (outcome == PUBLISH_FAILED)
			return i;
		if (several && args_has(args, "json"))
			json_array_append_new(actions, set_action_to_json(args, &action));
		else
			print_set_action(args, &action);
	}
	if (json_array_size(actions))
		print_together(actions);
	return sets->len;
}
