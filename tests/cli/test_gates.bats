#!/usr/bin/env bats
# The results of tests in a set and in the ledger, and what they keep from being published.
# shellcheck disable=SC2016 # recipes hold shell text

load ../support/common
load ../support/wheels

# A package's test fails while $BROKEN/NAME exists, as it would on a machine where it does not work.
setup() {
	isolate
	export PKGTOOL_SOLVER=none
	BROKEN=$BATS_TEST_TMPDIR/broken && mkdir "$BROKEN"
	printf '[env]\nBROKEN = %s\n' "$BROKEN" >VERSIONS
	put recipe.yaml <<-'EOF'
		recipe: {name: all, version: "1.0"}
		extra: {pkgtool: {optional: [profiler, viewer]}}
		outputs:
		  - package: {name: runtime}
		    build: {script: 'touch "$PREFIX/runtime"'}
		    tests: &tests [{script: 'test -d "$BROKEN" && test ! -e "$BROKEN/$PKG_NAME"'}]
		  - package: {name: profiler}
		    build: {script: 'touch "$PREFIX/profiler"'}
		    requirements: {run: [runtime]}
		    tests: *tests
		  - package: {name: viewer}
		    requirements: {run: [profiler]}
	EOF
}

outcomes() { jq -r '[.packages[] | "\(.name): \(.tests)"] | sort | join(", ")' "$@"; }

in_ledger() { jq --arg on "$1" '[.sets[] | select(.label == $on)][-1]' channel/pkgtool/ledger.json | outcomes; }

@test "a failure closes the gate until the same bytes pass, here or on another machine" {
	pkgtool build --test skip
	same "$(outcomes output/set.json)" "profiler: not run, runtime: not run, viewer: none"
	touch "$BROKEN/runtime"
	run -1 pkgtool test output/linux-*/runtime-*.conda
	run -1 pkgtool publish output --to channel
	has "/runtime-1.0-"
	has --allow-failed-tests
	run -1 pkgtool publish output/linux-*/runtime-*.conda --to channel
	has --allow-failed-tests
	pkgtool build --test skip
	run -1 pkgtool publish output --to channel
	run -1 compgen -G 'channel/*/*.conda'

	mkdir elsewhere && cp -r output elsewhere && rm VERSIONS recipe.yaml "$BROKEN/runtime"
	pkgtool test elsewhere/output
	test -f elsewhere/output/logs/runtime.test.log
	run -1 pkgtool publish output elsewhere/output --to channel
	pkgtool publish elsewhere/output --to channel
	same "$(in_ledger main)" "profiler: passed, runtime: passed, viewer: none"

	cp output/linux-*/viewer-*.conda output/linux-*/profiler-*.conda
	run -2 pkgtool test output
	has "is not the file that its set names"
}

@test "a cached pass counts, but does not hide a later failure" {
	pkgtool build
	pkgtool build
	same "$(jq -r '.steps[0].tests' output/set.json)" cached
	same "$(outcomes output/set.json)" "profiler: passed, runtime: passed, viewer: none"
	touch "$BROKEN/runtime"
	run -1 pkgtool test output
	run -1 pkgtool build
	run -1 pkgtool build
	has "script test 1 of runtime"
}

@test "the ledger learns later results, and promote is judged by the latest" {
	echo $'[nightly]\nrequire_tests = true' >>VERSIONS
	pkgtool build --test skip
	rm VERSIONS
	run -1 pkgtool publish output --to channel --label nightly
	has "were not run"
	pkgtool publish output --to channel --label nightly --allow-untested
	run -1 pkgtool promote latest --in channel --to main
	has --allow-untested

	pkgtool test output
	cp -r output passed-earlier
	pkgtool publish output --to channel --label nightly
	pkgtool promote latest --in channel --to rc

	touch "$BROKEN/profiler"
	run -3 pkgtool test output
	run -0 pkgtool publish output --to channel --label nightly
	has "pkgtool withdraw"
	grep -q "line 1 failed" channel/pkgtool/sets/*/logs/profiler.test.log
	pkgtool publish passed-earlier --to channel --label nightly
	same "$(in_ledger rc)" "profiler: failed, runtime: passed, viewer: none"
	run -1 pkgtool promote latest --in channel --to main
	has --allow-failed-tests
	pkgtool promote latest --in channel --to ./copy --allow-failed-tests

	rm "$BROKEN/profiler"
	pkgtool test output
	pkgtool publish output --to channel --label nightly
	pkgtool promote latest --in channel --to main
	run -0 pkgtool publish output --to channel --label nightly
	has "nothing to do"
}

@test "an optional package that fails later is left out, with what needs it" {
	pkgtool build --test skip
	touch "$BROKEN/profiler"
	run -3 pkgtool test output
	run -1 pkgtool publish output --to channel
	has "it lacks viewer, profiler"
	pkgtool publish output --to channel --allow-incomplete
	same "$(in_ledger main)" "runtime: passed"
	pkgtool verify channel

	echo $'[nightly]\nrequire_tests = true' >>VERSIONS
	pkgtool build --test skip --output-dir ../partly
	pkgtool test ../partly/linux-*/runtime-*.conda
	run -0 pkgtool publish ../partly --to ../partly-tested --allow-incomplete
	has "is left out, as its tests were not run"

	sed -i 's/, viewer]/]/' recipe.yaml
	pkgtool build --test skip
	run -3 pkgtool test output
	run -1 pkgtool publish output --to other --allow-incomplete
	has --allow-failed-tests
}

