#!/usr/bin/env bats
# Publishing to a directory: whole sets, the gates, and what is left alone.

load ../support/common
load ../support/channel

setup() { isolate; }

# refused STATUS ARGUMENT...: publish fails, and leaves the channel as it was.
refused() {
	local before
	before=$(mkdir -p channel && fingerprint channel)
	run "-$1" pkgtool publish "${@:2}" --to channel
	same "$(fingerprint channel)" "$before"
}

@test "a set goes to its label with its tie, logs and commits" {
	night 1.0
	echo 1 | put out-1.0/metrics/demo/cpu.csv
	ln -s "$PWD/out-1.0/set.json" out-1.0/logs/link
	run -0 pkgtool publish out-1.0 --to "file://$PWD/channel/" --label nightly --json --quiet
	id=$(jq -r .id <<<"$output")
	same "$(listed channel/label/nightly/linux-64)" "demo-1.0-h0_0.conda demo-profiler-1.0-h0_0.conda"
	[[ $(listed channel/label/nightly/noarch) == _engine_commit-0-gaaaa* ]]
	same "$(cd "channel/pkgtool/sets/$id" && echo logs/* metrics/*/*)" "logs/demo.log metrics/demo/cpu.csv"
	run -0 pkgtool list channel
	has "$id"
	has "engine@aaaaaaaaaaaa"
	run -0 pkgtool verify channel
}

@test "the default label is the root, which always has a noarch index" {
	fake_build out demo=1.0,bz2
	pkgtool publish out --to "my chännel"
	same "$(jq -r '.packages | keys[]' "my chännel/linux-64/repodata.json")" demo-1.0-h0_0.tar.bz2
	silent listed "my chännel/noarch"
}

@test "the same bytes again do nothing, as a set or loose" {
	publish_night 1.0
	before=$(fingerprint channel)
	run -0 pkgtool publish out-1.0 --to channel --label nightly
	has "nothing to do"
	run -0 pkgtool publish out-1.0/linux-64/demo-1.0-h0_0.conda --to channel/label/nightly
	has "nothing to do"
	same "$(fingerprint channel)" "$before"
}

@test "a dry run writes nothing" {
	night 1.0
	run -0 pkgtool publish out-1.0 --to channel --dry-run
	has "would be published"
	[[ ! -e channel ]]
}

@test "other bytes under a taken name are refused, on any label and after pruning" {
	publish_night 1.0
	publish_night 2.0
	pkgtool prune channel --keep 1
	fake_build other demo=1.0 --salt other
	refused 1 other
	has "linux-64/demo-1.0-h0_0.conda is already taken"
	has "--build-num 1"
}

