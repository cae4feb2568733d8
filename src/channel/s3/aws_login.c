#include "channel/s3/aws_login.h"

#include "base/about.h"
#include "base/fs.h"
#include "base/http/credentials.h"
#include "base/http/http.h"
#include "base/http/url.h"
#include "base/http/xml.h"
#include "base/str.h"
#include "base/tool.h"

/* A source that is not configured returns true and leaves `keys` empty. */
typedef bool (*key_source)(const struct aws_context *context, struct aws_keys *keys,
			   GError **error);

void aws_keys_clear(struct aws_keys *keys)
{
	g_free(keys->id);
	g_free(keys->secret);
	g_free(keys->session_token);
	*keys = (struct aws_keys){ 0 };
}

struct key_texts {
	const char *id, *secret, *session_token, *expires;
};

static bool accept_keys(struct key_texts texts, const char *origin, struct aws_keys *keys,
			GError **error)
{
	if (str_empty(texts.id) || str_empty(texts.secret))
		return fail(error, ERR_INVALID, "%s gives no %s", origin,
			    str_empty(texts.id) ? "access key id" : "secret access key");
	g_autoptr(GDateTime) end =
		texts.expires ? g_date_time_new_from_iso8601(texts.expires, NULL) : NULL;

	*keys = (struct aws_keys){ g_strdup(texts.id), g_strdup(texts.secret),
				   str_empty(texts.session_token) ? NULL
								  : g_strdup(texts.session_token),
				   end ? g_date_time_to_unix(end) : 0 };
	return true;
}

/* The document that a credential process, a container's agent and an instance all give. */
static bool accept_document(const char *text, const char *origin, struct aws_keys *keys,
			    GError **error)
{
	g_autoptr(json_t) root = json_loads(text, 0, NULL);
	const char *token = json_get_text(root, "SessionToken");
	struct key_texts texts = { json_get_text(root, "AccessKeyId"),
				   json_get_text(root, "SecretAccessKey"),
				   token ? token : json_get_text(root, "Token"),
				   json_get_text(root, "Expiration") };

	return accept_keys(texts, origin, keys, error);
}

static char *variable(const char *prefix, const char *name)
{
	g_autofree char *full = g_strconcat(prefix, name, NULL);

	return credentials_from_variables(STRV(full));
}

static bool from_variables(const struct aws_context *context G_GNUC_UNUSED, struct aws_keys *keys,
			   GError **error)
{
	for (const char *const *prefix = STRV("AWS_", "S3_"); *prefix; prefix++) {
		g_autofree char *id = variable(*prefix, "ACCESS_KEY_ID");
		g_autofree char *secret = variable(*prefix, "SECRET_ACCESS_KEY");
		g_autofree char *token = variable(*prefix, "SESSION_TOKEN");

		if (id || secret)
			return accept_keys((struct key_texts){ id, secret, token },
					   "the environment", keys, error) ||
			       fail_hint(error,
					 "set both $%sACCESS_KEY_ID and $%sSECRET_ACCESS_KEY",
					 *prefix, *prefix);
	}
	return true;
}

static char *read_token(const char *path, GError **error)
{
	char *text = fs_read(path, CREDENTIALS_MAX_BYTES, NULL, error);

	return text ? g_strstrip(text) : NULL;
}

static char *sts_url(const struct aws_context *context)
{
	char *chosen = aws_endpoint(context->profile, AWS_STS);
	g_autofree char *host = aws_host(AWS_STS, context->region);

	return chosen ? chosen : g_strdup_printf("https://%s/", host);
}

static struct http_reply *assume_role(const struct aws_context *context, const char *role,
				      const char *token, GError **error)
{
	g_autofree char *url = sts_url(context);
	g_autofree char *ca_bundle = aws_ca_bundle(context->profile);
	g_autofree char *session = variable("AWS_", "ROLE_SESSION_NAME");
	g_autofree char *escaped_session = url_escape(session ? session : PKGTOOL_NAME);
	g_autofree char *escaped_role = url_escape(role);
	g_autofree char *escaped_token = url_escape(token);
	g_autofree char *form = g_strconcat(
		"Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=", escaped_role,
		"&RoleSessionName=", escaped_session, "&WebIdentityToken=", escaped_token, NULL);
	struct http_request request = {
		"POST",
		url,
		STRV("Content-Type: application/x-www-form-urlencoded"),
		&(struct http_auth){ .secret = token, .ca_bundle = ca_bundle },
		&(struct http_piece){ form, .size = strlen(form) },
		1,
	};

	return http_send_checked(&request, error);
}

static bool from_web_identity(const struct aws_context *context, struct aws_keys *keys,
			      GError **error)
{
	g_autofree char *role = variable("AWS_", "ROLE_ARN");
	g_autofree char *path = variable("AWS_", "WEB_IDENTITY_TOKEN_FILE");

	if (!role || !path)
		return true;
	g_autofree char *token = read_token(path, error);
	g_autoptr(HttpReply) reply = token ? assume_role(context, role, token, error) : NULL;

	if (!reply)
		return fail_context(error, "cannot assume the role %s", role);
	g_autoptr(XmlElement) root = xml_parse(reply->body, "AssumeRoleWithWebIdentityResponse");
	const struct xml_element *given =
		xml_child(xml_child(root, "AssumeRoleWithWebIdentityResult"), "Credentials");
	struct key_texts texts = { xml_text(given, "AccessKeyId"),
				   xml_text(given, "SecretAccessKey"),
				   xml_text(given, "SessionToken"), xml_text(given, "Expiration") };

	return accept_keys(texts, reply->request, keys, error);
}

