#!/usr/bin/env bats
# slow
# One request of one writer is held back while others change the channel.

load ../support/common
load ../support/channel
load ../support/servers

setup() { isolate; }
teardown() { stop_servers; }

# Only the commands that `held_at` starts go through the relay.
start_bucket() {
	need minio
	start_minio
	start_relay "$MINIO_URL"
	NIGHTLY=$MINIO_URL/chan/label/nightly
	night 1.0 a
	night 2.0 b
	pkgtool publish out-1.0 --to s3://chan --label nightly
}

# held_at REGEX ARGUMENT...: starts pkgtool, and returns once its first such request is held.
held_at() {
	fault "$1" delay
	AWS_ENDPOINT_URL=$SERVER_URL pkgtool "${@:2}" >slow.log 2>&1 3>&- &
	SLOW=$!
	eventually test -e "$SERVER_DIR/held"
}

# release STATUS: lets the request through. The command must end so, and $output is what it said.
release() {
	local status=0
	no_faults
	wait "$SLOW" || status=$?
	output=$(<slow.log)
	echo "$output"
	same "$status" "$1"
}

only_the_first_night_is_listed() {
	same "$(served "$NIGHTLY/linux-64")" "demo-1.0-h0_0.conda demo-profiler-1.0-h0_0.conda"
}

@test "a set that is withdrawn during its upload is never listed, and the withdrawal can be undone" {
	start_bucket
	held_at 'PUT .*/demo-profiler-2.0' publish out-2.0 --to s3://chan --label nightly
	pkgtool withdraw 2.0 --in s3://chan --reason "it crashes"
	release 1
	has "was withdrawn from nightly: it crashes"
	only_the_first_night_is_listed
	same "$(requests 'map(select(.method == "PUT" and (.target | test("repodata")))) | length')" 0
	pkgtool withdraw 2.0 --in s3://chan --undo
	same "$(served "$NIGHTLY/linux-64" | wc -w)" 4
	pkgtool verify s3://chan --strict
}

@test "a late write of an index does not bring back a withdrawn set, though its writer is dead" {
	start_bucket
	held_at 'PUT .*/linux-64/repodata.json' publish out-2.0 --to s3://chan --label nightly
	kill -9 "$SLOW"
	pkgtool withdraw 2.0 --in s3://chan
	release 137
	eventually grep -q '"fault": "delay"' "$SERVER_DIR/requests.jsonl"
	same "$(requests '.[] | select(.fault) | .status')" 412
	only_the_first_night_is_listed
	pkgtool verify s3://chan --strict
}

@test "a late write of a page makes no link to a lost wheel, though no other link was made" {
	start_bucket
	fake_build wheels demo=1.5 demo-profiler=1.5,wheel
	held_at 'PUT .*/simple/demo-profiler/index.html' publish wheels --to s3://chan --label nightly
	kill -9 "$SLOW"
	# This writer finds no page, and has no link to put on one.
	s3 DELETE "chan/label/nightly/wheels/demo_profiler-1.5-py3-none-any.whl"
	pkgtool withdraw 1.5 --in s3://chan
	release 137
	eventually grep -q '"fault": "delay"' "$SERVER_DIR/requests.jsonl"
	same "$(requests '.[] | select(.fault) | .status')" 412
	run -0 curl -fsS "$NIGHTLY/simple/demo-profiler/index.html"
	lacks .whl
}

@test "index does not list half of a set whose publisher came after it began" {
	start_bucket
	held_at 'GET .*list-type' index s3://chan
	fault 'PUT .*/demo-profiler-2.0' reply '{"status": 403}'
	AWS_ENDPOINT_URL=$SERVER_URL run -1 pkgtool publish out-2.0 --to s3://chan --label nightly
	has "cannot upload linux-64/demo-profiler-2.0-h0_0.conda"
	has "nothing of set"
	has "run the same command again to finish the job"
	s3 PUT chan/label/nightly/linux-64/demo-2.0-h0_0.conda -T out-2.0/linux-64/demo-2.0-h0_0.conda
	release 0
	only_the_first_night_is_listed
	pkgtool index s3://chan
	only_the_first_night_is_listed
}

@test "the store refuses a late delete of a tie that a new set needs" {
	start_bucket
	pkgtool publish out-2.0 --to s3://chan --label nightly
	held_at 'DELETE .*_engine_commit[^/]*\.conda\?' prune s3://chan --keep 1
	pkgtool prune s3://chan --keep 1
	night 3.0 a
	pkgtool publish out-3.0 --to s3://chan --label nightly
	release 0
	same "$(requests '.[] | select(.fault) | .status')" 403
	same "$(served "$NIGHTLY/noarch" | wc -w)" 2
	pkgtool verify s3://chan --strict
}

