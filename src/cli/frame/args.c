#include "cli/frame/command.h"

#include "base/given_values.h"
#include "base/secret_set.h"
#include "base/str.h"

const struct option_spec common_options[] = {
	{ "offline", 0, OPTION_FLAG, NULL, "Never use the network" },
	{ "quiet", 'q', OPTION_FLAG, NULL, "Print only results, warnings and errors" },
	{ "help", 'h', OPTION_FLAG, NULL, "Show this help" },
	{ 0 },
};

static void add_group(GPtrArray *options, const struct option_spec *group)
{
	for (; group && group->name; group++)
		g_ptr_array_add(options, (gpointer)group);
}

GPtrArray *command_options(const struct command *command)
{
	GPtrArray *options = g_ptr_array_new();

	for (size_t i = 0; i < MAX_OPTION_GROUPS; i++)
		add_group(options, command->options[i]);
	add_group(options, common_options);
	return options;
}

char *option_spelling(const struct option_spec *option)
{
	const char letter[] = { '-', option->letter, ',', ' ', '\0' };

	return g_strconcat(option->letter ? letter : "", "--", option->name,
			   option->value_name ? " " : NULL, option->value_name, NULL);
}

GStrv option_choices(const struct option_spec *option)
{
	const char *text = option->value_name;

	if (!text || !strchr(text, '|') || text[strspn(text, G_CSET_a_2_z "-|")])
		return NULL;
	return g_strsplit(text, "|", -1);
}

int usage_error(const struct args *args, GError **error, const char *format, ...)
{
	g_autofree char *message = STR_FORMAT_ARGS(format);

	fail(error, ERR_INVALID, "%s", message);
	fail_hint(error, "see `pkgtool %s --help`", args->command->name);
	return COMMAND_ERROR;
}

/* What the option expects, if `value` is not that. */
static const char *expectation(const struct option_spec *option, const char *value)
{
	g_auto(GStrv) choices = option_choices(option);
	uint64_t bytes;
	double seconds;

	if (choices && !g_strv_contains((const char *const *)choices, value))
		return option->value_name;
	if (option->kind == OPTION_INT &&
	    !g_ascii_string_to_unsigned(value, 10, 0, G_MAXINT, NULL, NULL))
		return "a whole number";
	if (option->kind == OPTION_SIZE && !str_parse_size(value, &bytes))
		return "a size such as 512M or 2G";
	if (option->kind == OPTION_DURATION && !str_parse_duration(value, &seconds))
		return "a time such as 90, 10m or 30d";
	return NULL;
}

static const char *advice_on(const struct command *command, const char *spelling)
{
	for (const struct lacking_option *row = command->lacks; row && row->spellings; row++) {
		g_auto(GStrv) spellings = g_strsplit(row->spellings, " ", -1);

		if (g_strv_contains((const char *const *)spellings, spelling))
			return row->advice;
	}
	return NULL;
}

/* Finds the option that `word` names, and the value attached to it. */
static const struct option_spec *find_option(const struct args *args, const char *word,
					     const char **attached, GError **error)
{
	g_autoptr(GPtrArray) options = command_options(args->command);
	g_autoptr(GPtrArray) names = strings_new();
	bool is_long = word[1] == '-';
	g_autofree char *name = g_strndup(word, is_long ? strcspn(word, "=") : 2);
	const char *rest = word + strlen(name);

	*attached = *rest ? rest + (*rest == '=') : NULL;
	for (guint i = 0; i < options->len; i++) {
		const struct option_spec *option = options->pdata[i];

		if (is_long ? str_equal(option->name, name + 2) : option->letter == name[1])
			return option;
		strings_add(names, option->name);
	}
	const char *advice = advice_on(args->command, name);

	if (advice) {
		fail(error, ERR_INVALID, "unknown option %s", name);
		return or_null(fail_hint(error, "%s", advice));
	}
	const char *near = is_long ? str_nearest(name + 2, strings_vector(names)) : NULL;

	if (near)
		usage_error(args, error, "unknown option %s; did you mean --%s?", name, near);
	else
		usage_error(args, error, "unknown option %s", name);
	return NULL;
}

static void store_value(struct args *args, const char *name, const char *value)
{
	if (!args_has(args, name))
		g_hash_table_insert(args->values, (gpointer)name, strings_new());
	strings_add(g_hash_table_lookup(args->values, name), value);
}

static void store_as_assignment(struct args *args, const struct option_spec *option,
				const char *value)
{
	store_value(args, option->name, value);
	g_autofree char *values = g_strjoinv(",", (char **)args_list(args, option->name));
	g_autofree char *assignment = g_strconcat(option->sets_key, "=", values, NULL);
	GPtrArray *given = g_hash_table_lookup(args->values, option->same_as);
	g_autofree char *earlier = g_strndup(assignment, strlen(assignment) - strlen(value) - 1);
	guint place;

	if (given && g_ptr_array_find_with_equal_func(given, earlier, g_str_equal, &place))
		g_ptr_array_remove_index(given, place);
	store_value(args, option->same_as, assignment);
}

