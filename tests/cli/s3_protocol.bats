#!/usr/bin/env bats
# What pkgtool asks of an S3 server: signatures, conditional writes and AWS's settings.

load ../support/common
load ../support/channel
load ../support/servers

setup_file() {
	isolate "$BATS_FILE_TMPDIR"
	command -v minio >/dev/null || return 0
	start_minio
}

setup() {
	isolate
	need minio
	start_relay "$MINIO_URL"
	export AWS_ENDPOINT_URL=$SERVER_URL
	CHANNEL=s3://chan/test$BATS_TEST_NUMBER
	night 1.0
}

teardown() { stop_servers; }
teardown_file() { stop_servers; }

probes() {
	requests 'map(select(.method == "PUT" and (.target | endswith("/pkgtool/probe"))).status) | join(" ")'
}

@test "a store that ignores a condition is refused before anything else is written" {
	for header in If-Match If-None-Match; do
		start_python careless_relay "$MINIO_URL/$header"
		for _ in new probed; do
			AWS_ENDPOINT_URL=$SERVER_URL run -1 pkgtool publish out-1.0 --to "$CHANNEL/$header"
			has "the server ignores $header on a write"
			has "use a store with conditional writes"
		done
		same "$(requests 'map(select(.method == "PUT").target) | unique | join(" ")')" \
			"/${CHANNEL#s3://}/$header/pkgtool/probe"
	done
}

@test "the probe takes three requests, then two, and outlasts lost requests and replies" {
	pkgtool publish out-1.0 --to "$CHANNEL"
	same "$(probes)" "200 412 412"
	pkgtool index "$CHANNEL"
	same "$(probes)" "200 412 412 412 412"
	pkgtool verify "$CHANNEL" --strict
	same "$(probes)" "200 412 412 412 412"

	fault '^PUT .*probe' forget
	fault '^PUT .*probe' drop '{"skip": 1}'
	pkgtool publish out-1.0 --to "$CHANNEL/other"
	same "$(probes)" "200 412 412 412 412 200 412 0 412"
}

@test "an old libcurl is never given the secret key, and signs nothing wrongly" {
	libraries=${PKGTOOL_TEST_LIBCURL:-${PKGTOOL_TEST_TOOLS-}/old-libcurl/lib}
	[[ -e $libraries/libcurl.so.4 ]] || skip "no old libcurl is installed"
	odd=$CHANNEL/a+b
	LD_LIBRARY_PATH=$libraries LD_DEBUG=libs LD_DEBUG_OUTPUT=loader \
		pkgtool publish out-1.0 --to "$odd"
	grep -q "calling init: $libraries/libcurl" loader.*
	# MinIO's token is a key in base64, in which one of any three ">" in a row becomes a "+".
	token=$(printf %s "${odd#s3://chan/}/>>>" | base64)
	fault list-type reply "$(jq -nc --arg token "$token" '{status: 200, body: "<ListBucketResult>
		<IsTruncated>true</IsTruncated><NextContinuationToken>\($token)</NextContinuationToken></ListBucketResult>"}')"
	LD_LIBRARY_PATH=$libraries pkgtool verify "$odd" --strict
	same "$(requests 'map(select(.target | test("token=[^&]*%2B.*prefix=.*a%2Bb")).status) | .[0]')" 200
	LD_LIBRARY_PATH=$libraries pkgtool withdraw 1.0 --in "$odd" --reason broken
	same "$(requests 'map(.headers.authorization // empty | split(" ")[0]) | unique | join(" ")')" AWS4-HMAC-SHA256
}

