#include "recipe/expr/jinja.h"

#include "base/str.h"
#include "recipe/expr/calls.h"
#include "recipe/expr/evaluate.h"
#include "recipe/expr/python.h"

#define MAX_TURNS 100000
#define MAX_TEMPLATES 200
#define PIECE_BYTES 32

struct template
{
	struct text_file *file; /* NULL if there is none of the name */
	struct syntax *syntax;
};

/* A template while it runs, with those that it extends. */
struct lineage {
	struct frame *frame;
	GPtrArray *templates; /* the most derived first */
	const struct template *parent;
};

struct renderer {
	const struct jinja_scope *scope;
	GHashTable *templates;           /* by name */
	const struct template *template; /* whose statements are running */
	struct lineage *lineage;
	struct text_builder *output; /* NULL while text is thrown away */
	unsigned turns;
};

struct macro {
	const struct node *node;
	const struct template *template;
	struct frame *frame;
};

static bool run(struct evaluator *evaluator, const struct node *node);

static void free_template(gpointer data)
{
	struct template *template = data;

	syntax_free(template->syntax);
	text_file_unref(template->file);
	g_free(template);
}

GHashTable *jinja_parsed_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_template);
}

static struct template *add_template(struct evaluator *evaluator, const char *name,
				     struct text_file *file)
{
	struct template *template = g_new0(struct template, 1);

	template->file = file;
	g_hash_table_insert(evaluator->renderer->templates, g_strdup(name), template);
	if (file && evaluator_spend(evaluator, file->length))
		template->syntax = syntax_parse_template(file->text, &evaluator->scope->fault,
							 &evaluator->error);
	if (template->syntax)
		evaluator_spend(evaluator,
				(size_t) template->syntax->nodes->len * VALUE_OVERHEAD_BYTES);
	return template;
}

/* NULL without an error if there is none. */
static const struct template *find_template(struct evaluator *evaluator, const char *name)
{
	const struct jinja_scope *scope = evaluator->renderer->scope;
	GHashTable *templates = evaluator->renderer->templates;
	const struct template *template = g_hash_table_lookup(templates, name);

	if (!*name || !scope->load)
		return NULL;
	if (!template && g_hash_table_size(templates) > MAX_TEMPLATES)
		return or_null(fail(&evaluator->error, ERR_INVALID,
				    "there are more templates than the limit of %d",
				    MAX_TEMPLATES));
	if (!template) {
		struct text_file *file =
			scope->load(scope->expressions.data, name, &evaluator->error);

		if (error_is(evaluator->error, ERR_NOT_FOUND))
			g_clear_error(&evaluator->error);
		template = add_template(evaluator, name, file);
	}
	return template->syntax && !evaluator->error ? template : NULL;
}

/* The template that a statement names, or the first that exists of a list. */
static const struct template *named_template(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) value = evaluate(evaluator, node_child(node, 0));
	const struct template *template = NULL;

	if (!value)
		return NULL;
	g_autoptr(json_t) names =
		json_is_array(value) ? json_incref(value) : json_pack("[O]", value);

	for (size_t i = 0; !template && !evaluator->error && i < json_array_size(names); i++) {
		const json_t *name = json_array_get(names, i);

		template = json_is_string(name)
				   ? find_template(evaluator, json_string_value(name))
				   : python_refuse(evaluator, "a template's name", name);
	}
	if (template || evaluator->error || node->may_be_absent)
		return template;
	g_autofree char *shown = python_repr(evaluator, value);

	return or_null(fail(&evaluator->error, ERR_INVALID, "there is no template %.200s", shown));
}

static bool run_in(struct evaluator *evaluator, const struct template *template,
		   const struct node *body, struct text_builder *output)
{
	struct renderer *renderer = evaluator->renderer;
	const struct template *outer = renderer->template;
	struct text_builder *outer_output = renderer->output;

	renderer->template = template;
	renderer->output = output;
	run(evaluator, body);
	renderer->template = outer;
	renderer->output = outer_output;
	return !evaluator->error;
}

/* Runs a template in the current frame, and then the one that it extends. */
static bool run_template(struct evaluator *evaluator, const struct template *template,
			 struct text_builder *output)
{
	struct renderer *renderer = evaluator->renderer;
	g_autoptr(GPtrArray) templates = g_ptr_array_new();
	struct lineage lineage = { evaluator->frame, templates, template },
		       *outer = renderer->lineage;

