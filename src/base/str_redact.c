/* The part of base/str.h that takes credentials out of URLs. */
#include "base/str.h"

#define BLANKS " \t\r\n"
#define VARIABLE_CHARACTERS G_CSET_A_2_Z G_CSET_DIGITS "_"

/* `$TOKEN` or `${token}` in a script says where a secret is, and the script needs it to run. */
static bool is_variable(const char *start, const char *end)
{
	if (end - start < 2 || *start != '$' || g_ascii_isdigit(start[1]))
		return false;
	if (start[1] == '{')
		return start + 2 + strspn(start + 2, VARIABLE_CHARACTERS G_CSET_a_2_z) == end - 1 &&
		       end[-1] == '}';
	return start + 1 + strspn(start + 1, VARIABLE_CHARACTERS) == end;
}

/*
 * People paste passwords unescaped. If no port follows the colon, the password goes on past a
 * slash or a quote. Returns the @ that ends it, or NULL.
 */
static const char *end_of_raw_password(const char *colon)
{
	const char *at = colon + 1 + strspn(colon + 1, G_CSET_DIGITS);

	if (at > colon + 1 ? !g_ascii_isalpha(*at) : strchr("${<", *at) != NULL)
		return NULL;
	for (; !strchr("@" BLANKS, *at); at++)
		if (*at == '"' && strchr(",:]}", at[1]))
			return NULL;
	return *at == '@' && at[-1] != '/' ? at : NULL;
}

/* Where the text goes on without the credentials of the authority at `start`. */
static const char *skip_credentials(const char *start, bool keeps_user)
{
	size_t length = strcspn(start, "/\"" BLANKS);
	const char *sign = memrchr(start, '@', length);
	const char *colon = memchr(start, ':', sign ? (size_t)(sign - start) : length);

	if (!sign && colon && *start != '[')
		sign = end_of_raw_password(colon);
	if (!sign || (keeps_user && !colon) || is_variable(colon ? colon + 1 : start, sign))
		return start;
	return sign + 1;
}

/* Skips the /t/TOKEN that conda puts first in a path. */
static const char *skip_channel_token(const char *path)
{
	if (!g_str_has_prefix(path, "/t/"))
		return path;
	const char *after = path + 3 + strcspn(path + 3, "/\"'" BLANKS);

	return *after == '/' && !is_variable(path + 3, after) ? after : path;
}

static bool names_a_secret(const char *parameter)
{
	static const char *const names[] = {
		"token=",    "access_token=", "private_token=",   "job_token=",
		"password=", "api_key=",      "x-amz-signature=", "x-amz-security-token=",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_ascii_strncasecmp(parameter, names[i], strlen(names[i])) == 0)
			return true;
	return false;
}

/* Copies the rest of a URL, up to any URL within it, and returns what follows. */
static const char *copy_path_and_query(GString *out, const char *at)
{
	while (!strchr("\"'" BLANKS, *at) && strncmp(at, "://", 3) != 0) {
		bool starts_parameter = *at == '?' || *at == '&';

		g_string_append_c(out, *at++);
		if (!starts_parameter || !names_a_secret(at))
			continue;
		const char *value = strchr(at, '=') + 1;
		const char *end = value + strcspn(value, "&#\"'\\,;)" BLANKS);

		if (*value == '$')
			continue;
		g_string_append_len(out, at, value - at);
		at = end;
	}
	return at;
}

char *str_redact(const char *text)
{
	if (!text)
		return NULL;
	GString *out = g_string_new(NULL);

	for (const char *mark; (mark = strstr(text, "://"));) {
		g_string_append_len(out, text, mark + 3 - text);
		bool is_ssh = out->len >= 6 && str_equal(out->str + out->len - 6, "ssh://");
		const char *host = skip_credentials(mark + 3, is_ssh);
		size_t length = strcspn(host, "/?\"" BLANKS);

		g_string_append_len(out, host, (gssize)length);
		text = copy_path_and_query(out, length ? skip_channel_token(host + length) : host);
	}
	return g_string_free(g_string_append(out, text), false);
}
