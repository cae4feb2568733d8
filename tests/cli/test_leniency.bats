#!/usr/bin/env bats
# What a failure may cost: --keep-going, optional_if and test_retries. And a test's GPUs.
# shellcheck disable=SC2016 # recipes hold shell text

load ../support/common

setup() {
	isolate
	export PKGTOOL_SOLVER=none
}

statuses() { jq -r '[.steps[] | "\(.name) \(.status)"] | sort | join(", ")' output/set.json; }

@test "--keep-going stops only what needs the failed step" {
	put recipe.yaml <<-'EOF'
		recipe: {name: all, version: "1"}
		outputs:
		  - {package: {name: bad}, build: {script: "exit 1"}}
		  - {package: {name: needy}, requirements: {host: [bad]}}
		  - {package: {name: other}}
	EOF
	run -1 pkgtool build
	same "$(statuses)" "bad failed, needy skipped, other skipped"
	run -1 pkgtool build --continue-on-failure
	same "$(statuses)" "bad failed, needy skipped, other built"
}

@test "a failure in one job costs the packages of other jobs that need it to run" {
	printf '[nightly]\nchannel = ./channel\n' >VERSIONS
	put recipe.yaml <<-'EOF'
		recipe: {name: all, version: "1"}
		extra: {pkgtool: {optional: [bad, linked, needy]}}
		outputs:
		  - {package: {name: bad}, build: {script: "exit 1"}}
		  - {package: {name: linked}, requirements: {host: [bad]}}
		  - {package: {name: needy}, requirements: {run: [linked]}}
		  - {package: {name: other}}
	EOF
	night() {
		pkgtool plan --allow-incomplete >plan.json
		jq -r '.jobs[].command, .publish' plan.json | sh
	}
	run -0 night
	has "it needs a package that is left out"
	same "$(pkgtool list --json | jq -c '[.[].packages[].name]')" '["other"]'

	echo '  - {package: {name: vital}, requirements: {run: [needy]}}' >>recipe.yaml
	run -1 night
	has "not optional: vital"
}

@test "optional_if costs one variant and what pins it, in the build or in a later test" {
	echo 'mode: [asan, release]' >variants.yaml
	put recipe.yaml <<-'EOF'
		recipe: {name: all, version: "1"}
		extra: {pkgtool: {optional_if: [mode != "release", osx]}}
		outputs:
		  - package: {name: runtime}
		    build: {script: 'echo ${{ mode }} >"$PREFIX/mode"', string: '${{ "z" if mode == "asan" else "a" }}_${{ build_number }}'}
		    tests: &tests [{script: 'grep release "$PREFIX/mode"'}]
		  - package: {name: bindings}
		    requirements: {run: ["${{ pin_subpackage('runtime', exact=True) }}"]}
		  - package: {name: profiler}
		    requirements: {run: [runtime]}
		    tests: *tests
	EOF
	run -3 pkgtool build
	same "$(statuses)" "bindings built, bindings skipped, profiler built, runtime built, runtime failed"
	pkgtool publish output --to built --allow-incomplete

	pkgtool build --test skip
	run -3 pkgtool test output
	pkgtool publish output --to later --allow-incomplete
	same "$(ls later/linux-*)" "$(ls built/linux-*)"

	sed -i 's/mode != /mood != /' recipe.yaml
	run -1 pkgtool build
	has "uses the variant key 'mood'"
	sed -i 's/mood != /mode !! /' recipe.yaml
	run -2 pkgtool build
	has recipe.yaml:2
}

@test "a meta.yaml has optional_if and test_retries, and a flaky pass is reported and not cached" {
	printf 'mode:\n- asan\n- release\n' >conda_build_config.yaml
	put meta.yaml <<-'EOF'
		package: {name: runtime, version: "1"}
		build:
		  script: touch "$PREFIX/{{ mode }}"
		test:
		  commands:
		    - test ! -e "$PREFIX/litter"
		    - touch "$PREFIX/litter" && echo >>"$TRIES-{{ mode }}"
		    - test -e "$PREFIX/release"
		    - test $(($(wc -l <"$TRIES-release") % 2)) = 0
		extra:
		  pkgtool:
		    optional_if: mode == "asan"
		    test_retries: 2
	EOF
	run -3 pkgtool build --env TRIES="$PWD/tries"
	has "is flaky: it passed only at try 2"
	same "$(wc -l <tries-asan)" 3
	same "$(jq -r '.packages[].tests' output/set.json)" flaky
	same "$(jq -c '.steps[] | select(.tests == "flaky") | [.test_runs[] | [.passed, (.log | sub(".*test"; ""))]]' output/set.json)" \
		'[[false,".log"],[true,".retry-1.log"]]'
	run -3 pkgtool build --env TRIES="$PWD/tries"
	has "is flaky"
	run -0 pkgtool test output --env TRIES="$PWD/tries"
	has "1 passed, flaky"
	echo >>tries-release
	pkgtool test output --env TRIES="$PWD/tries"
	run -1 compgen -G "output/logs/$(basename output/linux-*/*.conda .conda).test.retry-*"

	sed -i 's/test_retries: 2/test_retries: often/' meta.yaml
	run -2 pkgtool build
	has "test_retries takes a number"
}

@test "a test has the GPUs that its job was given, and a build script has no say in them" {
	put recipe.yaml <<-'EOF'
		package: {name: kernels, version: "1"}
		build: {script: 'test -z "${CUDA_VISIBLE_DEVICES+set}"'}
		tests:
		  - script: 'echo "[$CUDA_VISIBLE_DEVICES|${HIP_VISIBLE_DEVICES-unset}|$ROCR_VISIBLE_DEVICES]"'
	EOF
	CUDA_VISIBLE_DEVICES=2,3 HIP_VISIBLE_DEVICES='' ROCR_VISIBLE_DEVICES=1 pkgtool build
	grep -F '[2,3||1]' output/logs/kernels.test.log
	CUDA_VISIBLE_DEVICES=2 pkgtool test output --launcher 'env CUDA_VISIBLE_DEVICES=5'
	grep -F '[5|unset|]' output/logs/kernels.test.log
	need bwrap
	CUDA_VISIBLE_DEVICES=4 pkgtool test output --sandbox
	grep -F '[4|unset|]' output/logs/kernels.test.log
}

@test "CONDA_OVERRIDE_CUDA lets a test be solved on a machine without a driver" {
	need micromamba
	put recipe.yaml <<-'EOF'
		package: {name: kernels, version: "1"}
		requirements: {run: [__cuda >=99]}
		tests: [{script: "true"}]
	EOF
	mkdir empty && pkgtool index empty
	export PKGTOOL_SOLVER=micromamba
	pkgtool build --test skip -c ./empty
	CONDA_OVERRIDE_CUDA=99.1 pkgtool test output -c ./empty
	CONDA_OVERRIDE_CUDA=98 run -1 pkgtool test output -c ./empty
	has __cuda
}