static bool from_process(const char *command, struct aws_keys *keys, GError **error)
{
	g_auto(GStrv) argv = NULL;

	if (!g_shell_parse_argv(command, NULL, &argv, NULL))
		return fail(error, ERR_INVALID, "credential_process is not a valid command");
	struct tool_call call = { (const char *const *)argv };
	g_autoptr(ToolResult) result = tool_run(&call, error);

	if (!result)
		return fail_context(error, "credential_process");
	/* Its arguments and its output may both hold secrets. */
	if (result->status != 0)
		return fail(error, ERR_FAILED, "credential_process %s exited with %d", argv[0],
			    result->status);
	return accept_document(result->out->str, "credential_process", keys, error);
}

static bool from_profile(const struct aws_context *context, struct aws_keys *keys, GError **error)
{
	const struct text_map *profile = context->profile;
	const char *process = text_map_get(profile, "credential_process");
	g_autofree char *origin = g_strdup_printf("the AWS profile '%s'", aws_profile_name());
	struct key_texts texts = { text_map_get(profile, "aws_access_key_id"),
				   text_map_get(profile, "aws_secret_access_key"),
				   text_map_get(profile, "aws_session_token") };

	for (const char *const *key = STRV("role_arn", "sso_session", "sso_start_url"); *key; key++)
		if (text_map_get(profile, *key)) {
			fail(error, ERR_INVALID, "%s uses %s, which needs the AWS CLI", origin,
			     *key);
			return fail_hint(
				error, "eval \"$(aws configure export-credentials --format env)\"");
		}
	if (texts.id || texts.secret)
		return accept_keys(texts, origin, keys, error);
	return !process || from_process(process, keys, error);
}

/* Its keys are s3://BUCKET/PATH, and the longest that leads to the channel wins. */
static bool from_rattler(const struct aws_context *context, struct aws_keys *keys, GError **error)
{
	g_autoptr(json_t) stored = credentials_rattler_file(error);
	g_autofree char *url = g_strconcat(context->url, "/", NULL);

	if (!stored)
		return false;
	while (strlen(url) > strlen("s3://")) {
		const json_t *entry =
			json_object_get(json_object_get(stored, url), "S3Credentials");
		struct key_texts texts = { json_get_text(entry, "access_key_id"),
					   json_get_text(entry, "secret_access_key"),
					   json_get_text(entry, "session_token") };

		if (entry)
			return accept_keys(texts, "rattler's credentials file", keys, error);
		strrchr(url, '/')[!g_str_has_suffix(url, "/")] = '\0';
	}
	return true;
}

/* A request whose one secret travels in the header `name`. `token` may be NULL. */
static struct http_reply *ask_agent(const char *url, const char *name, const char *token,
				    GError **error)
{
	g_autofree char *header = token ? g_strconcat(name, ": ", token, NULL) : NULL;
	struct http_request request = { .url = url,
					.auth = &(struct http_auth){ header, .secret = token } };

	return http_send_checked(&request, error);
}

static bool from_container(const struct aws_context *context G_GNUC_UNUSED, struct aws_keys *keys,
			   GError **error)
{
	g_autofree char *url = variable("AWS_CONTAINER_", "CREDENTIALS_FULL_URI");
	g_autofree char *path = variable("AWS_CONTAINER_", "AUTHORIZATION_TOKEN_FILE");

	if (!url)
		return true;
	g_autofree char *token =
		path ? read_token(path, error) : variable("AWS_CONTAINER_", "AUTHORIZATION_TOKEN");

	if (path && !token)
		return false;
	g_autoptr(HttpReply) reply = ask_agent(url, "Authorization", token, error);

	return reply && accept_document(reply->body->str, reply->request, keys, error);
}

static bool from_instance(const struct aws_context *context G_GNUC_UNUSED, struct aws_keys *keys,
			  GError **error)
{
	static const char token_header[] = "X-aws-ec2-metadata-token";
	g_autofree char *endpoint = variable("AWS_EC2_METADATA_", "SERVICE_ENDPOINT");
	g_autofree char *disabled = variable("AWS_EC2_METADATA_", "DISABLED");

	if (!endpoint || (disabled && g_ascii_strcasecmp(disabled, "true") == 0))
		return true;
	g_autofree char *token_url = url_join(endpoint, "latest/api/token");
	g_autofree char *roles_url =
		url_join(endpoint, "latest/meta-data/iam/security-credentials/");
	struct http_request request = { "PUT", token_url,
					STRV("X-aws-ec2-metadata-token-ttl-seconds: 60"),
					&(struct http_auth){ 0 } };
	g_autoptr(HttpReply) token = http_send_checked(&request, error);
	g_autoptr(HttpReply) role =
		token ? ask_agent(roles_url, token_header, token->body->str, error) : NULL;

	if (!role)
		return false;
	g_autofree char *url = url_join(roles_url, g_strstrip(role->body->str));
	g_autoptr(HttpReply) reply = ask_agent(url, token_header, token->body->str, error);

	return reply && accept_document(reply->body->str, reply->request, keys, error);
}

bool aws_keys_find(const struct aws_context *context, struct aws_keys *keys, GError **error)
{
	static const key_source chain[] = { from_variables, from_web_identity, from_profile,
					    from_rattler,   from_container,    from_instance };

	for (size_t i = 0; i < G_N_ELEMENTS(chain) && !keys->id; i++) {
		if (chain[i](context, keys, error))
			continue;
		/* A missing token file must not pass for a missing object. */
		return error && error_is(*error, ERR_NOT_FOUND) && fail_as(error, ERR_FAILED);
	}
	return true;
}
