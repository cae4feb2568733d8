#!/usr/bin/env bats
# The hosted back ends against their stand-in.

load ../support/common
load ../support/channel
load ../support/servers

setup() { isolate; }
teardown() { stop_servers; }

KINDS=(anaconda prefix quetz artifactory)
PAIR="demo-1.0-h0_0.conda demo-profiler-1.0-h0_0.conda"
UPLOAD='^(POST /storage|POST .*/upload/|PUT )'

# serve_kind KIND: a fresh service, and a fresh ledger for it.
serve_kind() {
	echo "# $1"
	start_hosted "$1"
	LEDGER=$PWD/ledger-$1
}

publish() {
	pkgtool publish "$@" --to "$HOSTED_CHANNEL" --ledger "$LEDGER" --index-timeout 30s
}

@test "each service takes a set once, refuses other bytes, and serves micromamba" {
	need micromamba
	night 1.0
	fake_build other demo=1.0 demo-profiler=1.0 --salt other
	for kind in "${KINDS[@]}"; do
		serve_kind "$kind"
		run -0 pkgtool publish out-1.0 --to "$HOSTED_CHANNEL"
		has "has no ledger"
		CONDA_PKGS_DIRS=$PWD/pkgs-$kind micromamba create -qy -p "./env-$kind" \
			--override-channels -c "$HOSTED_CLIENT_URL" demo-profiler
		same "$(cat "env-$kind/share/demo.txt")" "demo 1.0"

		: >"$SERVER_DIR/requests.jsonl"
		publish out-1.0
		run -1 pkgtool publish other --to "$HOSTED_CHANNEL"
		has "--build-num"
		same "$(requests 'map(.method) - ["GET", "HEAD"] | length')" 0
		mkdir -p "$PKGTOOL_CACHE"
		run -1 grep -r "$HOSTED_TOKEN" "$LEDGER" "$PKGTOOL_CACHE"
	done
}

@test "anaconda.org: a set gets its label in one request, and is promoted, withdrawn and pruned" {
	serve_kind anaconda
	nightly=$HOSTED_CLIENT_URL/label/nightly
	night 1.0 a && night 2.0 b
	fault /copy/ reply '{"status": 400}'
	run -1 publish out-1.0 --label nightly
	silent served "$nightly/linux-64"
	silent served "$nightly/noarch"
	publish out-1.0 --label nightly
	same "$(served "$nightly/linux-64")" "$PAIR"

	publish out-2.0 --label nightly
	in=(--in "$HOSTED_CHANNEL" --ledger "$LEDGER")
	pkgtool promote 2.0 "${in[@]}" --from nightly --to main
	pkgtool withdraw 2.0 "${in[@]}" --label main --reason broken
	silent served "$HOSTED_CLIENT_URL/linux-64"
	pkgtool withdraw 2.0 "${in[@]}" --label main --undo
	pkgtool prune "$HOSTED_CHANNEL" --ledger "$LEDGER" --keep 1
	same "$(served "$nightly/linux-64")" "${PAIR//1.0/2.0}"
	same "$(served "$HOSTED_CLIENT_URL/linux-64")" "${PAIR//1.0/2.0}"
	same "$(requests 'map(select(.method == "DELETE" and (.target | startswith("/dist")))) | length')" 3
	same "$(curl -fsS -H "Authorization: token $HOSTED_TOKEN" "$SERVER_URL/channels/team" | jq -c keys)" \
		'["main","nightly"]'
	printf '[nightly]\nchannel = %s\nledger = %s\n' "$HOSTED_CHANNEL" "$LEDGER" >VERSIONS
	run -0 pkgtool which-commit demo=1.0 -c "$HOSTED_CHANNEL"
	has aaaaaaaa
	pkgtool verify "$HOSTED_CHANNEL" --ledger "$LEDGER" --strict
}

@test "without labels: dependencies go first, withdraw is refused, and prune deletes" {
	night 1.0 a && night 2.0 b
	for kind in prefix quetz artifactory; do
		serve_kind $kind
		fault "$UPLOAD" reply '{"status": 413, "skip": 2}'
		run -1 publish out-1.0 --label nightly
		same "$(served "$HOSTED_CLIENT_URL/linux-64")" demo-1.0-h0_0.conda
		publish out-1.0 --label nightly
		publish out-2.0 --label nightly
		run -2 pkgtool withdraw 2.0 --in "$HOSTED_CHANNEL" --ledger "$LEDGER"
		has "can only delete"
		pkgtool prune "$HOSTED_CHANNEL" --ledger "$LEDGER" --keep 1
		same "$(served "$HOSTED_CLIENT_URL/linux-64")" "${PAIR//1.0/2.0}"
		pkgtool verify "$HOSTED_CHANNEL" --ledger "$LEDGER" --strict
	done
}

@test "without labels, promote copies a set to another channel" {
	start_hosted prefix
	target=("$HOSTED_CHANNEL" "$HOSTED_CLIENT_URL" "$SERVER_URL")
	serve_kind quetz
	night 1.0
	publish out-1.0
	PREFIX_SERVER_URL=${target[2]} PREFIX_API_KEY=$HOSTED_TOKEN \
		pkgtool promote 1.0 --in "$HOSTED_CHANNEL" --ledger "$LEDGER" --to "${target[0]}"
	curl -fsS "${target[1]}/linux-64/demo-1.0-h0_0.conda" | cmp - out-1.0/linux-64/demo-1.0-h0_0.conda
}

