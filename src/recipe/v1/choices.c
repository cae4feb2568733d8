#include "recipe/v1/choices.h"

GArray *choices_new(void)
{
	return g_array_new(false, false, sizeof(struct choice));
}

static struct choice *choice_at(const GArray *choices, guint index)
{
	return &g_array_index(choices, struct choice, index);
}

static const struct choice *find(const GArray *choices, const struct variant_key *axis)
{
	for (guint i = 0; i < choices->len; i++)
		if (choice_at(choices, i)->axis == axis)
			return choice_at(choices, i);
	return NULL;
}

json_t *choices_read(GArray *choices, const struct variant_key *key)
{
	const struct choice *made = find(choices, key->axis);
	struct choice first = { key->axis, 0 };

	if (!made && json_array_size(key->values) > 1)
		g_array_append_val(choices, first);
	return json_array_get(key->values, made ? made->index : 0);
}

bool choices_advance(GArray *choices)
{
	for (; choices->len; g_array_set_size(choices, choices->len - 1)) {
		struct choice *last = choice_at(choices, choices->len - 1);

		if (++last->index < json_array_size(last->axis->values))
			return true;
	}
	return false;
}

bool choices_agree(const GArray *a, const GArray *b)
{
	for (guint i = 0; i < a->len; i++) {
		const struct choice *other = find(b, choice_at(a, i)->axis);

		if (other && other->index != choice_at(a, i)->index)
			return false;
	}
	return true;
}

void choices_adopt(GArray *choices, const GArray *other)
{
	for (guint i = 0; i < other->len; i++)
		if (!find(choices, choice_at(other, i)->axis))
			g_array_append_vals(choices, choice_at(other, i), 1);
}
