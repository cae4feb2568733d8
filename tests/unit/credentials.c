/* Where logins and servers are looked for. Nothing here makes a request. */
#include "unit.h"

#include "base/fs.h"
#include "base/http/credentials.h"
#include "base/http/url.h"
#include "base/settings.h"
#include "channel/open.h"
#include "channel/s3/aws_login.h"

static TempDir *home;

static int start_afresh(void **state G_GNUC_UNUSED)
{
	g_autofree char *format = g_strdup(g_getenv("CMOCKA_MESSAGE_OUTPUT"));

	clearenv();
	/* cmocka reads its output format again for each line. */
	if (format)
		g_setenv("CMOCKA_MESSAGE_OUTPUT", format, true);
	g_setenv("HOME", home, true);
	return !fs_remove(home, NULL);
}

static void put(const char *name, const char *text)
{
	g_autofree char *path = path_join(home, name);

	assert_true(atomic_write(path, text, strlen(text), 0, NULL));
}

static char *login_for(const char *text)
{
	g_autoptr(GUri) url = url_parse(NULL, text, NULL);
	g_auto(Credentials) found = { 0 };

	assert_true(credentials_find(url, &found, NULL));
	if (found.token)
		return g_strconcat(found.token_in_path ? "/t/" : "bearer ", found.token, NULL);
	return g_strjoin(":", found.user, found.password, NULL);
}

TEST(the_url_comes_before_rattler_and_rattler_before_netrc)
{
	put(".rattler/credentials.json",
	    "{\"a.test\": {\"BearerToken\": \"one\"}, \"*.b.test\": {\"CondaToken\": \"two\"},"
	    " \"c.b.test\": {\"BasicHTTP\": {\"username\": \"u\", \"password\": \"p\"}}}");
	put(".netrc", "# machine d.test login old\r\nmachine a.test login x password y\r\n"
		      "machine d.test\r\n login me\r\n password \"a \\\"b\"\r\n"
		      "default login any password thing");
	put(".config/binstar/https%3A%2F%2Fapi.e.test.token", "three\n");
	assert_owned_string(login_for("https://me:p%40ss@a.test/"), "me:p@ss");
	assert_owned_string(login_for("https://A.test:8443/x"), "bearer one");
	assert_owned_string(login_for("https://x.y.b.test/"), "/t/two");
	assert_owned_string(login_for("https://c.b.test/"), "u:p");
	assert_owned_string(login_for("https://d.test/"), "me:a \"b");
	assert_owned_string(login_for("https://conda.e.test/"), "/t/three");
	assert_owned_string(login_for("https://notb.test/"), "");
}

TEST(errors_do_not_repeat_secrets)
{
	g_autoptr(GError) error = NULL;

	put(".rattler/credentials.json", "{\"a.test\": hunter}");
	assert_null(credentials_rattler_file(&error));
	assert_null(strstr(error->message, "hunter"));
	assert_error_says(error, "credentials.json:1:");
	assert_null(url_parse(NULL, "https://me:hun/ter@a.test/", &error));
	assert_error_says(error, "'...@a.test/' is not");
	assert_owned_string(url_for_display("https://me:pw@a.test/t/token/x?signature=s"),
			    "https://a.test/x");
}

static bool same_origin(const char *a, const char *b)
{
	g_autoptr(GUri) first = url_parse(NULL, a, NULL);
	g_autoptr(GUri) second = url_parse(first, b, NULL);

	return url_same_origin(first, second);
}

TEST(an_origin_is_scheme_host_and_port)
{
	assert_true(same_origin("https://a.test/x", "HTTPS://A.test:443/y"));
	assert_true(same_origin("https://a.test/x", "/y z"));
	assert_false(same_origin("https://a.test/", "//b.test/"));
	assert_false(same_origin("https://a.test/", "https://a.test:444/"));
	assert_false(same_origin("https://a.test/", "http://a.test:443/"));
	assert_false(same_origin("https://a.test/", "https://a.test@b.test/"));
	assert_null(url_parse(NULL, "ftp://a.test/x", NULL));
}

/* "ID:SECRET[:TOKEN]", or the error. */
static char *aws_login(void)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(TextMap) profile = aws_profile_read(&error);
	struct aws_context context = { profile, "us-east-1", "s3://bucket/a/b" };
	struct aws_keys keys = { 0 };

	if (!profile || !aws_keys_find(&context, &keys, &error))
		return g_strdup(error->message);
	char *login = g_strjoin(":", keys.id, keys.secret, keys.session_token, NULL);

	aws_keys_clear(&keys);
	return login;
}

