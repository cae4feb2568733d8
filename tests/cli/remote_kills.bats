#!/usr/bin/env bats
# slow
# Publish, promote and prune are killed after each request that writes, while a reader polls.

load ../support/common
load ../support/channel
load ../support/servers

setup() { isolate; }
teardown() { stop_servers; }

held_or_ended() {
	[[ -e $SERVER_DIR/held ]] || ! kill -0 "$1" 2>/dev/null
}

# survive N COMMAND...: kill pkgtool after its Nth write, read the channel, and run it again.
# KILLS counts the times that it got that far.
survive() {
	local pid
	fault '^(PUT|POST|DELETE)' hold "{\"skip\": $(($1 - 1))}"
	shift
	pkgtool "$@" --quiet 3>&- >/dev/null &
	pid=$!
	eventually held_or_ended $pid
	if [[ ! -e $SERVER_DIR/held ]]; then
		no_faults
		wait $pid
		return
	fi
	{ kill -9 $pid && wait $pid; } 2>/dev/null || true
	KILLS=$((KILLS + 1))
	no_faults
	"${READER[@]}"
	pkgtool "$@" --quiet >/dev/null
}

# each_write ROUND: call ROUND with 1, 2, ... until it kills nothing.
each_write() {
	for ((WRITE = 1, KILLS = 1; KILLS; WRITE++)); do
		KILLS=0
		"$1" $WRITE
	done
	((WRITE > 3))
}

publish_and_prune() {
	night "$1" $(($1 % 10))
	survive "$1" publish "out-$1" --to "$CHANNEL" --label nightly "${LEDGER[@]}"
	survive "$1" prune "$CHANNEL" --keep 1 "${LEDGER[@]}"
	same "$(served "$NIGHTLY/linux-64")" "demo-$1-h0_0.conda demo-profiler-$1-h0_0.conda"
}

promote() {
	night "99.$1" $(($1 % 10))
	pkgtool publish "out-99.$1" --to "$CHANNEL" --label nightly --quiet "${LEDGER[@]}" >/dev/null
	survive "$1" promote "99.$1" --in "$CHANNEL" --to main "${LEDGER[@]}"
	same "$(served "$ROOT/linux-64" | wc -w)" $((2 * $1))
}

# watch ARGUMENT...: start the reader, with a first night for it to see.
watch() {
	READER=(python3 -BS "$SERVERS/reader.py" "$@")
	POLLER=$(new_server_dir reader)
	night 0 0
	pkgtool publish out-0 --to "$CHANNEL" --label nightly "${LEDGER[@]}"
	serve "$POLLER" "${READER[@]}" --poll
}

nothing_was_amiss() {
	silent cat "$POLLER/stderr"
	pkgtool verify "$CHANNEL" --strict "${LEDGER[@]}"
}

@test "S3 shows whole sets throughout" {
	need minio
	start_minio
	start_relay "$MINIO_URL"
	export AWS_ENDPOINT_URL=$SERVER_URL
	CHANNEL=s3://chan ROOT=$MINIO_URL/chan NIGHTLY=$MINIO_URL/chan/label/nightly LEDGER=()
	watch --whole "$ROOT" "$NIGHTLY"
	each_write publish_and_prune
	each_write promote
	nothing_was_amiss
}

@test "anaconda.org never shows a package without what it needs" {
	start_hosted anaconda
	CHANNEL=$HOSTED_CHANNEL ROOT=$HOSTED_CLIENT_URL NIGHTLY=$HOSTED_CLIENT_URL/label/nightly
	LEDGER=(--ledger ledger)
	watch "$ROOT" "$NIGHTLY"
	each_write publish_and_prune
	each_write promote
	nothing_was_amiss
}

@test "a service without labels never shows a package without what it needs" {
	start_hosted quetz
	CHANNEL=$HOSTED_CHANNEL NIGHTLY=$HOSTED_CLIENT_URL LEDGER=(--ledger ledger)
	watch "$NIGHTLY"
	each_write publish_and_prune
	nothing_was_amiss
}
