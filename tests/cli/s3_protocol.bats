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