@test "a foreign package's name is taken too, listed or not" {
	fake_build channel demo=1.0 --loose --salt foreign
	fake_build out demo=1.0
	refused 1 out
	pkgtool index channel
	rm channel/linux-64/*.conda
	refused 1 out
	has "already taken"
}

@test "a channel's own copy of a tie is accepted" {
	publish_night 1.0
	tie=$(sha256sum channel/label/nightly/noarch/*.conda)
	fake_build out demo=2.0,tie demo-profiler=2.0,tie --salt other
	pkgtool publish out --to channel --label nightly
	pkgtool promote 2.0 --in channel --from nightly --to main
	same "$(sha256sum channel/label/nightly/noarch/*.conda)" "$tie"
	pkgtool verify channel
}

@test "gate: an incomplete set, whose override is enough and is recorded" {
	publish_night 1.0
	fake_build out demo=2.0 --set '{"missing": ["demo-profiler"]}'
	refused 1 out --label nightly
	has "it lacks demo-profiler"
	has "--allow-incomplete"
	pkgtool publish out --to channel --label nightly --allow-incomplete
	run -0 pkgtool list channel
	has "incomplete: missing demo-profiler"
}

@test "gates: two commits and a dirty source are named together, each with its override" {
	fake_build one demo=1.0,commit=a,dirty
	fake_build two demo-profiler=1.0,commit=b
	refused 1 one two
	has "engine at two commits"
	has "--allow-mixed-commits --allow-dirty"
	refused 1 one two --allow-dirty
	pkgtool publish one two --to channel --allow-dirty --allow-mixed-commits
}

@test "gate: an older nightly, but not an older release or another series" {
	publish_night 1.10
	night 1.9
	refused 1 out-1.9 --label nightly
	has "demo 1.9 is older than 1.10"
	pkgtool publish out-1.9 --to channel --label nightly --series other --dry-run
	pkgtool publish out-1.10 --to channel
	pkgtool publish out-1.9 --to channel
	pkgtool publish out-1.9 --to channel --label nightly --allow-older
}

@test "gate: the forgotten profiler, also for loose files that are told their series" {
	publish_night 1.0
	fake_build out demo=2.0
	refused 1 out --label nightly
	has "it lacks demo-profiler"
	refused 1 out/linux-64/demo-2.0-h0_0.conda --label nightly --series demo
	pkgtool publish out/linux-64/demo-2.0-h0_0.conda --to channel --label nightly --dry-run
	pkgtool publish out --to channel --label nightly --allow-dropped
}

@test "a loose package brings its tie" {
	night 1.0
	pkgtool publish out-1.0/linux-64/demo-1.0-h0_0.conda --to channel
	[[ $(listed channel/noarch) == _engine_commit-* ]]
}

@test "the commit that rattler-build recorded outlives its package" {
	need rattler-build
	echo text | put upstream/file
	commit=$(commit_all upstream)
	put recipe.yaml <<-END
		package: {name: theirs, version: "1.0"}
		source: {git: "$PWD/upstream", rev: "$commit"}
		build: {script: cp file \$PREFIX/}
	END
	rattler-build build -r recipe.yaml -c "$PWD/output" --test skip
	pkgtool publish output --to channel --label nightly --series demo
	night 2.0
	pkgtool publish out-2.0 --to channel --label nightly --allow-dropped
	pkgtool prune channel --keep 1
	same "$(pkgtool which-commit theirs-1.0 -c ./channel --short --offline)" "$commit"
}

@test "a password in a package's provenance stays out of the ledger and the page" {
	fake_build out demo=1.0,url=https://me:hunter2@example.invalid/engine.git
	pkgtool publish out --to channel
	run -0 cat channel/pkgtool/ledger.json channel/index.html
	has example.invalid/engine
	lacks hunter2
}

@test "partitions are joined into the set of a single build, and only all of one plan" {
	night 1.0
	fake_build a demo=1.0,tie,commit=a --set '{"share": {"index": 0, "count": 3, "plan": "p"}}'
	fake_build b demo-profiler=1.0,tie,needs=demo,commit=a --set '{"share": {"index": 1, "count": 3, "plan": "p"}}'
	fake_build c --set '{"share": {"index": 2, "count": 3, "plan": "p"}}'
	fake_build stale --set '{"share": {"index": 2, "count": 3, "plan": "q"}}'
	refused 2 a c c
	has "a partition is missing: --partition-index 1 of 3"
	refused 2 a b stale
	has "not partitions of one plan"
	pkgtool publish c b a --to channel
	run -0 pkgtool publish out-1.0 --to channel
	has "nothing to do"
}

@test "foreign packages and unknown keys stay as they were written" {
	put channel/linux-64/repodata.json <<<'{"info": {"subdir": "linux-64", "x": 1.10}, "later": {"n": 123456789012345678901234},
		"packages": {"old-1-0.tar.bz2": {"name": "old", "extra": ["\u00e9"]}}}'
	fake_build out demo=1.0
	pkgtool publish out --to channel
	run -0 cat channel/linux-64/repodata.json
	has '"x": 1.10'
	has '{"n": 123456789012345678901234}'
	has '{"name": "old", "extra": ["\u00e9"]}'
	same "$(listed channel/linux-64)" "demo-1.0-h0_0.conda old-1-0.tar.bz2"
}

@test "an index that would hide the new files from clients is refused" {
	fake_build out demo=1.0
	put channel/linux-64/repodata.json <<<'{"repodata_version": 2, "info": {"base_url": "../pool/"}}'
	run -1 pkgtool publish out --to channel
	has base_url
	put channel/linux-64/repodata.json <<<'{"removed": ["demo-1.0-h0_0.conda"]}'
	run -1 pkgtool publish out --to channel
	has '"removed"'
	put channel/linux-64/repodata.json <<<'{"repodata_version": 2, "info": {"base_url": "./"}}'
	pkgtool publish out --to channel
}

@test "bad input is named, and changes nothing" {
	night 1.0
	refused 2 absent
	has "absent does not exist"
	refused 2 out-1.0 --label ../up
	has "cannot be a label"
	refused 2 out-1.0 --sign-key out-1.0/set.json
	head -c 300 out-1.0/linux-64/demo-1.0-h0_0.conda >cut-1-0.conda
	refused 2 cut-1-0.conda
	has cut-1-0.conda
	fake_build out-1.0 demo=1.0 --loose --salt later
	refused 2 out-1.0
	has "has changed since it was built"
	edit_json out-1.0/set.json '.packages[0].path = "../../x-1-0.conda"'
	refused 2 out-1.0
	has "is not a package's path"
	rm out-1.0/set.json
	refused 2 out-1.0
	has "did not finish"
}

@test "a location that cannot be written is refused without its password" {
	night 1.0
	run -2 pkgtool publish out-1.0 --to https://me:hunter2@127.0.0.1/channel --offline
	has "can only be read"
	lacks hunter2
	run -2 pkgtool publish out-1.0 --to ftp://me:hunter2@127.0.0.1/channel --offline
	has "s3://"
	lacks hunter2
}

@test "a damaged or newer ledger, index or set is refused by name" {
	publish_night 1.0
	night 2.0
	cp channel/pkgtool/ledger.json good.json
	edit_json channel/pkgtool/ledger.json '.format = 3'
	refused 2 out-2.0
	has "ledger.json has format 3"
	head -c 100 good.json >channel/pkgtool/ledger.json
	refused 1 out-2.0
	has "ledger.json"
	cp good.json channel/pkgtool/ledger.json
	truncate -s 50 channel/label/nightly/linux-64/repodata.json
	refused 1 out-2.0 --label nightly
	has "linux-64/repodata.json is damaged"
	edit_json out-2.0/set.json '.format = 3'
	refused 2 out-2.0
	has "set.json has format 3"
}

@test "a ledger of format 1 is read, and keeps keys that we do not know" {
	put channel/pkgtool/ledger.json <"$REPO/tests/fixtures/format-1/ledger.json"
	same "$(states)" "1.0 nightly pruned, 2.0 nightly withdrawn, 3.0 nightly published, 3.0 main published"
	edit_json channel/pkgtool/ledger.json '.future = 1 | .sets[0].future = 2'
	publish_night 4.0
	same "$(jq -c '[.future, .sets[0].future]' channel/pkgtool/ledger.json)" "[1,2]"
}
