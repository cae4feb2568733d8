#!/usr/bin/env bats
# contains and diff.

load ../support/common
load ../support/channel
load ../support/query

setup() {
	isolate
	START=$(change engine start)
	FIX=$(change engine fix)
	LATER=$(change engine later)
}

@test "contains goes by ancestry" {
	publish_at 1.0 "$START"
	publish_at 1.1 "$LATER"
	run -0 pkgtool contains "${FIX:0:8}" demo-1.1 -c channel
	has "yes: demo 1.1"
	run -1 pkgtool contains "https://example.invalid/engine/commit/$FIX" demo 1.0 -c channel
	has "1 commit behind"
	run -0 pkgtool contains main out-1.1/linux-64/demo-1.1-h0_0.conda
	run -4 pkgtool contains "$FIX" demo -c channel --json
	same "$(jq -c 'map(.contains)' <<<"$output")" "[false,true]"
}

@test "contains mentions a cherry-picked equivalent, and a revert" {
	git -C engine revert --no-edit "$FIX"
	reverted=$(git -C engine rev-parse HEAD)
	git -C engine checkout -qb stable "$START"
	change engine backport >/dev/null
	git -C engine cherry-pick -n "$FIX"
	picked=$(commit_all engine "Under another subject")
	publish_at 1.0 "$picked"
	publish_at 1.1 "$reverted"
	run -1 pkgtool contains "$FIX" demo-1.0 -c channel
	has "$picked, a cherry-picked equivalent"
	run -1 pkgtool contains "$LATER" demo-1.0 -c channel
	lacks cherry
	run -0 pkgtool contains "$FIX" demo-1.1 -c channel
	has "$reverted, which reverts it"
}

@test "what contains can't tell is exit 4, never no" {
	publish_at 1.0 "$START"
	publish_at 1.1 "$(hash_of a)"
	run -4 pkgtool contains "$(hash_of b)" demo-1.0 -c channel
	has "can't tell"
	run -4 pkgtool contains "$FIX" demo-1.1 -c channel
	run -4 pkgtool contains "$FIX" -c channel
	run -4 pkgtool contains "$FIX" demo-2 -c channel
	run -4 pkgtool contains -c channel -- --upload-pack=x demo-1.0
	mv engine moved
	run -4 pkgtool contains "$FIX" demo-1.0 -c channel
	has --repo
	run -1 pkgtool contains "$FIX" demo-1.0 -c channel --repo moved
	run -4 pkgtool contains --offline "$FIX" legate-24.06.00
}

@test "with only a channel, contains names the first nightly or says how far behind it is" {
	publish_at 1.0 "$START"
	run -1 pkgtool contains "$LATER" -c channel
	has "the newest nightly, 1.0"
	has "2 commits behind"
	publish_at 1.1 "$FIX"
	publish_at 1.2 "$LATER"
	run -0 pkgtool contains "$FIX" -c channel
	has "the first nightly with it, 1.1"
	pkgtool prune channel --label nightly --keep 1
	run -0 pkgtool contains "$FIX" -c channel --json
	same "$(jq -r '[.first.version, .first.state, .first_published.version] | join(" ")' <<<"$output")" \
		"1.1 pruned 1.2"
	run -2 pkgtool contains "$FIX"
}

@test "a declared build finds its upstream, and the project's own commits, through the history" {
	pin_json project/versions.json "$START" "$PWD/engine"
	release v1
	pin_json project/versions.json "$LATER" "$PWD/engine"
	release v2
	printf '[release demo 1]\nengine = %s\n[history demo]\nurl = project\nupstream = engine\n' "$START" >VERSIONS
	run -1 pkgtool contains "$FIX" demo-1
	run -0 pkgtool contains "$FIX" demo-2
	run -0 pkgtool contains "$(git -C project rev-parse v1)" demo-2
	run -0 pkgtool diff demo-1 demo-2
	has "engine: ${START:0:10}..${LATER:0:10}, 2 new commits"
	has "1 new commit"
}

@test "diff shows commits, dependencies, files and size" {
	publish_at 1.0 "$START"
	publish_at 1.1 "$LATER"
	run -0 pkgtool diff demo-1.0 demo-1.1 -c channel
	has "+ ${FIX:0:10} Add fix (test)"
	lacks "Add start"
	has "~ _engine_commit 0 g$START -> _engine_commit 0 g$LATER"
	has "~ share/demo.txt"
	has "size: "
	run -0 pkgtool diff demo-1.1 demo-profiler-1.0 -c channel --json
	same "$(jq -c '[(.upstreams[0] | .added, .removed | length), .dependencies.added, .files.removed]' <<<"$output")" \
		'[0,2,["demo"],["share/demo.txt"]]'
	run -4 pkgtool diff demo-1 demo-1.1 -c channel
	has ambiguous
	pkgtool prune channel --label nightly --keep 1
	run -0 pkgtool diff demo-1.0 demo-1.1 -c channel
	has "Add fix"
	has "files are not compared"
	has "was pruned"
}

@test "diff shows changed patches" {
	with_patches() {
		jq -n --arg commit "$START" --arg version "$1" --argjson patches "$2" \
			'{format: 1, name: "demo", $version, build: "0", sources: [{name: "engine", $commit,
			patches: $patches | to_entries | map({file: .key, sha256: .value})}]}' | put info/provenance.json
		pack demo "$1" 0
	}
	with_patches 1 '{"kept.patch": "1", "edited.patch": "2", "old.patch": "3"}'
	with_patches 2 '{"kept.patch": "1", "edited.patch": "4", "new.patch": "5"}'
	run -0 pkgtool diff demo-1-0.tar.bz2 demo-2-0.tar.bz2
	has "engine: unchanged"
	has "+ patch new.patch"
	has "- patch old.patch"
	has "~ patch edited.patch"
	lacks kept.patch
}

@test "release notes link to GitHub and GitLab, and keep foreign text as text" {
	tip=$(commit_all engine $'<script> *[x](y)* \e[31m')
	fake_build hub "demo=1,commit=$START" "demo=2,commit=$tip,url=git@github.com:o/engine.git"
	fake_build lab "demo=2,commit=$tip,url=https://gitlab.com/o/engine.git"
	old=hub/linux-64/demo-1-h0_0.conda
	run -0 pkgtool diff --offline --repo engine --format markdown $old hub/linux-64/demo-2-h0_0.conda
	has "[Compare](https://github.com/o/engine/compare/$START...$tip)"
	has "- [${FIX:0:10}](https://github.com/o/engine/commit/$FIX) Add fix"
	has '&lt;script> \*\[x\](y)\*'
	lacks $'\e'
	run -4 pkgtool diff --offline $old lab/linux-64/demo-2-h0_0.conda
	has "https://gitlab.com/o/engine/-/compare/$START...$tip"
	has "cannot list the commits of engine"
}
