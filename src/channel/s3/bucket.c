#include "channel/s3/bucket.h"

#include "base/cancel.h"
#include "base/http/remote_file.h"
#include "base/http/url.h"
#include "base/http/xml.h"
#include "base/redact.h"
#include "base/str.h"
#include "channel/s3/aws_login.h"

#define RENEW_BEFORE_EXPIRY_S 120
#define MAX_TRIES 4
/* How long a reply's date serves, and the least that the server's clock gains in a local second. */
#define DATE_SERVES_S 30
#define SLOWEST_CLOCK_RATE 0.99

/* Keys in the form that a request takes. It never changes, so threads share it. */
struct login {
	struct aws_keys keys;
	struct aws_signer signer;
	struct http_auth auth;
};

struct bucket {
	char *name, *prefix, *location;
	char *base; /* the bucket's own URL */
	char *region, *ca_bundle;
	struct text_map *profile;
	GMutex mutex;
	GSList *logins;       /* newest first; older ones stay for the requests that use them */
	int64_t date;         /* of a reply, or 0 */
	gint64 date_received; /* on the monotonic clock */
};

static void login_free(void *data)
{
	struct login *login = data;

	aws_keys_clear(&login->keys);
	g_free(login);
}

static struct login *log_in(const struct bucket *bucket, GError **error)
{
	struct aws_context context = { bucket->profile, bucket->region, bucket->location };
	struct aws_keys keys = { 0 };

	if (!aws_keys_find(&context, &keys, error))
		return NULL;
	struct login *login = g_new0(struct login, 1);

	login->keys = keys;
	login->signer =
		(struct aws_signer){ keys.id, keys.secret, keys.session_token, bucket->region };
	login->auth = (struct http_auth){ .aws = keys.id ? &login->signer : NULL,
					  .secret = keys.session_token,
					  .ca_bundle = bucket->ca_bundle };
	return login;
}

static bool expires_soon(const struct login *login)
{
	return login->keys.expires && login->keys.expires - time(NULL) < RENEW_BEFORE_EXPIRY_S;
}

/* `refused` may be NULL, or is a login that the server has called expired. */
static const struct login *current_login(struct bucket *bucket, const struct login *refused,
					 GError **error)
{
	g_mutex_lock(&bucket->mutex);
	struct login *login = g_slist_nth_data(bucket->logins, 0);

	if (!login || login == refused || expires_soon(login)) {
		login = log_in(bucket, error);
		if (login)
			bucket->logins = g_slist_prepend(bucket->logins, login);
	}
	g_mutex_unlock(&bucket->mutex);
	return login;
}

static bool is_plain_name(const char *name)
{
	return *name && !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")] &&
	       g_ascii_isalnum(*name);
}

static bool read_location(struct bucket *bucket, const char *url, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(strstr(url, "://") + 3, "/", -1);
	g_autoptr(GString) prefix = g_string_new(NULL);

	/* The URL is not quoted: what stands in a bucket name's place is often a pair of keys. */
	if (!parts[0] || !is_plain_name(parts[0]))
		return fail(
			error, ERR_INVALID,
			"an S3 channel is s3://BUCKET/PREFIX, with no keys, host or port in it");
	for (char **part = parts + 1; *part; part++) {
		if (g_strv_contains(STRV(".", ".."), *part))
			return fail(error, ERR_INVALID, "%s: a prefix cannot hold '%s'", url,
				    *part);
		if (**part)
			g_string_append_printf(prefix, "%s/", *part);
	}
	bucket->name = g_strdup(parts[0]);
	bucket->prefix = g_strdup(prefix->str);
	bucket->location = g_strdup_printf("s3://%s/%s", bucket->name, bucket->prefix);
	*strrchr(bucket->location, '/') = '\0';
	return true;
}

static char *amazon_url(const char *name, const char *region)
{
	g_autofree char *host = aws_host(AWS_S3, region);

	/* Amazon's certificate does not cover a bucket name with dots. */
	if (strchr(name, '.'))
		return g_strdup_printf("https://%s/%s", host, name);
	return g_strdup_printf("https://%s.%s", name, host);
}

