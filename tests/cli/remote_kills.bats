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
# If it made fewer writes, FINISHED gains one.
survive() {
	local writes=$1 pid
	shift
	fault '^(PUT|POST|DELETE)' hold "{\"skip\": $((writes - 1))}"
	pkgtool "$@" --quiet 3>&- &
	pid=$!
	eventually held_or_ended $pid
	if [[ ! -e $SERVER_DIR/held ]]; then
		no_faults
		FINISHED=$((FINISHED + 1))
		wait $pid
		return
	fi
	kill -9 $pid
	wait $pid 2>/dev/null || true
	no_faults
	"${READER[@]}"
	pkgtool "$@" --quiet
}

# survive_every_write CHANNEL URL [OPTION...]: round N kills each command after its Nth write.
# $READ has the reader's options, and $LABELS says whether the channel can promote.
survive_every_write() {
	local channel=$1 url=$2 round=0 commands=$((LABELS ? 3 : 2)) poller
	shift 2
	READER=(python3 -BS "$SERVERS/reader.py" ${READ:+"$READ"} "$url")
	((!LABELS)) || READER+=("$url/label/nightly" "$url/label/rc")
	poller=$(new_server_dir reader)
	serve "$poller" "${READER[@]}" --poll
	night 0 0
	pkgtool publish out-0 --to "$channel" --label nightly "$@"
	FINISHED=0
	while ((FINISHED < commands)); do
		FINISHED=0 round=$((round + 1))
		night $round $((round % 10))
		survive $round publish "out-$round" --to "$channel" --label nightly "$@"
		((!LABELS)) || survive $round promote $round --in "$channel" --to rc "$@"
		((!LABELS)) || pkgtool prune "$channel" --label rc --keep 1 --quiet "$@"
		survive $round prune "$channel" --keep 1 "$@"
	done
	((round > 3))
	same "$(cat "$poller/stderr")" ""
	pkgtool verify "$channel" --strict "$@"
	same "$(pkgtool list "$channel" --label nightly --json "$@" | jq -r 'map(.version) | join(" ")')" $round
}

@test "S3 shows whole sets throughout" {
	need minio
	start_minio
	start_relay "$MINIO_URL"
	export AWS_ENDPOINT_URL=$SERVER_URL
	LABELS=1 READ=--whole survive_every_write s3://chan/kills "$MINIO_URL/chan/kills"
}

@test "anaconda.org never shows a package without what it needs" {
	start_hosted anaconda
	LABELS=1 survive_every_write "$HOSTED_CHANNEL" "$HOSTED_CLIENT_URL" --ledger ledger
}

@test "a service without labels never shows a package without what it needs" {
	start_hosted quetz
	LABELS=0 survive_every_write "$HOSTED_CHANNEL" "$HOSTED_CLIENT_URL" --ledger ledger
}
