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
