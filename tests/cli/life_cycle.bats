#!/usr/bin/env bats
# Promoting, withdrawing and pruning in a directory.

load ../support/common
load ../support/channel

setup() { isolate; }

NIGHTLY=channel/label/nightly

@test "promote gives exactly one set's bytes another label" {
	publish_night 1.0 a
	publish_night 2.0 b
	before=$(fingerprint channel)
	pkgtool promote 1.0 --in channel --from nightly --to main --dry-run
	same "$(fingerprint channel)" "$before"
	pkgtool promote 1.0 --in channel --from nightly --to main
	same "$(listed channel/linux-64)" "demo-1.0-h0_0.conda demo-profiler-1.0-h0_0.conda"
	diff -r channel/linux-64 out-1.0/linux-64 -x repodata.json
	run -0 pkgtool promote 1.0 --in channel --from nightly --to main
	has "nothing to do"
	pkgtool promote latest --in channel --from nightly --to rc
	same "$(states)" "1.0 nightly published, 2.0 nightly published, 1.0 main published, 2.0 rc published"
	pkgtool verify channel --strict
}

@test "an unknown or ambiguous set has no answer, and an id settles it" {
	publish_night 1.0
	fake_build again demo=1.0,number=1 demo-profiler=1.0,number=1
	id=$(pkgtool publish again --to channel --label nightly --json | jq -r .id)
	run -4 pkgtool promote 9.9 --in channel --from nightly --to main
	has "$id"
	run -4 pkgtool promote 1.0 --in channel --from nightly --to main
	has "any of 2 sets"
	pkgtool promote "${id:0:8}" --in channel --from nightly --to main
	same "$(listed channel/linux-64)" "demo-1.0-h0_1.conda demo-profiler-1.0-h0_1.conda"
}

@test "a set whose file was replaced is not promoted" {
	publish_night 1.0
	fake_build "$NIGHTLY" demo=1.0 --loose --salt other
	run -1 pkgtool promote latest --in channel --from nightly --to main
	has "has changed since it was built"
	[[ ! -e channel/linux-64 ]]
}

@test "withdraw unlists a set, spares a shared tie, and can be undone" {
	publish_night 1.0
	publish_night 2.0
	before=$(fingerprint "$NIGHTLY")
	pkgtool withdraw latest --in channel --dry-run
	same "$(fingerprint "$NIGHTLY")" "$before"
	before=$(contents "$NIGHTLY")
	pkgtool withdraw latest --in channel --label nightly --reason "it crashes"
	pkgtool index channel
	same "$(listed $NIGHTLY/linux-64)" "demo-1.0-h0_0.conda demo-profiler-1.0-h0_0.conda"
	[[ -n $(listed $NIGHTLY/noarch) && -e $NIGHTLY/linux-64/demo-2.0-h0_0.conda ]]
	pkgtool verify channel --strict
	run -0 pkgtool list channel
	has "withdrawn (it crashes)"
	run -0 pkgtool withdraw latest --in channel
	has "nothing to do"
	run -1 pkgtool publish out-2.0 --to channel --label nightly
	has "--undo"
	run -4 pkgtool promote 2.0 --in channel --from nightly --to main
	pkgtool withdraw latest --in channel --undo
	same "$(contents "$NIGHTLY")" "$before"
	same "$(states)" "1.0 nightly published, 2.0 nightly published"
}

@test "withdraw asks which label a promoted set is to leave" {
	publish_night 1.0
	pkgtool promote 1.0 --in channel --from nightly --to main
	run -4 pkgtool withdraw 1.0 --in channel
	has "say which with --label"
	pkgtool withdraw 1.0 --in channel --label main
	same "$(states)" "1.0 nightly published, 1.0 main withdrawn"
}