static bool find_endpoint(struct bucket *bucket, GError **error)
{
	g_autofree char *endpoint = aws_endpoint(bucket->profile, AWS_S3);
	g_autoptr(GUri) parsed = endpoint ? url_parse(NULL, endpoint, error) : NULL;
	g_autofree char *redacted = redact_url(endpoint);

	if (endpoint && !parsed)
		return fail_context(error, "the S3 endpoint");
	bucket->ca_bundle = aws_ca_bundle(bucket->profile);
	bucket->region = aws_setting(
		bucket->profile, STRV("AWS_REGION", "AWS_DEFAULT_REGION", "S3_REGION"), "region");
	if (!bucket->region)
		bucket->region = g_strdup("us-east-1");
	if (!is_plain_name(bucket->region))
		return fail(error, ERR_INVALID, "'%s' is not an AWS region", bucket->region);
	bucket->base = endpoint ? url_join(redacted, bucket->name)
				: amazon_url(bucket->name, bucket->region);
	return true;
}

struct bucket *bucket_open(const char *url, GError **error)
{
	struct bucket *bucket = g_new0(struct bucket, 1);

	g_mutex_init(&bucket->mutex);
	bucket->profile = aws_profile_read(error);
	if (bucket->profile && read_location(bucket, url, error) && find_endpoint(bucket, error))
		return bucket;
	bucket_close(bucket);
	return NULL;
}

void bucket_close(struct bucket *bucket)
{
	g_slist_free_full(bucket->logins, login_free);
	g_mutex_clear(&bucket->mutex);
	text_map_free(bucket->profile);
	g_free(bucket->name);
	g_free(bucket->prefix);
	g_free(bucket->location);
	g_free(bucket->base);
	g_free(bucket->region);
	g_free(bucket->ca_bundle);
	g_free(bucket);
}

const char *bucket_prefix(const struct bucket *bucket)
{
	return bucket->prefix;
}

char *bucket_url(const struct bucket *bucket, const char *key)
{
	char *url = url_join(bucket->base, bucket->prefix, key);

	if (!*key && *bucket->prefix)
		*strrchr(url, '/') = '\0';
	return url;
}

static struct http_reply *send_signed(const struct bucket *bucket, const struct login *login,
				      const struct bucket_request *request, GError **error)
{
	g_autofree char *path =
		request->key ? bucket_url(bucket, request->key) : g_strdup(bucket->base);
	g_autofree char *url = g_strjoin("?", path, request->query, NULL);
	struct http_request http = request->http;

	http.url = url;
	http.auth = &login->auth;
	return http_send(&http, error);
}

/* 0 without a recent reply. The caller holds the mutex. */
static double estimate_time(const struct bucket *bucket)
{
	double age = seconds_since(bucket->date_received);

	return bucket->date && age < DATE_SERVES_S ? (double)bucket->date + age * SLOWEST_CLOCK_RATE
						   : 0;
}

/* A reply was dated before it arrived, so of two estimates the later is the better. */
static void note_date(struct bucket *bucket, const struct http_reply *reply)
{
	int64_t date = http_reply_time(reply, "date");

	g_mutex_lock(&bucket->mutex);
	if ((double)date > estimate_time(bucket)) {
		bucket->date = date;
		bucket->date_received = g_get_monotonic_time();
	}
	g_mutex_unlock(&bucket->mutex);
}

bool bucket_time(struct bucket *bucket, int64_t *now)
{
	g_mutex_lock(&bucket->mutex);
	*now = (int64_t)estimate_time(bucket);
	g_mutex_unlock(&bucket->mutex);
	return *now != 0;
}

/* S3's name for what went wrong, or "". A POST can report a failure under status 200. */
static char *fault_code(const struct http_reply *reply)
{
	bool may_be_fault = reply->status / 100 != 2 || g_str_has_prefix(reply->request, "POST ");
	g_autoptr(XmlElement) fault = may_be_fault ? xml_parse(reply->body, "Error") : NULL;
	const char *code = xml_text(fault, "Code");

	return g_strdup(code ? code : "");
}