@test "a promote that a prune overtakes changes nothing" {
	start_bucket
	pkgtool publish out-2.0 --to s3://chan --label nightly
	held_at 'PUT .*/ledger.json' promote 1.0 --in s3://chan --to main
	pkgtool prune s3://chan --keep 1
	release 1
	has "has just been pruned from nightly, and nothing was changed"
	same "$(pkgtool list s3://chan --all --json | jq -r 'map(.label) | unique[]')" nightly
	pkgtool verify s3://chan --strict
}

@test "a prune that a promote overtakes spares the set" {
	start_bucket
	pkgtool publish out-2.0 --to s3://chan --label nightly
	held_at 'PUT .*/ledger.json' prune s3://chan --keep 1
	pkgtool promote 1.0 --in s3://chan --to main
	release 0
	same "$(served "$NIGHTLY/linux-64" | wc -w)" 4
	pkgtool verify s3://chan --strict
}

@test "a ledger that was restored from a backup gets ahead of the indexes again" {
	start_bucket
	s3 GET chan/pkgtool/ledger.json -o backup.json
	pkgtool withdraw 1.0 --in s3://chan
	s3 PUT chan/pkgtool/ledger.json -T backup.json
	pkgtool index s3://chan
	only_the_first_night_is_listed
	pkgtool verify s3://chan --strict
}

@test "a tie is not listed for another tool's package while a prune may still delete it" {
	start_bucket
	pkgtool publish out-2.0 --to s3://chan --label nightly
	fake_build other other=1,tie --loose
	fault 'PUT .*/ledger.json' delay '{"skip": 1}'
	AWS_ENDPOINT_URL=$SERVER_URL pkgtool prune s3://chan --keep 1 >slow.log 2>&1 3>&- &
	local pruner=$! pruners_relay=$SERVER_DIR
	eventually test -e "$SERVER_DIR/held"
	s3 PUT chan/label/nightly/linux-64/other-1-h0_0.conda -T other/linux-64/other-1-h0_0.conda
	start_relay "$MINIO_URL"
	held_at 'PUT .*/ledger.json' index s3://chan
	run -0 served "$NIGHTLY/noarch"
	lacks gaaa
	no_faults
	wait "$SLOW"
	SERVER_DIR=$pruners_relay no_faults
	wait "$pruner"
	pkgtool verify s3://chan --strict
	run -0 served "$NIGHTLY/noarch"
	has gaaa
}

@test "a withdrawn set on a service keeps its runtime, and is not staged by a refused publish" {
	start_hosted anaconda
	fake_build app "app=7,needs=demo ==1.0" --set '{"series": "app"}'
	night 1.0 a
	night 2.0 b
	for set in app out-1.0 out-2.0; do
		pkgtool publish $set --to "$HOSTED_CHANNEL" --label nightly --ledger ledger
	done
	pkgtool withdraw 7 --in "$HOSTED_CHANNEL" --ledger ledger
	writes=$(requests 'map(select(.method != "GET")) | length')
	run -1 pkgtool publish app --to "$HOSTED_CHANNEL" --label nightly --ledger ledger
	same "$(requests 'map(select(.method != "GET")) | length')" "$writes"
	run -0 pkgtool prune "$HOSTED_CHANNEL" --keep 1 --ledger ledger
	has "(demo 1.0) stays"
}

@test "a publish that fails between two indexes says what can be seen" {
	start_bucket
	fake_build out demo=1.0 data=1.0,noarch
	fault 'PUT .*linux-64/repodata.json' reply '{"status": 403}'
	AWS_ENDPOINT_URL=$SERVER_URL run -1 pkgtool publish out --to s3://chan/split
	has "1 of 2 files of set"
	has ": noarch/data-1.0-h0_0.conda"
	has "run the same command again to finish the job"
}

@test "a failed upload to a service names the file and what can be seen, and a rerun finishes" {
	start_hosted prefix
	fake_build out demo=1.0 demo-profiler=1.0,needs=demo
	fault 'POST /api/v1/upload' reply '{"status": 400, "skip": 1}'
	run -1 pkgtool publish out --to "$HOSTED_CHANNEL" --ledger ledger
	has "cannot upload linux-64/demo-profiler-1.0-h0_0.conda"
	has "1 of 2 files of set"
	has ": linux-64/demo-1.0-h0_0.conda"
	has "run the same command again to finish the job"
	run -1 pkgtool verify "$HOSTED_CHANNEL" --ledger ledger
	has "only part of it is listed"
	pkgtool publish out --to "$HOSTED_CHANNEL" --ledger ledger
	pkgtool verify "$HOSTED_CHANNEL" --ledger ledger --strict
}
