#include "unit.h"

#include "base/given_values.h"
#include "base/json.h"
#include "base/redact.h"
#include "base/str.h"

#define ISSUED "ab-01234567-89ab-cdef-0123-456789abcdef"

TEST(credentials_leave_urls)
{
	assert_owned_string(redact_channel("at https://me:p@ss@host/a and http://tok@h/t/abc/x."),
			    "at https://host/a and http://h/x.");
	assert_owned_string(redact_channel("ssh://git@host/r file:///t/a/b s3://bucket/t/a/b"),
			    "ssh://git@host/r file:///t/a/b s3://bucket/t/a/b");
	assert_owned_string(redact_url("http://me:a/b+c@h/x http://me:a\"b@h http://me:$ecret@h"),
			    "http://h/x http://h http://h");
	assert_owned_string(redact_url("\"https://h/a.tgz?ref=1&private_token=abc\""),
			    "\"https://h/a.tgz?ref=1&private_token=\"");
	assert_owned_string(redact_url("https://a,https://me:pw@b"), "https://a,https://b");
	for (const char *const *kept =
		     STRV("http://h:80/a@1", "http://h:$PORT/a@1", "http://[::1]/a@1",
			  "[\"http://h:x\",\"a@b\"]", "https://ci:${token}@h/t/$TOKEN/x?token=$T");
	     *kept; kept++)
		assert_owned_string(redact_channel(*kept), *kept);
}

TEST(only_a_channel_has_a_token_in_its_path)
{
	const char *url = "https://one.test/t/some-topic/123";

	assert_owned_string(redact_url(url), url);
	assert_owned_string(redact_message(url), url);
	assert_owned_string(redact_channel("https://one.test/t/some-topic/c"),
			    "https://one.test/c");
	assert_owned_string(redact_message(url), "https://one.test/123");
	assert_owned_string(redact_url(url), url);
	assert_owned_string(redact_message("https://two.test/t/some-topic/123"),
			    "https://two.test/t/some-topic/123");
}

TEST(what_only_looks_like_a_credential_is_content)
{
	g_autoptr(SecretSet) none = secret_set_new();

	for (const char *const *kept = STRV(
		     "https://forum.test/t/fails-in-0123456789abcdef/12",
		     "https://h/t/Build-Fails-On-Ubuntu-24-04/x",
		     "postgres://user:password@localhost/db",
		     "https://h/t/x/how-to-open-a.conda-file", "https://h/api?token=YOUR_TOKEN",
		     "https://h/api?token=abc123&a=b", "https://me@h/r.git", "me@h:r.git",
		     "https://me:<password>@h", "https://me:$password@h", "https://me:${P:-x}@h",
		     "https://me:${{p}}@h", "f'https://{me}:{password}@h'", "https://%s:%s@h",
		     "https://me:***@h", "s|https://[^:]*:[^@]*@||", "docker://os:12@sha256:0a",
		     "'http://h:80','me@h'", "http://h:80\\nme@h", "https://h?to=a:b@c", "://");
	     *kept; kept++)
		assert_owned_string(secret_set_remove(none, *kept), *kept);
}

