#!/usr/bin/env bats
# Reading over HTTP from nginx: faults, redirects, logins, TLS, range reads and cached indexes.

load ../support/common
load ../support/channel
load ../support/servers

COMMIT=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
FILE=linux-64/demo-1.0-h0_0.conda

setup() {
	isolate
	forget_real_services
	fake_build site demo=1.0 --loose
	start_nginx site
	start_relay "$NGINX_URL"
}

teardown() { stop_servers; }

# answers WHAT [OPTION...]
answers() {
	same "$(pkgtool which-commit --short "$@")" $COMMIT
}

redirect() {
	fault "$1" reply "{\"status\": 302, \"times\": 99, \"headers\": {\"Location\": \"$2\"}}"
}

@test "a 100 MB package is read by moving under 256 KiB, and a .tar.bz2 is read too" {
	fake_build site demo=1.0,bytes=100000000 old=1.0,bz2,bytes=300000 --loose
	answers "$SERVER_URL/$FILE"
	(($(requests 'map(.sent) | add') < 256 * 1024))
	answers "$SERVER_URL/linux-64/old-1.0-h0_0.tar.bz2"
}

@test "a server that ignores or refuses ranges still answers, and a false range does not" {
	start_nginx site 'max_ranges 0;'
	answers "$NGINX_URL/$FILE"
	fault . reply '{"status": 416}'
	answers "$SERVER_URL/$FILE"
	fault . reply '{"status": 206, "body": "PK", "headers": {"Content-Range": "bytes 0-9/10"}}'
	run -4 pkgtool which-commit "$SERVER_URL/$FILE"
	has "malformed range"
}

@test "a file that is replaced between two ranges is not read as one" {
	fake_build site old=1.0,bz2,bytes=300000 --loose
	fault . reply '{"skip": 1, "status": 200, "body": "new", "headers": {"ETag": "\"new\""}}'
	run -4 pkgtool which-commit "$SERVER_URL/linux-64/old-1.0-h0_0.tar.bz2"
	has "changed while it was being read"
	same "$(requests '.[1].headers | has("if-range")')" true
}

@test "a cut reply and a stall are tried again, and Retry-After is obeyed" {
	fault . cut
	fault . stall
	fault . reply '{"status": 429, "headers": {"Retry-After": "2"}}'
	PKGTOOL_HTTP_STALL=3s run -0 pkgtool which-commit "$SERVER_URL/$FILE"
	has "stalled"
	has "HTTP 429: Too Many Requests; trying again in 2.0 s"
	has $COMMIT
}

@test "retries end, and what cannot pass is not retried" {
	fault . reply '{"status": 503, "times": 2, "body": "{\"error\": \"down \\u001b[2J\"}"}'
	PKGTOOL_HTTP_RETRIES=1 run -4 pkgtool which-commit "$SERVER_URL/$FILE"
	has 'HTTP 503: down \x1b'
	fault . reply '{"status": 429, "headers": {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}}'
	run -4 pkgtool which-commit "$SERVER_URL/$FILE"
	run -4 pkgtool which-commit "$SERVER_URL/linux-64/absent-1-0.conda"
	run -4 pkgtool which-commit --offline "$SERVER_URL/$FILE"
	same "$(requests 'map(.status) | tojson')" "[503,503,429,404]"
}

@test "TERM ends a stalled request" {
	fault . stall
	pkgtool which-commit "$SERVER_URL/$FILE" 3>&- &
	pid=$! code=0
	eventually test -s "$SERVER_DIR/requests.jsonl"
	kill -TERM $pid
	wait $pid || code=$?
	same $code 143
}

@test "a login follows a redirect within its origin only" {
	first=$SERVER_URL first_dir=$SERVER_DIR
	redirect '^GET /start' /next/demo-1.0-h0_0.conda
	start_relay "$NGINX_URL"
	SERVER_DIR=$first_dir redirect '^GET /next' "$SERVER_URL/$FILE"
	answers "${first/:\/\//://me:secret@}/start/demo-1.0-h0_0.conda"
	echo "machine 127.0.0.1 login me password secret" >~/.netrc
	answers "$first/start/demo-1.0-h0_0.conda"
	same "$(SERVER_DIR=$first_dir requests 'map(.headers.authorization) | unique | join(",")')" \
		"Basic bWU6c2VjcmV0"
	same "$(requests 'map(.headers.authorization) | tojson')" "[null,null]"
}

@test "a conda token goes in the path, and no secret in an error" {
	echo '{"127.0.0.1": {"CondaToken": "hunter2"}}' | put ~/.rattler/credentials.json
	fault . reply '{"status": 403, "times": 9, "body": "hunter2 is not allowed"}'
	for url in "$SERVER_URL" "$SERVER_URL/t/hunter2" "${SERVER_URL/:\/\//://me:hunter2@}"; do
		run -4 pkgtool which-commit "$url/$FILE"
		has "HTTP 403: *** is not allowed"
		lacks hunter2
	done
	same "$(requests '.[:2] | map(.target) | unique[]')" "/t/hunter2/$FILE"
}

@test "a redirect in a loop, or away from HTTP, is refused" {
	redirect '^GET /loop' /loop
	run -4 pkgtool which-commit "$SERVER_URL/loop/$FILE"
	has "more than 10 redirects"
	redirect '^GET /local' "file://$PWD/site/$FILE"
	run -4 pkgtool which-commit "$SERVER_URL/local/$FILE"
	has "cannot follow the redirect"
}

@test "a certificate must be trusted, and https is not given up" {
	openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 2>/dev/null
	secure=127.0.0.1:$(free_port)
	start_nginx site "listen $secure ssl; ssl_certificate '$PWD/cert.pem';
		ssl_certificate_key '$PWD/key.pem'; location /plain { return 302 $SERVER_URL/$FILE; }"
	run -4 pkgtool which-commit "https://$secure/$FILE"
	has CURL_CA_BUNDLE
	export CURL_CA_BUNDLE=$PWD/cert.pem
	answers "https://$secure/$FILE"
	run -4 pkgtool which-commit "https://$secure/plain/$FILE"
	has "from https to http"
}

index_statuses() {
	requests 'map(select(.target | test("^/linux-64/repodata")).status) | tojson'
	: >"$SERVER_DIR/requests.jsonl"
}

@test "an index is cached, revalidated, and fetched again if it changed or is damaged" {
	pkgtool index site
	answers demo=1.0 -c "$SERVER_URL"
	same "$(index_statuses)" "[404,200]"
	answers demo=1.0 -c "$SERVER_URL"
	same "$(index_statuses)" "[404,304]"
	find "$PKGTOOL_CACHE/indexes" -name index -exec truncate -s 20 {} +
	answers demo=1.0 -c "$SERVER_URL"
	same "$(index_statuses)" "[404,304,200]"

	fake_build site demo=2.0 --loose
	pkgtool index site
	zstd -q site/linux-64/repodata.json
	answers demo=2.0 -c "$SERVER_URL"
	same "$(index_statuses)" "[200]"
}

@test "a channel's password opens its index and packages, and is not shown or kept" {
	pkgtool index site
	run -0 pkgtool which-commit demo=1.0 -c "${SERVER_URL/:\/\//://me:hunter2@}" --json
	has $COMMIT
	lacks hunter2
	same "$(requests 'all(.headers.authorization)')" true
	run -1 grep -r hunter2 "$PKGTOOL_CACHE"
}
