/* AWS Signature Version 4, as S3 takes it. Private to base/http/http.c, which signs each try. */
#pragma once

#include "base/http/http.h"

typedef struct signed_request {
	char *url;
	GPtrArray *headers; /* the request's own, and those that signing adds */
	char *signature;
} SignedRequest;

/* Fills `result`, which is empty, with `request` as it goes to `url` at the Unix time `now`. */
void sigv4_sign(const struct http_request *request, GUri *url, const struct aws_signer *signer,
		int64_t now, struct signed_request *result);

void signed_request_clear(struct signed_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SignedRequest, signed_request_clear)

/* Replaces each signed query in the text with ***. Whoever has one can repeat its request. */
void sigv4_strike_queries(GString *text);