	renderer->lineage = &lineage;
	while (!evaluator->error && (template = g_steal_pointer(&lineage.parent))) {
		g_ptr_array_add(templates, (gpointer) template);
		run_in(evaluator, template, template->syntax->root, output);
	}
	renderer->lineage = outer;
	return !evaluator->error;
}

static void release_file(gpointer file)
{
	text_file_unref(file);
}

/* The text of a body, as a string that still knows where its lines were written. */
static json_t *capture(struct evaluator *evaluator, const struct template *template,
		       const struct node *body)
{
	g_auto(TextBuilder) output = text_builder_new();

	if (!run_in(evaluator, template, body, &output) ||
	    !evaluator_spend(evaluator, 2 * output.text->len + 512))
		return NULL;
	json_t *text = json_text(output.text->str);

	return python_mark(evaluator, text, KIND_CAPTURED,
			   text_builder_finish(&output, template->file->path), release_file);
}

/* Whether a word occurs in a body: if not, what the word stands for need not be made. */
static bool mentions(const struct node *body, const char *word)
{
	return memmem(body->at, body->length, word, strlen(word)) != NULL;
}

static const struct node *last_child(const struct node *node)
{
	return node_child(node, node->children->len - 1);
}

static void free_macro(gpointer data)
{
	frame_unref(((struct macro *)data)->frame);
	g_free(data);
}

static json_t *make_macro(struct evaluator *evaluator, struct macro macro)
{
	macro.frame = g_rc_box_acquire(macro.frame);
	return python_mark(evaluator, json_object(), KIND_MACRO, g_memdup2(&macro, sizeof(macro)),
			   free_macro);
}

static void bind_new(struct evaluator *evaluator, const char *name, json_t *value)
{
	frame_bind(evaluator->frame, name, (struct binding){ value });
	json_decref(value);
}

static bool is_bound_here(const struct frame *frame, const char *name)
{
	return frame->names && g_hash_table_contains(frame->names, name);
}

/* The name of the parameter that an argument is for, or NULL. */
static const char *parameter_for(const struct node *macro, const char *keyword, guint position)
{
	for (guint i = 0; i + 1 < macro->children->len; i++)
		if (keyword ? str_equal(node_child(macro, i)->name, keyword) : i == position)
			return node_child(macro, i)->name;
	return str_equal(keyword, "caller") ? "caller" : NULL;
}

static bool bind_arguments(struct evaluator *evaluator, const struct node *macro,
			   const GArray *arguments)
{
	const struct node *body = last_child(macro);
	g_autoptr(json_t) rest = mentions(body, "varargs") ? json_array() : NULL;
	g_autoptr(json_t) keywords = mentions(body, "kwargs") ? json_object() : NULL;

	if (!evaluator_spend(evaluator,
			     body->length / 8 + (size_t)arguments->len * macro->children->len * 8))
		return false;
	for (guint i = 0; i < arguments->len; i++) {
		const struct argument *argument = argument_at(arguments, i);
		const char *name = parameter_for(macro, argument->keyword, i);

		if (name && is_bound_here(evaluator->frame, name))
			return fail(&evaluator->error, ERR_INVALID, "'%s' is given twice", name);
		if (name)
			frame_bind(evaluator->frame, name, argument->binding);
		else if (argument->keyword && keywords)
			json_object_set(keywords, argument->keyword, argument->binding.value);
		else if (argument->keyword)
			return fail(&evaluator->error, ERR_INVALID, "'%s' has no argument '%s'",
				    macro->name, argument->keyword);
		else if (rest)
			json_array_append(rest, argument->binding.value);
		else
			return fail(&evaluator->error, ERR_INVALID, "too many arguments for '%s'",
				    macro->name);
	}
	if (rest)
		bind_new(evaluator, "varargs", python_tuple(evaluator, g_steal_pointer(&rest)));
	if (keywords)
		bind_new(evaluator, "kwargs", g_steal_pointer(&keywords));
	return !evaluator->error;
}

static bool bind_defaults(struct evaluator *evaluator, const struct node *macro)
{
	for (guint i = 0; !evaluator->error && i + 1 < macro->children->len; i++) {
		const struct node *parameter = node_child(macro, i),
				  *fallback = node_child(parameter, 0);

		if (is_bound_here(evaluator->frame, parameter->name))
			continue;
		evaluator->undefined = parameter;
		g_autoptr(json_t) value = fallback ? evaluate_optional(evaluator, fallback) : NULL;

		if (!evaluator->error)
			evaluator_assign(evaluator, parameter, value);
	}
	return !evaluator->error;
}