@test "lost requests and replies, 429, 5xx and a late index are waited out" {
	night 1.0
	for kind in "${KINDS[@]}"; do
		serve_kind "$kind"
		fault "$UPLOAD" forget
		fault "$UPLOAD" drop
		fault "$UPLOAD" reply '{"status": 429}'
		fault '^POST /commit' forget
		fault '^POST /stage' reply '{"status": 404}'
		fault '^(GET|HEAD) .*demo-1' reply '{"status": 502}'
		fault 'linux-64/repodata.json$' reply '{"status": 200, "body": "{}", "times": 2}'
		publish out-1.0
		no_faults
		same "$(served "$HOSTED_CLIENT_URL/linux-64")" "$PAIR"
	done
}

@test "a web page, a false success or an expired token is an error, and a rerun finishes" {
	night 1.0
	for kind in "${KINDS[@]}"; do
		serve_kind "$kind"
		fault "$UPLOAD" page '{"skip": 1}'
		run -1 publish out-1.0
		has "web page"
		fault "$UPLOAD" reply '{"status": 201, "times": 9}'
		run -1 pkgtool publish out-1.0 --to "$HOSTED_CHANNEL" --index-timeout 0s
		no_faults
		fault '^(POST|PUT)' reply "{\"status\": 401, \"times\": 9, \"body\": \"$HOSTED_TOKEN has expired\"}"
		run -1 publish out-1.0
		has "HTTP 401: *** has expired"
		has "put a new token in \$"
		no_faults
		publish out-1.0
		same "$(served "$HOSTED_CLIENT_URL/linux-64")" "$PAIR"
	done
}

@test "a service that answers only the calls of its upload protocol is enough" {
	fake_build out demo=1.0
	fake_build other demo=1.0 --salt other
	serve_kind artifactory
	fault '^HEAD' reply '{"status": 501, "times": 99}'
	pkgtool publish out --to "$HOSTED_CHANNEL"
	fault '^(HEAD|GET) .*conda$' reply '{"status": 404, "times": 99}'
	run -1 pkgtool publish other --to "$HOSTED_CHANNEL"
	same "$(requests 'map(select(.method == "PUT") | .headers.expect) | tojson')" "[null]"

	serve_kind anaconda
	fault '^GET /$' page '{"times": 9}'
	CONDA_CHANNEL_ALIAS=${HOSTED_CLIENT_URL%/team} publish out
	no_faults
	file=$(curl -fsS -H "Authorization: token $HOSTED_TOKEN" \
		"$SERVER_URL/dist/team/demo/1.0/linux-64/demo-1.0-h0_0.conda")
	fault '^GET /dist' reply "$(jq '{status: 200, times: 9, body: (.sha256 = "None" | tojson)}' <<<"$file")"
	fault '^GET /t/.*conda$' reply '{"status": 404, "times": 9}'
	publish out
}

@test "a token does not follow a redirect to another origin" {
	night 1.0
	for kind in prefix quetz artifactory; do
		serve_kind $kind
		service=("$SERVER_URL" "$SERVER_DIR")
		start_relay "$SERVER_URL"
		SERVER_DIR=${service[1]} fault "$UPLOAD" reply \
			"{\"status\": 307, \"headers\": {\"Location\": \"$SERVER_URL/elsewhere\"}}"
		run -1 publish out-1.0
		same "$(requests 'map(.headers | .authorization, ."x-api-key") | tojson')" "[null,null]"
	done
}

@test "logins are taken from the files of anaconda and rattler, and from a user and password" {
	fake_build out demo=1.0
	serve_kind anaconda
	unset ANACONDA_API_TOKEN
	run -1 publish out
	has "no credentials were found"
	export BINSTAR_CONFIG_DIR=$PWD/binstar
	echo "url: $SERVER_URL" | put binstar/data/config.yaml
	echo "$HOSTED_TOKEN" >"binstar/data/$(jq -nr 'env.SERVER_URL | @uri').token"
	# Offline first, to see where the request would go.
	ANACONDA_SERVER_URL='' run -4 publish out --offline
	has "$SERVER_URL"
	ANACONDA_SERVER_URL='' publish out

	serve_kind prefix
	echo "{\"127.0.0.1\": {\"BearerToken\": \"$HOSTED_TOKEN\"}}" >rattler.json
	PREFIX_API_KEY='' RATTLER_AUTH_FILE=rattler.json publish out

	serve_kind artifactory
	ARTIFACTORY_TOKEN='' ARTIFACTORY_USERNAME=user ARTIFACTORY_PASSWORD=$HOSTED_TOKEN publish out
}

@test "which-commit reads a service's index and packages with its login" {
	fake_build out demo=1.0
	for kind in "${KINDS[@]}"; do
		serve_kind "$kind"
		pkgtool publish out --to "$HOSTED_CHANNEL"
		: >"$SERVER_DIR/requests.jsonl"
		run -0 pkgtool which-commit demo=1.0 -c "$HOSTED_CHANNEL"
		has aaaaaaaa
		lacks "$HOSTED_TOKEN"
		same "$(requests 'all(tojson | contains(env.HOSTED_TOKEN))')" true
	done
}
