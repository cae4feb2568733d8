#!/usr/bin/env bats
# promote copies a set to another directory or bucket.

load ../support/common
load ../support/channel
load ../support/servers

setup() {
	isolate
	openssl genpkey -algorithm ed25519 -out key.pem
	openssl pkey -in key.pem -pubout -out public.pem
	night 1.0 a
	pkgtool publish out-1.0 --to channel --label nightly --series mine --sign-key key.pem
}

teardown() { stop_servers; }

# facts CHANNEL: what must travel with its sets.
facts() {
	pkgtool list "$1" --json | jq -S 'map({id, series, platform, complete, sources, packages, attachments})'
}

@test "a set crosses an air gap with its series, commits, signatures and logs" {
	before=$(fingerprint channel)
	pkgtool promote latest --in channel --to ./disk --dry-run
	[[ ! -e disk ]]
	pkgtool promote latest --in channel --to ./disk --label nightly
	same "$(fingerprint channel)" "$before"
	expected=$(facts channel)
	rm -r channel out-1.0
	pkgtool promote latest --in disk --to "$PWD/public"
	same "$(facts public)" "$expected"
	same "$(cat public/pkgtool/sets/*/logs/demo.log)" "built 1.0"
	same "$(listed public/linux-64)" "demo-1.0-h0_0.conda demo-profiler-1.0-h0_0.conda"
	run -0 pkgtool verify public --strict --key public.pem
	has "signatures: 3"
	run -0 pkgtool promote latest --in disk --to ./public
	has "nothing to do"
}

@test "a repeated copy keeps the signatures that the other channel made" {
	openssl genpkey -algorithm ed25519 -out theirs.pem
	openssl pkey -in theirs.pem -pubout -out theirs.pub
	pkgtool promote 1.0 --in channel --to ./public --sign-key theirs.pem
	pkgtool promote 1.0 --in channel --to ./public
	pkgtool verify public --strict --key theirs.pub
}

@test "a set goes to a bucket, and comes from one over HTTP" {
	need minio
	start_minio
	pkgtool promote 1.0 --in channel --to s3://chan/public --label nightly
	pkgtool verify s3://chan/public --strict --key public.pem
	pkgtool promote 1.0 --in "$MINIO_URL/chan/public" --to ./mirror
	pkgtool verify mirror --strict --key public.pem
	same "$(facts mirror)" "$(facts channel)"
}

@test "the other channel's gates and withdrawals apply" {
	fake_build other demo=1.0 --salt other
	pkgtool publish other --to taken
	before=$(fingerprint taken)
	run -1 pkgtool promote 1.0 --in channel --to ./taken
	same "$(fingerprint taken)" "$before"
	pkgtool promote 1.0 --in channel --to ./public
	pkgtool withdraw 1.0 --in public
	run -1 pkgtool promote 1.0 --in channel --to ./public
	has "was withdrawn"
}

@test "a damaged set is not copied, and a place that is its own is refused" {
	run -2 pkgtool promote 1.0 --in channel --to ./channel/ --label nightly
	run -2 pkgtool promote 1.0 --in channel --to rc --label nightly
	echo more >>channel/label/nightly/linux-64/demo-1.0-h0_0.conda
	run -1 pkgtool promote 1.0 --in channel --to ./public
	has "is not whole"
	[[ ! -e public ]]
}