TEST(an_evident_credential_leaves_content)
{
	g_autoptr(SecretSet) none = secret_set_new();
	const char *const cases[][2] = {
		{ "curl https://me:1@h/1", "curl https://h/1" },
		{ "https://$USER:%40ss@h https://a@b.c:*x@h", "https://h https://h" },
		{ "https://ghp_0123456789abcdefghij@h/r", "https://h/r" },
		{ "https://h/a?private_token=gl-0123456789abcdef&b",
		  "https://h/a?private_token=&b" },
		{ "'https://h/t/" ISSUED "/team'", "'https://h/team'" },
		{ "https://gl-Zx81kQ2mP0aB7cD9.01.0w1a@h/r", "https://h/r" },
		{ "https://h?token=QWERTYUIOPASDFGHJKLZXCVBNM", "https://h?token=" },
		{ "https://h/t/abc/c/noarch/current_repodata.json",
		  "https://h/c/noarch/current_repodata.json" },
		{ "https://h/t/abc/team::lib", "https://h/team::lib" },
		{ "https://h/t/abc/c/noarch/a-1-0.tar.bz2", "https://h/c/noarch/a-1-0.tar.bz2" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_owned_string(secret_set_remove(none, cases[i][0]), cases[i][1]);
}

TEST(an_issued_token_leaves_whatever_follows)
{
	g_autoptr(SecretSet) none = secret_set_new();

	for (const char *const *key = STRV(ISSUED, "0123456789abcdef0123456789abcdef",
					   "Zx81kQ2m-P0aB7cD9_eF3g0w1a2b3c4");
	     *key; key++)
		for (const char *const *rest = STRV("/$ORG", "/my.org", "/c/label/1.0", "/12",
						    "/p-1.whl", "/c`", "`", "");
		     *rest; rest++) {
			g_autofree char *url = g_strconcat("https://h/t/", *key, *rest, NULL);
			g_autofree char *clean = g_strconcat("https://h", *rest, NULL);

			assert_owned_string(secret_set_remove(none, url), clean);
			assert_owned_string(redact_url(url), clean);
		}
}

TEST(a_given_value_is_a_secret_in_a_credentials_place_only)
{
	g_autoptr(SecretSet) none = secret_set_new();
	const char *kept = "opensesame https://h/opensesame https://h/t/opensesame-fails/12 "
			   "https://h/t/my-title/x";

	for (const char *const *value = STRV("opensesame", "https://h/t/first", "/t/second/c",
					     "token=third", "https://h/t/my-title/12");
	     *value; value++)
		given_values_add(*value);
	assert_owned_string(secret_set_remove(none, kept), kept);
	assert_owned_string(
		secret_set_remove(none, "https://opensesame@h/t/ab-opensesame/c?token=third"),
		"https://h/c?token=");
	assert_owned_string(redact_url("https://h/t/first/c https://h/t/second/c"),
			    "https://h/c https://h/c");
}

TEST(a_known_value_is_masked_in_each_form_but_not_within_a_word)
{
	g_autoptr(SecretSet) set = secret_set_new();

	secret_set_add_setting(set, "url", "https://me:p%40ss%2fw0rd@h https://me:abc123@h");
	secret_set_add_value(set, "two words");
	assert_owned_string(
		secret_set_remove(set, "p@ss/w0rd p%40ss%2fw0rd me%3Ap%40ss%2Fw0rd two%20words"),
		SECRET_MASK " " SECRET_MASK " me%3A" SECRET_MASK " " SECRET_MASK);
	assert_owned_string(secret_set_remove(set, "0abc123f -u me:abc123"),
			    "0abc123f -u me:" SECRET_MASK);
}

TEST(a_short_or_common_password_is_known_only_in_its_url)
{
	g_autoptr(SecretSet) set = secret_set_new();
	const char *text = "demo 1 release linux-64 lib2go-1 https://other/?token=demo";

	secret_set_add_setting(set, "url",
			       "https://me:1@h/?token=demo https://me:release@h "
			       "https://me:linux-64@h https://me:lib2go@h");
	secret_set_add_value(set, "1");
	secret_set_spare(set, "lib2go");
	assert_owned_string(secret_set_remove(set, text), text);
	assert_owned_string(secret_set_remove(set, "https://h/a?token=demo"), "https://h/a?token=");
}

TEST(json_keeps_its_form)
{
	g_autoptr(SecretSet) set = secret_set_new();
	g_autoptr(json_t) value = json_pack("{s[s i] ss}", "123456", "say \"it\"", 123456,
					    "https://me:pw@h", "123456");

	secret_set_add_value(set, "123456");
	secret_set_add_value(set, "say \"it\"");
	g_autoptr(json_t) clean = secret_set_remove_json(set, value);

	assert_owned_string(json_compact(clean), "{\"123456\":[\"" SECRET_MASK
						 "\",123456],\"https://h\":\"" SECRET_MASK "\"}");
}

TEST(a_port_a_template_or_a_pattern_is_no_login)
{
	g_autoptr(SecretSet) none = secret_set_new();

	for (const char *const *kept =
		     STRV("http://localhost:@PORT@/api", "http://@HOST@:@db.port@/db",
			  "http://@HOST@:80/", "http://127.0.0.1:\"$PORT\"/users/bob@example.org",
			  "\"http://localhost:%d/users/bob@example.org\"",
			  "\"http://localhost:\"+str(port)+\"/u/bob@example.org\"");
	     *kept; kept++) {
		assert_owned_string(secret_set_remove(none, *kept), *kept);
		assert_owned_string(redact_url(*kept), *kept);
	}
	for (const char *const *kept =
		     STRV("sed -E 's#https://(.+):(.+)@#https://#'", "s#https://me:([a-z]+)@h#h#",
			  "https://\\w+:\\w+@", "https://git:.+@h", "https://u:@TOKEN@@h/x",
			  "https://${A}:$B$C@h", "http://HOST:PORT/pkg/left-pad@1.3.0",
			  "git+ssh://h.test:Org/repo.git@v1.0", "http://h:80?to=bob@example.org",
			  "http://h:port?to=bob@example.org");
	     *kept; kept++)
		assert_owned_string(secret_set_remove(none, *kept), *kept);
}

TEST(an_unescaped_password_is_still_a_login)
{
	g_autoptr(SecretSet) none = secret_set_new();

	for (const char *const *password =
		     STRV("p#ss^w0rd", "@dmin123", "a(b)c?!", "12ab", "p@ss",
			  "wJalrXU7tnFEMI/K7MDENG+bPx",
			  "Xk9fT2/pQ2wL+mZ7rB4/aB3=", "2024#Summer-xK9", "пароль");
	     *password; password++) {
		g_autofree char *url = g_strconcat("https://me:", *password, "@h/x", NULL);

		assert_owned_string(secret_set_remove(none, url), "https://h/x");
	}
	assert_owned_string(secret_set_remove(none, "postgres://me:pw@/db"), "postgres:///db");
}

TEST(a_long_title_is_no_token)
{
	for (const char *const *kept =
		     STRV("https://h/t/cudaerrorinvalidconfiguration/123",
			  "https://h/t/fix-cudaerrorinvalidconfiguration/123/print",
			  "https://h/t/sha256checksummismatcherror/123.json",
			  "https://h/t/cudaerrorinvalidconfiguration");
	     *kept; kept++)
		assert_owned_string(redact_url(*kept), *kept);
}

TEST(a_given_word_is_no_secret_as_part_of_another)
{
	g_autoptr(SecretSet) none = secret_set_new();

	for (const char *const *value =
		     STRV("nightly", "cuda12", "ubuntu-24.04-lts", "k3y0f12chars");
	     *value; value++)
		given_values_add(*value);
	for (const char *const *kept =
		     STRV("https://h/t/nightly-notes/index.html", "https://h/t/pre-nightly/a",
			  "https://h/t/cuda12-tools/up.git", "https://h/t/ubuntu-24.04-lts-notes/a",
			  "https://nightly-bot@h/r", "https://h?token=my_nightly_token");
	     *kept; kept++)
		assert_owned_string(secret_set_remove(none, *kept), *kept);
	assert_owned_string(redact_url("https://h/t/v1.k3y0f12chars/c"), "https://h/c");
}

TEST(a_credential_in_a_text_is_known_elsewhere)
{
	g_autoptr(SecretSet) set = secret_set_new();

	given_values_add("k3y0fMine9876");
	given_values_add("builder");
	secret_set_add_text(set, "https://me:correct-horse@h https://k3y0fMine9876:x-oauth-basic@h "
				 "https://ci:CI_JOB_TOKEN@h https://builder@h");
	assert_owned_string(
		secret_set_remove(set, "correct-horse k3y0fMine9876 $CI_JOB_TOKEN builder"),
		SECRET_MASK " " SECRET_MASK " $CI_JOB_TOKEN builder");
}

TEST(a_value_is_masked_in_json_text_but_a_given_word_is_not)
{
	g_autoptr(SecretSet) set = secret_set_new();
	g_autoptr(json_t) value = json_pack("[ss]", "postgres", "{\"a\": \"b\\\\ckslash\"}");

	given_values_add("postgres");
	secret_set_add_text(set, "postgresql://postgres:postgres@localhost/test");
	secret_set_add_value(set, "b\\ckslash");
	g_autoptr(json_t) clean = secret_set_remove_json(set, value);
	g_autoptr(json_t) expected = json_pack("[ss]", "postgres", "{\"a\": \"" SECRET_MASK "\"}");

	assert_true(json_equal(clean, expected));
}

TEST(a_name_shows_a_credential_also_where_capitals_run_together)
{
	for (const char *const *name =
		     STRV("AWS_SECRET_ACCESS_KEY", "AWS_SECRETKEY", "SCCACHE_TOKENVALUE", "TOKENS",
			  "SCCACHE_AZURE_CONNECTION_STRING", "db_passwords", "apiKey");
	     *name; name++)
		assert_true(name_is_of_secret(*name));
	for (const char *const *name =
		     STRV("TOKENIZERS_PARALLELISM", "tokenizers", "secretstorage", "AWS_REGION");
	     *name; name++)
		assert_false(name_is_of_secret(*name));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(credentials_leave_urls),
		cmocka_unit_test(only_a_channel_has_a_token_in_its_path),
		cmocka_unit_test(what_only_looks_like_a_credential_is_content),
		cmocka_unit_test(an_evident_credential_leaves_content),
		cmocka_unit_test(an_issued_token_leaves_whatever_follows),
		cmocka_unit_test(a_given_value_is_a_secret_in_a_credentials_place_only),
		cmocka_unit_test(a_known_value_is_masked_in_each_form_but_not_within_a_word),
		cmocka_unit_test(a_short_or_common_password_is_known_only_in_its_url),
		cmocka_unit_test(json_keeps_its_form),
		cmocka_unit_test(a_port_a_template_or_a_pattern_is_no_login),
		cmocka_unit_test(an_unescaped_password_is_still_a_login),
		cmocka_unit_test(a_long_title_is_no_token),
		cmocka_unit_test(a_given_word_is_no_secret_as_part_of_another),
		cmocka_unit_test(a_credential_in_a_text_is_known_elsewhere),
		cmocka_unit_test(a_value_is_masked_in_json_text_but_a_given_word_is_not),
		cmocka_unit_test(a_name_shows_a_credential_also_where_capitals_run_together),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