/* The first block of a name in the templates after `after`, or in all. Its node may be NULL. */
static struct macro find_block(struct evaluator *evaluator, const char *name,
			       const struct template *after)
{
	const struct lineage *lineage = evaluator->renderer->lineage;

	for (guint i = 0; i < lineage->templates->len; i++) {
		const struct template *template = lineage->templates->pdata[i];
		const GPtrArray *nodes = template->syntax->nodes;

		if (evaluator->error || !evaluator_spend(evaluator, nodes->len))
			break;
		for (guint j = 0; !after && j < nodes->len; j++) {
			const struct node *node = nodes->pdata[j];

			if (node->kind == NODE_BLOCK && str_equal(node->name, name))
				return (struct macro){ node, template, lineage->frame };
		}
		after = template == after ? NULL : after;
	}
	return (struct macro){ 0 };
}

static json_t *macro_call(struct evaluator *evaluator, const struct macro *macro,
			  const GArray *arguments)
{
	const struct node *node = macro->node;
	struct macro inherited = node->kind == NODE_BLOCK
					 ? find_block(evaluator, node->name, macro->template)
					 : (struct macro){ 0 };
	json_t *text = NULL;

	frame_enter(evaluator, macro->frame);
	if (inherited.node)
		bind_new(evaluator, "super", make_macro(evaluator, inherited));
	if (!evaluator->error && bind_arguments(evaluator, node, arguments) &&
	    bind_defaults(evaluator, node))
		text = capture(evaluator, macro->template, last_child(node));
	frame_leave(evaluator);
	return text;
}

static json_t *import_module(struct evaluator *evaluator, const struct node *node)
{
	const struct template *template = named_template(evaluator, node);
	GHashTableIter names;
	gpointer name, binding;

	if (!template) {
		evaluator->undefined = node_child(node, 0);
		return NULL;
	}
	json_t *module = json_object();

	frame_enter(evaluator, node->isolated ? NULL : evaluator->frame);
	if (run_template(evaluator, template, NULL) && evaluator->frame->names) {
		g_hash_table_iter_init(&names, evaluator->frame->names);
		while (g_hash_table_iter_next(&names, &name, &binding))
			if (*(char *)name != '_')
				json_object_set(module, name, ((struct binding *)binding)->value);
	}
	frame_leave(evaluator);
	return python_mark(evaluator, module, KIND_MODULE, NULL, NULL);
}

static json_t *statement_value(struct evaluator *evaluator, const struct node *node)
{
	const struct template *template = evaluator->renderer->template;

	if (node->kind == NODE_MODULE)
		return import_module(evaluator, node);
	if (node->kind == NODE_MACRO)
		return make_macro(evaluator, (struct macro){ node, template, evaluator->frame });
	frame_enter(evaluator, evaluator->frame);
	json_t *text = capture(evaluator, template, node_child(node, 0));

	frame_leave(evaluator);
	return text;
}

/* Writes the value that a node gave, or else its own text. */
static void emit(struct evaluator *evaluator, const struct node *node, const json_t *value)
{
	struct text_builder *output = evaluator->renderer->output;
	const struct text_file *file = evaluator->renderer->template->file;

	if (!output)
		return;
	size_t before = output->text->len + (size_t)output->pieces->len * PIECE_BYTES;

	if (!value) {
		text_builder_copy(output, file, node->at, node->length);
	} else if (python_kind(evaluator, value) == KIND_CAPTURED) {
		file = python_data(evaluator, value);
		text_builder_copy(output, file, file->text,
				  MIN(json_string_length(value), file->length));
	} else {
		g_autofree char *text = python_str(evaluator, value);

		text_builder_insert(output, file, node->at, text);
	}
	if (output->text->len > TEXT_FILE_MAX_BYTES)
		fail(&evaluator->error, ERR_INVALID,
		     "the rendered text is larger than the limit of %d MiB",
		     TEXT_FILE_MAX_BYTES >> 20);
	else
		evaluator_spend(evaluator, output->text->len +
						   (size_t)output->pieces->len * PIECE_BYTES -
						   before);
}

static void run_output(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) value = evaluate(evaluator, node_child(node, 0));

	if (value)
		emit(evaluator, node, value);
}

