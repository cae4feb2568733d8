#include <math.h>

#include "base/str.h"
#include "recipe/expr/builtins.h"
#include "recipe/expr/python.h"

#define MAX_PRECISION 100

/* What `%08.3f` and `{:08.3f}` both say. */
struct layout {
	char fill[8];
	char align; /* one of "<>^=", or 0 for the type's own */
	char sign;  /* one of "+- ", or 0 */
	char grouping, type;
	bool alternate;
	json_int_t width, precision; /* -1 for no precision */
};

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static void insert_fill(GString *text, size_t position, const char *fill, json_int_t count)
{
	g_autoptr(GString) padding = g_string_new(NULL);

	while (count-- > 0)
		g_string_append(padding, fill);
	g_string_insert(text, (gssize)position, padding->str);
}

/* The length of a sign and a "0x", which stay before zeros. */
static size_t number_prefix(const char *text)
{
	size_t sign = is_one_of(*text, "+- ");

	return sign + (text[sign] == '0' && is_one_of(text[sign + 1], "xXob") ? 2 : 0);
}

bool python_pad(GString *text, json_int_t width, char align, const char *fill, GError **error)
{
	json_int_t missing = MAX(width, 0) - g_utf8_strlen(text->str, -1);
	json_int_t before = align == '<' ? 0 : align == '^' ? missing / 2 : missing;

	if (!value_check_size((double)width, error))
		return false;
	insert_fill(text, align == '=' ? number_prefix(text->str) : 0, fill, before);
	insert_fill(text, text->len, fill, missing - before);
	return true;
}

static void append_integer(GString *text, const struct layout *layout, json_int_t number)
{
	unsigned base = is_one_of(layout->type, "xX") ? 16
			: layout->type == 'o'         ? 8
			: layout->type == 'b'         ? 2
						      : 10;
	const char *digits = layout->type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	guint64 rest = number < 0 ? -(guint64)number : (guint64)number;

	for (; rest || (json_int_t)text->len < MAX(layout->precision, 1); rest /= base)
		g_string_prepend_c(text, digits[rest % base]);
	if (layout->alternate && base != 10)
		g_string_prepend_c(g_string_prepend_c(text, layout->type), '0');
}

static void append_real(GString *text, const struct layout *layout, double number)
{
	char format[16], digits[512];
	bool percent = layout->type == '%';

	g_snprintf(format, sizeof(format), "%%.%d%c",
		   layout->precision < 0 ? 6 : (int)layout->precision,
		   percent        ? 'f'
		   : layout->type ? layout->type
				  : 'g');
	g_string_append(text, g_ascii_formatd(digits, sizeof(digits), format,
					      fabs(number) * (percent ? 100 : 1)));
	g_string_append(text, percent ? "%" : !layout->type && !strpbrk(digits, ".e") ? ".0" : "");
}

static bool write_number(struct evaluator *evaluator, GString *text, const struct layout *layout,
			 const json_t *value)
{
	bool whole = is_one_of(layout->type, "diuxXob") || (!layout->type && !json_is_real(value));

	if (!value_is_numeric(value) || (whole && json_is_real(value)))
		return python_refuse(evaluator, whole ? "a whole number" : "a number", value) !=
		       NULL;
	if (layout->precision > MAX_PRECISION)
		return fail(&evaluator->error, ERR_INVALID, "the precision is over the limit of %d",
			    MAX_PRECISION);
	if (whole) {
		append_integer(text, layout, value_integer(value));
	} else if (layout->type || layout->precision >= 0) {
		append_real(text, layout, value_real(value));
	} else {
		g_autofree char *plain = python_repr(evaluator, value);

		g_string_append(text, plain + (*plain == '-'));
	}
	for (gssize i = (gssize)strspn(text->str, "0123456789") - 3; layout->grouping && i > 0;
	     i -= 3)
		g_string_insert_c(text, i, layout->grouping);
	if (signbit(value_real(value)))
		g_string_prepend_c(text, '-');
	else if (is_one_of(layout->sign, "+ "))
		g_string_prepend_c(text, layout->sign);
	return true;
}

static bool write_text(struct evaluator *evaluator, GString *text, const struct layout *layout,
		       const json_t *value)
{
	json_int_t code = json_integer_value(value);
	g_autofree char *whole =
		(is_one_of(layout->type, "ra") ? python_repr : python_str)(evaluator, value);

	if (layout->type == 'c' && code > 0 && code <= 0x10ffff && g_unichar_validate(code))
		g_string_append_unichar(text, code);
	else if (layout->precision >= 0 && layout->precision < g_utf8_strlen(whole, -1))
		g_string_append_len(text, whole,
				    g_utf8_offset_to_pointer(whole, layout->precision) - whole);
	else
		g_string_append(text, whole);
	return evaluator_spend(evaluator, strlen(whole));
}