TEST(the_aws_chain_goes_in_order)
{
	assert_owned_string(aws_login(), "");
	put(".rattler/credentials.json",
	    "{\"s3://bucket\": {\"S3Credentials\": {\"access_key_id\": \"far\", "
	    "\"secret_access_key\": \"s\"}},"
	    " \"s3://bucket/a\": {\"S3Credentials\": {\"access_key_id\": \"near\", "
	    "\"secret_access_key\": \"s\"}}}");
	assert_owned_string(aws_login(), "near:s");
	put(".aws/config",
	    "[default]\ncredential_process = /bin/echo '{\"AccessKeyId\": \"process\", "
	    "\"SecretAccessKey\": \"s\", \"SessionToken\": \"t\"}'\n"
	    "[profile ci]\naws_access_key_id=ci\naws_secret_access_key=s\n");
	assert_owned_string(aws_login(), "process:s:t");
	put(".aws/credentials", "\uFEFF[default]\r\n; aws_session_token = old\r\n"
				"AWS_ACCESS_KEY_ID = file \r\naws_secret_access_key = s=\r\n");
	assert_owned_string(aws_login(), "file:s=");
	g_setenv("AWS_PROFILE", "ci", true);
	assert_owned_string(aws_login(), "ci:s");
	g_setenv("AWS_ACCESS_KEY_ID", "variable", true);
	g_setenv("AWS_SECRET_ACCESS_KEY", "s\n", true);
	assert_owned_string(aws_login(), "variable:s");
}

static void assert_aws_login_says(const char *part)
{
	g_autofree char *message = aws_login();

	assert_non_null(strstr(message, part));
}

TEST(a_half_configured_source_is_an_error)
{
	put(".aws/config", "[default]\nsso_session = work\n");
	assert_aws_login_says("uses sso_session");
	g_setenv("AWS_ACCESS_KEY_ID", "id", true);
	assert_aws_login_says("no secret access key");
	g_setenv("AWS_PROFILE", "typo", true);
	assert_aws_login_says("no such profile");
}

static char *client_url(const char *location)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Channel) channel = channel_open(location, NULL, &error);

	if (!channel) {
		assert_true(error_is(error, ERR_INVALID));
		assert_null(strstr(error->message, "hunter"));
		return g_strdup("invalid");
	}
	return channel->backend->ops->client_url(channel->backend, NULL);
}

TEST(a_channel_url_gives_its_server)
{
	static const struct {

		const char *location, *expected;
	} cases[] = {
		{ "s3://b//é +/", "https://b.s3.us-east-1.amazonaws.com/%C3%A9%20%2B" },
		{ "s3://a.b", "https://s3.us-east-1.amazonaws.com/a.b" },
		{ "s3://", "invalid" },
		{ "s3://b/../c", "invalid" },
		{ "s3://id:hunter@b/c", "invalid" },
		{ "prefix://a.test/me/c/", "https://a.test/me/c" },
		{ "prefix://a.test", "invalid" },
		{ "quetz://127.0.0.1:81/c", "http://127.0.0.1:81/get/c" },
		{ "quetz://127.0.0.1.test/q/c", "https://127.0.0.1.test/q/get/c" },
		{ "artifactory://me:hunter@a.test/r", "https://a.test/artifactory/api/conda/r" },
		{ "artifactory://a.test/x/r", "https://a.test/x/api/conda/r" },
		{ "anaconda://", "invalid" },
		{ "anaconda://a/b", "invalid" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_owned_string(client_url(cases[i].location), cases[i].expected);
	g_setenv("QUETZ_SERVER_URL", "http://a.test:81/q/", true);
	assert_owned_string(client_url("quetz://a.test/c"), "http://a.test:81/q/get/c");
	put(".aws/config", "[default]\nendpoint_url = http://a.test/\n");
	assert_owned_string(client_url("s3://b/c"), "http://a.test/b/c");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(the_url_comes_before_rattler_and_rattler_before_netrc,
				       start_afresh),
		cmocka_unit_test_setup(errors_do_not_repeat_secrets, start_afresh),
		cmocka_unit_test_setup(an_origin_is_scheme_host_and_port, start_afresh),
		cmocka_unit_test_setup(the_aws_chain_goes_in_order, start_afresh),
		cmocka_unit_test_setup(a_half_configured_source_is_an_error, start_afresh),
		cmocka_unit_test_setup(a_channel_url_gives_its_server, start_afresh),
	};

	settings_set_offline(true);
	home = temp_dir_new(NULL, NULL);
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	temp_dir_free(home);
	return failed;
}
