#include "recipe/expr/frames.h"

#include "recipe/expr/python.h"

void frame_enter(struct evaluator *evaluator, struct frame *parent)
{
	struct frame *frame = g_rc_box_new(struct frame);

	*frame = (struct frame){ parent ? g_rc_box_acquire(parent) : NULL, evaluator->frame };
	evaluator->frame = frame;
}

void frame_leave(struct evaluator *evaluator)
{
	struct frame *frame = evaluator->frame;

	evaluator->frame = frame->caller;
	frame_unref(frame);
}

static void clear_frame(gpointer data)
{
	struct frame *frame = data;

	g_clear_pointer(&frame->names, g_hash_table_unref);
	frame_unref(frame->parent);
}

void frame_unref(struct frame *frame)
{
	if (frame)
		g_rc_box_release_full(frame, clear_frame);
}

const struct binding *frame_find(const struct frame *frame, const char *name)
{
	const struct binding *binding = NULL;

	for (; frame && !binding; frame = frame->parent)
		binding = frame->names ? g_hash_table_lookup(frame->names, name) : NULL;
	return binding;
}

static void free_binding(gpointer data)
{
	json_decref(((struct binding *)data)->value);
	g_free(data);
}

void frame_bind(struct frame *frame, const char *name, struct binding binding)
{
	if (!frame->names)
		frame->names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_binding);
	json_incref(binding.value);
	g_hash_table_insert(frame->names, (char *)name, g_memdup2(&binding, sizeof(binding)));
}

static bool assign_member(struct evaluator *evaluator, const struct node *target, json_t *value)
{
	g_autoptr(json_t) stored = value ? json_incref(value) : evaluator_use_undefined(evaluator);
	const struct node *name = node_child(target, 0);
	const struct binding *binding = frame_find(evaluator->frame, name->name);
	json_t *subject = binding ? binding->value : NULL;

	if (evaluator->error)
		return false;
	if (python_kind(evaluator, subject) != KIND_NAMESPACE) {
		fail(&evaluator->error, ERR_INVALID, "'%s' is not a namespace", name->name);
		return fail_hint(&evaluator->error, "make it with {%% set %s = namespace() %%}",
				 name->name);
	}
	if (!python_may_change(evaluator, subject, stored))
		return false;
	if (stored)
		json_object_set(subject, target->name, stored);
	else
		json_object_del(subject, target->name);
	return true;
}

static bool unpack(struct evaluator *evaluator, const struct node *target, json_t *value)
{
	g_autoptr(json_t) items =
		value ? python_items(evaluator, value) : evaluator_use_undefined(evaluator);

	if (items && json_array_size(items) != target->children->len)
		return fail(&evaluator->error, ERR_INVALID, "there are %zu values for %u names",
			    json_array_size(items), target->children->len);
	for (guint i = 0; !evaluator->error && i < target->children->len; i++)
		evaluator_assign(evaluator, node_child(target, i), json_array_get(items, i));
	return !evaluator->error;
}

bool evaluator_assign(struct evaluator *evaluator, const struct node *target, json_t *value)
{
	if (target->kind == NODE_TUPLE)
		unpack(evaluator, target, value);
	else if (target->kind == NODE_INDEX)
		assign_member(evaluator, target, value);
	else if (evaluator_spend(evaluator, 0))
		frame_bind(evaluator->frame, target->name,
			   (struct binding){ value, value ? NULL : evaluator->undefined });
	evaluator_blame(evaluator, target);
	return !evaluator->error;
}
