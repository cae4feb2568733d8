/* Amazon's host names, which are only spelled here, never asked. */
#include "unit.h"

#include "channel/s3/aws_settings.h"

TEST(regions_in_china_have_their_own_domain)
{
	assert_owned_string(aws_host(AWS_S3, "ca-central-1"), "s3.ca-central-1.amazonaws.com");
	assert_owned_string(aws_host(AWS_S3, "cn-north-1"), "s3.cn-north-1.amazonaws.com.cn");
	assert_owned_string(aws_host(AWS_STS, "cn-north-1"), "sts.cn-north-1.amazonaws.com.cn");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(regions_in_china_have_their_own_domain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
