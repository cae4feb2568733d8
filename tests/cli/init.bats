#!/usr/bin/env bats
# `pkgtool init` writes a project that works as it stands.

load ../support/common
load ../support/project

setup() { isolate; }

@test "with no URL, the project cuts a nightly for each upstream commit" {
	pkgtool init
	pkgtool nightly --offline
	second=$(commit_all upstream)
	pkgtool nightly --offline
	same "$(pkgtool which-commit --offline example-profiler=0.1.0.post1 -c ./channel --short)" "$second"
}

@test "once the profiler's source has a pin of its own, a new runtime does not compile it" {
	pkgtool init
	commit_all ../engine
	printf '[pin engine]\nurl = ../engine\ntrack = main\n' >>VERSIONS
	sed -i '/- staging:/,/script:/s/{{ example_/{{ engine_/' recipes/example/recipe.yaml
	pkgtool pin --offline
	pkgtool build --offline --test skip
	commit_all upstream
	pkgtool pin --offline
	pkgtool build --offline --test skip
	same "$(statuses)" "example=built example-profiler-build=cached example-profiler=built"
	[[ $(package example-profiler) == */example-profiler-0.1.0.post1-* ]]
	run -2 pkgtool debug example-profiler --offline --run
	has "its files come from the step example-profiler-build"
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
