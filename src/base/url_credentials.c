#include "base/url_credentials.h"

#include "base/str.h"

#define BLANKS " \t\r\n"
#define VARIABLE_CHARACTERS G_CSET_A_2_Z G_CSET_DIGITS "_"
#define SHORTEST_GENERATED 16

/* $token, ${{ token }}, $(cat file), {token}, <token>, %s, *** and the like, perhaps in quotes. */
#define PLACEHOLDER                                                                                \
	"^[\"'\\\\]*(\\$[{(].*|\\$\\w+|`.*`|\\{.*\\}|<.*>|\\[.*\\]|%s|%\\(\\w+\\)s|%\\w+%|"        \
	"@\\w+@|[*.]+)[\"'\\\\]*$"
/* What follows /t/ in the URL of a channel's file, or in a match spec. */
#define CHANNEL_FILE                                                                               \
	"^[^?#]*(::|\\.conda\\b(?![./-])|[/_]repodata\\.json|"                                     \
	"/(noarch|(linux|osx|win)-\\w+)/[^/]+\\.tar\\.bz2)"
/* A token as servers issue them: a UUID, or a long key that is not words and hyphens. */
#define ISSUED_TOKEN                                                                               \
	"^([a-z]{2,4}[-_])?([[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|"                \
	"[[:alnum:]]{24,}|(?=[\\w-]*[A-Z])(?=[\\w-]*[a-z]\\d)[\\w-]{24,})(?![\\w-]|\\.\\w)"
/* What follows /t/ in a link to a forum: a title and a number, where a channel's name would be. */
#define FORUM_TOPIC "^(%[[:xdigit:]]{2}|[a-z\\d-])+(/\\d+){1,2}/?(?![\\w/-]|[.:]\\S)"
/* A title may be one long word. It has a number after it or is all letters, and is no hex key. */
#define LONG_TITLE "^(?!([a-z]{2,4}-)?[[:xdigit:]-]{24})([a-z\\d-]+/\\d+\\b|[a-z]+/?$)"
/* An unbroken run of letters and digits, which no word, version or platform has. */
#define KEY "(?=[[:alnum:]]*\\d)(?=[[:alnum:]]*[[:alpha:]])[[:alnum:]]{12}"
/*
 * A password has a letter or digit, and starts with a character that opens no variable, format,
 * pattern or quotation. Digits before a separator are a port.
 */
#define PASSWORD_START                                                                             \
	"^(?=.*[[:alnum:]\\x80-\\xff])(?![$<{[(`'\"\\\\]|%(?![[:xdigit:]]{2})|\\d+[\\\\,;'])"
#define BASE64_KEY "^(?=.*\\d)(?=.*[a-z])(?=.*[A-Z])[[:alnum:]+/]{20,}=*$"
/* A path, a query or the end of a string: the URL's authority stops before the @. */
#define PAST_AUTHORITY "[/\"]|\\?\\w+="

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

/* Whether the @ at `sign` closes a @NAME@ that a configure step fills in. */
static bool closes_substitution(const char *start, const char *sign)
{
	return *start == '@' && start + 1 < sign && !g_ascii_isalnum(sign[1]) &&
	       start + 1 + strspn(start + 1, VARIABLE_CHARACTERS G_CSET_a_2_z ".") == sign;
}

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool may_be_placeholder(const char *text)
{
	return matches(PLACEHOLDER, text);
}

bool text_holds_key(const char *text)
{
	return matches(KEY, text);
}

/* Unlike the YOUR_TOKEN or abc123 of a manual. */
static bool looks_generated(const char *text)
{
	if (matches(ISSUED_TOKEN, text))
		return true;
	return strlen(text) >= SHORTEST_GENERATED && !may_be_placeholder(text) &&
	       strpbrk(text, G_CSET_DIGITS) && strpbrk(text, G_CSET_a_2_z G_CSET_A_2_Z);
}

static char *between(const char *start, const char *end)
{
	return g_strndup(start, end - start);
}

static char *host_at(const char *start)
{
	return g_strndup(start, strcspn(start, "/?\"'" BLANKS));
}

/*
 * People paste passwords unescaped. If no port follows the colon, the password goes on past a
 * slash or a quote. Returns the @ that ends it, or NULL.
 */
static const char *end_of_raw_password(const char *colon)
{
	const char *at = colon + 1 + strspn(colon + 1, G_CSET_DIGITS);

	if (at > colon + 1 && !g_ascii_isalpha(*at))
		return NULL;
	for (at = colon; !strchr("@" BLANKS, *at); at++)
		if ((*at == '"' && strchr(",:]}", at[1])) || strncmp(at, "://", 3) == 0)
			return NULL;
	g_autofree char *password = between(colon + 1, at);

	return *at == '@' && at[-1] != '/' && matches(PASSWORD_START, password) ? at : NULL;
}

/* A key in base64 has slashes that people leave unescaped. */
static bool is_evident_password(const char *password)
{
	if (matches(PAST_AUTHORITY, password))
		return matches(BASE64_KEY, password);
	return matches(PASSWORD_START, password) && !may_be_placeholder(password);
}

/* Not a manual's user:password, a pattern such as [^:]*:[^@]*@, or an image's digest. */
static bool is_evident_login(const char *user, const char *password, const char *host)
{
	return !strpbrk(user, "[]*^|,;?#'\\") && is_evident_password(password) &&
	       !(matches("(?i)^user(name)?$", user) && matches("(?i)^password$", password)) &&
	       !g_str_has_prefix(host, "sha256:");
}