@test "prune removes whole sets with their logs, and the ledger keeps their commits" {
	publish_night 1.0 a
	publish_night 2.0 b
	publish_night 3.0 b
	before=$(fingerprint channel)
	run -0 pkgtool prune channel --keep 1 --dry-run --json
	same "$(jq -c 'map(.version)' <<<"$output")" '["1.0","2.0"]'
	same "$(fingerprint channel)" "$before"
	pkgtool prune channel --keep 1
	same "$(cd $NIGHTLY && echo */*.conda)" "$(cd out-3.0 && echo */*.conda)"
	same "$(cat channel/pkgtool/sets/*/logs/demo.log)" "built 3.0"
	same "$(pkgtool list channel --all --json | jq -r '.[0] | .state, .sources[0].commit[:4]' | xargs)" "pruned aaaa"
	same "$(pkgtool list channel --json | jq length)" 1
	pkgtool verify channel --strict
}

@test "prune spares releases, held sets, foreign and loose packages, and the newest complete set" {
	fake_build "$NIGHTLY" foreign=1.0 --loose
	pkgtool index channel
	fake_build loose tool=1.0 --loose
	pkgtool publish loose --to channel --label nightly
	for version in 1.0 2.0 3.0; do publish_night "$version"; done
	fake_build out demo=4.0 --set '{"missing": ["demo-profiler"]}'
	pkgtool publish out --to channel --label nightly --allow-incomplete
	pkgtool promote 1.0 --in channel --from nightly --to main --series demo
	run -0 pkgtool prune channel --keep 0 --label main
	has "release"
	run -0 pkgtool prune channel --keep 0 --json --quiet
	same "$(jq -c 'map(.version)' <<<"$output")" '["2.0","4.0"]'
	[[ -e $NIGHTLY/linux-64/foreign-1.0-h0_0.conda && -e $NIGHTLY/linux-64/tool-1.0-h0_0.conda ]]
	pkgtool verify channel --strict
}

@test "keep counts within a series and platform, and a shared file stays" {
	fake_build a lib=1.0 app=1.0
	fake_build b lib=1.0 app=2.0
	fake_build c other=1.0 --set '{"series": "other"}'
	fake_build d docs=1.0,noarch --set '{"platform": "linux-aarch64"}'
	for folder in c d a b; do pkgtool publish "$folder" --to channel --label nightly; done
	pkgtool prune channel --keep 1
	same "$(listed $NIGHTLY/linux-64)" "app-2.0-h0_0.conda lib-1.0-h0_0.conda other-1.0-h0_0.conda"
	pkgtool verify channel
}

@test "with --older-than and --keep, a set must be past both" {
	for version in 1.0 2.0 3.0 4.0; do publish_night "$version"; done
	edit_json channel/pkgtool/ledger.json '.sets[0,1].published_at = "2020-01-01T00:00:00Z"'
	same "$(pkgtool prune channel --older-than 30d --dry-run --json | jq -c 'map(.version)')" '["1.0","2.0"]'
	same "$(pkgtool prune channel --older-than 30d --keep 3 --json | jq -c 'map(.version)')" '["1.0"]'
	run -2 pkgtool prune channel
	run -2 pkgtool prune channel --older-than 30
	has "needs a unit"
}

@test "a file that someone replaced is no longer ours to prune" {
	publish_night 1.0
	publish_night 2.0
	fake_build "$NIGHTLY" demo=1.0 --loose --salt foreign
	pkgtool index channel
	pkgtool prune channel --keep 1
	same "$(listed $NIGHTLY/linux-64)" "demo-1.0-h0_0.conda demo-2.0-h0_0.conda demo-profiler-2.0-h0_0.conda"
	pkgtool verify channel
}

@test "a tie stays while a package that was put there by hand needs it" {
	publish_night 1.0 a
	publish_night 2.0 b
	fake_build "$NIGHTLY" plugin=1,tie,commit=a --loose
	pkgtool index channel
	pkgtool prune channel --keep 1
	same "$(listed $NIGHTLY/noarch | wc -w)" 2
	pkgtool verify channel
}

@test "a folder that is no channel has no answer" {
	for command in list verify "prune --keep 1" "withdraw latest --in" "promote latest --to main --in"; do
		# shellcheck disable=SC2086 # the command has words
		run -4 pkgtool $command ./absent --offline
		has "no channel at ./absent"
	done
	[[ ! -e absent ]]
}