static bool append_value(struct evaluator *evaluator, GString *output, const struct layout *layout,
			 const json_t *value)
{
	g_autoptr(GString) text = g_string_new(NULL);
	bool is_text = is_one_of(layout->type, "srac") || (!layout->type && !json_is_number(value));
	char align = (char)(layout->align ? layout->align : is_text ? '<' : '>');

	if (!is_text && layout->type && !strchr("diuxXobeEfFgG%", layout->type))
		return fail(&evaluator->error, ERR_INVALID, "the format has an unknown type");
	return (is_text ? write_text : write_number)(evaluator, text, layout, value) &&
	       python_pad(text, layout->width, align, *layout->fill ? layout->fill : " ",
			  &evaluator->error) &&
	       value_check_size((double)g_string_append(output, text->str)->len, &evaluator->error);
}

static json_int_t read_count(const char **at)
{
	json_int_t count = 0;

	for (; g_ascii_isdigit(**at); ++*at)
		count = MIN(count * 10 + (**at - '0'), G_MAXINT);
	return count;
}

static char take_one_of(const char **at, const char *set)
{
	return (char)(is_one_of(**at, set) ? *(*at)++ : 0);
}

/* The values of a `%` format, as they are used up. */
struct supply {
	struct evaluator *evaluator;
	const json_t *values;
	size_t used, count;
	bool is_tuple;
};

static const json_t *next_value(struct supply *supply)
{
	if (supply->used++ < supply->count)
		return supply->is_tuple ? json_array_get(supply->values, supply->used - 1)
					: supply->values;
	if (!supply->evaluator->error)
		fail(&supply->evaluator->error, ERR_INVALID, "the format needs more values");
	return NULL;
}

static json_int_t read_supplied_count(const char **at, struct supply *supply)
{
	if (!take_one_of(at, "*"))
		return read_count(at);
	json_int_t count = json_integer_value(next_value(supply));

	return CLAMP(count, 0, G_MAXINT);
}

static struct layout read_percent_layout(const char **at, struct supply *supply)
{
	struct layout layout = { .align = '>', .precision = -1 };
	bool zeros = false;

	for (char flag; (flag = take_one_of(at, "-+ #0"));) {
		zeros |= flag == '0';
		layout.alternate |= flag == '#';
		if (flag == '-')
			layout.align = '<';
		if (flag == '+' || (flag == ' ' && !layout.sign))
			layout.sign = flag;
	}
	layout.width = read_supplied_count(at, supply);
	if (take_one_of(at, "."))
		layout.precision = read_supplied_count(at, supply);
	take_one_of(at, "hlL");
	layout.type = take_one_of(at, "sracdiuxXoeEfFgG");
	if (zeros && layout.align == '>' && !is_one_of(layout.type, "srac")) {
		layout.align = '=';
		layout.fill[0] = '0';
	}
	return layout;
}

/* `*at` follows a `%`. */
static bool append_percent_field(GString *text, const char **at, struct supply *supply)
{
	struct evaluator *evaluator = supply->evaluator;
	const char *close = **at == '(' ? strchr(*at, ')') : NULL;
	g_autofree char *key = close ? g_strndup(*at + 1, close - *at - 1) : NULL;

	*at = close ? close + 1 : *at;
	struct layout layout = read_percent_layout(at, supply);
	const json_t *value = key ? json_object_get(supply->values, key) : next_value(supply);

	if (evaluator->error)
		return false;
	if (!layout.type) {
		fail(&evaluator->error, ERR_INVALID,
		     "a '%%' in the format has no known type after it");
		return fail_hint(&evaluator->error, "write a percent sign as %%%%");
	}
	if (!value)
		return fail(&evaluator->error, ERR_INVALID, "the format has no value for '%s'",
			    key);
	g_autoptr(json_t) whole =
		json_is_real(value) && is_one_of(layout.type, "diu") ? python_int(value, 10) : NULL;

	return append_value(evaluator, text, &layout, whole ? whole : value);
}