static void run_set(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) value = evaluate_optional(evaluator, node_child(node, 1));

	if (!evaluator->error)
		evaluator_assign(evaluator, node_child(node, 0), value);
}

static void run_if(struct evaluator *evaluator, const struct node *node)
{
	guint i = 0;

	while (i + 1 < node->children->len && !evaluator->error &&
	       !evaluate_truth(evaluator, node_child(node, i)))
		i += 2;
	if (i < node->children->len && !evaluator->error)
		run(evaluator, node_child(node, MIN(i + 1, node->children->len - 1)));
}

/* The values are evaluated outside the new scope. */
static void run_with(struct evaluator *evaluator, const struct node *node)
{
	struct frame *outer = evaluator->frame;

	frame_enter(evaluator, outer);
	struct frame *inner = evaluator->frame;

	for (guint i = 0; !evaluator->error && i + 1 < node->children->len; i++) {
		evaluator->frame = outer;
		g_autoptr(json_t) value =
			evaluate_optional(evaluator, node_child(node_child(node, i), 1));

		evaluator->frame = inner;
		if (!evaluator->error)
			evaluator_assign(evaluator, node_child(node_child(node, i), 0), value);
	}
	if (!evaluator->error)
		run(evaluator, last_child(node));
	frame_leave(evaluator);
}

static bool begin_turn(struct evaluator *evaluator, const struct node *loop, json_t *item)
{
	frame_enter(evaluator, evaluator->frame);
	return evaluator_weigh_again(evaluator, item) &&
	       evaluator_assign(evaluator, node_child(loop, 0), item);
}

/* The items that pass the loop's condition. */
static json_t *loop_items(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) all = evaluate_sequence(evaluator, node_child(node, 1));

	evaluator->renderer->turns += json_array_size(all);
	if (evaluator->renderer->turns > MAX_TURNS && !evaluator->error)
		return or_null(fail(&evaluator->error, ERR_INVALID,
				    "the loops take more turns than the limit of %d", MAX_TURNS));
	if (json_is_true(node_child(node, 2)->literal))
		return g_steal_pointer(&all);
	json_t *items = json_array();

	for (size_t i = 0; !evaluator->error && i < json_array_size(all); i++) {
		if (begin_turn(evaluator, node, json_array_get(all, i)) &&
		    evaluate_truth(evaluator, node_child(node, 2)))
			json_array_append(items, json_array_get(all, i));
		frame_leave(evaluator);
	}
	return items;
}

/* One object serves all turns, as in Jinja2. */
static void update_loop(json_t *loop, const json_t *items, json_int_t turn)
{
	json_int_t length = (json_int_t)json_array_size(items);

	json_object_del(loop, "nextitem");
	json_object_update_new(loop,
			       json_pack("{sI sI sI sI sI sb sb si si sO* sO*}", "index", turn + 1,
					 "index0", turn, "revindex", length - turn, "revindex0",
					 length - turn - 1, "length", length, "first", turn == 0,
					 "last", turn == length - 1, "depth", 1, "depth0", 0,
					 "previtem", turn ? json_array_get(items, turn - 1) : NULL,
					 "nextitem", json_array_get(items, turn + 1)));
}

static void run_for(struct evaluator *evaluator, const struct node *node)
{
	const struct node *body = node_child(node, 3);
	g_autoptr(json_t) items = loop_items(evaluator, node);
	g_autoptr(json_t) loop = NULL;

	if (!evaluator->error && evaluator_spend(evaluator, body->length / 16) &&
	    mentions(body, "loop"))
		loop = python_mark(evaluator, json_object(), KIND_LOOP, NULL, NULL);
	for (size_t i = 0; !evaluator->error && i < json_array_size(items); i++) {
		if (loop && !python_may_change(evaluator, loop, NULL))
			return;
		if (begin_turn(evaluator, node, json_array_get(items, i))) {
			if (loop) {
				update_loop(loop, items, (json_int_t)i);
				frame_bind(evaluator->frame, "loop", (struct binding){ loop });
			}
			run(evaluator, body);
		}
		frame_leave(evaluator);
	}
	if (!json_array_size(items) && !evaluator->error && node_child(node, 4)) {
		frame_enter(evaluator, evaluator->frame);
		run(evaluator, node_child(node, 4));
		frame_leave(evaluator);
	}
}

static void run_include(struct evaluator *evaluator, const struct node *node)
{
	const struct template *template = named_template(evaluator, node);

	if (!template)
		return;
	frame_enter(evaluator, node->isolated ? NULL : evaluator->frame);
	run_template(evaluator, template, evaluator->renderer->output);
	frame_leave(evaluator);
}

