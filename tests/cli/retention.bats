#!/usr/bin/env bats
# What a prune keeps although it is past the limits.

load ../support/common
load ../support/channel

NIGHTLY=channel/label/nightly

setup() { isolate; }

# kept SERIES: the versions of its published sets.
kept() {
	pkgtool list channel --json |
		jq -r --arg series "$1" 'map(select(.series == $series and .state == "published").version) | sort | join(" ")'
}

# downstream NAME VERSION SPEC [LABEL]: publishes a series of one package that needs SPEC.
downstream() {
	fake_build "$1-$2" "$1=$2,needs=$3" --set "{\"series\": \"$1\"}"
	pkgtool publish "$1-$2" --to channel --label "${4:-nightly}"
}

three_nights() {
	publish_night 1.0 a
	publish_night 2.0 b
	publish_night 3.0 c
}

@test "the last set that can be installed stays" {
	three_nights
	rm $NIGHTLY/linux-64/demo-profiler-3.0-*
	run -0 pkgtool prune channel --keep 1
	has "(demo 2.0) stays, since no newer one can be installed"
	same "$(kept demo)" "2.0 3.0"
	pkgtool publish out-3.0 --to channel --label nightly
	pkgtool prune channel --keep 1
	same "$(kept demo)" 3.0
}

