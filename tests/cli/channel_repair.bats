#!/usr/bin/env bats
# Every command that writes brings the whole channel into line with its ledger.

load ../support/common
load ../support/channel

INDEX=channel/label/nightly/linux-64/repodata.json
LEDGER=channel/pkgtool/ledger.json

setup() {
	isolate
	publish_night 1.0 a
	publish_night 2.0 b
	fake_build other tools=1 --set '{"series": "tools"}'
	pkgtool publish other --to channel --label rc
	fake_build release tools=2 --set '{"series": "tools"}'
}

# after_each_command CHECK...: CHECK holds after any one command, though none names these nights.
after_each_command() {
	local command
	mv channel spoilt
	for command in "publish release --to channel" "publish other --to channel --label rc" \
		"promote 1 --in channel --from rc --to main" "withdraw 1 --in channel --label rc" \
		"prune channel --label rc --keep 9" "index channel"; do
		rm -rf channel && cp -a spoilt channel
		echo "after $command:"
		# shellcheck disable=SC2086
		pkgtool $command
		pkgtool verify channel --strict
		"$@"
	done
}

lists() { same "$(listed "${INDEX%/*}" | grep -o 'demo-[0-9.]*-h' | xargs)" "$1"; }

@test "an index that is cut to nothing gets all its packages back, also those of other tools" {
	fake_build channel/label/nightly demo=0.1 --loose
	: >$INDEX
	run -1 pkgtool verify channel
	after_each_command lists "demo-0.1-h demo-1.0-h demo-2.0-h"
}

@test "so does an index that is an empty object" {
	fake_build channel/label/nightly demo=0.1 --loose
	echo '{}' >$INDEX
	after_each_command lists "demo-0.1-h demo-1.0-h demo-2.0-h"
}

@test "missing indexes come back, but for a withdrawn set" {
	pkgtool withdraw 2.0 --in channel
	rm channel/label/nightly/*/repodata.json
	after_each_command lists demo-1.0-h
}

@test "half a listed set is a problem, and is made whole" {
	edit_json $LEDGER '.sets[1].state = "publishing"'
	edit_json $INDEX 'del(."packages.conda"."demo-profiler-2.0-h0_0.conda")'
	run -1 pkgtool verify channel
	has "only part of it is listed"
	after_each_command lists "demo-1.0-h demo-2.0-h"
}

@test "a withdrawn set that an old index lists again is taken out" {
	cp $INDEX old.json
	pkgtool withdraw 2.0 --in channel
	cp old.json $INDEX
	run -1 pkgtool verify channel
	after_each_command lists demo-1.0-h
}

first_night_is_gone() {
	lists demo-2.0-h
	silent find channel -name '*-1.0-*' -o -name '*-gaaa*'
}

@test "an interrupted prune is finished" {
	edit_json $LEDGER '.sets[0].state = "pruning"'
	after_each_command first_night_is_gone
}

@test "an index that is cut short is left for index, and stops only what must change it" {
	truncate -s 100 $INDEX
	night 3.0 c
	run -1 pkgtool publish out-3.0 --to channel --label nightly
	has "rebuilds"
	run -0 pkgtool publish release --to channel
	has "rebuilds"
	same "$(wc -c <$INDEX)" 100
	pkgtool index channel
	lists "demo-1.0-h demo-2.0-h"
}

@test "a ledger without revisions is taken over, and its unfinished set waits for its publisher" {
	edit_json $LEDGER 'del(.revision, .sets[].revision) | .sets[1].state = "publishing"'
	rm channel/label/nightly/linux-64/demo-profiler-2.0-h0_0.conda
	pkgtool index channel
	lists demo-1.0-h
	pkgtool publish out-2.0 --to channel --label nightly
	lists "demo-1.0-h demo-2.0-h"
	pkgtool verify channel --strict
}

@test "the file of a pruned set is not listed when someone puts it back" {
	pkgtool prune channel --keep 1
	cp out-1.0/linux-64/demo-1.0-h0_0.conda channel/label/nightly/linux-64
	run -0 pkgtool index channel
	has "was pruned"
	lists demo-2.0-h
}

@test "a set that an older pkgtool had listed, but not settled, stays listed" {
	edit_json $LEDGER 'del(.revision, .sets[].revision) | .sets[1].state = "publishing"'
	after_each_command lists "demo-1.0-h demo-2.0-h"
}

@test "a failed upload takes nothing from what another tool had listed" {
	fake_build channel/label/nightly demo=3.0,tie,commit=c --loose
	pkgtool index channel
	night 3.0 c
	rm -r channel/pkgtool/sets && touch channel/pkgtool/sets
	run -1 pkgtool publish out-3.0 --to channel --label nightly
	has "can already be seen"
	pkgtool publish release --to channel
	lists "demo-1.0-h demo-2.0-h demo-3.0-h"
}

@test "a withdrawn set does not come back in part, or inside another" {
	pkgtool withdraw 2.0 --in channel
	fake_build extra extra=1 --loose
	for operands in out-2.0/linux-64/demo-2.0-h0_0.conda "out-2.0 extra"; do
		# shellcheck disable=SC2086
		run -1 pkgtool publish $operands --to channel --label nightly
		has "would list withdrawn packages again"
	done
	lists demo-1.0-h
	fake_build mended demo=2.0,tie,commit=b demo-profiler=2.0,number=1,tie,needs=demo,commit=b
	pkgtool publish mended --to channel --label nightly
	run -0 pkgtool withdraw "$(jq -r '.sets[1].id' $LEDGER)" --in channel
	has "demo-2.0-h0_0.conda stays listed, since set $(jq -r '.sets[-1].id' $LEDGER) has it too"
}

@test "a whole build is accepted after a part of it was withdrawn" {
	night 3.0 c
	pkgtool publish out-3.0/linux-64/demo-3.0-h0_0.conda --to channel --label nightly
	pkgtool withdraw 3.0 --in channel
	pkgtool publish out-3.0 --to channel --label nightly
	lists "demo-1.0-h demo-2.0-h demo-3.0-h"
}

@test "publishing gives a withdrawn set its lost file, so that it can be restored" {
	pkgtool withdraw 2.0 --in channel
	rm channel/label/nightly/linux-64/demo-2.0-*
	run -1 pkgtool publish out-2.0 --to channel --label nightly
	lists demo-1.0-h
	pkgtool withdraw 2.0 --in channel --undo
	pkgtool verify channel --strict
}