json_t *python_percent(struct evaluator *evaluator, const char *format, const json_t *values)
{
	bool is_tuple = python_kind(evaluator, values) == KIND_TUPLE;
	struct supply supply = { evaluator, values, 0, is_tuple ? json_array_size(values) : 1,
				 is_tuple };
	g_autoptr(GString) text = g_string_new(NULL);

	while (*format) {
		if (!take_one_of(&format, "%") || *format == '%')
			g_string_append_c(text, *format++);
		else if (!append_percent_field(text, &format, &supply))
			return NULL;
	}
	if (supply.used < supply.count &&
	    (is_tuple || !(json_is_object(values) || json_is_array(values))))
		return or_null(fail(&evaluator->error, ERR_INVALID,
				    "the format has more values than it uses"));
	return json_text(text->str);
}

static bool read_brace_layout(const char *at, struct layout *layout)
{
	const char *second = *at ? g_utf8_next_char(at) : at;

	if (is_one_of(*second, "<>^=")) {
		memcpy(layout->fill, at, second - at);
		at = second;
	}
	layout->align = take_one_of(&at, "<>^=");
	layout->sign = take_one_of(&at, "+- ");
	layout->alternate = take_one_of(&at, "#");
	if (take_one_of(&at, "0") && !*layout->fill) {
		layout->fill[0] = '0';
		layout->align = (char)(layout->align ? layout->align : '=');
	}
	layout->width = read_count(&at);
	layout->grouping = take_one_of(&at, ",_");
	layout->precision = take_one_of(&at, ".") ? read_count(&at) : -1;
	layout->type = take_one_of(&at, "scdxXobeEfFgG%");
	return !*at;
}

/* What `0`, `name`, `0[1]` or `name.member` stands for. An empty name is the next argument. */
static json_t *field_value(const struct expr_call *call, const char *field, json_int_t *next)
{
	g_autofree char *path = strcspn(field, ".[") ? g_strdup(field)
						     : g_strdup_printf("%lld%s", (*next)++, field);
	json_t *value = python_member(call->evaluator,
				      g_ascii_isdigit(*path) ? call->rest : call->keywords, path);

	return value ? value
		     : or_null(fail(&call->evaluator->error, ERR_INVALID,
				    "the format has no value for '{%.80s}'", field));
}

static bool append_formatted(const struct expr_call *call, GString *text, const char *format,
			     json_int_t *next, bool is_nested);

/* `field` is what the braces hold, and is cut up here. */
static bool append_brace_field(const struct expr_call *call, GString *text, char *field,
			       json_int_t *next)
{
	struct evaluator *evaluator = call->evaluator;
	g_autoptr(GString) spec = g_string_new(NULL);
	const char *name = strsep(&field, ":");
	char *conversion = strchr(name, '!');
	struct layout layout = { 0 };

	if (conversion)
		*conversion++ = '\0';
	g_autoptr(json_t) value = field_value(call, name, next);

	if (!value || (field && !append_formatted(call, spec, field, next, true)))
		return false;
	if (!read_brace_layout(spec->str, &layout))
		return fail(&evaluator->error, ERR_INVALID, "'%.80s' is not a format", spec->str);
	if (conversion)
		layout.type = *conversion == 's' ? 's' : 'r';
	if (!layout.type && spec->len && json_is_boolean(value))
		layout.type = 'd';
	if (layout.align == '=' && json_is_string(value))
		layout.align = '<';
	return append_value(evaluator, text, &layout, value);
}

static const char *closing_brace(const char *at, int most_open)
{
	for (int open = 0; *at; at++) {
		open += (*at == '{') - (*at == '}');
		if (open <= 0 || open > most_open)
			return open ? NULL : at;
	}
	return NULL;
}

static bool append_formatted(const struct expr_call *call, GString *text, const char *format,
			     json_int_t *next, bool is_nested)
{
	for (const char *at = format; *at; at++) {
		if (!strchr("{}", *at) || at[1] == *at) {
			g_string_append_c(text, *at);
			at += strchr("{}", *at) != NULL;
			continue;
		}
		const char *close = closing_brace(at, is_nested ? 1 : 2);

		if (!close)
			return fail(&call->evaluator->error, ERR_INVALID,
				    "the format's braces do not match");
		g_autofree char *field = g_strndup(at + 1, close - at - 1);

		if (!evaluator_spend(call->evaluator, 0) ||
		    !append_brace_field(call, text, field, next))
			return false;
		at = close;
	}
	return true;
}

json_t *python_format(const struct expr_call *call, GError **error G_GNUC_UNUSED)
{
	g_autoptr(GString) text = g_string_new(NULL);
	json_int_t next = 0;

	return append_formatted(call, text, json_string_value(call->args[0]), &next, false)
		       ? json_text(text->str)
		       : NULL;
}
