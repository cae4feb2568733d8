#!/usr/bin/env bats
# slow
# A directory channel under kills, full disks and many writers.

load ../support/common
load ../support/channel

setup_file() {
	cc -D_GNU_SOURCE -shared -fPIC -o "$BATS_FILE_TMPDIR/write_fault.so" "$REPO/tests/support/write_fault.c" -ldl
}

setup() {
	isolate
	need zstd conda
	publish_night 1.0 a
	zstd -q channel/label/nightly/linux-64/repodata.json
	night 2.0 b
}

teardown() { touch stop; }

read_channel() {
	tools_python "$REPO/tests/support/channel_reader.py" channel "$@"
}

# All but the times and revisions.
outcome() {
	contents channel/label
	find channel -type f | sort
	jq -c '.sets[] | del(.published_at, .changed_at, .revision)' channel/pkgtool/ledger.json
	grep -o '<h3>.*' channel/index.html
}

# survives kill|full ARGUMENT...: whichever write of the command is spoilt, a reader sees nothing
# wrong, and running it again ends as if nothing had happened.
survives() {
	local fault=$1 at expected
	shift
	cp -a channel start
	pkgtool "$@"
	expected=$(outcome)
	for ((at = 1; ; at++)); do
		rm -rf channel struck && cp -a start channel
		WRITE_FAULT=$fault WRITE_FAULT_AT=$at WRITE_FAULT_MARK=struck \
			ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 \
			run env LD_PRELOAD="$BATS_FILE_TMPDIR/write_fault.so" pkgtool "$@"
		[[ -e struck ]] || break
		echo "after the fault at write $at:"
		if [[ $fault == full ]]; then
			same "$status" 1
			has "$(pwd -P)/channel/"
			has "No space left on device"
		fi
		read_channel
		pkgtool "$@" --quiet >/dev/null
		same "$(outcome)" "$expected"
	done
	((at > 5))
}

@test "publish survives a kill at each write" {
	survives kill publish out-2.0 --to channel --label nightly
}

@test "publish survives a full disk at each write" {
	survives full publish out-2.0 --to channel --label nightly
}

@test "promote survives a kill at each write" {
	survives kill promote latest --in channel --from nightly --to rc
}

@test "prune survives a kill at each write" {
	pkgtool publish out-2.0 --to channel --label nightly
	survives kill prune channel --keep 1
}

@test "withdraw survives a kill at each write" {
	survives kill withdraw 1.0 --in channel
}

@test "16 publishers at once lose nothing, and a reader never sees part of a set" {
	local version pids=()
	for version in 3.{1..16}; do night "$version" c; done
	read_channel stop 3>&- &
	reader=$!
	for version in 3.{1..16}; do
		pkgtool publish "out-$version" --to channel --label nightly --allow-older --quiet 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	same "$(listed channel/label/nightly/linux-64 | wc -w)" 34
	run -0 pkgtool verify channel --strict
	has "sets: 17"
	same "$(grep -c '<article' channel/index.html)" 17
	pkgtool prune channel --keep 2
	touch stop
	wait "$reader"
}

@test "of two publishers with other bytes under one name, exactly one wins" {
	fake_build other demo=2.0 demo-profiler=2.0 --salt other
	pkgtool publish other --to channel --label nightly 3>&- &
	run pkgtool publish out-2.0 --to channel --label nightly
	wait $! && first=0 || first=$?
	same $((first + status)) 1
	pkgtool verify channel --strict
}
