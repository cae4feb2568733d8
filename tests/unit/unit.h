/* What every unit test includes. Each tests/unit/NAME.c is one cmocka program. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's fail() would hide ours. */
#undef fail
#undef fail_msg
#define fail_test(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#include "base/error.h"

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

/* Compares, then frees, a string that the test owns. */
#define assert_owned_string(actual, expected)                                                      \
	do {                                                                                       \
		g_autofree char *actual_ = (actual);                                               \
		assert_non_null(actual_);                                                          \
		assert_string_equal(actual_, expected);                                            \
	} while (0)

#define assert_no_error(error) assert_string_equal((error) ? (error)->message : "", "")

/* The error is set and its message holds `part`. It is then cleared. */
#define assert_error_says(error, part)                                                             \
	do {                                                                                       \
		assert_non_null(error);                                                            \
		if (!strstr((error)->message, part))                                               \
			fail_test("'%s' is not in '%s'", part, (error)->message);                  \
		g_clear_error(&(error));                                                           \
	} while (0)