/* Returns where the host of the authority at `start` is. */
static const char *find_login(GArray *found, const char *start, bool keeps_user)
{
	size_t length = strcspn(start, "/\"" BLANKS);
	const char *sign = memrchr(start, '@', length);
	const char *colon = memchr(start, ':', sign ? (size_t)(sign - start) : length);

	if (!sign && colon && *start != '[')
		sign = end_of_raw_password(colon);
	if (!sign)
		return start;
	const char *secret = colon ? colon + 1 : start;

	if ((keeps_user && !colon) || is_variable(secret, sign) ||
	    closes_substitution(secret, sign))
		return sign + 1;
	g_autofree char *user = between(start, colon ?: sign);
	struct url_credential login = { CREDENTIAL_USER, start, sign + 1, host_at(sign + 1) };

	if (colon && colon + 1 < sign) {
		login.kind = CREDENTIAL_LOGIN;
		login.secret = between(colon + 1, sign);
		login.evident = is_evident_login(user, login.secret, login.host);
	} else {
		login.evident = looks_generated(user) &&
				!user[strspn(user, VARIABLE_CHARACTERS G_CSET_a_2_z "-.~+=")];
		login.secret = g_steal_pointer(&user);
	}
	g_array_append_val(found, login);
	return sign + 1;
}

/* Returns where the path goes on. */
static const char *find_path_token(GArray *found, const char *host, const char *path)
{
	if (!*host || strncmp(path, "/t/", 3) != 0)
		return path;
	const char *start = path + 3;
	const char *end = start + strcspn(start, "/\"'" BLANKS);
	g_autofree char *rest = g_strndup(start, strcspn(start, "\"'" BLANKS));
	bool issued = matches(ISSUED_TOKEN, rest) && !matches(LONG_TITLE, rest);

	if (issued)
		end = start + strspn(start, VARIABLE_CHARACTERS G_CSET_a_2_z "-");
	else if (*end != '/' || is_variable(start, end))
		return path;
	struct url_credential token = { CREDENTIAL_PATH_TOKEN, path, end, g_strdup(host),
					between(start, end) };

	token.evident =
		issued || (!may_be_placeholder(token.secret) && matches(CHANNEL_FILE, rest));
	token.is_topic = !token.evident && matches(FORUM_TOPIC, rest);
	g_array_append_val(found, token);
	return end;
}

static bool names_a_secret(const char *parameter)
{
	static const char *const names[] = {
		"token=",    "access_token=", "private_token=",    "job_token=",
		"password=", "api_key=",      "x-amz-signature=",  "x-amz-security-token=",
		"sig=",      "signature=",    "x-goog-signature=", "jwt=",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_ascii_strncasecmp(parameter, names[i], strlen(names[i])) == 0)
			return true;
	return false;
}

/* Reads the rest of a URL, up to any URL within it, and returns what follows. */
static const char *find_parameters(GArray *found, const char *host, const char *at)
{
	while (!strchr("\"'" BLANKS, *at) && strncmp(at, "://", 3) != 0) {
		bool starts_parameter = *at == '?' || *at == '&';

		at++;
		if (!starts_parameter || !names_a_secret(at))
			continue;
		const char *value = strchr(at, '=') + 1;
		const char *end = value + strcspn(value, "&#\"'\\,;)" BLANKS);

		if (*value == '$' || value == end)
			continue;
		struct url_credential parameter = { CREDENTIAL_PARAMETER, value, end,
						    g_strdup(host), between(value, end) };

		parameter.evident = looks_generated(parameter.secret);
		g_array_append_val(found, parameter);
		at = end;
	}
	return at;
}

static bool has_scheme(const char *text, const char *mark, const char *scheme)
{
	size_t length = strlen(scheme);

	return (size_t)(mark - text) >= length && strncmp(mark - length, scheme, length) == 0;
}

static void credential_clear(void *data)
{
	struct url_credential *credential = data;

	g_free(credential->host);
	g_free(credential->secret);
}

GArray *url_credentials_find(const char *text)
{
	GArray *found = g_array_new(false, false, sizeof(struct url_credential));

	g_array_set_clear_func(found, credential_clear);
	for (const char *at = text, *mark; (mark = strstr(at, "://"));) {
		at = find_login(found, mark + 3, has_scheme(text, mark, "ssh"));
		g_autofree char *host = host_at(at);

		if (!has_scheme(text, mark, "s3") && !g_str_has_suffix(host, ":"))
			at = find_path_token(found, host, at + strlen(host));
		at = find_parameters(found, host, at);
	}
	return found;
}

char *url_credentials_remove(const char *text,
			     bool (*is_secret)(const struct url_credential *, void *data),
			     void *data)
{
	if (!text || !strstr(text, "://"))
		return g_strdup(text);
	g_autoptr(GArray) found = url_credentials_find(text);
	GString *out = g_string_new(NULL);

	for (guint i = 0; i < found->len; i++) {
		const struct url_credential *credential =
			&g_array_index(found, struct url_credential, i);

		if (!is_secret(credential, data))
			continue;
		g_string_append_len(out, text, credential->start - text);
		text = credential->end;
	}
	return g_string_free(g_string_append(out, text), false);
}