static void run_import(struct evaluator *evaluator, const struct node *node)
{
	g_autoptr(json_t) module = evaluate_optional(evaluator, node_child(node, 0));

	for (guint i = 1; !evaluator->error && i < node->children->len; i++) {
		const struct node *name = node_child(node, i);

		evaluator->undefined = name;
		evaluator_assign(evaluator, name, json_object_get(module, name->keyword));
	}
}

/* The rest of the template still sets names, but only the parent writes text. */
static void run_extends(struct evaluator *evaluator, const struct node *node)
{
	struct lineage *lineage = evaluator->renderer->lineage;
	const struct template *parent = named_template(evaluator, node);

	if (!parent)
		return;
	if (lineage->parent || g_ptr_array_find(lineage->templates, parent, NULL)) {
		fail(&evaluator->error, ERR_INVALID,
		     "a template can extend only one other, and not itself");
		return;
	}
	lineage->parent = parent;
	evaluator->renderer->output = NULL;
}

static void run_block(struct evaluator *evaluator, const struct node *node)
{
	struct macro block = find_block(evaluator, node->name, NULL);
	g_autoptr(GArray) arguments = arguments_new();

	if (!block.node || !evaluator->renderer->output)
		return;
	if (!node->isolated)
		block.frame = evaluator->frame;
	g_autoptr(json_t) text = macro_call(evaluator, &block, arguments);

	if (text && !evaluator->error)
		emit(evaluator, node, text);
}

static void run_body(struct evaluator *evaluator, const struct node *node)
{
	for (guint i = 0; i < node->children->len; i++)
		if (!run(evaluator, node_child(node, i)))
			return;
}

static void run_text(struct evaluator *evaluator, const struct node *node)
{
	emit(evaluator, node, NULL);
}

static bool run(struct evaluator *evaluator, const struct node *node)
{
	static void (*const rules[])(struct evaluator *, const struct node *) = {
		[NODE_BODY] = run_body,     [NODE_TEXT] = run_text,
		[NODE_OUTPUT] = run_output, [NODE_SET] = run_set,
		[NODE_IF] = run_if,         [NODE_FOR] = run_for,
		[NODE_WITH] = run_with,     [NODE_INCLUDE] = run_include,
		[NODE_IMPORT] = run_import, [NODE_EXTENDS] = run_extends,
		[NODE_BLOCK] = run_block,
	};

	if (evaluator_descend(evaluator) && evaluator_spend(evaluator, 0))
		rules[node->kind](evaluator, node);
	evaluator->depth--;
	evaluator_blame(evaluator, node);
	return !evaluator->error;
}

static struct location locate(GHashTable *templates, const struct text_file *first, const char *at)
{
	GHashTableIter all;
	gpointer template;

	g_hash_table_iter_init(&all, templates);
	while (g_hash_table_iter_next(&all, NULL, &template)) {
		const struct text_file *file = ((struct template *)template)->file;

		if (file && (uintptr_t)at - (uintptr_t)file->text <= file->length)
			return location_of(file, at);
	}
	return (struct location){ first, 1, 1 };
}

struct text_file *jinja_render(const struct text_file *template, struct jinja_scope *scope,
			       GError **error)
{
	g_autoptr(GHashTable) templates =
		scope->parsed ? g_hash_table_ref(scope->parsed) : jinja_parsed_new();
	struct expr_scope expressions = scope->expressions;
	struct renderer renderer = { scope, templates };
	g_auto(Evaluator) evaluator = { &expressions, .lenient = scope->lenient,
					.renderer = &renderer, .statement_value = statement_value,
					.call_macro = macro_call };
	g_auto(TextBuilder) output = text_builder_new();

	expressions.dialect = EXPR_JINJA;
	expressions.fault = NULL;
	const struct template *root =
		g_hash_table_lookup(templates, "")
			?: add_template(&evaluator, "", text_file_ref(template));

	frame_enter(&evaluator, NULL);
	if (!evaluator.error)
		run_template(&evaluator, root, &output);
	frame_leave(&evaluator);
	if (!evaluator.error)
		return text_builder_finish(&output, template->path);
	fail_locate(&evaluator.error, locate(templates, template, expressions.fault));
	g_hash_table_remove_all(templates);
	return or_null(fail_with(error, &evaluator.error));
}
