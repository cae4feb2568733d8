#!/usr/bin/env bats
# `pkgtool init` writes a project that works as it stands.

load ../support/common

setup() { isolate; }

@test "with no URL, the project cuts a nightly for each upstream commit" {
	pkgtool init
	pkgtool nightly --offline
	second=$(commit_all upstream)
	pkgtool nightly --offline
	same "$(pkgtool which-commit --offline example-profiler=0.1.0.post1 -c ./channel --short)" "$second"
}

@test "with a URL, the default branch is pinned under a name that suits a package" {
	git init -q -b trunk "../My Tool.js"
	tip=$(commit_all "../My Tool.js")
	pkgtool init "../My Tool.js/"
	grep -qx "track = trunk" VERSIONS
	grep -qx "commit = $tip" VERSIONS
	same "$(pkgtool build --offline --json | jq -r '[.packages[].name | select(startswith("my"))] | sort | join(" ")')" \
		"my-tool-js my-tool-js-profiler"
}

@test "nothing is overwritten, and a failure or a dry run writes nothing" {
	run -0 pkgtool init --dry-run
	has "would write VERSIONS"
	run -4 pkgtool init ../missing
	silent ls -A
	echo mine >VERSIONS
	run -2 pkgtool init
	has "VERSIONS exists already"
	same "$(ls -A) $(cat VERSIONS)" "VERSIONS mine"
}