@test "each try and redirect is signed afresh, and another origin gets no signature" {
	pkgtool publish out-1.0 --to "$CHANNEL"
	ledger=/${CHANNEL#s3://}/pkgtool/ledger.json
	: >"$SERVER_DIR/requests.jsonl"
	fault '^GET .*moved/pkgtool/ledger' reply '{"status": 503, "headers": {"Retry-After": "1"}}'
	fault '^GET .*moved/pkgtool/ledger' reply "{\"status\": 307, \"headers\": {\"Location\": \"$ledger\"}}"
	run -0 pkgtool list s3://chan/moved
	has 1.0
	same "$(requests 'map(.status) | tojson')" "[503,307,200]"
	same "$(requests 'map(.headers.authorization) | unique | length')" 3

	first=$SERVER_DIR
	start_relay "$MINIO_URL"
	SERVER_DIR=$first fault ledger reply "{\"status\": 307, \"headers\": {\"Location\": \"$SERVER_URL$ledger\"}}"
	AWS_SESSION_TOKEN=temporary pkgtool list s3://chan/moved
	same "$(requests 'map(.headers | keys[] | select(test("auth|amz"))) | length')" 0
	same "$(requests length)" 1
}

@test "a bucket with Object Lock gets checksums, and a collision starts an upload in parts again" {
	s3 PUT locked -H 'x-amz-bucket-object-lock-enabled: true'
	s3 PUT 'locked?object-lock=' --data '<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled>
		<Rule><DefaultRetention><Mode>GOVERNANCE</Mode><Days>1</Days></DefaultRetention></Rule></ObjectLockConfiguration>'
	fake_build large demo=2.0,bytes=68000000
	fault '^POST .*uploadId' reply '{"status": 409, "body": "<Error><Code>ConditionalRequestConflict</Code></Error>"}'
	run -0 pkgtool publish large --to s3://locked
	has "HTTP 409: ConditionalRequestConflict; starting the upload again"
	same "$(requests 'map(select(.method != "PUT" and (.target | contains("?upload"))) | "\(.method) \(.status)") | join(", ")')" \
		"POST 200, POST 409, DELETE 204, POST 200, POST 200"
	same "$(requests 'map(select(.method == "PUT").headers | has("content-md5")) | unique | tojson')" "[true]"
	s3 GET locked/linux-64/demo-2.0-h0_0.conda -D headers | cmp - large/linux-64/demo-2.0-h0_0.conda
	grep -qi 'object-lock-mode: GOVERNANCE' headers
	pkgtool verify s3://locked --strict
}

@test "a refused upload is reported with its status and reason" {
	fault '^PUT .*/demo-1' reply '{"status": 403, "body": "<Error><Code>AccessDenied</Code><Message>no</Message></Error>"}'
	run -1 pkgtool publish out-1.0 --to "$CHANNEL"
	has "demo-1.0-h0_0.conda: HTTP 403: AccessDenied: no"
	has s3:AbortMultipartUpload

	fake_build large demo=2.0,bytes=8000000
	start_nginx . "location / { proxy_pass $MINIO_URL; proxy_set_header Host \$http_host; }"
	AWS_ENDPOINT_URL=$NGINX_URL run -1 pkgtool publish large --to "$CHANNEL"
	has "demo-2.0-h0_0.conda: HTTP 413: Request Entity Too Large"

	fault '^PUT' reply '{"status": 501}'
	run -1 pkgtool publish out-1.0 --to "$CHANNEL"
	has "HTTP 501: Not Implemented"
	has "conditional writes"
}

@test "a delete is signed in its query, which no message shows even if the server echoes it" {
	night 2.0 b
	pkgtool publish out-1.0 --to "$CHANNEL" --label nightly
	pkgtool publish out-2.0 --to "$CHANNEL" --label nightly
	start_nginx . "if (\$request_method = DELETE) { return 500 'cannot serve \$request_uri'; }
		location / { proxy_pass $MINIO_URL; proxy_set_header Host \$http_host; }"
	AWS_ENDPOINT_URL=$NGINX_URL PKGTOOL_HTTP_RETRIES=1 run -1 pkgtool prune "$CHANNEL" --keep 1
	has "?***; trying again"
	lacks X-Amz-

	pkgtool prune "$CHANNEL" --keep 1
	same "$(requests 'map(select(.target | test("/demo-1.*X-Amz-Signature=")) | "\(.method) \(.status)") | unique[]')" "DELETE 204"
}

# reaches URL: that is where pkgtool would turn first, were it not offline.
reaches() {
	run -4 pkgtool list s3://chan --offline
	has "forbids reaching $1"
}

@test "an endpoint comes from a variable, the services section or the profile" {
	put ~/.aws/config <<-END
		[services stray]
		endpoint_url = $SERVER_URL/stray
		[profile stray]
		services = stray
		endpoint_url = $SERVER_URL/profile
		[services other]
		s3 =
		  endpoint_url = $SERVER_URL/other
		[default]
		  services = ours
		  endpoint_url = $SERVER_URL/profile
		  dynamodb =
		    endpoint_url = $SERVER_URL/nested
		[services ours]
		s3 =
		  endpoint_url = $SERVER_URL/s3
		sts =
		  endpoint_url = $SERVER_URL/sts
		[profile plain]
		endpoint_url = $SERVER_URL/profile
		dynamodb =
		  endpoint_url = $SERVER_URL/nested
		[profile 'two words']
		endpoint_url: $SERVER_URL/colon
		[profile broken]
		services = absent
	END
	reaches "$SERVER_URL/chan/"
	unset AWS_ENDPOINT_URL AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
	reaches "$SERVER_URL/s3/chan/"
	AWS_PROFILE=stray reaches "$SERVER_URL/profile/chan/"
	AWS_PROFILE=plain reaches "$SERVER_URL/profile/chan/"
	AWS_CONFIG_FILE=\~/.aws/config reaches "$SERVER_URL/s3/chan/"
	AWS_PROFILE='two words' reaches "$SERVER_URL/colon/chan/"
	AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true AWS_ENDPOINT_URL=$SERVER_URL/aws \
		S3_ENDPOINT_URL=$SERVER_URL/rattler reaches "$SERVER_URL/rattler/chan/"
	AWS_PROFILE=broken run -2 pkgtool list s3://chan --offline
	has "[services absent], which is not in"

	echo identity >token
	export AWS_ROLE_ARN=arn:role AWS_WEB_IDENTITY_TOKEN_FILE=token
	reaches "$SERVER_URL/sts"
}

@test "AWS's own setting names the authorities to trust, for S3 and for its token service" {
	for name in ours other; do
		openssl req -x509 -newkey ed25519 -nodes -keyout $name.key -out $name.pem -subj /CN=$name \
			-addext subjectAltName=IP:127.0.0.1 2>/dev/null
	done
	secure=127.0.0.1:$(free_port)
	start_nginx . "listen $secure ssl; ssl_certificate '$PWD/ours.pem'; ssl_certificate_key '$PWD/ours.key';
		location / { proxy_pass $SERVER_URL; proxy_set_header Host \$http_host; }"
	export AWS_ENDPOINT_URL=https://$secure CURL_CA_BUNDLE=$PWD/other.pem
	AWS_CA_BUNDLE=ours.pem pkgtool publish out-1.0 --to "$CHANNEL"
	printf '[default]\nca_bundle = ours.pem\n' | put ~/.aws/config
	pkgtool which-commit demo=1.0 -c "$CHANNEL"
	AWS_CA_BUNDLE=absent.pem run -4 pkgtool list "$CHANNEL"
	has absent.pem
	AWS_CA_BUNDLE=other.pem run -4 pkgtool list "$CHANNEL"
	has "checked against other.pem"

	unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
	fault '^POST /$' reply '{"status": 400, "body": "heard"}'
	AWS_ROLE_ARN=arn:role AWS_WEB_IDENTITY_TOKEN_FILE=ours.pem run -1 pkgtool list "$CHANNEL"
	has "HTTP 400: heard"
}
