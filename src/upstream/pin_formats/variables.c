#include "upstream/pin_formats/variables.h"

#include "base/str.h"

#define MAX_VARIABLES 4096
#define MAX_VALUE_BYTES 1024
#define MAX_ALTERNATIVES 32

/* All that one file may expand, and read out of its variables. After that all is unknown. */
#define MAX_READ_BYTES (4 << 20)

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

struct pin_variables {
	struct pin_variables *outer;
	GHashTable *values;
	size_t read_bytes; /* counted in the outermost scope */
};

struct pin_variables *pin_variables_new(struct pin_variables *outer)
{
	struct pin_variables *variables = g_new0(struct pin_variables, 1);

	variables->outer = outer;
	variables->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_ptr_array_unref);
	return variables;
}

void pin_variables_free(struct pin_variables *variables)
{
	g_hash_table_unref(variables->values);
	g_free(variables);
}

GPtrArray *pin_values_of(const char *text)
{
	GPtrArray *values = strings_new();

	strings_add(values, strlen(text) > MAX_VALUE_BYTES ? PIN_UNKNOWN : text);
	return values;
}

const char *pin_values_only(const GPtrArray *values)
{
	return values && values->len == 1 ? pin_known(values->pdata[0]) : NULL;
}

static void add_value(GPtrArray *values, const char *text)
{
	if (values->len < MAX_ALTERNATIVES)
		strings_add_unique(values, strlen(text) > MAX_VALUE_BYTES ? PIN_UNKNOWN : text);
}

static void add_values(GPtrArray *values, const GPtrArray *more)
{
	for (guint i = 0; more && i < more->len; i++)
		add_value(values, more->pdata[i]);
}

GPtrArray *pin_values_join(const GPtrArray *left, const GPtrArray *right)
{
	GPtrArray *joined = strings_new();

	for (guint i = 0; i < MIN(left->len * right->len, MAX_ALTERNATIVES); i++) {
		g_autofree char *text = g_strconcat(left->pdata[i / right->len],
						    right->pdata[i % right->len], NULL);

		add_value(joined, text);
	}
	return joined;
}

/* False once the file has read too much. */
static bool may_read(struct pin_variables *variables, const char *text)
{
	while (variables->outer)
		variables = variables->outer;
	variables->read_bytes += strlen(text) + 1;
	return variables->read_bytes <= MAX_READ_BYTES;
}

bool pin_variables_may_read(struct pin_variables *variables, const GPtrArray *values)
{
	for (guint i = 0; i < values->len; i++)
		if (!may_read(variables, values->pdata[i]))
			return false;
	return true;
}

/* NULL if it is not set. */
static const GPtrArray *look_up(struct pin_variables *variables, const char *name)
{
	const GPtrArray *values = NULL;

	for (const struct pin_variables *scope = variables; scope && !values; scope = scope->outer)
		values = pin_variables_own(scope, name);
	return values && pin_variables_may_read(variables, values) ? values : NULL;
}

void pin_variables_set(struct pin_variables *variables, const char *name, const GPtrArray *values,
		       bool conditional)
{
	if (g_hash_table_size(variables->values) >= MAX_VARIABLES &&
	    !g_hash_table_contains(variables->values, name))
		return;
	GPtrArray *possible = strings_new();

	add_values(possible, values);
	if (conditional)
		add_values(possible, look_up(variables, name));
	g_hash_table_insert(variables->values, g_strdup(name), possible);
}

const GPtrArray *pin_variables_own(const struct pin_variables *variables, const char *name)
{
	return g_hash_table_lookup(variables->values, name);
}

GPtrArray *pin_variables_get(struct pin_variables *variables, const char *name)
{
	const GPtrArray *values = look_up(variables, name);

	return values ? strings_copy(values) : pin_values_of(PIN_UNKNOWN);
}

/* The length of the bracketed text that starts at `at`, or of all if it does not end. */
static size_t bracketed_length(const char *at)
{
	char closing = *at == '(' ? ')' : '}';
	size_t length = 1;

	for (int depth = 1; depth > 0 && at[length]; length++)
		depth += (at[length] == *at) - (at[length] == closing);
	return length;
}

/* The length of the reference to a variable that starts at `at`, or 0. */
static size_t reference_length(const char *at, enum pin_syntax syntax)
{
	if (syntax == PIN_SYNTAX_BRACES)
		return *at == '{' ? bracketed_length(at) : 0;
	if (*at != '$')
		return 0;
	if (at[1] == '{' || at[1] == '(')
		return 1 + bracketed_length(at + 1);
	return 1 + (syntax == PIN_SYNTAX_SHELL ? strspn(at + 1, NAME_CHARACTERS) : 0);
}

/* ${NAME:-DEFAULT} is the default unless the file sets NAME. NULL for another form. */
static GPtrArray *defaulted(struct pin_variables *variables, const char *inside)
{
	size_t length = strspn(inside, NAME_CHARACTERS);
	const char *sign = inside + length + (inside[length] == ':');
	g_autofree char *name = g_strndup(inside, length);

	if (*sign != '-' && *sign != '=')
		return NULL;
	const GPtrArray *set = look_up(variables, name);
	g_autofree char *fallback = g_strdelimit(g_strdup(sign + 1), "\"'", ' ');
	GPtrArray *values = pin_variables_expand(
		variables, *g_strstrip(fallback) ? fallback : PIN_UNKNOWN, PIN_SYNTAX_SHELL);

	add_values(values, set);
	return values;
}

static GPtrArray *referred_to(struct pin_variables *variables, const char *at, size_t length,
			      enum pin_syntax syntax, int *position)
{
	size_t opening = syntax == PIN_SYNTAX_BRACES ? 1 : at[1] == '{' || at[1] == '(' ? 2 : 0;
	g_autofree char *inside =
		opening ? g_strndup(at + opening, MAX(length, opening + 1) - opening - 1)
			: g_strndup(at + 1, length - 1);

	if (syntax == PIN_SYNTAX_BRACES && !*inside)
		str_replace(&inside, g_strdup_printf("%d", (*position)++));
	return (syntax == PIN_SYNTAX_SHELL && opening && at[1] == '{' ? defaulted(variables, inside)
								      : NULL)
		       ?: pin_variables_get(variables, inside);
}

GPtrArray *pin_variables_expand(struct pin_variables *variables, const char *text,
				enum pin_syntax syntax)
{
	const char *opening = syntax == PIN_SYNTAX_BRACES ? "{" : "$";
	int position = 0;

	if (!may_read(variables, text))
		return pin_values_of(PIN_UNKNOWN);
	if (!strpbrk(text, opening) || strlen(text) > MAX_VALUE_BYTES)
		return pin_values_of(text);
	GPtrArray *values = pin_values_of("");

	for (size_t length; *text; text += length) {
		size_t reference = reference_length(text, syntax);

		length = reference ?: strcspn(text, opening);
		g_autofree char *literal = g_strndup(text, length);
		g_autoptr(GPtrArray) before = values;
		g_autoptr(GPtrArray) piece =
			reference ? referred_to(variables, text, length, syntax, &position)
				  : pin_values_of(literal);

		values = pin_values_join(before, piece);
	}
	return values;
}