@test "a set whose tie is cut short, or that has a changed byte, does not take the place of a whole one" {
	three_nights
	truncate -s 100 $NIGHTLY/noarch/*-gccc*
	sed -i 's/demo 2.0/demo 2.x/' $NIGHTLY/linux-64/demo-2.0-*
	pkgtool prune channel --keep 1
	same "$(kept demo)" "1.0 3.0"
}

@test "a runtime stays while a kept package of another series is pinned to it" {
	need micromamba
	three_nights
	downstream app 1 "demo 1.0.*"
	run -0 pkgtool prune channel --keep 1
	has "(demo 1.0) stays, since linux-64/app-1-h0_0.conda on nightly needs its demo"
	same "$(kept demo)" "1.0 3.0"
	micromamba create -qy --offline -p "$PWD/env" --override-channels -c "$PWD/$NIGHTLY" app demo-profiler
	downstream app 2 "demo >=2"
	pkgtool prune channel --keep 1
	same "$(kept demo), $(kept app)" "3.0, 2"
	pkgtool verify channel --strict
}

@test "needs are followed through several series, from any label, and only the newest fit stays" {
	three_nights
	downstream middle 1 "demo <3"
	downstream middle 2 "demo >=3"
	downstream app 1 "middle 1.*" main
	pkgtool prune channel --keep 1
	same "$(kept demo), $(kept middle)" "2.0 3.0, 1 2"
	pkgtool verify channel --strict
}

@test "a tie decides which runtime a downstream package needs" {
	three_nights
	fake_build app app=1,tie,commit=a,needs=demo --set '{"series": "app"}'
	pkgtool publish app --to channel --label nightly
	pkgtool prune channel --keep 1
	same "$(kept demo)" "1.0 3.0"
}

@test "withdrawn and foreign packages keep what they need too" {
	three_nights
	downstream app 1 "demo 1.0.*"
	pkgtool withdraw 1 --in channel --series app
	fake_build $NIGHTLY "foreign=1,needs=demo 2.0.*" --loose
	pkgtool index channel
	pkgtool prune channel --keep 1
	same "$(kept demo)" "1.0 2.0 3.0"
}

@test "verify finds a package whose runtime was withdrawn or pruned" {
	three_nights
	pkgtool withdraw 2.0 --in channel
	downstream app 1 "demo 2.0.*"
	run -1 pkgtool verify channel
	has "app-1-h0_0.conda on nightly cannot be installed: it needs demo 2.0.*"
	pkgtool withdraw 2.0 --in channel --undo
	pkgtool prune channel --keep 1
	pkgtool verify channel --strict
	downstream app 2 "demo 1.0.*"
	run -1 pkgtool verify channel
	has "app-2-h0_0.conda on nightly cannot be installed"
	pkgtool prune channel --keep 1
	same "$(kept app), $(kept demo)" "1 2, 2.0 3.0"
}

@test "needs are read from the files where an index is empty, missing or damaged" {
	three_nights
	fake_build $NIGHTLY "foreign=1,needs=demo 1.0.*" --loose
	fake_build channel "released=1,needs=demo 2.0.*" --loose
	pkgtool index channel
	: >$NIGHTLY/linux-64/repodata.json
	truncate -s 50 channel/linux-64/repodata.json
	pkgtool prune channel --keep 1
	same "$(kept demo)" "1.0 2.0 3.0"
	rm $NIGHTLY/linux-64/repodata.json channel/linux-64/released-*
	pkgtool prune channel --keep 1
	same "$(kept demo)" "1.0 3.0"
}

@test "a withdrawn set that went up before its runtime keeps it, and a withdrawn runtime stays too" {
	downstream app 1 "demo 1.0.*"
	three_nights
	downstream tool 1 "demo 2.0.*"
	pkgtool withdraw 1 --in channel --series app
	pkgtool withdraw 2.0 --in channel --series demo
	pkgtool prune channel --keep 1
	pkgtool withdraw 1 --in channel --series app --undo
	pkgtool withdraw 2.0 --in channel --series demo --undo
	pkgtool verify channel --strict
}

@test "another platform of the series, or of another tool, keeps the noarch package that it needs" {
	for version in 1 2 3 4; do
		fake_build "x-$version" "demo=$version" "data=$version,noarch"
		pkgtool publish "x-$version" --to channel --label nightly
	done
	fake_build arm "demo=0,needs=data ==1" --index '{"subdir": "linux-aarch64"}' \
		--set '{"platform": "linux-aarch64"}'
	pkgtool publish arm --to channel --label nightly
	fake_build $NIGHTLY "foreign=1,needs=data ==2" --index '{"subdir": "osx-arm64"}' --loose
	pkgtool index channel
	pkgtool prune channel --keep 1
	same "$(kept demo)" "0 1 2 4"
}

@test "a set does not take another's place if its runtime never came, or is broken further down" {
	three_nights
	downstream early 1 "demo 2.0.*"
	downstream early 2 "demo 9.*"
	downstream middle 1 "demo 1.0.*"
	downstream middle 2 "demo 3.0.*"
	downstream app 1 "middle ==1"
	downstream app 2 "middle ==2"
	pkgtool withdraw 3.0 --in channel --series demo
	pkgtool prune channel --keep 1
	same "$(kept early), $(kept app), $(kept middle), $(kept demo)" "1 2, 1 2, 1 2, 1.0 2.0"
}

@test "a package that is barred or lost is neither a successor nor a provider" {
	three_nights
	downstream app 1 "demo <3"
	downstream app 2 "demo >=3"
	edit_json $NIGHTLY/linux-64/repodata.json \
		'.removed = ["app-2-h0_0.conda"] | del(."packages.conda"["app-2-h0_0.conda"])'
	rm $NIGHTLY/linux-64/demo-2.0-*
	pkgtool prune channel --keep 1
	same "$(kept app), $(kept demo)" "1 2, 1.0 3.0"
}

# tie DIGIT: the spec of the tie of a night's commit.
tie() { printf '_engine_commit 0 g%s' "$(printf '%040d' 0 | tr 0 "$1")"; }

@test "a tie stays for a package that only depends on it, withdrawn or on another label" {
	three_nights
	fake_build app "app=1,upstream=own,commit=d,needs=$(tie a)" --set '{"series": "app"}'
	fake_build tool "tool=1,upstream=own,commit=d,needs=$(tie b)" --set '{"series": "tool"}'
	pkgtool publish app --to channel --label nightly
	pkgtool publish tool --to channel
	pkgtool withdraw 1 --in channel --series app
	pkgtool prune channel --keep 1
	pkgtool withdraw 1 --in channel --series app --undo
	pkgtool verify channel --strict
	pkgtool prune channel --keep 1
	same "$(kept demo)" "2.0 3.0"
	pkgtool withdraw 1 --in channel --series app
	run -0 listed $NIGHTLY/noarch
	lacks gaaa
	pkgtool withdraw 1 --in channel --series app --undo
	pkgtool verify channel --strict
}

@test "a tie stays for another tool's platform, and whatever happens to the indexes" {
	three_nights
	fake_build other "one=1,needs=$(tie a)" --index '{"subdir": "osx-arm64"}' --loose
	cp -r other/osx-arm64 $NIGHTLY
	fake_build $NIGHTLY "two=1,needs=$(tie b)" --loose
	pkgtool index channel
	rm $NIGHTLY/noarch/repodata.json
	pkgtool prune channel --keep 1
	same "$(kept demo)" 3.0
	truncate -s 50 $NIGHTLY/linux-64/repodata.json
	downstream app 1 zlib main
	run -0 listed $NIGHTLY/noarch
	has gaaa
	has gbbb
}

@test "verify finds a release whose runtime is left only on another label" {
	publish_night 1.0
	downstream app 1 "demo 1.0.*" main
	pkgtool promote 1.0 --in channel --to main
	pkgtool withdraw 1.0 --in channel --label main --series demo
	run -1 pkgtool verify channel
	has "app-1-h0_0.conda on main cannot be installed"
}

@test "a set stays while a newer one of its own series lacks a package and needs it" {
	fake_build first rt=1 "plug=1,needs=rt ==1"
	fake_build second "plug=2,needs=rt ==1"
	pkgtool publish first --to channel --label nightly
	pkgtool publish second --to channel --label nightly --allow-dropped
	pkgtool prune channel --keep 1
	same "$(kept demo)" "1 2"
}

@test "a noarch package is not broken by the end of one platform" {
	fake_build arm rt=1 --index '{"subdir": "linux-aarch64"}' --set '{"platform": "linux-aarch64"}'
	fake_build intel rt=2
	fake_build py "py=7,noarch,needs=rt >=1" --set '{"series": "py"}'
	for set in arm intel py; do pkgtool publish $set --to channel --label nightly; done
	pkgtool withdraw 1 --in channel
	pkgtool verify channel --strict
	pkgtool withdraw 2 --in channel
	run -1 pkgtool verify channel
	has "but linux-64/rt-2-h0_0.conda of set"
}

@test "a key that --variant gives ever new values, such as a week, stops sparing sets" {
	for night in {2..27}; do
		fake_build out "demo=$night" --set "{\"variants_given\": [\"week=$((night / 2))\"]}"
		pkgtool publish out --to channel --label nightly --quiet
		((night != 5)) || pkgtool prune channel --keep 1
		((night != 5)) || same "$(kept demo)" "3 5"
	done
	pkgtool prune channel --keep 1
	same "$(kept demo)" 27
}
