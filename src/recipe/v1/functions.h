/* The functions that recipes can call. Their calls' data is a struct scope. */
#pragma once

#include "recipe/v1/scope.h"

extern const struct expr_callable recipe_functions[];

/* The result of `compiler`, `stdlib` or `cdt`. NULL, without an error, for any other function. */
char *toolchain_spec(struct scope *scope, const char *function, const char *argument,
		     GError **error);