@test "a wheel shares the fate of the variants that made it" {
	put recipe.yaml <<-EOF
		package: {name: tool, version: "1"}
		extra: {pkgtool: {wheels: dist/*.whl, optional_if: mode == "a"}}
		build:
		  script: |
		    $(wheel_line dist 'tool_${{ mode }}' 1)
		    $(wheel_line dist both 1)
		tests: [{script: 'test "\$mode" = b'}]
	EOF
	pkgtool build --test skip --variant mode=a,b
	run -3 pkgtool test output
	same "$(jq -c '[.wheels[] | .name, .tests]' output/set.json)" '["both","passed","tool-a","failed","tool-b","passed"]'
	run -1 pkgtool publish output/wheels/tool_a* --to channel
	has --allow-failed-tests
	pkgtool publish output --to channel --allow-incomplete
	same "$(cd channel/wheels && echo *.whl)" "both-1-py3-none-any.whl tool_b-1-py3-none-any.whl"

	local share
	for share in 0 1; do
		pkgtool build --test skip --variant mode=a,b --partition-count 2 --partition-index $share --output-dir $share
	done
	run -3 pkgtool test 0 1
	pkgtool publish 0 1 --to joined --allow-incomplete
	same "$(ls joined/wheels)" "$(ls channel/wheels)"
}

@test "an upload that was cut short is not finished once a test has failed" {
	pkgtool build --test skip
	subdir=$(basename output/linux-*)
	mkdir channel && ln -s absent/folder "channel/$subdir"
	run -1 pkgtool publish output --to channel
	grep -q publishing channel/pkgtool/ledger.json
	rm "channel/$subdir"
	touch "$BROKEN/runtime"
	run -1 pkgtool test output
	run -1 pkgtool publish output --to channel
	has --allow-failed-tests
}

@test "a partition is tested beside the others, which get no results" {
	sed -i '/name: viewer/,$d' recipe.yaml
	sed -i 's/touch "$PREFIX\/profiler"/& # ${{ mode }}/' recipe.yaml
	for i in 0 1 2; do
		pkgtool build --test skip --variant mode=a,b --partition-count 3 --partition-index $i --output-dir share-$i
	done
	run -3 pkgtool test share-1
	has "need runtime of the same build"
	same "$(outcomes share-1/set.json)" "profiler: not run"
	pkgtool test share-1 share-2 --beside share-0
	same "$(outcomes share-?/set.json)" $'runtime: not run\nprofiler: passed\nprofiler: passed'
}

@test "a later test has the contents tests, limits and [env] of the build, but no credential" {
	echo 'UPLOAD_TOKEN = s3cr3t-value' >>VERSIONS
	put recipe.yaml <<-'EOF'
		recipe: {name: all, version: "1.0"}
		extra: {pkgtool: {timeout: 1}}
		outputs:
		  - {package: {name: whole}, tests: [{package_contents: {files: {not_exists: [absent]}}}]}
		  - {package: {name: lacking}, tests: [{package_contents: {files: [absent]}}]}
		  - {package: {name: slow}, tests: [{script: sleep 600}]}
	EOF
	pkgtool build --test skip --no-include-recipe
	run -1 grep s3cr3t output/set.json
	run -1 pkgtool test output
	has "package_contents failed"
	has "lack the credential in UPLOAD_TOKEN"
	same "$(outcomes output/set.json)" "lacking: failed, slow: failed, whole: passed"
}

@test "another builder's folder and an older release's set count as untested until they are tested" {
	pkgtool build --test skip
	mkdir -p theirs && cp -r output/linux-* theirs
	jq 'del(.packages[].tests, .packages[].optional, .steps[].test_setup, .steps[].package)' output/set.json >older
	mv older output/set.json
	pkgtool publish output --to channel --label nightly
	echo $'[nightly]\nrequire_tests = true' >>VERSIONS
	run -1 pkgtool promote latest --in channel --to main
	has --allow-untested
	for folder in theirs output; do
		run -1 pkgtool publish $folder --to "of-$folder"
		has --allow-untested
		run -1 pkgtool test $folder
		run -1 pkgtool publish $folder --to "of-$folder"
		has --allow-failed-tests
		pkgtool test $folder --env BROKEN="$BROKEN"
		pkgtool publish $folder --to "of-$folder"
	done
}

@test "test waits for the build that has the output directory" {
	pkgtool build --test skip
	exec 8>output/.build.lock
	flock 8
	pkgtool test output 2>said 8>&- 3>&- &
	eventually grep -qis waiting said
	same "$(outcomes output/set.json)" "profiler: not run, runtime: not run, viewer: none"
	exec 8>&-
	wait $!
	same "$(outcomes output/set.json)" "profiler: passed, runtime: passed, viewer: none"
}

@test "a night says at once that it cannot pass, and may be told to publish failures" {
	echo $'[nightly]\nchannel = ./channel\nrequire_tests = true' >>VERSIONS
	run -2 pkgtool nightly --test skip
	has "would not run the tests of runtime"
	test ! -e output/logs
	touch "$BROKEN/runtime"
	run -1 pkgtool nightly
	pkgtool nightly --allow-failed-tests
	same "$(in_ledger nightly)" "profiler: passed, runtime: failed, viewer: none"
	run -1 pkgtool promote latest --in channel --to main
	pkgtool plan --label planned --allow-failed-tests | jq -r '.jobs[].command, .publish' | sh -e
	same "$(in_ledger planned)" "profiler: passed, runtime: failed, viewer: none"
}
