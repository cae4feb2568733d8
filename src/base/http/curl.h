/* libcurl, loaded on first use: linking it would slow the start of every command. */
#pragma once

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/fs.h"

#define CURL_OLDEST_VERSION "7.61"

struct curl_api {
	typeof(curl_global_init) *global_init;
	typeof(curl_easy_init) *easy_init;
	typeof(curl_easy_reset) *easy_reset;
	typeof(curl_easy_setopt) *easy_setopt;
	typeof(curl_easy_perform) *easy_perform;
	typeof(curl_easy_strerror) *easy_strerror;
	typeof(curl_slist_append) *slist_append;
	typeof(curl_slist_free_all) *slist_free_all;
	typeof(curl_getdate) *getdate;
};

/* Filled in by the first curl_handle_take that succeeds. */
extern struct curl_api libcurl;

/* A handle with no options set, which may still hold connections from its last use. */
CURL *curl_handle_take(GError **error);
void curl_handle_return(CURL *handle);
