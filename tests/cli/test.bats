#!/usr/bin/env bats
# A package's tests, during a build and from the package alone.
# shellcheck disable=SC2016 # recipes hold shell text

load ../support/common

setup() {
	isolate
	export PKGTOOL_SOLVER=none
	put recipe/check.sh <<<'test "$(hello)" = "${GREETING:-hi}"'
	put recipe/expected.txt <<<hi
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: all, version: "1.0"}
		outputs:
		  - package: {name: helper}
		    build: {script: 'install -D /bin/true "$PREFIX/bin/helper"', dynamic_linking: {binary_relocation: false}}
		  - package: {name: hello}
		    build:
		      script:
		        - mkdir "$PREFIX/bin" data && echo made >data/made.txt
		        - echo 'echo hi' >"$PREFIX/bin/hello" && chmod +x "$PREFIX/bin/hello"
		    tests:
		      - package_contents: {bin: [hello]}
		      - script:
		          - hello | cmp - expected.txt && grep made data/made.txt
		          - test "$(command -v helper)" = "$PREFIX/bin/helper"
		          - touch "$PREFIX/litter"
		        files: {recipe: [expected.txt], source: [data/]}
		        requirements: {run: [helper]}
		      - script: 'test ! -e "$PREFIX/litter" && test ! -e "$PREFIX/bin/helper" && helper'
		        requirements: {build: [helper]}
		      - script: check.sh
	EOF
}

@test "tests run again from the package alone, each in a fresh environment" {
	pkgtool build -r recipe
	mkdir "loose files" && mv output/*/*.conda "loose files"
	rm -r recipe output "$PKGTOOL_CACHE"
	run -0 --separate-stderr pkgtool test "loose files"/*
	has "3 passed"
	has "has no tests"
}

@test "a tied package is tested without its tie's file" {
	put upstream/notes <<<notes
	printf '[pin up]\nurl = ./upstream\ncommit = %s\ntie = true\n' "$(commit_all upstream)" >VERSIONS
	put recipe/recipe.yaml <<-'EOF'
		package: {name: tied, version: "1"}
		source: {git: "${{ up_url }}", rev: "${{ up_commit }}"}
		build: {script: 'cp notes "$PREFIX"'}
		tests: [{script: 'test -f "$PREFIX/notes"'}]
	EOF
	pkgtool build -r recipe --test skip
	cp output/*/tied-*.conda .
	run -0 pkgtool test tied-*.conda
	has "1 passed"
}

@test "siblings come from the channel that the package lies in" {
	pkgtool build -r recipe --test skip
	run -0 --separate-stderr pkgtool test output/*/hello-*.conda --json
	same "$(jq -c '[.[0].name, .[0].passed, (.[0].tests | map(.passed))]' <<<"$output")" \
		'["hello",true,[true,true,true]]'

	cp output/*/hello-*.conda .
	run -1 pkgtool test hello-*.conda
	has "could not be tested"
	pkgtool test hello-*.conda -c output
}

@test "a failure names the test and its log, and the other packages are still tested" {
	pkgtool build -r recipe --test skip
	run -1 pkgtool test output/*/hello-*.conda output/*/helper-*.conda --env GREETING=other
	has "script test 3 of hello"
	has "test-3.log"
	has "has no tests"
}

@test "a package that fails its tests is not in the output channel" {
	echo false >>recipe/check.sh
	run -1 pkgtool build -r recipe
	has "script test 3 of hello"
	has " failed: false"
	run -1 compgen -G 'output/linux-*/hello-*'
	run -1 grep -s '"hello"' output/linux-*/repodata.json
}

@test "every test starts through the launcher" {
	pkgtool build -r recipe --test skip
	printf '#!/bin/sh\necho >>"%s/launches"\nexec env -i "$@"\n' "$PWD" >launcher
	chmod +x launcher
	pkgtool test output/*/hello-*.conda --launcher "$PWD/launcher"
	same "$(wc -l <launches)" 3
}

@test "each tool runs the tests in the other's package" {
	need rattler-build
	sed -i /helper/d recipe/recipe.yaml
	mkdir empty && pkgtool index empty
	rattler-build build -r recipe --output-dir theirs -c "$PWD/empty" --test skip
	run -0 pkgtool test theirs/*/hello-*.conda
	has "2 passed"
	pkgtool build -r recipe --test skip
	rattler-build test --package-file output/*/hello-*.conda -c "$PWD/empty"
}

@test "a file that is no package is refused" {
	echo junk >junk-1-0.conda
	run -2 pkgtool test junk-1-0.conda
	has junk-1-0.conda
	run -2 pkgtool test absent-1-0.conda
}