/* Returns the number of words that the option took, or COMMAND_ERROR. */
static int take_option(struct args *args, const char *const *words, GError **error)
{
	const char *attached;
	const struct option_spec *option = find_option(args, words[0], &attached, error);

	if (!option)
		return COMMAND_ERROR;
	if (option->kind == OPTION_FLAG) {
		store_value(args, option->same_as ?: option->name, "");
		return attached ? usage_error(args, error, "--%s takes no value", option->name) : 1;
	}
	const char *value = attached ? attached : words[1];

	if (!value)
		return usage_error(args, error, "--%s needs a value: %s", option->name,
				   option->value_name);
	const char *expected = expectation(option, value);

	if (expected)
		return usage_error(args, error, "--%s takes %s, not '%s'", option->name, expected,
				   value);
	if (option->sets_key)
		store_as_assignment(args, option, value);
	else
		store_value(args, option->same_as ?: option->name, value);
	return attached ? 1 : 2;
}

static const char *operand_advice(const struct command *command)
{
	if (command->takes_program)
		return "; put -- before the command to run";
	/* conda-build takes its recipes as operands. */
	return command->lacks && !command->max_operands ? "; name a recipe with -r" : "";
}

static bool check_operands(const struct args *args, GError **error)
{
	const struct command *command = args->command;
	int count = (int)args->operands->len;

	if (count < command->min_operands)
		usage_error(args, error, "usage: pkgtool %s %s", command->name, command->operands);
	else if (count > command->max_operands)
		usage_error(args, error, "unexpected argument '%s'%s",
			    args_operand(args, (unsigned)command->max_operands),
			    operand_advice(command));
	else
		return true;
	return false;
}

/* `word` is NAME=VALUE after one of the options that give values, or --option=NAME=VALUE. */
static void note_given(const char *before, const char *word)
{
	g_autofree char *both = g_strconcat(before, "=", word, NULL);
	const char *text = *word == '-' ? word : both;
	g_auto(GStrv) parts = g_strsplit(text, "=", 3);

	if (g_strv_length(parts) < 3 ||
	    !g_strv_contains(STRV("--env", "--build-env", "--variant"), parts[0]))
		return;
	g_auto(GStrv) values = g_strsplit(parts[2], ",", str_equal(parts[0], "--variant") ? -1 : 1);

	for (char **value = values; *value; value++)
		given_values_add(*value);
}

/* A word is named by the option before it, or by its own start, as in KEY=VALUE. */
static void note_secrets(const char *const *words)
{
	for (const char *before = ""; *words; before = *words++) {
		bool follows_channel = g_strv_contains(STRV("-c", "--channel"), before);
		g_autofree char *name = g_strndup(*words, strcspn(*words, ":"));

		secret_set_add_setting(secrets_met(), follows_channel ? "channel" : name, *words);
		note_given(before, *words);
	}
}

struct args *args_parse(const struct command *command, const char *const *words, GError **error)
{
	g_autoptr(Args) args = g_new(struct args, 1);

	*args = (struct args){ command, strings_new(), strings_new(),
			       g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						     (GDestroyNotify)g_ptr_array_unref) };
	note_secrets(words);
	for (int taken; *words && !str_equal(*words, "--"); words += taken) {
		taken = 1;
		if (**words != '-' || str_equal(*words, "-"))
			strings_add(args->operands, *words);
		else if ((taken = take_option(args, words, error)) < 0)
			return NULL;
	}
	while (*words && *++words)
		strings_add(command->takes_program ? args->program : args->operands, *words);
	return args_has(args, "help") || check_operands(args, error) ? g_steal_pointer(&args)
								     : NULL;
}

void args_free(struct args *args)
{
	g_ptr_array_unref(args->operands);
	g_ptr_array_unref(args->program);
	g_hash_table_unref(args->values);
	g_free(args);
}

bool args_has(const struct args *args, const char *name)
{
	return g_hash_table_contains(args->values, name);
}

const char *args_text(const struct args *args, const char *name)
{
	const GPtrArray *values = g_hash_table_lookup(args->values, name);

	return values ? values->pdata[values->len - 1] : NULL;
}

const char *const *args_list(const struct args *args, const char *name)
{
	return strings_vector(g_hash_table_lookup(args->values, name));
}

int args_int(const struct args *args, const char *name, int otherwise)
{
	return args_has(args, name) ? (int)g_ascii_strtoll(args_text(args, name), NULL, 10)
				    : otherwise;
}

uint64_t args_size(const struct args *args, const char *name, uint64_t otherwise)
{
	uint64_t bytes;

	return args_has(args, name) && str_parse_size(args_text(args, name), &bytes) ? bytes
										     : otherwise;
}

double args_seconds(const struct args *args, const char *name, double otherwise)
{
	double seconds;

	return args_has(args, name) && str_parse_duration(args_text(args, name), &seconds)
		       ? seconds
		       : otherwise;
}

const char *args_operand(const struct args *args, unsigned index)
{
	return index < args->operands->len ? args->operands->pdata[index] : NULL;
}
