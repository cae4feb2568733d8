#!/usr/bin/env bats
# slow
# Random writers race under faults. Readers always see whole sets, and in the end the channel is
# what its ledger says. tests/support/channel_model/__main__.py describes the model and its seed.

load ../support/common
load ../support/channel
load ../support/servers

setup_file() {
	export WRITE_FAULT_LIBRARY=$BATS_FILE_TMPDIR/write_fault.so SIGN_KEY=$BATS_FILE_TMPDIR/key.pem
	cc -D_GNU_SOURCE -shared -fPIC -o "$WRITE_FAULT_LIBRARY" "$REPO/tests/support/write_fault.c" -ldl
	openssl genpkey -algorithm ed25519 -out "$SIGN_KEY"
}

setup() {
	isolate
	need zstd conda
	forget_real_services
	export PYTHONPATH=$REPO/tests/support:$SERVERS PYTHONDONTWRITEBYTECODE=1
}

teardown() { stop_servers; }

# model directory|bucket: the counts are shown also when it passes.
model() {
	tools_python -m channel_model "$1" channels 2>&1 | sed 's/^/# /' >&3
	same "${PIPESTATUS[0]}" 0
}

@test "a directory equals its ledger, though writers race and are stopped and killed" {
	model directory
}

@test "a bucket equals its ledger, though requests are held and dropped and writers are killed" {
	need minio
	start_minio
	export -f s3
	model bucket
}

# planted MODULE FAULT COMMAND...: MODULE passes the channel, and finds FAULT after COMMAND.
planted() {
	rm -rf spoilt && cp -a channel spoilt
	silent tools_python -m "$1" spoilt
	(cd spoilt/label/nightly && "${@:3}")
	run -1 tools_python -m "$1" spoilt
	has "$2"
}

@test "the model's checks find faults that are planted in a channel" {
	publish_night 1.0 a
	zstd -q channel/label/nightly/linux-64/repodata.json -o stale.zst
	publish_night 2.0 b
	local index=linux-64/repodata.json runtime=linux-64/demo-1.0-h0_0.conda
	local ledger=../../pkgtool/ledger.json
	planted channel_reader "listed but missing" rm "$runtime"
	planted channel_reader "listed with other bytes" truncate -s 9 "$runtime"
	planted channel_reader "listed without its tie" rm noarch/repodata.json
	planted channel_reader "half a set" edit_json "$index" 'del(."packages.conda"."demo-1.0-h0_0.conda")'
	planted channel_model.agreement "not listed: linux-64/demo-2.0" cp "$PWD/stale.zst" "$index.zst"
	planted channel_model.agreement "listed but not published" edit_json "$ledger" '.sets[0].state = "withdrawn"'
	planted channel_model.agreement "left unfinished" edit_json "$ledger" '.sets[0].state = "pruning"'
	planted channel_model.agreement "stale page" rm ../../index.html
	fake_build out-3.0 demo=3.0 demo-profiler=3.0,wheel
	pkgtool publish out-3.0 --to channel --label nightly
	planted channel_reader "linked but missing" rm wheels/demo_profiler-3.0-py3-none-any.whl.metadata
	planted channel_model.agreement "is published, but absent" rm simple/demo-profiler/index.html
}

@test "the model fails a program that does nothing, or refuses everything" {
	export PKGTOOL_TEST_SEED=1 PKGTOOL_TEST_ROUNDS=4
	PKGTOOL=$(type -P true) run -1 tools_python -m channel_model directory idle
	has "seed 1: lost entry"
	PKGTOOL=$(type -P false) run -1 tools_python -m channel_model directory refusing
	has "seed 1: publish fails with nothing in its way"
}