static bool explain_refusal(const struct bucket *bucket, const struct login *login,
			    const struct http_reply *reply, const char *code, GError **error)
{
	const char *region = http_reply_header(reply, "x-amz-bucket-region");

	if (str_equal(code, "NoSuchBucket")) {
		fail_as(error, ERR_NO_ANSWER);
		return fail_hint(error, "create the bucket '%s' first", bucket->name);
	}
	if (region && !str_equal(region, bucket->region) && reply->status <= 400)
		return fail_hint(error, "set AWS_REGION=%s", region);
	if (str_equal(code, "ExpiredToken"))
		return fail_hint(error, "renew the credentials and run the same command again");
	if (reply->status == 501 && g_str_has_prefix(reply->request, "PUT "))
		return fail_hint(error,
				 "use a store with conditional writes, such as AWS S3 or MinIO");
	if (str_equal(code, "RequestTimeTooSkewed"))
		return fail_hint(error, "set this machine's clock right");
	if (reply->status == 403 && !login->keys.id)
		return fail_hint(error, "no AWS credentials were found; set $AWS_ACCESS_KEY_ID and "
					"$AWS_SECRET_ACCESS_KEY, or $AWS_PROFILE");
	if (reply->status == 403)
		return fail_hint(error,
				 "check the keys; they need s3:GetObject, s3:PutObject, "
				 "s3:DeleteObject, s3:AbortMultipartUpload and s3:ListBucket");
	return false;
}

static bool check_reply(const struct bucket *bucket, const struct login *login,
			const struct http_reply *reply, const char *code, GError **error)
{
	if (!http_reply_check(reply, error))
		return explain_refusal(bucket, login, reply, code, error);
	if (*code) {
		g_autofree char *reason = http_reply_reason(reply);

		return fail(error, ERR_FAILED, "%s: HTTP %ld: %s", reply->request, reply->status,
			    reason);
	}
	bool is_page =
		g_str_has_suffix(reply->request, ".html") || g_str_has_suffix(reply->request, "/");

	/* A stored page is told from a proxy's by its ETag. */
	return (is_page && http_reply_header(reply, "etag")) || http_reply_check_data(reply, error);
}

/* Faults that pass, under statuses that base/http/http.h takes as final. */
static bool is_passing(const struct http_reply *reply, const char *code)
{
	return g_strv_contains(STRV("RequestTimeout", "ConditionalRequestConflict", "ExpiredToken"),
			       code) ||
	       (reply->status == 200 && g_strv_contains(STRV("InternalError", "SlowDown"), code));
}

static bool ends_in_collision(const struct bucket_request *request, const struct http_reply *reply,
			      const char *code)
{
	if (!request->collided)
		return false;
	*request->collided = reply->status == 409 || str_equal(code, "ConditionalRequestConflict");
	return *request->collided;
}

/* AWS and MinIO say so in these words. For other servers, the reply's date tells. */
static bool came_late(const struct http_reply *reply, int64_t deadline)
{
	return deadline && reply->status == 403 &&
	       (strstr(reply->body->str, "Request has expired") ||
		http_reply_time(reply, "date") > deadline);
}

struct http_reply *bucket_send(struct bucket *bucket, const struct bucket_request *request,
			       GError **error)
{
	const struct login *refused = NULL;

	for (int tries = 1;; tries++) {
		const struct login *login = current_login(bucket, refused, error);
		g_autoptr(HttpReply) reply =
			login ? send_signed(bucket, login, request, error) : NULL;

		if (!reply)
			return NULL;
		g_autofree char *code = fault_code(reply);

		/* Any other reply may be a proxy's, with another clock. */
		if (*code || reply->status == 404 || http_reply_header(reply, "etag"))
			note_date(bucket, reply);
		if (came_late(reply, request->http.deadline))
			return or_null(fail(error, ERR_BUSY,
					    "%s: the request arrived after its deadline",
					    reply->request));
		if (tries == MAX_TRIES || ends_in_collision(request, reply, code) ||
		    !is_passing(reply, code))
			return check_reply(bucket, login, reply, code, error)
				       ? g_steal_pointer(&reply)
				       : NULL;
		refused = str_equal(code, "ExpiredToken") ? login : NULL;
		if (!cancel_sleep(g_random_double_range(0.05, 0.2) * tries, error))
			return NULL;
	}
}

struct byte_source *bucket_open_file(struct bucket *bucket, const char *key, GError **error)
{
	const struct login *login = current_login(bucket, NULL, error);
	g_autofree char *url = bucket_url(bucket, key);

	return login ? remote_file_open_as(url, &login->auth, error) : NULL;
}

GPtrArray *bucket_search_index(struct bucket *bucket, const char *folder, struct index_query query,
			       GError **error)
{
	const struct login *login = current_login(bucket, NULL, error);
	g_autofree char *url = bucket_url(bucket, folder);

	if (!login)
		return NULL;
	query.channel = url;
	query.auth = &login->auth;
	return remote_index_find(&query, error);
}
