/* Signatures against the examples in AWS's reference. */
#include "unit.h"

#include "base/http/sigv4.h"
#include "base/http/url.h"
#include "base/str.h"

#define BUCKET "https://examplebucket.s3.amazonaws.com"
#define EXAMPLE_TIME 1369353600 /* 2013-05-24T00:00:00Z */

static const struct aws_signer example_keys = { "AKIAIOSFODNN7EXAMPLE",
						"wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", NULL,
						"us-east-1" };

static struct signed_request sign(const char *text, int64_t deadline, int64_t now)
{
	g_autoptr(GUri) url = url_parse(NULL, text, NULL);
	struct signed_request result = { 0 };

	sigv4_sign(&(struct http_request){ .deadline = deadline }, url, &example_keys, now,
		   &result);
	return result;
}

TEST(signatures_are_those_of_the_reference)
{
	g_auto(SignedRequest) list = sign(BUCKET ":443?prefix=%4a&max-keys=2", 0, EXAMPLE_TIME);
	g_auto(SignedRequest) bare = sign(BUCKET "/?lifecycle", 0, EXAMPLE_TIME);

	assert_string_equal(list.signature,
			    "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
	assert_string_equal(bare.signature,
			    "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
}

TEST(a_url_is_sent_as_it_was_signed)
{
	g_auto(SignedRequest) request = sign("http://[::1]:81/a+b/%c3%a9~!?a-b=%2b/&a=1", 0, 0);

	assert_string_equal(request.url, "http://[::1]:81/a%2Bb/%C3%A9~%21?a=1&a-b=%2B%2F");
	assert_true(strings_contain(request.headers, "Host: [::1]:81"));
}

TEST(a_deadline_owes_nothing_to_the_local_clock_or_an_earlier_signature)
{
	g_auto(SignedRequest) first = sign(BUCKET "/key", EXAMPLE_TIME + 600, 0);
	g_auto(SignedRequest) again = sign(first.url, EXAMPLE_TIME + 600, EXAMPLE_TIME + 9999);

	assert_non_null(strstr(first.url, "&X-Amz-Date=20130524T000000Z&X-Amz-Expires=600&"));
	assert_string_equal(again.url, first.url);
}

TEST(an_echo_of_a_signed_query_is_struck_out)
{
	g_auto(SignedRequest) request = sign(BUCKET "/key", EXAMPLE_TIME, 0);
	g_autoptr(GString) echo = g_string_new(NULL);

	g_string_printf(echo, "no %s here, <a>%s</a>", request.url, request.url);
	g_string_replace(echo, "&", "&amp;", 0);
	sigv4_strike_queries(echo);
	assert_string_equal(echo->str, "no " BUCKET "/key?*** here, <a>" BUCKET "/key?***</a>");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(signatures_are_those_of_the_reference),
		cmocka_unit_test(an_echo_of_a_signed_query_is_struck_out),
		cmocka_unit_test(a_url_is_sent_as_it_was_signed),
		cmocka_unit_test(
			a_deadline_owes_nothing_to_the_local_clock_or_an_earlier_signature),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
